//! Splitting a block, and wrapping code in an `if`.

use crate::analysis::Facts;
use crate::analysis::legality::is_tied_to_block;
use crate::edit::blocks::{branch, isolate_loop_header, new_block_after, split_before};
use crate::edit::repair::repair_uses;
use spirv_opt_core::grammar::SelectionControl;
use spirv_opt_core::{At, Decoration, Error, Id, Inst, IrContext, Op, Result, Use, words};

/// The blocks that [`wrap_in_if`] made.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Guard {
    /// Holds the wrapped code, and runs if the condition is true.
    pub then: Id,
    /// Runs if the condition is false. It holds only its branch.
    pub otherwise: Id,
    /// Holds the code that followed.
    pub merge: Id,
}

/// Moves `first` and the rest of its block to a new block, which it returns, and which the old
/// one branches to. Phis, merge instructions and loops stay right.
///
/// It takes time in proportion to the code moved, so split a block from its end towards its start.
/// It refuses a phi, a variable, and a loop header whose branch has two targets inside the loop.
pub fn split_block(ctx: &mut IrContext, first: Inst) -> Result<Id> {
    let tail = split(ctx, first)?;
    repair_handles(ctx, &[tail]);
    Ok(tail)
}

/// Makes the instructions from `first` to `last`, which are in one block, run only if `condition`
/// is true. That is a boolean computed before `first`. If they do not run, later code gets zero for
/// their results.
///
/// Like [`split_block`], it is quickest from the end of a block towards its start, and refuses the
/// same. It also refuses a terminator, and a result that is used later but that no phi may choose,
/// such as a pointer or an image. Barriers, derivatives and subgroup operations should be wrapped
/// only under a condition that is uniform.
pub fn wrap_in_if(ctx: &mut IrContext, first: Inst, last: Inst, condition: Id) -> Result<Guard> {
    let code = code_between(ctx, first, last)?;
    let is_inside = |place: &Use| code.binary_search(&place.inst).is_ok();
    let is_used_later = |id: &Id| *id != Id::NONE && !ctx.uses(*id).all(|it| is_inside(&it));
    let escaping: Vec<Id> =
        code.iter().map(|inst| ctx.result(*inst)).filter(is_used_later).collect();
    if let Some(value) = escaping.iter().find(|id| !may_be_chosen(ctx, ctx.type_of(**id))) {
        return Err(Error::refused(format!(
            "{value} is used after the `if`, but cannot be in a phi"
        )));
    }

    let after = ctx.next(last).ok_or_else(|| Error::refused("the block has no terminator"))?;
    let merge = split(ctx, after)?;
    let then = split(ctx, first)?;
    let otherwise = new_block_after(ctx, then);
    branch(ctx, otherwise, merge);
    let jump = ctx.only_use(then).expect("only the block before it branches there").inst;
    ctx.insert(At::Before(jump), Op::SelectionMerge, words![merge, SelectionControl::None]);
    ctx.rewrite(jump, Op::BranchConditional, [condition, then, otherwise]);

    for value in escaping {
        let later: Vec<Use> = ctx.uses(value).filter(|it| !is_inside(it)).collect();
        let (ty, zero) = (ctx.type_of(value), ctx.null_constant(ctx.type_of(value)));
        let phi = ctx.emit(At::Start(merge), Op::Phi, ty, [value, then, zero, otherwise]);
        ctx.clone_decorations(value, phi, |it| describes_value(it.kind));
        later.into_iter().for_each(|place| ctx.set_use(place, phi));
    }
    repair_handles(ctx, &[then, merge]);
    Ok(Guard { then, otherwise, merge })
}

/// The instructions from `first` to `last`, sorted by their handles.
fn code_between(ctx: &IrContext, first: Inst, last: Inst) -> Result<Vec<Inst>> {
    let mut code = Vec::new();
    for inst in std::iter::successors(Some(first), |inst| ctx.next(*inst)) {
        let op = ctx.op(inst);
        if op == Op::Phi || op.is_variable() || op.is_merge() || op.is_terminator() {
            return Err(Error::refused(format!("{op} cannot be wrapped in an `if`")));
        }
        code.push(inst);
        if inst == last {
            code.sort_unstable();
            return Ok(code);
        }
    }
    Err(Error::refused("the last instruction to wrap does not follow the first"))
}

fn may_be_chosen(ctx: &IrContext, ty: Id) -> bool {
    // Most are plain numbers, for which the module need not be read.
    ctx.scalar_width(ty).is_some_and(|width| width >= 32)
        || (ctx.def_op(ty) != Op::TypeVoid && Facts::new(ctx).is_plain_data(ctx, ty))
}

fn describes_value(kind: Decoration) -> bool {
    matches!(kind, Decoration::NonUniform | Decoration::RelaxedPrecision)
}

fn split(ctx: &mut IrContext, first: Inst) -> Result<Id> {
    let op = ctx.op(first);
    let Some(block) =
        ctx.block_of(first).filter(|_| op != Op::Phi && op != Op::Label && !op.is_variable())
    else {
        return Err(Error::refused(format!("a block cannot be split before this {op}")));
    };
    // A loop's merge instruction stays in its header, and a selection's goes with its branch.
    let first = if op.is_merge() { ctx.next(first).unwrap_or(first) } else { first };
    if !isolate_loop_header(ctx, block) {
        return Err(Error::refused(format!("the loop header {block} cannot be split")));
    }
    let merge = ctx.prev(first).filter(|inst| ctx.op(*inst).is_merge());
    Ok(split_before(ctx, merge.unwrap_or(first)))
}

/// Makes images and samplers again where `blocks` were parted from what made them.
fn repair_handles(ctx: &mut IrContext, blocks: &[Id]) {
    let is_parted = |block: &&Id| {
        let mut operands = ctx.insts(**block).flat_map(|inst| ctx.id_operands(inst));
        operands
            .any(|id| is_tied_to_block(ctx, ctx.type_of(id)) && ctx.def_block(id) != Some(**block))
    };
    if let Some(function) =
        blocks.iter().find(is_parted).and_then(|it| ctx.function_of(ctx.def(*it)?))
    {
        repair_uses(ctx, &Facts::new(ctx), function);
    }
}
