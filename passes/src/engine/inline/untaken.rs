//! Finds the code of a callee that the arguments of a call rule out, so that it is not copied.
//!
//! A branch that is decided stays, with its constant, and an arm that it never takes is copied as a
//! bare `OpUnreachable`. That is valid as it stands, and folding the branch later removes both.

use crate::analysis::Facts;
use crate::analysis::arguments::Arguments;
use crate::analysis::branches::successor_given;
use spirv_opt_core::{Block, Cfg, Id, Inst, IrContext, Op, Structure};

/// A callee with fewer blocks is copied faster than it is searched.
const MIN_BLOCKS: usize = 8;

/// What a copy of the callee holds.
pub(super) struct Taken {
    /// The labels and instructions to copy, in order.
    pub(super) body: Vec<Inst>,
    /// The labels among them of blocks that never run, but that a branch or merge instruction names.
    pub(super) stubs: Vec<Id>,
    /// The blocks that end in a decided branch, with the bits of its condition.
    pub(super) decided: Vec<(Id, u64)>,
    /// What is left out and yet has to get a new id, because a phi that is copied lists it.
    pub(super) listed: Vec<Inst>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    LeftOut,
    Stub,
    Runs,
}

/// `None` if all of the pruned callee may run. `call` must not be in a continue construct.
pub(super) fn taken_by(
    ctx: &IrContext,
    facts: &Facts,
    arguments: &mut Arguments,
    call: Inst,
) -> Option<Taken> {
    let callee = ctx.callee(call);
    if !facts.structured || facts.physical || ctx.blocks(callee).nth(MIN_BLOCKS - 1).is_none() {
        return None;
    }
    let (cfg, structure) = (ctx.cfg(callee), ctx.structure(callee));
    let (mut fates, mut decided) = (vec![Fate::LeftOut; cfg.len()], Vec::new());
    fates[Block::ENTRY.index()] = Fate::Runs;
    // In structured order, only back edges lead to an earlier block.
    for block in cfg.blocks() {
        if fates[block.index()] != Fate::Runs {
            continue;
        }
        let (construct, mut only) = (cfg.construct(block), None);
        if construct.is_some_and(|it| !it.is_loop()) {
            let branch = ctx.terminator(cfg.label(block))?;
            let value = arguments.value_in(ctx, facts, call, ctx.condition(branch));
            if let Some(bits) = value.and_then(|it| it.splat())
                && !may_lead_into_continue(&cfg, &structure, block)
            {
                only = successor_given(ctx, branch, |_| Some(bits));
                decided.push((cfg.label(block), bits));
            }
        }
        let mut raise = |block: Block, fate: Fate| {
            fates[block.index()] = fate.max(fates[block.index()]);
        };
        for &to in cfg.successors(block) {
            raise(
                to,
                if only.is_none_or(|it| it == cfg.label(to)) { Fate::Runs } else { Fate::Stub },
            );
        }
        let named = construct.into_iter().flat_map(|it| [Some(it.merge), it.continue_target()]);
        named.flatten().for_each(|block| raise(block, Fate::Stub));
    }
    (!decided.is_empty()).then(|| gather(ctx, &cfg, &fates, callee, decided))
}

/// Every path in a continue construct has to reach the back edge, even one that is never taken.
fn may_lead_into_continue(cfg: &Cfg, structure: &Structure, header: Block) -> bool {
    let around = std::iter::successors(Some(header), |it| structure.enclosing_loop(*it));
    around.chain(cfg.successors(header).iter().copied()).any(|it| structure.is_in_continue(it))
}

fn gather(
    ctx: &IrContext,
    cfg: &Cfg,
    fates: &[Fate],
    callee: Id,
    decided: Vec<(Id, u64)>,
) -> Taken {
    let before_blocks = ctx.body(callee).take_while(|inst| ctx.op(*inst) != Op::Label);
    let (mut body, mut stubs, mut listed) = (Vec::from_iter(before_blocks), Vec::new(), Vec::new());
    let is_skipped = |label: Id| cfg.block(label).is_some_and(|it| fates[it.index()] != Fate::Runs);
    for (label, fate) in cfg.blocks().map(|block| cfg.label(block)).zip(fates) {
        body.extend(ctx.def(label).filter(|_| *fate != Fate::LeftOut));
        match fate {
            Fate::LeftOut => {}
            Fate::Stub => stubs.push(label),
            Fate::Runs => {
                body.extend(ctx.insts(label));
                let ids = ctx.phis(label).flat_map(|phi| ctx.id_operands(phi));
                let is_left_out =
                    |id: &Id| is_skipped(*id) || ctx.def_block(*id).is_some_and(is_skipped);
                listed.extend(ids.filter(is_left_out).filter_map(|id| ctx.def(id)));
            }
        }
    }
    Taken { body, stubs, decided, listed }
}
