//! Keeps SPIRV-Cross from forgetting the phis on the edge by which a loop's test leaves it.
//!
//! It does so when it makes a `for` of an empty header and a block with the test.

use spirv_opt_core::{Id, IrContext, Op};

pub(super) fn fill_empty_header(ctx: &mut IrContext, header: Id) {
    let Some(merge) = ctx.merge(header) else { return };
    let is_frame = |op| matches!(op, Op::Label | Op::Phi | Op::LoopMerge | Op::Branch);
    // Debug info may not change what is generated.
    let is_empty = ctx.insts(header).all(|it| is_frame(ctx.op(it)) || ctx.debug_op(it).is_some());
    let is_from_test = |(_, from): (Id, Id)| ctx.successors(header).eq([from]);
    if is_empty
        && ctx.phis(merge.block).take(1).flat_map(|it| ctx.phi_entries(it)).any(is_from_test)
    {
        let zero = ctx.u32_constant(0);
        ctx.emit(ctx.block_end(header), Op::CopyObject, ctx.type_of(zero), [zero]);
    }
}
