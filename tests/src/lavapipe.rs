//! Runs shaders on lavapipe, through `vulkan/run.py`, and compiles GLSL for it.

use crate::files;
use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};
use spirv_opt_core::{ExecutionModel, IrContext};
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

/// Something to run.
pub enum Job<'a> {
    /// One workgroup of `module` on `input` at binding 0. It gives `count` words of binding 1.
    #[allow(missing_docs, reason = "the variant describes them")]
    Dispatch { module: &'a IrContext, input: &'a [u32], count: usize },
    /// Two triangles through these stages. It gives the bits of the image's RGBA floats.
    Draw(&'a [IrContext]),
}

/// The words that each job gives. All run in one process.
pub fn run(jobs: &[Job<'_>]) -> Result<Vec<Vec<u32>>> {
    let folder = tempfile::tempdir()?;
    let mut saved = 0;
    let mut save = |module: &IrContext| -> Result<Value> {
        saved += 1;
        let path = folder.path().join(format!("{saved}.spv"));
        fs::write(&path, module.to_bytes()?)?;
        Ok(serde_json::to_value(path)?)
    };
    let describe = |job: &Job<'_>| match *job {
        Job::Dispatch { module, input, count } => {
            Ok(json!({ "compute": save(module)?, "input": input, "count": count }))
        }
        Job::Draw(stages) => {
            let stages =
                stages.iter().map(|module| Ok((stage_name(module)?.to_owned(), save(module)?)));
            Ok(json!({ "stages": stages.collect::<Result<Map<_, _>>>()? }))
        }
    };
    let list = folder.path().join("jobs.json");
    fs::write(&list, serde_json::to_vec(&jobs.iter().map(describe).collect::<Result<Vec<_>>>()?)?)?;

    let ran = Command::new("python3")
        .arg("-B")
        .arg(files::folder("vulkan").join("run.py"))
        .env("MESA_SHADER_CACHE_DISABLE", "true")
        .stdin(File::open(list)?)
        .output()
        .context("cannot run python3")?;
    let lines = String::from_utf8(ran.stdout)?;
    let errors = String::from_utf8_lossy(&ran.stderr);
    ensure!(
        ran.status.success(),
        "job {} failed ({}): {errors}",
        lines.lines().count(),
        ran.status
    );
    Ok(lines
        .lines()
        .map(|line| line.split_whitespace().map(str::parse).collect())
        .collect::<Result<_, _>>()?)
}

fn stage_name(module: &IrContext) -> Result<&'static str> {
    let names = [
        (ExecutionModel::Vertex, "vert"),
        (ExecutionModel::TessellationControl, "tesc"),
        (ExecutionModel::TessellationEvaluation, "tese"),
        (ExecutionModel::Geometry, "geom"),
        (ExecutionModel::Fragment, "frag"),
    ];
    let model = module.entry_points().first().map(|entry| entry.model);
    let (_, name) =
        names.iter().find(|(known, _)| Some(*known) == model).context("not a graphics stage")?;
    Ok(name)
}

/// What glslang makes of the file at `path`, for `environment`, such as `vulkan1.1`.
pub fn compile_glsl(path: &Path, environment: &str) -> Result<IrContext> {
    let output = tempfile::NamedTempFile::new()?;
    let ran = Command::new("glslang")
        .args(["--target-env", environment, "-o"])
        .arg(output.path())
        .arg(path)
        .output();
    let ran = ran.context("cannot run glslang")?;
    ensure!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stdout).trim());
    Ok(IrContext::from_bytes(&fs::read(output)?)?)
}
