//! Runs spirv-val-rs beside the installed spirv-val, and on ever more entry points.

use super::Bench;
use super::measure::{Cost, best_of};
use crate::shell;
use anyhow::{Context, Result};
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const REFERENCE: &str = "spirv-val";
const ENVIRONMENTS: [&str; 2] = ["spv1.6", "vulkan1.3"];
const ENTRY_POINT_COUNTS: [usize; 2] = [3_000, 30_000];

/// Gives each program one folder of the `modules` that the reference accepts.
pub fn run(bench: &Bench, modules: &[PathBuf]) -> Result<()> {
    let ours = shell::build_program("spirv-val-rs", "release")?;
    let validate = |program: &Path, env: &str, path: &Path| {
        let mut command = Command::new(program);
        command.args(["--target-env", env]).arg(path);
        command
    };
    let cost = |program: &Path, env: &str, path: &Path| -> Result<Cost> {
        let cost = best_of(&mut validate(program, env, path))?;
        cost.with_context(|| format!("{} rejects a valid module in {env}", program.display()))
    };

    println!("\nvalidation, in one batch:");
    for env in ENVIRONMENTS {
        let (folder, mut count) = (tempfile::tempdir_in(&bench.scratch)?, 0);
        for module in modules {
            if validate(REFERENCE.as_ref(), env, module).output()?.status.success() {
                fs::copy(module, folder.path().join(format!("{count}.spv")))?;
                count += 1;
            }
        }
        let theirs = cost(REFERENCE.as_ref(), env, folder.path())?;
        let ours = cost(&ours, env, folder.path())?;
        let speedup = theirs.cpu_seconds / ours.cpu_seconds;
        println!(
            "  {count} modules in {env}: {theirs} against our {ours}, {speedup:.1}x less CPU time"
        );
    }
    for count in ENTRY_POINT_COUNTS {
        let path = bench.scratch.path().join("entry-points.spv");
        let words = spirv_opt_rs::assemble(&shared_call_tree(count)?)?;
        fs::write(&path, words.into_iter().flat_map(u32::to_le_bytes).collect::<Vec<_>>())?;
        let cost = cost(&ours, "vulkan1.3", &path)?;
        println!("  {count} entry points that share a chain of as many calls: our {cost}");
    }
    Ok(())
}

fn shared_call_tree(count: usize) -> Result<String> {
    let [mut entry_points, mut modes, mut functions] = <[String; 3]>::default();
    for n in 0..count {
        writeln!(entry_points, "OpEntryPoint GLCompute %entry{n} \"entry{n}\" %state")?;
        writeln!(modes, "OpExecutionMode %entry{n} LocalSize 1 1 1")?;
        for (name, callee) in [(format!("entry{n}"), 0), (format!("f{n}"), n + 1)] {
            writeln!(
                functions,
                "%{name} = OpFunction %void None %signature %{name}_block = OpLabel"
            )?;
            writeln!(
                functions,
                "%{name}_call = OpFunctionCall %void %f{callee} OpReturn OpFunctionEnd"
            )?;
        }
    }
    Ok(format!(
        "OpCapability Shader OpMemoryModel Logical GLSL450 {entry_points} {modes}
        %void = OpTypeVoid %signature = OpTypeFunction %void %uint = OpTypeInt 32 0
        %pointer = OpTypePointer Private %uint %state = OpVariable %pointer Private {functions}
        %f{count} = OpFunction %void None %signature %last = OpLabel
        %value = OpLoad %uint %state OpReturn OpFunctionEnd"
    ))
}
