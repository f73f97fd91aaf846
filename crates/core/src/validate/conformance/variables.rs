//! Variables: their initializers, and what each storage class can hold.

use super::contents::Contents;
use crate::grammar::Dim;
use crate::validate::facts::{Site, Traits};
use crate::validate::report::within;
use crate::validate::{Check, Current, Sweep};
use crate::{Capability, Decoration, Id, Op, StorageClass};

/// An `OpVariable` or `OpUntypedVariableKHR`.
#[derive(Clone, Copy)]
pub(crate) struct Variable {
    pub(crate) id: Id,
    pub(crate) class: StorageClass,
    /// What it holds, or [`Id::NONE`] if it is untyped and does not say.
    pub(crate) data: Id,
    pub(crate) initializer: Id,
}

/// What not every storage class can hold.
const CHOOSY: Contents = Contents::PLAIN_BOOL
    .union(Contents::POINTER)
    .union(Contents::STORED_8)
    .union(Contents::STORED_16)
    .union(Contents::FLOAT4_OR_6)
    .union(Contents::COOPERATIVE_MATRIX)
    .union(Contents::ID_VECTOR);

impl<'a> Sweep<'a> {
    #[inline]
    pub(crate) fn as_variable(&self, id: Id) -> Option<Variable> {
        let [class, second, third] = self.operands_of(id);
        let (data, initializer) = match self.op_of(id) {
            Op::Variable => (self.operands_of::<2>(self.type_of(id))[1], second),
            Op::UntypedVariableKHR => (second, third),
            _ => return None,
        };
        Some(Variable { id, class: StorageClass(class.get()), data, initializer })
    }

    pub(crate) fn conform_variable(&mut self, it: &Current<'a>) {
        let Some(variable) = self.as_variable(it.result).filter(|_| self.is_thorough()) else {
            return;
        };
        let (count, limit, things) = if self.site == Site::MODULE {
            if self.tracks_uses(variable.class) {
                self.mark(it.result, Traits::TRACKED);
            }
            self.notes.globals += 1;
            (self.notes.globals, self.options.max_global_variables, "module-scope variables")
        } else {
            self.notes.local_variables += 1;
            (self.notes.local_variables, self.options.max_local_variables, "local variables")
        };
        // Only the first that is too many is at fault.
        if count - 1 == limit as usize {
            self.note(it.inst, within(count, limit, things));
        }
        if it.op == Op::UntypedVariableKHR {
            self.note(it.inst, self.untyped_variable(it, variable));
        }
        if variable.initializer != Id::NONE {
            self.note(it.inst, self.initializer(variable));
        }
        if self.holds(variable.data, CHOOSY) {
            self.note(it.inst, self.stored_contents(variable));
        }
        if variable.class == StorageClass::TileImageEXT {
            self.note(it.inst, self.tile_images(variable.data));
        }
        if self.client.is_vulkan() {
            self.conform_vulkan_variable(it, variable);
        }
    }

    fn tile_images(&self, data: Id) -> Check {
        let image = self.image_of(self.without_array(data));
        require!(
            image.is_ok_and(|it| it.dim == Dim::TileImageDataEXT),
            "a TileImageEXT variable holds tile images"
        );
        Ok(())
    }

    fn untyped_variable(&self, it: &Current<'a>, variable: Variable) -> Check {
        let Variable { class, data, initializer, .. } = variable;
        require!(
            self.op_of(it.ty) == Op::TypeUntypedPointerKHR,
            "the result must be an untyped pointer"
        );
        if data == Id::NONE {
            require!(
                !matches!(
                    class,
                    StorageClass::Function | StorageClass::Private | StorageClass::Workgroup
                ),
                "a {class} variable needs a data type"
            );
            return Ok(());
        }
        require!(self.has(data, Traits::TYPE), "{data} is not a type");
        require!(
            class != StorageClass::Workgroup
                || !self.features.has(Capability::WorkgroupMemoryExplicitLayoutKHR)
                || self.marks(data).has(Decoration::Block),
            "with explicit layout, an untyped Workgroup variable must hold a block"
        );
        if initializer != Id::NONE {
            let is_global = self.op_of(initializer).is_variable()
                && self.fact(initializer).site == Site::MODULE;
            require!(
                self.is_any_constant(initializer) || is_global,
                "the initializer must be a constant or a module-scope variable"
            );
            self.expect_type(initializer, data)?;
        }
        Ok(())
    }

    fn initializer(&self, Variable { class, initializer, .. }: Variable) -> Check {
        require!(
            !matches!(
                class,
                StorageClass::Input
                    | StorageClass::TaskPayloadWorkgroupEXT
                    | StorageClass::HitObjectAttributeNV
                    | StorageClass::HitObjectAttributeEXT
            ),
            "a {class} variable cannot have an initializer"
        );
        match class {
            _ if !self.client.is_vulkan() => {}
            StorageClass::Output | StorageClass::Private | StorageClass::Function => {}
            StorageClass::Workgroup => require!(
                self.op_of(initializer) == Op::ConstantNull,
                vuid = "OpVariable-04734",
                "in Vulkan, a Workgroup variable can only start as OpConstantNull"
            ),
            _ => reject!(
                vuid = "OpVariable-04651",
                "in Vulkan, a {class} variable cannot have an initializer"
            ),
        }
        Ok(())
    }

    fn stored_contents(&self, Variable { id, class, data, .. }: Variable) -> Check {
        require!(
            !self.holds(data, Contents::FIXED_POINTER),
            "the capabilities let no variable hold a pointer into that storage class"
        );
        if !matches!(class, StorageClass::Function | StorageClass::Private) {
            require!(
                !self.holds(data, Contents::POINTER),
                "only a Function or Private variable can hold a pointer"
            );
            let is_cooperative = self.holds(data, Contents::COOPERATIVE_MATRIX)
                || (self.holds(data, Contents::ID_VECTOR)
                    && self.client.is_vulkan()
                    && !self.features.has(Capability::LongVectorEXT));
            require!(
                !is_cooperative,
                "only a Function or Private variable can hold a cooperative matrix or vector"
            );
        }
        if self.holds(data, Contents::PLAIN_BOOL) {
            match class {
                StorageClass::Input | StorageClass::Output => require!(
                    self.marks(id).has(Decoration::BuiltIn),
                    vuid = "Input-07290",
                    "only a built-in {class} variable can hold a boolean"
                ),
                StorageClass::Uniform
                | StorageClass::StorageBuffer
                | StorageClass::PushConstant
                | StorageClass::AtomicCounter
                | StorageClass::Image
                | StorageClass::ShaderRecordBufferKHR => {
                    reject!("a {class} variable cannot hold a boolean")
                }
                _ => {}
            }
        }
        require!(
            !self.holds(data, Contents::FLOAT4_OR_6)
                || matches!(class, StorageClass::Function | StorageClass::Private),
            "a {class} variable cannot hold a 4- or 6-bit float"
        );
        for (contents, bits) in [(Contents::STORED_8, 8), (Contents::STORED_16, 16)] {
            if self.holds(data, contents) && self.features.has(Capability::Shader) {
                let is_buffer = self.marks(self.without_array(data)).has(Decoration::BufferBlock);
                let class = match class {
                    StorageClass::Uniform if is_buffer => StorageClass::StorageBuffer,
                    _ => class,
                };
                require!(
                    self.can_store_narrow(class, bits),
                    "the capabilities allow no {bits}-bit numbers in {class}"
                );
            }
        }
        Ok(())
    }

    /// Whether a capability allows numbers of 8 or 16 `bits` in `class`.
    pub(crate) fn can_store_narrow(&self, class: StorageClass, bits: u8) -> bool {
        let [for_8, for_16] = match class {
            StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer => {
                [Capability::StorageBuffer8BitAccess, Capability::StorageBuffer16BitAccess]
            }
            StorageClass::Uniform => [
                Capability::UniformAndStorageBuffer8BitAccess,
                Capability::UniformAndStorageBuffer16BitAccess,
            ],
            StorageClass::PushConstant => {
                [Capability::StoragePushConstant8, Capability::StoragePushConstant16]
            }
            StorageClass::Workgroup => [
                Capability::WorkgroupMemoryExplicitLayout8BitAccessKHR,
                Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR,
            ],
            StorageClass::Input | StorageClass::Output => {
                return bits == 16 && self.features.has(Capability::StorageInputOutput16);
            }
            _ => return false,
        };
        self.features.has(if bits == 8 { for_8 } else { for_16 })
    }
}
