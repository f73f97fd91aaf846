//! The algebra of constant matrices.
//!
//! Products are made of operations on vectors, so each is folded under the same licence as those.

use super::{Fold, Folded, Rule, named};
use crate::analysis::evaluate::{Matrix, Operation, Value, evaluate};
use crate::analysis::float_controls::Licences;
use spirv_opt_core::{GlslOp, Id, Op, Type};

pub(super) const fn rules(op: Op) -> &'static [Rule] {
    match op {
        Op::Transpose => named![transpose_twice, transpose],
        Op::MatrixTimesScalar => named![matrix_times_scalar],
        Op::MatrixTimesVector => named![matrix_times_vector, times_identity],
        Op::VectorTimesMatrix => named![vector_times_matrix, times_identity],
        Op::MatrixTimesMatrix => named![matrix_times_matrix, times_identity],
        Op::OuterProduct => named![outer_product],
        Op::ExtInst => named![determinant, inverse],
        _ => &[],
    }
}

fn transpose_twice(fold: &mut Fold<'_>, [inner, ..]: [Id; 3]) -> Option<Folded> {
    let [x] = fold.made_by(inner, Op::Transpose)?;
    (fold.ctx.type_of(x) == fold.ty).then_some(Folded::Value(x))
}

fn transpose(fold: &mut Fold<'_>, [matrix, ..]: [Id; 3]) -> Option<Folded> {
    let transposed = Matrix::of(fold.ctx, matrix)?.transposed();
    Some(Folded::Value(transposed.intern(fold.ctx, fold.ty)))
}

/// The constant `matrix`, if the instruction is `function` and may be computed approximately.
fn argument_of(fold: &Fold<'_>, function: GlslOp, matrix: Id) -> Option<Matrix> {
    (fold.ctx.glsl_op(fold.inst)? == function).then_some(())?;
    constant_granting(fold, matrix, Licences::APPROXIMATE)
}

/// The constant `matrix`, if the instruction grants `licences` for its numbers.
fn constant_granting(fold: &Fold<'_>, matrix: Id, licences: Licences) -> Option<Matrix> {
    let matrix = Matrix::of(fold.ctx, matrix)?;
    fold.grants(matrix.columns.first()?.number, licences).then_some(matrix)
}

fn determinant(fold: &mut Fold<'_>, [matrix, ..]: [Id; 3]) -> Option<Folded> {
    let value = argument_of(fold, GlslOp::Determinant, matrix)?.determinant()?;
    Some(Folded::Value(value.intern(fold.ctx, fold.ty)))
}

fn inverse(fold: &mut Fold<'_>, [matrix, ..]: [Id; 3]) -> Option<Folded> {
    let inverse = argument_of(fold, GlslOp::MatrixInverse, matrix)?.inverse()?;
    Some(Folded::Value(inverse.intern(fold.ctx, fold.ty)))
}

fn matrix_times_scalar(fold: &mut Fold<'_>, [matrix, scalar, _]: [Id; 3]) -> Option<Folded> {
    let (matrix, scalar) = (Matrix::of(fold.ctx, matrix)?, Value::of(fold.ctx, scalar)?);
    column_by_column(fold, matrix.columns, |fold, ty, column| scaled(fold, ty, column, &scalar))
}

fn outer_product(fold: &mut Fold<'_>, [left, right, _]: [Id; 3]) -> Option<Folded> {
    let (left, right) = (Value::of(fold.ctx, left)?, Value::of(fold.ctx, right)?);
    let scalars = Matrix { columns: vec![right] }.transposed().columns;
    column_by_column(fold, scalars, |fold, ty, scalar| scaled(fold, ty, left.clone(), &scalar))
}

fn matrix_times_matrix(fold: &mut Fold<'_>, [left, right, _]: [Id; 3]) -> Option<Folded> {
    let (right, rows) = (Matrix::of(fold.ctx, right)?, Matrix::of(fold.ctx, left)?.transposed());
    column_by_column(fold, right.columns, |fold, ty, column| dots(fold, ty, &rows, &column))
}

fn matrix_times_vector(fold: &mut Fold<'_>, [matrix, vector, _]: [Id; 3]) -> Option<Folded> {
    let (vector, rows) = (Value::of(fold.ctx, vector)?, Matrix::of(fold.ctx, matrix)?.transposed());
    Some(Folded::Value(dots(fold, fold.ty, &rows, &vector)?.intern(fold.ctx, fold.ty)))
}

fn vector_times_matrix(fold: &mut Fold<'_>, [vector, matrix, _]: [Id; 3]) -> Option<Folded> {
    let (vector, matrix) = (Value::of(fold.ctx, vector)?, Matrix::of(fold.ctx, matrix)?);
    Some(Folded::Value(dots(fold, fold.ty, &matrix, &vector)?.intern(fold.ctx, fold.ty)))
}

/// Its zeros would spread a NaN or an infinity, so that takes licences.
fn times_identity(fold: &mut Fold<'_>, [left, right, _]: [Id; 3]) -> Option<Folded> {
    let is_identity = |id: Id| {
        constant_granting(fold, id, Licences::ZERO_FACTOR).is_some_and(|it| it.is_identity())
    };
    let (_, other) = [(left, right), (right, left)].into_iter().find(|it| is_identity(it.0))?;
    (fold.ctx.type_of(other) == fold.ty).then_some(Folded::Value(other))
}

/// The matrix whose columns `make` computes from their type and one of `sources`.
fn column_by_column(
    fold: &mut Fold<'_>,
    sources: Vec<Value>,
    make: impl Fn(&Fold<'_>, Id, Value) -> Option<Value>,
) -> Option<Folded> {
    let Type::Matrix { column, .. } = fold.ctx.ty(fold.ty) else { return None };
    let columns = sources.into_iter().map(|it| make(fold, column, it)).collect::<Option<_>>()?;
    Some(Folded::Value(Matrix { columns }.intern(fold.ctx, fold.ty)))
}

fn scaled(fold: &Fold<'_>, ty: Id, vector: Value, scalar: &Value) -> Option<Value> {
    let operation = Operation::Core(Op::VectorTimesScalar);
    evaluate(fold.ctx, operation, ty, &[vector, scalar.clone()], fold.floats)
}

/// The vector of type `ty` that has the dot product of `vector` with each column of `matrix`.
fn dots(fold: &Fold<'_>, ty: Id, matrix: &Matrix, vector: &Value) -> Option<Value> {
    let (scalar, _) = fold.ctx.lanes(ty);
    let dot = |column: &Value| {
        let arguments = [column.clone(), vector.clone()];
        evaluate(fold.ctx, Operation::Core(Op::Dot), scalar, &arguments, fold.floats)?.splat()
    };
    let lanes = matrix.columns.iter().map(dot).collect::<Option<_>>()?;
    Some(Value { number: vector.number, lanes })
}
