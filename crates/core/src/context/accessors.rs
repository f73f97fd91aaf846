//! Single operands by name, for code that knows which instruction it has.

use crate::grammar::{FunctionControl, LoopControl, MemoryAccess, SelectionControl};
use crate::operand::{CALLEE, CONDITION, FUNCTION_CONTROL, POINTER, STORED_VALUE};
use crate::{Id, Inst, IrContext, Merge, View};

#[doc(hidden)]
impl IrContext {
    /// What a load, store, atomic, access chain or `OpImageTexelPointer` goes through.
    #[inline]
    pub fn pointer(&self, access: Inst) -> Id {
        self.id_at(access, POINTER)
    }

    /// What `store` writes.
    #[inline]
    pub fn stored_value(&self, store: Inst) -> Id {
        self.id_at(store, STORED_VALUE)
    }

    /// The first memory-access mask of a load, store or `OpCopyMemory`.
    #[inline]
    pub fn memory_access(&self, inst: Inst) -> MemoryAccess {
        match self.view(inst) {
            View::Load { access, .. }
            | View::Store { access, .. }
            | View::CopyMemory { access, .. } => MemoryAccess(access.first().copied().unwrap_or(0)),
            _ => MemoryAccess::None,
        }
    }

    /// The condition of a conditional branch or select, or the selector of a switch.
    #[inline]
    pub fn condition(&self, choice: Inst) -> Id {
        self.id_at(choice, CONDITION)
    }

    /// The function that `call` calls.
    #[inline]
    pub fn callee(&self, call: Inst) -> Id {
        self.id_at(call, CALLEE)
    }

    /// Each argument of `call`, with the parameter that receives it.
    pub fn passed_arguments(&self, call: Inst) -> impl Iterator<Item = (Id, Id)> {
        self.id_operands(call).skip(1).zip(self.parameters(self.callee(call)))
    }

    /// What the terminator `end` gives back, if it is a return with a value.
    #[inline]
    pub fn returned_value(&self, end: Inst) -> Option<Id> {
        self.id_operands(end).next().filter(|_| self.op(end).is_return())
    }

    /// The control mask of `function`.
    #[inline]
    pub fn function_control(&self, function: Id) -> FunctionControl {
        FunctionControl(self.def_operands(function).get(FUNCTION_CONTROL).copied().unwrap_or(0))
    }
}

#[doc(hidden)]
impl Merge {
    /// Its control mask, if it is that of a loop.
    pub fn loop_control(self) -> LoopControl {
        LoopControl(self.control)
    }

    /// Its control mask, if it is that of a selection.
    pub fn selection_control(self) -> SelectionControl {
        SelectionControl(self.control)
    }
}
