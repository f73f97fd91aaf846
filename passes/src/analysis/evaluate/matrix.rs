//! Constant matrices.

use super::float::{encode, ordinary};
use super::{Number, Value};
use smallvec::smallvec;
use spirv_opt_core::{Id, IrContext, Op, Type};

/// Cofactors take factorial time, and no client has larger matrices.
const MAX_ORDER: usize = 4;

#[derive(Clone)]
pub(crate) struct Matrix {
    pub(crate) columns: Vec<Value>,
}

type Floats = Vec<Vec<f64>>;

impl Matrix {
    /// The value of `id`, if it is a constant matrix.
    pub(crate) fn of(ctx: &IrContext, id: Id) -> Option<Self> {
        let def = ctx.def(id).filter(|def| ctx.op(*def).is_constant())?;
        let Type::Matrix { column, count } = ctx.ty(ctx.result_type(def)) else { return None };
        let (number, rows) = Number::of(ctx, column).filter(|_| count as usize <= MAX_ORDER)?;
        let column = |index: usize| match ctx.op(def) {
            Op::ConstantComposite => Value::of(ctx, ctx.id_at(def, index)),
            Op::ConstantCompositeReplicateEXT => {
                let [column] = ctx.ids(def);
                Value::of(ctx, column)
            }
            Op::ConstantNull => Some(Value { number, lanes: smallvec![0; rows] }),
            _ => None,
        };
        let columns = (0..count as usize).map(|it| column(it).filter(|it| it.lanes.len() == rows));
        Some(Self { columns: columns.collect::<Option<_>>()? })
    }

    /// The constant of type `ty` with this value.
    pub(crate) fn intern(&self, ctx: &mut IrContext, ty: Id) -> Id {
        let column = ctx.part_type(ty, 0);
        let columns: Vec<Id> = self.columns.iter().map(|it| it.intern(ctx, column)).collect();
        ctx.composite_constant(ty, columns)
    }

    pub(crate) fn transposed(&self) -> Self {
        let Some(first) = self.columns.first() else { return self.clone() };
        let row = |index: usize| Value {
            number: first.number,
            lanes: self.columns.iter().map(|it| it.lanes[index]).collect(),
        };
        Self { columns: (0..first.lanes.len()).map(row).collect() }
    }

    pub(crate) fn is_identity(&self) -> bool {
        let is_axis = |(axis, column): (usize, &Vec<f64>)| {
            column.iter().enumerate().all(|(row, it)| *it == f64::from(row == axis))
        };
        self.square().is_some_and(|(floats, _)| floats.iter().enumerate().all(is_axis))
    }

    /// As exact as it can be, which a device need not be.
    pub(crate) fn determinant(&self) -> Option<Value> {
        let (floats, number) = self.square()?;
        Some(Value { number, lanes: smallvec![encode(determinant(&floats), number.width())?] })
    }

    /// Likewise. `None` if there is none.
    pub(crate) fn inverse(&self) -> Option<Self> {
        let (floats, number) = self.square()?;
        let (whole, indices) = (determinant(&floats), 0..floats.len());
        let column = |column: usize| {
            let lane = |row| encode(cofactor(&floats, row, column) / whole, number.width());
            Some(Value { number, lanes: indices.clone().map(lane).collect::<Option<_>>()? })
        };
        Some(Self { columns: indices.clone().map(column).collect::<Option<_>>()? })
    }

    /// The numbers of a square matrix, if all are ordinary, and their type.
    fn square(&self) -> Option<(Floats, Number)> {
        let first = self.columns.first().filter(|it| it.lanes.len() == self.columns.len())?;
        let decode = |column: &Value| {
            column.lanes.iter().map(|bits| ordinary(*bits, first.number.width())).collect()
        };
        Some((self.columns.iter().map(decode).collect::<Option<_>>()?, first.number))
    }
}

fn determinant(columns: &Floats) -> f64 {
    let Some(first) = columns.first() else { return 1.0 };
    first.iter().enumerate().map(|(row, it)| it * cofactor(columns, 0, row)).sum()
}

fn cofactor(columns: &Floats, column: usize, row: usize) -> f64 {
    let mut minor = columns.clone();
    minor.remove(column);
    minor.iter_mut().for_each(|it| _ = it.remove(row));
    if (column + row).is_multiple_of(2) { determinant(&minor) } else { -determinant(&minor) }
}
