//! The command line: a drop-in replacement for `spirv-opt`.

mod args;
mod batch;
mod changes;
mod command;
#[path = "../common/mod.rs"]
mod common;
mod completions;
mod config;
mod engines;
mod entries;
mod help;
mod interrupt;
mod job;
mod lines;
mod link;
mod output;
mod page;
mod plan;
mod program_flags;
#[path = "../common/search.rs"]
mod search;
mod single;
mod stats;
mod watch;

use anyhow::Result;
use args::Request;
use command::Output;
use common::terminal;
use std::process::ExitCode;

fn main() -> ExitCode {
    env_logger::init();
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::note(&terminal::error_line(&error));
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<()> {
    let command = match args::parse(std::env::args_os().skip(1))? {
        Request::Print(text) => return terminal::write_stdout(text.as_bytes()),
        Request::Optimize(command) => command,
    };
    if !cfg!(unix) || matches!(command.output, Some(Output::Folder(_) | Output::InPlace)) {
        interrupt::install_handler()?;
    }
    match &command.output {
        _ if command.link_stages => link::run(&command),
        None => single::run(&command, None),
        Some(Output::File(file)) => single::run(&command, Some(file)),
        Some(Output::Folder(folder)) => batch::run(&command, Some(folder)),
        Some(Output::InPlace) => batch::run(&command, None),
    }
}
