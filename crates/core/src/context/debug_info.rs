//! The weak references of debug info: it describes code, but never keeps code alive.

use crate::operand::DESCRIBED;
use crate::{At, DebugOp, ExtSet, Id, Inst, IrContext, Op, Section, Use, words};

const VARIABLE_OF_GLOBAL: usize = 9;
const FUNCTION_OF_FUNCTION: usize = 11;

impl IrContext {
    /// Whether the module imports a debug-info set, or once did.
    #[inline]
    #[doc(hidden)]
    pub fn may_have_debug_info(&self) -> bool {
        self.module.may_have_debug_info
    }

    /// Which instruction of a debug-info set `inst` is, if any.
    #[inline]
    pub fn debug_op(&self, inst: Inst) -> Option<DebugOp> {
        self.ext_inst(inst).filter(|it| it.set.is_debug_info()).map(|it| DebugOp(it.number))
    }

    /// Whether `place` only describes the id, and is mended when the id is killed.
    #[inline]
    #[doc(hidden)]
    pub fn is_weak_use(&self, place: Use) -> bool {
        self.module.may_have_debug_info
            && place.operand.is_some_and(|index| self.is_weak_operand(place.inst, index))
    }

    /// [`IrContext::is_weak_use`] for operand word `index` of `inst`.
    #[doc(hidden)]
    pub fn is_weak_operand(&self, inst: Inst, index: usize) -> bool {
        let is_function = || self.def_op(self.id_at(inst, index)) == Op::Function;
        let is_code = || {
            let def = self.def(self.id_at(inst, index));
            def.is_none_or(|def| !self.is_global(def) || self.op(def).is_variable())
        };
        match self.debug_op(inst) {
            Some(DebugOp::Declare | DebugOp::Value) => index >= DESCRIBED && is_code(),
            Some(DebugOp::FunctionDefinition) => index == DESCRIBED,
            Some(DebugOp::GlobalVariable) => index == VARIABLE_OF_GLOBAL && is_code(),
            Some(DebugOp::Function) => {
                index == FUNCTION_OF_FUNCTION
                    && (is_function() || self.def(self.id_at(inst, index)).is_none())
            }
            _ => false,
        }
    }

    /// Makes debug info stop referring to `id`, which was just killed.
    pub(super) fn drop_debug_references(&mut self, id: Id) {
        let weak_uses = |ctx: &Self, id: Id| -> Vec<Use> {
            ctx.uses(id).filter(|it| ctx.is_weak_use(*it)).collect()
        };
        let mut pending = weak_uses(self, id);
        while let Some(place) = pending.pop() {
            if self.block_of(place.inst).is_some() {
                let description = self.result(place.inst);
                self.remove(place.inst);
                self.kill_annotations(description);
                pending.extend(weak_uses(self, description));
            } else if self.is_alive(place.inst) {
                let none = self.debug_info_none(place.inst);
                self.set_use(place, none);
            }
        }
    }

    /// A `DebugInfoNone` that the debug instruction `user` can refer to.
    fn debug_info_none(&mut self, user: Inst) -> Id {
        let (void, import) = (self.result_type(user), self.id_at(user, 0));
        let operands = words![import, DebugOp::InfoNone];
        // Just after the void type, it comes before all debug info.
        let anchor = self.def(void).filter(|def| self.is_global(*def));
        match anchor.and_then(|def| self.next(def)) {
            Some(next) if self.op(next) == Op::ExtInst && self.operands(next) == operands => {
                self.result(next)
            }
            _ => self.emit(
                anchor.map_or(At::Section(Section::Globals), At::After),
                Op::ExtInst,
                void,
                operands,
            ),
        }
    }

    /// Whether the debug instruction `inst` is of the set that has ids for all its numbers.
    #[doc(hidden)]
    pub fn is_shader_debug_info(&self, inst: Inst) -> bool {
        self.ext_inst(inst).is_some_and(|it| it.set == ExtSet::ShaderDebugInfo)
    }
}
