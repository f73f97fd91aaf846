//! Machinery shared by the end-to-end tests and xtask.
