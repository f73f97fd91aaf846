//! Exports, imports and weak definitions.

use super::Generator;
use spirv_opt_core::grammar::{LinkageType, encode_string};
use spirv_opt_core::{Capability, Decoration, Id, StorageClass, Type};

impl Generator {
    pub(super) fn link(&mut self, id: Id, linkage: LinkageType) {
        self.ctx.add_capability(Capability::Linkage);
        let name = encode_string(format!("symbol{}", id.get()));
        self.ctx.decorate(id, Decoration::LinkageAttributes, &[name, vec![linkage.0]].concat());
    }

    /// Exports some variables, and imports a function that may use them.
    pub(super) fn declare_links(&mut self) {
        if !self.is_kernel() {
            let class = self.pick(&[StorageClass::Private, self.output_class()]);
            let word = self.mutable_global(class, self.types.uint);
            self.locate(word);
            self.globals.passed.push(word);
        }
        for place in self.globals.places.clone() {
            // An import may store any bits, which would be no whole number in a float.
            let component = self.ctx.lanes(self.ctx.pointee_of(place.pointer)).0;
            if matches!(self.ctx.ty(component), Type::Int { .. }) && self.chance(80) {
                self.link(place.pointer, LinkageType::Export);
            }
        }
        self.imported_function();
    }

    /// Lets other modules call, or replace, some helpers that return no float.
    pub(super) fn link_function(&mut self, function: Id) {
        let returns = self.ctx.ty(self.ctx.type_of(function));
        if !matches!(returns, Type::Void | Type::Int { .. }) {
            return;
        }
        match self.rng.u32(0..3) {
            0 => self.link(function, LinkageType::Export),
            1 => {
                self.ctx.add_extension("SPV_AMD_weak_linkage");
                self.ctx.add_capability(Capability::WeakLinkageAMD);
                self.link(function, LinkageType::WeakAMD);
            }
            _ => {}
        }
    }
}
