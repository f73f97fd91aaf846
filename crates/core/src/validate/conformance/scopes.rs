//! Scopes and memory semantics.

use super::wants::INT32;
use crate::grammar::{Class, MemoryModel, MemorySemantics, OperandKind, Scope};
use crate::operand::MEMORY_MODEL;
use crate::validate::Client;
use crate::validate::essential::synchronization::ORDERINGS;
use crate::validate::report::About;
use crate::validate::stages::{Limit, Stages, stages};
use crate::validate::{Check, Current, Sweep, ViolationKind};
use crate::{Capability, Id, Op, Section};

const SHARING: Stages = stages!(WITH_WORKGROUPS | TESS_CONTROL);
const WORKGROUP_EXECUTION: Limit =
    Limit::only(SHARING, "the execution scope Workgroup needs workgroups").vuid("None-04637");
const WORKGROUP_MEMORY: Limit =
    Limit::only(SHARING, "the memory scope Workgroup needs workgroups").vuid("None-07321");
const PATCH_MEMORY: Limit = Limit::never(
    Stages::TESS_CONTROL,
    "in tessellation, the memory scope Workgroup needs the Vulkan memory model",
)
.vuid("ExecutionModel-07320");
const SHADER_CALL: Limit =
    Limit::only(Stages::RAY, "the scope ShaderCallKHR is for ray tracing").vuid("None-04640");
const WIDE_BARRIER: Limit = Limit::only(
    stages!(WITH_WORKGROUPS | TESS_CONTROL | KERNEL | CALLABLE),
    "without workgroups, a barrier can only wait for the subgroup",
)
.vuid("OpControlBarrier-04682");

const ACQUIRING: MemorySemantics = MemorySemantics::Acquire.with(MemorySemantics::AcquireRelease);
const RELEASING: MemorySemantics = MemorySemantics::Release.with(MemorySemantics::AcquireRelease);
/// The kinds of memory that Vulkan has.
const VULKAN_MEMORY: MemorySemantics = MemorySemantics::UniformMemory
    .with(MemorySemantics::WorkgroupMemory)
    .with(MemorySemantics::ImageMemory)
    .with(MemorySemantics::OutputMemory);
const OF_VULKAN_MODEL: MemorySemantics = MemorySemantics::MakeAvailable
    .with(MemorySemantics::MakeVisible)
    .with(MemorySemantics::OutputMemory)
    .with(MemorySemantics::Volatile);

impl<'a> Sweep<'a> {
    /// The value of a scope, unless it is computed.
    pub(crate) fn scope_value(&self, it: &Current<'a>, id: Id) -> Check<Option<Scope>> {
        self.expect(it, id, &INT32)?;
        let value = self.selector(id)?;
        if let Some(value) = value {
            require!(OperandKind::Scope.enumerant(value).is_some(), "{value} is not a scope");
        }
        Ok(value.map(Scope))
    }

    pub(crate) fn execution_scope(&mut self, it: &Current<'a>, id: Id) -> Check {
        let Some(scope) = self.scope_value(it, id)? else { return Ok(()) };
        let is_subgroup_operation =
            (Op::GroupNonUniformElect..=Op::GroupNonUniformQuadSwap).contains(&it.op);
        let is_rotation = it.op == Op::GroupNonUniformRotateKHR;
        if let Client::Vulkan(minor) = self.client {
            require!(
                scope == Scope::Subgroup || minor == 0 || !(is_subgroup_operation || is_rotation),
                vuid = "None-04642",
                "in Vulkan, the scope of a group operation must be Subgroup"
            );
            if it.op == Op::ControlBarrier && scope != Scope::Subgroup {
                self.usage.limit(WIDE_BARRIER, it.inst);
            } else if scope == Scope::Workgroup && it.op != Op::DecorateId {
                self.usage.limit(WORKGROUP_EXECUTION, it.inst);
            }
            let is_split = matches!(it.op, Op::ControlBarrierArriveEXT | Op::ControlBarrierWaitEXT);
            require!(
                matches!(scope, Scope::Workgroup | Scope::Subgroup),
                vuid = if is_split { "OpControlBarrierArriveEXT-13553" } else { "None-04636" },
                "in Vulkan, an execution scope is Workgroup or Subgroup"
            );
        }
        require!(!is_subgroup_operation || scope == Scope::Subgroup, "the scope must be Subgroup");
        require!(
            !is_rotation || matches!(scope, Scope::Workgroup | Scope::Subgroup),
            "the scope must be Workgroup or Subgroup"
        );
        Ok(())
    }

    pub(crate) fn memory_scope(&mut self, it: &Current<'a>, id: Id) -> Check {
        self.check_memory_scope(it, id).about(ViolationKind::Synchronization)
    }

    fn check_memory_scope(&mut self, it: &Current<'a>, id: Id) -> Check {
        let Some(scope) = self.scope_value(it, id)? else { return Ok(()) };
        match scope {
            Scope::QueueFamily => {
                self.expect_capability(Capability::VulkanMemoryModel, "the scope QueueFamily")?;
            }
            Scope::Device if self.features.has(Capability::VulkanMemoryModel) => {
                self.expect_capability(
                    Capability::VulkanMemoryModelDeviceScope,
                    "the scope Device",
                )?;
            }
            _ => {}
        }
        let Client::Vulkan(minor) = self.client else { return Ok(()) };
        match scope {
            Scope::CrossDevice => reject!(vuid = "None-04638", "Vulkan has no scope CrossDevice"),
            Scope::Subgroup => require!(
                minor > 0
                    || self.features.has_any(&[
                        Capability::SubgroupBallotKHR,
                        Capability::SubgroupVoteKHR,
                        Capability::GroupNonUniformPartitionedEXT
                    ]),
                vuid = "SubgroupVoteKHR-07951",
                "in Vulkan 1.0, the memory scope Subgroup needs a subgroup capability"
            ),
            Scope::ShaderCallKHR => self.usage.limit(SHADER_CALL, it.inst),
            Scope::Workgroup => {
                self.usage.limit(WORKGROUP_MEMORY, it.inst);
                let mut section = self.ctx.section(Section::MemoryModel);
                if section
                    .any(|it| self.ctx.id_at(it, MEMORY_MODEL).get() == MemoryModel::GLSL450.0)
                {
                    self.usage.limit(PATCH_MEMORY, it.inst);
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Checks the memory semantics `id`, which go with the memory scope `scope`.
    pub(crate) fn memory_semantics(&self, it: &Current<'a>, id: Id, scope: Id) -> Check {
        let Some(semantics) = self.selector(id)?.map(MemorySemantics) else { return Ok(()) };
        if semantics.has(MemorySemantics::UniformMemory) {
            self.expect_capability(Capability::Shader, "UniformMemory")?;
        }
        if semantics.has(OF_VULKAN_MODEL) {
            self.expect_capability(Capability::VulkanMemoryModel, "a bit of the semantics")?;
        }
        require!(
            semantics.within(ORDERINGS).0.count_ones() <= 1,
            vuid = "MemorySemantics-10865",
            "the semantics {id} have more than one ordering"
        );
        let is_sequential = semantics.has(MemorySemantics::SequentiallyConsistent);
        require!(
            !(is_sequential && self.has_vulkan_semantics()),
            vuid = "MemorySemantics-10866",
            "Vulkan does not have SequentiallyConsistent"
        );
        self.order_fits_instruction(it, semantics)?;
        require!(
            !semantics.has(MemorySemantics::MakeAvailable) || semantics.has(RELEASING),
            vuid = "MemorySemantics-10872",
            "MakeAvailable needs a release"
        );
        require!(
            !semantics.has(MemorySemantics::MakeVisible) || semantics.has(ACQUIRING),
            vuid = "MemorySemantics-10873",
            "MakeVisible needs an acquire"
        );
        require!(
            !semantics.has(MemorySemantics::Volatile) || it.op.class() == Class::Atomic,
            vuid = "MemorySemantics-13551",
            "a barrier cannot be Volatile"
        );
        if self.has_vulkan_semantics() {
            self.vulkan_semantics(it, semantics, scope)
        } else {
            Ok(())
        }
    }

    /// Vulkan's memory model brings Vulkan's rules for memory semantics into any environment.
    fn has_vulkan_semantics(&self) -> bool {
        self.client.is_vulkan() || self.features.has(Capability::VulkanMemoryModel)
    }

    fn order_fits_instruction(&self, it: &Current<'a>, semantics: MemorySemantics) -> Check {
        let (forbidden, vuid) = match it.op {
            Op::AtomicStore | Op::AtomicFlagClear => (ACQUIRING, "MemorySemantics-10867"),
            Op::AtomicLoad => (RELEASING, "MemorySemantics-10868"),
            Op::ControlBarrierArriveEXT if self.has_vulkan_semantics() => {
                (ACQUIRING, "MemorySemantics-13556")
            }
            Op::ControlBarrierWaitEXT if self.has_vulkan_semantics() => {
                (RELEASING, "MemorySemantics-13557")
            }
            _ => return Ok(()),
        };
        let verb = if forbidden == ACQUIRING { "acquire" } else { "release" };
        require!(!semantics.has(forbidden), vuid = vuid, "{} cannot {verb}", it.op);
        Ok(())
    }

    fn vulkan_semantics(&self, it: &Current<'a>, semantics: MemorySemantics, scope: Id) -> Check {
        if semantics.has(ORDERINGS) {
            require!(
                self.ctx.constant_u32(scope) != Some(Scope::Invocation.0),
                vuid = "None-04641",
                "in Vulkan, the memory scope Invocation takes no ordering"
            );
            require!(
                semantics.has(VULKAN_MEMORY),
                vuid = "MemorySemantics-10870",
                "in Vulkan, an ordering needs a kind of memory to order"
            );
        } else {
            require!(
                it.op != Op::MemoryBarrier,
                vuid = "MemorySemantics-10869",
                "in Vulkan, a memory barrier needs an ordering"
            );
            require!(
                !semantics.has(VULKAN_MEMORY),
                vuid = "MemorySemantics-10871",
                "in Vulkan, a kind of memory needs an ordering"
            );
        }
        Ok(())
    }

    /// Checks the semantics of a failed comparison against those of a successful one.
    pub(crate) fn unequal_semantics(&self, equal: Id, unequal: Id) -> Check {
        let value = |id| self.ctx.constant_u32(id).map(MemorySemantics);
        let Some(unequal) = value(unequal) else { return Ok(()) };
        require!(
            !unequal.has(RELEASING),
            vuid = "UnequalMemorySemantics-10875",
            "a failed comparison writes nothing, so it cannot release"
        );
        let Some(equal) = value(equal) else { return Ok(()) };
        let is_sequential = |it: MemorySemantics| it.has(MemorySemantics::SequentiallyConsistent);
        require!(
            is_sequential(equal)
                || (!is_sequential(unequal) && (equal.has(ACQUIRING) || !unequal.has(ACQUIRING))),
            vuid = "UnequalMemorySemantics-10876",
            "a failed comparison cannot be ordered more strongly than a successful one"
        );
        if self.has_vulkan_semantics() {
            let added = unequal.without(equal);
            require!(
                !added.has(VULKAN_MEMORY),
                vuid = "UnequalMemorySemantics-10877",
                "a failed comparison cannot order more kinds of memory than a successful one"
            );
            require!(
                !added.has(MemorySemantics::MakeVisible),
                vuid = "UnequalMemorySemantics-10878",
                "a failed comparison can make memory visible only if a successful one does"
            );
        }
        require!(
            equal.has(MemorySemantics::Volatile) == unequal.has(MemorySemantics::Volatile),
            vuid = "UnequalMemorySemantics-10879",
            "both semantics must be Volatile, or neither"
        );
        Ok(())
    }
}
