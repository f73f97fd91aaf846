//! The values of a callee that are constant in one call, found without copying it.
//!
//! Front ends pass even a literal through a variable, and build a struct of options by calling a
//! function. So a value is followed back through parameters, calls, and variables that are written once.

use super::Facts;
use super::evaluate::{Operation, Value, evaluate};
use super::legality::{is_plain, may_evaluate, may_promote, may_remove};
use super::pointers::{literal_path, path};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spirv_opt_core::operand::{MERGE_BLOCK, POINTER};
use spirv_opt_core::{Id, Inst, IrContext, Op, StorageClass, Use, View};

/// How many definitions are followed for one value, and how many blocks from a load up to its store.
const MAX_STEPS: usize = 48;
/// How many uses of a variable are looked at, and how many instructions after a store.
const MAX_SEARCH: usize = 1024;

/// Indices into a composite.
type Part = SmallVec<[u32; 6]>;

/// A store, and the part of its variable that it writes.
type Write = (Inst, Part);

/// Answers for the calls in one function. It stays right while those are inlined.
#[derive(Default)]
pub(crate) struct Arguments {
    /// All that writes each local variable, if that is known.
    writes: FxHashMap<Id, Option<Vec<Write>>>,
}

impl Arguments {
    /// The value that the scalar or vector `id` of the callee has in `call`.
    pub(crate) fn value_in(
        &mut self,
        ctx: &IrContext,
        facts: &Facts,
        call: Inst,
        id: Id,
    ) -> Option<Value> {
        Trace { ctx, facts, writes: &mut self.writes, fuel: MAX_STEPS }.value(&[call], id, &[])
    }
}

struct Trace<'a> {
    ctx: &'a IrContext,
    facts: &'a Facts,
    writes: &'a mut FxHashMap<Id, Option<Vec<Write>>>,
    fuel: usize,
}

impl Trace<'_> {
    /// The value of `part` of `id`, which is in the function that `calls` lead to.
    fn value(&mut self, calls: &[Inst], id: Id, part: &[u32]) -> Option<Value> {
        self.fuel = self.fuel.checked_sub(1)?;
        let (ctx, inst) = (self.ctx, self.ctx.def(id)?);
        match (ctx.op(inst), part) {
            (op, []) if op.is_constant() => Value::of(ctx, id),
            (Op::FunctionParameter, _) => {
                let (&call, outer) = calls.split_last()?;
                self.value(outer, argument_for(ctx, call, id)?, part)
            }
            (Op::FunctionCall, _) if !ctx.is_decorated(ctx.callee(inst)) => {
                let returned =
                    ctx.returned_value(ctx.terminator(ctx.entry_block(ctx.callee(inst))?)?)?;
                self.value(&[calls, &[inst]].concat(), returned, part)
            }
            (Op::Load, _) if may_remove(ctx, self.facts, inst) => self.loaded(calls, inst, part),
            _ if !may_evaluate(ctx, inst) && !ctx.is_constant(id) => None,
            (Op::CompositeExtract, _) => {
                let View::Extract { composite, path } = ctx.view(inst) else { return None };
                self.value(calls, composite, &path.iter().chain(part).copied().collect::<Part>())
            }
            // A vector may be made of vectors, in which case its parts are not its operands.
            (Op::CompositeConstruct | Op::ConstantComposite, [index, inner @ ..])
                if ctx.part_count(ctx.result_type(inst))
                    == Some(ctx.operands(inst).len() as u32) =>
            {
                self.value(calls, ctx.id_at(inst, *index as usize), inner)
            }
            (Op::Phi, _) | (_, [_, ..]) => None,
            (_, []) => self.computed(calls, inst),
        }
    }

    fn computed(&mut self, calls: &[Inst], inst: Inst) -> Option<Value> {
        let ctx = self.ctx;
        let (operation, first) = Operation::of(ctx, inst);
        ctx.id_mask(inst)[first..].iter().all(|is_id| *is_id).then_some(())?;
        let operands =
            ctx.operands(inst)[first..].iter().map(|it| self.value(calls, Id::new(*it), &[]));
        let operands: SmallVec<[Value; 3]> = operands.collect::<Option<_>>()?;
        let floats = self.facts.floats.of_result(ctx, ctx.result(inst))?;
        evaluate(ctx, operation, ctx.result_type(inst), &operands, floats)
    }

    fn loaded(&mut self, mut calls: &[Inst], load: Inst, part: &[u32]) -> Option<Value> {
        let (ctx, facts) = (self.ctx, self.facts);
        let (mut reader, mut pointer, mut part) = (load, ctx.pointer(load), Part::from(part));
        (ctx.storage_class_of(pointer)? == StorageClass::Function).then_some(())?;
        let variable = loop {
            let (root, indices) = path(ctx, pointer);
            part.insert_from_slice(0, &literal_path(ctx, ctx.pointee_of(root), &indices)?);
            if ctx.def_op(root) != Op::FunctionParameter {
                break root;
            }
            (reader, calls) = calls.split_last().map(|(call, outer)| (*call, outer))?;
            pointer = argument_for(ctx, reader, root)?;
        };
        let writes = self.writes.entry(variable).or_insert_with(|| writes_to(ctx, facts, variable));
        let mut overlapping = writes
            .as_ref()?
            .iter()
            .filter(|(_, written)| written.iter().zip(&part).all(|(a, b)| a == b));
        let (store, written) = overlapping.next().filter(|_| overlapping.next().is_none())?;
        let (store, within) = (*store, part.strip_prefix(&written[..])?);
        let value = self.value(calls, ctx.stored_value(store), within)?;
        always_precedes(ctx, store, reader).then_some(value)
    }
}

fn argument_for(ctx: &IrContext, call: Inst, parameter: Id) -> Option<Id> {
    let (argument, _) = ctx.passed_arguments(call).find(|(_, it)| *it == parameter)?;
    // Before legalization, a pointer may be passed for one of another type.
    (ctx.type_of(argument) == ctx.type_of(parameter)).then_some(argument)
}

/// `None` unless the functions that get `variable` only read it.
fn writes_to(ctx: &IrContext, facts: &Facts, variable: Id) -> Option<Vec<Write>> {
    let is_plain_local = matches!(ctx.view_def(variable), View::Variable { initializer: None, .. });
    (is_plain_local && may_promote(ctx, facts, variable)).then_some(())?;
    let (mut pointers, mut parameters) = (vec![variable], FxHashSet::default());
    let (mut writes, mut fuel) = (Vec::new(), MAX_SEARCH);
    while let Some(pointer) = pointers.pop() {
        for place in ctx.strong_uses(pointer) {
            fuel = fuel.checked_sub(1)?;
            match ctx.view(place.inst) {
                View::Call { callee, .. } => {
                    ctx.entry_block(callee).filter(|_| !ctx.is_decorated(callee))?;
                    let bound = ctx.passed_arguments(place.inst).filter(|(it, _)| *it == pointer);
                    pointers.extend(bound.map(|(_, it)| it).filter(|it| parameters.insert(*it)));
                }
                _ if place.operand != Some(POINTER) => return None,
                View::Load { access, .. } if is_plain(access) => {}
                View::AccessChain { .. } => pointers.push(ctx.result(place.inst)),
                View::Store { access, .. } if is_plain(access) => {
                    let (_, indices) = Some(path(ctx, pointer)).filter(|it| it.0 == variable)?;
                    writes
                        .push((place.inst, literal_path(ctx, ctx.pointee_of(variable), &indices)?));
                }
                _ => return None,
            }
        }
    }
    Some(writes)
}

/// Whether `first` dominates `second`. The dominator tree would be out of date after each inlined call.
fn always_precedes(ctx: &IrContext, first: Inst, second: Inst) -> bool {
    let home = ctx.block_of(first);
    if home == ctx.block_of(second) {
        let later = std::iter::successors(Some(first), |inst| ctx.next(*inst));
        return later.take(MAX_SEARCH).any(|inst| inst == second);
    }
    let above = |block: &Id| {
        let is_header = |it: &Use| ctx.op(it.inst).is_merge() && it.operand == Some(MERGE_BLOCK);
        let header = ctx.uses(*block).take(MAX_STEPS).find(is_header);
        header.and_then(|it| ctx.block_of(it.inst)).or_else(|| {
            let mut predecessors = ctx.predecessors(*block);
            predecessors.next().filter(|_| predecessors.next().is_none())
        })
    };
    std::iter::successors(ctx.block_of(second), above).take(MAX_STEPS).any(|it| Some(it) == home)
}
