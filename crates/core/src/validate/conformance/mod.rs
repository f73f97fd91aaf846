//! The rules that no pass relies on.

/// What conformance rules remember.
#[derive(Default)]
pub(crate) struct Notes<'a>(std::marker::PhantomData<&'a ()>);
