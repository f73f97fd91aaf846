//! Modules written as hexadecimal text, as debuggers, `glslang -x` and `xxd -p` dump them.

use anyhow::{Context, Result};

/// The ways that a dump can start: the magic number as a word, or as bytes in either order. Each
/// has the number of digits in one of its values.
const STARTS: &[(&[u32], usize)] =
    &[(&[0x0723_0203], 8), (&[0x03, 0x02, 0x23, 0x07], 2), (&[0x07, 0x23, 0x02, 0x03], 2)];

/// The binary that `text` spells, or `None` if it does not start with the magic number in hex.
///
/// Values are words or bytes, separated by commas or white space. With a `0x` or `x` prefix they
/// may lack leading zeros. Without one they have every digit, and need no separator. `//` starts a
/// comment.
pub fn parse(text: &str) -> Option<Result<Vec<u8>>> {
    let starts = |(magic, digits): &&(&[u32], usize)| {
        values(text, *digits).map_while(Result::ok).take(magic.len()).eq(magic.iter().copied())
    };
    let &(_, digits) = STARTS.iter().find(starts)?;
    Some(values(text, digits).try_fold(Vec::new(), |mut bytes, value| {
        bytes.extend_from_slice(&value?.to_le_bytes()[..digits / 2]);
        Ok(bytes)
    }))
}

fn values(text: &str, digits: usize) -> impl Iterator<Item = Result<u32>> {
    let tokens = text.lines().zip(1..).flat_map(|(line, number): (&str, usize)| {
        let line = line.split_once("//").map_or(line, |(values, _comment)| values);
        line.split(|it: char| it == ',' || it.is_whitespace()).map(move |token| (token, number))
    });
    tokens.flat_map(move |(token, line)| {
        let prefixed = ["0x", "0X", "x", "X"].iter().find_map(|prefix| token.strip_prefix(prefix));
        let run = if prefixed.is_some() { "" } else { token };
        let whole = run.as_bytes().chunks(digits).map(move |it| (it.len() == digits).then_some(it));
        let short = prefixed.map(|it| (1..=digits).contains(&it.len()).then_some(it.as_bytes()));
        whole.chain(short).map(move |value| {
            value.and_then(number).with_context(|| {
                format!("line {line}: {token:.40} is not a hexadecimal value of {digits} digits")
            })
        })
    })
}

fn number(digits: &[u8]) -> Option<u32> {
    digits.iter().try_fold(0, |value, digit| Some(value << 4 | char::from(*digit).to_digit(16)?))
}
