//! Keeps a short local array in registers, by choosing among its elements with selects.
//!
//! Registers cannot be indexed, so a driver moves such an array to memory or branches on the index.

use crate::analysis::Facts;
use crate::analysis::legality::may_reshape;
use crate::analysis::loops::innermost_loop;
use crate::analysis::pointers::{Accesses, literal_path, path};
use crate::analysis::portability::may_select;
use crate::edit::values::{replace_value, select_condition};
use spirv_opt_core::{At, Id, Inst, IrContext, Op, words};

/// The most lanes that the selects for one array may choose.
const MAX_SELECTED: u32 = 12;

/// Returns whether it changed anything. The arrays are then ready to be split.
pub(crate) fn select_elements(ctx: &mut IrContext, facts: &Facts, function: Id) -> bool {
    let revision = ctx.revision();
    for variable in ctx.local_variables(function).collect::<Vec<_>>() {
        let Some((accesses, reads)) = indexed_reads(ctx, facts, function, variable) else {
            continue;
        };
        reads.iter().for_each(|read| read.select(ctx, facts, variable));
        for &chain in accesses.chains.iter().rev() {
            if ctx.is_unused(ctx.result(chain)) {
                ctx.kill_inst(chain);
            }
        }
    }
    ctx.revision() != revision
}

/// A load of an element, or of the part of it at `rest`.
struct Read {
    load: Inst,
    rest: Vec<u32>,
    length: u32,
}

/// The reads at a run-time index, if all other accesses are at fixed places and selects pay.
fn indexed_reads(
    ctx: &IrContext,
    facts: &Facts,
    function: Id,
    variable: Id,
) -> Option<(Accesses, Vec<Read>)> {
    let ty = ctx.pointee_of(variable);
    let is_array =
        ctx.def_op(ty) == Op::TypeArray && facts.structured && facts.is_plain_data(ctx, ty);
    let length = ctx.part_count(ty).filter(|length| is_array && *length <= MAX_SELECTED)?;
    let accesses = Accesses::of(ctx, variable).filter(|_| may_reshape(ctx, facts, variable))?;
    let indices = |access: Inst| path(ctx, ctx.pointer(access)).1;
    let is_fixed = |access: &Inst| literal_path(ctx, ty, &indices(*access)).is_some();
    accesses.stores.iter().all(is_fixed).then_some(())?;

    let (mut reads, mut selected) = (Vec::new(), 0);
    for load in accesses.loads.iter().copied().filter(|it| !is_fixed(it)) {
        let indices = indices(load);
        let (&index, rest) = indices.split_first()?;
        let rest = literal_path(ctx, ctx.part_type(ty, 0), rest)?.to_vec();
        let value_type = ctx.result_type(load);
        selected += (length - 1) * ctx.lanes(value_type).1;
        // A driver that unrolls a loop, or specializes a constant, knows the index.
        let is_unknown = !ctx.is_global(ctx.def(index)?) && !is_in_loop(ctx, function, load)?;
        (is_unknown && selected <= MAX_SELECTED && may_select(ctx, value_type)).then_some(())?;
        reads.push(Read { load, rest, length });
    }
    (!reads.is_empty()).then_some((accesses, reads))
}

fn is_in_loop(ctx: &IrContext, function: Id, inst: Inst) -> Option<bool> {
    let cfg = ctx.cfg(function);
    let block = cfg.block(ctx.block_of(inst)?)?;
    Some(innermost_loop(&cfg, &ctx.structure(function), block).is_some())
}

impl Read {
    /// An index past the end gives the last element, which is also what naga's clamping gives.
    fn select(&self, ctx: &mut IrContext, facts: &Facts, variable: Id) {
        let (at, ty, flag) = (At::Before(self.load), ctx.result_type(self.load), ctx.bool_type());
        // The index may be what another read gave, which has a new id by now.
        let index = path(ctx, ctx.pointer(self.load)).1[0];
        let whole = ctx.emit(at, Op::Load, ctx.pointee_of(variable), [variable]);
        let element = |ctx: &mut IrContext, place: u32| {
            ctx.emit(
                at,
                Op::CompositeExtract,
                ty,
                words![whole, place].into_iter().chain(self.rest.iter().copied()),
            )
        };
        let mut value = element(ctx, self.length - 1);
        for place in (0..self.length - 1).rev() {
            let number = ctx.scalar_constant(ctx.type_of(index), place.into());
            let is_chosen = ctx.emit(at, Op::IEqual, flag, [index, number]);
            let (condition, chosen) =
                (select_condition(ctx, facts, at, is_chosen, ty), element(ctx, place));
            value = ctx.emit(at, Op::Select, ty, [condition, chosen, value]);
        }
        replace_value(ctx, self.load, value);
    }
}
