//! Which scalars of an interface variable each instruction may touch.

use crate::analysis::legality::is_plain;
use spirv_opt_core::{Id, IdMap, Inst, IrContext, Op, Section, Type, View};
use std::ops::Range;

/// How many scalars each type has, if that is known before specialization.
pub(super) struct ScalarCounts(IdMap<Option<usize>>);

impl ScalarCounts {
    pub fn new(ctx: &IrContext) -> Self {
        let mut counts = Self(IdMap::new());
        for ty in ctx
            .section(Section::Globals)
            .filter(|inst| ctx.op(*inst).is_type())
            .map(|inst| ctx.result(inst))
        {
            counts.0[ty] = match ctx.ty(ty) {
                Type::Bool | Type::Int { .. } | Type::Float { .. } | Type::Pointer { .. } => {
                    Some(1)
                }
                _ => ctx.part_count(ty).and_then(|count| counts.before(ctx, ty, count)),
            };
        }
        counts
    }

    pub fn of(&self, ty: Id) -> Option<usize> {
        self.0[ty]
    }

    /// How many scalars come before part `index` of the composite `ty`.
    fn before(&self, ctx: &IrContext, ty: Id, index: u32) -> Option<usize> {
        match ctx.ty(ty) {
            Type::Struct { members } => {
                let mut earlier = members.iter().take(index as usize);
                earlier.try_fold(0usize, |sum, member| {
                    Some(sum.saturating_add(self.of(Id::new(*member))?))
                })
            }
            _ => Some(self.of(ctx.part_type(ty, 0))?.saturating_mul(index as usize)),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Load,
    Store {
        value: Id,
    },
    /// It may read them and write anything to them.
    Other,
}

pub(super) struct Access {
    pub inst: Inst,
    pub kind: Kind,
    /// Where it may start among the variable's scalars. A dynamic index gives several places.
    starts: Vec<usize>,
    pub length: usize,
}

impl Access {
    pub fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.starts.iter().map(|start| *start..start + self.length)
    }

    pub fn may_read(&self) -> bool {
        !matches!(self.kind, Kind::Store { .. })
    }
}

/// Every use of `variable`, directly or through access chains. Its size is known and small.
pub(super) fn accesses(ctx: &IrContext, counts: &ScalarCounts, variable: Id) -> Vec<Access> {
    let mut found = Vec::new();
    let mut pending = vec![(variable, ctx.pointee_of(variable), vec![0])];
    while let Some((pointer, ty, starts)) = pending.pop() {
        for inst in ctx
            .strong_uses(pointer)
            .map(|it| it.inst)
            .filter(|inst| ctx.op(*inst) != Op::EntryPoint)
        {
            let kind = match ctx.view(inst) {
                View::Load { .. } => Kind::Load,
                View::Store { value, access, .. } if value != pointer && is_plain(access) => {
                    Kind::Store { value }
                }
                View::AccessChain { indices, .. } => {
                    match descend(ctx, counts, ty, &starts, indices) {
                        Some((part, starts)) => {
                            pending.push((ctx.result(inst), part, starts));
                            continue;
                        }
                        None => Kind::Other,
                    }
                }
                _ => Kind::Other,
            };
            found.push(Access {
                inst,
                kind,
                starts: starts.clone(),
                length: counts.of(ty).unwrap_or(0),
            });
        }
    }
    found.sort_by_key(|access| access.inst);
    found
}

/// Each access chain from `variable`, with its index at `depth`. There is no list if code uses the
/// variable in any other way, or if such an index is missing or not constant.
pub(super) fn selections(ctx: &IrContext, variable: Id, depth: usize) -> Option<Vec<(Id, u32)>> {
    let users = ctx.strong_uses(variable).map(|it| it.inst);
    let selection = |user| match ctx.view(user) {
        View::AccessChain { indices, .. } => {
            Some((ctx.result(user), ctx.constant_u32(Id::new(*indices.get(depth)?))?))
        }
        _ => None,
    };
    users.filter(|user| ctx.op(*user) != Op::EntryPoint).map(selection).collect()
}

/// The type and the possible starts of the part that `indices` select, unless one is out of bounds.
fn descend(
    ctx: &IrContext,
    counts: &ScalarCounts,
    mut ty: Id,
    starts: &[usize],
    indices: &[u32],
) -> Option<(Id, Vec<usize>)> {
    let mut starts = starts.to_vec();
    for index in indices {
        let count = ctx.part_count(ty).filter(|_| counts.of(ty) > Some(0))?;
        let choices = match ctx.constant_u32(Id::new(*index)) {
            Some(known) => (known < count).then(|| known..known + 1)?,
            None => 0..count,
        };
        let offsets: Vec<usize> =
            choices.clone().map(|choice| counts.before(ctx, ty, choice)).collect::<Option<_>>()?;
        starts = starts
            .iter()
            .flat_map(|start| offsets.iter().map(move |offset| start + offset))
            .collect();
        ty = ctx.part_type(ty, choices.start);
    }
    Some((ty, starts))
}
