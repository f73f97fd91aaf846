//! Vectors that only move lanes around.
//!
//! Whatever mix of constructs, inserts, shuffles and extracts built a vector, each of its lanes is
//! traced to where it was computed. One instruction is then chosen that gathers them.

use super::{Fold, Folded};
use crate::analysis::evaluate::{MAX_LANES, Operation};
use smallvec::SmallVec;
use spirv_opt_core::grammar::Class;
use spirv_opt_core::{GlslOp, Id, Inst, Op, Type, View, words};

const MAX_STEPS: usize = 32;
const UNDEFINED_COMPONENT: u32 = u32::MAX;

/// Where a lane comes from. It may be known both as a scalar and as a lane of another vector.
#[derive(Clone, Copy, Default, PartialEq)]
struct Lane {
    scalar: Option<Id>,
    vector: Option<(Id, u32)>,
}

impl Lane {
    fn is_undefined(self) -> bool {
        self == Lane::default()
    }
}

/// Where the shuffle, construct or insert `def` gets its lane `index`: a scalar, or a vector and a
/// lane of that. `None` if the lane is undefined.
pub(super) fn step(fold: &Fold<'_>, def: Inst, mut index: u32) -> Option<(Id, Option<u32>)> {
    let count = |id: Id| fold.ctx.lanes(fold.ctx.type_of(id)).1;
    match fold.ctx.view(def) {
        View::Shuffle { first, second, components } => match *components.get(index as usize)? {
            UNDEFINED_COMPONENT => None,
            lane if lane < count(first) => Some((first, Some(lane))),
            lane => Some((second, Some(lane - count(first)))),
        },
        View::Insert { object, path: &[at], .. } if at == index => Some((object, None)),
        View::Insert { composite, .. } => Some((composite, Some(index))),
        _ => fold.ctx.id_operands(def).find_map(|part| {
            let Some(beyond) = index.checked_sub(count(part)) else {
                return Some((part, (count(part) > 1).then_some(index)));
            };
            index = beyond;
            None
        }),
    }
}

fn trace(fold: &Fold<'_>, mut def: Inst, mut index: u32) -> Lane {
    let mut lane = Lane::default();
    for _ in 0..MAX_STEPS {
        let Some((source, position)) = step(fold, def, index) else { return Lane::default() };
        let (vector, position) = match (position, fold.def(source).map(|it| fold.ctx.view(it))) {
            _ if fold.ctx.def_op(source) == Op::Undef => return Lane::default(),
            (Some(position), _) => (source, position),
            (None, Some(View::Extract { composite, path: &[position] }))
                if matches!(fold.ctx.ty(fold.ctx.type_of(composite)), Type::Vector { .. }) =>
            {
                lane.scalar = Some(source);
                (composite, position)
            }
            (None, _) => return Lane { scalar: Some(source), vector: lane.vector },
        };
        lane.vector = Some((vector, position));
        let moves_lanes = |it: &Inst| {
            matches!(
                fold.ctx.op(*it),
                Op::VectorShuffle
                    | Op::CompositeConstruct
                    | Op::CompositeInsert
                    | Op::ConstantComposite
            )
        };
        let Some(next) = fold.def(vector).filter(moves_lanes) else { break };
        (def, index) = (next, position);
    }
    lane
}

/// Rebuilds a vector from where its lanes come from, in the cheapest way that takes one instruction.
pub(super) fn regroup(fold: &mut Fold<'_>, _: [Id; 3]) -> Option<Folded> {
    let Type::Vector { component, count } = fold.ctx.ty(fold.ty) else { return None };
    if count as usize > MAX_LANES {
        return None;
    }
    let lanes: SmallVec<[Lane; 4]> =
        (0..count).map(|index| trace(fold, fold.inst, index)).collect();
    let defined = || lanes.iter().zip(0u32..).filter(|(lane, _)| !lane.is_undefined());
    let Some((first, _)) = defined().next() else {
        return Some(Folded::Value(fold.ctx.undef(fold.ty)));
    };

    if let Some((source, _)) =
        first.vector.filter(|(source, _)| fold.ctx.type_of(*source) == fold.ty)
        && defined().all(|(lane, index)| lane.vector == Some((source, index)))
    {
        return Some(Folded::Value(source));
    }
    let constant = |lane: &Lane| lane.scalar.filter(|it| fold.is_constant(*it));
    if let Some(filler) =
        constant(first).filter(|_| defined().all(|(lane, _)| constant(lane).is_some()))
    {
        let parts: SmallVec<[Id; 4]> =
            lanes.iter().map(|lane| lane.scalar.unwrap_or(filler)).collect();
        return Some(Folded::Value(fold.ctx.composite_constant(fold.ty, parts)));
    }

    // An extract that is only needed here is worth avoiding. Any other scalar is there anyway.
    let is_extracted = |lane: &Lane| {
        lane.scalar
            .is_none_or(|it| fold.ctx.def_op(it) == Op::CompositeExtract && lane.vector.is_some())
    };
    let is_splat = lanes.iter().all(|lane| lane.scalar.is_some() && lane.scalar == first.scalar);
    let from_vectors =
        defined().any(|(lane, _)| is_extracted(lane)) && !(is_splat && feeds_only_products(fold));
    let gathered = if from_vectors { as_shuffle(fold, &lanes, &is_extracted) } else { None };
    let (op, operands) = match gathered {
        Some(operands) => (Op::VectorShuffle, operands),
        None => match as_construct(fold, &lanes) {
            Some(parts) => {
                let fill =
                    |part: Id| part.some().unwrap_or_else(|| fold.ctx.undef(component)).get();
                (Op::CompositeConstruct, parts.into_iter().map(fill).collect())
            }
            None => as_insert(fold, &lanes).map(|it| (Op::CompositeInsert, it)).or_else(|| {
                let operands = as_shuffle(fold, &lanes, &|lane| lane.vector.is_some())?;
                Some((Op::VectorShuffle, operands))
            })?,
        },
    };
    fold.rewrite(op, operands)
}

/// Multiplying by a splat of a scalar needs no vector at all.
fn feeds_only_products(fold: &Fold<'_>) -> bool {
    fold.ctx.strong_uses(fold.ctx.result(fold.inst)).all(|it| fold.ctx.op(it.inst) == Op::FMul)
}

type Operands = SmallVec<[u32; 8]>;

/// A shuffle, if every defined lane is one that `eligible` accepts, of at most two vectors.
fn as_shuffle(
    fold: &Fold<'_>,
    lanes: &[Lane],
    eligible: &dyn Fn(&Lane) -> bool,
) -> Option<Operands> {
    let mut sources = SmallVec::<[Id; 2]>::new();
    let mut components = Operands::new();
    for lane in lanes {
        let Some((vector, position)) = lane.vector.filter(|_| eligible(lane)) else {
            lane.is_undefined().then(|| components.push(0))?;
            continue;
        };
        if !sources.contains(&vector) {
            sources.push(vector);
        }
        let offset =
            if vector == sources[0] { 0 } else { fold.ctx.lanes(fold.ctx.type_of(sources[0])).1 };
        components.push(offset + position);
    }
    let (first, last) = (*sources.first()?, *sources.last()?);
    (sources.len() <= 2).then(|| words![first, last].into_iter().chain(components).collect())
}

/// A construct, if the lanes are scalars and whole vectors. [`Id::NONE`] stands for an undefined lane.
fn as_construct(fold: &Fold<'_>, lanes: &[Lane]) -> Option<SmallVec<[Id; 4]>> {
    let mut parts = SmallVec::new();
    let mut rest = lanes;
    while let Some(lane) = rest.first() {
        let whole = lane.vector.and_then(|(vector, _)| {
            let count = fold.ctx.lanes(fold.ctx.type_of(vector)).1 as usize;
            let run = rest.get(..count).filter(|_| count < lanes.len())?;
            let is_built_for_this = fold.ctx.def_op(vector) == Op::CompositeConstruct
                && run.iter().all(|it| it.scalar.is_some())
                && fold.ctx.only_use(vector).is_some();
            let is_whole =
                run.iter().zip(0..).all(|(lane, index)| lane.vector == Some((vector, index)));
            (is_whole && !is_built_for_this).then_some((vector, count))
        });
        let (part, count) = whole
            .or(lane.scalar.map(|it| (it, 1)))
            .or(lane.is_undefined().then_some((Id::NONE, 1)))?;
        parts.push(part);
        rest = &rest[count..];
    }
    Some(parts)
}

/// An insert, if all lanes but one are in place in one vector.
fn as_insert(fold: &Fold<'_>, lanes: &[Lane]) -> Option<Operands> {
    let in_place = |(lane, index): (&Lane, u32)| {
        lane.vector.filter(|it| it.1 == index && fold.ctx.type_of(it.0) == fold.ty)
    };
    let (base, _) =
        lanes.iter().zip(0..).filter(|(lane, _)| lane.scalar.is_none()).find_map(in_place)?;
    let mut others = lanes
        .iter()
        .zip(0u32..)
        .filter(|(lane, index)| lane.vector != Some((base, *index)) && !lane.is_undefined());
    let (lane, index) = others.next().filter(|_| others.next().is_none())?;
    Some(words![lane.scalar?, base, index][..].into())
}

/// Whether each lane of the result of `inst` depends only on the same lane of its vector operands.
pub(crate) fn is_lanewise(ctx: &spirv_opt_core::IrContext, inst: Inst) -> bool {
    match Operation::of(ctx, inst).0 {
        Operation::Core(Op::VectorTimesMatrix | Op::MatrixTimesVector | Op::Bitcast) => false,
        Operation::Core(op) => {
            matches!(
                op.class(),
                Class::Arithmetic | Class::Bit | Class::Conversion | Class::Relational
            ) && op.effects().is_pure()
        }
        Operation::Glsl(op) => {
            (GlslOp::Round..=GlslOp::InverseSqrt).contains(&op)
                || (GlslOp::FMin..=GlslOp::Fma).contains(&op)
                || (GlslOp::NMin..=GlslOp::NClamp).contains(&op)
        }
    }
}

/// When only one lane of a vector operation is used, it is computed on scalars.
pub(super) fn scalarize(fold: &mut Fold<'_>, [vector, ..]: [Id; 3]) -> Option<Folded> {
    let View::Extract { path: &[index], .. } = fold.ctx.view(fold.inst) else { return None };
    let def = fold
        .def(vector)
        .filter(|def| is_lanewise(fold.ctx, *def) && !fold.ctx.is_decorated(vector))?;
    let is_vector = |id: Id| matches!(fold.ctx.ty(fold.ctx.type_of(id)), Type::Vector { .. });
    if fold.is_low_precision
        || !is_vector(vector)
        || !fold.is_sole_user(vector)
        || fold.ctx.block_of(def) != fold.ctx.block_of(fold.inst)
    {
        return None;
    }
    let needs_extract = |id: &Id| {
        is_vector(*id)
            && !fold.is_constant(*id)
            && !matches!(fold.ctx.def_op(*id), Op::CompositeConstruct | Op::VectorShuffle)
    };
    let extracts = fold.ctx.id_operands(def).filter(|id| {
        is_vector(*id)
            && (needs_extract(id)
                || fold.ctx.only_use(*id).is_none() && fold.ctx.def_op(*id) == Op::VectorShuffle)
    });
    if extracts.count() > 1
        || !fold
            .ctx
            .id_operands(def)
            .all(|id| fold.facts.is_plain_data(fold.ctx, fold.ctx.type_of(id)))
    {
        return None;
    }
    let mut operands: Operands = fold.ctx.operands(def).into();
    for operand in operands.iter_mut().skip(Operation::of(fold.ctx, def).1) {
        if let Type::Vector { component, .. } = fold.ctx.ty(fold.ctx.type_of(Id::new(*operand))) {
            *operand = fold.emit(Op::CompositeExtract, component, [*operand, index]).get();
        }
    }
    let op = fold.ctx.op(def);
    fold.rewrite(if op == Op::VectorTimesScalar { Op::FMul } else { op }, operands)
}
