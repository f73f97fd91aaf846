//! Turns the arguments into a request.

use crate::common::misuse;
use anyhow::{Context, Result, anyhow, bail, ensure};
use spirv_opt_rs::diff::{Differ, Style};
use spirv_opt_rs::verify::Settings;
use std::ffi::OsString;
use std::io::{IsTerminal, stdout};
use std::path::PathBuf;

const HELP: &str = "\
Shows what differs between two SPIR-V modules, whatever their ids.

Usage: spirv-diff-rs [FLAGS] SOURCE DESTINATION

Each module is a binary or assembly, in a file or, for -, on standard input. The output is the
source's assembly, with - before what is gone and + before what is new.

  -U N                  Show only the changes and N instructions around each.
  --stat                Show only how many instructions changed in each function.
  --friendly-names      Spell ids as names, such as %color and %v4float.
  --color               Color the changes, which is the default on a terminal.
  --no-color            Do not color them, even with --color.
  --no-indent           Do not align the opcodes.
  --no-header           Leave out the version, generator, bound and schema.
  --with-id-map         Also list which id of the source is which of the destination.
  --ignore-set-binding  Match variables without their descriptor set and binding.
  --ignore-location     Match variables without their location.
  --behavior            Run both modules on the same inputs, and say in one line whether the
                        destination computes what the source does.
  --strict-float        With --behavior, floats must agree bit for bit.
  --exit-code           Exit with 1 rather than 0 if the modules differ. Errors always give 2.
  --version             Print the version.
  -h, --help            Print this.
";

/// The words with a leading dash that may stand beside `--behavior`.
const FOR_BEHAVIOR: [&str; 6] =
    ["--behavior", "--strict-float", "--exit-code", "--no-color", "--", "-"];

/// What the user asked for.
pub enum Request {
    /// Text for standard output, such as the help.
    Print(String),
    Compare {
        comparison: Comparison,
        paths: [PathBuf; 2],
        exit_code: bool,
    },
}

/// What to compare.
pub enum Comparison {
    Text(TextComparison),
    Behavior(Settings),
}

#[derive(Default)]
pub struct TextComparison {
    pub differ: Differ,
    pub style: Style,
    pub stat: bool,
    pub with_id_map: bool,
}

pub fn parse(mut words: impl Iterator<Item = OsString>) -> Result<Request> {
    let (mut it, mut paths) = (TextComparison::default(), Vec::new());
    let (mut color, mut no_color) = (stdout().is_terminal(), false);
    // The last flag that only a listing can follow.
    let mut for_listing = None;
    // The last flag that only a comparison of instructions can follow.
    let mut for_text = None;
    let (mut behavior, mut exit_code, mut settings) = (false, false, Settings::default());
    while let Some(word) = words.next() {
        let text = word.to_string_lossy();
        if text.starts_with("-U") || text == "--friendly-names" || text == "--color" {
            for_listing = Some(text.to_string());
        }
        if text.starts_with('-') && !FOR_BEHAVIOR.contains(&&*text) {
            for_text = Some(text.to_string());
        }
        match &*text {
            "-h" | "--help" => return Ok(Request::Print(HELP.to_owned())),
            "--version" => {
                let version = concat!("spirv-diff-rs ", env!("CARGO_PKG_VERSION"), "\n");
                return Ok(Request::Print(version.to_owned()));
            }
            "--stat" => it.stat = true,
            "--friendly-names" => it.style = it.style.friendly_names(true),
            "--color" => color = true,
            "--no-color" => no_color = true,
            "--no-indent" => it.style = it.style.indent(false),
            "--no-header" => it.style = it.style.header(false),
            "--with-id-map" => it.with_id_map = true,
            "--ignore-set-binding" => it.differ = it.differ.ignore_set_binding(true),
            "--ignore-location" => it.differ = it.differ.ignore_location(true),
            "--exit-code" => exit_code = true,
            "--behavior" => behavior = true,
            "--strict-float" => settings.strict_float = true,
            "-U" => {
                let count = words.next().context("-U: it needs N")?;
                it.style = it.style.context(context(&count.to_string_lossy())?);
            }
            flag if flag.starts_with("-U") => it.style = it.style.context(context(&flag[2..])?),
            "--" => paths.extend(words.by_ref().map(PathBuf::from)),
            flag if flag.starts_with('-') && flag != "-" => {
                return Err(misuse::unknown_flag(flag, flag_names()));
            }
            _ => paths.push(PathBuf::from(&word)),
        }
    }
    if let Some(flag) = for_listing.filter(|_| it.stat) {
        bail!("--stat lists no instructions, so it does not go with {flag}");
    }
    if let Some(flag) = for_text.filter(|_| behavior) {
        bail!("--behavior compares no instructions, so it does not go with {flag}");
    }
    ensure!(behavior || !settings.strict_float, "--strict-float needs --behavior");
    it.style = it.style.color(color && !no_color);
    let paths = <[PathBuf; 2]>::try_from(paths)
        .map_err(|paths| anyhow!("name two modules, not {}; see --help", paths.len()))?;
    ensure!(paths.iter().any(|path| path.as_os_str() != "-"), "only one module can be -");
    let comparison = if behavior { Comparison::Behavior(settings) } else { Comparison::Text(it) };
    Ok(Request::Compare { comparison, paths, exit_code })
}

fn context(count: &str) -> Result<usize> {
    count.parse().ok().with_context(|| format!("-U: {count:?} is not a number of instructions"))
}

fn flag_names() -> impl Iterator<Item = &'static str> {
    HELP.split([' ', ',', '.']).filter(|word| word.starts_with('-') && *word != "-")
}
