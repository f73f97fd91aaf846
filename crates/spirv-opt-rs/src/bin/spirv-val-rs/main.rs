//! Lists the rules that modules break: a drop-in replacement for `spirv-val`.

mod args;
#[path = "../common/mod.rs"]
mod common;
#[path = "../common/search.rs"]
mod search;

use anyhow::Result;
use args::Request;
use common::{Source, terminal};
use serde_json::{Value, json};
use spirv_opt_rs::{Error, Validator, Violation};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

fn main() -> ExitCode {
    let outcome = args::parse(std::env::args_os().skip(1)).and_then(|request| match request {
        Request::Print(text) => terminal::write_stdout(text.as_bytes()).map(|()| ExitCode::SUCCESS),
        Request::Validate { validator, as_json, paths } => validate(&validator, as_json, &paths),
    });
    outcome.unwrap_or_else(|error| {
        terminal::note(&terminal::error_line(&error));
        ExitCode::FAILURE
    })
}

fn validate(validator: &Validator, as_json: bool, paths: &[PathBuf]) -> Result<ExitCode> {
    let (mut code, mut records) = (ExitCode::SUCCESS, Vec::new());
    for path in paths.iter().flat_map(|path| modules(path)) {
        let source = Source::named(&path);
        let outcome =
            source.load(validator.target_env()).map(|bytes| validator.validate_bytes(&bytes));
        if !outcome.as_ref().is_ok_and(Vec::is_empty) {
            code = ExitCode::FAILURE;
        }
        if as_json {
            records.push(record(&path, &outcome));
            continue;
        }
        let line = |text: String| terminal::line(format_args!("error: {source}: {text}"));
        terminal::note(&match outcome {
            Ok(violations) => {
                violations.into_iter().map(|it| line(Error::from(it).to_string())).collect()
            }
            Err(error) => line(format!("{error:#}")),
        });
    }
    if as_json {
        terminal::write_stdout(format!("{:#}\n", json!({ "modules": records })).as_bytes())?;
    }
    Ok(code)
}

/// `path` itself, or the `.spv` files under it.
fn modules(path: &Path) -> Vec<PathBuf> {
    if path.as_os_str() == "-" || !path.is_dir() {
        return vec![path.to_owned()];
    }
    search::modules(path, |_| false)
}

fn record(path: &Path, outcome: &Result<Vec<Violation>>) -> Value {
    let violation = |it: &Violation| {
        json!({
            "kind": format!("{:?}", it.kind()),
            "vuid": it.vuid(),
            "message": it.message(),
            "word_offset": it.word_offset(),
            "instruction": it.assembly(),
            "function": it.function().map(|id| id.get()),
            "source": it.source_line().map(|(file, line)| json!({ "file": file, "line": line })),
        })
    };
    json!({
        "input": path.display().to_string(),
        "valid": outcome.as_ref().is_ok_and(Vec::is_empty),
        "violations": outcome.iter().flatten().map(violation).collect::<Vec<_>>(),
        "error": outcome.as_ref().err().map(|error| format!("{error:#}")),
    })
}
