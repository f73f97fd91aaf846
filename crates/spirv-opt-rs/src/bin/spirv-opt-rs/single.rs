//! A run on one module. Builds start one for each shader, so it does as little as it can.

use crate::command::Command;
use crate::common::{Format, Source, terminal};
use crate::output::NewContents;
use crate::stats::{self, Record};
use crate::{job, output, plan};
use anyhow::{Result, bail, ensure};
use std::io::{IsTerminal, stdin, stdout};
use std::path::{Path, PathBuf, absolute};

const BATCH_HINT: &str = "to optimize many modules, use --out-dir FOLDER or --in-place";

pub fn run(command: &Command, output: Option<&Path>) -> Result<()> {
    let source = source(command)?;
    // `None` stands for standard output.
    let destination = match (output, source) {
        (Some(path), _) => (path.as_os_str() != "-").then(|| path.to_owned()),
        (None, Source::File(path)) => Some(default_output(path, command.format)),
        (None, Source::Stdin) => None,
    };
    ensure!(
        destination.is_some() || command.format == Format::Assembly || !stdout().is_terminal(),
        "a binary module is not written to a terminal: use -o FILE or --emit=text"
    );
    if let Some((page, module)) = command.report.as_ref().zip(destination.as_ref()) {
        let is_shared = absolute(page)? == absolute(module)?;
        ensure!(!is_shared, "the module and --report would both go to {}", terminal::name(module));
    }

    let finished = job::run(command, source).map_err(|error| match source {
        Source::File(path) if path.is_dir() || (plan::is_list(path) && !path.exists()) => {
            anyhow::anyhow!("{source} is not one module; {BATCH_HINT}")
        }
        _ => error,
    })?;
    // The process is about to end, which frees the module sooner than dropping it would.
    std::mem::forget(finished.context);
    terminal::note(&finished.notes);
    match &destination {
        Some(path) => output::write(&[NewContents { path, bytes: &finished.output, source }])?,
        None if stdout().is_terminal() => {
            let assembly = String::from_utf8_lossy(&finished.output);
            terminal::write_stdout(terminal::line(assembly.trim_end()).as_bytes())?;
        }
        None => terminal::write_stdout(&finished.output)?,
    }
    if let (None, Some(path)) = (output, &destination) {
        let (path, before, after) =
            (terminal::name(path), finished.measured.before, finished.measured.after);
        terminal::note(&terminal::line(format_args!("wrote {path}: {before} bytes to {after}")));
    }
    if command.time_report {
        terminal::note(&stats::time_table(&finished.measured.passes));
    }
    if let Some(format) = command.stats {
        let output = destination.as_deref().unwrap_or(Path::new("-")).display().to_string();
        let input = match source {
            Source::File(path) => path.display().to_string(),
            Source::Stdin => "-".to_owned(),
        };
        let record = Record { input, output, outcome: Ok(finished.measured) };
        let text = stats::render(format, &[record]);
        match destination {
            Some(_) => terminal::write_stdout(text.as_bytes())?,
            None => terminal::note(&text),
        }
    }
    Ok(())
}

/// Any other extension stays in the name, or `s.vert` and `s.frag` would share an output.
fn default_output(input: &Path, format: Format) -> PathBuf {
    let names_format = input.extension().is_some_and(|it| it == "spv" || it == "spvasm");
    let mut name =
        if names_format { input.with_extension("") } else { input.to_owned() }.into_os_string();
    name.push(format!(".opt.{}", format.extension()));
    name.into()
}

fn source(command: &Command) -> Result<Source<'_>> {
    Ok(match &command.inputs[..] {
        [] if stdin().is_terminal() => bail!("no input: name a module, or see --help"),
        [] => Source::Stdin,
        [path] => Source::named(path),
        [first, second, ..] => {
            bail!(
                "{} and {} are both inputs; {BATCH_HINT}",
                terminal::name(first),
                terminal::name(second)
            )
        }
    })
}
