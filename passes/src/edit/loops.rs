//! The edits that passes over loops share.

use super::blocks::{retarget, split_predecessors};
use super::cloning::{Cloner, copy_blocks, labels_and_contents};
use crate::analysis::loops::{Counted, Loop};
use spirv_opt_core::grammar::LoopControl;
use spirv_opt_core::operand::{CONDITION, CONTINUE_TARGET};
use spirv_opt_core::{Id, Inst, IrContext, Op, Use, words};

impl Loop {
    /// The block that does nothing after its code but enter the loop, which is made if need be.
    /// Afterwards no other construct names the header.
    pub(crate) fn preheader(&mut self, ctx: &mut IrContext) -> Id {
        let mut entries: Vec<Id> =
            ctx.predecessors(self.header).filter(|it| !self.has_block(*it)).collect();
        entries.sort_unstable();
        entries.dedup();
        let named_by = ctx
            .uses(self.header)
            .filter(|it| ctx.op(it.inst).is_merge() && self.is_outside(ctx, *it));
        let named_by: Vec<Use> = named_by.collect();
        let only_enters = |block| ctx.merge(block).is_none() && ctx.successors(block).count() == 1;
        let preheader = match entries[..] {
            [entry] if named_by.is_empty() && only_enters(entry) => entry,
            _ => split_predecessors(ctx, self.header, &entries),
        };
        named_by.into_iter().for_each(|place| ctx.set_use(place, preheader));
        if let Some(counted) = &mut self.counted {
            counted.entry = preheader;
        }
        preheader
    }

    /// Keeps only the unrolling hints. The other loop controls make promises about the iterations,
    /// which a pass that changes them has broken.
    pub(crate) fn drop_promises(&self, ctx: &mut IrContext) {
        let control =
            ctx.merge(self.header).map_or(LoopControl::None, |merge| merge.loop_control());
        self.set_control(ctx, control.within(LoopControl::Unroll | LoopControl::DontUnroll));
    }

    pub(crate) fn set_control(&self, ctx: &mut IrContext, control: LoopControl) {
        if let Some(merge) = ctx.merge(self.header) {
            let [block, continue_target] = ctx.ids(merge.inst);
            ctx.rewrite(merge.inst, Op::LoopMerge, words![block, continue_target, control]);
        }
    }

    /// Puts `count` iterations before the loop, each with its exit test decided to stay, and then
    /// decides the loop's own test to leave.
    pub(crate) fn unroll(&mut self, ctx: &mut IrContext, cloner: &mut Cloner, count: usize) {
        self.peel_staying(ctx, cloner, count);
        if let Some(Counted { test, leaves_on, .. }) = self.counted {
            let leave = ctx.bool_constant(leaves_on);
            ctx.set_operand(test, CONDITION, leave);
        }
    }

    /// Puts `count` iterations before the loop. The caller knows that none of them leaves it, and
    /// folds their branches afterwards.
    pub(crate) fn peel_staying(&mut self, ctx: &mut IrContext, cloner: &mut Cloner, count: usize) {
        let Some(counted) = self.counted else { return };
        let entry =
            self.insert_iterations(ctx, cloner, counted.entry, counted.latch, count, Some(counted));
        self.counted = Some(Counted { entry, ..counted });
    }

    /// Makes each trip round the loop run `count` more iterations. The caller knows that none of
    /// those leaves it, and folds their branches afterwards.
    pub(crate) fn repeat_staying(&self, ctx: &mut IrContext, cloner: &mut Cloner, count: usize) {
        let (Some(merge), Some(counted)) = (ctx.merge(self.header), self.counted) else { return };
        let latch =
            self.insert_iterations(ctx, cloner, counted.latch, counted.latch, count, Some(counted));
        let latch = split_predecessors(ctx, self.header, &[latch]);
        ctx.set_operand(merge.inst, CONTINUE_TARGET, latch);
    }

    /// Puts `count` iterations on the edge from `from` to the header, in which the test of
    /// `staying` is decided to stay. Returns the block that now branches to the header instead.
    pub(super) fn insert_iterations(
        &self,
        ctx: &mut IrContext,
        cloner: &mut Cloner,
        from: Id,
        latch: Id,
        count: usize,
        staying: Option<Counted>,
    ) -> Id {
        let Some(merge) = ctx.merge(self.header) else { return from };
        let phis: Vec<Inst> = ctx.phis(self.header).collect();
        let mut body = labels_and_contents(ctx, &self.blocks);
        let is_carried = |inst| ctx.op(inst) == Op::Phi && ctx.block_of(inst) == Some(self.header);
        body.retain(|it| !is_carried(*it) && *it != merge.inst);
        let value_from = |ctx: &IrContext, from: Id| {
            phis.iter()
                .map(|phi| ctx.phi_value(*phi, from).unwrap_or_default())
                .collect::<Vec<Id>>()
        };
        let (mut incoming, looped) = (value_from(ctx, from), value_from(ctx, latch));
        let staying = staying.map(|it| (it.test, ctx.bool_constant(!it.leaves_on)));
        let (mut last, mut links) = (from, Vec::new());
        for _ in 0..count {
            cloner.reset();
            phis.iter()
                .zip(&incoming)
                .for_each(|(phi, value)| cloner.map(ctx.result(*phi), *value));
            copy_blocks(ctx, cloner, &body, self.header);
            if let Some((test, stay)) = staying
                && let Some(test) = ctx.block_of(test).and_then(|it| ctx.terminator(cloner.get(it)))
            {
                ctx.set_operand(test, CONDITION, stay);
            }
            links.push((last, cloner.get(self.header)));
            last = cloner.get(latch);
            retarget(ctx, last, cloner.get(self.header), self.header);
            incoming = looped.iter().map(|value| cloner.get(*value)).collect();
        }
        if let Some(&(_, first)) = links.first().filter(|_| from != latch) {
            // A construct that ended or continued at the header now does so at the first copy.
            let roles = ctx
                .uses(self.header)
                .filter(|it| ctx.op(it.inst).is_merge() && it.inst != merge.inst);
            roles.collect::<Vec<_>>().into_iter().for_each(|role| ctx.set_use(role, first));
        }
        // Only now, because `from` may be among the blocks that were copied.
        links.into_iter().for_each(|(from, next)| retarget(ctx, from, self.header, next));
        for (phi, value) in phis.into_iter().zip(incoming) {
            let entries =
                ctx.phi_entries(phi).map(|it| if it.1 == from { (value, last) } else { it });
            ctx.rewrite(phi, Op::Phi, entries.flat_map(<[Id; 2]>::from).collect::<Vec<_>>());
        }
        last
    }
}
