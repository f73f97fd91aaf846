//! The inputs or outputs of a stage, scalar by scalar, and its built-ins apart from them.

use super::access::{Access, ScalarCounts, accesses, selections};
use crate::analysis::legality::{is_linked, is_pinned, is_seen_by_pipeline};
use crate::analysis::types::is_decorated_within;
use crate::limits::MAX_INTERFACE_SCALARS;
use rustc_hash::FxHashMap;
use spirv_opt_core::{
    BuiltIn, Decoration, Error, ExecutionModel, Id, IrContext, Result, StorageClass, Type,
};
use std::collections::BTreeMap;

const COMPONENTS_PER_LOCATION: u32 = 4;

/// The place by which an output and an input are matched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Slot {
    pub location: u32,
    component: u32,
    /// The variables of a patch have locations apart from those of its vertices.
    is_patch: bool,
}

/// What an output and an input in the same slot have to agree on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Format {
    pub is_float: bool,
    pub width: u32,
}

fn describe_scalar(slot: Slot, Format { is_float, width }: Format) -> String {
    let kind = if is_float { "float" } else { "integer" };
    format!("a {width}-bit {kind}{}", if slot.is_patch { " for each patch" } else { "" })
}

pub(super) struct Variable {
    pub id: Id,
    /// Its scalars in the order of its type. Those of different vertices have the same slots.
    pub scalars: Vec<(Slot, Format)>,
    pub accesses: Vec<Access>,
    /// Something besides the neighboring stage sees it, even if no code does.
    pub is_observed: bool,
    /// The pipeline copies this input to the next stage.
    is_passed_through: bool,
}

impl Variable {
    /// Whether it, or a member of its block, has this decoration.
    pub fn has(&self, ctx: &IrContext, kind: Decoration) -> bool {
        is_decorated_within(ctx, self.id, kind)
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        self.scalars.iter().map(|(slot, _)| *slot)
    }

    /// The slots that `access` may touch.
    pub fn slots_of(&self, access: &Access) -> impl Iterator<Item = Slot> {
        access.ranges().flatten().map(|index| self.scalars[index].0)
    }

    /// The slots that its own stage may read, or passes through.
    pub fn read_slots(&self) -> impl Iterator<Item = Slot> {
        let passed = self.slots().filter(|_| self.is_passed_through);
        self.accesses
            .iter()
            .filter(|access| access.may_read())
            .flat_map(|access| self.slots_of(access))
            .chain(passed)
    }
}

pub(super) struct Interface {
    pub model: ExecutionModel,
    pub variables: Vec<Variable>,
    pub counts: ScalarCounts,
}

impl Interface {
    pub fn new(ctx: &IrContext, model: ExecutionModel, class: StorageClass) -> Result<Self> {
        let counts = ScalarCounts::new(ctx);
        let listed = ctx.entry_points().into_iter().flat_map(|entry| entry.interface);
        let mut ids: Vec<Id> =
            listed.filter(|id| ctx.storage_class_of(*id) == Some(class)).collect();
        ids.sort_unstable();
        ids.dedup();
        ids.retain(|id| !is_decorated_within(ctx, *id, Decoration::BuiltIn));

        let variable = |id: Id| {
            let refuse = |cause| {
                Error::refused(format!("{} of the {model} stage {cause}", describe(ctx, id)))
            };
            match counts.of(ctx.pointee_of(id)) {
                None => Err(refuse(
                    "has no fixed size; freeze its specialization constants first".into(),
                )),
                Some(count) if count > MAX_INTERFACE_SCALARS => {
                    Err(refuse(format!("has over {MAX_INTERFACE_SCALARS} scalars")))
                }
                Some(_) if !is_decorated_within(ctx, id, Decoration::Location) => {
                    Err(refuse("has no location".into()))
                }
                Some(_) => Ok(Variable {
                    id,
                    scalars: scalars(ctx, &counts, model, id),
                    accesses: accesses(ctx, &counts, id),
                    is_observed: is_observed(ctx, id),
                    is_passed_through: is_decorated_within(ctx, id, Decoration::PassthroughNV),
                }),
            }
        };
        Ok(Self { model, variables: ids.into_iter().map(variable).collect::<Result<_>>()?, counts })
    }

    /// Fails unless each of these inputs that is used has its like among `outputs`.
    pub fn check_against(&self, outputs: &Interface) -> Result<()> {
        let offered: FxHashMap<Slot, Format> =
            outputs.variables.iter().flat_map(|it| &it.scalars).copied().collect();
        let used = self.variables.iter().filter(|input| !input.accesses.is_empty());
        let Some(&(slot, wanted)) = used
            .flat_map(|it| &it.scalars)
            .find(|(slot, format)| offered.get(slot) != Some(format))
        else {
            return Ok(());
        };
        let given = [slot, Slot { is_patch: !slot.is_patch, ..slot }]
            .into_iter()
            .find_map(|slot| Some(describe_scalar(slot, *offered.get(&slot)?)));
        Err(Error::refused(format!(
            "the interfaces do not match at location {}, component {}: the {} stage takes {}, but the {} stage gives {}",
            slot.location,
            slot.component,
            self.model,
            describe_scalar(slot, wanted),
            outputs.model,
            given.as_deref().unwrap_or("nothing"),
        )))
    }
}

/// The kind of the module's one entry point, which must be among `allowed`.
pub(super) fn only_stage(ctx: &IrContext, allowed: &[ExecutionModel]) -> Result<ExecutionModel> {
    match &ctx.entry_points()[..] {
        [only] if allowed.contains(&only.model) => Ok(only.model),
        [only] => Err(Error::refused(format!("it does not apply to a {} stage", only.model))),
        all => Err(Error::refused(format!("it needs one entry point, not {}", all.len()))),
    }
}

/// The listed variables of `class` that no two kinds of stage share, each with its kind of stage.
pub(super) fn variables_of_one_stage(
    ctx: &IrContext,
    class: StorageClass,
) -> Vec<(Id, ExecutionModel)> {
    let mut stage_of: BTreeMap<Id, Option<ExecutionModel>> = BTreeMap::new();
    for entry in ctx.entry_points() {
        for id in entry.interface.iter().filter(|id| ctx.storage_class_of(**id) == Some(class)) {
            stage_of.entry(*id).or_insert(Some(entry.model)).take_if(|it| *it != entry.model);
        }
    }
    stage_of.into_iter().filter_map(|(id, model)| Some((id, model?))).collect()
}

/// What `variable` holds for each vertex or primitive, and how many indices lead there: 0 or 1.
pub(super) fn element_and_depth(
    ctx: &IrContext,
    model: ExecutionModel,
    variable: Id,
) -> (Id, usize) {
    let is_input = ctx.storage_class_of(variable) == Some(StorageClass::Input);
    let is_patch = is_decorated_within(ctx, variable, Decoration::Patch);
    let is_arrayed = match model {
        ExecutionModel::TessellationControl => !is_patch,
        ExecutionModel::TessellationEvaluation | ExecutionModel::Geometry => is_input && !is_patch,
        ExecutionModel::MeshEXT | ExecutionModel::MeshNV => !is_input,
        _ => ctx.has_decoration(variable, Decoration::PerVertexKHR),
    };
    let whole = ctx.pointee_of(variable);
    match ctx.ty(whole) {
        Type::Array { element, .. } if is_arrayed => (element, 1),
        _ => (whole, 0),
    }
}

/// Whether something besides the neighboring stage sees `variable`, even if no code does.
pub(super) fn is_observed(ctx: &IrContext, variable: Id) -> bool {
    is_seen_by_pipeline(ctx, variable)
        || is_linked(ctx, variable)
        || is_pinned(ctx, variable)
        || is_captured(ctx, variable)
}

/// Whether `output` has a place in a buffer of transform feedback.
pub(super) fn is_captured(ctx: &IrContext, output: Id) -> bool {
    is_decorated_within(ctx, output, Decoration::Offset)
}

/// A built-in that is a variable, or a member of the block in one.
pub(super) struct BuiltInPlace {
    pub kind: BuiltIn,
    pub variable: Id,
    /// The pointers through which code reaches it, unless some reach it along with other members.
    pub pointers: Option<Vec<Id>>,
}

pub(super) fn built_ins(
    ctx: &IrContext,
    model: ExecutionModel,
    class: StorageClass,
) -> Vec<BuiltInPlace> {
    let mut places = Vec::new();
    for (variable, _) in variables_of_one_stage(ctx, class) {
        if let Some(kind) = ctx.decoration_value(variable, Decoration::BuiltIn).map(BuiltIn) {
            let is_used = ctx.strong_uses(variable).any(|it| ctx.block_of(it.inst).is_some());
            let pointers = Some(is_used.then_some(variable).into_iter().collect());
            places.push(BuiltInPlace { kind, variable, pointers });
            continue;
        }
        let (block, depth) = element_and_depth(ctx, model, variable);
        let chains = selections(ctx, variable, depth);
        for decoration in ctx.decorations_of_kind(block, Decoration::BuiltIn) {
            let pointers = chains.as_ref().map(|chains| {
                let own = chains.iter().filter(|(_, member)| Some(*member) == decoration.member);
                own.map(|(chain, _)| *chain).collect()
            });
            let kind = BuiltIn(decoration.parameters[0]);
            places.push(BuiltInPlace { kind, variable, pointers });
        }
    }
    places
}

pub(super) fn describe(ctx: &IrContext, variable: Id) -> String {
    let name = ctx.name(variable).filter(|name| !name.is_empty());
    name.map_or_else(|| format!("variable {variable}"), |name| format!("variable {name:?}"))
}

fn scalars(
    ctx: &IrContext,
    counts: &ScalarCounts,
    model: ExecutionModel,
    variable: Id,
) -> Vec<(Slot, Format)> {
    let is_patch = is_decorated_within(ctx, variable, Decoration::Patch);
    let (ty, vertices) = match element_and_depth(ctx, model, variable) {
        (ty, 0) => (ty, 1),
        (ty, _) => (ty, ctx.part_count(ctx.pointee_of(variable)).unwrap_or(0)),
    };

    let value = |kind| ctx.decoration_value(variable, kind).unwrap_or(0);
    let mut next = Slot {
        location: value(Decoration::Location),
        component: value(Decoration::Component),
        is_patch,
    };
    let mut scalars = Vec::new();
    let mut pending = vec![(ty, 0)];
    while let Some((ty, index)) = pending.pop() {
        if !matches!(ctx.ty(ty), Type::Struct { .. } | Type::Array { .. } | Type::Matrix { .. }) {
            next.location = push_vector(ctx, ty, next, &mut scalars).wrapping_add(1);
        } else if ctx.part_count(ty) > Some(index) && counts.of(ty) > Some(0) {
            if let Type::Struct { .. } = ctx.ty(ty) {
                let value = |kind| ctx.member_decoration(ty, index, kind)?.first().copied();
                next.location = value(Decoration::Location).unwrap_or(next.location);
                next.component = value(Decoration::Component).unwrap_or(0);
            }
            pending.extend([(ty, index + 1), (ctx.part_type(ty, index), 0)]);
        }
    }
    scalars.repeat(vertices as usize)
}

/// Adds the scalars of a scalar or vector that starts at `slot`, and returns its last location.
fn push_vector(ctx: &IrContext, ty: Id, mut slot: Slot, scalars: &mut Vec<(Slot, Format)>) -> u32 {
    let (component, count) = ctx.lanes(ty);
    let (is_float, width) = (
        matches!(ctx.ty(component), Type::Float { .. }),
        ctx.scalar_width(component).unwrap_or(32),
    );
    for _ in 0..count {
        if slot.component >= COMPONENTS_PER_LOCATION {
            slot = Slot { location: slot.location.wrapping_add(1), component: 0, ..slot };
        }
        scalars.push((slot, Format { is_float, width }));
        slot.component += width.div_ceil(32);
    }
    slot.location
}
