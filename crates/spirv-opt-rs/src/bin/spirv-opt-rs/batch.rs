//! A run on many modules, in parallel. What it writes and says does not depend on the threads.

use crate::command::Command;
use crate::common::{Source, terminal};
use crate::job;
use crate::plan::{self, Task};
use crate::stats::{self, Measured, Record};
use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use std::cmp::Reverse;
use std::num::NonZero;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{OnceLock, RwLock};
use std::{process, thread};

/// Shared by the threads that are writing a file. An interrupt takes it alone, and so ends the
/// process between writes, when no temporary file exists.
static WRITING: RwLock<()> = RwLock::new(());

pub fn run(command: &Command, out_dir: Option<&Path>) -> Result<()> {
    let tasks = plan::tasks(&command.inputs, out_dir, command.format)?;
    if let Some(flag) = command.tracing_flag() {
        ensure!(tasks.len() == 1, "{flag} takes one module, not {}", tasks.len());
    }
    ctrlc::set_handler(|| {
        let _no_more_writes = WRITING.write();
        terminal::note("error: interrupted\n");
        process::exit(1);
    })?;

    let results = in_parallel(command, &tasks)?;
    let mut records = Vec::new();
    for (task, result) in tasks.iter().zip(results) {
        match &result {
            Ok((notes, _)) => terminal::note(notes),
            Err(error) => terminal::note(&terminal::error_line(error)),
        }
        records.push(Record {
            input: task.input.display().to_string(),
            output: task.output.display().to_string(),
            outcome: result.map(|(_, measured)| measured),
        });
    }
    if command.time_report {
        terminal::note(&stats::time_table(&stats::total(&records).passes));
    }
    if let Some(format) = command.stats {
        terminal::write_stdout(stats::render(format, &records).as_bytes())?;
    }
    let failed = records.iter().filter(|record| record.outcome.is_err()).count();
    ensure!(failed == 0, "{failed} of {} modules failed", records.len());
    Ok(())
}

/// A task's notes for standard error and its measurements, or its error.
type TaskResult = Result<(String, Measured)>;

fn in_parallel(command: &Command, tasks: &[Task]) -> Result<Vec<TaskResult>> {
    let threads = command.threads.or_else(|| thread::available_parallelism().ok());
    let threads = threads.map_or(1, NonZero::get).min(tasks.len());
    let results: Vec<OnceLock<TaskResult>> = tasks.iter().map(|_| OnceLock::new()).collect();
    // Largest first, so that no thread starts a long task while the others run out of work.
    let mut queue: Vec<_> = tasks.iter().zip(&results).collect();
    queue.sort_by_cached_key(|(task, _)| Reverse(task.input.metadata().map_or(0, |it| it.len())));

    // It draws only on a terminal.
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} modules")?;
    let progress = ProgressBar::new(tasks.len() as u64).with_style(style);
    let next = AtomicUsize::new(0);
    let work = || {
        while let Some((task, result)) = queue.get(next.fetch_add(1, Ordering::Relaxed)) {
            result.get_or_init(|| perform(command, task));
            progress.inc(1);
        }
    };
    thread::scope(|scope| {
        // If the system refuses a thread, the ones that started do its share.
        (1..threads).all(|_| thread::Builder::new().spawn_scoped(scope, work).is_ok());
        work();
    });
    progress.finish_and_clear();
    Ok(results.into_iter().filter_map(OnceLock::into_inner).collect())
}

fn perform(command: &Command, task: &Task) -> TaskResult {
    let finished = job::run(command, Source::File(&task.input))?;
    let _writing = WRITING.read();
    let written = task.check(&finished.output).and_then(|()| task.write(&finished.output));
    written.with_context(|| task.input.display().to_string())?;
    Ok((finished.notes, finished.measured))
}
