//! The semantic diff.
