//! What the program says about its own flags.

use crate::entries::entries;

const INTRODUCTION: &str = "\
spirv-opt-rs: optimizes SPIR-V modules, with the flags of spirv-opt.

Usage: spirv-opt-rs [FLAGS] [INPUT] [-o OUTPUT]
       spirv-opt-rs [FLAGS] (FILE | FOLDER | @LIST)... (--out-dir FOLDER | --in-place)

Passes run in the order of their flags, and may repeat; -O is the usual choice.
Without -o, shader.spv gives shader.opt.spv. With no INPUT, or with -, the module is read from
standard input and written to standard output. A .spvasm input is assembled first.
";

const WIDTH: usize = 100;
const INDENT: &str = "        ";

/// How much to say about each flag.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    Summary,
    Full,
}

pub fn version() -> String {
    format!("spirv-opt-rs {}\n", env!("CARGO_PKG_VERSION"))
}

pub fn text(detail: Detail) -> String {
    let mut text = INTRODUCTION.to_owned();
    let mut section = "";
    for entry in entries() {
        if entry.section != section {
            section = entry.section;
            text += &format!("\n{section}:\n");
        }
        text += &format!("  {}\n", entry.argument.synopsis(entry.name));
        let help = if detail == Detail::Full { entry.help } else { entry.summary() };
        text.extend(help.split("\n\n").map(wrapped));
    }
    text
}

fn wrapped(paragraph: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in paragraph.split_whitespace() {
        match lines.last_mut().filter(|line| line.len() + word.len() < WIDTH) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(format!("{INDENT}{word}")),
        }
    }
    lines.join("\n") + "\n"
}
