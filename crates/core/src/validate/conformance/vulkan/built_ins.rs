//! Built-in variables, checked against their table.

use super::built_in_table::{Row, row};
use crate::validate::conformance::variables::Variable;
use crate::validate::conformance::wants::agree;
use crate::validate::stages::{Entry, Stages, stages};
use crate::validate::usage::Use;
use crate::validate::{Check, Sweep, ViolationKind};
use crate::{
    AppliedDecoration, BuiltIn, Capability, Decoration, ExecutionMode, Id, Inst, Op, Section,
    StorageClass,
};

/// The name of the rule `number` about `built_in`, or none for 0.
fn vuid(built_in: BuiltIn, number: u16) -> String {
    if number == 0 { String::new() } else { format!("VUID-{built_in}-{built_in}-{number:05}") }
}

fn built_in(decoration: &AppliedDecoration<'_>) -> Option<BuiltIn> {
    let value = decoration.parameters.first().filter(|_| decoration.kind == Decoration::BuiltIn)?;
    Some(BuiltIn(*value))
}

impl<'a> Sweep<'a> {
    /// The built-ins that `variable` is or holds, with the member that each is.
    pub(crate) fn built_ins_of(
        &self,
        variable: Variable,
    ) -> impl Iterator<Item = (BuiltIn, Option<u32>)> {
        let block = self.without_arrays(variable.data);
        let target = match self.marks(variable.id).has(Decoration::BuiltIn) {
            true => variable.id,
            false if self.member_marks(block).has(Decoration::BuiltIn) => block,
            false => Id::NONE,
        };
        self.decorations(target).filter_map(|it| Some((built_in(&it)?, it.member)))
    }

    pub(crate) fn conform_built_ins(&mut self) {
        if !self.notes.marks.anywhere.has(Decoration::BuiltIn) {
            return;
        }
        for index in 0.. {
            let Some(decoration) = self.notes.marks.get(index) else { break };
            if let Some(built_in) = built_in(&decoration) {
                self.note_rule(decoration.inst, ViolationKind::BuiltIn, |this| {
                    this.built_in_declaration(built_in, decoration)
                });
            }
        }
        for inst in self.ctx.section(Section::Globals) {
            let it = self.current(inst);
            let [class, pointee] = it.ids();
            let variable = match it.op {
                Op::TypePointer => Some(Variable {
                    id: Id::NONE,
                    class: StorageClass(class.get()),
                    data: pointee,
                    initializer: Id::NONE,
                }),
                _ => self
                    .as_variable(it.result)
                    .filter(|it| self.marks(it.id).has(Decoration::BuiltIn)),
            };
            if let Some(variable) = variable {
                self.note_rule(inst, ViolationKind::BuiltIn, |this| {
                    this.built_ins_of(variable)
                        .try_for_each(|(it, _)| built_in_class(it, variable.class))
                });
            }
        }
        let uses: Vec<(Use, Stages)> = self.usage.uses().collect();
        for (Use { id, inst }, stages) in uses {
            if stages.contains(Stages::MESH_EXT) {
                self.notes.mesh_variables.insert(id);
            }
            self.note_rule(inst, ViolationKind::BuiltIn, |this| match this.as_variable(id) {
                Some(variable) => this.built_ins_of(variable).try_for_each(|(it, member)| {
                    this.built_in_use(it, variable.class, stages)?;
                    this.used_type(it, variable, member, stages, inst)
                }),
                None if this.marks(id).has(Decoration::BuiltIn) => {
                    this.built_in_use(BuiltIn::WorkgroupSize, StorageClass::Input, stages)
                }
                None => Ok(()),
            });
        }
    }

    fn built_in_declaration(&self, built_in: BuiltIn, decoration: AppliedDecoration<'a>) -> Check {
        let AppliedDecoration { inst, target, member, .. } = decoration;
        require!(built_in != BuiltIn::VertexId, "Vulkan has VertexIndex instead of VertexId");
        let is_about_subgroups = (BuiltIn::SubgroupSize..=BuiltIn::SubgroupLocalInvocationId)
            .contains(&built_in)
            || (BuiltIn::SubgroupEqMask..=BuiltIn::SubgroupLtMask).contains(&built_in);
        require!(member.is_none() || !is_about_subgroups, "{built_in} cannot be a member");
        let ty = match (member, self.as_variable(target)) {
            (Some(member), _) => self.ctx.part_type(target, member),
            (None, Some(variable)) => variable.data,
            (None, None) => self.type_of(target),
        };
        if !depends_on_stage(built_in) {
            self.built_in_type(built_in, ty, false, inst)?;
        }
        if matches!(built_in, BuiltIn::TessLevelOuter | BuiltIn::TessLevelInner) {
            let is_patch =
                |it: AppliedDecoration<'_>| it.kind == Decoration::Patch && it.member == member;
            require!(
                self.decorations(target).any(is_patch),
                vuid = "TessLevelInner-10880",
                "{built_in} must be Patch"
            );
        }
        Ok(())
    }

    /// Checks that `ty` is the type of `built_in`, or an array of it where that is allowed.
    fn built_in_type(&self, built_in: BuiltIn, ty: Id, allows_array: bool, inst: Inst) -> Check {
        let Some(row) = row(built_in) else { return Ok(()) };
        let fits = |ty| self.fits(&self.current(inst), ty, &row.ty);
        let is_arrayed = allows_array && self.op_of(ty) == Op::TypeArray;
        require!(
            fits(ty) || (is_arrayed && fits(self.without_array(ty))),
            vuid = &vuid(built_in, row.vuids.ty),
            "{built_in} must be {}",
            row.ty
        );
        Ok(())
    }

    /// Checks the type of a built-in, now that the `stages` that use it are known. Only those
    /// that see many vertices have an array of it.
    fn used_type(
        &self,
        built_in: BuiltIn,
        variable: Variable,
        member: Option<u32>,
        stages: Stages,
        inst: Inst,
    ) -> Check {
        if stages.is_empty() || !depends_on_stage(built_in) {
            return Ok(());
        }
        let block = self.without_arrays(variable.data);
        let ty = member.map_or(variable.data, |member| self.ctx.part_type(block, member));
        let allows_array = member.is_none() && !stages.intersects(stages!(VERTEX | FRAGMENT));
        self.built_in_type(built_in, ty, allows_array, inst)
    }

    /// Checks the use of a built-in in `class` by a function that `stages` reach.
    fn built_in_use(&self, built_in: BuiltIn, class: StorageClass, stages: Stages) -> Check {
        let Some(&Row { inputs, outputs, vuids, .. }) = row(built_in) else { return Ok(()) };
        if let Some(model) = (stages & (inputs | outputs).others()).first_model() {
            reject!(
                vuid = &vuid(built_in, vuids.stage),
                "a {model} entry point does not have {built_in}"
            );
        }
        let (allowed, number) = match class {
            StorageClass::Input if !inputs.is_empty() => (inputs, vuids.input),
            StorageClass::Output if !outputs.is_empty() => (outputs, vuids.output),
            _ => return Ok(()),
        };
        if let Some(model) = (stages & allowed.others()).first_model() {
            reject!(
                vuid = &vuid(built_in, number),
                "in a {model} entry point, {built_in} is not an {class}"
            );
        }
        let is_early = stages.intersects(stages!(VERTEX | TESS_EVALUATION));
        let (needed, name): (&[Capability], _) = match built_in {
            BuiltIn::Layer if is_early => (
                &[Capability::ShaderLayer, Capability::ShaderViewportIndexLayerEXT],
                "VUID-Layer-Layer-04273",
            ),
            BuiltIn::ViewportIndex if is_early => (
                &[Capability::ShaderViewportIndex, Capability::ShaderViewportIndexLayerEXT],
                "VUID-ViewportIndex-ViewportIndex-04405",
            ),
            BuiltIn::PrimitiveId if stages.contains(Stages::FRAGMENT) => (
                &[
                    Capability::Geometry,
                    Capability::Tessellation,
                    Capability::MeshShadingEXT,
                    Capability::MeshShadingNV,
                ],
                "VUID-PrimitiveId-Fragment-04333",
            ),
            BuiltIn::FragDepth if stages.contains(Stages::WITHOUT_DEPTH_REPLACING) => {
                reject!(
                    vuid = "VUID-FragDepth-FragDepth-04216",
                    "FragDepth needs the mode DepthReplacing"
                )
            }
            _ => return Ok(()),
        };
        require!(
            self.features.has_any(needed),
            vuid = name,
            "here {built_in} needs one of the capabilities {needed:?}"
        );
        Ok(())
    }

    /// Checks the built-ins that a mesh shader writes for each primitive, if it uses them.
    pub(crate) fn conform_mesh_built_ins(&mut self, entry: Entry, variables: &[Variable]) {
        for &variable in variables {
            if !self.notes.mesh_variables.contains(variable.id) {
                continue;
            }
            let outcome = self.built_ins_of(variable).try_for_each(|(built_in, member)| {
                self.primitive_output(entry, variable, built_in, member)
            });
            self.note_variable(variable.id, ViolationKind::BuiltIn, outcome);
        }
    }

    fn primitive_output(
        &self,
        entry: Entry,
        variable: Variable,
        built_in: BuiltIn,
        member: Option<u32>,
    ) -> Check {
        // The mode that it goes with or `None` if it is per primitive, the rule for that, and the
        // rules for the length of an array of it and of a block that holds it.
        let (mode, rule, lengths) = match built_in {
            BuiltIn::PrimitivePointIndicesEXT => {
                (Some(ExecutionMode::OutputPoints), 7042, [7046; 2])
            }
            BuiltIn::PrimitiveLineIndicesEXT => {
                (Some(ExecutionMode::OutputLinesEXT), 7048, [7052; 2])
            }
            BuiltIn::PrimitiveTriangleIndicesEXT => {
                (Some(ExecutionMode::OutputTrianglesEXT), 7054, [7058; 2])
            }
            BuiltIn::CullPrimitiveEXT => (None, 7038, [10589, 10590]),
            BuiltIn::PrimitiveId => (None, 7040, [10596, 10597]),
            BuiltIn::Layer => (None, 7039, [10593, 10594]),
            BuiltIn::PrimitiveShadingRateKHR => (None, 7059, [10599, 10600]),
            BuiltIn::ViewportIndex => (None, 7060, [10602, 10603]),
            _ => return Ok(()),
        };
        let block = self.without_arrays(variable.data);
        if let Some(mode) = mode {
            let has_mode = self.entries.mode(entry.function, mode).is_some();
            require!(has_mode, vuid = &vuid(built_in, rule), "{built_in} needs the mode {mode}");
        } else {
            let marks =
                if member.is_some() { self.member_marks(block) } else { self.marks(variable.id) };
            require!(
                marks.has(Decoration::PerPrimitiveEXT),
                vuid = &vuid(built_in, rule),
                "in a mesh shader, {built_in} must be PerPrimitiveEXT"
            );
        }
        require!(
            member.is_some() || block != variable.data,
            "in a mesh shader, {built_in} must be an array"
        );
        let primitives = self.mode_value(entry.function, ExecutionMode::OutputPrimitivesEXT);
        let length = self.ctx.part_count(variable.data).filter(|_| block != variable.data);
        require!(
            agree(length, primitives),
            vuid = &vuid(built_in, lengths[usize::from(member.is_some())]),
            "{built_in} must have one element for each of OutputPrimitivesEXT"
        );
        Ok(())
    }
}

fn built_in_class(built_in: BuiltIn, class: StorageClass) -> Check {
    let Some(row) = row(built_in) else { return Ok(()) };
    let stages = match class {
        StorageClass::Input => row.inputs,
        StorageClass::Output => row.outputs,
        _ => Stages::empty(),
    };
    require!(
        !stages.is_empty(),
        vuid = &vuid(built_in, row.vuids.class),
        "{built_in} cannot be in {class}"
    );
    Ok(())
}

/// Whether the type of `built_in` depends on the stage, so that only a use shows a wrong one.
fn depends_on_stage(built_in: BuiltIn) -> bool {
    row(built_in).is_some_and(|row| row.may_be_arrayed)
}
