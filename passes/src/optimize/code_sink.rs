//! Moves access chains, and loads of memory that cannot change, down to where they are used.

use crate::analysis::Facts;
use crate::analysis::code::defined_functions;
use crate::analysis::legality::may_move;
use crate::engine::flow::{Sink, sink};
use spirv_opt_core::{Inst, IrContext, Op, Result};

pub(super) fn run(ctx: &mut IrContext) -> Result<()> {
    let facts = Facts::new(ctx);
    for function in defined_functions(ctx) {
        let accesses = ctx
            .body(function)
            .filter(|it| ctx.op(*it) == Op::Load || ctx.op(*it).is_access_chain());
        let movable: Vec<Inst> = accesses.filter(|inst| may_move(ctx, &facts, *inst)).collect();
        sink(ctx, function, movable, Sink::ToUses);
    }
    Ok(())
}
