//! The command line: a drop-in replacement for `spirv-opt`.

mod args;
mod files;
mod help;
mod input;
mod job;
mod single;
mod terminal;
mod watch;

use anyhow::Result;
use args::Request;
use std::process::ExitCode;

fn main() -> ExitCode {
    env_logger::init();
    run().unwrap_or_else(|error| {
        terminal::note(&terminal::error_line(&error));
        ExitCode::FAILURE
    })
}

fn run() -> Result<ExitCode> {
    match args::parse(std::env::args_os().skip(1))? {
        Request::Print(text) => files::write_stdout(text.as_bytes())?,
        Request::Optimize(command) => single::run(&command)?,
    }
    Ok(ExitCode::SUCCESS)
}
