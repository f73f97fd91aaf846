//! Runs spirv-diff-rs beside the installed spirv-diff, and on ever longer functions.

use super::Bench;
use super::measure::{Cost, best_of, geometric_mean};
use crate::shell;
use anyhow::{Context, Result};
use std::cmp::Reverse;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

const REFERENCE: &str = "spirv-diff";
const LARGEST_MODULES: usize = 10;
const FUNCTION_LENGTHS: [usize; 3] = [2_000, 20_000, 200_000];

/// A kind of edit: its name, and the opcode at each position of the source and of the destination.
type Shape = (&'static str, [fn(usize) -> Option<&'static str>; 2]);

const SHAPES: [Shape; 3] = [
    ("1% removed", [|n| Some(scattered(n)), |n| (n % 100 != 7).then(|| scattered(n))]),
    ("all alike", [|_| Some("IAdd"), |n| Some(if n % 100 == 7 { "ISub" } else { "IAdd" })]),
    ("unrelated", [|n| Some(scattered(n)), |n| Some(scattered(n * 7 + 1))]),
];

fn scattered(position: usize) -> &'static str {
    let mixed = (position as u64).pow(2).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 62;
    ["IAdd", "ISub", "IMul", "BitwiseXor"][mixed as usize]
}

/// Compares the largest of `modules` with what `flags` make of them.
pub fn run(bench: &Bench, flags: &str, corpus: &Path, modules: &[PathBuf]) -> Result<()> {
    let ours = shell::build_program("spirv-diff-rs", "release")?;
    let [src, dst] = ["src.spv", "dst.spv"].map(|name| bench.scratch.path().join(name));
    let cost = |program: &Path, src: &Path| -> Result<Cost> {
        let cost = best_of(Command::new(program).arg(src).arg(&dst))?;
        cost.with_context(|| format!("{} fails on {}", program.display(), src.display()))
    };

    println!("\nthe diff of the largest modules against their {flags} output:");
    let mut largest = modules.to_vec();
    largest.sort_by_cached_key(|path| Reverse(path.metadata().map_or(0, |it| it.len())));
    let mut speedups = Vec::new();
    for module in largest.iter().take(LARGEST_MODULES) {
        let mut optimizer = Command::new(&bench.ours);
        shell::run(optimizer.args(flags.split_whitespace()).arg(module).arg("-o").arg(&dst))?;
        let (theirs, ours) = (cost(REFERENCE.as_ref(), module)?, cost(&ours, module)?);
        let name = module.strip_prefix(corpus).unwrap_or(module).display();
        println!("  {name}: {theirs} against our {ours}");
        speedups.push(theirs.cpu_seconds / ours.cpu_seconds);
    }
    let mean = geometric_mean(speedups.iter().copied());
    let worst = speedups.into_iter().fold(f64::INFINITY, f64::min);
    println!("CPU time beside {REFERENCE}: {mean:.1}x less (geometric mean), {worst:.1}x at worst");

    println!("our diff of one function of {FUNCTION_LENGTHS:?} instructions:");
    for (name, sides) in SHAPES {
        let mut costs = Vec::new();
        for length in FUNCTION_LENGTHS {
            for (path, opcode) in [&src, &dst].into_iter().zip(sides) {
                // Another process assembles it, since our own memory counts toward a child's peak.
                let text = path.with_extension("spvasm");
                write_function(&text, (0..length).filter_map(opcode))?;
                shell::run(Command::new(&bench.ours).arg(&text).arg("-o").arg(path))?;
            }
            costs.push(cost(&ours, &src)?.to_string());
        }
        println!("  {name}: {}", costs.join(", "));
    }
    Ok(())
}

/// Writes a shader in which each instruction uses the result of the one before.
fn write_function(path: &Path, opcodes: impl Iterator<Item = &'static str>) -> Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    writeln!(
        file,
        "OpCapability Shader OpMemoryModel Logical GLSL450
         OpEntryPoint GLCompute %main \"main\" OpExecutionMode %main LocalSize 1 1 1
         %void = OpTypeVoid %signature = OpTypeFunction %void %int = OpTypeInt 32 0
         %v0 = OpConstant %int 3 %main = OpFunction %void None %signature %entry = OpLabel"
    )?;
    for (index, opcode) in opcodes.enumerate() {
        writeln!(file, "%v{} = Op{opcode} %int %v{index} %v0", index + 1)?;
    }
    writeln!(file, "OpReturn OpFunctionEnd")?;
    Ok(file.flush()?)
}
