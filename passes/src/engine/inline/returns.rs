//! Gives a function a single return, outside of every construct.
//!
//! The body is wrapped in a switch with one case, so that a return can become a break. A return
//! inside a loop or switch can only leave that, so it also sets a flag, and a guard after the
//! construct breaks again if the flag is set.

use crate::analysis::Facts;
use crate::analysis::legality::may_merge_returns;
use crate::edit::blocks::{new_block_after, split_before, split_predecessors};
use crate::edit::dominance::repair_dominance;
use crate::edit::prune::prune;
use crate::edit::values::new_local;
use rustc_hash::FxHashMap;
use spirv_opt_core::grammar::SelectionControl;
use spirv_opt_core::operand::MERGE_BLOCK;
use spirv_opt_core::{
    At, Block, Cfg, DebugOp, Decoration, Id, Inst, IrContext, Op, Structure, Type, words,
};

/// `function` must be pruned.
pub(crate) fn merge_returns(ctx: &mut IrContext, facts: &Facts, function: Id) {
    let ends = ctx.blocks(function).filter_map(|block| Some((block, ctx.terminator(block)?)));
    let returns: Vec<(Id, Inst)> = ends.filter(|(_, end)| ctx.op(*end).is_return()).collect();
    if returns.is_empty() || ctx.blocks(function).nth(1).is_none() {
        return;
    }
    let (cfg, structure) = (ctx.cfg(function), ctx.structure(function));
    let blocks: Vec<Block> = returns.iter().filter_map(|(label, _)| cfg.block(*label)).collect();
    if matches!(blocks[..], [only] if structure.parent(only).is_none()) {
        return;
    }

    if !may_merge_returns(ctx, facts, function) {
        return ctx.warn(format!(
            "function {function} keeps its returns: no variable can hold a value that crosses them"
        ));
    }

    let exit = new_block_after(ctx, cfg.label(cfg.blocks().next_back().unwrap_or(Block::ENTRY)));
    let mut merger = Merger {
        cfg: &cfg,
        structure: &structure,
        is_structured: facts.structured,
        function,
        exit,
        flag: None,
        guards: FxHashMap::default(),
    };
    let returned_type = ctx.type_of(function);
    let is_nested = blocks.iter().any(|block| merger.construct_to_leave(*block).is_some());
    // Without guards the exit has one edge for each return, so a phi can hold the value.
    let needs_variable = is_nested || facts.must_be_static(ctx, returned_type);
    let variable = (needs_variable && ctx.ty(returned_type) != Type::Void)
        .then(|| new_local(ctx, function, returned_type, None));
    let mut entries = Vec::new();
    for (&(label, end), &block) in returns.iter().zip(&blocks) {
        match (ctx.returned_value(end), variable) {
            (Some(value), Some(variable)) => {
                _ = ctx.insert(At::Before(end), Op::Store, [variable, value])
            }
            (Some(value), None) => entries.extend([value, label]),
            (None, _) => {}
        }
        merger.leave(ctx, block, end);
    }
    let value = match variable {
        Some(variable) => Some(ctx.emit(At::End(exit), Op::Load, returned_type, [variable])),
        None => {
            (!entries.is_empty()).then(|| ctx.emit(At::End(exit), Op::Phi, returned_type, entries))
        }
    };
    for id in value.into_iter().chain(variable) {
        ctx.clone_decorations(function, id, |it| it.kind == Decoration::RelaxedPrecision);
    }
    ctx.insert(At::End(exit), if value.is_some() { Op::ReturnValue } else { Op::Return }, value);
    if facts.structured {
        wrap_body(ctx, cfg.label(Block::ENTRY), exit);
    }
    prune(ctx, function);
    if is_nested {
        repair_dominance(ctx, facts, function);
    }
}

struct Merger<'a> {
    cfg: &'a Cfg,
    structure: &'a Structure,
    is_structured: bool,
    function: Id,
    exit: Id,
    /// The variable that says whether the function has returned.
    flag: Option<Id>,
    /// The guard after each construct that a return leaves, by its header.
    guards: FxHashMap<Block, Id>,
}

impl Merger<'_> {
    /// A break could leave a loop from a switch inside it, but naga takes that to leave the switch.
    fn construct_to_leave(&self, block: Block) -> Option<Block> {
        self.structure.enclosing_breakable(block).filter(|_| self.is_structured)
    }

    /// Replaces the return `end` of `block` with a break.
    fn leave(&mut self, ctx: &mut IrContext, block: Block, end: Inst) {
        let constructs = std::iter::successors(self.construct_to_leave(block), |it| {
            self.construct_to_leave(*it)
        });
        let unguarded: Vec<Block> =
            constructs.take_while(|header| !self.guards.contains_key(header)).collect();
        unguarded.into_iter().rev().for_each(|header| self.add_guard(ctx, header));
        if let (Some(flag), Some(_)) = (self.flag, self.construct_to_leave(block)) {
            let set = ctx.bool_constant(true);
            ctx.insert(At::Before(end), Op::Store, [flag, set]);
        }
        ctx.rewrite(end, Op::Branch, [self.break_target(block)]);
    }

    fn break_target(&self, block: Block) -> Id {
        self.construct_to_leave(block).map_or(self.exit, |header| self.guards[&header])
    }

    /// Gives the construct at `header` a new merge block that passes a return on outwards.
    fn add_guard(&mut self, ctx: &mut IrContext, header: Block) {
        let (Some(construct), Some(merge)) =
            (self.cfg.construct(header), ctx.merge(self.cfg.label(header)))
        else {
            return;
        };
        let (bool_type, unset) = (ctx.bool_type(), ctx.bool_constant(false));
        let flag =
            *self.flag.get_or_insert_with(|| new_local(ctx, self.function, bool_type, Some(unset)));
        let inside = self
            .cfg
            .predecessors(construct.merge)
            .iter()
            .filter(|it| self.structure.contains(construct, **it));
        let breaks: Vec<Id> = inside.map(|block| self.cfg.label(*block)).collect();
        let guard = split_predecessors(ctx, merge.block, &breaks);
        ctx.set_operand(merge.inst, MERGE_BLOCK, guard);
        self.guards.insert(header, guard);

        let Some(onward) = ctx.terminator(guard) else { return };
        let has_returned = ctx.emit(At::Before(onward), Op::Load, bool_type, [flag]);
        ctx.rewrite(
            onward,
            Op::BranchConditional,
            [has_returned, self.break_target(header), merge.block],
        );
    }
}

/// Puts all but the variables of the entry block into a switch that merges at `exit`.
fn wrap_body(ctx: &mut IrContext, entry: Id, exit: Id) {
    let stays = |inst: &Inst| {
        ctx.op(*inst).is_variable() || ctx.debug_op(*inst) == Some(DebugOp::FunctionDefinition)
    };
    let staying: Vec<Inst> = ctx.insts(entry).filter(stays).collect();
    let Some(first) = ctx.insts(entry).find(|inst| !stays(inst)) else { return };
    let body = split_before(ctx, first);
    let Some(jump) = ctx.terminator(entry) else { return };
    staying.into_iter().for_each(|inst| ctx.move_inst(inst, At::Before(jump)));
    let zero = ctx.u32_constant(0);
    ctx.insert(At::Before(jump), Op::SelectionMerge, words![exit, SelectionControl::None]);
    ctx.rewrite(jump, Op::Switch, [zero, body]);
}
