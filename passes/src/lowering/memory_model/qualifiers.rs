//! Which pointers and images lead to memory that is decorated `Coherent` or `Volatile`.
//!
//! Qualifiers flow from variables, parameters and members to whatever may refer to the same memory.
//! Too many only cost speed, so every doubt adds them.

use rustc_hash::FxHashMap;
use spirv_opt_core::operand::FORWARD_POINTER;
use spirv_opt_core::{
    AccessChain, Decoration, Id, IdMap, IdSet, Inst, IrContext, Op, Section, StorageClass, View,
};
use std::ops::BitOr;

/// The decorations that the Vulkan memory model replaces.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Qualifiers {
    pub(super) coherent: bool,
    pub(super) volatile: bool,
}

impl Qualifiers {
    pub(super) fn of_decoration(kind: Decoration) -> Self {
        Self { coherent: kind == Decoration::Coherent, volatile: kind == Decoration::Volatile }
    }

    pub(super) fn any(self) -> bool {
        self.coherent || self.volatile
    }
}

impl BitOr for Qualifiers {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self { coherent: self.coherent | other.coherent, volatile: self.volatile | other.volatile }
    }
}

/// The qualifiers of every value and type of a module.
#[derive(Default)]
pub(super) struct Flow {
    /// For a value, those of the memory it refers to. For a type, those of members at any depth.
    qualifiers: IdMap<Qualifiers>,
    members: FxHashMap<(Id, u32), Qualifiers>,
    /// The types that are or hold a pointer or an image.
    handles: IdSet,
    /// For each id, those that get its qualifiers too.
    edges: IdMap<Vec<Id>>,
    /// The ids that have gained a qualifier and not yet passed it on.
    pending: Vec<Id>,
}

impl Flow {
    pub(super) fn new(ctx: &IrContext) -> Self {
        let mut flow = Self::default();
        for inst in ctx.section(Section::Globals) {
            flow.declare(ctx, inst);
        }
        for inst in ctx.functions().flat_map(|function| ctx.body(function)) {
            flow.declare(ctx, inst);
            flow.connect(ctx, inst);
        }
        while let Some(source) = flow.pending.pop() {
            for target in flow.edges[source].clone() {
                flow.add(target, flow.qualifiers[source]);
            }
        }
        flow
    }

    pub(super) fn of(&self, id: Id) -> Qualifiers {
        self.qualifiers[id]
    }

    /// Whether values of `ty` refer to other memory.
    pub(super) fn is_handle(&self, ty: Id) -> bool {
        self.handles.contains(ty)
    }

    fn add(&mut self, id: Id, qualifiers: Qualifiers) {
        let joined = self.qualifiers[id] | qualifiers;
        if joined != self.qualifiers[id] {
            self.qualifiers[id] = joined;
            self.pending.push(id);
        }
    }

    fn declare(&mut self, ctx: &IrContext, inst: Inst) {
        let id = ctx.result(inst);
        for decoration in ctx.decorations(id) {
            let qualifiers = Qualifiers::of_decoration(decoration.kind);
            self.add(id, qualifiers);
            if let Some(member) = decoration.member.filter(|_| qualifiers.any()) {
                let known = self.members.entry((id, member)).or_default();
                *known = *known | qualifiers;
            }
        }
        match ctx.op(inst) {
            Op::TypePointer | Op::TypeUntypedPointerKHR | Op::TypeImage | Op::TypeSampledImage => {
                self.handles.insert(id);
            }
            Op::TypeForwardPointer => _ = self.handles.insert(ctx.id_at(inst, FORWARD_POINTER)),
            Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray => {
                for part in ctx.id_operands(inst) {
                    self.add(id, self.qualifiers[part]);
                    self.handles.extend(self.is_handle(part).then_some(id));
                }
            }
            _ => {}
        }
    }

    fn connect(&mut self, ctx: &IrContext, inst: Inst) {
        let result = ctx.result(inst);
        for step in AccessChain::new(ctx, inst).into_iter().flat_map(|chain| chain.steps(ctx)) {
            let member = ctx.constant_u32(step.index).map(|index| (step.composite, index));
            let qualifiers = member.and_then(|member| self.members.get(&member).copied());
            self.add(result, qualifiers.unwrap_or_default());
        }
        match ctx.view(inst) {
            View::Store { pointer, value, .. } => self.link(ctx, value, pointer),
            View::CopyMemory { target, source, .. } if self.is_handle(ctx.pointee_of(source)) => {
                self.link(ctx, source, target);
            }
            View::Call { callee, .. } => {
                for (argument, parameter) in ctx.passed_arguments(inst) {
                    self.link(ctx, argument, parameter);
                }
                self.link(ctx, callee, result);
            }
            _ if ctx.op(inst) == Op::ReturnValue => {
                let [value] = ctx.ids(inst);
                self.link(ctx, value, ctx.function_of(inst).unwrap_or_default());
            }
            _ if self.is_handle(ctx.result_type(inst)) => {
                ctx.id_operands(inst).for_each(|operand| self.link(ctx, operand, result));
            }
            _ => {}
        }
    }

    fn link(&mut self, ctx: &IrContext, source: Id, target: Id) {
        if !self.is_handle(ctx.type_of(source)) {
            return;
        }
        self.edges[source].push(target);
        // What is stored through one pointer to a variable can be loaded through any other.
        let class = ctx.storage_class_of(source);
        if matches!(class, Some(StorageClass::Function | StorageClass::Private))
            && self.is_handle(ctx.pointee_of(source))
        {
            self.edges[target].push(source);
        }
    }
}
