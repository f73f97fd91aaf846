//! Shows what really differs between two modules: a drop-in replacement for `spirv-diff`.

mod args;
#[path = "../common/mod.rs"]
mod common;

use anyhow::{Context, Result};
use args::{Comparison, Request, TextComparison};
use common::{Source, terminal};
use spirv_opt_rs::IrContext;
use spirv_opt_rs::verify::{self, Settings};
use std::process::ExitCode;

const DIFFERENT: u8 = 1;
const TROUBLE: u8 = 2;

fn main() -> ExitCode {
    env_logger::init();
    let outcome = args::parse(std::env::args_os().skip(1)).and_then(|request| match request {
        Request::Print(text) => terminal::write_stdout(text.as_bytes()).map(|()| ExitCode::SUCCESS),
        Request::Compare { comparison, paths: [src, dst], exit_code } => {
            let (src, dst) = (Source::named(&src), Source::named(&dst));
            let differs = match comparison {
                Comparison::Text(comparison) => compare_text(&comparison, src, dst)?,
                Comparison::Behavior(settings) => compare_behavior(&settings, src, dst)?,
            };
            Ok(if exit_code && differs { DIFFERENT.into() } else { ExitCode::SUCCESS })
        }
    });
    outcome.unwrap_or_else(|error| {
        terminal::note(&terminal::error_line(&error));
        TROUBLE.into()
    })
}

/// Prints the changed instructions, and returns whether there are any.
fn compare_text(comparison: &TextComparison, src: Source<'_>, dst: Source<'_>) -> Result<bool> {
    let (src, dst) = (load(src)?, load(dst)?);
    let diff = comparison.differ.diff(&src, &dst);
    let text = if comparison.stat { diff.stat() } else { diff.render(&comparison.style) };
    terminal::write_stdout(text.as_bytes())?;
    if comparison.with_id_map {
        terminal::write_stdout(diff.id_map().as_bytes())?;
    }
    Ok(!diff.is_empty())
}

/// Prints the verdict on running both modules, and returns whether it is a difference.
fn compare_behavior(settings: &Settings, src: Source<'_>, dst: Source<'_>) -> Result<bool> {
    let (mut before, mut after) = (load(src)?, load(dst)?);
    for module in [&mut before, &mut after] {
        // What a front end emits before legalization has a meaning, and can be run.
        module.options_mut().before_hlsl_legalization = true;
        module.options_mut().relax_struct_store = true;
    }
    before.validate().with_context(|| src.to_string())?;
    let (verdict, differs) = match after.validate() {
        Ok(()) => {
            let report = verify::compare(&before, &after, settings);
            (report.to_string(), report.difference().is_some())
        }
        Err(error) => (format!("differs: {dst} is not valid: {error}"), true),
    };
    terminal::write_stdout(terminal::line(verdict).as_bytes())?;
    Ok(differs)
}

fn load(source: Source<'_>) -> Result<IrContext> {
    let module = source.load(None).and_then(|bytes| Ok(IrContext::from_bytes(&bytes)?));
    module.with_context(|| source.to_string())
}
