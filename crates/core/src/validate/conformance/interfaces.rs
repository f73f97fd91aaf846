//! The variables that an entry point lists.

use super::contents::Contents;
use super::variables::Variable;
use crate::validate::stages::{Entry, Stages};
use crate::validate::{Check, Sweep, ViolationKind, each_id};
use crate::{Capability, Decoration, Id, StorageClass};
use smallvec::SmallVec;

/// The storage classes in which an entry point lists at most one variable, whether that is so only
/// in Vulkan, and the VUID.
const SINGLE: &[(StorageClass, bool, &str)] = &[
    (StorageClass::TaskPayloadWorkgroupEXT, false, ""),
    (StorageClass::PushConstant, true, "OpVariable-06673"),
    (StorageClass::IncomingRayPayloadKHR, true, "IncomingRayPayloadKHR-04700"),
    (StorageClass::HitAttributeKHR, true, "HitAttributeKHR-04702"),
    (StorageClass::IncomingCallableDataKHR, true, "IncomingCallableDataKHR-04706"),
];

impl<'a> Sweep<'a> {
    pub(crate) fn conform_interfaces(&mut self) {
        for index in 0..self.entries.all.len() {
            let entry = self.entries.all[index];
            self.usage.forget();
            let mut variables: SmallVec<[Variable; 16]> = SmallVec::new();
            for id in each_id(entry.name_and_interface(self.ctx).1) {
                if self.usage.is_new(id) {
                    variables.extend(self.as_variable(id));
                }
            }
            self.note_rule(entry.inst, ViolationKind::Interface, |this| {
                this.single_variables(&variables)
            });
            self.note_rule(entry.inst, ViolationKind::Interface, |this| {
                this.workgroup_blocks(&variables)
            });
            for &variable in &variables {
                self.note_variable(
                    variable.id,
                    ViolationKind::Interface,
                    self.listed_variable(entry, variable),
                );
            }
            if self.client.is_vulkan() {
                self.conform_vulkan_interface(entry, &variables);
            }
        }
    }

    /// Records the outcome of a rule of some `kind` about the variable `id`.
    #[inline]
    pub(crate) fn note_variable(&mut self, id: Id, kind: ViolationKind, outcome: Check) {
        if let (Err(fault), Some(def)) = (outcome, self.ctx.def(id)) {
            self.note(def, Err(fault.about(kind)));
        }
    }

    fn single_variables(&self, variables: &[Variable]) -> Check {
        for &(class, is_for_vulkan, vuid) in SINGLE {
            if self.client.is_vulkan()
                || (!is_for_vulkan && self.features.has(Capability::MeshShadingEXT))
            {
                let count = variables.iter().filter(|it| it.class == class).count();
                require!(
                    count <= 1,
                    vuid = vuid,
                    "an entry point lists at most one {class} variable"
                );
            }
        }
        for class in [StorageClass::Input, StorageClass::Output] {
            let blocks = variables.iter().filter(|it| {
                it.class == class && self.member_marks(it.data).has(Decoration::BuiltIn)
            });
            require!(
                blocks.count() <= 1,
                "an entry point lists at most one {class} block of built-ins"
            );
        }
        Ok(())
    }

    fn workgroup_blocks(&self, variables: &[Variable]) -> Check {
        let shared = variables.iter().filter(|it| it.class == StorageClass::Workgroup);
        let mut blocks = shared.clone().filter(|it| self.marks(it.data).has(Decoration::Block));
        let count = blocks.clone().count();
        if count == 0 {
            return Ok(());
        }
        self.expect_capability(Capability::WorkgroupMemoryExplicitLayoutKHR, "a Workgroup block")?;
        if self.features.has(Capability::UntypedPointersKHR) {
            return Ok(());
        }
        require!(
            count == shared.count(),
            "either every Workgroup variable holds a block, or none does"
        );
        require!(
            count == 1 || blocks.all(|it| self.marks(it.id).has(Decoration::Aliased)),
            "Workgroup blocks overlap, so each must be Aliased"
        );
        Ok(())
    }

    fn listed_variable(&self, entry: Entry, Variable { id, class, data, .. }: Variable) -> Check {
        require!(
            !self.member_marks(data).has(Decoration::BuiltIn)
                || self.marks(data).has(Decoration::Block),
            vuid = "Location-04919",
            "a struct of built-ins must be a Block"
        );

        require!(
            !(entry.stages.contains(Stages::MESH_EXT) && class == StorageClass::Output)
                || self.holds(data, Contents::ARRAY)
                || self.marks(id).has(Decoration::BuiltIn),
            "the outputs of a mesh shader are arrays"
        );
        if self.marks(id).has(Decoration::PerPrimitiveEXT)
            && self.features.has(Capability::MeshShadingEXT)
        {
            require!(
                (class == StorageClass::Output || !entry.stages.contains(Stages::MESH_EXT))
                    && (class == StorageClass::Input || !entry.stages.contains(Stages::FRAGMENT)),
                "PerPrimitiveEXT is for the outputs of a mesh shader and the inputs of a fragment shader"
            );
        }
        Ok(())
    }
}
