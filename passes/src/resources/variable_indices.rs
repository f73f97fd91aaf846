//! Replaces a variable index into an array of descriptors with a switch over its elements.
//!
//! A phi cannot join descriptors, so the switch goes around each *consumer*: an instruction that
//! takes the descriptor and gives plain data or nothing. Each case repeats the steps from the
//! access chain to the consumer.

use super::binding::{describe, descriptors};
use crate::analysis::Facts;
use crate::analysis::code::{defined_functions, find_code};
use crate::analysis::derived::{Derived, steps_to};
use crate::analysis::facts::Contents;
use crate::analysis::types::{peel_arrays, types_containing};
use crate::edit::blocks::{isolate_loop_header, split_before};
use crate::edit::repair::repair_uses;
use crate::edit::values::NO_OPERANDS;
use crate::limits::MAX_CASES;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv_opt_core::grammar::SelectionControl;
use spirv_opt_core::{
    At, Error, ErrorKind, Id, IdSet, Inst, IrContext, Op, Result, StorageClass, Type, View, words,
};

pub(super) fn run(ctx: &mut IrContext) -> Result<()> {
    let users = descriptors(ctx).into_iter().flat_map(|(variable, _)| ctx.users(variable));
    let mut chains: Vec<Inst> = users.filter(|it| Access::new(ctx, *it).is_some()).collect();
    if chains.is_empty() {
        return Ok(());
    }
    chains.sort_unstable();
    let mut expander = Expander::new(ctx, chains);
    expander.split_before_consumers(ctx);
    while let Some(chain) = expander.chains.pop() {
        if let Some(access) = Access::new(ctx, chain) {
            expander.expand(ctx, access)?;
        }
    }
    defined_functions(ctx)
        .into_iter()
        .for_each(|function| repair_uses(ctx, &expander.facts, function));
    Ok(())
}

/// An access chain that picks a descriptor by a variable index.
#[derive(Clone, Copy)]
struct Access {
    chain: Inst,
    /// The operand with that index.
    operand: usize,
    length: u32,
}

impl Access {
    fn new(ctx: &IrContext, chain: Inst) -> Option<Self> {
        let View::AccessChain { base, indices } = ctx.view(chain) else { return None };
        let (arrays, _) = peel_arrays(ctx, ctx.pointee_of(base));
        let mut dimensions = indices.iter().zip(arrays).enumerate();
        let (position, (_, array)) =
            dimensions.find(|(_, (index, _))| !ctx.is_constant(Id::new(**index)))?;
        Some(Self { chain, operand: position + 1, length: ctx.part_count(array)? })
    }
}

struct Expander {
    facts: Facts,
    /// The access chains that may still have a variable index.
    chains: Vec<Inst>,
    /// The types that are or hold descriptors or logical pointers.
    opaque: IdSet,
    /// The types that have no null constant.
    holds_pointer: IdSet,
    /// The consumers that already start the block where their switch is to merge.
    split_off: FxHashSet<Inst>,
}

impl Expander {
    fn new(ctx: &IrContext, chains: Vec<Inst>) -> Self {
        let opaque = types_containing(ctx, |ty| match ctx.ty(ty) {
            Type::Pointer { class, .. } => class != StorageClass::PhysicalStorageBuffer,
            Type::Image | Type::Sampler | Type::SampledImage { .. } => true,
            _ => matches!(ctx.def_op(ty), Op::TypeAccelerationStructureKHR | Op::TypeTensorARM),
        });
        let holds_pointer = types_containing(ctx, |ty| ctx.def_op(ty) == Op::TypePointer);
        Self {
            facts: Facts::new(ctx),
            chains,
            opaque,
            holds_pointer,
            split_off: FxHashSet::default(),
        }
    }

    /// Splitting a block moves what follows, so this goes last to first, whichever chain is consumed.
    fn split_before_consumers(&mut self, ctx: &mut IrContext) {
        let needs_switch = |it: &Inst| Access::new(ctx, *it).is_some_and(|it| it.length > 1);
        let chains = self.chains.iter().copied().filter(needs_switch);
        // What is wrong is reported when its chain is expanded.
        let Ok(Derived { consumers, .. }) =
            Derived::trace(ctx, &self.facts, chains, |ty| self.opaque.contains(ty))
        else {
            return;
        };
        for inst in find_code(ctx, |it| consumers.binary_search(&it).is_ok()).into_iter().rev() {
            if ctx.block_of(inst).is_some_and(|block| isolate_loop_header(ctx, block)) {
                split_before(ctx, inst);
                self.split_off.insert(inst);
            }
        }
    }

    fn expand(&mut self, ctx: &mut IrContext, access: Access) -> Result<()> {
        let [variable] = ctx.ids(access.chain);
        if access.length == 1 {
            let zero = ctx.scalar_constant(ctx.type_of(ctx.id_at(access.chain, access.operand)), 0);
            ctx.set_operand(access.chain, access.operand, zero);
            self.chains.push(access.chain);
            return Ok(());
        }
        let refuse = |ctx: &IrContext, cause: String| {
            Error::refused(format!("cannot switch over {}: {cause}", describe(ctx, variable)))
        };
        if access.length > MAX_CASES {
            return Err(refuse(ctx, format!("it has over {MAX_CASES} elements")));
        }
        let Derived { steps, consumers } =
            Derived::trace(ctx, &self.facts, [access.chain], |ty| self.opaque.contains(ty))
                .map_err(|user| {
                    refuse(ctx, format!("an element of it reaches {}", ctx.op(user)))
                })?;
        for consumer in consumers.into_iter().rev() {
            let contents = self.facts.contents(ctx, ctx.result_type(consumer));
            if contents.contains(Contents::STORAGE_ONLY) {
                let cause = "gives a type that the module can only load, store and convert";
                return Err(refuse(ctx, format!("{} {cause}", ctx.op(consumer))));
            }
            // A block cannot head both a loop and a switch.
            if !ctx.block_of(consumer).is_none_or(|block| isolate_loop_header(ctx, block)) {
                return Err(refuse(ctx, "it is used in a loop header that also selects".into()));
            }
            self.wrap_in_switch(ctx, access, &steps_to(ctx, consumer, &steps))?;
        }
        let mut steps: Vec<Id> = steps.into_iter().collect();
        steps.sort_unstable();
        steps.into_iter().for_each(|step| _ = ctx.kill_def(step));
        Ok(())
    }

    /// Replaces the last of `code`, the consumer, with a switch that has all of `code` in each case.
    fn wrap_in_switch(&mut self, ctx: &mut IrContext, access: Access, code: &[Inst]) -> Result<()> {
        let Some((&consumer, block)) = code.last().and_then(|it| Some((it, ctx.block_of(*it)?)))
        else {
            return Ok(());
        };
        let limit = ctx.options().max_id_bound;
        if ctx.id_limit() as usize + (code.len() + 1) * access.length as usize > limit as usize {
            let message = format!("the switches need an id bound over the maximum of {limit}");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        let index = ctx.id_at(access.chain, access.operand);
        let index_width = ctx.scalar_width(ctx.type_of(index)).unwrap_or(32);
        // Indices are signed, so a narrow one cannot reach every element of a long array.
        let cases = access.length.min(1 << (index_width - 1).min(31));
        let before = self.split_off.take(&consumer).and_then(|_| ctx.predecessors(block).next());
        let (header, merge) = match before {
            Some(header) => (header, block),
            None => (block, split_before(ctx, consumer)),
        };
        ctx.terminator(header).into_iter().for_each(|branch| ctx.kill_inst(branch));
        let before_merge = ctx.def(merge).map_or(At::End(header), At::Before);

        let mut switch = words![index, merge].to_vec();
        let mut incoming = Vec::new();
        for element in 0..cases {
            let case = ctx.emit(before_merge, Op::Label, Id::NONE, NO_OPERANDS);
            incoming.extend([self.fill_case(ctx, case, access, element, code), case]);
            ctx.insert(At::End(case), Op::Branch, [merge]);
            switch.extend(&[element, 0][..index_width.div_ceil(32) as usize]);
            switch.push(case.get());
        }
        ctx.insert(At::End(header), Op::SelectionMerge, words![merge, SelectionControl::None]);
        ctx.insert(At::End(header), Op::Switch, switch);

        let ty = ctx.result_type(consumer);
        if ty == Id::NONE || ctx.ty(ty) == Type::Void {
            ctx.kill_inst(consumer);
        } else {
            let has_null = !self.holds_pointer.contains(ty);
            let out_of_range = if has_null { ctx.null_constant(ty) } else { ctx.undef(ty) };
            ctx.rewrite(consumer, Op::Phi, incoming.into_iter().chain([out_of_range, header]));
        }
        Ok(())
    }

    /// Copies `code` into `case` with the index fixed at `element`, and returns its last result.
    fn fill_case(
        &mut self,
        ctx: &mut IrContext,
        case: Id,
        access: Access,
        element: u32,
        code: &[Inst],
    ) -> Id {
        let mut copies = FxHashMap::default();
        let mut last = Id::NONE;
        for &inst in code {
            if let Some(result) = ctx.result(inst).some() {
                last = ctx.fresh_id();
                copies.insert(result, last);
            }
            let copy = ctx.copy_inst(inst, At::End(case), |id| *copies.get(&id).unwrap_or(&id));
            ctx.clone_decorations(ctx.result(inst), last, |_| true);
            if inst == access.chain {
                let index_type = ctx.type_of(ctx.id_at(inst, access.operand));
                let constant = ctx.scalar_constant(index_type, element.into());
                ctx.set_operand(copy, access.operand, constant);
                // A further dimension may have a variable index too.
                self.chains.push(copy);
            }
        }
        last
    }
}
