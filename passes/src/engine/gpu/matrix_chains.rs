//! Multiplies a chain of matrices in its cheapest order.
//!
//! For 4×4 matrices, `(A * B) * v` takes 80 multiplications and `A * (B * v)` takes 32. A chain that
//! ends in a vector is always cheapest from that end.

use super::regrouping::Regrouping;
use spirv_opt_core::{At, Id, Inst, IrContext, Op, Type};

/// The most instructions that are taken apart for one vector.
const MAX_LINKS: usize = 16;
/// A product that serves more vectors is cheaper computed once.
const MAX_VECTORS: usize = 4;

pub(super) fn regroup(ctx: &mut IrContext, scope: &Regrouping<'_>, inst: Inst) -> Option<()> {
    let [left, right] = ctx.ids(inst);
    match ctx.op(inst) {
        Op::MatrixTimesVector => {
            apply_in_turn(ctx, scope, inst, Link { matrix: left, is_transposed: false }, right)
        }
        Op::VectorTimesMatrix => {
            apply_in_turn(ctx, scope, inst, Link { matrix: right, is_transposed: true }, left)
        }
        Op::MatrixTimesMatrix if !scope.leads_to_position(ctx.result(inst)) => {
            rotate(ctx, scope, inst)
        }
        _ => None,
    }
}

/// A matrix to apply to a column vector. `v * M` is the transpose of `M` applied to `v`.
#[derive(Clone, Copy)]
struct Link {
    matrix: Id,
    is_transposed: bool,
}

fn apply_in_turn(
    ctx: &mut IrContext,
    scope: &Regrouping<'_>,
    inst: Inst,
    whole: Link,
    mut vector: Id,
) -> Option<()> {
    let is_forced = scope.leads_to_position(ctx.result(inst));
    let (mut pending, mut links, mut scales) = (vec![whole], Vec::new(), Vec::new());
    let mut allowance = MAX_LINKS;
    while let Some(link @ Link { matrix, is_transposed }) = pending.pop() {
        let pays = || {
            is_forced || vectors_served(ctx, matrix, MAX_LINKS).is_some_and(|it| it <= MAX_VECTORS)
        };
        let def = scope
            .inner(ctx, matrix, inst)
            .filter(|def| is_link(ctx.op(*def)) && allowance > 0 && pays());
        let Some(def) = def else {
            links.push(link);
            continue;
        };
        allowance -= 1;
        let [first, second] = ctx.ids(def).map(|matrix| Link { matrix, is_transposed });
        match ctx.op(def) {
            Op::Transpose => pending.push(Link { is_transposed: !is_transposed, ..first }),
            Op::MatrixTimesScalar => {
                pending.push(first);
                scales.push(second.matrix);
            }
            _ if is_transposed => pending.extend([second, first]),
            _ => pending.extend([first, second]),
        }
    }
    (links.len() + scales.len() > 1).then_some(())?;

    let at = At::Before(inst);
    for Link { matrix, is_transposed } in links {
        let (rows, columns) = shape(ctx, matrix);
        let ty = ctx.vector_type(
            ctx.lanes(ctx.type_of(vector)).0,
            if is_transposed { columns } else { rows },
        );
        vector = match is_transposed {
            true => ctx.emit(at, Op::VectorTimesMatrix, ty, [vector, matrix]),
            false => ctx.emit(at, Op::MatrixTimesVector, ty, [matrix, vector]),
        };
    }
    for scale in scales {
        vector = ctx.emit(at, Op::VectorTimesScalar, ctx.type_of(vector), [vector, scale]);
    }
    ctx.rewrite(inst, Op::CopyObject, [vector]);
    Some(())
}

fn is_link(op: Op) -> bool {
    matches!(op, Op::MatrixTimesMatrix | Op::MatrixTimesScalar | Op::Transpose)
}

/// How many vectors `matrix` is applied to, unless something needs all of it. Of a matrix that
/// columns are taken from, a driver computes only what is used.
fn vectors_served(ctx: &IrContext, matrix: Id, allowance: usize) -> Option<usize> {
    let users: Vec<Inst> = ctx.strong_uses(matrix).map(|it| it.inst).take(allowance + 1).collect();
    let allowance = allowance.checked_sub(users.len())? / users.len().max(1);
    let served = |user: Inst| match ctx.op(user) {
        Op::MatrixTimesVector | Op::VectorTimesMatrix => Some(1),
        Op::CompositeExtract => Some(0),
        op if is_link(op) => vectors_served(ctx, ctx.result(user), allowance),
        _ => None,
    };
    users.into_iter().map(served).sum()
}

fn shape(ctx: &IrContext, matrix: Id) -> (u32, u32) {
    match ctx.ty(ctx.type_of(matrix)) {
        Type::Matrix { column, count } => (ctx.lanes(column).1, count),
        _ => (1, 1),
    }
}

/// Of `(A * B) * C` and `A * (B * C)`, takes the one with fewer multiplications.
fn rotate(ctx: &mut IrContext, scope: &Regrouping<'_>, inst: Inst) -> Option<()> {
    let [left, right] = ctx.ids(inst);
    let factors = |value: Id| {
        let def = scope.inner(ctx, value, inst).filter(|def| ctx.op(*def) == Op::MatrixTimesMatrix);
        def.filter(|_| ctx.only_use(value).is_some()).map(|def| ctx.ids::<2>(def))
    };
    let ([a, b, c], is_left_first) = match (factors(left), factors(right)) {
        (Some([a, b]), _) => ([a, b, right], true),
        (_, Some([b, c])) => ([left, b, c], false),
        _ => return None,
    };
    let ((p, q), (r, s)) = (shape(ctx, a), shape(ctx, c));
    let (left_first, right_first) = (p * r * (q + s), q * s * (r + p));
    (left_first != right_first && is_left_first == (left_first > right_first)).then_some(())?;
    let ([first, second], rows, columns) =
        if is_left_first { ([b, c], q, s) } else { ([a, b], p, r) };
    let scalar = ctx.type_at(ctx.result_type(inst), &[0, 0]);
    let column = ctx.vector_type(scalar, rows);
    let ty = ctx.intern(Op::TypeMatrix, Id::NONE, &[column.get(), columns]);
    let inner = ctx.emit(At::Before(inst), Op::MatrixTimesMatrix, ty, [first, second]);
    ctx.rewrite(inst, Op::MatrixTimesMatrix, if is_left_first { [a, inner] } else { [inner, c] });
    Some(())
}
