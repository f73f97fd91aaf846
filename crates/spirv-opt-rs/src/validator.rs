//! [`Validator`]: every rule that a module breaks.

use crate::{IrContext, Result, TargetEnv, ValidatorOptions, Violation};
use spirv_opt_core::Client;

/// Checks modules against the rules of SPIR-V and of a client API, as `spirv-val` does.
///
/// Each method lists every violation that it finds, so a module is valid if the list is empty. A
/// broken type, layout or branch ends the list, since nothing after it can be judged.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Validator {
    pub(crate) target_env: Option<TargetEnv>,
    pub(crate) options: ValidatorOptions,
}

impl Validator {
    /// A validator of the universal rules, for any version of SPIR-V.
    pub fn new() -> Self {
        Self::default()
    }

    /// Also checks the version limit of `env`, and the rules of its client API if it has one.
    pub fn with_target_env(self, env: TargetEnv) -> Self {
        Self { target_env: Some(env), ..self }
    }

    /// Changes what is relaxed, and the limits.
    pub fn with_options(mut self, change: impl FnOnce(&mut ValidatorOptions)) -> Self {
        change(&mut self.options);
        self
    }

    /// The target environment, if one was set.
    pub fn target_env(&self) -> Option<TargetEnv> {
        self.target_env
    }

    /// The violations of a module, under this validator's options rather than its own.
    #[must_use]
    pub fn validate(&self, ctx: &IrContext) -> Vec<Violation> {
        match self.target_env.map(|env| env.check(ctx).map(|()| env.client())) {
            Some(Err(error)) => vec![Violation::of_error(&error)],
            Some(Ok(client)) => ctx.violations(&self.options, client),
            None => ctx.violations(&self.options, Client::Universal),
        }
    }

    /// The violations of a module given as words.
    #[must_use]
    pub fn validate_words(&self, words: &[u32]) -> Vec<Violation> {
        self.validate_read(IrContext::from_words(words))
    }

    /// The violations of the contents of a `.spv` file.
    #[must_use]
    pub fn validate_bytes(&self, bytes: &[u8]) -> Vec<Violation> {
        self.validate_read(IrContext::from_bytes(bytes))
    }

    fn validate_read(&self, read: Result<IrContext>) -> Vec<Violation> {
        match read {
            Ok(ctx) => self.validate(&ctx),
            Err(error) => vec![Violation::of_error(&error)],
        }
    }
}
