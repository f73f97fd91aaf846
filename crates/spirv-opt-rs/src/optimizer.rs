//! [`Optimizer`]: a pipeline of passes, and the checks around it.

use crate::checks::Checks;
use crate::flags::parse;
use crate::{
    Bisection, Error, ErrorKind, IrContext, Observer, Optimized, Options, Outcome, Pass, Report,
    Result, Step, TargetEnv, ValidatorOptions, verify,
};
use rspirv::dr;
use spirv_opt_core::PassManager;
use spirv_opt_interp::verify_passes_observed;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{fmt, sync::Arc};

/// A ready-made sequence of passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Preset {
    /// `-O`: make the shader fast.
    Performance,
    /// `-Os`: make the module small.
    Size,
    /// `--legalize-hlsl`: turn what an HLSL compiler emits into valid SPIR-V.
    LegalizeHlsl,
}

impl Preset {
    pub(crate) fn flag(self) -> &'static str {
        match self {
            Self::Performance => "-O",
            Self::Size => "-Os",
            Self::LegalizeHlsl => "--legalize-hlsl",
        }
    }
}

/// A pipeline of passes with its settings. Build it once, then use it on any number of modules,
/// from any number of threads.
#[derive(Clone)]
#[must_use]
pub struct Optimizer {
    pub(crate) passes: Vec<Arc<dyn Pass>>,
    pub(crate) options: Options,
    pub(crate) target_env: Option<TargetEnv>,
    pub(crate) validate: bool,
    pub(crate) validator_options: ValidatorOptions,
    pub(crate) deny_warnings: bool,
    pub(crate) verification: Option<verify::Settings>,
    pub(crate) pass_through_unknown: bool,
    pub(crate) bisect_limit: Option<u32>,
    /// Whether the pipeline legalizes HLSL, and so may be given a module that is not yet valid.
    pub(crate) legalizes: bool,
}

impl Default for Optimizer {
    fn default() -> Self {
        Self::new()
    }
}

/// Building.
impl Optimizer {
    /// A pipeline with no passes, which validates its input.
    pub fn new() -> Self {
        Self {
            passes: Vec::new(),
            options: Options::default(),
            target_env: None,
            validate: true,
            validator_options: ValidatorOptions::default(),
            deny_warnings: false,
            verification: None,
            pass_through_unknown: false,
            bisect_limit: None,
            legalizes: false,
        }
    }

    /// Appends the passes of a preset.
    pub fn with_preset(self, preset: Preset) -> Self {
        self.with_flags([preset.flag()]).expect("every preset is a flag without an argument")
    }

    /// Applies command-line [`flags`](crate::flags()) in order. An argument follows its flag after
    /// `=` or, if the flag requires one, may be the next item.
    ///
    /// ```
    /// use spirv_opt_rs::{ErrorKind, Optimizer};
    ///
    /// Optimizer::new().with_flags(["--set-spec-const-default-value", "0:64", "--freeze-spec-const"])?;
    /// assert_eq!(Optimizer::new().with_flags(["-O9"]).unwrap_err().kind(), ErrorKind::Usage);
    /// # Ok::<(), spirv_opt_rs::Error>(())
    /// ```
    pub fn with_flags(mut self, flags: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        parse(flags, |flag, argument| flag.apply(&mut self, argument))?;
        Ok(self)
    }

    /// Appends a pass of your own.
    pub fn with_pass(mut self, pass: impl Pass + 'static) -> Self {
        self.passes.push(Arc::new(pass));
        self
    }

    /// Changes the options that passes and the validator follow.
    pub fn with_options(mut self, change: impl FnOnce(&mut Options)) -> Self {
        change(&mut self.options);
        self
    }

    /// Refuses modules whose SPIR-V version is too new for `env`, and validates by its rules too.
    pub fn with_target_env(self, env: TargetEnv) -> Self {
        Self { target_env: Some(env), ..self }
    }

    /// Whether to validate the input and the output. It is on unless turned off.
    pub fn with_validation(self, validate: bool) -> Self {
        Self { validate, ..self }
    }

    /// Changes what validation accepts beyond what the [`Options`] do, such as block layouts.
    pub fn with_validator_options(mut self, change: impl FnOnce(&mut ValidatorOptions)) -> Self {
        change(&mut self.validator_options);
        self.validator_options.relax(&mut self.options);
        self
    }

    /// Whether a run that has a warning fails with [`ErrorKind::Refused`]. It is off unless turned on.
    pub fn with_deny_warnings(self, deny_warnings: bool) -> Self {
        Self { deny_warnings, ..self }
    }

    /// Runs the module before and after the passes, and fails with [`ErrorKind::Miscompiled`] if
    /// they differ. Otherwise [`Report::verification`] says how much was observed.
    ///
    /// ```
    /// use spirv_opt_rs::{Optimizer, Preset, verify};
    ///
    /// # let shader = std::fs::read("../../tests/shaders/tonemap.frag.spv")?;
    /// let optimizer =
    ///     Optimizer::new().with_preset(Preset::Size).with_verification(verify::Settings::default());
    /// let report = optimizer.optimize_bytes(&shader)?.report;
    /// assert_eq!(report.verification.unwrap().verdict, verify::Verdict::Same);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn with_verification(self, settings: verify::Settings) -> Self {
        Self { verification: Some(settings), ..self }
    }

    /// Whether a module that uses SPIR-V unknown to this version comes back unchanged with a
    /// warning, rather than as an [`ErrorKind::Unknown`] error. It is off unless turned on.
    pub fn with_pass_through_unknown(self, pass_through_unknown: bool) -> Self {
        Self { pass_through_unknown, ..self }
    }

    /// Runs only the first `limit` [steps](Step), to find the one that brings on a fault.
    /// [`Report::bisection`] says which was the last.
    ///
    /// What keeps the module usable runs past the limit too: the steps that repair it,
    /// legalization, and the passes that do not [preserve behavior](Pass::preserves_behavior).
    pub fn with_bisect_limit(self, limit: u32) -> Self {
        Self { bisect_limit: Some(limit), ..self }
    }

    /// The target environment, if one was set.
    pub fn target_env(&self) -> Option<TargetEnv> {
        self.target_env
    }
}

/// Running.
impl Optimizer {
    /// Optimizes a module given as words.
    pub fn optimize_words(&self, words: &[u32]) -> Result<Optimized<Vec<u32>>> {
        self.optimize(words, |words| IrContext::from_words(words), IrContext::to_words)
    }

    /// Optimizes the contents of a `.spv` file.
    pub fn optimize_bytes(&self, bytes: &[u8]) -> Result<Optimized<Vec<u8>>> {
        self.optimize(bytes, IrContext::from_bytes, IrContext::to_bytes)
    }

    /// Optimizes a module of `rspirv`.
    ///
    /// ```
    /// use spirv_opt_rs::{Optimizer, rspirv};
    ///
    /// # let shader = std::fs::read("../../tests/shaders/pbr.vert.spv")?;
    /// let module = rspirv::dr::load_bytes(&shader)?;
    /// let stripped = Optimizer::new().with_flags(["--strip-debug"])?.optimize_module(&module)?;
    /// assert!(!module.debug_names.is_empty() && stripped.output.debug_names.is_empty());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn optimize_module(&self, module: &dr::Module) -> Result<Optimized<dr::Module>> {
        self.optimize(module, IrContext::from_rspirv, IrContext::to_rspirv)
    }

    /// Optimizes a module in place, under this optimizer's options rather than its own. After an
    /// error the module may be half transformed.
    pub fn run(&self, ctx: &mut IrContext) -> Result<Report> {
        self.run_observed(ctx, &mut ())
    }

    /// [`Optimizer::run`], with an observer that is called around each pass and step.
    pub fn run_observed(&self, ctx: &mut IrContext, observer: &mut dyn Observer) -> Result<Report> {
        contain_panics(|| {
            *ctx.options_mut() = self.options.clone();
            ctx.options_mut().before_hlsl_legalization |= self.legalizes;
            if let Some(env) = self.target_env {
                env.check(ctx)?;
            }
            let mut checks = self.validate.then(|| Checks::of_input(self, ctx)).transpose()?;
            let report = self.run_passes(ctx, observer, checks.as_mut())?;
            *ctx.options_mut() = self.options.clone();
            if let Some(checks) = checks.filter(|_| report.changed || self.legalizes) {
                checks.of_output(ctx)?;
            }
            self.allow(Report { warnings: ctx.take_warnings(), ..report })
        })
    }

    /// Decides the fate of a module that failed to be read with `error`: either the report that
    /// goes with passing it through unchanged, or that error.
    #[doc(hidden)]
    pub fn pass_through(&self, error: Error) -> Result<Report> {
        if self.pass_through_unknown && error.kind() == ErrorKind::Unknown {
            self.allow(Report {
                warnings: vec![format!("left unoptimized: {error}")],
                ..Report::default()
            })
        } else {
            Err(error)
        }
    }

    fn optimize<T: ToOwned + ?Sized>(
        &self,
        input: &T,
        read: fn(&T) -> Result<IrContext>,
        write: fn(&IrContext) -> Result<T::Owned>,
    ) -> Result<Optimized<T::Owned>> {
        contain_panics(|| {
            Ok(match read(input) {
                Ok(mut ctx) => Optimized { report: self.run(&mut ctx)?, output: write(&ctx)? },
                Err(error) => {
                    Optimized { report: self.pass_through(error)?, output: input.to_owned() }
                }
            })
        })
    }

    fn run_passes(
        &self,
        ctx: &mut IrContext,
        observer: &mut dyn Observer,
        checks: Option<&mut Checks>,
    ) -> Result<Report> {
        ctx.renew_budget();
        let limit = self.bisect_limit;
        let mut manager = PassManager { step_limit: limit, ..PassManager::default() };
        let mut tracker = Tracker { observer, checks, limit, changed: false, last_step: None };
        let verification = match &self.verification {
            Some(settings) => Some(verify_passes_observed(
                ctx,
                &self.passes,
                settings,
                &mut manager,
                &mut tracker,
            )?),
            None => manager.run(ctx, &self.passes, &mut tracker).map(|_| None)?,
        };
        let bisection = limit
            .map(|_| Bisection { last_step: tracker.last_step, is_cut_short: manager.has_skipped });
        Ok(Report { changed: tracker.changed, verification, bisection, warnings: Vec::new() })
    }

    /// `report`, unless it has warnings and they are denied.
    pub(crate) fn allow(&self, report: Report) -> Result<Report> {
        if self.deny_warnings && !report.warnings.is_empty() {
            let warnings = report.warnings.join("\n");
            return Err(Error::refused(format!("warnings are denied: {warnings}")));
        }
        Ok(report)
    }
}

/// Notes what the report says of the passes, on the way to another observer.
struct Tracker<'a> {
    observer: &'a mut dyn Observer,
    checks: Option<&'a mut Checks>,
    limit: Option<u32>,
    changed: bool,
    last_step: Option<String>,
}

impl Observer for Tracker<'_> {
    fn before_pass(&mut self, ctx: &IrContext, pass: &dyn Pass) -> Result<()> {
        self.observer.before_pass(ctx, pass)
    }

    fn after_pass(&mut self, ctx: &IrContext, pass: &dyn Pass, outcome: Outcome) -> Result<()> {
        self.changed |= outcome.changed();
        if let Some(checks) = self.checks.as_mut().filter(|_| outcome.changed()) {
            checks.after_change(ctx, pass);
        }
        self.observer.after_pass(ctx, pass, outcome)
    }

    fn before_step(&mut self, ctx: &IrContext, step: Step<'_>) -> Result<()> {
        if self.limit.is_some_and(|limit| step.number() <= limit) {
            self.last_step = Some(format!("{} of pass {}", step.describe(ctx), step.pass()));
        }
        self.observer.before_step(ctx, step)
    }

    fn after_step(&mut self, ctx: &IrContext, step: Step<'_>, changed: bool) -> Result<()> {
        self.observer.after_step(ctx, step, changed)
    }
}

/// The manager contains the panics of passes. This contains the rest, so no bug takes the host down.
pub(crate) fn contain_panics<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Error::new(ErrorKind::Internal, "internal error outside a pass")))
}

impl fmt::Debug for Optimizer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Optimizer")
            .field("passes", &self.passes.iter().map(|pass| pass.name()).collect::<Vec<_>>())
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}
