//! The module-scope variables of a program.

use super::Generator;
use super::descriptors::Descriptors;
use super::features::{Feature, Stage};
use super::images::Images;
use super::places::Place;
use spirv_opt_core::{Id, Op, StorageClass};

/// In a kernel the buffers are those of the current function.
#[derive(Default)]
pub(super) struct Globals {
    /// The buffer of inputs.
    pub(super) source: Id,
    /// The buffer of results.
    pub(super) results: Id,
    /// The names of the working buffer that can write it.
    pub(super) scratch: Vec<Id>,
    /// Its `NonWritable` names.
    pub(super) scratch_views: Vec<Id>,
    /// The inputs and the results of the floats that round.
    pub(super) float_buffers: [Id; 2],
    pub(super) matrix_results: Id,
    pub(super) addresses: Id,
    /// The type of a pointer to a word of a buffer, with a stride.
    pub(super) stepping_pointer: Id,
    pub(super) descriptors: Descriptors,
    pub(super) images: Images,
    pub(super) scene: Id,
    /// How many bindings are taken.
    pub(super) bindings: u32,
    /// The input that numbers the invocations, if there are several.
    pub(super) lane: Option<Id>,
    /// The variables that any function can use.
    pub(super) places: Vec<Place>,
    /// Those that the entry point must write first.
    pub(super) uninitialized: Vec<Place>,
    /// Those of one word that code outside the module can change.
    pub(super) passed: Vec<Id>,
    pub(super) unread: Vec<Id>,
    pub(super) spec_constants: Vec<Id>,
    pub(super) spec_length: Id,
}

impl Generator {
    pub(super) fn declare_globals(&mut self) {
        if !self.is_kernel() {
            self.declare_shader_globals();
        }
        if (self.chance(30) && !self.style.is_portable) || self.has(Feature::Specialization) {
            self.declare_spec_constants();
        }
        if self.has(Feature::Linkage) {
            self.declare_links();
        }
    }

    fn declare_shader_globals(&mut self) {
        self.declare_buffers();
        let is_alone = self.lane_count() == 1;
        for _ in 0..self.rng.u32(0..4) {
            let is_shared = self.style.stage == Stage::Compute && is_alone && self.chance(20);
            let ty = self.any_type();
            self.mutable_global(
                if is_shared { StorageClass::Workgroup } else { StorageClass::Private },
                ty,
            );
        }
        self.declare_stage();
        if !is_alone {
            self.declare_lanes();
        }
        if self.has(Feature::CooperativeMatrices) {
            self.declare_matrices();
        }
        if self.has(Feature::Descriptors) {
            self.declare_descriptors();
        }
        if self.has(Feature::Images) {
            self.declare_images();
        }
        if self.has(Feature::Pointers) {
            self.declare_variable_pointers();
        }
        if self.has(Feature::Addresses) {
            self.declare_addresses();
        }
        if self.has(Feature::Rounding) {
            self.declare_float_buffers();
        }
    }

    pub(super) fn global(&mut self, class: StorageClass, ty: Id, initializer: Option<Id>) -> Id {
        let pointer = self.ctx.pointer_type(class, ty);
        self.emit_global(
            Op::Variable,
            pointer,
            [class.0].into_iter().chain(initializer.map(Id::get)),
        )
    }

    pub(super) fn mutable_global(&mut self, class: StorageClass, ty: Id) -> Id {
        let initializer =
            (class == StorageClass::Private && self.rng.bool()).then(|| self.constant(ty));
        let place = Place::writable(self.global(class, ty, initializer));
        self.globals.places.push(place);
        if initializer.is_none() {
            self.globals.uninitialized.push(place);
        }
        place.pointer
    }
}
