//! Sparse conditional constant propagation, for the phis that one sweep cannot see through.
//!
//! Each value is taken for a constant, and each edge for dead, until the code shows otherwise. That
//! finds a value that would change in a loop only if it had changed before.

use crate::analysis::Facts;
use crate::analysis::evaluate::{Operation, Value, evaluate};
use crate::analysis::float_controls::FloatControls;
use crate::analysis::legality::may_evaluate;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spirv_opt_core::grammar::Class;
use spirv_opt_core::{Id, Inst, IrContext, Op, View};

/// A phi is looked at again for each of its edges, so a wider one is taken to vary.
const MAX_PHI_ENTRIES: usize = 64;

#[derive(Clone, PartialEq)]
enum Known {
    NotYet,
    Constant(Value),
    Varies,
}

/// Replaces the phis of `function` that only ever take one constant. Returns whether there were any.
pub(crate) fn replace_constant_phis(ctx: &mut IrContext, facts: &Facts, function: Id) -> bool {
    let mut search = Search {
        ctx,
        floats: facts.floats.exact(),
        known: FxHashMap::default(),
        blocks: FxHashSet::default(),
        edges: FxHashSet::default(),
        pending: Vec::new(),
    };
    ctx.entry_block(function).into_iter().for_each(|entry| search.follow(Id::NONE, entry));
    while let Some(inst) = search.pending.pop() {
        search.visit(inst);
    }
    let (mut known, revision) = (search.known, ctx.revision());
    for phi in ctx.blocks(function).flat_map(|block| ctx.phis(block)).collect::<Vec<_>>() {
        if let Some(Known::Constant(value)) = known.remove(&ctx.result(phi)) {
            let constant = value.intern(ctx, ctx.result_type(phi));
            ctx.replace_def(ctx.result(phi), constant);
        }
    }
    ctx.revision() != revision
}

struct Search<'a> {
    ctx: &'a IrContext,
    floats: FloatControls,
    known: FxHashMap<Id, Known>,
    /// The blocks and edges that may run.
    blocks: FxHashSet<Id>,
    edges: FxHashSet<(Id, Id)>,
    pending: Vec<Inst>,
}

impl Search<'_> {
    fn get(&self, id: Id) -> Known {
        match self.ctx.def_block(id) {
            Some(_) => self.known.get(&id).cloned().unwrap_or(Known::NotYet),
            None => Value::of(self.ctx, id).map_or(Known::Varies, Known::Constant),
        }
    }

    fn follow(&mut self, from: Id, to: Id) {
        if !self.edges.insert((from, to)) {
            return;
        }
        if self.blocks.insert(to) {
            self.pending.extend(self.ctx.insts(to));
        } else {
            self.pending.extend(self.ctx.phis(to));
        }
    }

    fn visit(&mut self, inst: Inst) {
        let (ctx, id) = (self.ctx, self.ctx.result(inst));
        let Some(block) = ctx.block_of(inst).filter(|it| self.blocks.contains(it)) else { return };
        if ctx.op(inst).is_terminator() {
            return self.visit_terminator(block, inst);
        } else if id == Id::NONE || self.get(id) == Known::Varies {
            return;
        }
        let now = match ctx.op(inst) {
            _ if !may_evaluate(ctx, inst) => Known::Varies,
            Op::Phi => self.join(block, inst),
            _ => self.compute(inst),
        };
        if now != self.get(id) {
            self.known.insert(id, now);
            self.pending.extend(ctx.strong_uses(id).map(|it| it.inst));
        }
    }

    fn visit_terminator(&mut self, block: Id, terminator: Inst) {
        let ctx = self.ctx;
        if let View::BranchConditional { condition, if_true, if_false } = ctx.view(terminator) {
            match self.get(condition) {
                Known::NotYet => return,
                Known::Constant(value) => {
                    let taken = if value.splat() == Some(0) { if_false } else { if_true };
                    return self.follow(block, taken);
                }
                Known::Varies => {}
            }
        }
        ctx.successors(block).for_each(|to| self.follow(block, to));
    }

    fn join(&self, block: Id, phi: Inst) -> Known {
        if self.ctx.phi_entries(phi).len() > MAX_PHI_ENTRIES {
            return Known::Varies;
        }
        let live =
            self.ctx.phi_entries(phi).filter(|(_, from)| self.edges.contains(&(*from, block)));
        live.fold(Known::NotYet, |all, (value, _)| match (all, self.get(value)) {
            (Known::NotYet, only) | (only, Known::NotYet) => only,
            (first, second) if first == second => first,
            _ => Known::Varies,
        })
    }

    fn compute(&self, inst: Inst) -> Known {
        let ctx = self.ctx;
        let computes = matches!(
            ctx.op(inst).class(),
            Class::Arithmetic | Class::Bit | Class::Conversion | Class::Relational
        );
        if !computes {
            return Known::Varies;
        }
        let mut arguments = SmallVec::<[Value; 3]>::new();
        for operand in ctx.id_operands(inst) {
            match self.get(operand) {
                Known::Constant(value) => arguments.push(value),
                other => return other,
            }
        }
        let operation = Operation::Core(ctx.op(inst));
        evaluate(ctx, operation, ctx.result_type(inst), &arguments, self.floats)
            .map_or(Known::Varies, Known::Constant)
    }
}
