//! Reading, `--compact-ids` and writing without a process around them, beside rspirv's loading and
//! assembling. `cargo xtask bench` runs it on a folder of modules.

use anyhow::{Context, Result};
use rspirv::binary::Assemble;
use spirv_opt_rs::IrContext;
use spirv_opt_tests::files;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{fs, panic};

/// Smaller modules measure fixed costs, so they count only where there is no other.
const LARGE_BYTES: u64 = 20_000;
const RUNS: usize = 10;

fn main() -> Result<()> {
    let corpus = std::env::args().skip(1).find(|argument| argument != "--bench");
    let corpus = corpus.map_or_else(|| files::folder("shaders"), PathBuf::from);
    let mut paths = files::with_extension(&corpus, "spv")?;
    let size = |path: &PathBuf| path.metadata().map_or(0, |metadata| metadata.len());
    paths.sort_by_cached_key(size);
    let largest = paths.last().context("there is no .spv file")?.clone();
    let which = if size(&largest) > LARGE_BYTES {
        paths.retain(|path| size(path) > LARGE_BYTES);
        format!("the {} modules over {} KB", paths.len(), LARGE_BYTES / 1000)
    } else {
        format!("all {} modules", paths.len())
    };
    // First, while the allocator holds no freed memory to reuse.
    let growth = peak_growth(&largest)?;

    let modules = paths.iter().map(fs::read).collect::<Result<Vec<_>, _>>()?;
    let all: Vec<&[u8]> = modules.iter().map(Vec::as_slice).collect();
    all.iter().try_for_each(|module| ours(module).map(drop))?;
    println!("read + compact-ids + write in process, on {which}: {:.0} MB/s", speed(&all, ours));

    let mut shared = all.clone();
    shared.retain(|module| panic::catch_unwind(|| theirs(module).is_some()).unwrap_or(false));
    let (our_speed, their_speed) = (speed(&shared, ours), speed(&shared, theirs));
    println!(
        "on the {} that rspirv loads: {our_speed:.0} MB/s against {their_speed:.0} MB/s for its \
         load + assemble, {:.1}x",
        shared.len(),
        our_speed / their_speed
    );
    if let Some(growth) = growth.filter(|_| size(&largest) > LARGE_BYTES) {
        let (bytes, ratio) = (size(&largest), growth as f64 / size(&largest) as f64);
        println!("peak memory on the largest, of {bytes} bytes: {ratio:.1}x the input");
    }
    Ok(())
}

fn ours(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut ctx = IrContext::from_bytes(bytes)?;
    ctx.compact_ids();
    Ok(ctx.to_bytes()?)
}

fn theirs(bytes: &[u8]) -> Option<Vec<u32>> {
    Some(rspirv::dr::load_bytes(bytes).ok()?.assemble())
}

/// Megabytes of input a second, taking the quickest run on each module.
fn speed<T>(modules: &[&[u8]], work: fn(&[u8]) -> T) -> f64 {
    let seconds = |module: &&[u8]| {
        let once = |_| {
            let start = Instant::now();
            black_box(work(black_box(module)));
            start.elapsed().as_secs_f64()
        };
        (0..RUNS).map(once).fold(f64::INFINITY, f64::min)
    };
    let bytes: usize = modules.iter().map(|module| module.len()).sum();
    bytes as f64 / 1e6 / modules.iter().map(seconds).sum::<f64>()
}

/// By how many bytes handling the module raises the peak of resident memory, on Linux.
fn peak_growth(path: &Path) -> Result<Option<u64>> {
    let status = |field: &str| {
        let text = fs::read_to_string("/proc/self/status").ok()?;
        let kibibytes = text.lines().find_map(|line| line.strip_prefix(field))?;
        Some(kibibytes.trim_end_matches("kB").trim().parse::<u64>().ok()? * 1024)
    };
    let before = status("VmRSS:");
    black_box(ours(&fs::read(path)?)?);
    Ok(status("VmHWM:").zip(before).map(|(peak, before)| peak.saturating_sub(before)))
}
