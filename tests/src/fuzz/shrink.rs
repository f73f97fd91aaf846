//! Makes a failing case smaller: first its flags, then its module.
//!
//! An edit is kept if the module stays valid and the same pass fails in the same way. Edits can
//! bring in undefined behavior, but the interpreter never blames that on a pass.

use super::{Case, symptom};
use spirv_opt_core::{At, Error, Id, Inst, IrContext, Op, Section, Type, View};

/// Tries to simplify at one instruction, and returns whether it changed anything.
type Edit = fn(&mut IrContext, Inst) -> bool;

const EDITS: &[Edit] =
    &[skip_construct, join_blocks, remove_unused, replace_with_zero, replace_with_operand];

impl Case {
    /// The smallest case found that fails as this one does with `error`, and its own error.
    pub fn shrink(self, error: Error) -> (Case, Error) {
        let mut shrinker = Shrinker { case: self, error };
        loop {
            let before = shrinker.size();
            shrinker.drop_flags();
            EDITS.iter().for_each(|edit| shrinker.apply_everywhere(*edit));
            if shrinker.size() >= before {
                break;
            }
        }
        shrinker.attempt(|case| case.module.compact_ids());
        (shrinker.case, shrinker.error)
    }
}

struct Shrinker {
    case: Case,
    error: Error,
}

impl Shrinker {
    fn size(&self) -> usize {
        self.case.flags.len() + self.case.module.instructions().count()
    }

    fn attempt(&mut self, change: impl FnOnce(&mut Case) -> bool) -> bool {
        let mut case = self.case.clone();
        let error = change(&mut case).then(|| case.check().err()).flatten();
        let Some(error) = error.filter(|error| symptom(error) == symptom(&self.error)) else {
            return false;
        };
        *self = Self { case, error };
        true
    }

    fn drop_flags(&mut self) {
        for index in (0..self.case.flags.len()).rev() {
            self.attempt(|case| {
                case.flags.remove(index);
                true
            });
        }
    }

    /// Applies `edit` to all instructions at once, and bisects the runs for which that fails.
    fn apply_everywhere(&mut self, edit: Edit) {
        let insts: Vec<Inst> = self.case.module.instructions().collect();
        let mut pending = vec![&insts[..]];
        while let Some(run) = pending.pop() {
            let mut changed = false;
            let is_kept = self.attempt(|Case { module, .. }| {
                // Backwards, so that users go before what they use.
                for &inst in run.iter().rev() {
                    changed |= module.is_alive(inst) && edit(module, inst);
                }
                changed
            });
            if changed && !is_kept && run.len() > 1 {
                let (first, second) = run.split_at(run.len() / 2);
                pending.extend([first, second]);
            }
        }
    }
}

fn remove_unused(ctx: &mut IrContext, inst: Inst) -> bool {
    let (op, result) = (ctx.op(inst), ctx.result(inst));
    let is_needed = op.is_terminator()
        || op.is_merge()
        || matches!(op, Op::Label | Op::FunctionParameter | Op::FunctionEnd)
        || matches!(
            Section::of(op),
            Section::MemoryModel | Section::EntryPoints | Section::ExecutionModes
        )
        || ctx.uses(result).any(|it| !(op.is_variable() && ctx.op(it.inst) == Op::EntryPoint))
        || is_interface_decoration(ctx, inst);
    if is_needed {
        return false;
    }
    for entry in ctx.entry_points().into_iter().filter(|it| it.interface.contains(&result)) {
        ctx.set_interface(entry.inst, entry.interface.into_iter().filter(|it| *it != result));
    }
    ctx.kill_inst(inst);
    true
}

/// Whether `inst` decorates a global. Without it the module may be valid only to our validator.
fn is_interface_decoration(ctx: &IrContext, inst: Inst) -> bool {
    let target = ctx.as_decoration(inst).and_then(|it| ctx.def(it.target));
    target.is_some_and(|def| ctx.is_global(def))
}

/// The result of `inst`, if it is computed in a block and has a null value.
fn computed_value(ctx: &IrContext, inst: Inst) -> Option<Id> {
    let has_null = !matches!(
        ctx.ty(ctx.result_type(inst)),
        Type::Void
            | Type::Pointer { .. }
            | Type::Image
            | Type::Sampler
            | Type::SampledImage { .. }
            | Type::Other
    );
    (has_null && ctx.block_of(inst).is_some()).then(|| ctx.result(inst))
}

fn replace_with_zero(ctx: &mut IrContext, inst: Inst) -> bool {
    let Some(value) = computed_value(ctx, inst) else { return false };
    let zero = ctx.null_constant(ctx.result_type(inst));
    ctx.replace_def(value, zero);
    true
}

fn replace_with_operand(ctx: &mut IrContext, inst: Inst) -> bool {
    let Some(value) = computed_value(ctx, inst) else { return false };
    let is_alike = |id: &Id| {
        *id != value && ctx.type_of(*id) == ctx.result_type(inst) && ctx.def_op(*id) != Op::Function
    };
    let Some(operand) = ctx.id_operands(inst).find(is_alike) else { return false };
    ctx.replace_def(value, operand);
    true
}

/// Makes the header of a construct branch straight to its merge block, and removes the rest.
fn skip_construct(ctx: &mut IrContext, inst: Inst) -> bool {
    let (true, Some(header), Some(function)) =
        (ctx.op(inst).is_merge(), ctx.block_of(inst), ctx.function_of(inst))
    else {
        return false;
    };
    let (cfg, structure) = (ctx.cfg(function), ctx.structure(function));
    let Some(construct) = cfg.block(header).and_then(|it| cfg.construct(it)) else { return false };
    let inner =
        cfg.blocks().filter(|it| *it != construct.header && structure.contains(construct, *it));
    let (inner, merge): (Vec<Id>, _) =
        (inner.map(|it| cfg.label(it)).collect(), cfg.label(construct.merge));

    let mut doomed: Vec<Inst> =
        inner.iter().flat_map(|block| ctx.insts(*block)).chain(ctx.phis(merge)).collect();
    doomed.extend(ctx.phis(header).filter(|_| construct.is_loop()));
    doomed.into_iter().for_each(|inst| _ = replace_with_zero(ctx, inst));
    for inst in ctx.terminator(header).into_iter().chain([inst]) {
        ctx.kill_inst(inst);
    }
    ctx.insert(At::End(header), Op::Branch, [merge]);
    for &block in &inner {
        ctx.kill_def(block);
    }
    for phi in ctx.body(function).filter(|it| ctx.op(*it) == Op::Phi).collect::<Vec<_>>() {
        let kept =
            ctx.phi_entries(phi).filter(|(_, from)| *from != header && ctx.def(*from).is_some());
        let kept: Vec<Id> = kept.flat_map(|(value, from)| [value, from]).collect();
        ctx.rewrite(phi, Op::Phi, kept);
    }
    true
}

/// Appends to a block the one that it alone branches to.
fn join_blocks(ctx: &mut IrContext, inst: Inst) -> bool {
    let (View::Branch { target }, Some(block)) = (ctx.view(inst), ctx.block_of(inst)) else {
        return false;
    };
    let has_other_use = ctx.uses(target).any(|it| it.inst != inst && ctx.op(it.inst) != Op::Phi);
    if has_other_use || ctx.merge(block).is_some() || ctx.phis(target).next().is_some() {
        return false;
    }
    ctx.kill_inst(inst);
    for moved in ctx.insts(target).collect::<Vec<_>>() {
        ctx.move_inst(moved, At::End(block));
    }
    ctx.replace_def(target, block);
    true
}
