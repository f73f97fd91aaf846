//! Where operands stand, for the edits that a [`View`](spirv_opt_core::View) cannot make.

use spirv_opt_core::Op;
use spirv_opt_core::grammar::OperandKind;

/// The pointer type that an `OpTypeForwardPointer` announces.
pub(crate) const FORWARD_POINTER: usize = 0;
/// The id that a name, a decoration or an execution mode is about.
pub(crate) const TARGET: usize = 0;
/// The string of an `OpExtension` or `OpExtInstImport`.
pub(crate) const NAME: usize = 0;
/// The condition of an `OpBranchConditional`, or the selector of an `OpSwitch`.
pub(crate) const CONDITION: usize = 0;
/// The merge block of an `OpLoopMerge` or `OpSelectionMerge`.
pub(crate) const MERGE_BLOCK: usize = 0;

/// The selection control or loop control that asks for nothing.
pub(crate) const NO_CONTROL: u32 = 0;
/// Bits of a loop control.
pub(crate) const UNROLL: u32 = 0x1;
pub(crate) const DONT_UNROLL: u32 = 0x2;
/// A bit of a function control.
pub(crate) const DONT_INLINE: u32 = 0x2;

/// Where the grammar puts the first operand of `op` that is of this `kind`. It is the word only if
/// each operand before it is present and takes one word.
pub(crate) fn position_of(op: Op, kind: OperandKind) -> Option<usize> {
    op.info()?.operands().iter().position(|operand| operand.kind == kind)
}
