//! Entry points: their functions, interfaces and execution modes.

use super::facts::Kind;
use super::{Check, Current, Validator};
use crate::{
    Capability, Decoration, ExecutionMode, ExecutionModel, Id, IdMap, IdSet, Inst, Op, Section,
    StorageClass, Type,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// The entry points that an instruction is limited to.
#[derive(Clone, Copy)]
pub(super) enum Stages {
    Fragment,
    Geometry,
    WithDerivatives,
    /// Those without `MaximallyReconvergesKHR`.
    FreelyJoining,
}

impl Stages {
    const ALL: [Stages; 4] =
        [Self::Fragment, Self::Geometry, Self::WithDerivatives, Self::FreelyJoining];

    fn include(self, model: ExecutionModel, reconverges: bool) -> bool {
        match self {
            Self::FreelyJoining => !reconverges,
            Self::Fragment => model == ExecutionModel::Fragment,
            Self::Geometry => model == ExecutionModel::Geometry,
            Self::WithDerivatives => matches!(
                model,
                ExecutionModel::Fragment
                    | ExecutionModel::GLCompute
                    | ExecutionModel::MeshEXT
                    | ExecutionModel::TaskEXT
                    | ExecutionModel::MeshNV
                    | ExecutionModel::TaskNV
            ),
        }
    }
}

/// What one function asks of the entry points that reach it.
#[derive(Clone, Default)]
struct Needs {
    /// Its part of [`Usage::uses`].
    uses: Range<usize>,
    /// An instruction that is limited to each of [`Stages::ALL`].
    limited: [Option<Inst>; Stages::ALL.len()],
}

/// The callees and interface variables of every function.
#[derive(Default)]
pub(super) struct Usage {
    functions: FxHashMap<Id, Needs>,
    declarations: Vec<Id>,
    uses: Vec<Id>,
    current: Needs,
    /// Who last noted each id: the number of a function, or later of an entry point.
    stamps: IdMap<u32>,
    stamp: u32,
}

impl Usage {
    pub(super) fn begin_function(&mut self) {
        self.stamp += 1;
        self.current = Needs { uses: self.uses.len()..0, ..Needs::default() };
    }

    pub(super) fn end_function(&mut self, function: Id, has_body: bool) {
        self.current.uses.end = self.uses.len();
        self.functions.insert(function, std::mem::take(&mut self.current));
        if !has_body {
            self.declarations.push(function);
        }
    }

    #[inline]
    fn is_new(&mut self, id: Id) -> bool {
        std::mem::replace(&mut self.stamps[id], self.stamp) != self.stamp
    }

    /// Notes that the current function calls `id`, or uses the interface variable `id`.
    #[inline]
    pub(super) fn note_use(&mut self, id: Id) {
        if self.is_new(id) {
            self.uses.push(id);
        }
    }

    pub(super) fn limit(&mut self, stages: Stages, inst: Inst) {
        self.current.limited[stages as usize].get_or_insert(inst);
    }
}

impl<'a> Validator<'a> {
    pub(super) fn entry_points(&mut self) -> Check {
        let ctx = self.ctx;
        if self.features.has(Capability::SpecConditionalINTEL) {
            // Which entry points there are is not known before specialization.
            return Ok(());
        }
        let mut models: FxHashMap<Id, Option<ExecutionModel>> = FxHashMap::default();
        let modes = ctx.section(Section::ExecutionModes).map(|inst| ctx.ids(inst));
        let reconverging: IdSet = modes
            .filter_map(|[function, mode]| {
                (ExecutionMode(mode.get()) == ExecutionMode::MaximallyReconvergesKHR)
                    .then_some(function)
            })
            .collect();
        let mut names = FxHashSet::default();
        for entry in ctx.entry_points() {
            let shared = models.entry(entry.function).or_insert(Some(entry.model));
            shared.take_if(|model| *model != entry.model);
            self.check(entry.inst, |this, _| {
                require!(
                    names.insert((entry.model, entry.name)),
                    "two entry points have this stage and name"
                );
                this.entry_function(entry.model, entry.function)?;
                this.interface(&entry.interface)?;
                this.call_tree(entry.model, entry.function, reconverging.contains(entry.function))
            })?;
        }
        require!(
            !models.is_empty()
                || self.features.has_any(&[Capability::Linkage, Capability::GraphARM]),
            "a module needs an entry point or the Linkage capability"
        );
        if let Some(callee) = self.usage.uses.iter().find(|id| models.contains_key(id)) {
            reject!("the entry point {callee} is called as a function");
        }

        let mut with_origin = FxHashSet::default();
        for inst in ctx.section(Section::ExecutionModes) {
            self.check(inst, |this, it| {
                let [function, mode] = it.ids();
                let Some(model) = models.get(&function) else {
                    reject!("{function} is not an entry point")
                };
                let mode = ExecutionMode(mode.get());
                if matches!(mode, ExecutionMode::OriginUpperLeft | ExecutionMode::OriginLowerLeft) {
                    require!(with_origin.insert(function), "the entry point already has an origin");
                }
                this.execution_mode(it, mode, *model)
            })?;
        }
        for inst in ctx.section(Section::EntryPoints) {
            self.check(inst, |_, it| {
                let [model, function] = it.ids();
                require!(
                    ExecutionModel(model.get()) != ExecutionModel::Fragment
                        || with_origin.contains(&function),
                    "a fragment shader needs OriginUpperLeft or OriginLowerLeft"
                );
                Ok(())
            })?;
        }
        for &function in &self.usage.declarations {
            require!(
                ctx.has_decoration(function, Decoration::LinkageAttributes),
                "the function {function} has no body and is not imported"
            );
        }
        Ok(())
    }

    fn entry_function(&self, model: ExecutionModel, function: Id) -> Check {
        require!(self.op_of(function) == Op::Function, "{function} is not a function");
        let [_control, signature] = super::ids_of(self.ctx.def_operands(function));
        require!(
            matches!(self.ctx.ty(signature), Type::Function { returns, parameters }
                if self.op_of(returns) == Op::TypeVoid && (parameters.is_empty() || model == ExecutionModel::Kernel)),
            "an entry point returns nothing, and only a kernel takes parameters"
        );
        Ok(())
    }

    /// Checks the listed variables, and stamps them for [`Validator::call_tree`].
    fn interface(&mut self, variables: &[Id]) -> Check {
        self.usage.stamp += 1;
        let lists_all = self.features.since(4);
        for &variable in variables {
            let class =
                self.ctx.storage_class_of(variable).filter(|_| self.op_of(variable).is_variable());
            require!(
                class.is_some_and(|class| match class {
                    StorageClass::Input | StorageClass::Output => true,
                    _ => lists_all && class != StorageClass::Function,
                }),
                "{variable} is not a variable that an interface can list in this version"
            );
            require!(self.usage.is_new(variable) || !lists_all, "{variable} is listed twice");
        }
        Ok(())
    }

    fn call_tree(&mut self, model: ExecutionModel, root: Id, reconverges: bool) -> Check {
        let mut pending = vec![root];
        while let Some(function) = pending.pop() {
            let Some(needs) = self.usage.functions.get(&function).cloned() else { continue };
            for (stages, inst) in Stages::ALL.into_iter().zip(needs.limited) {
                if let Some(inst) = inst.filter(|_| !stages.include(model, reconverges)) {
                    self.check(inst, |_, _| match stages {
                        Stages::FreelyJoining => reject!("under maximal reconvergence, branches join only where a construct says so"),
                        _ => reject!("a {model} entry point reaches this instruction"),
                    })?;
                }
            }
            for index in needs.uses {
                let id = self.usage.uses[index];
                if self.usage.is_new(id) {
                    require!(
                        self.op_of(id) == Op::Function,
                        "the interface must list {id}, which {function} uses"
                    );
                    pending.push(id);
                }
            }
        }
        Ok(())
    }

    /// `model` is the stage of the mode's function, unless it is the entry point of several.
    fn execution_mode(
        &self,
        it: &Current<'a>,
        mode: ExecutionMode,
        model: Option<ExecutionModel>,
    ) -> Check {
        let mut ids = self.ctx.id_operands(it.inst).skip(1).peekable();
        require!(
            ids.peek().is_some() == (it.op == Op::ExecutionModeId),
            "OpExecutionModeId is for the modes that take ids, and only for those"
        );
        for id in ids {
            self.expect_defined(id)?;
            if matches!(mode, ExecutionMode::LocalSizeId | ExecutionMode::LocalSizeHintId) {
                require!(self.is_any_constant(id), "{id} must be a constant");
                self.expect_scalar(id, Kind::Int)?;
            }
        }
        let Some(model) = model else { return Ok(()) };
        let applies = match mode {
            ExecutionMode::Invocations
            | ExecutionMode::InputPoints
            | ExecutionMode::InputLines
            | ExecutionMode::OutputLineStrip
            | ExecutionMode::OutputTriangleStrip => model == ExecutionModel::Geometry,
            ExecutionMode::PixelCenterInteger
            | ExecutionMode::OriginUpperLeft
            | ExecutionMode::OriginLowerLeft
            | ExecutionMode::EarlyFragmentTests
            | ExecutionMode::DepthReplacing
            | ExecutionMode::DepthGreater
            | ExecutionMode::DepthLess
            | ExecutionMode::DepthUnchanged => model == ExecutionModel::Fragment,
            ExecutionMode::LocalSize | ExecutionMode::LocalSizeId => {
                model > ExecutionModel::Fragment
            }
            _ => true,
        };
        require!(applies, "{mode} does not apply to a {model} entry point");
        Ok(())
    }
}
