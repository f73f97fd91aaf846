//! Vectors that only move lanes around.
//!
//! Whatever mix of constructs, inserts, shuffles and extracts built a vector, each of its lanes is
//! traced to where it was computed. One instruction is then chosen that gathers them.

use super::{Fold, Folded};
use crate::analysis::evaluate::{MAX_LANES, Operation};
use crate::analysis::lanes::{Origin, lane_count, origin};
use crate::analysis::portability::{may_construct, may_fill_undefined, may_shuffle};
use smallvec::SmallVec;
use spirv_opt_core::grammar::Class;
use spirv_opt_core::{GlslOp, Id, Inst, Op, Type, View, words};

const MAX_STEPS: usize = 32;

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

/// Where the shuffle, construct or insert `def` gets its lane `index`.
pub(super) fn step(fold: &Fold<'_>, def: Inst, index: u32) -> Option<Origin> {
    match (origin(fold.ctx, def, index)?, fold.ctx.view(def)) {
        // That is how naga reads a component that selects nothing.
        (Origin::Undefined, View::Shuffle { first, .. })
            if !may_fill_undefined(fold.ctx, fold.facts, fold.ctx.type_of(first)) =>
        {
            lane_count(fold.ctx, fold.ctx.type_of(first)).map(|_| Origin::Lane(first, 0))
        }
        (origin, _) => Some(origin),
    }
}

fn trace(fold: &Fold<'_>, mut def: Inst, mut index: u32) -> Option<Lane> {
    let mut lane = Lane::default();
    for _ in 0..MAX_STEPS {
        let (source, position) = match step(fold, def, index) {
            Some(Origin::Scalar(scalar)) => (scalar, None),
            Some(Origin::Lane(vector, position)) => (vector, Some(position)),
            Some(Origin::Undefined) => return Some(Lane::default()),
            None => break,
        };
        let (vector, position) = match (position, fold.def(source).map(|it| fold.ctx.view(it))) {
            _ if fold.ctx.def_op(source) == Op::Undef => return Some(Lane::default()),
            (Some(position), _) => (source, position),
            (None, Some(View::Extract { composite, path: &[position] }))
                if matches!(fold.ctx.ty(fold.ctx.type_of(composite)), Type::Vector { .. }) =>
            {
                lane.scalar = Some(source);
                (composite, position)
            }
            (None, _) => return Some(Lane { scalar: Some(source), vector: lane.vector }),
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
    (!lane.is_undefined()).then_some(lane)
}

/// Rebuilds a vector from where its lanes come from, in the cheapest way that takes one instruction.
pub(super) fn regroup(fold: &mut Fold<'_>, _: [Id; 3]) -> Option<Folded> {
    let Type::Vector { component, count } = fold.ctx.ty(fold.ty) else { return None };
    if !(2..=MAX_LANES).contains(&(count as usize)) {
        return None;
    }
    let lanes: SmallVec<[Lane; 4]> =
        (0..count).map(|index| trace(fold, fold.inst, index)).collect::<Option<_>>()?;
    let keeps_gaps = lanes.iter().any(|lane| lane.is_undefined())
        && !may_fill_undefined(fold.ctx, fold.facts, fold.ty);
    let defined = || lanes.iter().zip(0u32..).filter(|(lane, _)| !lane.is_undefined());
    let Some((first, _)) = defined().next() else {
        return Some(Folded::Value(fold.ctx.undef(fold.ty)));
    };

    if let Some((source, _)) =
        first.vector.filter(|(source, _)| fold.ctx.type_of(*source) == fold.ty)
        && !keeps_gaps
        && defined().all(|(lane, index)| lane.vector == Some((source, index)))
    {
        return Some(Folded::Value(source));
    }
    let constant = |lane: &Lane| lane.scalar.filter(|it| fold.is_constant(*it));
    if defined().all(|(lane, _)| constant(lane).is_some()) {
        let part = |lane: &Lane| lane.scalar.unwrap_or_else(|| fold.ctx.null_constant(component));
        let parts: SmallVec<[Id; 4]> = lanes.iter().map(part).collect();
        return Some(Folded::Value(fold.ctx.composite_constant(fold.ty, parts)));
    }

    // An extract that is only needed here is worth avoiding. Any other scalar is there anyway.
    let is_extracted = |lane: &Lane| {
        lane.scalar
            .is_none_or(|it| fold.ctx.def_op(it) == Op::CompositeExtract && lane.vector.is_some())
    };
    let is_splat = lanes.iter().all(|lane| lane.scalar.is_some() && lane.scalar == first.scalar);
    // A shuffle needs a whole undefined vector for its gaps, which one extract does not pay for.
    let extracted = defined().filter(|(lane, _)| is_extracted(lane)).count();
    let from_vectors =
        extracted > usize::from(keeps_gaps) && !(is_splat && feeds_only_products(fold));
    let shuffle = |eligible: &dyn Fn(&Lane) -> bool| as_shuffle(fold, &lanes, keeps_gaps, eligible);
    let construct = || {
        let parts = may_construct(fold.facts).then(|| as_construct(fold, &lanes))??;
        Some(Gather::Construct(parts))
    };
    let gather = from_vectors
        .then(|| shuffle(&is_extracted))
        .flatten()
        .or_else(construct)
        .or_else(|| as_insert(fold, &lanes).filter(|_| !keeps_gaps))
        .or_else(|| shuffle(&|lane| lane.vector.is_some()))?;
    match gather {
        Gather::Shuffle(first, second, components) => {
            let second = second.unwrap_or_else(|| fold.ctx.undef(fold.ctx.type_of(first)));
            fold.rewrite(Op::VectorShuffle, words![first, second].into_iter().chain(components))
        }
        Gather::Construct(parts) => {
            let fill = |part: Id| part.some().unwrap_or_else(|| fold.ctx.undef(component));
            let parts: SmallVec<[Id; 4]> = parts.into_iter().map(fill).collect();
            fold.rewrite(Op::CompositeConstruct, parts)
        }
        Gather::Insert { scalar, base, index } => {
            fold.rewrite(Op::CompositeInsert, words![scalar, base, index])
        }
    }
}

/// Multiplying by a splat of a scalar needs no vector at all.
fn feeds_only_products(fold: &Fold<'_>) -> bool {
    fold.ctx.strong_uses(fold.ctx.result(fold.inst)).all(|it| fold.ctx.op(it.inst) == Op::FMul)
}

type Operands = SmallVec<[u32; 8]>;

/// One instruction that makes a vector.
enum Gather {
    /// Two vectors, of which the second may be an undefined one, and the components.
    Shuffle(Id, Option<Id>, Operands),
    Construct(SmallVec<[Id; 4]>),
    Insert {
        scalar: Id,
        base: Id,
        index: u32,
    },
}

/// A shuffle, if every defined lane is one that `eligible` accepts, of at most two vectors. With
/// `keeps_gaps`, one of those has to supply the undefined lanes.
fn as_shuffle(
    fold: &Fold<'_>,
    lanes: &[Lane],
    keeps_gaps: bool,
    eligible: &dyn Fn(&Lane) -> bool,
) -> Option<Gather> {
    let (first, _) = lanes.iter().find_map(|lane| lane.vector)?;
    let count = lane_count(fold.ctx, fold.ctx.type_of(first))?;
    let mut second = None;
    let component = |lane: &Lane| match lane.vector.filter(|_| eligible(lane)) {
        None => lane.is_undefined().then_some(if keeps_gaps { count } else { 0 }),
        Some((vector, position)) if vector == first => Some(position),
        Some((vector, position)) => (!keeps_gaps
            && *second.get_or_insert(vector) == vector
            && may_shuffle(fold.ctx, fold.facts, first, vector))
        .then_some(count + position),
    };
    let components = lanes.iter().map(component).collect::<Option<_>>()?;
    Some(Gather::Shuffle(first, second.or((!keeps_gaps).then_some(first)), components))
}

/// A construct, if the lanes are scalars and whole vectors. [`Id::NONE`] stands for an undefined lane.
fn as_construct(fold: &Fold<'_>, lanes: &[Lane]) -> Option<SmallVec<[Id; 4]>> {
    let mut parts = SmallVec::new();
    let mut rest = lanes;
    while let Some(lane) = rest.first() {
        let whole = lane.vector.and_then(|(vector, _)| {
            let count = lane_count(fold.ctx, fold.ctx.type_of(vector))? as usize;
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
fn as_insert(fold: &Fold<'_>, lanes: &[Lane]) -> Option<Gather> {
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
    Some(Gather::Insert { scalar: lane.scalar?, base, index })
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
    let is_divisible = |argument: &u32| {
        let ty = fold.ctx.type_of(Id::new(*argument));
        lane_count(fold.ctx, ty).is_some() && fold.facts.is_plain_data(fold.ctx, ty)
    };
    let arguments = &fold.ctx.operands(def)[Operation::of(fold.ctx, def).1..];
    if extracts.count() > 1 || !arguments.iter().all(is_divisible) {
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
