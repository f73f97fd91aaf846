//! A small language for the types that an instruction takes and gives, so that they can be tables.

use crate::grammar::AddressingModel;
use crate::validate::facts::{Kind, Shape, Traits};
use crate::validate::{Check, Current, Sweep, each_id};
use crate::{Id, Op, StorageClass, Type};
use std::fmt;

/// A [`Signature`], as in `signature!(BOOL; FLOAT, INT.bits(32))`. The result comes first.
macro_rules! signature {
    ($result:expr $(; $($operand:expr),*)?) => {
        const {
            &$crate::validate::conformance::wants::Signature {
                result: $result,
                operands: &[$($($operand),*)?],
            }
        }
    };
}

/// What the result and the leading operand words of an instruction must be.
pub(crate) struct Signature {
    pub(crate) result: Want,
    pub(crate) operands: &'static [Want],
}

/// What an operand, a result or a type must be.
#[derive(Clone, Copy)]
pub(crate) enum Want {
    /// Also stands for a literal, and for an absent result.
    Anything,
    Number(Numbers),
    ResultType,
    /// The type of the operand at this position.
    TypeOf(usize),
    /// The component type of the result, or of the operand at this position.
    ComponentOf(Option<usize>),
    /// A type that this opcode declares.
    Declared(Op),
    /// An array of so many elements, or of any number.
    Array(&'static Want, Option<u32>),
    Matrix(&'static Want, u32),
    /// A pointer into one of the storage classes, or any if there are none. It may be untyped.
    Pointer(&'static [StorageClass], &'static Want),
    /// A variable in one of the storage classes.
    Variable(&'static [StorageClass]),
    /// A constant or a specialization constant.
    Constant(&'static Want),
    Either(&'static Want, &'static Want),
}

/// A family of scalar and vector types.
#[derive(Clone, Copy)]
pub(crate) struct Numbers {
    kinds: Kinds,
    width: Width,
    lanes: Lanes,
    /// Whether a cooperative matrix of such numbers will do too.
    cooperative: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Kinds {
    Bool,
    Int,
    Unsigned,
    Float,
    IntOrFloat,
    IntOrBool,
    Any,
}

#[derive(Clone, Copy)]
pub(crate) enum Width {
    Any,
    /// The sum of the allowed powers of two.
    Bits(u8),
    OfResult,
    HalfOfResult,
    OfOperand(usize),
    /// That of a pointer.
    Size,
}

#[derive(Clone, Copy)]
pub(crate) enum Lanes {
    Any,
    Vector,
    OneOf(&'static [u32]),
    OfResult,
}

const fn numbers(kinds: Kinds) -> Want {
    Want::Number(Numbers { kinds, width: Width::Any, lanes: Lanes::Any, cooperative: false })
}

pub(crate) const ANY: Want = Want::Anything;
pub(crate) const RESULT: Want = Want::ResultType;
pub(crate) const VOID: Want = Want::Declared(Op::TypeVoid);
pub(crate) const BOOLS: Want = numbers(Kinds::Bool);
pub(crate) const INTS: Want = numbers(Kinds::Int);
pub(crate) const UINTS: Want = numbers(Kinds::Unsigned);
pub(crate) const FLOATS: Want = numbers(Kinds::Float);
pub(crate) const NUMBERS: Want = numbers(Kinds::IntOrFloat);
pub(crate) const INTS_OR_BOOLS: Want = numbers(Kinds::IntOrBool);
pub(crate) const NUMBERS_OR_BOOLS: Want = numbers(Kinds::Any);
pub(crate) const BOOL: Want = BOOLS.scalar();
pub(crate) const INT: Want = INTS.scalar();
pub(crate) const UINT: Want = UINTS.scalar();
pub(crate) const INT32: Want = INT.bits(32);
pub(crate) const UINT32: Want = UINT.bits(32);
pub(crate) const FLOAT32: Want = FLOATS.scalar().bits(32);
pub(crate) const VEC2: Want = FLOAT32.count(&[2]);
pub(crate) const VEC3: Want = FLOAT32.count(&[3]);
pub(crate) const VEC4: Want = FLOAT32.count(&[4]);
pub(crate) const SIZE: Want = INT.width(Width::Size);
pub(crate) const CONSTANT_INT32: Want = Want::Constant(&INT32);

impl Want {
    const fn numbers(self) -> Numbers {
        match self {
            Self::Number(numbers) => numbers,
            _ => panic!("only numbers have a width and lanes"),
        }
    }

    pub(crate) const fn width(self, width: Width) -> Self {
        Self::Number(Numbers { width, ..self.numbers() })
    }

    /// With one of the widths whose bits are set, as in `bits(16 | 32)`.
    pub(crate) const fn bits(self, widths: u8) -> Self {
        self.width(Width::Bits(widths))
    }

    pub(crate) const fn lanes(self, lanes: Lanes) -> Self {
        Self::Number(Numbers { lanes, ..self.numbers() })
    }

    pub(crate) const fn count(self, counts: &'static [u32]) -> Self {
        self.lanes(Lanes::OneOf(counts))
    }

    pub(crate) const fn scalar(self) -> Self {
        self.count(&[1])
    }

    /// With as many components as the result.
    pub(crate) const fn per_lane(self) -> Self {
        self.lanes(Lanes::OfResult)
    }

    /// With the component count and the width of the result.
    pub(crate) const fn like_result(self) -> Self {
        self.per_lane().width(Width::OfResult)
    }

    pub(crate) const fn or_cooperative(self) -> Self {
        Self::Number(Numbers { cooperative: true, ..self.numbers() })
    }
}

/// A scalar, any kind of vector, or a cooperative matrix.
#[derive(Clone, Copy)]
pub(crate) struct Numeric {
    pub(crate) component: Id,
    pub(crate) scalar: Shape,
    pub(crate) form: Form,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Scalar,
    /// With its length, unless that is a specialization constant.
    Vector(Option<u32>),
    Cooperative(Id),
}

impl<'a> Sweep<'a> {
    pub(crate) fn numeric(&self, ty: Id) -> Option<Numeric> {
        let [first, second] = self.operands_of(ty);
        let (component, form) = match self.op_of(ty) {
            Op::TypeBool | Op::TypeInt | Op::TypeFloat => (ty, Form::Scalar),
            Op::TypeVector => (first, Form::Vector(Some(second.get()))),
            Op::TypeVectorIdEXT => (first, Form::Vector(self.ctx.constant_u32(second))),
            Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => {
                (first, Form::Cooperative(ty))
            }
            _ => return None,
        };
        Some(Numeric { component, scalar: self.shape(component), form })
    }

    /// Checks `it` against `signature`. `operands` are its own, or an extended instruction's.
    pub(crate) fn expect_signature(
        &self,
        it: &Current<'a>,
        operands: &'a [u32],
        signature: &Signature,
    ) -> Check {
        let it = &Current { operands, ..*it };
        self.expect_result(it, &signature.result)?;
        each_id(operands)
            .zip(signature.operands)
            .try_for_each(|(id, want)| self.expect(it, id, want))
    }

    pub(crate) fn expect_result(&self, it: &Current<'a>, want: &Want) -> Check {
        require!(self.fits(it, it.ty, want), "the result must be {want}");
        Ok(())
    }

    pub(crate) fn expect(&self, it: &Current<'a>, value: Id, want: &Want) -> Check {
        require!(self.value_fits(it, value, want), "{value} must be {want}");
        Ok(())
    }

    pub(crate) fn value_fits(&self, it: &Current<'a>, value: Id, want: &Want) -> bool {
        match want {
            Want::Constant(want) => self.is_any_constant(value) && self.value_fits(it, value, want),
            Want::Variable(classes) => {
                self.op_of(value).is_variable()
                    && self.fits(it, self.type_of(value), &Want::Pointer(classes, &ANY))
            }
            _ => self.fits(it, self.type_of(value), want),
        }
    }

    /// Whether the type `ty` is as wanted.
    pub(crate) fn fits(&self, it: &Current<'a>, ty: Id, want: &Want) -> bool {
        match *want {
            Want::Anything => true,
            Want::Number(numbers) => {
                self.numeric(ty).is_some_and(|found| self.is_among(it, found, numbers))
            }
            Want::ResultType => ty == it.ty,
            Want::TypeOf(index) => ty == self.operand_type(it, index),
            Want::ComponentOf(index) => {
                let whole = index.map_or(it.ty, |index| self.operand_type(it, index));
                self.numeric(whole).is_some_and(|whole| whole.component == ty)
            }
            Want::Declared(op) => self.op_of(ty) == op && self.has(ty, Traits::TYPE),
            Want::Array(want, count) => {
                matches!(self.ctx.ty(ty), Type::Array { element, .. } if self.fits(it, element, want))
                    && agree(self.ctx.part_count(ty), count)
            }
            Want::Matrix(want, columns) => matches!(self.ctx.ty(ty), Type::Matrix { column, count }
                if count == columns && self.fits(it, column, want)),
            Want::Pointer(classes, want) => self.pointer_type(ty).is_some_and(|pointer| {
                (classes.is_empty() || classes.contains(&pointer.class))
                    && (pointer.pointee == Id::NONE || self.fits(it, pointer.pointee, want))
            }),
            Want::Either(first, second) => self.fits(it, ty, first) || self.fits(it, ty, second),
            Want::Variable(_) | Want::Constant(_) => false,
        }
    }

    fn operand_type(&self, it: &Current<'a>, index: usize) -> Id {
        it.operands.get(index).map_or(Id::NONE, |word| self.type_of(Id::new(*word)))
    }

    fn is_among(&self, it: &Current<'a>, found: Numeric, numbers: Numbers) -> bool {
        let Shape { kind, width, signed, .. } = found.scalar;
        let width_of = |ty| self.numeric(ty).map_or(0, |it| it.scalar.width);
        let has_kind = match numbers.kinds {
            Kinds::Bool => kind == Kind::Bool,
            Kinds::Int => kind == Kind::Int,
            Kinds::Unsigned => kind == Kind::Int && !signed,
            Kinds::Float => kind == Kind::Float,
            Kinds::IntOrFloat => found.scalar.is_number(),
            Kinds::IntOrBool => matches!(kind, Kind::Int | Kind::Bool),
            Kinds::Any => kind != Kind::Other,
        };
        let has_width = match numbers.width {
            Width::Any => true,
            Width::Bits(widths) => width.is_power_of_two() && widths & width != 0,
            Width::OfResult => width == width_of(it.ty),
            Width::HalfOfResult => width == width_of(it.ty) / 2,
            Width::OfOperand(index) => width == width_of(self.operand_type(it, index)),
            Width::Size => Some(width) == self.pointer_width(),
        };
        let has_lanes = match (numbers.lanes, found.form) {
            (_, Form::Cooperative(_)) if !numbers.cooperative => false,
            (Lanes::Any, _) | (Lanes::Vector, Form::Vector(_)) => true,
            (Lanes::OneOf(counts), Form::Scalar) => counts.contains(&1),
            (Lanes::OneOf(counts), Form::Vector(count)) => {
                counts != [1] && count.is_none_or(|count| counts.contains(&count))
            }
            (Lanes::OfResult, form) => match (form, self.numeric(it.ty).map(|it| it.form)) {
                (Form::Vector(count), Some(Form::Vector(other))) => agree(count, other),
                // The rules for cooperative matrices compare their sizes.
                (Form::Cooperative(_), Some(Form::Cooperative(_))) => true,
                (form, other) => Some(form) == other,
            },
            _ => false,
        };
        has_kind && has_width && has_lanes
    }

    /// The width of a pointer, under physical addressing.
    pub(crate) fn pointer_width(&self) -> Option<u8> {
        match self.features.addressing {
            AddressingModel::Physical32 => Some(32),
            AddressingModel::Physical64 => Some(64),
            _ => None,
        }
    }
}

/// Whether two numbers are equal, or could be after specialization.
pub(crate) fn agree<T: PartialEq>(first: Option<T>, second: Option<T>) -> bool {
    first.zip(second).is_none_or(|(first, second)| first == second)
}

/// Items as "a, b or c".
pub(crate) fn alternatives<T: fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    let mut items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} or {last}", items.join(", ")) }
}

impl fmt::Display for Want {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Anything => f.write_str("anything"),
            Self::Number(numbers) => numbers.fmt(f),
            Self::ResultType => f.write_str("of the result type"),
            Self::TypeOf(index) => write!(f, "of the type of operand {}", index + 1),
            Self::ComponentOf(None) => f.write_str("of the result's component type"),
            Self::ComponentOf(Some(index)) => {
                write!(f, "of the component type of operand {}", index + 1)
            }
            Self::Declared(op) => write!(f, "of an {op}"),
            Self::Array(element, None) => write!(f, "an array, each element {element}"),
            Self::Array(element, Some(count)) => write!(f, "an array of {count}, each {element}"),
            Self::Matrix(column, count) => write!(f, "a matrix of {count} columns, each {column}"),
            Self::Pointer(classes, pointee) => {
                f.write_str("a pointer")?;
                if !classes.is_empty() {
                    write!(f, " into {}", alternatives(classes))?;
                }
                match pointee {
                    Self::Anything => Ok(()),
                    _ => write!(f, " whose target is {pointee}"),
                }
            }
            Self::Variable(classes) => write!(f, "a variable in {}", alternatives(classes)),
            Self::Constant(want) => write!(f, "a constant that is {want}"),
            Self::Either(first, second) => write!(f, "{first}, or {second}"),
        }
    }
}

impl fmt::Display for Numbers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.lanes {
            Lanes::OneOf([1]) => f.write_str("a scalar of")?,
            Lanes::OneOf(counts) => write!(f, "made of {}", alternatives(counts))?,
            Lanes::Vector => f.write_str("a vector of")?,
            Lanes::OfResult => f.write_str("shaped like the result and of")?,
            Lanes::Any if self.cooperative => f.write_str("made of")?,
            Lanes::Any => f.write_str("a scalar or vector of")?,
        }
        if let Lanes::OneOf([(2..)] | [_, _, ..]) = self.lanes {
            f.write_str(" components of")?;
        }
        if let Width::Bits(widths) = self.width {
            let widths = [8, 16, 32, 64].into_iter().filter(|width| widths & width != 0);
            write!(f, " {}-bit", alternatives(widths))?;
        }
        f.write_str(match self.kinds {
            Kinds::Bool => " boolean type",
            Kinds::Int => " integer type",
            Kinds::Unsigned => " unsigned integer type",
            Kinds::Float => " floating-point type",
            Kinds::IntOrFloat => " integer or floating-point type",
            Kinds::IntOrBool => " integer or boolean type",
            Kinds::Any => " integer, floating-point or boolean type",
        })?;
        match self.width {
            Width::Any | Width::Bits(_) => Ok(()),
            Width::OfResult => f.write_str(", as wide as the result"),
            Width::HalfOfResult => f.write_str(", half as wide as the result"),
            Width::OfOperand(index) => write!(f, ", as wide as operand {}", index + 1),
            Width::Size => f.write_str(", as wide as a physical pointer"),
        }
    }
}
