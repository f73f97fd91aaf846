//! `--link-stages`: the inputs are one pipeline. Nothing is written unless all of them link.

use crate::command::{Command, Output};
use crate::common::{Format, Source, terminal};
use crate::plan::{self, Task};
use crate::{job, output};
use anyhow::{Context, Result, bail};
use spirv_opt_rs::{IrContext, disassemble};

pub fn run(command: &Command) -> Result<()> {
    let out_dir = match &command.output {
        Some(Output::Folder(folder)) => Some(folder.as_path()),
        Some(Output::InPlace) => None,
        _ => bail!("--link-stages writes several modules, so it needs --out-dir or --in-place"),
    };
    let unsupported = (command.tracing_flag())
        .or(command.stats.map(|_| "--stats"))
        .or(command.time_report.then_some("--time-report"))
        .or(command.threads.map(|_| "-j"));
    if let Some(flag) = unsupported {
        bail!("--link-stages does not go with {flag}");
    }
    let tasks = plan::tasks(&command.inputs, out_dir, command.format)?;
    let read = |source: Source<'_>| -> Result<IrContext> {
        IrContext::from_bytes(&source.load(command.optimizer.target_env())?)
            .map_err(|error| job::unreadable(command, error, "--link-stages"))
    };
    let sources: Vec<Source<'_>> = tasks.iter().map(Task::source).collect();
    let mut stages = sources
        .iter()
        .map(|source| read(*source).with_context(|| source.to_string()))
        .collect::<Result<Vec<_>>>()?;

    let names: Vec<String> = sources.iter().map(Source::to_string).collect();
    let reports = command.optimizer.link_stages(&mut stages).with_context(|| names.join(", "))?;
    let encode = |stage: &IrContext| match command.format {
        Format::Binary => stage.to_bytes(),
        Format::Assembly => Ok(disassemble(stage).into_bytes()),
    };
    let outputs = stages.iter().map(encode).collect::<Result<Vec<_>, _>>()?;
    for (task, output) in tasks.iter().zip(&outputs) {
        task.check(output).with_context(|| task.source().to_string())?;
    }

    for (task, report) in tasks.iter().zip(reports) {
        terminal::note(&job::notes(task.source(), &report));
    }
    let files = tasks.iter().zip(&outputs).map(|(task, output)| task.prepare(output));
    output::write(&files.collect::<Result<Vec<_>>>()?)
}
