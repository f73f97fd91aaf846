//! Variables, loads, stores and pointers.

use super::order::is_from_extension;
use crate::grammar::{AddressingModel, Class, MemoryAccess};
use crate::operand::STORAGE_CLASS;
use crate::validate::facts::{Kind, Site, Traits};
use crate::validate::report::within;
use crate::validate::{Check, Current, Sweep, each_id, ids_of};
use crate::{Capability, Id, Op, StorageClass, Type};

#[derive(Clone, Copy)]
pub(crate) struct Pointer {
    pub(crate) class: StorageClass,
    /// [`Id::NONE`] for an untyped pointer.
    pub(crate) pointee: Id,
}

impl<'a> Sweep<'a> {
    #[inline(always)]
    pub(crate) fn pointer_type(&self, ty: Id) -> Option<Pointer> {
        match self.ctx.ty(ty) {
            Type::Pointer { class, pointee } => Some(Pointer { class, pointee }),
            _ => None,
        }
    }

    /// The type of `value`, which must be a pointer.
    #[inline(always)]
    pub(crate) fn pointer(&self, value: Id) -> Check<Pointer> {
        let Some(pointer) = self.pointer_type(self.type_of(value)) else {
            reject!("{value} is not a pointer")
        };
        Ok(pointer)
    }

    pub(crate) fn variable(&mut self, it: &Current<'a>) -> Check {
        let Pointer { class, pointee } = self.pointer(it.result)?;
        require!(
            class.0 == it.operands[STORAGE_CLASS],
            "the storage class must be {class}, as in the type"
        );
        require!(
            (class == StorageClass::Function) == (self.site != Site::MODULE),
            "the variables in functions, and no others, have the storage class Function"
        );
        require!(
            !matches!(class, StorageClass::Generic | StorageClass::PhysicalStorageBuffer),
            "no variable can have the storage class {class}"
        );
        if self.site == Site::MODULE
            && (self.features.since(4)
                || matches!(class, StorageClass::Input | StorageClass::Output))
        {
            self.mark(it.result, Traits::INTERFACE);
        }
        if it.op == Op::UntypedVariableKHR {
            return Ok(());
        }
        require!(pointee != Id::NONE, "OpVariable needs a typed pointer");
        if let [_, initializer] = it.ids()
            && initializer != Id::NONE
        {
            let is_global = self.op_of(initializer).is_variable()
                && self.fact(initializer).site == Site::MODULE;
            require!(
                self.is_any_constant(initializer) || is_global,
                "the initializer must be a constant or a module-scope variable"
            );
            require!(class != StorageClass::Input, "an input cannot have an initializer");
            self.expect_type(initializer, pointee)?;
        }
        self.variable_contents(class, pointee)
    }

    #[inline]
    fn variable_contents(&self, class: StorageClass, contents: Id) -> Check {
        let is_private = matches!(class, StorageClass::Function | StorageClass::Private);
        if self.has(contents, Traits::LOGICAL_POINTER) {
            require!(
                is_private && self.features.has(Capability::VariablePointersStorageBuffer),
                "only a Function or Private variable can hold a pointer, given variable pointers"
            );
        }
        let has_no_layout = is_private
            || (class == StorageClass::Workgroup
                && !self.features.has(Capability::WorkgroupMemoryExplicitLayoutKHR));
        require!(
            !(has_no_layout && self.has(contents, Traits::STORAGE_ONLY)),
            "an 8- or 16-bit {class} variable needs the arithmetic capability of its type"
        );
        require!(
            !(self.has(contents, Traits::HOLDS_BOOL)
                && matches!(
                    class,
                    StorageClass::Uniform
                        | StorageClass::StorageBuffer
                        | StorageClass::PushConstant
                )),
            "a {class} variable cannot hold a boolean"
        );
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn load(&self, it: &Current<'a>) -> Check<Pointer> {
        let [source] = it.ids();
        let pointer = self.pointer(source)?;
        if pointer.pointee != Id::NONE {
            it.expect_result_type(pointer.pointee)?;
        }
        if self.has(it.ty, Traits::UNSIZED | Traits::LOGICAL_POINTER | Traits::STORAGE_ONLY) {
            require!(
                !self.has(it.ty, Traits::UNSIZED) || self.options.before_hlsl_legalization,
                "a runtime array cannot be loaded"
            );
            self.narrow_access(it.ty)?;
            self.logical_pointers(it)?;
        }
        self.memory_access(source, pointer, &it.operands[1..], MemoryAccess::MakePointerAvailable)
            .map(|()| pointer)
    }

    #[inline(always)]
    pub(crate) fn store(&self, it: &Current<'a>) -> Check<Pointer> {
        let [target, value] = it.ids();
        let pointer = self.pointer(target)?;
        require!(
            !matches!(
                pointer.class,
                StorageClass::UniformConstant
                    | StorageClass::Input
                    | StorageClass::PushConstant
                    | StorageClass::ShaderRecordBufferKHR
            ),
            "{} memory is read-only",
            pointer.class
        );
        let ty = self.type_of(value);
        if ty != pointer.pointee && pointer.pointee != Id::NONE {
            let is_relaxed = self.options.relax_struct_store
                && self.op_of(ty) == Op::TypeStruct
                && self.match_logically(ty, pointer.pointee);
            require!(is_relaxed, "{value} must have the type {}", pointer.pointee);
        }
        if self.has(ty, Traits::STORAGE_ONLY) {
            self.narrow_access(ty)?;
        }
        self.memory_access(target, pointer, &it.operands[2..], MemoryAccess::MakePointerVisible)
            .map(|()| pointer)
    }

    fn narrow_access(&self, ty: Id) -> Check {
        require!(
            !self.has(ty, Traits::STORAGE_ONLY)
                || !matches!(self.op_of(ty), Op::TypeArray | Op::TypeStruct),
            "without the arithmetic capability, 8- and 16-bit arrays and structs cannot be accessed whole"
        );
        Ok(())
    }

    /// Checks that `address` can be accessed with the memory operands `access`.
    #[inline(always)]
    fn memory_access(
        &self,
        address: Id,
        pointer: Pointer,
        access: &[u32],
        forbidden: MemoryAccess,
    ) -> Check {
        let op = self.op_of(address);
        if matches!(
            op,
            Op::Undef | Op::Phi | Op::Select | Op::Load | Op::FunctionCall | Op::ConstantNull
        ) {
            require!(
                op != Op::Undef && self.features.has_variable_pointers()
                    || self.features.addressing != AddressingModel::Logical,
                "{address} comes from {op}, so it is not a logical pointer"
            );
        }
        if access.is_empty() && pointer.class != StorageClass::PhysicalStorageBuffer {
            return Ok(());
        }
        self.memory_operands(pointer.class, access, forbidden)
    }

    fn memory_operands(
        &self,
        class: StorageClass,
        access: &[u32],
        forbidden: MemoryAccess,
    ) -> Check {
        let [mask, alignment] = ids_of(access).map(Id::get);
        let mask = MemoryAccess(mask);
        require!(
            !mask.has(forbidden),
            "only a store makes memory available, and only a load visible"
        );
        require!(
            !mask.has(MemoryAccess::MakePointerAvailable | MemoryAccess::MakePointerVisible)
                || mask.has(MemoryAccess::NonPrivatePointer),
            "availability and visibility need NonPrivatePointer"
        );
        require!(
            !mask.has(MemoryAccess::NonPrivatePointer)
                || !matches!(
                    class,
                    StorageClass::Function
                        | StorageClass::Private
                        | StorageClass::Input
                        | StorageClass::Output
                ),
            "NonPrivatePointer does not apply to {class} memory"
        );
        if mask.has(MemoryAccess::Aligned) {
            require!(alignment.is_power_of_two(), "the alignment must be a power of two");
        } else {
            require!(
                class != StorageClass::PhysicalStorageBuffer,
                vuid = "PhysicalStorageBuffer64-04708",
                "an access to {class} must be Aligned"
            );
        }
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn access_chain(&self, it: &Current<'a>) -> Check {
        self.walk_chain(it, &it.operands[1..])
    }

    #[inline]
    fn walk_chain(&self, it: &Current<'a>, indices: &[u32]) -> Check {
        let [base] = it.ids();
        let (base, result) = (self.pointer(base)?, self.pointer(it.result)?);
        require!(base.class == result.class, "the result must point into {}", base.class);
        within(indices.len(), self.options.max_access_chain_indexes, "indices")?;
        let mut ty = base.pointee;
        for index in each_id(indices) {
            self.expect_scalar(index, Kind::Int)?;
            let mut member = 0;
            if self.op_of(ty) == Op::TypeStruct {
                let Some(constant) = self.ctx.constant_u32(index) else {
                    reject!("the index {index} into a struct must be a constant");
                };
                member = constant;
            } else if self.shape(index).signed && self.op_of(index) == Op::Constant {
                require!(
                    !self.is_negative(index) || !self.has(it.ty, Traits::LOGICAL_POINTER),
                    "the index {index} is negative"
                );
            }
            let part = self.ctx.part_type(ty, member);
            require!(part != Id::NONE, "the type {ty} has no part at the index {index}");
            ty = part;
        }
        require!(result.pointee == ty && ty != Id::NONE, "the result must point to {ty}");
        Ok(())
    }

    pub(crate) fn other_memory_operation(&mut self, it: &Current<'a>) -> Check {
        let [first, second] = it.ids();
        match it.op {
            Op::Variable | Op::UntypedVariableKHR => self.variable(it)?,
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                self.expect_scalar(second, Kind::Int)?;
                self.walk_chain(it, &it.operands[2..])?;
            }
            Op::CopyMemory | Op::CopyMemorySized => {
                let pointees = [self.pointer(first)?.pointee, self.pointer(second)?.pointee];
                require!(
                    it.op == Op::CopyMemorySized
                        || pointees[0] == pointees[1]
                        || pointees.contains(&Id::NONE),
                    "both pointers must point to the same type"
                );
            }
            Op::ArrayLength => {
                require!(
                    it.shape.is_scalar(Kind::Int) && !it.shape.signed && it.shape.width >= 32,
                    "the result must be an unsigned integer"
                );
                let member = second.get() as usize;
                require!(
                    matches!(self.ctx.ty(self.pointer(first)?.pointee), Type::Struct { members }
                        if member + 1 == members.len()
                            && self.op_of(Id::new(members[member])) == Op::TypeRuntimeArray),
                    "member {member} must be the runtime array that ends the struct"
                );
            }
            Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => {
                it.expect_scalar_result(if it.op == Op::PtrDiff { Kind::Int } else { Kind::Bool })?;
                require!(
                    self.pointer(first)?.class == self.pointer(second)?.class,
                    "both pointers must have the same storage class"
                );
            }
            Op::ImageTexelPointer => self.texel_pointer(it)?,
            Op::LifetimeStart | Op::LifetimeStop => _ = self.pointer(first)?,
            _ => {}
        }
        Ok(())
    }

    pub(crate) fn pointer_conversion(&self, it: &Current<'a>, value: Id) -> Check {
        match it.op {
            Op::ConvertPtrToU => {
                self.pointer(value)?;
                it.expect_scalar_result(Kind::Int)
            }
            Op::ConvertUToPtr => {
                self.pointer(it.result)?;
                self.expect_scalar(value, Kind::Int)
            }
            Op::PtrCastToGeneric | Op::GenericCastToPtr | Op::GenericCastToPtrExplicit => {
                let (from, to) = (self.pointer(value)?, self.pointer(it.result)?);
                let generic = if it.op == Op::PtrCastToGeneric { to } else { from };
                require!(
                    generic.class == StorageClass::Generic
                        && from.class != to.class
                        && from.pointee == to.pointee,
                    "the cast must change only the storage class, to or from Generic"
                );
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Checks what logical addressing lets an instruction do with the pointers it takes and gives.
    pub(crate) fn logical_pointers(&self, it: &Current<'a>) -> Check {
        let class_of = |ty| {
            self.pointer_type(ty)
                .filter(|_| self.has(ty, Traits::LOGICAL_POINTER))
                .map(|it| it.class)
        };
        let check_variable_pointer = |class: StorageClass| {
            require!(
                self.features.allows_variable_pointer(class),
                "the capabilities allow no variable pointer into {class}"
            );
            Ok(())
        };
        if let Some(class) = class_of(it.ty) {
            match it.op {
                Op::Variable
                | Op::AccessChain
                | Op::InBoundsAccessChain
                | Op::ImageTexelPointer
                | Op::CopyObject
                | Op::Undef => {}
                Op::Select
                | Op::Phi
                | Op::FunctionCall
                | Op::PtrAccessChain
                | Op::Load
                | Op::ConstantNull
                | Op::Function => check_variable_pointer(class)?,
                op => require!(is_from_extension(op), "{op} cannot give a logical pointer"),
            }
        }
        let mut operands = self.ctx.id_operands(it.inst);
        if let Some(class) = operands.find_map(|id| class_of(self.type_of(id))) {
            match it.op {
                Op::Load
                | Op::FunctionCall
                | Op::ImageTexelPointer
                | Op::CopyMemory
                | Op::CopyMemorySized
                | Op::CopyObject
                | Op::ArrayLength => {}
                Op::ReturnValue
                | Op::PtrAccessChain
                | Op::PtrEqual
                | Op::PtrNotEqual
                | Op::PtrDiff
                | Op::Select
                | Op::Phi
                | Op::Variable => check_variable_pointer(class)?,
                op => require!(
                    is_from_extension(op) || op.class() == Class::Atomic,
                    "{op} cannot take a logical pointer"
                ),
            }
        }
        Ok(())
    }
}
