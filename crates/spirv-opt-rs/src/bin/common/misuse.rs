//! Errors for arguments that make no sense.

use anyhow::{Error, anyhow};
use std::cmp::Reverse;

/// How alike, in percent, a flag must be to what was typed to be suggested.
const MIN_LIKENESS: u32 = 40;

/// The error for a flag that is none of the `known` ones. It suggests one, if any is close.
pub fn unknown_flag<'a>(typed: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let rank = |name: &&str| {
        let caseless = likeness(&typed.to_lowercase(), &name.to_lowercase());
        (caseless, likeness(typed, name), Reverse(name.len()))
    };
    match known.max_by_key(rank).filter(|name| rank(name).0 >= MIN_LIKENESS) {
        Some(name) => anyhow!("unknown flag {typed}; did you mean {name}?"),
        None => anyhow!("unknown flag {typed}; see --help"),
    }
}

fn likeness(first: &str, second: &str) -> u32 {
    let [first, second] = [first, second].map(|flag| flag.trim_start_matches('-'));
    (100.0 * strsim::normalized_damerau_levenshtein(first, second)) as u32
}
