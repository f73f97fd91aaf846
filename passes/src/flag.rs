//! A flag of the command line, and the passes that it stands for.

use spirv_opt_core::{Analyses, Error, ErrorKind, IrContext, Outcome, Pass, Result, Steps};

/// Whether and how a flag takes an argument, with the placeholder that stands for it in help.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Argument {
    /// `--flag`
    None,
    /// `--flag` or `--flag=VALUE`
    Optional(&'static str),
    /// `--flag=VALUE` or `--flag VALUE`
    Required(&'static str),
}

impl Argument {
    /// The argument of `flag`: what is `joined` to it or, if it needs one, the `next` word. Every
    /// reader of flags asks this.
    #[doc(hidden)]
    pub fn read<T>(
        self,
        flag: &str,
        joined: Option<T>,
        next: impl FnOnce() -> Option<T>,
    ) -> Result<Option<T>> {
        let cause = match (self, joined) {
            (Self::None, Some(_)) => "it takes no argument".to_owned(),
            (Self::Required(placeholder), None) => match next() {
                None => format!("it needs {placeholder}"),
                next => return Ok(next),
            },
            (_, joined) => return Ok(joined),
        };
        Err(Error::new(ErrorKind::Usage, format!("{flag}: {cause}")))
    }

    /// `flag` with the placeholder of its argument, such as `--max-id-bound=N` or `-o FILE`.
    #[doc(hidden)]
    pub fn synopsis(self, flag: &str) -> String {
        match self {
            Self::None => flag.to_owned(),
            Self::Optional(placeholder) => format!("{flag}[={placeholder}]"),
            Self::Required(placeholder) if flag.len() == 2 => format!("{flag} {placeholder}"),
            Self::Required(placeholder) => format!("{flag}={placeholder}"),
        }
    }
}

/// The body of a pass that takes no argument.
pub(crate) type Run = fn(&mut IrContext) -> Result<()>;

/// The body of a pass, with its argument parsed.
pub(crate) type Transform = Box<dyn Fn(&mut IrContext) -> Result<()> + Send + Sync>;

/// The body of a pass that is made of steps.
pub(crate) type Stage = fn(&mut IrContext, Steps<'_>);

/// The body of a pass that is made of steps, with its argument parsed.
pub(crate) type Stepwise = Box<dyn Fn(&mut IrContext, Steps<'_>) -> Result<()> + Send + Sync>;

#[derive(Clone, Copy, Debug)]
enum Recipe {
    Pass(fn() -> Box<dyn Pass>),
    Plain(Run),
    Parsed(fn(Option<&str>) -> Result<Transform>),
    Stages(&'static [(&'static str, Stage)]),
    ParsedStage(fn(Option<&str>) -> Result<Stepwise>),
}

/// A flag that adds passes to the pipeline.
#[derive(Clone, Copy, Debug)]
pub struct Flag {
    name: &'static str,
    help: &'static str,
    argument: Argument,
    recipe: Recipe,
    preserves_behavior: bool,
    is_required: bool,
    sees_location_markers: bool,
}

impl Flag {
    const fn with_recipe(
        name: &'static str,
        help: &'static str,
        argument: Argument,
        recipe: Recipe,
    ) -> Self {
        Self {
            name,
            help,
            argument,
            recipe,
            preserves_behavior: true,
            is_required: false,
            sees_location_markers: false,
        }
    }

    /// A flag for the pass `P`.
    pub(crate) const fn of<P: Pass + Default + 'static>(
        name: &'static str,
        help: &'static str,
    ) -> Self {
        Self::with_recipe(name, help, Argument::None, Recipe::Pass(|| Box::new(P::default())))
    }

    /// A flag for a pass that is just a function. `help` is a one-line summary, then a blank
    /// line and details if any.
    pub(crate) const fn new(name: &'static str, help: &'static str, run: Run) -> Self {
        Self::with_recipe(name, help, Argument::None, Recipe::Plain(run))
    }

    /// A flag for one pass that `parse` configures from the argument.
    pub(crate) const fn with_argument(
        name: &'static str,
        argument: Argument,
        help: &'static str,
        parse: fn(Option<&str>) -> Result<Transform>,
    ) -> Self {
        Self::with_recipe(name, help, argument, Recipe::Parsed(parse))
    }

    /// A flag for passes that are made of steps, each with the name that reports show.
    pub(crate) const fn preset(
        name: &'static str,
        help: &'static str,
        stages: &'static [(&'static str, Stage)],
    ) -> Self {
        Self::with_recipe(name, help, Argument::None, Recipe::Stages(stages))
    }

    /// A flag for one pass that is made of steps, and that `parse` configures from the argument.
    pub(crate) const fn preset_with_argument(
        name: &'static str,
        argument: Argument,
        help: &'static str,
        parse: fn(Option<&str>) -> Result<Stepwise>,
    ) -> Self {
        Self::with_recipe(name, help, argument, Recipe::ParsedStage(parse))
    }

    /// See [`Pass::is_required`].
    pub(crate) const fn required(self) -> Self {
        Self { is_required: true, ..self }
    }

    /// See [`Pass::preserves_behavior`].
    pub(crate) const fn changing_behavior(self) -> Self {
        Self { preserves_behavior: false, ..self.required() }
    }

    /// See [`Pass::sees_location_markers`].
    pub(crate) const fn seeing_location_markers(self) -> Self {
        Self { sees_location_markers: true, ..self }
    }

    /// Its spelling, such as `--compact-ids` or `-O`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it does: a one-line summary, then perhaps a blank line and details.
    pub fn help(&self) -> &'static str {
        self.help
    }

    /// The argument that it takes.
    pub fn argument(&self) -> Argument {
        self.argument
    }

    /// Whether its passes leave what the module computes, and its interface, as they are.
    pub fn preserves_behavior(&self) -> bool {
        self.preserves_behavior
    }

    /// One pass that is made of steps, with this flag's traits.
    pub(crate) fn stage(&self, name: &'static str, stage: Stepwise) -> Box<dyn Pass> {
        Box::new(BuiltIn { name, body: Body::Stepwise(stage), flag: *self })
    }

    fn pass(&self, name: &'static str, transform: Transform) -> Box<dyn Pass> {
        Box::new(BuiltIn { name, body: Body::Whole(transform), flag: *self })
    }

    /// Its passes, configured by `argument`.
    pub fn passes(&self, argument: Option<&str>) -> Result<Vec<Box<dyn Pass>>> {
        let usage = |error: Error| {
            Error::new(ErrorKind::Usage, format!("{}: {}", self.name, error.message()))
        };
        let argument = self.argument.read(self.name, argument, || None)?;
        let name = self.name.trim_start_matches('-');
        Ok(match self.recipe {
            Recipe::Pass(make) => vec![make()],
            Recipe::Plain(run) => vec![self.pass(name, Box::new(run))],
            Recipe::Parsed(parse) => vec![self.pass(name, parse(argument).map_err(usage)?)],
            Recipe::ParsedStage(parse) => vec![self.stage(name, parse(argument).map_err(usage)?)],
            Recipe::Stages(stages) => {
                let infallible = |stage: Stage| -> Stepwise {
                    Box::new(move |ctx, steps| {
                        stage(ctx, steps);
                        Ok(())
                    })
                };
                stages.iter().map(|(name, stage)| self.stage(name, infallible(*stage))).collect()
            }
        })
    }
}

struct BuiltIn {
    name: &'static str,
    body: Body,
    flag: Flag,
}

enum Body {
    Whole(Transform),
    Stepwise(Stepwise),
}

impl Pass for BuiltIn {
    fn name(&self) -> &str {
        self.name
    }

    fn run(&self, ctx: &mut IrContext) -> Result<Outcome> {
        self.run_in_steps(ctx, Steps::UNSEEN)
    }

    fn run_in_steps(&self, ctx: &mut IrContext, steps: Steps<'_>) -> Result<Outcome> {
        match &self.body {
            Body::Whole(transform) => steps.whole_pass(ctx, |ctx| outcome_of(ctx, transform)),
            Body::Stepwise(stage) => outcome_of(ctx, |ctx| stage(ctx, steps)),
        }
    }

    fn runs_engines(&self) -> bool {
        matches!(self.body, Body::Stepwise(_))
    }

    fn is_required(&self) -> bool {
        self.flag.is_required
    }

    fn preserves_behavior(&self) -> bool {
        self.flag.preserves_behavior
    }

    fn sees_location_markers(&self) -> bool {
        self.flag.sees_location_markers
    }
}

/// Built-in passes make only tracked edits, so they preserve every analysis.
fn outcome_of(
    ctx: &mut IrContext,
    run: impl FnOnce(&mut IrContext) -> Result<()>,
) -> Result<Outcome> {
    let before = ctx.revision();
    run(ctx)?;
    Ok(Outcome::new(ctx.revision() != before).preserving(Analyses::all()))
}
