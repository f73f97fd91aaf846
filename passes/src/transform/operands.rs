//! Where operands stand, for the edits that a [`View`](spirv_opt_core::View) cannot make.

/// The pointer type that an `OpTypeForwardPointer` announces.
pub(crate) const FORWARD_POINTER: usize = 0;
