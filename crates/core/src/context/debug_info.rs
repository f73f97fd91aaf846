//! The weak references of debug info: it describes code, but never keeps code alive.

use crate::operand::{DESCRIBED, EXPRESSION, NUMBER};
use crate::{At, DebugOp, ExtSet, Id, Inst, IrContext, Op, Section, Type, Use, words};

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
    #[inline(always)]
    pub fn debug_op(&self, inst: Inst) -> Option<DebugOp> {
        let is_candidate = self.module.may_have_debug_info && self.op(inst).is_ext_inst();
        if is_candidate { self.debug_op_of_extended(inst) } else { None }
    }

    #[inline]
    fn debug_op_of_extended(&self, inst: Inst) -> Option<DebugOp> {
        self.ext_inst(inst).filter(|it| it.set.is_debug_info()).map(|it| DebugOp(it.number))
    }

    /// Whether `place` only describes the id, and is repaired when the id is killed.
    #[inline]
    #[doc(hidden)]
    pub fn is_weak_use(&self, place: Use) -> bool {
        self.module.may_have_debug_info
            && self.op(place.inst).is_ext_inst()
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

    /// Makes debug info stop referring to `id`, which had the type `ty` and was just killed.
    pub(super) fn drop_debug_references(&mut self, id: Id, ty: Id) {
        let weak_uses = |ctx: &Self, id: Id| -> Vec<Use> {
            ctx.uses(id).filter(|it| ctx.is_weak_use(*it)).collect()
        };
        let mut pending = weak_uses(self, id);
        while let Some(place) = pending.pop() {
            if !self.is_alive(place.inst) {
                continue;
            }
            if self.is_global(place.inst) {
                let none = self.debug_info_none(place.inst);
                self.set_use(place, none);
            } else if place.operand == Some(DESCRIBED) && self.is_assignment(place.inst, ty) {
                self.make_unavailable(place.inst, ty);
            } else {
                let description = self.result(place.inst);
                self.remove(place.inst);
                self.kill_annotations(description);
                pending.extend(weak_uses(self, description));
            }
        }
    }

    /// Makes a `DebugValue` say that its variable is unavailable: without it, a debugger would go
    /// on showing an older value. Any other description is killed.
    #[doc(hidden)]
    pub fn withdraw_description(&mut self, description: Inst) {
        let ty = self.type_of(self.id_at(description, DESCRIBED));
        if self.is_assignment(description, ty) {
            self.make_unavailable(description, ty);
        } else {
            self.kill_inst(description);
        }
    }

    /// Whether `inst`, which describes a `ty`, gives its variable a value rather than a home.
    fn is_assignment(&self, inst: Inst, ty: Id) -> bool {
        let is_home = || {
            matches!(self.ty(ty), Type::Pointer { .. })
                && self.def_operands(self.id_at(inst, EXPRESSION)).len() > NUMBER + 1
        };
        self.debug_op(inst) == Some(DebugOp::Value) && self.block_of(inst).is_some() && !is_home()
    }

    fn make_unavailable(&mut self, assignment: Inst, ty: Id) {
        let ty = if self.can_be_undefined(ty) { ty } else { self.int_type(32, false) };
        let nothing = self.undef(ty);
        self.set_operand(assignment, DESCRIBED, nothing);
    }

    /// Whether an `OpUndef` of `ty` is plainly valid, whatever the module's capabilities.
    fn can_be_undefined(&self, ty: Id) -> bool {
        const MAX_TYPES: usize = 256;
        let mut pending = vec![ty];
        for _ in 0..MAX_TYPES {
            match pending.pop().map(|ty| self.ty(ty)) {
                None => return true,
                Some(Type::Bool | Type::Int { width: 32.., .. } | Type::Float { width: 32.. }) => {}
                Some(
                    Type::Vector { component: part, .. }
                    | Type::Matrix { column: part, .. }
                    | Type::Array { element: part, .. },
                ) => pending.push(part),
                Some(Type::Struct { members }) if members.len() < MAX_TYPES => {
                    pending.extend(members.iter().map(|member| Id::new(*member)));
                }
                Some(_) => break,
            }
        }
        false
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
