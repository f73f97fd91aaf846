//! The library that users depend on.
