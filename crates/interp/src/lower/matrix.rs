//! Products of vectors and matrices, determinants and inverses.

use super::{ILL_FORMED, Lowered, Lowering, Value};
use crate::formula::Formula;
use crate::program::{Compute, Lanes};
use spirv_opt_core::{Id, Op};

const MAX_SIDE: u32 = 16;

/// A matrix in registers, column after column. A vector is one row or one column.
#[derive(Clone, Copy)]
struct Matrix {
    value: Value,
    rows: u32,
    columns: u32,
}

impl Matrix {
    fn new(value: Value, rows: u32) -> Lowered<Self> {
        let columns = value.cells.checked_div(rows).ok_or(ILL_FORMED)?;
        let is_vector = rows.min(columns) == 1;
        let fits = rows * columns == value.cells && (is_vector || rows.max(columns) <= MAX_SIDE);
        fits.then_some(Self { value, rows, columns }).ok_or(ILL_FORMED)
    }

    fn at(self, row: u32, column: u32) -> Lowered<Value> {
        self.value.lane(column * self.rows + row)
    }

    fn row(self, row: u32) -> Lanes {
        Lanes { first: self.value.first + row, stride: self.rows as u8, scalar: self.value.scalar }
    }

    fn column(self, column: u32) -> Lanes {
        Lanes { first: self.value.first + column * self.rows, stride: 1, scalar: self.value.scalar }
    }
}

impl Lowering<'_> {
    /// Lowers `op` if it is such an instruction, and returns whether it is.
    pub(super) fn linear_algebra(&mut self, op: Op, result: Id, operands: &[u32]) -> Lowered<bool> {
        let (left, right) = match (op, operands) {
            (Op::Dot | Op::VectorTimesMatrix, &[left, right]) => {
                (Matrix::new(self.value(Id::new(left))?, 1)?, self.matrix(right)?)
            }
            (Op::MatrixTimesVector | Op::MatrixTimesMatrix, &[left, right]) => {
                (self.matrix(left)?, self.matrix(right)?)
            }
            (Op::OuterProduct, &[left, right]) => {
                (self.matrix(left)?, Matrix::new(self.value(Id::new(right))?, 1)?)
            }
            (Op::Transpose, &[matrix]) => {
                return self.transpose(result, self.matrix(matrix)?).map(|()| true);
            }
            _ => return Ok(false),
        };
        let to = self.define(result)?;
        self.multiply(to, left, right)?;
        Ok(true)
    }

    /// A matrix, or a vector as a column.
    fn matrix(&self, id: u32) -> Lowered<Matrix> {
        let (ctx, id) = (self.ctx, Id::new(id));
        let ty = ctx.type_of(id);
        let column = if ctx.def_op(ty) == Op::TypeMatrix { ctx.part_type(ty, 0) } else { ty };
        Matrix::new(self.value(id)?, self.layouts[self.layouts.of(column)].cells)
    }

    fn multiply(&mut self, to: Value, left: Matrix, right: Matrix) -> Lowered {
        if left.columns != right.rows {
            return Err(ILL_FORMED);
        }
        let (product, rules) =
            (Matrix::new(to, left.rows)?, self.float_rules(to.scalar, to.scalar));
        for column in 0..right.columns {
            for row in 0..left.rows {
                let (to, operands) =
                    (product.at(row, column)?.first, [left.row(row), right.column(column)]);
                self.compute(Compute::Dot { rules, to, operands, count: left.columns });
            }
        }
        Ok(())
    }

    pub(super) fn dot(&mut self, a: Value, b: Value) -> Lowered<Value> {
        let to = self.temporary(a.scalar, 1)?;
        self.multiply(to, Matrix::new(a, 1)?, Matrix::new(b, b.cells)?)?;
        Ok(to)
    }

    fn transpose(&mut self, result: Id, matrix: Matrix) -> Lowered {
        let transposed = Matrix::new(self.define(result)?, matrix.columns)?;
        for column in 0..matrix.columns {
            for row in 0..matrix.rows {
                self.copy(transposed.at(column, row)?, matrix.at(row, column)?)?;
            }
        }
        Ok(())
    }

    /// The square matrix `id`, and the set of all its rows or columns, one bit each.
    fn square(&self, id: u32) -> Lowered<(Matrix, u32)> {
        let matrix = self.matrix(id)?;
        let is_square = matrix.rows == matrix.columns && (2..=4).contains(&matrix.rows);
        is_square.then_some((matrix, (1 << matrix.rows) - 1)).ok_or(ILL_FORMED)
    }

    pub(super) fn determinant(&mut self, id: u32) -> Lowered<Value> {
        let (matrix, all) = self.square(id)?;
        self.minor(matrix, all, all)
    }

    pub(super) fn inverse(&mut self, id: u32) -> Lowered<Value> {
        let (matrix, all) = self.square(id)?;
        let determinant = self.minor(matrix, all, all)?;
        let signed = [determinant, self.mapped(Formula::FLOAT_NEGATE, [determinant])?];
        let inverse =
            Matrix { value: self.temporary(matrix.value.scalar, matrix.value.cells)?, ..matrix };
        for column in 0..matrix.columns {
            for row in 0..matrix.rows {
                let minor = self.minor(matrix, all & !(1 << row), all & !(1 << column))?;
                self.map(
                    Formula::FLOAT_DIVIDE,
                    inverse.at(column, row)?,
                    &[minor, signed[(row + column) as usize % 2]],
                )?;
            }
        }
        Ok(inverse.value)
    }

    /// The determinant of these sets of rows and columns. It recurses at most four deep.
    fn minor(&mut self, matrix: Matrix, rows: u32, columns: u32) -> Lowered<Value> {
        let column = columns.trailing_zeros();
        if rows.is_power_of_two() {
            return matrix.at(rows.trailing_zeros(), column);
        }
        let mut sum = None;
        for (nth, row) in (0..matrix.rows).filter(|row| rows & 1 << row != 0).enumerate() {
            let minor = self.minor(matrix, rows & !(1 << row), columns & !(1 << column))?;
            let term = self.mapped(Formula::FLOAT_MULTIPLY, [matrix.at(row, column)?, minor])?;
            let combine = if nth % 2 == 0 { Formula::FLOAT_ADD } else { Formula::FLOAT_SUBTRACT };
            sum = Some(sum.map_or(Ok(term), |sum| self.mapped(combine, [sum, term]))?);
        }
        sum.ok_or(ILL_FORMED)
    }
}
