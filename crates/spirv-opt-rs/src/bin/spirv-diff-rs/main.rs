//! Shows what really differs between two modules: a drop-in replacement for `spirv-diff`.

mod args;
#[path = "../common/mod.rs"]
mod common;

use anyhow::{Context, Result};
use args::{Comparison, Request};
use common::{Source, terminal};
use spirv_opt_rs::IrContext;
use std::path::Path;
use std::process::ExitCode;

const DIFFERENT: u8 = 1;
const TROUBLE: u8 = 2;

fn main() -> ExitCode {
    env_logger::init();
    let outcome = args::parse(std::env::args_os().skip(1)).and_then(|request| match request {
        Request::Print(text) => terminal::write_stdout(text.as_bytes()).map(|()| ExitCode::SUCCESS),
        Request::Compare(comparison, [src, dst]) => compare(&comparison, &src, &dst),
    });
    outcome.unwrap_or_else(|error| {
        terminal::note(&terminal::error_line(&error));
        TROUBLE.into()
    })
}

fn compare(comparison: &Comparison, src: &Path, dst: &Path) -> Result<ExitCode> {
    let (src, dst) = (load(src)?, load(dst)?);
    let diff = comparison.differ.diff(&src, &dst);
    let text = if comparison.stat { diff.stat() } else { diff.render(&comparison.style) };
    terminal::write_stdout(text.as_bytes())?;
    if comparison.with_id_map {
        terminal::write_stdout(diff.id_map().as_bytes())?;
    }
    Ok(if comparison.exit_code && !diff.is_empty() { DIFFERENT.into() } else { ExitCode::SUCCESS })
}

fn load(path: &Path) -> Result<IrContext> {
    let source = if path.as_os_str() == "-" { Source::Stdin } else { Source::File(path) };
    let module = source.load(None).and_then(|bytes| Ok(IrContext::from_bytes(&bytes)?));
    module.with_context(|| source.to_string())
}
