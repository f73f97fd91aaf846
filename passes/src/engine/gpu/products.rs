//! Multiplies scalars before vectors, and uniform factors before the others.
//!
//! A GPU multiplies a vector lane by lane, so `(v * a) * b` takes two multiplications more for three
//! lanes than `v * (a * b)`. What is uniform, many GPUs compute once for a wave or a draw.

use super::regrouping::Regrouping;
use crate::analysis::evaluate::Value;
use crate::analysis::uniformity::{Among, is_uniform};
use smallvec::SmallVec;
use spirv_opt_core::{At, GlslOp, Id, Inst, IrContext, Op, Type, View};

/// The most instructions of one product that are taken apart.
const MAX_PARTS: usize = 16;

type Values = SmallVec<[Id; 4]>;

/// A tree of multiplications, as its leaves.
#[derive(Default)]
struct Product {
    vectors: Values,
    /// Scalars, and constant vectors that have one number in every lane.
    scales: Values,
    divisors: Values,
    /// The instructions below the root, and how many of those with the root work on vectors.
    parts: SmallVec<[Inst; 4]>,
    vector_steps: usize,
}

pub(super) fn regroup(ctx: &mut IrContext, scope: &Regrouping<'_>, inst: Inst) -> Option<()> {
    if scope.leads_to_position(ctx.result(inst)) || is_term_of_direction(ctx, inst) {
        return None;
    }
    let [left, right] = ctx.ids(inst);
    match (ctx.op(inst), ctx.ty(ctx.result_type(inst))) {
        (Op::Dot, _) => scale_after_dot(ctx, scope, inst, [left, right]),
        (Op::FMul | Op::FDiv | Op::VectorTimesScalar, Type::Vector { .. }) => {
            gather_scalars(ctx, scope, inst)
        }
        (Op::FMul, Type::Float { .. }) | (Op::IMul, Type::Int { .. }) => {
            gather_uniforms(ctx, scope, inst, [left, right])
        }
        _ => None,
    }
}

/// Whether `inst` is normalized, alone or in a sum. A sharp highlight magnifies the last bit of a
/// direction a thousand times.
fn is_term_of_direction(ctx: &IrContext, inst: Inst) -> bool {
    let user = |it: &Inst| ctx.only_use(ctx.result(*it)).map(|place| place.inst);
    let mut users = std::iter::successors(user(&inst), user).take(MAX_PARTS);
    let beyond_sums = users.find(|it| !matches!(ctx.op(*it), Op::FAdd | Op::FSub));
    beyond_sums.is_some_and(|it| ctx.glsl_op(it) == Some(GlslOp::Normalize))
}

/// The instruction of `value`, if nothing but `user` needs it.
fn own_part(ctx: &IrContext, scope: &Regrouping<'_>, value: Id, user: Inst) -> Option<Inst> {
    let is_product =
        matches!(ctx.def_op(value), Op::IMul | Op::FMul | Op::FDiv | Op::VectorTimesScalar);
    (is_product && ctx.only_use(value).is_some()).then(|| scope.inner(ctx, value, user))?
}

/// The scalar in every lane of `vector`, or `vector` itself if it is such a constant.
fn as_scale(ctx: &IrContext, vector: Id) -> Option<Id> {
    match ctx.view_def(vector) {
        View::Construct { parts: parts @ [first, ..] } => {
            let is_scalar = ctx.scalar_width(ctx.type_of(Id::new(*first))).is_some();
            (is_scalar && parts.iter().all(|it| it == first)).then_some(Id::new(*first))
        }
        _ => Value::of(ctx, vector)?.splat().map(|_| vector),
    }
}

impl Product {
    fn of(ctx: &IrContext, scope: &Regrouping<'_>, root: Inst) -> Option<Self> {
        let mut product = Self::default();
        let mut pending = SmallVec::<[Inst; 4]>::from_slice(&[root]);
        while let Some(inst) = pending.pop() {
            let [left, right] = ctx.ids(inst);
            product.vector_steps += 1;
            let factors = match ctx.op(inst) {
                Op::FMul => &[left, right][..],
                Op::VectorTimesScalar => {
                    product.scales.push(right);
                    &[left]
                }
                _ => {
                    product.divisors.push(as_scale(ctx, right)?);
                    &[left]
                }
            };
            for &factor in factors {
                let takes_apart = |def: &Inst| {
                    let [_, divisor] = ctx.ids(*def);
                    product.parts.len() < MAX_PARTS
                        && (ctx.op(*def) != Op::FDiv || as_scale(ctx, divisor).is_some())
                };
                match (
                    own_part(ctx, scope, factor, root).filter(takes_apart),
                    as_scale(ctx, factor),
                ) {
                    (Some(def), _) => {
                        product.parts.push(def);
                        pending.push(def);
                    }
                    (None, Some(scale)) => product.scales.push(scale),
                    (None, None) => product.vectors.push(factor),
                }
            }
        }
        Some(product)
    }
}

fn gather_scalars(ctx: &mut IrContext, scope: &Regrouping<'_>, root: Inst) -> Option<()> {
    let Product { mut vectors, mut scales, divisors, parts, vector_steps } =
        Product::of(ctx, scope, root)?;
    // Constants that are merged can overflow, which the rules of the folder watch for.
    let constants = scales.iter().chain(&divisors).filter(|it| ctx.is_constant(**it)).count();
    if vectors.is_empty() || scales.is_empty() || vector_steps <= vectors.len() || constants > 1 {
        return None;
    }
    let (at, ty) = (At::Before(root), ctx.result_type(root));
    let scalar_type = ctx.lanes(ty).0;
    for factors in [&mut vectors, &mut scales] {
        factors.reverse();
        factors.sort_by_cached_key(|it| !is_uniform(ctx, scope.facts, *it, Among::All));
    }
    let scalar =
        |ctx: &mut IrContext, scale: Id| match Value::of(ctx, scale).and_then(|it| it.splat()) {
            Some(bits) => ctx.scalar_constant(scalar_type, bits),
            None => scale,
        };
    let mut scale = scalar(ctx, scales[0]);
    let steps = scales[1..]
        .iter()
        .map(|it| (Op::FMul, *it))
        .chain(divisors.iter().map(|it| (Op::FDiv, *it)));
    for (op, operand) in steps {
        let operand = scalar(ctx, operand);
        scale = ctx.emit(at, op, scalar_type, [scale, operand]);
    }
    let vector = vectors.into_iter().reduce(|all, next| ctx.emit(at, Op::FMul, ty, [all, next]))?;
    ctx.rewrite(root, Op::VectorTimesScalar, [vector, scale]);
    parts.into_iter().for_each(|part| ctx.kill_inst(part));
    Some(())
}

/// `dot(v * s, w)` is `dot(v, w) * s`.
fn scale_after_dot(
    ctx: &mut IrContext,
    scope: &Regrouping<'_>,
    dot: Inst,
    [left, right]: [Id; 2],
) -> Option<()> {
    let scaled = |(value, other)| {
        let def =
            own_part(ctx, scope, value, dot).filter(|def| ctx.op(*def) == Op::VectorTimesScalar)?;
        Some((def, other))
    };
    let (def, other) = [(left, right), (right, left)].into_iter().find_map(scaled)?;
    let [vector, scale] = ctx.ids(def);
    let unscaled = ctx.emit(At::Before(dot), Op::Dot, ctx.result_type(dot), [vector, other]);
    ctx.rewrite(dot, Op::FMul, [unscaled, scale]);
    ctx.kill_inst(def);
    Some(())
}

/// `(x * u) * w` is `x * (u * w)`, for uniform `u` and `w`.
fn gather_uniforms(
    ctx: &mut IrContext,
    scope: &Regrouping<'_>,
    root: Inst,
    [left, right]: [Id; 2],
) -> Option<()> {
    let uniform = |value: Id| is_uniform(ctx, scope.facts, value, Among::Subgroup);
    let (op, ty) = (ctx.op(root), ctx.result_type(root));
    let (def, varying, factors) =
        [(left, right), (right, left)].into_iter().find_map(|(inner, outer)| {
            let def = own_part(ctx, scope, inner, root)
                .filter(|def| ctx.op(*def) == op && uniform(outer))?;
            let [a, b] = ctx.ids(def);
            let (varying, factor) =
                [(a, b), (b, a)].into_iter().find(|(x, u)| uniform(*u) && !uniform(*x))?;
            [varying, factor, outer].iter().all(|it| ctx.type_of(*it) == ty).then_some(())?;
            (!(ctx.is_constant(factor) && ctx.is_constant(outer))).then_some((
                def,
                varying,
                [factor, outer],
            ))
        })?;
    let gathered = ctx.emit(At::Before(root), op, ty, factors);
    ctx.rewrite(root, op, [varying, gathered]);
    ctx.kill_inst(def);
    // What is left may hold another uniform factor.
    gather_uniforms(ctx, scope, root, [varying, gathered]).or(Some(()))
}
