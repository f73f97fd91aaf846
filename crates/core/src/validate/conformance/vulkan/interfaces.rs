//! What Vulkan asks of the variables of an entry point.

use crate::validate::conformance::contents::Contents;
use crate::validate::conformance::variables::Variable;
use crate::validate::facts::Kind;
use crate::validate::stages::{Entry, Stages, stages};
use crate::validate::{Check, Sweep, ViolationKind};
use crate::{BuiltIn, Decoration, ExecutionMode, StorageClass};
use smallvec::SmallVec;

const INTERPOLATION: [Decoration; 4] =
    [Decoration::Flat, Decoration::NoPerspective, Decoration::Centroid, Decoration::Sample];

impl<'a> Sweep<'a> {
    pub(crate) fn conform_vulkan_interface(&mut self, entry: Entry, variables: &[Variable]) {
        for &variable in variables {
            if matches!(variable.class, StorageClass::Input | StorageClass::Output) {
                self.note_variable(
                    variable.id,
                    ViolationKind::Interface,
                    self.varying(entry, variable),
                );
                self.note_variable(
                    variable.id,
                    ViolationKind::Interface,
                    self.interpolation(entry, variable),
                );
            }
        }
        self.note_rule(entry.inst, ViolationKind::BuiltIn, |this| {
            this.distinct_built_ins(variables)
        });
        if !self.features.since(4) {
            self.note_rule(entry.inst, ViolationKind::Interface, |this| {
                this.one_push_constant(entry)
            });
        }
        self.conform_locations(entry, variables);
        if entry.stages.contains(Stages::MESH_EXT) {
            self.conform_mesh_built_ins(entry, variables);
        }
    }

    fn varying(&self, entry: Entry, Variable { id, class, data, .. }: Variable) -> Check {
        let marks = self.marks(id);
        require!(
            !(marks.has(Decoration::BuiltIn)
                && marks.has_any([Decoration::Location, Decoration::Component])),
            vuid = "Location-04915",
            "a built-in has neither a location nor a component"
        );
        require!(
            !self.holds(data, Contents::FLOAT8 | Contents::MICROSCALING),
            vuid = "OpTypeFloat-10823",
            "in Vulkan, an {class} variable cannot hold a float of 8 bits or fewer"
        );
        require!(
            !self.holds(data, Contents::ADDRESS),
            vuid = "Input-09557",
            "in Vulkan, an {class} variable cannot hold a pointer"
        );
        require!(
            !self.member_marks(data).has(Decoration::Offset)
                || entry.stages.intersects(stages!(TASK_NV | MESH_NV))
                || (class == StorageClass::Output
                    && self.entries.mode(entry.function, ExecutionMode::Xfb).is_some()),
            vuid = if class == StorageClass::Input { "Offset-12509" } else { "Offset-04716" },
            "the members of an {class} variable have offsets only for transform feedback"
        );
        require!(
            !marks.has(Decoration::Index) || entry.stages.contains(Stages::FRAGMENT),
            "only the outputs of a fragment shader have an Index"
        );
        Ok(())
    }

    fn interpolation(&self, entry: Entry, Variable { id, class, data, .. }: Variable) -> Check {
        let (marks, is_fragment) = (self.marks(id), entry.stages.contains(Stages::FRAGMENT));
        let is_input = class == StorageClass::Input;
        if marks.has(Decoration::PerVertexKHR) {
            require!(
                is_fragment,
                vuid = "PerVertexKHR-06777",
                "only a fragment shader has PerVertexKHR inputs"
            );
            require!(
                self.without_array(data) != data,
                vuid = "Input-06778",
                "a PerVertexKHR input is an array"
            );
        }
        if marks.has_any(INTERPOLATION) {
            require!(
                !is_fragment || is_input,
                vuid = "Flat-06201",
                "a fragment output is not interpolated"
            );
            require!(
                !(entry.stages.contains(Stages::VERTEX) && is_input),
                vuid = "Flat-06202",
                "a vertex input is not interpolated"
            );
        }
        let shape = self.shape(data);
        let is_discrete = shape.kind == Kind::Int || shape.is(Kind::Float, 64, 1);
        require!(
            !(is_fragment && is_input && is_discrete) || marks.has(Decoration::Flat),
            vuid = "Flat-04744",
            "a fragment input of integers or doubles must be Flat"
        );
        Ok(())
    }

    fn distinct_built_ins(&self, variables: &[Variable]) -> Check {
        let mut seen: SmallVec<[(StorageClass, BuiltIn); 16]> = SmallVec::new();
        for variable in variables {
            let vuid = match variable.class {
                StorageClass::Input => "OpEntryPoint-09658",
                StorageClass::Output => "OpEntryPoint-09659",
                _ => continue,
            };
            for (built_in, _) in self.built_ins_of(*variable) {
                let key = (variable.class, built_in);
                require!(
                    !seen.contains(&key),
                    vuid = vuid,
                    "the {} {built_in} is listed twice",
                    variable.class
                );
                seen.push(key);
            }
        }
        Ok(())
    }

    /// Before SPIR-V 1.4 push constants are not listed, so this looks at the uses.
    fn one_push_constant(&mut self, entry: Entry) -> Check {
        let (ctx, mut count) = (self.ctx, 0);
        self.usage.forget();
        self.usage.new_variables(entry.function, |found| {
            count +=
                usize::from(ctx.storage_class_of(found.id) == Some(StorageClass::PushConstant));
        });
        require!(
            count <= 1,
            vuid = "OpEntryPoint-06674",
            "an entry point uses at most one PushConstant variable"
        );
        Ok(())
    }
}
