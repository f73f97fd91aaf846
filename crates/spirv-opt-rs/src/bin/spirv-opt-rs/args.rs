//! Turns the arguments into a request.

use crate::command::Command;
use crate::common::{misuse, terminal};
use crate::config;
use crate::entries::{Action, entries, names};
use anyhow::{Context, Result, anyhow, ensure};
use clap_lex::OsStrExt;
use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

/// What the user asked for.
pub enum Request {
    /// Text for standard output, such as the help.
    Print(String),
    Optimize(Box<Command>),
}

pub fn parse(arguments: impl Iterator<Item = OsString>) -> Result<Request> {
    let mut parser = Parser::default();
    parser.consume(arguments.collect())?;
    Ok(match parser.answer {
        Some(text) => Request::Print(text),
        None => Request::Optimize(Box::new(parser.command)),
    })
}

#[derive(Default)]
pub struct Parser {
    pub command: Command,
    /// Set by a flag that asks a question, which ends the parsing.
    pub answer: Option<String>,
    /// Whether the flag being applied has its argument in the same word.
    pub is_argument_joined: bool,
    in_config: bool,
}

impl Parser {
    fn consume(&mut self, mut words: VecDeque<OsString>) -> Result<()> {
        while self.answer.is_none()
            && let Some(word) = words.pop_front()
        {
            if word == "--" {
                self.command.inputs.extend(words.drain(..).map(PathBuf::from));
            } else if word != "-" && word.as_encoded_bytes().starts_with(b"-") {
                self.flag(&word, &mut words)?;
            } else {
                self.command.inputs.push(word.into());
            }
        }
        Ok(())
    }

    fn flag(&mut self, word: &OsStr, rest: &mut VecDeque<OsString>) -> Result<()> {
        let (name, joined) = split_flag(word);
        let name = &*name.to_string_lossy();
        self.is_argument_joined = joined.is_some();
        let entry = entries().find(|entry| entry.name == name);
        let entry = entry.ok_or_else(|| misuse::unknown_flag(name, names()))?;
        // A flag here means that the argument was left out, as by an empty variable.
        let next = || rest.pop_front().filter(|next| !is_flag(next));
        let argument = entry.argument.read(name, joined.map(OsString::from), next)?;
        match entry.action {
            Action::Program(apply) => apply(self, argument.unwrap_or_default()).context(entry.name),
            Action::Library(flag) => {
                let argument = argument.map(utf8).transpose()?;
                Ok(flag.apply(&mut self.command.optimizer, argument.as_deref())?)
            }
        }
    }

    pub fn read_config(&mut self, path: &Path) -> Result<()> {
        ensure!(!self.in_config, "one file of flags cannot name another");
        self.in_config = true;
        let outcome = config::words(path).and_then(|words| self.consume(words));
        self.in_config = false;
        outcome.with_context(|| terminal::name(path))
    }
}

fn is_flag(word: &OsStr) -> bool {
    word.starts_with("-") && names().any(|name| name == split_flag(word).0)
}

/// A flag's name, and the argument that is joined to it as in `--emit=text` or `-j4`.
fn split_flag(word: &OsStr) -> (&OsStr, Option<&OsStr>) {
    match (word.split_once("="), word.strip_prefix("-j")) {
        (Some((name, joined)), _) => (name, Some(joined)),
        (None, Some(count)) if !count.is_empty() => ("-j".as_ref(), Some(count)),
        (None, _) => (word, None),
    }
}

fn utf8(word: OsString) -> Result<String> {
    word.into_string().map_err(|word| anyhow!("{word:?} is not UTF-8"))
}
