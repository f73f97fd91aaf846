//! Where operands stand, for the edits that a [`View`](crate::View) cannot make.

use crate::Op;
use crate::grammar::OperandKind;

/// The id that a name, a decoration or an execution mode is about.
pub const TARGET: usize = 0;
/// The member number of an `OpArrayLength`, an `OpMemberName` or a member decoration.
pub const MEMBER: usize = 1;
/// The string of an `OpExtension` or `OpExtInstImport`.
pub const NAME: usize = 0;
/// The memory model of `OpMemoryModel`.
pub const MEMORY_MODEL: usize = 1;
/// The pointer type that an `OpTypeForwardPointer` announces.
pub const FORWARD_POINTER: usize = 0;
/// The storage class of a variable.
pub const STORAGE_CLASS: usize = 0;
/// The control mask of an `OpFunction`.
pub const FUNCTION_CONTROL: usize = 0;
/// The type of an `OpFunction`.
pub const FUNCTION_TYPE: usize = 1;
/// The function that an `OpFunctionCall` calls.
pub const CALLEE: usize = 0;
/// Where the arguments of an `OpFunctionCall` start.
pub const FIRST_ARGUMENT: usize = 1;
/// What a load, a store, an atomic, an access chain or an `OpImageTexelPointer` goes through.
pub const POINTER: usize = 0;
/// What an `OpStore` writes.
pub const STORED_VALUE: usize = 1;
/// What an `OpCompositeExtract` takes a part of.
pub const COMPOSITE: usize = 0;
/// The condition of an `OpBranchConditional` or `OpSelect`, or the selector of an `OpSwitch`.
pub const CONDITION: usize = 0;
/// Where the cases of an `OpSwitch` start.
pub const FIRST_CASE: usize = 2;
/// The merge block of an `OpLoopMerge` or `OpSelectionMerge`.
pub const MERGE_BLOCK: usize = 0;
/// The continue target of an `OpLoopMerge`.
pub const CONTINUE_TARGET: usize = 1;
/// The import that an extended instruction is from.
pub const SET: usize = 0;
/// Which instruction of its set an extended instruction is.
pub const NUMBER: usize = 1;
/// The variable of a `DebugDeclare`, the value of a `DebugValue`, or the function of a
/// `DebugFunctionDefinition`.
pub const DESCRIBED: usize = 3;
/// The expression of a `DebugDeclare` or `DebugValue`.
pub const EXPRESSION: usize = 4;
/// The `DebugInlinedAt` of a `DebugScope`.
pub const INLINED_AT: usize = 3;
/// The `DebugInlinedAt` that another one goes on to.
pub const OUTER_INLINED_AT: usize = 4;

/// Where the grammar puts the first operand of `op` that is of this `kind`. It is the word only if
/// each operand before it is present and takes one word.
pub fn position_of(op: Op, kind: OperandKind) -> Option<usize> {
    op.info()?.operands().iter().position(|operand| operand.kind == kind)
}
