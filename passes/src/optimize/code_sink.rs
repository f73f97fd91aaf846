//! Moves access chains, and loads of memory that cannot change, down to where they are used.

use crate::analysis::types::{element_of, is_decorated_within};
use crate::engine::flow::{Sink, sink};
use spirv_opt_core::{
    Capability, Decoration, Id, IdSet, Inst, IrContext, Result, StorageClass, View,
};

pub(super) fn run(ctx: &mut IrContext) -> Result<()> {
    // Only structured control flow says where its loops are.
    if !ctx.has_capability(Capability::Shader) {
        return Ok(());
    }
    let mut read_only: IdSet = ctx.global_variables().filter(|it| is_read_only(ctx, *it)).collect();
    for function in ctx.functions().collect::<Vec<_>>() {
        let movable: Vec<Inst> =
            ctx.body(function).filter(|inst| can_move(ctx, *inst, &mut read_only)).collect();
        sink(ctx, function, movable, Sink::ToUses);
    }
    Ok(())
}

/// Also adds the result of `inst` to `read_only` if it points into such memory.
fn can_move(ctx: &IrContext, inst: Inst, read_only: &mut IdSet) -> bool {
    match ctx.view(inst) {
        View::AccessChain { base, .. } => {
            read_only.extend(read_only.contains(base).then_some(ctx.result(inst)));
            true
        }
        View::Load { pointer, .. } => {
            read_only.contains(pointer) && ctx.effects(inst).is_removable()
        }
        _ => false,
    }
}

fn is_read_only(ctx: &IrContext, variable: Id) -> bool {
    let has = |kind| is_decorated_within(ctx, variable, kind);
    let is_constant = match ctx.storage_class_of(variable) {
        Some(StorageClass::UniformConstant | StorageClass::PushConstant) => true,
        // Some built-ins change as the invocation runs.
        Some(StorageClass::Input) => !has(Decoration::BuiltIn),
        Some(StorageClass::Uniform) if !has(Decoration::BufferBlock) => true,
        Some(StorageClass::Uniform | StorageClass::StorageBuffer) => {
            ctx.has_decoration(variable, Decoration::NonWritable)
                && !has(Decoration::Aliased)
                && !has(Decoration::Coherent)
        }
        _ => false,
    };
    // An untyped variable does not show the decorations of its block.
    is_constant && element_of(ctx, variable) != Id::NONE && !has(Decoration::Volatile)
}
