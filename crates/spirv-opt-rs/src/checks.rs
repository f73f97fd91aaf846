//! What an [`Optimizer`] makes of the rules that its input and its output break.
//!
//! A broken essential rule is always an error. Any other is a warning if the input breaks it, and
//! an error if only the output does, since that is the fault of the passes.

use crate::{
    Capability, Error, ErrorKind, IrContext, Op, Optimizer, Pass, Result, TargetEnv,
    ValidatorOptions, Violation, ViolationKind,
};
use spirv_opt_core::Client;
use std::collections::{HashMap, HashSet};

/// Stands in when HLSL is legalized for no environment in particular.
const NEWEST_VULKAN: Client = Client::Vulkan(4);

/// How a warning about the input starts.
pub(crate) const INVALID_INPUT: &str = "the input is invalid";

/// The checks of one run.
pub(crate) struct Checks {
    options: ValidatorOptions,
    client: Client,
    legalizes: bool,
    /// What the input breaks.
    inherited: Vec<Violation>,
    /// Whether the user has chosen a struct's layout, and so knows what the device allows.
    has_repacked: bool,
    /// The pass since which the module has broken a rule of its own, if each pass was checked.
    culprit: Option<String>,
}

impl Checks {
    /// Validates the input, whose options are those of the passes, and adds the warnings about it.
    pub(crate) fn of_input(optimizer: &Optimizer, ctx: &mut IrContext) -> Result<Self> {
        let mut options = optimizer.validator_options.clone();
        options.follow(&optimizer.options);
        let client = optimizer.target_env.map_or(Client::Universal, TargetEnv::client);
        let (inherited, legalizes) = (ctx.violations(&options, client), optimizer.legalizes);
        match inherited.iter().find(|it| it.is_essential()) {
            // What is left of it after legalization gets its error or warning then.
            Some(_) if legalizes => ctx.validate()?,
            Some(violation) => return Err(violation.clone().into()),
            None if legalizes => {}
            None => one_for_each_rule(&inherited).for_each(|warning| ctx.warn(warning)),
        }
        Ok(Self { options, client, legalizes, inherited, has_repacked: false, culprit: None })
    }

    /// Keeps track of the pass to blame. The pass manager itself stops at a broken essential rule,
    /// but a later pass may repair any other.
    pub(crate) fn after_change(&mut self, ctx: &IrContext, pass: &dyn Pass) {
        self.has_repacked |= pass.name() == "struct-packing";
        if ctx.options().validate_after_all && !self.legalizes {
            let earlier = self.culprit.take();
            self.culprit =
                self.own_fault(ctx).map(|_| earlier.unwrap_or_else(|| pass.name().to_owned()));
        }
    }

    /// Validates the output, and warns about what legalization has left illegal.
    pub(crate) fn of_output(&self, ctx: &mut IrContext) -> Result<()> {
        let illegal = if self.legalizes { Some(self.illegal(ctx)) } else { None };
        if illegal.as_ref().is_some_and(Vec::is_empty) {
            return Ok(());
        }
        if let Some(violation) = self.own_fault(ctx) {
            return Err(self.invalid_output(&violation));
        }
        for violation in illegal.into_iter().flatten() {
            ctx.warn(format!("still illegal after legalization: {violation}"));
        }
        if self.has_repacked
            && let Some(violation) =
                ctx.violations(&self.options, self.client).iter().find(|it| self.is_asked_for(it))
        {
            ctx.warn(format!("--struct-packing gave a layout that the target lacks: {violation}"));
        }
        Ok(())
    }

    fn is_asked_for(&self, violation: &Violation) -> bool {
        self.has_repacked && violation.kind() == ViolationKind::BlockLayout
    }

    /// What a driver would refuse. If none is named, one with the features that drivers commonly have.
    fn illegal(&self, ctx: &IrContext) -> Vec<Violation> {
        let mut options = self.options.clone();
        options.before_hlsl_legalization = false;
        if self.client != Client::Universal || !ctx.has_capability(Capability::Shader) {
            return ctx.violations(&options, self.client);
        }
        (options.scalar_block_layout, options.workgroup_scalar_block_layout) = (true, true);
        options.allow_vulkan_32_bit_bitwise = true;
        let mut violations = ctx.violations(&options, NEWEST_VULKAN);
        // A library is linked before any driver sees it.
        let is_linkage = |inst| ctx.operands(inst) == [Capability::Linkage.0];
        violations
            .retain(|it| it.op() != Some(Op::Capability) || !it.inst().is_some_and(is_linkage));
        violations
    }

    /// The first violation that the input is not to blame for.
    fn own_fault(&self, ctx: &IrContext) -> Option<Violation> {
        let mut violations = ctx.violations(&self.options, self.client);
        if let Some(index) = violations.iter().position(Violation::is_essential) {
            return Some(violations.swap_remove(index));
        } else if self.legalizes && !self.inherited.is_empty() {
            // Many rules can be judged only once the module is legal.
            return None;
        }
        let rules: HashSet<_> = self.inherited.iter().map(Violation::rule).collect();
        // An instruction shows only its first fault of a kind, which may have hidden this one.
        let places: HashSet<_> = self.inherited.iter().map(|it| (it.kind(), it.op())).collect();
        let is_new =
            |it: &Violation| !rules.contains(&it.rule()) && !places.contains(&(it.kind(), it.op()));
        violations.retain(|it| !self.is_asked_for(it));
        violations.iter().position(is_new).map(|index| violations.swap_remove(index))
    }

    /// The word offset is dropped, since it is in a binary that nobody will see.
    fn invalid_output(&self, violation: &Violation) -> Error {
        let context = match (&self.culprit, self.legalizes) {
            (Some(pass), _) => {
                return Error::new(ErrorKind::Invalid, violation.to_string()).in_pass(pass);
            }
            (None, true) => "the module is not valid after legalization",
            (None, false) => {
                "the passes made the module invalid (--validate-after-all names the one)"
            }
        };
        Error::new(ErrorKind::Invalid, format!("{context}: {violation}"))
    }
}

/// A warning with the first violation of each rule.
fn one_for_each_rule(violations: &[Violation]) -> impl Iterator<Item = String> {
    let mut counts = HashMap::new();
    violations.iter().for_each(|it| *counts.entry(it.rule()).or_insert(0) += 1);
    violations.iter().filter_map(move |violation| {
        let others = match counts.remove(&violation.rule())? - 1 {
            0 => String::new(),
            count => format!("\n  and {count} more like it"),
        };
        Some(format!("{INVALID_INPUT}: {}{others}", Error::from(violation.clone())))
    })
}
