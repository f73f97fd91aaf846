//! A run on many modules, in parallel. What it writes and says does not depend on the threads.

use crate::command::Command;
use crate::common::terminal;
use crate::plan::{self, Task};
use crate::stats::{self, Measured, Record};
use crate::{job, output};
use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use std::cmp::Reverse;
use std::num::NonZero;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// The most bytes of input that are worked on at one time, unless a single module has more.
const MAX_BYTES_AT_ONCE: u64 = 32 << 20;

pub fn run(command: &Command, out_dir: Option<&Path>) -> Result<()> {
    let tasks = plan::tasks(&command.inputs, out_dir, command.format)?;
    if let Some(flag) = command.tracing_flag() {
        ensure!(tasks.len() == 1, "{flag} takes one module, not {}", tasks.len());
    }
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
    let threads = threads.map_or(1, NonZero::get);
    let results: Vec<OnceLock<TaskResult>> = tasks.iter().map(|_| OnceLock::new()).collect();
    let size = |task: &Task| task.input.metadata().map_or(0, |metadata| metadata.len());
    let mut queue: Vec<_> =
        tasks.iter().zip(&results).map(|(task, result)| (size(task), task, result)).collect();
    // Largest first, so that no thread starts a long task while the others run out of work.
    queue.sort_by_key(|(size, ..)| Reverse(*size));
    let at_once = |size: u64| {
        let fitting = MAX_BYTES_AT_ONCE / size.next_power_of_two();
        threads.min(fitting.max(1) as usize)
    };

    // It draws only on a terminal.
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} modules")?;
    let progress = ProgressBar::new(tasks.len() as u64).with_style(style);
    for wave in queue.chunk_by(|(first, ..), (second, ..)| at_once(*first) == at_once(*second)) {
        let next = AtomicUsize::new(0);
        on_threads(at_once(wave[0].0).min(wave.len()), || {
            while let Some((_, task, result)) = wave.get(next.fetch_add(1, Ordering::Relaxed)) {
                result.get_or_init(|| perform(command, task));
                progress.inc(1);
            }
        });
    }
    progress.finish_and_clear();
    Ok(results.into_iter().filter_map(OnceLock::into_inner).collect())
}

/// Runs `work` on `count` threads. If the system refuses one, those that started do its share.
fn on_threads(count: usize, work: impl Fn() + Sync) {
    thread::scope(|scope| {
        (1..count).all(|_| thread::Builder::new().spawn_scoped(scope, &work).is_ok());
        work();
    });
}

fn perform(command: &Command, task: &Task) -> TaskResult {
    let finished = job::run(command, task.source())?;
    let write = |()| output::write(&[task.prepare(&finished.output)?]);
    task.check(&finished.output).and_then(write).with_context(|| task.source().to_string())?;
    Ok((finished.notes, finished.measured))
}
