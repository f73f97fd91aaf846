//! The flags of the program and those of the library, as one list.

use crate::args::Parser;
use crate::program_flags::PROGRAM_FLAGS;
use anyhow::Result;
use spirv_opt_rs::{Argument, Flag};
use std::ffi::OsString;

/// A flag of the program or of the library.
pub struct Entry {
    pub section: &'static str,
    pub name: &'static str,
    pub argument: Argument,
    pub help: &'static str,
    pub action: Action,
}

pub enum Action {
    Program(fn(&mut Parser, OsString) -> Result<()>),
    Library(Flag),
}

impl Entry {
    pub fn summary(&self) -> &'static str {
        self.help.lines().next().unwrap_or_default()
    }

    /// Whether it is one letter, like `-o`.
    pub fn is_short(&self) -> bool {
        self.name.len() == 2
    }
}

/// Every flag, section by section.
pub fn entries() -> impl Iterator<Item = Entry> {
    let program = PROGRAM_FLAGS.iter().map(|flag| Entry {
        section: "Input and output",
        name: flag.name,
        argument: flag.argument,
        help: flag.help,
        action: Action::Program(flag.apply),
    });
    program.chain(spirv_opt_rs::flags().map(|flag| Entry {
        section: if flag.adds_passes() { "Passes" } else { "Settings" },
        name: flag.name(),
        argument: flag.argument(),
        help: flag.help(),
        action: Action::Library(flag),
    }))
}

/// The name of every flag.
pub fn names() -> impl Iterator<Item = &'static str> {
    entries().map(|entry| entry.name)
}
