//! Makes the pointers into explicitly laid out memory untyped, as in `SPV_KHR_untyped_pointers`.
//!
//! Each instruction that learned a type from its pointer names that type instead.

use crate::analysis::code::find_code;
use crate::analysis::types::element_of;
use crate::edit::duplicates::{Merging, merge_declarations};
use crate::edit::memory_operands::split_copy;
use crate::edit::output_pointers::{output_pointer, split_output};
use crate::edit::storage_class::{fix_storage_class, set_storage_class};
use spirv_opt_core::grammar::Class;
use spirv_opt_core::operand::FORWARD_POINTER;
use spirv_opt_core::{
    At, Capability, DebugOp, Decoration, Error, Id, IdSet, Inst, IrContext, Op, Result, Section,
    StorageClass, Type, Use, Version, words,
};

/// Where `OpUntypedVariableKHR` names its type: after the storage class.
const DATA_TYPE: usize = 1;
/// Where an untyped access chain or array length names its type.
const BASE_TYPE: usize = 0;

pub(super) fn run(ctx: &mut IrContext) -> Result<()> {
    upgrade_buffer_blocks(ctx)?;
    let lays_out_workgroup = ctx.has_capability(Capability::WorkgroupMemoryExplicitLayoutKHR);
    let is_converted = |ty: &Id| match ctx.ty(*ty) {
        Type::Pointer { class, pointee } if pointee != Id::NONE => match class {
            StorageClass::StorageBuffer
            | StorageClass::Uniform
            | StorageClass::PushConstant
            | StorageClass::PhysicalStorageBuffer => true,
            StorageClass::Workgroup => lays_out_workgroup,
            _ => false,
        },
        _ => false,
    };
    let globals = ctx.section(Section::Globals).map(|inst| ctx.result(inst));
    let types: Vec<Id> = globals.filter(is_converted).collect();
    if types.is_empty() {
        return Ok(());
    }
    ctx.add_capability(Capability::UntypedPointersKHR);
    ctx.add_extension("SPV_KHR_untyped_pointers");

    // The instructions read the old types, so those change last.
    let converted: IdSet = types.iter().copied().collect();
    let uses_converted = |inst| ctx.id_operands(inst).any(|id| converted.contains(ctx.type_of(id)));
    for inst in find_code(ctx, uses_converted) {
        convert_instruction(ctx, inst)?;
    }
    for inst in ctx.section(Section::Globals).collect::<Vec<_>>() {
        if ctx.op(inst) == Op::Variable && converted.contains(ctx.result_type(inst)) {
            detach_debug_info(ctx, ctx.result(inst));
            insert_type(
                ctx,
                inst,
                Op::UntypedVariableKHR,
                DATA_TYPE,
                ctx.pointee_of(ctx.result(inst)),
            );
        } else if ctx.op(inst) == Op::TypeForwardPointer
            && converted.contains(ctx.id_at(inst, FORWARD_POINTER))
        {
            ctx.kill_inst(inst);
        }
    }
    convert_types(ctx, types);
    // Function types that differed only in their pointees are now declared twice.
    merge_declarations(ctx, Merging::default());
    Ok(())
}

/// Moves `BufferBlock` variables to the `StorageBuffer` class. An untyped `Uniform` pointer would
/// put them under the layout rules of uniform buffers.
fn upgrade_buffer_blocks(ctx: &mut IrContext) -> Result<()> {
    let is_uniform =
        |ty: Id| matches!(ctx.ty(ty), Type::Pointer { class: StorageClass::Uniform, .. });
    let with_block = |variable: Id| (variable, element_of(ctx, variable));
    let uniforms = ctx.global_variables().filter(|it| is_uniform(ctx.type_of(*it))).map(with_block);
    let buffers: Vec<(Id, Id)> =
        uniforms.filter(|(_, block)| ctx.has_decoration(*block, Decoration::BufferBlock)).collect();
    if buffers.is_empty() {
        return Ok(());
    }
    if let Some(function) =
        ctx.functions().find(|it| ctx.parameters(*it).any(|it| is_uniform(ctx.type_of(it))))
    {
        let cause = "takes a Uniform pointer, which may lead to a BufferBlock: inline it first";
        return Err(Error::refused(format!("function {function} {cause}")));
    }
    if ctx.version() < Version::new(1, 3) {
        ctx.add_extension("SPV_KHR_storage_buffer_storage_class");
    }
    for (variable, block) in buffers {
        set_storage_class(ctx, variable, StorageClass::StorageBuffer);
        ctx.remove_decorations(block, |it| it.kind == Decoration::BufferBlock);
        ctx.decorate(block, Decoration::Block, &[]);
    }
    fix_storage_class(ctx);
    Ok(())
}

/// Turns `inst` into an `op`, which has `ty` as an extra operand at `position`.
fn insert_type(ctx: &mut IrContext, inst: Inst, op: Op, position: usize, ty: Id) {
    let mut operands = ctx.operands(inst).to_vec();
    operands.insert(position, ty.get());
    ctx.rewrite(inst, op, operands);
}

fn convert_instruction(ctx: &mut IrContext, inst: Inst) -> Result<()> {
    let [first, second] = ctx.ids(inst);
    let pointee = ctx.pointee_of(first);
    let untyped = match ctx.op(inst) {
        Op::AccessChain => Op::UntypedAccessChainKHR,
        Op::InBoundsAccessChain => Op::UntypedInBoundsAccessChainKHR,
        Op::PtrAccessChain => Op::UntypedPtrAccessChainKHR,
        Op::InBoundsPtrAccessChain => Op::UntypedInBoundsPtrAccessChainKHR,
        Op::ArrayLength => Op::UntypedArrayLengthKHR,
        Op::CopyMemory => {
            split_copy(ctx, inst, pointee.some().unwrap_or(ctx.pointee_of(second)));
            return Ok(());
        }
        _ if output_pointer(ctx, inst).is_some() => {
            split_output(ctx, inst);
            return Ok(());
        }
        _ if ignores_pointee(ctx, inst) => return Ok(()),
        op => return Err(Error::refused(format!("the {op} of {first} needs a typed pointer"))),
    };
    insert_type(ctx, inst, untyped, BASE_TYPE, pointee);
    Ok(())
}

/// Whether `inst` means the same whatever its pointers are said to point to.
fn ignores_pointee(ctx: &IrContext, inst: Inst) -> bool {
    match ctx.op(inst) {
        Op::Load | Op::Store | Op::CopyMemorySized | Op::FunctionCall | Op::ReturnValue => true,
        Op::PtrDiff => false,
        Op::ExtInst => {
            ctx.ext_inst(inst).is_some_and(|it| it.set.is_non_semantic() || it.set.is_debug_info())
        }
        op => op.class() == Class::Atomic || op.effects().is_pure(),
    }
}

/// `DebugGlobalVariable` cannot name an untyped variable.
fn detach_debug_info(ctx: &mut IrContext, variable: Id) {
    let describes = |place: &Use| ctx.debug_op(place.inst) == Some(DebugOp::GlobalVariable);
    for place in ctx.uses(variable).filter(describes).collect::<Vec<_>>() {
        let (void, [set]) = (ctx.result_type(place.inst), ctx.ids(place.inst));
        let none =
            ctx.emit(At::Before(place.inst), Op::ExtInst, void, words![set, DebugOp::InfoNone]);
        ctx.set_use(place, none);
    }
}

/// Leaves one untyped pointer type for each storage class and set of decorations.
fn convert_types(ctx: &mut IrContext, types: Vec<Id>) {
    for ty in types {
        let Type::Pointer { class, .. } = ctx.ty(ty) else { continue };
        let untyped =
            ctx.intern_decorated_like(ty, Op::TypeUntypedPointerKHR, Id::NONE, &words![class]);
        // It depends on nothing, so at the top it comes before every use, forward or not.
        let top = ctx.section(Section::Globals).next();
        if let Some((inst, top)) = ctx.def(untyped).zip(top) {
            ctx.move_inst(inst, At::Before(top));
        }
        ctx.replace_def(ty, untyped);
    }
}
