//! Moves a module from the GLSL450 memory model to the Vulkan memory model.
//!
//! The old model says `Coherent` and `Volatile` once, on the memory. The new one says so on each
//! access, and calls the old `Device` scope `QueueFamily`.

mod qualifiers;
mod synchronization;

use crate::analysis::code::find_code;
use crate::edit::memory_operands::{MemoryOperands, access_start, edit_access, edit_copy_access};
use crate::edit::output_pointers::{output_pointer, split_output};
use crate::edit::sweep::kill_decorations;
use qualifiers::{Flow, Qualifiers};
use spirv_opt_core::grammar::{ImageOperands, MemoryAccess, MemoryModel, OperandKind, Scope};
use spirv_opt_core::operand::{MEMORY_MODEL, position_of};
use spirv_opt_core::{
    Capability, Error, Id, Inst, IrContext, Op, Result, Section, StorageClass, Version,
};

#[derive(Clone, Copy)]
enum Direction {
    Read,
    Write,
}

pub(super) fn run(ctx: &mut IrContext) -> Result<()> {
    let is_old =
        |inst: &Inst| ctx.operands(*inst).get(MEMORY_MODEL) == Some(&MemoryModel::GLSL450.0);
    let Some(declaration) = ctx.section(Section::MemoryModel).find(is_old) else { return Ok(()) };
    if ctx.version() < Version::new(1, 3) {
        return Err(Error::refused(format!(
            "the module is SPIR-V {}, and the Vulkan memory model needs SPIR-V 1.3 or later",
            ctx.version()
        )));
    }
    ctx.set_operand(declaration, MEMORY_MODEL, MemoryModel::Vulkan);
    ctx.add_capability(Capability::VulkanMemoryModel);
    if ctx.version() < Version::new(1, 5) {
        ctx.add_extension("SPV_KHR_vulkan_memory_model");
    }

    let flow = Flow::new(ctx);
    synchronization::order_tessellation_outputs(ctx);
    for inst in find_code(ctx, |inst| !ctx.effects(inst).is_pure()) {
        upgrade(ctx, &flow, inst)?;
    }
    kill_decorations(ctx, |kind| Qualifiers::of_decoration(kind).any());
    Ok(())
}

fn upgrade(ctx: &mut IrContext, flow: &Flow, inst: Inst) -> Result<()> {
    use Direction::{Read, Write};
    let [pointer, second, third] = ctx.ids(inst);
    // `moved` is the type that is loaded or stored, where that can have qualifiers.
    let (direction, moved) = match ctx.op(inst) {
        Op::Load => (Read, ctx.result_type(inst)),
        Op::Store => (Write, ctx.type_of(second)),
        Op::CooperativeVectorStoreNV => (Write, ctx.type_of(third)),
        Op::CooperativeVectorLoadNV
        | Op::CooperativeMatrixLoadKHR
        | Op::CooperativeMatrixLoadNV => (Read, Id::NONE),
        Op::CooperativeMatrixStoreKHR | Op::CooperativeMatrixStoreNV => (Write, Id::NONE),
        _ => return upgrade_other(ctx, flow, inst),
    };
    let needs = Needs::of(ctx, flow, pointer, moved);
    if access_start(ctx, inst).is_some() {
        edit_access(ctx, inst, |access| needs.apply(access, direction));
    } else if needs.any() {
        let op = ctx.op(inst);
        return Err(Error::refused(format!(
            "the {op} of {pointer} has no stride, so it cannot be marked"
        )));
    }
    Ok(())
}

fn upgrade_other(ctx: &mut IrContext, flow: &Flow, inst: Inst) -> Result<()> {
    let [first, second] = ctx.ids(inst);
    match ctx.op(inst) {
        Op::CopyMemory | Op::CopyMemorySized => {
            let moved = ctx.pointee_of(first).some().unwrap_or(ctx.pointee_of(second));
            let [target, source] = [first, second].map(|it| Needs::of(ctx, flow, it, moved));
            edit_copy_access(ctx, inst, |write, read| {
                (target.apply(write, Direction::Write), source.apply(read, Direction::Read))
            });
        }
        Op::ImageRead | Op::ImageSparseRead => {
            upgrade_texel(ctx, inst, flow.of(first), Direction::Read);
        }
        Op::ImageWrite => upgrade_texel(ctx, inst, flow.of(first), Direction::Write),
        _ => match output_pointer(ctx, inst) {
            Some(pointer) if Needs::of(ctx, flow, pointer, Id::NONE).any() => {
                let store = split_output(ctx, inst);
                return upgrade(ctx, flow, store);
            }
            _ => synchronization::upgrade(ctx, inst, flow.of(first).volatile),
        },
    }
    Ok(())
}

/// What one access has to say about itself.
#[derive(Clone, Copy)]
struct Needs {
    /// The scope in which it is coherent.
    scope: Option<Id>,
    volatile: bool,
}

impl Needs {
    fn of(ctx: &mut IrContext, flow: &Flow, pointer: Id, moved: Id) -> Self {
        let qualifiers = flow.of(pointer) | flow.of(moved);
        let (scope, is_shared) = match ctx.storage_class_of(pointer) {
            Some(StorageClass::Workgroup) => (Some(Scope::Workgroup.0), true),
            Some(
                StorageClass::Uniform
                | StorageClass::StorageBuffer
                | StorageClass::PhysicalStorageBuffer
                | StorageClass::Image,
            ) => (qualifiers.coherent.then_some(Scope::QueueFamily.0), true),
            _ => (None, false),
        };
        // The qualifiers of a variable that holds an image or a pointer are about what that leads to.
        let volatile = qualifiers.volatile && (is_shared || !flow.is_handle(moved));
        Self { scope: scope.map(|scope| ctx.u32_constant(scope)), volatile }
    }

    fn any(self) -> bool {
        self.scope.is_some() || self.volatile
    }

    fn apply(self, mut access: MemoryOperands, direction: Direction) -> MemoryOperands {
        if let Some(scope) = self.scope {
            let bit = match direction {
                Direction::Read => MemoryAccess::MakePointerVisible,
                Direction::Write => MemoryAccess::MakePointerAvailable,
            };
            access = access.with_parameter(bit, scope).with(MemoryAccess::NonPrivatePointer);
        }
        if self.volatile { access.with(MemoryAccess::Volatile) } else { access }
    }
}

fn upgrade_texel(ctx: &mut IrContext, inst: Inst, qualifiers: Qualifiers, direction: Direction) {
    let mask = position_of(ctx.op(inst), OperandKind::ImageOperands);
    let Some(mask) = mask.filter(|_| qualifiers.any()) else { return };
    let coherence = match direction {
        Direction::Read => ImageOperands::MakeTexelVisible,
        Direction::Write => ImageOperands::MakeTexelAvailable,
    };
    let scope = qualifiers.coherent.then(|| ctx.u32_constant(Scope::QueueFamily.0));
    ctx.edit_operands(inst, |words| {
        words.resize(words.len().max(mask + 1), 0);
        // No image operand of a read or write has a parameter that comes after the scope.
        if let Some(scope) = scope.filter(|_| !ImageOperands(words[mask]).has(coherence)) {
            words[mask] |= (coherence | ImageOperands::NonPrivateTexel).0;
            words.push(scope.get());
        }
        words[mask] |= if qualifiers.volatile { ImageOperands::VolatileTexel.0 } else { 0 };
    });
}
