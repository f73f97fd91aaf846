//! A run on one module. Builds start one per shader, so it does as little as it can.

use crate::args::Command;
use crate::input::Source;
use crate::{files, job, terminal};
use anyhow::{Result, bail, ensure};
use std::io::{IsTerminal, stdin, stdout};

pub fn run(command: &Command) -> Result<()> {
    let source = match &command.inputs[..] {
        [] if stdin().is_terminal() => bail!("no input: name a module, or see --help"),
        [] => Source::Stdin,
        [path] if path.as_os_str() == "-" => Source::Stdin,
        [path] => Source::File(path),
        _ => bail!("more than one input is named"),
    };
    let destination = match (&command.output, source) {
        (Some(path), _) => (path.as_os_str() != "-").then(|| path.clone()),
        (None, Source::File(path)) => Some(path.with_extension("opt.spv")),
        (None, Source::Stdin) => None,
    };
    ensure!(
        destination.is_some() || !stdout().is_terminal(),
        "a binary module is not written to a terminal: use -o FILE or --emit=text"
    );

    let finished = job::run(command, source)?;
    terminal::note(&finished.notes);
    match &destination {
        Some(path) => files::write(path, &finished.output)?,
        None => files::write_stdout(&finished.output)?,
    }
    if let (None, Some(path)) = (&command.output, &destination) {
        terminal::note(&terminal::line(format_args!("wrote {}", path.display())));
    }
    // The process ends here, which frees the module sooner than dropping it would.
    std::mem::forget(finished);
    Ok(())
}
