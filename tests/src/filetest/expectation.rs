//! The `input` and `expect` directives, which pin down what a compute shader computes.

use super::directive;
use anyhow::{Context, Result, ensure};
use spirv_opt_interp::run_workgroup;
use spirv_opt_rs::IrContext;

/// Runs `ctx` if `source` expects words of it.
pub fn check(source: &str, ctx: &IrContext) -> Result<()> {
    let Some(expected) = directive(source, "expect").map(words).transpose()? else {
        return Ok(());
    };
    let input = words(directive(source, "input").unwrap_or_default())?;
    let actual = run_workgroup(ctx, &input, expected.len())?;
    let spell = |word: &Option<u32>| word.map_or("undefined".to_owned(), |it| format!("{it:#x}"));
    ensure!(
        actual.iter().copied().eq(expected.into_iter().map(Some)),
        "it gives {}",
        actual.iter().map(spell).collect::<Vec<_>>().join(" ")
    );
    Ok(())
}

/// Each is decimal, perhaps negative, or hexadecimal after `0x`.
fn words(text: &str) -> Result<Vec<u32>> {
    let word = |text: &str| {
        let parsed = match text.strip_prefix("0x") {
            Some(digits) => u32::from_str_radix(digits, 16),
            None => text.parse().or_else(|_| text.parse().map(i32::cast_unsigned)),
        };
        parsed.with_context(|| format!("{text:?} is not a 32-bit word"))
    };
    text.split_whitespace().map(word).collect()
}
