//! The rules that no pass relies on. The optimizer only warns about an input that breaks one.
//!
//! They see an instruction after it has kept the essential rules, and may rely on that for its own
//! operands. Any other instruction may be broken. A fault here never ends the sweep.

#[macro_use]
mod wants;

mod accesses;
mod atomics;
mod chains;
mod constants;
mod contents;
mod cooperative;
mod debug_info;
mod decorations;
mod dot_products;
mod graphs;
mod groups;
mod image_operands;
mod image_types;
mod images;
mod interfaces;
mod marks;
mod modes;
mod numbers;
mod opencl;
mod operations;
mod preamble;
mod rays;
mod reflection;
mod scopes;
mod storage;
mod tensors;
mod types;
mod variable_pointers;
mod variables;
mod vulkan;

use super::essential::order::is_from_extension;
use super::facts::{Kind, Traits};
use super::report::About;
use super::{Check, Current, Sweep, ViolationKind, ids_of};
use crate::grammar::Class;
use crate::{Capability, Decoration, ExtSet, Id, IdMap, IdSet, Inst, Op};
use rustc_hash::{FxHashMap, FxHashSet};

/// What conformance rules remember.
#[derive(Default)]
pub(crate) struct Notes<'a> {
    marks: marks::Index<'a>,
    contents: IdMap<contents::Contents>,
    /// The innermost element of each array type, and the pointer that an access chain starts from.
    roots: IdMap<Id>,
    /// The version in the name of each imported set.
    set_versions: FxHashMap<Id, u32>,
    sources: debug_info::Sources,
    /// The `GraphConstantID`s so far.
    graph_constants: FxHashSet<u32>,
    layouts: vulkan::block_layout::Layouts,
    /// How many variables there are so far.
    globals: usize,
    local_variables: usize,
    /// Each `OpSetMeshOutputsEXT`.
    mesh_outputs: Vec<Inst>,
    /// In Vulkan, the variables that mesh shaders use.
    mesh_variables: IdSet,
    forward_pointers: FxHashSet<Id>,
}

impl<'a> Sweep<'a> {
    /// An instruction among the types, constants and module-scope variables.
    #[inline]
    pub(crate) fn conform_global(&mut self, it: &Current<'a>) {
        let outcome = match (it.op, it.op.class()) {
            (Op::ConstantComposite | Op::SpecConstantComposite, _)
                if self.client.is_vulkan() && self.marks(it.result).has(Decoration::BuiltIn) =>
            {
                return self.mark(it.result, Traits::TRACKED);
            }
            (Op::Constant | Op::Line | Op::NoLine, _) => return,
            (Op::Variable | Op::UntypedVariableKHR, _) => return self.conform_variable(it),
            (Op::ExtInst | Op::ExtInstWithForwardRefsKHR, _) => self.extended_rules(it),
            (Op::TypeForwardPointer, _) | (_, Class::Type) => {
                self.gather_contents(it);
                self.conform_type(it)
            }
            _ => self.conform_constant(it),
        };
        self.note(it.inst, outcome);
    }

    /// An instruction in a block. `traits` are those of its result and operands.
    #[inline(always)]
    pub(crate) fn conform(&mut self, it: &Current<'a>, traits: Traits) {
        let outcome = match it.op.class() {
            _ if !self.is_thorough() => return,
            _ if traits.contains(Traits::EXOTIC) => self.conform_exotic(it),
            Class::Composite | Class::Arithmetic | Class::Relational
                if it.op <= Op::Phi && !(it.op == Op::CopyObject && self.client.is_vulkan()) =>
            {
                return;
            }
            _ => self.conform_operation(it),
        };
        self.note(it.inst, outcome);
    }

    #[inline]
    pub(crate) fn conform_extended(&mut self, it: &Current<'a>) {
        if self.is_thorough() {
            let outcome = self.extended_rules(it);
            self.note(it.inst, outcome);
        }
    }

    fn extended_rules(&mut self, it: &Current<'a>) -> Check {
        let Some(extended) = self.ctx.ext_inst(it.inst) else { return Ok(()) };
        require!(
            it.op == Op::ExtInst
                || self.features.has(Capability::GraphARM)
                || self.declared.forward_references.last().is_some_and(|last| last.0 == it.inst),
            "this form is only for an instruction that refers forward"
        );
        match extended.set {
            ExtSet::Glsl => self.conform_glsl(it, extended),
            ExtSet::OpenCl => self.conform_opencl(it, extended),
            ExtSet::OpenClDebugInfo | ExtSet::ShaderDebugInfo => {
                self.conform_debug_info(it, extended).about(ViolationKind::DebugInfo)
            }
            ExtSet::ClspvReflection => {
                self.conform_reflection(it, extended).about(ViolationKind::DebugInfo)
            }
            ExtSet::GraphDebugInfo => {
                self.conform_graph_debug_info(it, extended).about(ViolationKind::DebugInfo)
            }
            ExtSet::DebugPrintf => {
                let [format] = ids_of(extended.arguments);
                require!(self.op_of(format) == Op::String, "the format must be an OpString");
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// The rules that need the whole module.
    pub(crate) fn conform_module(&mut self) {
        self.conform_decorations();
        if self.client.is_vulkan() {
            self.conform_built_ins();
        }
        self.conform_variable_uses();
        if !self.features.has(Capability::SpecConditionalINTEL) {
            self.conform_modes();
            self.conform_mesh_outputs();
            self.conform_interfaces();
        }
        if self.features.has(Capability::VariablePointersStorageBuffer)
            && self.features.restricts_pointers
        {
            self.conform_variable_pointers();
        }
        if self.features.has(Capability::GraphARM) {
            self.conform_graphs();
        }
    }

    /// Records the outcome of a rule about the module as a whole.
    fn note_for_module(&mut self, outcome: Check) {
        if let Err(fault) = outcome {
            self.record_inessential(fault);
        }
    }

    fn expect_capability(&self, capability: Capability, what: &str) -> Check {
        let check = || {
            require!(self.features.has(capability), "{what} needs the capability {capability}");
            Ok(())
        };
        check().about(ViolationKind::Feature)
    }

    /// The value of an integer constant that specialization cannot change.
    fn integer(&self, id: Id) -> Option<u64> {
        self.ctx.constant_bits(id).filter(|_| self.shape(id).kind == Kind::Int)
    }

    /// The first `N` operands of the instruction that defines `id`.
    fn operands_of<const N: usize>(&self, id: Id) -> [Id; N] {
        ids_of(self.ctx.def_operands(id))
    }

    /// Checks where extension instructions name functions, which the essential rules let them do.
    fn function_operands(&self, it: &Current<'a>) -> Check {
        let takes_function = matches!(
            it.op,
            Op::CooperativeMatrixPerElementOpEXT
                | Op::CooperativeMatrixReduceEXT
                | Op::CooperativeMatrixLoadTensorNV
                | Op::ConstantFunctionPointerINTEL
                | Op::TaskSequenceCreateALTERA
        );
        if is_from_extension(it.op) && !takes_function {
            for id in self.ctx.id_operands(it.inst) {
                require!(self.ctx.def_op(id) != Op::Function, "{id} is not a value");
            }
        }
        Ok(())
    }

    /// Runs a conformance rule of some `kind` about `inst`, and records its fault.
    #[inline]
    fn note_rule(
        &mut self,
        inst: Inst,
        kind: ViolationKind,
        rule: impl FnOnce(&mut Self) -> Check,
    ) {
        let outcome = rule(self).about(kind);
        self.note(inst, outcome);
    }
}
