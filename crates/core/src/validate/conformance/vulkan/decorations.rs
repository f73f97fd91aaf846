//! The storage classes and types that Vulkan has each decoration for.

use crate::grammar::FPRoundingMode;
use crate::validate::{Check, Sweep};
use crate::{AppliedDecoration, Decoration, Id, StorageClass};

const LAST_COMPONENT: u32 = 3;

impl<'a> Sweep<'a> {
    pub(crate) fn conform_vulkan_decoration(&self, decoration: AppliedDecoration<'a>) -> Check {
        let AppliedDecoration { target, member, kind, .. } = decoration;
        let value = decoration.parameters.first().copied().unwrap_or_default();
        match kind {
            Decoration::GLSLShared | Decoration::GLSLPacked => {
                reject!(vuid = "GLSLShared-04669", "Vulkan does not have {kind}")
            }
            Decoration::PerVertexKHR if member.is_none() => require!(
                self.ctx.storage_class_of(target).is_some(),
                vuid = "PerVertexKHR-06777",
                "{kind} is for inputs"
            ),
            Decoration::FPRoundingMode => require!(
                matches!(FPRoundingMode(value), FPRoundingMode::RTE | FPRoundingMode::RTZ),
                vuid = "FPRoundingMode-04675",
                "Vulkan rounds only to nearest or toward zero"
            ),
            _ => {}
        }
        if let Some(class) = self.ctx.storage_class_of(target).filter(|_| member.is_none()) {
            class_takes(class, kind)?;
        }
        if kind != Decoration::Component {
            return Ok(());
        }
        let data = || self.as_variable(target).map_or(self.ctx.pointee_of(target), |it| it.data);
        self.components(member.map_or_else(data, |it| self.ctx.part_type(target, it)), value)
    }

    /// Checks that a `ty` fits in one location from the component `first` on.
    fn components(&self, ty: Id, first: u32) -> Check {
        let shape = self.shape(self.without_arrays(ty));
        require!(
            shape.is_number(),
            vuid = "Component-10583",
            "only scalars and vectors have a component"
        );
        require!(
            first <= LAST_COMPONENT,
            vuid = "Component-04920",
            "the component is at most {LAST_COMPONENT}"
        );
        let lanes = u32::from(shape.lanes);
        let (count, vuid) = if shape.width == 64 {
            require!(
                lanes <= 2,
                vuid = "Component-07703",
                "this vector takes more than one location"
            );
            require!(
                first.is_multiple_of(2),
                vuid = "Component-04923",
                "a 64-bit number starts at an even component"
            );
            (2 * lanes, "Component-04922")
        } else {
            (lanes, "Component-04921")
        };
        require!(
            first + count <= LAST_COMPONENT + 1,
            vuid = vuid,
            "the components run past their location"
        );
        Ok(())
    }
}

fn class_takes(class: StorageClass, kind: Decoration) -> Check {
    let is_varying = matches!(class, StorageClass::Input | StorageClass::Output);
    let (is_allowed, vuid) = match kind {
        Decoration::Location | Decoration::Component => {
            let is_located = matches!(
                class,
                StorageClass::RayPayloadKHR
                    | StorageClass::IncomingRayPayloadKHR
                    | StorageClass::HitAttributeKHR
                    | StorageClass::CallableDataKHR
                    | StorageClass::IncomingCallableDataKHR
                    | StorageClass::ShaderRecordBufferKHR
                    | StorageClass::HitObjectAttributeNV
                    | StorageClass::HitObjectAttributeEXT
                    | StorageClass::TileImageEXT
            );
            (is_varying || is_located, "Location-06672")
        }
        Decoration::Index => (class == StorageClass::Output, ""),
        Decoration::Binding | Decoration::DescriptorSet => {
            let is_bound = matches!(
                class,
                StorageClass::StorageBuffer
                    | StorageClass::Uniform
                    | StorageClass::UniformConstant
                    | StorageClass::TileAttachmentQCOM
            );
            (is_bound, "DescriptorSet-06491")
        }
        Decoration::InputAttachmentIndex => {
            (class == StorageClass::UniformConstant, "InputAttachmentIndex-06678")
        }
        Decoration::Flat
        | Decoration::NoPerspective
        | Decoration::Centroid
        | Decoration::Sample => (is_varying, "Flat-04670"),
        Decoration::PerVertexKHR => (class == StorageClass::Input, "PerVertexKHR-06777"),
        _ => return Ok(()),
    };
    require!(is_allowed, vuid = vuid, "in Vulkan, a {class} variable cannot have {kind}");
    Ok(())
}
