//! Storage of a module, with no analyses.

mod id;
mod module;
mod section;

pub use id::{Id, IdMap, IdSet};
pub use module::Inst;
pub(crate) use module::{Module, Place};
pub use section::Section;
