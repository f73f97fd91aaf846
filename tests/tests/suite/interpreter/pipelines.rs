//! `verify_passes`.

use super::shader;
use spirv_opt_core::{ErrorKind, IrContext, Op, Outcome, Pass, Result, run_passes};
use spirv_opt_interp::{Report, Settings, Verdict, verify_passes};

/// Turns each `from` into a `to`.
#[derive(Clone, Copy)]
struct Replace {
    name: &'static str,
    from: Op,
    to: Op,
    preserves_behavior: bool,
}

impl Pass for Replace {
    fn name(&self) -> &str {
        self.name
    }

    fn run(&self, ctx: &mut IrContext) -> Result<Outcome> {
        let found: Vec<_> = ctx.instructions().filter(|inst| ctx.op(*inst) == self.from).collect();
        for &inst in &found {
            ctx.rewrite(inst, self.to, ctx.operands(inst).to_vec());
        }
        Ok(Outcome::new(!found.is_empty()))
    }

    fn preserves_behavior(&self) -> bool {
        self.preserves_behavior
    }
}

const RIGHT: Replace = Replace {
    name: "right",
    from: Op::AccessChain,
    to: Op::InBoundsAccessChain,
    preserves_behavior: true,
};
const WRONG: Replace = Replace { name: "wrong", from: Op::IAdd, to: Op::ISub, ..RIGHT };
const ALSO_WRONG: Replace =
    Replace { name: "also-wrong", from: Op::IMul, to: Op::BitwiseOr, ..RIGHT };
const ON_PURPOSE: Replace = Replace { name: "on-purpose", preserves_behavior: false, ..ALSO_WRONG };

fn subject() -> IrContext {
    shader("%sum = OpIAdd %int %a %b  %r = OpIMul %int %sum %i3  OpStore %out %r")
}

fn verify(passes: &[Replace]) -> Result<Report> {
    verify_passes(&mut subject(), passes, &Settings::default())
}

#[test]
fn the_output_is_that_of_run_passes() -> Result<()> {
    let (mut verified, mut plain) = (subject(), subject());
    let passes = [RIGHT, ON_PURPOSE];
    verify_passes(&mut verified, &passes, &Settings::default())?;
    assert!(run_passes(&mut plain, &passes)?);
    assert_eq!(verified.to_words()?, plain.to_words()?);
    Ok(())
}

#[test]
fn the_first_pass_at_fault_is_named() {
    for passes in
        [[RIGHT, WRONG, ALSO_WRONG], [ON_PURPOSE, RIGHT, WRONG], [RIGHT, WRONG, ON_PURPOSE]]
    {
        let error = verify(&passes).unwrap_err();
        assert_eq!((error.kind(), error.pass()), (ErrorKind::Miscompiled, Some("wrong")));
        assert!(
            error.message().starts_with("entry point \"main\", seed 0: set 0, binding 1, byte 0: "),
            "{error}"
        );
    }
}

#[test]
fn a_pass_that_changes_behavior_is_reported_as_unchecked() -> Result<()> {
    let report = verify(&[RIGHT, ON_PURPOSE, RIGHT])?;
    assert_eq!(
        (report.verdict, report.unchecked_passes),
        (Verdict::Same, vec!["on-purpose".into()])
    );
    let alone = verify(&[ON_PURPOSE])?.to_string();
    assert_eq!(
        alone,
        "inconclusive: no pass preserves behavior; not checked, as meant to change behavior: on-purpose"
    );
    Ok(())
}
