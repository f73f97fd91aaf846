//! Where a pointer points, and what uses a variable.

use super::legality::is_plain;
use smallvec::SmallVec;
use spirv_opt_core::operand::POINTER;
use spirv_opt_core::{AccessChain, Id, Inst, IrContext, Op, View};

/// Longer chains of access chains are taken for pointers of unknown origin, which bounds the work.
pub(crate) const MAX_CHAIN: usize = 64;

/// The indices from a root down to a part of it.
pub(crate) type Path = SmallVec<[Id; 6]>;

/// What the access chains that lead to `pointer` start from: usually a variable or a parameter.
#[inline]
pub(crate) fn root(ctx: &IrContext, mut pointer: Id) -> Id {
    for _ in 0..MAX_CHAIN {
        match ctx.view_def(pointer) {
            View::AccessChain { base, .. } | View::CopyObject { value: base } => pointer = base,
            _ => break,
        }
    }
    pointer
}

/// The [`root`] of `pointer`, and the indices that lead from there to it.
pub(crate) fn path(ctx: &IrContext, mut pointer: Id) -> (Id, Path) {
    let mut path = Path::new();
    for _ in 0..MAX_CHAIN {
        match ctx.view_def(pointer) {
            View::AccessChain { base, indices } => {
                path.extend(indices.iter().rev().map(|it| Id::new(*it)));
                pointer = base;
            }
            View::CopyObject { value } => pointer = value,
            _ => break,
        }
    }
    path.reverse();
    (pointer, path)
}

/// The uses of a variable, followed through access chains.
#[derive(Default)]
pub(crate) struct Accesses {
    pub(crate) loads: SmallVec<[Inst; 8]>,
    pub(crate) stores: SmallVec<[Inst; 8]>,
    /// Each comes after its base.
    pub(crate) chains: SmallVec<[Inst; 8]>,
    pub(crate) texel_pointers: SmallVec<[Inst; 8]>,
}

impl Accesses {
    /// `None` if anything but plain loads and stores can reach `variable`. Entry points that list
    /// it do not count.
    pub(crate) fn of(ctx: &IrContext, variable: Id) -> Option<Self> {
        Self::with_texel_pointers(ctx, variable).filter(|it| it.texel_pointers.is_empty())
    }

    /// Like [`Accesses::of`], but an image variable may also be given to `OpImageTexelPointer`.
    pub(crate) fn with_texel_pointers(ctx: &IrContext, variable: Id) -> Option<Self> {
        let mut found = Self::default();
        let (mut pointer, mut followed) = (variable, 0);
        loop {
            for place in ctx.strong_uses(pointer) {
                let list = match ctx.view(place.inst) {
                    _ if ctx.op(place.inst) == Op::EntryPoint => continue,
                    _ if place.operand != Some(POINTER) => return None,
                    View::Load { access, .. } if is_plain(access) => &mut found.loads,
                    View::Store { access, .. } if is_plain(access) => &mut found.stores,
                    View::AccessChain { .. } | View::CopyObject { .. } => &mut found.chains,
                    _ if ctx.op(place.inst) == Op::ImageTexelPointer => &mut found.texel_pointers,
                    _ => return None,
                };
                list.push(place.inst);
            }
            let Some(&chain) = found.chains.get(followed) else { break };
            (pointer, followed) = (ctx.result(chain), followed + 1);
        }
        found.chains.iter().all(|chain| root(ctx, ctx.result(*chain)) == variable).then_some(found)
    }
}

/// The indices of `path` as numbers, if each is a constant within the bounds of its part of `ty`.
pub(crate) fn literal_path(ctx: &IrContext, mut ty: Id, path: &[Id]) -> Option<SmallVec<[u32; 6]>> {
    let step = |index: &Id| {
        let index = ctx
            .constant_u32(*index)
            .filter(|index| ctx.part_count(ty).is_some_and(|count| *index < count))?;
        ty = ctx.part_type(ty, index);
        Some(index)
    };
    path.iter().map(step).collect()
}

/// The pointers that `inst` offsets, copies or chooses among. None if it does something else.
pub(crate) fn source_pointers(ctx: &IrContext, inst: Inst) -> SmallVec<[Id; 2]> {
    if ctx.storage_class_of(ctx.result(inst)).is_none() {
        return SmallVec::new();
    }
    match ctx.op(inst) {
        Op::CopyObject => ctx.id_operands(inst).collect(),
        Op::Select => ctx.id_operands(inst).skip(1).collect(),
        Op::Phi => ctx.phi_entries(inst).map(|(value, _)| value).collect(),
        _ => AccessChain::new(ctx, inst).map(|chain| chain.base).into_iter().collect(),
    }
}
