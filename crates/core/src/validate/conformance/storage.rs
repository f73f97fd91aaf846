//! Which environments and stages have each storage class.

use crate::validate::stages::{Limit, Stages, stages};
use crate::validate::{Check, Sweep};
use crate::{Op, StorageClass};
use std::panic::Location;

/// The stages that may use a variable in `class`.
fn limit(class: StorageClass, is_vulkan: bool) -> Option<Limit> {
    let rule = "this storage class is not for every stage";
    let (allowed, vuid) = match class {
        StorageClass::Output if is_vulkan => (stages!(COMPUTE | RAY).others(), "None-04644"),
        StorageClass::Workgroup if is_vulkan => (Stages::WITH_WORKGROUPS, "None-04645"),
        StorageClass::TileImageEXT if is_vulkan => (Stages::FRAGMENT, "None-08720"),
        StorageClass::RayPayloadKHR => (Stages::TRACING, "RayPayloadKHR-04698"),
        StorageClass::IncomingRayPayloadKHR => {
            (stages!(ANY_HIT | CLOSEST_HIT | MISS), "IncomingRayPayloadKHR-04699")
        }
        StorageClass::HitAttributeKHR => (Stages::HIT, "HitAttributeKHR-04701"),
        StorageClass::CallableDataKHR => (stages!(TRACING | CALLABLE), "CallableDataKHR-04704"),
        StorageClass::IncomingCallableDataKHR => {
            (Stages::CALLABLE, "IncomingCallableDataKHR-04705")
        }
        StorageClass::ShaderRecordBufferKHR => (Stages::RAY, "ShaderRecordBufferKHR-07119"),
        StorageClass::TaskPayloadWorkgroupEXT => (stages!(TASK_EXT | MESH_EXT), ""),
        StorageClass::HitObjectAttributeNV | StorageClass::HitObjectAttributeEXT => {
            (Stages::TRACING, "")
        }
        _ => return None,
    };
    Some(Limit::only(allowed, rule).vuid(vuid))
}

impl Sweep<'_> {
    pub(crate) fn client_storage_class(&self, class: StorageClass) -> Check {
        require!(
            !self.client.is_vulkan()
                || !matches!(
                    class,
                    StorageClass::CrossWorkgroup
                        | StorageClass::Generic
                        | StorageClass::AtomicCounter
                        | StorageClass::CodeSectionINTEL
                        | StorageClass::DeviceOnlyALTERA
                        | StorageClass::HostOnlyALTERA
                ),
            vuid = "None-04643",
            "Vulkan does not have the storage class {class}"
        );
        Ok(())
    }

    /// Whether a rule asks which functions use the variables in `class`.
    pub(crate) fn tracks_uses(&self, class: StorageClass) -> bool {
        self.client.is_vulkan() || limit(class, false).is_some()
    }

    /// Checks each module-scope variable in each function that uses it.
    pub(crate) fn conform_variable_uses(&mut self) {
        let mut faults = Vec::new();
        for (found, stages) in self.usage.uses() {
            if self.op_of(found.id) == Op::Function {
                continue;
            }
            let Some(class) = self.ctx.storage_class_of(found.id) else { continue };
            let fault = limit(class, self.client.is_vulkan())
                .and_then(|limit| limit.fault(stages, Location::caller()));
            faults.extend(fault.map(|it| it.at(found.inst)));
        }
        faults.into_iter().for_each(|fault| self.record_inessential(fault));
    }
}
