//! What a process costs, and the mean of many such figures.

use anyhow::{Context, Result};
use std::fmt;
use std::process::{Command, Stdio};
use std::time::Instant;
use wait4::Wait4;

/// A quick command is repeated until it has had this many runs, or this much time.
const MAX_RUNS: usize = 5;
const ENOUGH_SECONDS: f64 = 0.5;

#[derive(Clone, Copy, Default)]
pub struct Cost {
    /// User and system time, start-up included.
    pub cpu_seconds: f64,
    pub wall_seconds: f64,
    /// Resident memory. Linux never reports less than the parent held, which here is a few MB.
    pub peak_mb: f64,
}

impl Cost {
    /// The cost of this, and then of `next`.
    pub fn then(self, next: Self) -> Self {
        Self {
            cpu_seconds: self.cpu_seconds + next.cpu_seconds,
            wall_seconds: self.wall_seconds + next.wall_seconds,
            peak_mb: self.peak_mb.max(next.peak_mb),
        }
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.1} ms and {:.0} MB", self.cpu_seconds * 1e3, self.peak_mb)
    }
}

/// The cost of the quickest run of `command`, or nothing if it fails.
pub fn best_of(command: &mut Command) -> Result<Option<Cost>> {
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let (mut costs, first_start) = (Vec::new(), Instant::now());
    while costs.len() < MAX_RUNS && first_start.elapsed().as_secs_f64() < ENOUGH_SECONDS {
        let start = Instant::now();
        let used = command.spawn().with_context(|| format!("cannot run {command:?}"))?.wait4()?;
        if !used.status.success() {
            return Ok(None);
        }
        costs.push(Cost {
            cpu_seconds: (used.rusage.utime + used.rusage.stime).as_secs_f64(),
            wall_seconds: start.elapsed().as_secs_f64(),
            peak_mb: used.rusage.maxrss as f64 / 1e6,
        });
    }
    Ok(costs.into_iter().min_by(|a, b| a.cpu_seconds.total_cmp(&b.cpu_seconds)))
}

pub fn geometric_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(f64::ln).sum::<f64>() / count).exp()
}
