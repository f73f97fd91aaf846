//! Seeded changes to one operand or one instruction of a binary.

use fastrand::Rng;
use spirv_opt_core::{IrContext, Result};
use std::ops::Range;

/// The words of `module` with one random change. The result is usually invalid.
pub fn mutate(module: &IrContext, rng: &mut Rng) -> Result<Vec<u32>> {
    let mut words = module.to_words()?;
    let mut end = module.header().len();
    let spans: Vec<Range<usize>> = (module.instructions())
        .map(|inst| {
            let start = end;
            end += module.word_count(inst);
            start..end
        })
        .collect();
    let mut any_span = || rng.choice(&spans).cloned();
    let (Some(span), Some(other)) = (any_span(), any_span()) else { return Ok(words) };
    let operands = span.start + 1..span.end;
    match (rng.u32(0..12), rng.choice(operands.clone()).zip(rng.choice(operands))) {
        (0..=2, Some((at, _))) => words[at] = rng.u32(1..module.id_limit()),
        (3 | 4, Some((at, _))) => {
            words[at] = words[at].wrapping_add_signed(if rng.bool() { 1 } else { -1 })
        }
        (5, Some((at, _))) => words[at] = words[rng.choice(other).unwrap_or(at)],
        (6, Some((at, second))) => words.swap(at, second),
        // A neighbouring opcode usually takes the same operands.
        (7, _) => words[span.start] = words[span.start].wrapping_add_signed(rng.i32(-3..=3) | 1),
        (8, _) => _ = words.splice(other.start..other.start, words[span].to_vec()),
        (9, _) if span.start < other.start => words[span.start..other.end].rotate_left(span.len()),
        (9, _) => words[other.start..span.end].rotate_right(span.len()),
        _ => _ = words.drain(span),
    }
    Ok(words)
}
