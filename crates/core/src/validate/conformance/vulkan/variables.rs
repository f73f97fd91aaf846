//! What the variables of each storage class hold.

use crate::grammar::Dim;
use crate::validate::conformance::contents::Contents;
use crate::validate::conformance::variables::Variable;
use crate::validate::facts::Traits;
use crate::validate::{Check, Current, Sweep, ViolationKind};
use crate::{Capability, Decoration, Id, Op, StorageClass};

impl<'a> Sweep<'a> {
    pub(crate) fn conform_vulkan_variable(&mut self, it: &Current<'a>, variable: Variable) {
        let Variable { class, data, .. } = variable;
        let lacks_block = class == StorageClass::Workgroup
            && !self.holds(data, Contents::BLOCK)
            && it.op == Op::Variable;
        if self.holds(data, Contents::LAYOUT) && (lacks_block || !self.allows_layout(class)) {
            self.note_rule(it.inst, ViolationKind::BlockLayout, |_| {
                reject!(
                    vuid = "None-10684",
                    "the type of a {class} variable cannot have offsets, strides or blocks"
                )
            });
        }
        if self.has(data, Traits::UNSIZED) {
            self.note(it.inst, self.runtime_array(variable));
        }
        if class != StorageClass::Function {
            self.note(it.inst, self.class_contents(variable));
            self.note(it.inst, self.class_numbers(variable));
            self.note_rule(it.inst, ViolationKind::Interface, |this| this.binding(variable));
            self.variable_layout(it, variable);
        }
    }

    fn binding(&self, Variable { id, class, .. }: Variable) -> Check {
        let marks = self.marks(id);
        require!(
            !matches!(
                class,
                StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::UniformConstant
            ) || (marks.has(Decoration::DescriptorSet) && marks.has(Decoration::Binding))
                || marks.has(Decoration::BuiltIn),
            vuid = "UniformConstant-06677",
            "in Vulkan, a resource needs a DescriptorSet and a Binding"
        );
        Ok(())
    }

    fn class_contents(&self, Variable { id, class, data, .. }: Variable) -> Check {
        if data == Id::NONE {
            require!(
                class == StorageClass::UniformConstant,
                vuid = "OpUntypedVariableKHR-11167",
                "in Vulkan, a {class} variable needs a data type"
            );
            require!(
                self.marks(id).has(Decoration::BuiltIn),
                vuid = "OpUntypedVariableKHR-11347",
                "in Vulkan, only a descriptor heap has no data type"
            );
            return Ok(());
        }
        let element = self.without_array(data);
        let (op, marks) = (self.op_of(element), self.marks(element));
        match class {
            StorageClass::UniformConstant => require!(
                matches!(
                    op,
                    Op::TypeImage
                        | Op::TypeSampler
                        | Op::TypeSampledImage
                        | Op::TypeAccelerationStructureKHR
                        | Op::TypeTensorARM
                ) || self.marks(id).has(Decoration::BuiltIn),
                vuid = "UniformConstant-04655",
                "in Vulkan, a UniformConstant variable holds an opaque resource, or an array of them"
            ),
            StorageClass::PushConstant => require!(
                self.op_of(data) == Op::TypeStruct,
                vuid = "PushConstant-06808",
                "in Vulkan, a PushConstant variable holds a struct"
            ),
            StorageClass::Uniform | StorageClass::StorageBuffer => require!(
                op == Op::TypeStruct,
                vuid = "Uniform-06807",
                "in Vulkan, a {class} variable holds a struct, or an array of them"
            ),
            StorageClass::TileImageEXT => {
                require!(
                    self.marks(id).has(Decoration::Location),
                    vuid = "TileImageEXT-08723",
                    "a tile image needs a Location"
                );
            }
            StorageClass::TileAttachmentQCOM => self.tile_attachment(id, element)?,
            _ => {}
        }
        match class {
            StorageClass::Uniform => {
                require!(
                    self.is_block(element),
                    vuid = "Uniform-06676",
                    "the struct must be a Block or a BufferBlock"
                );
            }
            StorageClass::PushConstant | StorageClass::StorageBuffer => {
                require!(
                    marks.has(Decoration::Block),
                    vuid = "PushConstant-06675",
                    "the struct must be a Block"
                );
            }
            _ => {}
        }
        require!(
            matches!(class, StorageClass::Input | StorageClass::Output)
                || !(self.marks(id).has(Decoration::Invariant)
                    || self.member_marks(data).has(Decoration::Invariant)),
            vuid = "Invariant-04677",
            "in Vulkan, only inputs and outputs are Invariant"
        );
        Ok(())
    }

    fn tile_attachment(&self, id: Id, ty: Id) -> Check {
        if let Ok(image) = self.image_of(ty) {
            require!(
                image.dim == Dim::Dim2D,
                vuid = "OpTypeImage-10693",
                "a tile attachment is 2D"
            );
        }
        let marks = self.marks(id);
        require!(
            marks.has(Decoration::DescriptorSet) && marks.has(Decoration::Binding),
            vuid = "TileAttachmentQCOM-10695",
            "a tile attachment needs a DescriptorSet and a Binding"
        );
        Ok(())
    }

    fn class_numbers(&self, Variable { class, data, .. }: Variable) -> Check {
        match class {
            StorageClass::Input | StorageClass::Output => {
                require!(
                    !self.holds(data, Contents::LONG_VECTOR),
                    vuid = "Type-12297",
                    "in Vulkan, an {class} variable cannot hold a vector of over 4 components"
                );
                require!(
                    !self.holds(data, Contents::BFLOAT16),
                    vuid = "OpTypeFloat-10370",
                    "in Vulkan, an {class} variable cannot hold a bfloat16"
                );
            }
            StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::PushConstant => {
                require!(
                    !self.holds(data, Contents::SPECIALIZED_VECTOR),
                    vuid = "Function-12294",
                    "a vector whose length is specialized has no layout in {class}"
                )
            }
            _ => {}
        }
        Ok(())
    }

    fn runtime_array(&self, Variable { class, data, .. }: Variable) -> Check {
        const VUID: &str = "OpTypeRuntimeArray-04680";
        if self.op_of(data) == Op::TypeRuntimeArray {
            require!(
                self.features.has(Capability::RuntimeDescriptorArray)
                    && matches!(
                        class,
                        StorageClass::StorageBuffer
                            | StorageClass::Uniform
                            | StorageClass::UniformConstant
                    ),
                vuid = VUID,
                "in Vulkan, a variable is a runtime array only of descriptors, given RuntimeDescriptorArray"
            );
        }
        let element = self.without_array(data);
        if self.op_of(element) == Op::TypeStruct && self.has(element, Traits::UNSIZED) {
            let needed = match class {
                StorageClass::StorageBuffer => Some(Decoration::Block),
                StorageClass::Uniform if self.marks(element).has(Decoration::Block) => {
                    Some(Decoration::Block)
                }
                StorageClass::Uniform => Some(Decoration::BufferBlock),
                _ => None,
            };
            require!(
                needed.is_some_and(|kind| self.marks(element).has(kind)),
                vuid = VUID,
                "in Vulkan, only the block of a buffer ends with a runtime array"
            );
        }
        Ok(())
    }
}
