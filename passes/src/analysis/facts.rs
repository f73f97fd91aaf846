//! What the engines need to know about the module as a whole, gathered once.

use super::float_controls::FloatControls;
use super::legality::{Hazards, WideStructs};
use super::workgroup::workgroup_size;
use spirv_opt_core::grammar::AddressingModel;
use spirv_opt_core::{
    BuiltIn, Capability, Decoration, ExecutionModel, Id, IdMap, IrContext, Op, Section, Type,
    Version,
};

bitflags::bitflags! {
    /// What a type is or contains.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Contents: u16 {
        /// An image, sampler or other handle, which no phi or select may choose.
        const HANDLE = 1 << 0;
        /// A pointer that is not an address, which only variable pointers let a phi choose.
        const LOGICAL_POINTER = 1 << 1;
        /// An 8-bit or 16-bit number that the module may load, store and convert, but no more.
        const STORAGE_ONLY = 1 << 2;
        /// A member that is `Volatile`.
        const VOLATILE = 1 << 3;
        /// State that has no value to copy, such as a ray query.
        const STATEFUL = 1 << 4;
        /// An address.
        const ADDRESS = 1 << 5;
        /// A member that is `Coherent`.
        const COHERENT = 1 << 6;
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Facts {
    /// Control flow has to be structured. Otherwise merge instructions are only hints, which say
    /// nothing about where a branch can go.
    pub(crate) structured: bool,
    /// Every pointer is an address, so arithmetic can lead from one part of an object to another.
    pub(crate) physical: bool,
    /// `OpSelect` takes a scalar condition for any composite.
    pub(crate) selects_composites: bool,
    /// A phi may choose between logical pointers.
    variable_pointers: bool,
    /// Other invocations can read and write outputs.
    pub(crate) shared_outputs: bool,
    /// Some stage can move to another subgroup, or some input changes while it runs.
    pub(crate) volatile_builtins: bool,
    /// Something is decorated as the position of a vertex.
    pub(crate) has_positions: bool,
    /// There may be buffer addresses or `Restrict` memory, whose changes SPIRV-Cross can miss.
    pub(crate) has_untracked_memory: bool,
    pub(crate) hazards: Hazards,
    pub(crate) wide_structs: WideStructs,
    /// Some type is [`Contents::STORAGE_ONLY`].
    pub(crate) has_storage_only_types: bool,
    /// That, or there may be other values that no variable can hold: pointers that an extension
    /// makes, or structs with volatile members.
    pub(crate) has_unstorable_values: bool,
    pub(crate) floats: FloatControls,
    /// The invocations of a workgroup along each axis, if that is fixed.
    pub(crate) workgroup_size: Option<[u32; 3]>,
    /// For the types that were declared when this was gathered.
    contents: IdMap<Option<Contents>>,
}

impl Facts {
    pub(crate) fn new(ctx: &IrContext) -> Self {
        let stages: Vec<ExecutionModel> = ctx.entry_points().iter().map(|it| it.model).collect();
        let structured = ctx.has_capability(Capability::Shader);
        let mut floats = FloatControls::new(ctx, !structured);
        let mut has_positions = false;
        let mut has_untracked_memory = ctx.addressing_model() != AddressingModel::Logical;
        for decoration in ctx.section(Section::Annotations).filter_map(|it| ctx.as_decoration(it)) {
            floats = floats.in_module_with(decoration.kind);
            has_untracked_memory |= decoration.kind == Decoration::Restrict;
            has_positions |= decoration.kind == Decoration::BuiltIn
                && decoration.parameters == [BuiltIn::Position.0];
        }
        let mut facts = Self {
            structured,
            physical: matches!(
                ctx.addressing_model(),
                AddressingModel::Physical32 | AddressingModel::Physical64
            ),
            selects_composites: ctx.version() >= Version::new(1, 4),
            variable_pointers: ctx.has_capability(Capability::VariablePointersStorageBuffer),
            shared_outputs: stages.is_empty() || stages.iter().any(|stage| shares_outputs(*stage)),
            volatile_builtins: ctx.has_capability(Capability::RayTracingKHR)
                || ctx.has_capability(Capability::RayTracingNV),
            has_positions,
            has_untracked_memory,
            hazards: Hazards::new(ctx),
            wide_structs: WideStructs::default(),
            has_storage_only_types: false,
            has_unstorable_values: ctx.section(Section::Extensions).next().is_some(),
            floats,
            workgroup_size: workgroup_size(ctx),
            contents: IdMap::new(),
        };
        for inst in ctx.section(Section::Globals).filter(|inst| ctx.op(*inst).is_type()) {
            let ty = ctx.result(inst);
            let contents = facts.contents_of_new(ctx, ty);
            facts.has_storage_only_types |= contents.contains(Contents::STORAGE_ONLY);
            facts.contents[ty] = Some(contents);
            facts.wide_structs.note(ctx, inst);
        }
        facts.has_unstorable_values |= facts.has_storage_only_types || facts.hazards.volatile;
        facts
    }

    /// What `ty` is or contains.
    #[inline]
    pub(crate) fn contents(&self, ctx: &IrContext, ty: Id) -> Contents {
        self.contents[ty].unwrap_or_else(|| self.contents_of_new(ctx, ty))
    }

    /// Whether any instruction that moves data may take and make values of `ty`.
    #[inline]
    pub(crate) fn is_plain_data(&self, ctx: &IrContext, ty: Id) -> bool {
        (Contents::VOLATILE | Contents::COHERENT | Contents::ADDRESS)
            .contains(self.contents(ctx, ty))
    }

    /// Whether `ty` holds a handle or pointer that has to be known without running the code.
    pub(crate) fn must_be_static(&self, ctx: &IrContext, ty: Id) -> bool {
        let contents = self.contents(ctx, ty);
        contents.contains(Contents::HANDLE)
            || (contents.contains(Contents::LOGICAL_POINTER) && !self.variable_pointers)
    }

    fn contents_of_new(&self, ctx: &IrContext, ty: Id) -> Contents {
        let known = |part: Id| self.contents[part].unwrap_or_default();
        let unless = |capability| match ctx.has_capability(capability) {
            true => Contents::empty(),
            false => Contents::STORAGE_ONLY,
        };
        match ctx.ty(ty) {
            Type::Int { width: 8, .. } => unless(Capability::Int8),
            Type::Int { width: 16, .. } => unless(Capability::Int16),
            Type::Float { width: 16 } => unless(Capability::Float16),
            Type::Void | Type::Bool | Type::Int { .. } | Type::Float { .. } => Contents::empty(),
            Type::Pointer { class, .. }
                if self.physical
                    || class == spirv_opt_core::StorageClass::PhysicalStorageBuffer =>
            {
                Contents::ADDRESS
            }
            Type::Pointer { .. } => Contents::LOGICAL_POINTER,
            Type::Struct { members } => {
                let mut all =
                    members.iter().fold(Contents::empty(), |all, it| all | known(Id::new(*it)));
                for decoration in ctx.decorations(ty).take_while(|_| self.hazards.volatile) {
                    match decoration.kind {
                        Decoration::Volatile => all |= Contents::VOLATILE,
                        Decoration::Coherent => all |= Contents::COHERENT,
                        _ => {}
                    }
                }
                all
            }
            _ => match (ctx.def_op(ty), ctx.part_type(ty, 0).some()) {
                (_, Some(part)) => known(part),
                (Op::TypeFloat, _) => Contents::empty(),
                (Op::TypeTensorLayoutNV | Op::TypeTensorViewNV, _) => Contents::empty(),
                (Op::TypeRayQueryKHR | Op::TypeHitObjectNV | Op::TypeHitObjectEXT, _) => {
                    Contents::STATEFUL
                }
                _ if self.structured => Contents::HANDLE,
                _ => Contents::ADDRESS,
            },
        }
    }
}

fn shares_outputs(stage: ExecutionModel) -> bool {
    !matches!(
        stage,
        ExecutionModel::Vertex
            | ExecutionModel::TessellationEvaluation
            | ExecutionModel::Geometry
            | ExecutionModel::Fragment
            | ExecutionModel::GLCompute
    )
}
