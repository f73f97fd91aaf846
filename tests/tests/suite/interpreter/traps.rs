//! Small shaders on which optimizers go wrong.

use super::{assert_differs, assert_same};
use spirv_opt_tests::files;
use spirv_opt_tests::filetest::expectation;
use std::fs;

#[test]
fn every_trap_gives_its_words_and_equals_itself() -> anyhow::Result<()> {
    let paths = files::with_extension(&files::folder("filetests/traps"), "spvasm")?;
    assert!(!paths.is_empty());
    for path in paths {
        let source = fs::read_to_string(&path)?;
        let trap = assemble(&source);
        expectation::check(&source, &trap)
            .map_err(|error| error.context(path.display().to_string()))?;
        assert_same(&trap, &trap);
    }
    Ok(())
}

fn assemble(source: &str) -> spirv_opt_core::IrContext {
    let env = source.lines().find_map(|line| line.strip_prefix("; env: ")).unwrap();
    let version = env.parse::<spirv_opt_rs::TargetEnv>().unwrap().version();
    let words = spirv_opt_text::Assembler::new().version(version).assemble(source).unwrap();
    spirv_opt_core::IrContext::from_words(words).unwrap()
}

/// The trap `name` differs at `place` once `right` is replaced with `wrong`.
fn assert_caught(name: &str, right: &str, wrong: &str, place: &str) {
    let source = fs::read_to_string(files::folder("filetests/traps").join(name)).unwrap();
    assert!(source.contains(right));
    assert_differs(&assemble(&source), &assemble(&source.replace(right, wrong)), place);
}

/// These are the rewrites of spirv-opt 2026.4, one at a time. Each is wrong only for `INT_MIN`.
#[test]
fn negations_that_cancel_across_a_division_are_caught() {
    let trap = "divide-and-negate.spvasm";
    assert_caught(trap, "OpSDiv %int %neg_m %neg_b", "OpSDiv %int %m %b", "binding 1, byte 12");
    assert_caught(
        trap,
        "OpSNegate %int %by_min",
        "OpCopyObject %int %by_min",
        "binding 1, byte 20",
    );
}

#[test]
fn a_lost_last_visit_of_a_loop_header_is_caught() {
    let trap = "unroll-last-header-visit.spvasm";
    assert_caught(
        trap,
        "OpULessThan %bool %i %u3",
        "OpULessThan %bool %i %u2",
        "binding 1, byte 12",
    );
}
