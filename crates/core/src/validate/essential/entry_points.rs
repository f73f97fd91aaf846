//! Entry points: their functions, interfaces and execution modes.

use crate::validate::facts::{Kind, Traits};
use crate::validate::report::About;
use crate::validate::stages::{Entry, Stages};
use crate::validate::{Check, Current, Depth, Sweep, ViolationKind, each_id, ids_of};
use crate::{
    Capability, Decoration, ExecutionMode, ExecutionModel, Id, Op, Section, StorageClass, Type,
};
use rustc_hash::FxHashSet;

impl<'a> Sweep<'a> {
    pub(crate) fn entry_points(&mut self) -> Check {
        let ctx = self.ctx;
        if self.features.has(Capability::SpecConditionalINTEL) {
            // Which entry points there are is not known before specialization.
            return Ok(());
        }
        self.usage.resolve(&self.entries);
        let mut names = FxHashSet::default();
        for index in 0..self.entries.all.len() {
            let entry = self.entries.all[index];
            self.check_and_go_on(entry.inst, |this, _| {
                require!(
                    names.insert((entry.model, ctx.string_at(entry.inst, 2))),
                    "two entry points have this stage and name"
                );
                this.entry_function(entry.model, entry.function)?;
                this.interface(entry).about(ViolationKind::Interface)?;
                let has = |mode| this.entries.mode(entry.function, mode).is_some();
                require!(
                    entry.model != ExecutionModel::Fragment
                        || has(ExecutionMode::OriginUpperLeft)
                        || has(ExecutionMode::OriginLowerLeft),
                    "a fragment shader needs OriginUpperLeft or OriginLowerLeft"
                );
                Ok(())
            })?;
        }
        for fault in self.usage.broken_limits() {
            match self.depth {
                Depth::Essential => return Err(fault),
                Depth::All => self.faults.push(fault),
            }
        }
        require!(
            !self.entries.all.is_empty()
                || self.features.has_any(&[Capability::Linkage, Capability::GraphARM]),
            "a module needs an entry point or the Linkage capability"
        );
        let mut used = self.usage.uses().map(|(found, _)| found.id);
        if let Some(callee) = used.find(|id| self.entries.models(*id).is_some()) {
            reject!("the entry point {callee} is called as a function");
        }
        drop(used);

        let mut with_origin = FxHashSet::default();
        for inst in ctx.section(Section::ExecutionModes) {
            self.check_and_go_on(inst, |this, it| {
                let [function, mode] = it.ids();
                let Some(models) = this.entries.models(function) else {
                    reject!("{function} is not an entry point")
                };
                let mode = ExecutionMode(mode.get());
                if matches!(mode, ExecutionMode::OriginUpperLeft | ExecutionMode::OriginLowerLeft) {
                    require!(with_origin.insert(function), "the entry point already has an origin");
                }
                let model = models.first_model().filter(|model| Stages::of(*model) == models);
                this.execution_mode(it, mode, model)
            })?;
        }
        for &function in &self.declared.bodiless_functions {
            require!(
                ctx.has_decoration(function, Decoration::LinkageAttributes),
                "the function {function} has no body and is not imported"
            );
        }
        Ok(())
    }

    fn entry_function(&self, model: ExecutionModel, function: Id) -> Check {
        require!(self.op_of(function) == Op::Function, "{function} is not a function");
        let [_control, signature] = ids_of(self.ctx.def_operands(function));
        require!(
            matches!(self.ctx.ty(signature), Type::Function { returns, parameters }
                if self.op_of(returns) == Op::TypeVoid && (parameters.is_empty() || model == ExecutionModel::Kernel)),
            vuid = "None-04633",
            "an entry point returns nothing, and only a kernel takes parameters"
        );
        Ok(())
    }

    fn interface(&mut self, entry: Entry) -> Check {
        self.usage.forget();
        let lists_all = self.features.since(4);
        for variable in each_id(entry.name_and_interface(self.ctx).1) {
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
        let (facts, mut unlisted) = (&self.facts, None);
        self.usage.new_variables(entry.function, |found| {
            let is_needed = facts[found.id].traits.contains(Traits::INTERFACE);
            unlisted = unlisted.or(is_needed.then_some(found));
        });
        if let Some(found) = unlisted {
            let user = self.ctx.function_of(found.inst).unwrap_or(entry.function);
            reject!("the interface must list {}, which {user} uses", found.id);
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
