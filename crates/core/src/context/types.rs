//! Reading and interning types.

use crate::analysis::Interner;
use crate::{At, Id, IrContext, Op, Section, StorageClass, words};

/// What a type id declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "variants and fields have the names of the specification")]
pub enum Type<'a> {
    Void,
    Bool,
    Int {
        width: u32,
        signed: bool,
    },
    /// An IEEE 754 type. One with another encoding is [`Type::Other`].
    Float {
        width: u32,
    },
    Vector {
        component: Id,
        count: u32,
    },
    Matrix {
        column: Id,
        count: u32,
    },
    /// `length` is a constant, perhaps a specialization constant.
    Array {
        element: Id,
        length: Id,
    },
    RuntimeArray {
        element: Id,
    },
    Struct {
        members: &'a [u32],
    },
    /// `pointee` is [`Id::NONE`] for an untyped pointer.
    Pointer {
        class: StorageClass,
        pointee: Id,
    },
    Function {
        returns: Id,
        parameters: &'a [u32],
    },
    Image,
    Sampler,
    SampledImage {
        image: Id,
    },
    /// Any other type, or not a type. What is `Other` stays so in later releases.
    Other,
}

impl IrContext {
    /// What the type `id` declares.
    #[inline(always)]
    pub fn ty(&self, id: Id) -> Type<'_> {
        let Some(inst) = self.def(id) else { return Type::Other };
        match (self.op(inst), self.operands(inst)) {
            (Op::TypeVoid, _) => Type::Void,
            (Op::TypeBool, _) => Type::Bool,
            (Op::TypeInt, &[width, signedness]) => Type::Int { width, signed: signedness != 0 },
            (Op::TypeFloat, &[width]) => Type::Float { width },
            (Op::TypeVector, &[component, count]) => {
                Type::Vector { component: Id::new(component), count }
            }
            (Op::TypeMatrix, &[column, count]) => Type::Matrix { column: Id::new(column), count },
            (Op::TypeArray, &[element, length]) => {
                Type::Array { element: Id::new(element), length: Id::new(length) }
            }
            (Op::TypeRuntimeArray, &[element]) => Type::RuntimeArray { element: Id::new(element) },
            (Op::TypeStruct, members) => Type::Struct { members },
            (Op::TypePointer, &[class, pointee]) => {
                Type::Pointer { class: StorageClass(class), pointee: Id::new(pointee) }
            }
            (Op::TypeUntypedPointerKHR, &[class]) => {
                Type::Pointer { class: StorageClass(class), pointee: Id::NONE }
            }
            (Op::TypeFunction, [returns, parameters @ ..]) => {
                Type::Function { returns: Id::new(*returns), parameters }
            }
            (Op::TypeImage, _) => Type::Image,
            (Op::TypeSampler, _) => Type::Sampler,
            (Op::TypeSampledImage, &[image]) => Type::SampledImage { image: Id::new(image) },
            _ => Type::Other,
        }
    }

    /// The type that the pointer value `pointer` points to, or [`Id::NONE`].
    #[inline]
    pub fn pointee_of(&self, pointer: Id) -> Id {
        match self.ty(self.type_of(pointer)) {
            Type::Pointer { pointee, .. } => pointee,
            _ => Id::NONE,
        }
    }

    /// The storage class of the value `pointer`, if it is a pointer.
    #[inline]
    pub fn storage_class_of(&self, pointer: Id) -> Option<StorageClass> {
        match self.ty(self.type_of(pointer)) {
            Type::Pointer { class, .. } => Some(class),
            _ => None,
        }
    }

    /// The component type and count of a vector type; any other type with the count 1.
    #[inline]
    pub fn lanes(&self, ty: Id) -> (Id, u32) {
        match self.ty(ty) {
            Type::Vector { component, count } => (component, count),
            _ => (ty, 1),
        }
    }

    /// How many parts a composite type has, if that is known before specialization.
    #[inline]
    pub fn part_count(&self, ty: Id) -> Option<u32> {
        match self.ty(ty) {
            Type::Vector { count, .. } | Type::Matrix { count, .. } => Some(count),
            Type::Array { length, .. } => self.constant_u32(length),
            Type::Struct { members } => Some(members.len() as u32),
            _ => None,
        }
    }

    /// The type of part `index` of a composite type, or [`Id::NONE`]. Only a struct's index matters.
    #[inline]
    pub fn part_type(&self, ty: Id, index: u32) -> Id {
        let index = match self.def_op(ty) {
            Op::TypeStruct => index as usize,
            Op::TypeVector
            | Op::TypeMatrix
            | Op::TypeArray
            | Op::TypeRuntimeArray
            | Op::TypeVectorIdEXT
            | Op::TypeCooperativeMatrixKHR
            | Op::TypeCooperativeMatrixNV
            | Op::TypeNodePayloadArrayAMDX => 0,
            _ => return Id::NONE,
        };
        self.def_operands(ty).get(index).map_or(Id::NONE, |word| Id::new(*word))
    }

    /// The declarations of a type, constant or `OpUndef` with exactly these words, decorated or
    /// not, oldest first. Structs and specialization constants are never found.
    #[doc(hidden)]
    pub fn find_declarations(&self, op: Op, ty: Id, operands: &[u32]) -> impl Iterator<Item = Id> {
        let interner = self.cache.interner.get_or_init(|| Interner::new(&self.module));
        interner.find(&self.module, op, ty, operands)
    }

    /// The undecorated type, constant or `OpUndef` with these words, declared last in
    /// [`Section::Globals`] if it is new. `ty` is [`Id::NONE`] for a type. A struct or
    /// specialization constant is always new.
    ///
    /// If an older global is then made to use it, call [`IrContext::order_globals`].
    pub fn intern(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        // Only these types may be declared twice, so any other is shared even if it is decorated.
        let may_repeat = !op.is_type()
            || matches!(
                op,
                Op::TypeArray | Op::TypeRuntimeArray | Op::TypePointer | Op::TypeUntypedPointerKHR
            );
        let known = self
            .find_declarations(op, ty, operands)
            .find(|id| !may_repeat || !self.is_decorated(*id));
        known.unwrap_or_else(|| {
            self.emit(At::Section(Section::Globals), op, ty, operands.iter().copied())
        })
    }

    /// Like [`IrContext::intern`], for a declaration with the same decorations as `model`.
    #[doc(hidden)]
    pub fn intern_decorated_like(&mut self, model: Id, op: Op, ty: Id, operands: &[u32]) -> Id {
        let known = self
            .find_declarations(op, ty, operands)
            .find(|id| self.have_same_decorations(*id, model));
        known.unwrap_or_else(|| {
            let id = self.emit(At::Section(Section::Globals), op, ty, operands.iter().copied());
            self.clone_decorations(model, id, |_| true);
            id
        })
    }

    /// `OpTypeVoid`.
    pub fn void_type(&mut self) -> Id {
        self.intern(Op::TypeVoid, Id::NONE, &[])
    }

    /// `OpTypeBool`.
    pub fn bool_type(&mut self) -> Id {
        self.intern(Op::TypeBool, Id::NONE, &[])
    }

    /// An integer type. The caller sees to the capability for a width other than 32.
    pub fn int_type(&mut self, width: u32, signed: bool) -> Id {
        self.intern(Op::TypeInt, Id::NONE, &words![width, signed])
    }

    /// An IEEE 754 type. The caller sees to the capability for a width other than 32.
    pub fn float_type(&mut self, width: u32) -> Id {
        self.intern(Op::TypeFloat, Id::NONE, &[width])
    }

    /// A vector of `count` components, or `component` itself for a count of 1.
    pub fn vector_type(&mut self, component: Id, count: u32) -> Id {
        if count == 1 {
            component
        } else {
            self.intern(Op::TypeVector, Id::NONE, &words![component, count])
        }
    }

    /// A pointer type.
    pub fn pointer_type(&mut self, class: StorageClass, pointee: Id) -> Id {
        self.intern(Op::TypePointer, Id::NONE, &words![class, pointee])
    }
}
