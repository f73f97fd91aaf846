//! The interpreter and equivalence check.
