//! What the program says about its own flags.

use crate::program_flags::PROGRAM_FLAGS;
use spirv_opt_rs::Argument;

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

/// A flag of the program or of the library.
pub struct Entry {
    pub section: &'static str,
    pub name: &'static str,
    pub argument: Argument,
    pub help: &'static str,
}

impl Entry {
    pub fn summary(&self) -> &'static str {
        self.help.lines().next().unwrap_or_default()
    }

    /// Whether it is one letter, like `-o`.
    pub fn is_short(&self) -> bool {
        self.name.len() == 2
    }

    fn synopsis(&self) -> String {
        let name = self.name;
        match self.argument {
            Argument::Optional(placeholder) => format!("{name}[={placeholder}]"),
            Argument::Required(placeholder) if self.is_short() => format!("{name} {placeholder}"),
            Argument::Required(placeholder) => format!("{name}={placeholder}"),
            _ => name.to_owned(),
        }
    }
}

/// Every flag, section by section.
pub fn entries() -> impl Iterator<Item = Entry> {
    let program = PROGRAM_FLAGS.iter().map(|flag| Entry {
        section: "Input and output",
        name: flag.name,
        argument: flag.argument,
        help: flag.help,
    });
    program.chain(spirv_opt_rs::flags().map(|flag| Entry {
        section: if flag.adds_passes() { "Passes" } else { "Settings" },
        name: flag.name(),
        argument: flag.argument(),
        help: flag.help(),
    }))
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
        text += &format!("  {}\n", entry.synopsis());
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

/// The name of every flag.
pub fn names() -> impl Iterator<Item = &'static str> {
    entries().map(|entry| entry.name)
}
