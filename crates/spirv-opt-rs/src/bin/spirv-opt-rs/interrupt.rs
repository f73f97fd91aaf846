//! Keeps signals from ending the process while a temporary file exists.

use crate::common::terminal;
use anyhow::Result;
use std::process;
use std::sync::RwLock;

/// Shared by the threads that are writing. The handler takes it alone.
static WRITING: RwLock<()> = RwLock::new(());

/// Makes Ctrl-C, `SIGTERM` and `SIGHUP` wait for the [`deferred`] work of every thread.
///
/// That starts a thread, which a run on one module can do without on Unix.
pub fn install_handler() -> Result<()> {
    Ok(ctrlc::set_handler(|| {
        let _no_more_writes = WRITING.write();
        terminal::note("error: interrupted\n");
        process::exit(1);
    })?)
}

/// Runs `work`. A signal that comes meanwhile takes effect afterwards.
pub fn deferred<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    #[cfg(unix)]
    use nix::sys::signal::{SigSet, SigmaskHow};

    let _writing = WRITING.read();
    #[cfg(unix)]
    let usual_mask = SigSet::all().thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
    let outcome = work();
    #[cfg(unix)]
    usual_mask.thread_set_mask()?;
    outcome
}
