//! Type declarations.

use crate::validate::facts::{Fact, Kind, Shape, Site, Traits};
use crate::validate::report::within;
use crate::validate::{Check, Current, Sweep, each_id};
use crate::{Capability, Id, Inst, Op, StorageClass, Type};
use rustc_hash::{FxHashMap, FxHashSet};

/// The traits that an array or struct takes from what it holds.
const INHERITED: Traits =
    Traits::STORAGE_ONLY.union(Traits::UNSIZED).union(Traits::NO_NULL).union(Traits::HOLDS_BOOL);

/// What the declarations so far oblige the rest of the module to.
#[derive(Default)]
pub(crate) struct Declared<'a> {
    /// The types that may be declared only once.
    unique: FxHashSet<(Op, &'a [u32])>,
    /// The depth of each struct that has a struct as a member.
    struct_depths: FxHashMap<Id, u32>,
    /// The uses that came before their definitions.
    pub(crate) forward_references: Vec<(Inst, Id)>,
    pub(crate) bodiless_functions: Vec<Id>,
}

impl<'a> Sweep<'a> {
    pub(crate) fn forward_pointer(&mut self, it: &Current<'a>) -> Check {
        let [pointer, class] = it.ids();
        let Type::Pointer { class: declared, pointee } = self.ctx.ty(pointer) else {
            reject!("{pointer} is not a pointer type");
        };
        require!(declared.0 == class.get(), "{pointer} has the storage class {declared}");
        require!(
            pointee == Id::NONE || self.ctx.def_op(pointee) == Op::TypeStruct,
            "a forward pointer must point to a struct"
        );
        let is_address = declared == StorageClass::PhysicalStorageBuffer;
        let null = if is_address { Traits::NO_NULL } else { Traits::empty() };
        self.mark(pointer, Traits::FORWARD_POINTER | null);
        Ok(())
    }

    pub(crate) fn type_declaration(&mut self, it: &Current<'a>) -> Check {
        self.defined_operands(it)?;
        let may_repeat = matches!(
            it.op,
            Op::TypeArray
                | Op::TypeRuntimeArray
                | Op::TypeStruct
                | Op::TypePointer
                | Op::TypeUntypedPointerKHR
                | Op::TypeNodePayloadArrayAMDX
        );
        require!(
            may_repeat
                || it.result == Id::NONE
                || self.declared.unique.insert((it.op, it.operands))
                || self.features.has_extension("SPV_VALIDATOR_ignore_type_decl_unique"),
            "this type is declared twice"
        );
        let (shape, traits) = match it.op {
            Op::TypeBool => (scalar(Kind::Bool, 1, false), Traits::HOLDS_BOOL),
            Op::TypeInt => self.int_type(it)?,
            Op::TypeFloat => self.float_type(it)?,
            Op::TypeVector => self.vector_type(it)?,
            _ => (Shape::OTHER, self.other_type(it)?),
        };
        if it.result == Id::NONE {
            return Ok(());
        }
        let traits = traits | Traits::TYPE | Traits::NOT_A_VALUE;
        self.record(it, Fact { ty: Id::NONE, site: Site::MODULE, shape, traits, op: it.op })
    }

    /// The traits of a narrow number, given the capabilities that compute with it and store it.
    fn narrow(&self, arithmetic: Capability, storage: &[Capability]) -> Check<Traits> {
        if self.features.has(arithmetic) {
            return Ok(Traits::empty());
        }
        require!(self.features.has_any(storage), "this width needs the capability {arithmetic}");
        Ok(if self.features.has(Capability::Shader) {
            Traits::STORAGE_ONLY
        } else {
            Traits::empty()
        })
    }

    fn int_type(&self, it: &Current<'a>) -> Check<(Shape, Traits)> {
        let [width, signedness] = it.ids().map(Id::get);
        // spirv-val looks at the signedness of no other width.
        if width == 32 {
            require!(signedness <= 1, "the signedness must be 0 or 1");
            require!(
                signedness == 0 || !self.features.has(Capability::Kernel),
                "a kernel has no signed integer types"
            );
        }
        let traits = match width {
            32 => Traits::empty(),
            8 => self.narrow(Capability::Int8, STORAGE_8)?,
            16 if self.features.has_extension("SPV_AMD_gpu_shader_int16") => {
                self.narrow(Capability::Int16, &[Capability::Shader])?
            }
            16 => self.narrow(Capability::Int16, STORAGE_16)?,
            64 => self.narrow(Capability::Int64, &[])?,
            _ => {
                let any_width =
                    [Capability::ArbitraryPrecisionIntegersINTEL, Capability::Int4TypeINTEL];
                require!(
                    width > 0 && self.features.has_any(&any_width),
                    "no integer has {width} bits"
                );
                Traits::EXOTIC
            }
        };
        Ok((scalar(Kind::Int, width, signedness == 1), traits))
    }

    fn float_type(&self, it: &Current<'a>) -> Check<(Shape, Traits)> {
        let half_float_extensions =
            ["SPV_AMD_gpu_shader_half_float", "SPV_AMD_gpu_shader_half_float_fetch"];
        let traits = match *it.operands {
            [32] => Traits::empty(),
            [16] if self.features.has(Capability::Float16Buffer)
                || half_float_extensions.iter().any(|it| self.features.has_extension(it)) =>
            {
                self.narrow(Capability::Float16, &[Capability::Shader, Capability::Kernel])?
            }
            [16] => self.narrow(Capability::Float16, STORAGE_16)?,
            [64] => self.narrow(Capability::Float64, &[])?,
            [width] => reject!("no floating-point type has {width} bits"),
            _ => Traits::EXOTIC,
        };
        Ok((scalar(Kind::Float, it.operands[0], false), traits))
    }

    fn vector_type(&self, it: &Current<'a>) -> Check<(Shape, Traits)> {
        let [component, count] = it.ids();
        let (fact, count) = (self.fact(component), count.get());
        let traits = fact.traits & (INHERITED | Traits::EXOTIC);
        if fact.op == Op::TypePointer && self.features.has(Capability::MaskedGatherScatterINTEL) {
            return Ok((Shape::OTHER, Traits::EXOTIC));
        }
        require!(
            fact.traits.contains(Traits::TYPE) && fact.shape.lanes == 1,
            "the components of a vector must be scalars"
        );
        if matches!(count, 2..=4)
            || (matches!(count, 8 | 16) && self.features.has(Capability::Vector16))
        {
            return Ok((Shape { lanes: count as u8, ..fact.shape }, traits));
        }
        require!(
            count > 0
                && self.features.has_any(&[Capability::LongVectorEXT, Capability::VectorAnyINTEL]),
            "the capabilities allow no vector of {count} components"
        );
        Ok((Shape::OTHER, traits | Traits::EXOTIC))
    }

    fn other_type(&mut self, it: &Current<'a>) -> Check<Traits> {
        let [first, second] = it.ids();
        Ok(match it.op {
            Op::TypeMatrix => {
                let column = self.fact(first);
                require!(
                    column.op == Op::TypeVector && column.shape.kind == Kind::Float,
                    "the columns of a matrix must be floating-point vectors"
                );
                require!(matches!(second.get(), 2..=4), "a matrix has 2, 3 or 4 columns");
                column.traits & INHERITED
            }
            Op::TypeArray => {
                self.array_length(second)?;
                self.part_traits(first)?
            }
            Op::TypeRuntimeArray => self.part_traits(first)? | Traits::UNSIZED,
            Op::TypeStruct => self.struct_type(it)?,
            Op::TypePointer | Op::TypeUntypedPointerKHR => {
                if it.op == Op::TypePointer {
                    self.expect_declared_type(second)?;
                }
                match StorageClass(first.get()) {
                    StorageClass::PhysicalStorageBuffer => Traits::NO_NULL,
                    _ if self.features.restricts_pointers => Traits::LOGICAL_POINTER,
                    _ => Traits::empty(),
                }
            }
            Op::TypeFunction => {
                self.expect_declared_type(first)?;
                let parameters = &it.operands[1..];
                within(parameters.len(), self.options.max_function_args, "parameters")?;
                each_id(parameters).try_for_each(|it| self.part_traits(it).map(drop))?;
                Traits::empty()
            }
            Op::TypeImage | Op::TypeSampledImage => {
                self.image_type(it)?;
                Traits::NO_NULL
            }
            Op::TypeSampler => Traits::NO_NULL,
            Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV | Op::TypeVectorIdEXT => {
                self.expect_declared_type(first)?;
                require!(self.shape(first).lanes == 1, "the components must be scalars");
                for size in each_id(&it.operands[1..]) {
                    require!(self.is_any_constant(size), "{size} must be a constant");
                    self.expect_scalar(size, Kind::Int)?;
                }
                Traits::EXOTIC
            }
            Op::TypeTensorARM => Traits::EXOTIC,
            _ => Traits::empty(),
        })
    }

    fn expect_declared_type(&self, id: Id) -> Check {
        require!(self.has(id, Traits::TYPE | Traits::FORWARD_POINTER), "{id} is not a type");
        Ok(())
    }

    /// What an element or member of the type `part` passes on to its composite.
    fn part_traits(&self, part: Id) -> Check<Traits> {
        self.expect_declared_type(part)?;
        require!(
            !matches!(self.op_of(part), Op::TypeVoid | Op::TypeFunction),
            "there are no objects of the type {part}"
        );
        Ok(self.fact(part).traits & INHERITED)
    }

    fn array_length(&self, length: Id) -> Check {
        require!(self.is_any_constant(length), "the length {length} must be a constant");
        self.expect_scalar(length, Kind::Int)?;
        require!(
            self.ctx.constant_bits(length) != Some(0) && !self.is_negative(length),
            "the length {length} must be at least 1"
        );
        Ok(())
    }

    fn struct_type(&mut self, it: &Current<'a>) -> Check<Traits> {
        within(it.operands.len(), self.options.max_struct_members, "members")?;
        let (mut traits, mut depth) = (Traits::empty(), 1);
        for member in each_id(it.operands) {
            traits |= self.part_traits(member)?;
            if self.op_of(member) == Op::TypeStruct {
                depth = depth.max(1 + self.declared.struct_depths.get(&member).unwrap_or(&1));
            }
        }
        within(depth as usize, self.options.max_struct_depth, "levels of structs")?;
        if depth > 1 {
            self.declared.struct_depths.insert(it.result, depth);
        }
        Ok(traits)
    }
}

fn scalar(kind: Kind, width: u32, signed: bool) -> Shape {
    Shape { kind, width: width.try_into().unwrap_or(u8::MAX), lanes: 1, signed }
}

/// The capabilities that allow 8-bit numbers in memory, less those that imply one of these.
const STORAGE_8: &[Capability] = &[
    Capability::StorageBuffer8BitAccess,
    Capability::StoragePushConstant8,
    Capability::WorkgroupMemoryExplicitLayout8BitAccessKHR,
];

const STORAGE_16: &[Capability] = &[
    Capability::StorageBuffer16BitAccess,
    Capability::StoragePushConstant16,
    Capability::StorageInputOutput16,
    Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR,
];
