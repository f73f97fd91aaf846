//! An estimate of how many registers a loop needs.

use rustc_hash::FxHashMap;
use spirv_opt_core::{Id, Inst, IrContext, Op};

/// The most values that are alive at once if `code` is the body of a loop, read as a straight line.
/// A value that comes from outside, or that a phi reads ahead of its definition, lasts to the end.
pub(super) fn register_pressure(ctx: &IrContext, code: impl Iterator<Item = Inst>) -> usize {
    let code: Vec<Inst> = code.collect();
    let places: FxHashMap<Id, usize> =
        code.iter().enumerate().map(|(place, inst)| (ctx.result(*inst), place)).collect();
    let needs_register = |id: &Id| {
        ctx.def(*id).is_some_and(|def| {
            !ctx.is_global(def) && !matches!(ctx.op(def), Op::Label | Op::Variable | Op::Undef)
        })
    };
    let mut lives = FxHashMap::<Id, (usize, usize)>::default();
    for (place, &inst) in code.iter().enumerate() {
        for value in ctx.id_operands(inst).filter(needs_register) {
            let (start, end) = match places.get(&value) {
                Some(&start) if start < place => (start, place),
                Some(&start) => (start, code.len()),
                None => (0, code.len()),
            };
            let life = lives.entry(value).or_insert((start, end));
            life.1 = life.1.max(end);
        }
    }
    let mut changes = vec![0isize; code.len() + 1];
    for (start, end) in lives.into_values() {
        changes[start] += 1;
        changes[end] -= 1;
    }
    let alive = changes.into_iter().scan(0isize, |alive, change| {
        *alive += change;
        Some(alive.unsigned_abs())
    });
    alive.max().unwrap_or(0)
}
