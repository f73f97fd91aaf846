//! Records in debug info that code was inlined, and where.

use rustc_hash::FxHashMap;
use spirv_opt_core::operand::{INLINED_AT, OUTER_INLINED_AT};
use spirv_opt_core::{At, DebugOp, Id, Inst, IrContext, Location, Op, Section, words};

pub(super) struct CallSite {
    location: Location,
    /// For each chain of call sites inside the callee, that chain continued by this one.
    chains: FxHashMap<Id, Id>,
    scopes: FxHashMap<Inst, Option<Inst>>,
}

impl CallSite {
    pub(super) fn new(ctx: &IrContext, call: Inst) -> Self {
        Self {
            location: ctx.location(call),
            chains: FxHashMap::default(),
            scopes: FxHashMap::default(),
        }
    }

    /// Gives `copy` the location of `original`, as inlined here.
    #[inline]
    pub(super) fn relocate(&mut self, ctx: &mut IrContext, original: Inst, copy: Inst) {
        if !ctx.has_attached_locations() {
            return;
        }
        let mut location = ctx.location(original);
        match (location.scope, self.location.scope) {
            (Some(scope), Some(call_scope)) => {
                location.scope = match self.scopes.get(&scope) {
                    Some(inlined) => *inlined,
                    None => {
                        let chain =
                            self.continue_chain(ctx, ctx.id_at(scope, INLINED_AT), call_scope);
                        let inlined = ctx.inlined_location(location, chain).scope;
                        *self.scopes.entry(scope).or_insert(inlined)
                    }
                };
            }
            (None, _) if location.line.is_none() => location = self.location,
            _ => {}
        }
        ctx.set_location(copy, location);
    }

    /// A copy of the `DebugInlinedAt` chain from `innermost` outwards that goes on to this call.
    fn continue_chain(&mut self, ctx: &mut IrContext, innermost: Id, call_scope: Inst) -> Id {
        if self.chains.is_empty() {
            self.chains.insert(Id::NONE, describe_call(ctx, self.location.line, call_scope));
        }
        let mut links = Vec::new();
        let mut next = innermost;
        while !self.chains.contains_key(&next) {
            // Provisional, so that a malformed chain that loops still ends.
            self.chains.insert(next, self.chains[&Id::NONE]);
            let Some(link) = ctx.def(next) else { break };
            links.push(link);
            next = ctx.id_at(link, OUTER_INLINED_AT);
        }
        let mut outer = self.chains[&next];
        for link in links.into_iter().rev() {
            let operands: Vec<u32> = ctx
                .operands(link)
                .iter()
                .copied()
                .take(OUTER_INLINED_AT)
                .chain([outer.get()])
                .collect();
            outer = ctx.emit(
                At::Section(Section::Globals),
                Op::ExtInst,
                ctx.result_type(link),
                operands,
            );
            self.chains.insert(ctx.result(link), outer);
        }
        outer
    }
}

/// The `DebugInlinedAt` of a call at `line` in `scope`.
fn describe_call(ctx: &mut IrContext, line: Option<Inst>, scope: Inst) -> Id {
    let number = line.and_then(|line| match (ctx.op(line), ctx.operands(line)) {
        (Op::Line, &[_file, number, ..]) => Some(number),
        (_, &[_set, _number, _source, start, ..]) => ctx.constant_u32(Id::new(start)),
        _ => None,
    });
    let number = number.unwrap_or(0);
    let line =
        if ctx.is_shader_debug_info(scope) { ctx.u32_constant(number).get() } else { number };
    let [import, _, lexical_scope, outer] = ctx.ids(scope);
    let operands = words![import, DebugOp::InlinedAt, line, lexical_scope]
        .into_iter()
        .chain(outer.some().map(Id::get));
    ctx.emit(At::Section(Section::Globals), Op::ExtInst, ctx.result_type(scope), operands)
}
