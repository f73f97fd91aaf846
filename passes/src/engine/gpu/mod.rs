//! What makes a shader faster on a GPU, and a driver does not do itself.
//!
//! A driver splits matrices and vectors into scalars first, and by then their algebra is out of
//! its sight. Nor does it know the idioms of front ends.

mod bounds;
mod loop_guards;
mod matrix_chains;
mod positions;
mod products;
mod regrouping;
mod small_arrays;
mod workgroup_zeroing;

pub(crate) use bounds::apply_bounds;
pub(crate) use regrouping::regroup_products;
pub(crate) use small_arrays::select_elements;
pub(crate) use workgroup_zeroing::spread_zeroing;
