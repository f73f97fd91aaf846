//! The locations and components that inputs and outputs take.

use crate::validate::conformance::variables::Variable;
use crate::validate::stages::{Entry, Stages, stages};
use crate::validate::{Check, Sweep, ViolationKind, each_id};
use crate::{Decoration, Id, Op, StorageClass};
use rustc_hash::FxHashMap;

/// Locations from here on are not compared. No device has nearly as many.
const MAX_LOCATIONS: u64 = 4096;
const COMPONENTS: u64 = 4;

/// Variables can collide only within one of these.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Space {
    class: StorageClass,
    is_patch: bool,
    /// The `Index` of a fragment output.
    index: u32,
    stream: u32,
}

/// The components that are taken in each location.
#[derive(Default)]
struct Taken(FxHashMap<(Space, u64), u8>);

impl Taken {
    fn claim(&mut self, space: Space, components: std::ops::Range<u64>) -> Check {
        for component in components.start..components.end.min(MAX_LOCATIONS * COMPONENTS) {
            let (location, bit) = (component / COMPONENTS, 1 << (component % COMPONENTS));
            let taken = self.0.entry((space, location)).or_default();
            let vuid = match space.class {
                StorageClass::Input => "OpEntryPoint-08721",
                StorageClass::Output => "OpEntryPoint-08722",
                _ => "None-08724",
            };
            require!(
                *taken & bit == 0,
                vuid = vuid,
                "another {} variable has location {location} too",
                space.class
            );
            *taken |= bit;
        }
        Ok(())
    }
}

impl<'a> Sweep<'a> {
    pub(crate) fn conform_locations(&mut self, entry: Entry, variables: &[Variable]) {
        if !entry.stages.intersects(stages!(VERTEX | TESSELLATION | GEOMETRY | FRAGMENT)) {
            return;
        }
        let mut taken = Taken::default();
        for &variable in variables {
            if matches!(
                variable.class,
                StorageClass::Input | StorageClass::Output | StorageClass::TileImageEXT
            ) {
                let outcome = self.place_variable(entry, variable, &mut taken);
                self.note_variable(variable.id, ViolationKind::Interface, outcome);
            }
        }
    }

    fn place_variable(&self, entry: Entry, variable: Variable, taken: &mut Taken) -> Check {
        let (id, class, marks) = (variable.id, variable.class, self.marks(variable.id));
        let (is_patch, is_input) = (marks.has(Decoration::Patch), class == StorageClass::Input);
        let is_per_vertex = match entry.stages & Stages::MODELS {
            Stages::TESS_CONTROL => !is_patch,
            Stages::TESS_EVALUATION => is_input && !is_patch,
            Stages::GEOMETRY => is_input,
            _ => marks.has(Decoration::PerVertexKHR),
        };
        let ty = if is_per_vertex { self.without_array(variable.data) } else { variable.data };
        if marks.has(Decoration::BuiltIn) || self.member_marks(ty).has(Decoration::BuiltIn) {
            return Ok(());
        }
        let value = |kind| self.decoration_value(id, kind);
        let space = Space {
            class,
            is_patch,
            index: value(Decoration::Index).unwrap_or_default(),
            stream: value(Decoration::Stream).unwrap_or_default(),
        };
        if let Some(location) = value(Decoration::Location) {
            return self.place(ty, space, location, value(Decoration::Component), taken);
        }
        require!(
            self.marks(ty).has(Decoration::Block),
            vuid =
                if self.op_of(ty) == Op::TypeStruct { "Location-04917" } else { "Location-04916" },
            "an {class} variable that is neither built in nor a block needs a Location"
        );
        let components = self.member_values(ty, Decoration::Component);
        for (index, (member, location)) in
            self.member_values(ty, Decoration::Location).into_iter().enumerate()
        {
            let Some(location) = location else {
                reject!(
                    vuid = "Location-04919",
                    "the block has no Location, so member {index} needs one"
                );
            };
            self.place(member, space, location, components[index].1, taken)?;
        }
        Ok(())
    }

    fn place(
        &self,
        ty: Id,
        space: Space,
        location: u32,
        component: Option<u32>,
        taken: &mut Taken,
    ) -> Check {
        let element = self.without_arrays(ty);
        let shape = self.shape(element);
        let (locations, step) = (self.location_count(ty)?, self.location_count(element)?.max(1));
        let (first, width) = match shape.is_number() {
            true => (
                component.unwrap_or_default(),
                u64::from(shape.lanes) * if shape.width == 64 { 2 } else { 1 },
            ),
            false => (0, step * COMPONENTS),
        };
        let starts = u64::from(location)..(u64::from(location) + locations).min(MAX_LOCATIONS);
        starts.step_by(step as usize).try_for_each(|location| {
            let start = location * COMPONENTS + u64::from(first);
            taken.claim(space, start..start + width)
        })
    }

    /// How many locations a `ty` takes, or a few more than [`MAX_LOCATIONS`].
    fn location_count(&self, ty: Id) -> Check<u64> {
        let (mut count, mut steps, mut pending) = (0, 0, smallvec::SmallVec::<[_; 8]>::new());
        pending.push((ty, 1u64));
        while let Some((ty, times)) =
            pending.pop().filter(|_| count <= MAX_LOCATIONS && steps <= 16 * MAX_LOCATIONS)
        {
            steps += 1;
            let (shape, repeated) =
                (self.shape(ty), |by: u32| (times * u64::from(by)).min(MAX_LOCATIONS + 1));
            match self.op_of(ty) {
                Op::TypeArray | Op::TypeMatrix => {
                    pending.push((
                        self.ctx.part_type(ty, 0),
                        repeated(self.ctx.part_count(ty).unwrap_or(1)),
                    ));
                }
                Op::TypeStruct => {
                    require!(
                        !self.member_marks(ty).has(Decoration::Location),
                        vuid = "Location-04918",
                        "the members of {ty} follow its location, so they cannot have their own"
                    );
                    pending
                        .extend(each_id(self.ctx.def_operands(ty)).map(|member| (member, times)));
                }
                Op::TypeInt
                | Op::TypeFloat
                | Op::TypeVector
                | Op::TypeVectorIdEXT
                | Op::TypePointer => {
                    count += repeated(if shape.bits() > 128 { 2 } else { 1 });
                }
                Op::TypeImage => count += times,
                _ => reject!("the type {ty} cannot have a location"),
            }
        }
        Ok(count)
    }
}
