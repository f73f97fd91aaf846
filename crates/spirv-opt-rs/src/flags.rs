//! The flags that an [`Optimizer`] understands: its settings, and the registry's pass flags.

use crate::{Argument, Error, ErrorKind, MAX_ID_BOUND, Optimizer, Options, Pass, Preset, Result};

/// Every flag that [`Optimizer::with_flags`] understands: first the settings, then the passes.
pub fn flags() -> impl Iterator<Item = Flag> + Clone {
    let passes = spirv_opt_passes::flags().map(|flag| Flag {
        name: flag.name(),
        argument: flag.argument(),
        help: flag.help(),
        action: Action::AddPasses(flag),
    });
    SETTINGS.iter().copied().chain(passes)
}

/// The built-in passes that `flags` name, for [`run_passes`](crate::run_passes). They assume a
/// [valid](crate::IrContext::validate) module. A setting is refused: it belongs in the module's
/// [options](crate::IrContext::options_mut).
///
/// ```
/// use spirv_opt_rs::{ErrorKind, IrContext, builtin_passes, run_passes};
///
/// # let shader = std::fs::read("../../tests/shaders/pbr.frag.spv")?;
/// let mut ctx = IrContext::from_bytes(&shader)?;
/// let passes = builtin_passes(["--strip-debug", "--compact-ids"])?;
/// run_passes(&mut ctx, &passes)?;
/// assert!(ctx.to_bytes()?.len() < shader.len());
///
/// assert!(builtin_passes(["--verify"]).is_err_and(|error| error.kind() == ErrorKind::Usage));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn builtin_passes(flags: impl IntoIterator<Item: AsRef<str>>) -> Result<Vec<Box<dyn Pass>>> {
    let mut passes = Vec::new();
    parse(flags, |flag, argument| {
        let Action::AddPasses(recipe) = flag.action else {
            return Err(flag.misused("it is a setting, not a pass"));
        };
        passes.extend(recipe.passes(argument)?);
        Ok(())
    })?;
    Ok(passes)
}

/// Calls `visit` with each flag among `items`, and its argument.
pub(crate) fn parse(
    items: impl IntoIterator<Item: AsRef<str>>,
    mut visit: impl FnMut(Flag, Option<&str>) -> Result<()>,
) -> Result<()> {
    let items: Vec<_> = items.into_iter().collect();
    let mut words = items.iter().map(AsRef::as_ref);
    while let Some(word) = words.next() {
        let (name, joined) =
            word.split_once('=').map_or((word, None), |(name, joined)| (name, Some(joined)));
        let flag = Flag::find(name)
            .ok_or_else(|| Error::new(ErrorKind::Usage, format!("unknown flag {name:?}")))?;
        visit(flag, flag.argument.read(name, joined, || words.next())?)?;
    }
    Ok(())
}

/// The description of a flag.
#[derive(Clone, Copy, Debug)]
pub struct Flag {
    name: &'static str,
    argument: Argument,
    help: &'static str,
    action: Action,
}

#[derive(Clone, Copy, Debug)]
enum Action {
    Switch(fn(&mut Optimizer)),
    Set(fn(&mut Optimizer, &str) -> Result<()>),
    AddPasses(&'static spirv_opt_passes::Flag),
}

impl Flag {
    /// Its spelling, such as `--compact-ids` or `-O`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The argument that it takes.
    pub fn argument(&self) -> Argument {
        self.argument
    }

    /// What it does: a one-line summary, then perhaps a blank line and details.
    pub fn help(&self) -> &'static str {
        self.help
    }

    /// Whether it adds passes at its place in the pipeline. Any other flag is a setting, which
    /// applies to the whole run wherever it stands.
    pub fn adds_passes(&self) -> bool {
        matches!(self.action, Action::AddPasses(_))
    }

    /// Whether the module computes the same, through the same interface, after its passes.
    pub fn preserves_behavior(&self) -> bool {
        match self.action {
            Action::AddPasses(flag) => flag.preserves_behavior(),
            Action::Switch(_) | Action::Set(_) => true,
        }
    }

    fn misused(&self, cause: &str) -> Error {
        Error::new(ErrorKind::Usage, format!("{}: {cause}", self.name))
    }

    fn find(name: &str) -> Option<Self> {
        flags().find(|flag| flag.name == name)
    }

    /// Applies the flag with the `argument` that [`Argument::read`] gave.
    #[doc(hidden)]
    pub fn apply(&self, optimizer: &mut Optimizer, argument: Option<&str>) -> Result<()> {
        match self.action {
            Action::Switch(turn_on) => turn_on(optimizer),
            Action::Set(set) => set(optimizer, argument.unwrap_or_default())
                .map_err(|error| self.misused(error.message()))?,
            Action::AddPasses(flag) => {
                optimizer.passes.extend(flag.passes(argument)?.into_iter().map(Into::into));
                optimizer.legalizes |= self.name == Preset::LegalizeHlsl.flag();
            }
        }
        Ok(())
    }

    const fn switch(name: &'static str, help: &'static str, turn_on: fn(&mut Optimizer)) -> Self {
        Self { name, argument: Argument::None, help, action: Action::Switch(turn_on) }
    }

    const fn setting(
        name: &'static str,
        placeholder: &'static str,
        help: &'static str,
        set: fn(&mut Optimizer, &str) -> Result<()>,
    ) -> Self {
        Self { name, argument: Argument::Required(placeholder), help, action: Action::Set(set) }
    }
}

const SETTINGS: &[Flag] = &[
    Flag::setting(
        "--target-env",
        "ENV",
        "Validate by the rules of ENV, such as vulkan1.2.\n\n\
         A module whose SPIR-V version is too new for ENV is refused. \
         Assembly input gets the newest version that ENV accepts.",
        |it, name| name.parse().map(|env| it.target_env = Some(env)),
    ),
    Flag::setting(
        "--max-id-bound",
        "N",
        "Allow an id bound of up to N, rather than 4194303. N is at most 67108864.",
        set_max_id_bound,
    ),
    Flag::switch(
        "--preserve-bindings",
        "Keep unused variables that have a descriptor set or binding.",
        |it| it.options.preserve_bindings = true,
    ),
    Flag::switch(
        "--preserve-interface",
        "Keep unused variables in the interfaces of entry points.",
        |it| it.options.preserve_interface = true,
    ),
    Flag::switch("--preserve-spec-constants", "Keep unused specialization constants.", |it| {
        it.options.preserve_spec_constants = true
    }),
    Flag::switch(
        "--preserve-reflection",
        "Keep all that reflection reads.\n\n\
         That is what the other --preserve flags keep, unused struct members and push constants, \
         and their names.",
        |it| it.options.preserve_reflection = true,
    ),
    Flag::switch(
        "--strict-float",
        "Make no floating-point rewrite that could change a bit of a result.",
        |it| it.options.strict_float = true,
    ),
    Flag::setting(
        "--loop-peeling-threshold",
        "N",
        "Let --loop-peeling add up to N instructions for a loop, rather than 1000.",
        set_loop_peeling_threshold,
    ),
    Flag::switch(
        "--pass-through-unknown",
        "Warn about a module that uses SPIR-V unknown to this version, and output it unchanged.",
        |it| it.pass_through_unknown = true,
    ),
    Flag::switch("--skip-validation", "Validate neither the input nor the output.", |it| {
        it.validate = false
    }),
    Flag::switch("--deny-warnings", "Fail, and write nothing, if there is a warning.", |it| {
        it.deny_warnings = true
    }),
    Flag::switch(
        "--validate-after-all",
        "Validate after each pass, and name the pass and step that break the module.",
        |it| it.options.validate_after_all = true,
    ),
    Flag::switch(
        "--verify",
        "Run the module before and after the passes, and name the step if the results differ.\n\n\
         It tests on generated inputs, which is evidence and not proof.",
        |it| it.verification = Some(Default::default()),
    ),
    Flag::setting(
        "--bisect-limit",
        "N",
        "Run only the first N steps of the passes, and say which was the last.\n\n\
         The output is still valid: steps that restore validity run past the limit, and so do \
         legalization and the passes that change behavior.",
        set_bisect_limit,
    ),
    Flag::switch(
        "--check-context",
        "After each pass, rebuild the analyses that it claims to preserve and compare them.",
        |it| it.options.check_context = true,
    ),
    Flag::switch(
        "--before-hlsl-legalization",
        "Accept what HLSL compilers emit before legalization.",
        |it| it.options.before_hlsl_legalization = true,
    ),
    Flag::switch(
        "--relax-logical-pointer",
        "Accept variables and functions that hold or return pointers under logical addressing.",
        |it| it.options.relax_logical_pointer = true,
    ),
    Flag::switch(
        "--relax-struct-store",
        "Accept a store of a struct to a different struct type with the same members.",
        |it| it.options.relax_struct_store = true,
    ),
    Flag::switch(
        "--relax-block-layout",
        "In Vulkan 1.0, accept a vector in a block that is aligned like its components.",
        |it| it.validator_options.relax_block_layout = true,
    ),
    Flag::switch(
        "--uniform-buffer-standard-layout",
        "In Vulkan, accept a uniform buffer that is laid out like a storage buffer.",
        |it| it.validator_options.uniform_buffer_standard_layout = true,
    ),
    Flag::switch(
        "--scalar-block-layout",
        "In Vulkan, accept a buffer whose members are aligned like their scalars.",
        |it| it.validator_options.scalar_block_layout = true,
    ),
    Flag::switch(
        "--workgroup-scalar-block-layout",
        "In Vulkan, accept a Workgroup block whose members are aligned like their scalars.",
        |it| it.validator_options.workgroup_scalar_block_layout = true,
    ),
    Flag::switch("--skip-block-layout", "In Vulkan, accept any offsets and strides.", |it| {
        it.validator_options.skip_block_layout = true
    }),
    Flag::switch("--allow-localsizeid", "Accept LocalSizeId before Vulkan 1.3.", |it| {
        it.validator_options.allow_local_size_id = true
    }),
    Flag::switch(
        "--allow-offset-texture-operand",
        "In Vulkan, accept a texel offset that is not constant.",
        |it| it.validator_options.allow_offset_texture_operand = true,
    ),
    Flag::switch(
        "--allow-vulkan-32-bit-bitwise",
        "In Vulkan, accept bit-field instructions on integers of any width.",
        |it| it.validator_options.allow_vulkan_32_bit_bitwise = true,
    ),
];

fn set_max_id_bound(optimizer: &mut Optimizer, text: &str) -> Result<()> {
    let least = Options::default().max_id_bound;
    let bound = text.parse().ok().filter(|bound| (least..=MAX_ID_BOUND).contains(bound));
    optimizer.options.max_id_bound = bound.ok_or_else(|| {
        let cause = format!("{text:?} is not a number from {least} to {MAX_ID_BOUND}");
        Error::new(ErrorKind::Usage, cause)
    })?;
    Ok(())
}

fn set_loop_peeling_threshold(optimizer: &mut Optimizer, text: &str) -> Result<()> {
    let threshold: std::num::NonZeroU32 = text.parse().map_err(|_| {
        Error::new(ErrorKind::Usage, format!("{text:?} is not a positive whole number"))
    })?;
    optimizer.options.loop_peeling_threshold = threshold.get();
    Ok(())
}

fn set_bisect_limit(optimizer: &mut Optimizer, text: &str) -> Result<()> {
    let limit = text.parse().map_err(|_| {
        Error::new(ErrorKind::Usage, format!("{text:?} is not a number from 0 to {}", u32::MAX))
    })?;
    optimizer.bisect_limit = Some(limit);
    Ok(())
}
