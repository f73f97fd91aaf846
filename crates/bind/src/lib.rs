//! What the C, Python and JavaScript bindings share: each job as one call on bytes and strings,
//! which has one kind of error and never panics.

mod failure;

pub use failure::{Failure, Kind};
pub use spirv_opt_passes::LiveInputs;

use failure::contain_panics;
use spirv_opt_rs::verify::Verdict;
use spirv_opt_rs::{
    Assembler, Disassembler, Error, IrContext, Optimized, Optimizer, Report, SpecValue, TargetEnv,
    Validator, builtin_passes,
};

/// What a job made, and what the user should know about it.
#[derive(Debug)]
pub struct Output<T> {
    /// What it made.
    pub value: T,
    /// What did not stop it.
    pub warnings: Vec<String>,
}

impl<T> Output<T> {
    /// A verification that observed nothing must not pass for one that succeeded, so it warns. So
    /// does a bisection, whose last step the caller has no other way to learn.
    fn new(value: T, report: Report) -> Self {
        let doubt = report.verification.filter(|it| it.verdict != Verdict::Same);
        let mut warnings = report.warnings;
        warnings.extend(doubt.map(|verification| format!("verify: {verification}")));
        warnings.extend(report.bisection.map(|bisection| format!("bisect: {bisection}")));
        Self { value, warnings }
    }
}

impl<T> From<Optimized<T>> for Output<T> {
    fn from(optimized: Optimized<T>) -> Self {
        Self::new(optimized.output, optimized.report)
    }
}

/// Runs the passes and settings that `flags` name.
pub fn optimize(module: &[u8], flags: &[&str]) -> Result<Output<Vec<u8>>, Failure> {
    contain_panics(|| Ok(Optimizer::new().with_flags(flags)?.optimize_bytes(module)?.into()))
}

/// The names of the passes that `flag` adds, of which a setting has none.
pub fn passes_of(flag: &str) -> Result<Vec<String>, Failure> {
    contain_panics(|| {
        drop(Optimizer::new().with_flags([flag])?);
        let passes = builtin_passes([flag]).unwrap_or_default();
        Ok(passes.iter().map(|pass| pass.name().to_owned()).collect())
    })
}

/// Checks a module under flags of spirv-val. A failure lists every violation, and has the place of
/// the first.
pub fn validate(module: &[u8], flags: &[&str]) -> Result<(), Failure> {
    contain_panics(|| {
        let violations =
            Validator::new().with_flags(flags)?.validate(&IrContext::from_bytes(module)?);
        let mut errors = violations.into_iter().map(Error::from);
        let Some(mut failure) = errors.next().map(Failure::from) else { return Ok(()) };
        failure.message.extend(errors.map(|error| format!("\n{error}")));
        Err(failure)
    })
}

/// The inputs that a stage reads.
pub fn live_inputs(module: &[u8]) -> Result<LiveInputs, Failure> {
    contain_panics(|| {
        let ctx = IrContext::from_bytes(module)?;
        ctx.validate()?;
        Ok(LiveInputs::of(&ctx)?)
    })
}

/// The module in `text`. It gets the newest version that `target_env` accepts, if there is one.
pub fn assemble(
    text: &str,
    target_env: Option<&str>,
    keep_numeric_ids: bool,
) -> Result<Vec<u8>, Failure> {
    contain_panics(|| {
        let mut assembler = Assembler::new().keep_numeric_ids(keep_numeric_ids);
        if let Some(name) = target_env {
            assembler = assembler.version(name.parse::<TargetEnv>()?.version());
        }
        Ok(assembler.assemble(text)?.into_iter().flat_map(u32::to_le_bytes).collect())
    })
}

/// How to write assembly.
#[derive(Clone, Copy, Debug)]
pub struct Style {
    /// Write every id as its number.
    pub raw_ids: bool,
    /// Align the opcodes.
    pub indent: bool,
    /// Start with the header, as comments.
    pub header: bool,
}

/// `module` as assembly.
pub fn disassemble(module: &[u8], style: Style) -> Result<String, Failure> {
    let disassembler =
        Disassembler::new().raw_ids(style.raw_ids).indent(style.indent).header(style.header);
    contain_panics(|| Ok(disassembler.disassemble(&IrContext::from_bytes(module)?)))
}

/// A shader that is prepared once, and then gives a variant for each set of values.
#[derive(Debug)]
pub struct Specializer(spirv_opt_rs::Specializer);

impl Specializer {
    /// Runs `flags` on `module` and prepares the result. Their options hold for every variant.
    pub fn new(module: &[u8], flags: &[&str]) -> Result<Output<Self>, Failure> {
        contain_panics(|| {
            let optimizer = Optimizer::new().with_flags(flags)?;
            let mut ctx = IrContext::from_bytes(module)?;
            let report = optimizer.run(&mut ctx)?;
            Ok(Output::new(Self(spirv_opt_rs::Specializer::new(ctx)?), report))
        })
    }

    /// The variant for `values`, each a `SpecId` and a literal as in assembly.
    pub fn variant(&self, values: &[(u32, &str)]) -> Result<Output<Vec<u8>>, Failure> {
        let values: Vec<(u32, SpecValue)> =
            values.iter().map(|&(spec_id, literal)| (spec_id, literal.into())).collect();
        contain_panics(|| Ok(self.0.variant_bytes(&values)?.into()))
    }
}
