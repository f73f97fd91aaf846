//! Entry points with their execution modes, and the sets of them that rules are limited to.

use crate::{ExecutionMode, ExecutionModel, Id, Inst, IrContext, Op, Section};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

bitflags::bitflags! {
    /// Kinds of entry point: a bit for each execution model, then one for each other trait that
    /// decides what its functions may do.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Stages: u32 {
        const VERTEX = 1 << 0;
        const TESS_CONTROL = 1 << 1;
        const TESS_EVALUATION = 1 << 2;
        const GEOMETRY = 1 << 3;
        const FRAGMENT = 1 << 4;
        const COMPUTE = 1 << 5;
        const KERNEL = 1 << 6;
        const TASK_NV = 1 << 7;
        const MESH_NV = 1 << 8;
        const RAY_GENERATION = 1 << 9;
        const INTERSECTION = 1 << 10;
        const ANY_HIT = 1 << 11;
        const CLOSEST_HIT = 1 << 12;
        const MISS = 1 << 13;
        const CALLABLE = 1 << 14;
        const TASK_EXT = 1 << 15;
        const MESH_EXT = 1 << 16;

        const RECONVERGING = 1 << 17;
        /// Has workgroups, but does not say which invocations form a quad.
        const WITHOUT_QUADS = 1 << 18;
        const WITHOUT_INTERLOCK = 1 << 19;
        const WITH_FAST_MATH_DEFAULT = 1 << 20;
        const WITHOUT_DEPTH_REPLACING = 1 << 21;
    }
}

/// The models in the order of their bits.
const MODELS: [ExecutionModel; 17] = [
    ExecutionModel::Vertex,
    ExecutionModel::TessellationControl,
    ExecutionModel::TessellationEvaluation,
    ExecutionModel::Geometry,
    ExecutionModel::Fragment,
    ExecutionModel::GLCompute,
    ExecutionModel::Kernel,
    ExecutionModel::TaskNV,
    ExecutionModel::MeshNV,
    ExecutionModel::RayGenerationKHR,
    ExecutionModel::IntersectionKHR,
    ExecutionModel::AnyHitKHR,
    ExecutionModel::ClosestHitKHR,
    ExecutionModel::MissKHR,
    ExecutionModel::CallableKHR,
    ExecutionModel::TaskEXT,
    ExecutionModel::MeshEXT,
];

/// The union of some [`Stages`], as a constant.
macro_rules! stages {
    ($($name:ident)|+) => {
        $crate::validate::stages::Stages::empty()$(.union($crate::validate::stages::Stages::$name))+
    };
}
pub(crate) use stages;

impl Stages {
    pub(crate) const MODELS: Self = Self::from_bits_retain((1 << MODELS.len()) - 1);
    pub(crate) const TESSELLATION: Self = stages!(TESS_CONTROL | TESS_EVALUATION);
    pub(crate) const MESH: Self = stages!(MESH_NV | MESH_EXT);
    pub(crate) const TASK: Self = stages!(TASK_NV | TASK_EXT);
    pub(crate) const WITH_WORKGROUPS: Self = stages!(COMPUTE | MESH | TASK);
    /// Those that run for a hit, or for a candidate.
    pub(crate) const HIT: Self = stages!(INTERSECTION | ANY_HIT | CLOSEST_HIT);
    /// Those that can trace a ray.
    pub(crate) const TRACING: Self = stages!(RAY_GENERATION | CLOSEST_HIT | MISS);
    pub(crate) const RAY: Self = stages!(HIT | TRACING | CALLABLE);

    pub(crate) fn of(model: ExecutionModel) -> Self {
        let position = MODELS.iter().position(|it| *it == model);
        position.map_or(Self::empty(), |bit| Self::from_bits_retain(1 << bit))
    }

    /// The models that it lacks.
    pub(crate) const fn others(self) -> Self {
        Self::MODELS.difference(self)
    }

    pub(crate) fn first_model(self) -> Option<ExecutionModel> {
        MODELS.get(self.bits().trailing_zeros() as usize).copied()
    }
}

/// The entry points that must not reach an instruction.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    pub(crate) forbidden: Stages,
    /// The rule in words.
    pub(crate) rule: &'static str,
    pub(crate) vuid: &'static str,
    pub(crate) is_essential: bool,
}

impl Limit {
    pub(crate) const FRAGMENT: Self =
        Self::only(Stages::FRAGMENT, "this is for fragment shaders").essential();
    pub(crate) const GEOMETRY: Self =
        Self::only(Stages::GEOMETRY, "this is for geometry shaders").essential();
    pub(crate) const DERIVATIVES: Self =
        Self::only(stages!(FRAGMENT | WITH_WORKGROUPS), "this needs derivatives").essential();
    pub(crate) const FREE_JOIN: Self = Self::never(
        Stages::RECONVERGING,
        "under maximal reconvergence, branches join only where a construct says so",
    )
    .essential();

    pub(crate) const fn never(forbidden: Stages, rule: &'static str) -> Self {
        Self { forbidden, rule, vuid: "", is_essential: false }
    }

    pub(crate) const fn only(allowed: Stages, rule: &'static str) -> Self {
        Self::never(allowed.others(), rule)
    }

    pub(crate) const fn vuid(self, vuid: &'static str) -> Self {
        Self { vuid, ..self }
    }

    const fn essential(self) -> Self {
        Self { is_essential: true, ..self }
    }
}

pub(crate) const INTERLOCK_MODES: &[ExecutionMode] = &[
    ExecutionMode::PixelInterlockOrderedEXT,
    ExecutionMode::PixelInterlockUnorderedEXT,
    ExecutionMode::SampleInterlockOrderedEXT,
    ExecutionMode::SampleInterlockUnorderedEXT,
    ExecutionMode::ShadingRateInterlockOrderedEXT,
    ExecutionMode::ShadingRateInterlockUnorderedEXT,
];

/// An `OpEntryPoint`.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub(crate) inst: Inst,
    pub(crate) model: ExecutionModel,
    pub(crate) function: Id,
    /// Its model and its traits.
    pub(crate) stages: Stages,
}

impl Entry {
    /// The words of its name, and the variables that it lists.
    pub(crate) fn name_and_interface(self, ctx: &IrContext) -> (&[u32], &[u32]) {
        let name_length = ctx.id_mask(self.inst)[2..].iter().take_while(|is_id| !**is_id).count();
        ctx.operands(self.inst)[2..].split_at(name_length)
    }
}

/// What the entry points that share a function have in common.
#[derive(Default)]
struct Shared {
    models: Stages,
    /// Their positions in [`Entries::all`].
    entries: SmallVec<[usize; 1]>,
    /// The first declaration of each mode.
    modes: SmallVec<[(ExecutionMode, Inst); 4]>,
}

/// The entry points of a module.
pub(crate) struct Entries {
    pub(crate) all: SmallVec<[Entry; 2]>,
    by_function: FxHashMap<Id, Shared>,
    present: Stages,
}

impl Entries {
    pub(crate) fn new(ctx: &IrContext) -> Self {
        let mut entries = Self {
            all: SmallVec::new(),
            by_function: FxHashMap::default(),
            present: Stages::empty(),
        };
        for inst in ctx.section(Section::EntryPoints).filter(|it| ctx.op(*it) == Op::EntryPoint) {
            let [model, function] = ctx.ids(inst);
            let model = ExecutionModel(model.get());
            let shared = entries.by_function.entry(function).or_default();
            shared.models |= Stages::of(model);
            shared.entries.push(entries.all.len());
            entries.all.push(Entry { inst, model, function, stages: Stages::of(model) });
        }
        for inst in ctx.section(Section::ExecutionModes) {
            let [function, mode] = ctx.ids(inst);
            let mode = ExecutionMode(mode.get());
            if let Some(shared) = entries.by_function.get_mut(&function)
                && matches!(ctx.op(inst), Op::ExecutionMode | Op::ExecutionModeId)
                && shared.modes.iter().all(|(known, _)| *known != mode)
            {
                shared.modes.push((mode, inst));
            }
        }
        for entry in &mut entries.all {
            entry.stages |= traits(entry.stages, &entries.by_function[&entry.function]);
            entries.present |= entry.stages;
        }
        entries
    }

    /// Every kind of entry point that there is.
    pub(crate) fn stages(&self) -> Stages {
        self.present
    }

    /// The models for which `function` is an entry point.
    pub(crate) fn models(&self, function: Id) -> Option<Stages> {
        Some(self.by_function.get(&function)?.models)
    }

    /// Whether the words of a string are the name of an entry point for `function`.
    pub(crate) fn is_named(&self, ctx: &IrContext, function: Id, name: &[u32]) -> bool {
        let entries = self.by_function.get(&function).into_iter().flat_map(|it| &it.entries);
        entries.map(|index| self.all[*index].name_and_interface(ctx).0).any(|it| it == name)
    }

    /// The execution modes of `function`, each with its first declaration.
    pub(crate) fn modes(&self, function: Id) -> &[(ExecutionMode, Inst)] {
        self.by_function.get(&function).map_or(&[], |shared| &shared.modes)
    }

    pub(crate) fn mode(&self, function: Id, mode: ExecutionMode) -> Option<Inst> {
        self.modes(function).iter().find(|it| it.0 == mode).map(|it| it.1)
    }
}

fn traits(model: Stages, shared: &Shared) -> Stages {
    let mut traits = stages!(WITHOUT_INTERLOCK | WITHOUT_DEPTH_REPLACING);
    traits.set(Stages::WITHOUT_QUADS, model.intersects(stages!(COMPUTE | TASK_EXT | MESH_EXT)));
    for (mode, _) in &shared.modes {
        match *mode {
            ExecutionMode::MaximallyReconvergesKHR => traits |= Stages::RECONVERGING,
            ExecutionMode::FPFastMathDefault => traits |= Stages::WITH_FAST_MATH_DEFAULT,
            ExecutionMode::DepthReplacing => traits -= Stages::WITHOUT_DEPTH_REPLACING,
            ExecutionMode::DerivativeGroupQuadsKHR | ExecutionMode::DerivativeGroupLinearKHR => {
                traits -= Stages::WITHOUT_QUADS;
            }
            mode if INTERLOCK_MODES.contains(&mode) => traits -= Stages::WITHOUT_INTERLOCK,
            _ => {}
        }
    }
    traits
}
