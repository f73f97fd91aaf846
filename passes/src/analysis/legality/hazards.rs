//! The rare features of a module that make an instruction do more than its opcode says.
//!
//! Most modules have none, and each question about them then takes one test.

use super::decorations::{Role, role};
use super::memory::{WideStructs, is_declared_unwritable};
use crate::analysis::types::{element_of, is_decorated_within};
use spirv_opt_core::{Capability, Decoration, Id, IdSet, IrContext, Op, Section, StorageClass};

#[derive(Clone, Debug, Default)]
pub(crate) struct Hazards {
    pub(super) any: bool,
    /// One of them concerns instructions that touch no memory.
    pub(super) on_values: bool,
    /// Something is decorated `Volatile` or `Coherent`.
    pub(crate) volatile: bool,
    /// That includes memory of the invocation's own.
    pub(super) volatile_locals: bool,
    pub(super) unknown_decorations: bool,
    /// Accesses can have operands that order them.
    pub(super) memory_model: bool,
    /// There is a type whose arithmetic all invocations do together.
    pub(super) tangled_types: bool,
    /// The resources that can be written through another variable.
    pub(super) aliased: IdSet,
    /// There is such a resource, or such a parameter.
    pub(super) has_aliased: bool,
}

impl Hazards {
    pub(crate) fn new(ctx: &IrContext) -> Self {
        let mut hazards = Self::default();
        let mut declares_aliases = false;
        for decoration in ctx.section(Section::Annotations).filter_map(|it| ctx.as_decoration(it)) {
            if decoration.kind == Decoration::Aliased {
                declares_aliases = true;
                // A parameter can say so too.
                hazards.has_aliased |=
                    ctx.storage_class_of(decoration.target) == Some(StorageClass::UniformConstant);
            }
            match role(decoration.kind) {
                Role::Volatility => {
                    hazards.volatile = true;
                    hazards.volatile_locals |= decoration.kind == Decoration::Volatile
                        && may_be_local(ctx, decoration.target);
                }
                Role::Unknown => hazards.unknown_decorations = true,
                _ => {}
            }
        }
        for capability in ctx.capabilities() {
            match capability {
                Capability::VulkanMemoryModel | Capability::VulkanMemoryModelDeviceScope => {
                    hazards.memory_model = true
                }
                Capability::Shader => {}
                _ => hazards.tangled_types |= implies_cooperative_matrices(capability),
            }
        }
        hazards.find_aliased(ctx, declares_aliases);
        hazards.on_values = hazards.unknown_decorations || hazards.tangled_types;
        hazards.any =
            hazards.on_values || hazards.volatile || hazards.memory_model || hazards.has_aliased;
        hazards
    }

    /// Variables at one set and binding are one resource, whether or not they say so.
    fn find_aliased(&mut self, ctx: &IrContext, declares_aliases: bool) {
        let mut bound = Vec::new();
        for variable in ctx.global_variables() {
            if declares_aliases && is_decorated_within(ctx, variable, Decoration::Aliased) {
                self.has_aliased |= self.aliased.insert(variable);
            }
            if let Some(binding) = ctx.decoration_value(variable, Decoration::Binding) {
                let set = ctx.decoration_value(variable, Decoration::DescriptorSet).unwrap_or(0);
                bound.push(((set, binding), variable));
            }
        }
        bound.sort_unstable();
        for sharing in bound.chunk_by(|a, b| a.0 == b.0).filter(|it| it.len() > 1) {
            if sharing.iter().any(|it| can_write_through(ctx, it.1)) {
                self.aliased.extend(sharing.iter().map(|it| it.1));
                self.has_aliased = true;
            }
        }
    }
}

/// Whether `target` is, or could be the type of, a `Function` or `Private` variable.
fn may_be_local(ctx: &IrContext, target: Id) -> bool {
    match ctx.storage_class_of(target) {
        Some(class) => matches!(class, StorageClass::Function | StorageClass::Private),
        None => ![Decoration::Block, Decoration::BufferBlock]
            .iter()
            .any(|it| ctx.has_decoration(target, *it)),
    }
}

fn implies_cooperative_matrices(capability: Capability) -> bool {
    let is_one = |it: &Capability| {
        matches!(*it, Capability::CooperativeMatrixKHR | Capability::CooperativeMatrixNV)
    };
    is_one(&capability)
        || capability.info().is_some_and(|info| info.capabilities().iter().any(is_one))
}

fn can_write_through(ctx: &IrContext, resource: Id) -> bool {
    let element = element_of(ctx, resource);
    let is_writable_kind = match (ctx.storage_class_of(resource), ctx.def_op(element)) {
        (Some(StorageClass::Uniform), _) => !ctx.has_decoration(element, Decoration::Block),
        (_, Op::TypeSampler | Op::TypeSampledImage | Op::TypeAccelerationStructureKHR) => false,
        _ => spirv_opt_core::ImageType::new(ctx, element).is_none_or(|image| image.may_be_storage),
    };
    is_writable_kind && !is_declared_unwritable(ctx, &WideStructs::default(), resource)
}
