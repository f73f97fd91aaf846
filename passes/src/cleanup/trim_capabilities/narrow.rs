//! What 8-bit and 16-bit numbers need: a capability for each kind of memory that holds them, and
//! one more for anything but loading, storing and converting them.

use crate::analysis::pointers::root;
use crate::analysis::types::{is_decorated_within, types_containing};
use spirv_opt_core::{
    Capability, Decoration, Id, IdSet, Inst, IrContext, Op, Section, StorageClass, Type, View,
};

/// The capabilities that let numbers of one width be kept in each kind of memory.
struct NarrowStorage {
    width: u32,
    storage_buffer: Capability,
    uniform: Capability,
    push_constant: Capability,
    input_output: Option<Capability>,
}

const NARROW_STORAGE: [NarrowStorage; 2] = [
    NarrowStorage {
        width: 8,
        storage_buffer: Capability::StorageBuffer8BitAccess,
        uniform: Capability::UniformAndStorageBuffer8BitAccess,
        push_constant: Capability::StoragePushConstant8,
        input_output: None,
    },
    NarrowStorage {
        width: 16,
        storage_buffer: Capability::StorageBuffer16BitAccess,
        uniform: Capability::UniformAndStorageBuffer16BitAccess,
        push_constant: Capability::StoragePushConstant16,
        input_output: Some(Capability::StorageInputOutput16),
    },
];

/// The capabilities that the number types of the module may need.
pub(super) fn needs_of_numbers(ctx: &IrContext) -> Vec<Capability> {
    let mut needs: Vec<_> = NARROW_STORAGE.iter().flat_map(|it| it.needs(ctx)).collect();
    for ty in globals(ctx) {
        let is_covered = |it: &NarrowStorage| it.is_for(ctx, ty) && it.covers_all_uses(ctx, ty);
        needs.extend(
            arithmetic_capability(ctx, ty).filter(|_| !NARROW_STORAGE.iter().any(is_covered)),
        );
    }
    needs
}

fn globals(ctx: &IrContext) -> impl Iterator<Item = Id> + '_ {
    ctx.section(Section::Globals).map(|inst| ctx.result(inst))
}

/// The capability to compute with `ty`, if it is a number that needs one.
fn arithmetic_capability(ctx: &IrContext, ty: Id) -> Option<Capability> {
    match ctx.ty(ty) {
        Type::Int { width: 8, .. } => Some(Capability::Int8),
        Type::Int { width: 16, .. } => Some(Capability::Int16),
        Type::Int { width: 64, .. } => Some(Capability::Int64),
        Type::Float { width: 16 } => Some(Capability::Float16),
        Type::Float { width: 64 } => Some(Capability::Float64),
        _ => None,
    }
}

impl NarrowStorage {
    /// Whether `ty` is an integer type of this width, or such a float type in any encoding.
    fn is_for(&self, ctx: &IrContext, ty: Id) -> bool {
        matches!((ctx.def_op(ty), ctx.def_operands(ty)),
            (Op::TypeInt | Op::TypeFloat, &[width, ..]) if width == self.width)
    }

    fn needs(&self, ctx: &IrContext) -> Vec<Capability> {
        let (is_narrow, mut needs) = (|ty: Id| self.is_for(ctx, ty), Vec::new());
        if !globals(ctx).any(is_narrow) {
            return needs;
        }
        // Without its arithmetic capability, a type can be declared only thanks to one of these.
        let mut arithmetic =
            globals(ctx).filter(|ty| is_narrow(*ty)).map(|ty| arithmetic_capability(ctx, ty));
        if !arithmetic.all(|it| it.is_some_and(|capability| ctx.has_capability(capability))) {
            needs.extend([self.storage_buffer, self.uniform, self.push_constant]);
            needs.extend(self.input_output);
        }
        let holds_narrow = types_containing(ctx, is_narrow);
        let has_buffer_block =
            globals(ctx).any(|ty| ctx.has_decoration(ty, Decoration::BufferBlock));
        for ty in globals(ctx) {
            let Type::Pointer { class, pointee } = ctx.ty(ty) else { continue };
            if pointee != Id::NONE && !holds_narrow.contains(pointee) {
                continue;
            }
            needs.extend(match class {
                StorageClass::Input | StorageClass::Output => self.input_output,
                StorageClass::PushConstant => Some(self.push_constant),
                StorageClass::Uniform => Some(self.uniform),
                StorageClass::Function | StorageClass::Private | StorageClass::Workgroup => None,
                _ => Some(self.storage_buffer),
            });
            if class == StorageClass::Uniform && has_buffer_block {
                needs.push(self.storage_buffer);
            }
        }
        needs
    }

    /// Whether the module declares the capability for the memory that `pointer` points into.
    fn covers_memory(&self, ctx: &IrContext, pointer: Id) -> bool {
        let is_buffer = || is_decorated_within(ctx, root(ctx, pointer), Decoration::BufferBlock);
        let capability = match ctx.storage_class_of(pointer) {
            Some(StorageClass::Input | StorageClass::Output) => self.input_output,
            Some(StorageClass::PushConstant) => Some(self.push_constant),
            Some(StorageClass::Uniform) if !is_buffer() => Some(self.uniform),
            Some(
                StorageClass::Uniform
                | StorageClass::StorageBuffer
                | StorageClass::PhysicalStorageBuffer,
            ) => Some(self.storage_buffer),
            _ => None,
        };
        capability.is_some_and(|it| ctx.has_capability(it))
    }

    /// Whether the storage capabilities that the module declares allow all that it does with `number`.
    fn covers_all_uses(&self, ctx: &IrContext, number: Id) -> bool {
        let holders = Holders { ctx, types: types_containing(ctx, |ty| ty == number) };
        let pointers =
            || ctx.instructions().map(|it| ctx.result(it)).filter(|it| holders.is_pointer(*it));
        // One such pointer keeps the capability that lets the type be declared.
        ctx.has_capability(Capability::Shader)
            && pointers().next().is_some()
            && pointers().all(|pointer| self.covers_memory(ctx, pointer))
            && ctx.instructions().all(|inst| holders.only_moves_or_converts(inst))
    }
}

/// The types that are or hold one number type.
struct Holders<'a> {
    ctx: &'a IrContext,
    types: IdSet,
}

impl Holders<'_> {
    fn is_pointer(&self, value: Id) -> bool {
        self.types.contains(self.ctx.pointee_of(value))
    }

    /// Whether `id` is such a type, a value of one, or a pointer to one.
    fn involves(&self, id: Id) -> bool {
        self.types.contains(id) || self.types.contains(self.ctx.type_of(id)) || self.is_pointer(id)
    }

    fn only_moves_or_converts(&self, inst: Inst) -> bool {
        let (ctx, op) = (self.ctx, self.ctx.op(inst));
        if !self.involves(ctx.result(inst)) && !ctx.id_operands(inst).any(|id| self.involves(id)) {
            return true;
        }
        let is_number = |value: Id| {
            matches!(
                ctx.ty(ctx.type_of(value)),
                Type::Int { .. } | Type::Float { .. } | Type::Vector { .. }
            )
        };
        match ctx.view(inst) {
            View::Variable { initializer, .. } => initializer.is_none(),
            View::Load { pointer, .. } => self.is_pointer(pointer) && is_number(ctx.result(inst)),
            View::Store { pointer, value, .. } => self.is_pointer(pointer) && is_number(value),
            View::CopyObject { value } => is_number(value),
            View::AccessChain { indices, .. } => {
                !indices.iter().any(|it| self.involves(Id::new(*it)))
            }
            _ => {
                matches!(Section::of(op), Section::Names | Section::Annotations)
                    || matches!(
                        op,
                        Op::FConvert
                            | Op::SConvert
                            | Op::UConvert
                            | Op::ArrayLength
                            | Op::EntryPoint
                            | Op::TypeInt
                            | Op::TypeFloat
                            | Op::TypeVector
                            | Op::TypeMatrix
                            | Op::TypeArray
                            | Op::TypeRuntimeArray
                            | Op::TypeStruct
                            | Op::TypePointer
                    )
                    || ctx.debug_op(inst).is_some()
            }
        }
    }
}
