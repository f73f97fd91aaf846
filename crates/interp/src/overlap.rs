//! The memory that a module lets its host share between resources. Some trials do share it.

use crate::address::{Address, Space};
use crate::entry::{Entry, has_attribute};
use crate::layout::{descriptor_address, innermost_element, variable_type};
use rustc_hash::FxHashMap;
use spirv_opt_core::grammar::FunctionParameterAttribute as Attribute;
use spirv_opt_core::{Capability, Decoration, Id, IrContext, Section, StorageClass};

#[derive(Debug, Default)]
pub(crate) struct Overlap {
    /// For each object that takes part, the one whose memory it has.
    objects: FxHashMap<Address, Address>,
    /// Where every buffer address that is read from memory points.
    pub pointer: Option<Address>,
}

impl Overlap {
    /// The most that `entry` allows, if that is anything.
    pub fn of(ctx: &IrContext, entry: &Entry) -> Option<Self> {
        let (mut buffers, mut images) = (Vec::new(), Vec::new());
        for variable in ctx.global_variables().filter(|variable| is_aliased(ctx, *variable)) {
            let Some(address) = descriptor_address(ctx, variable) else { continue };
            if ctx.storage_class_of(variable) == Some(StorageClass::UniformConstant) {
                images.push(address.texel(0, 0, 0));
            } else {
                buffers.push(address);
            }
        }
        let arguments: Vec<Address> = (0..)
            .zip(ctx.parameters(entry.function))
            .filter(|(_, parameter)| may_overlap_another(ctx, *parameter))
            .map(|(position, _)| Address::new(Space::Argument, position))
            .collect();

        let has_restrict = ctx.section(Section::Annotations).any(|inst| {
            let kind = ctx.as_decoration(inst).map(|decoration| decoration.kind);
            matches!(kind, Some(Decoration::Restrict | Decoration::RestrictPointer))
        });
        let pointer = (ctx.has_capability(Capability::PhysicalStorageBufferAddresses)
            && !has_restrict)
            .then(|| buffers.first().copied().unwrap_or(Address::new(Space::Physical, 1)));
        let groups = [buffers, images, arguments];
        let shared = groups.iter().filter(|group| group.len() > 1);
        let objects: FxHashMap<_, _> =
            shared.flat_map(|group| group.iter().map(|object| (*object, group[0]))).collect();
        (pointer.is_some() || !objects.is_empty()).then_some(Self { objects, pointer })
    }

    pub fn includes(&self, address: Address) -> bool {
        self.objects.contains_key(&address.base())
    }

    /// The one name of the byte at `address`.
    pub fn resolve(&self, address: Address) -> Address {
        self.objects.get(&address.base()).map_or(address, |object| object.plus(address.offset()))
    }
}

fn is_aliased(ctx: &IrContext, variable: Id) -> bool {
    let (block, _) = innermost_element(ctx, variable_type(ctx, variable));
    [variable, block]
        .iter()
        .any(|id| ctx.decorations_of_kind(*id, Decoration::Aliased).next().is_some())
}

/// A kernel's pointers to global memory may overlap unless it says no, and a shader's if it says so.
fn may_overlap_another(ctx: &IrContext, parameter: Id) -> bool {
    match ctx.storage_class_of(parameter) {
        Some(StorageClass::CrossWorkgroup | StorageClass::Generic) => {
            !ctx.has_decoration(parameter, Decoration::Restrict)
                && !has_attribute(
                    ctx,
                    parameter,
                    &[Attribute::NoAlias, Attribute::ByVal, Attribute::Sret],
                )
        }
        Some(_) => ctx.has_decoration(parameter, Decoration::Aliased),
        None => false,
    }
}
