//! SPIRV-Cross as a consumer. glslang turns its GLSL back into a module that the interpreter can run.

use crate::consumer::Consumer;
use anyhow::{Context, Result, bail, ensure};
use spirv_opt_core::{ExecutionModel, IrContext};
use std::process::Command;

/// Needs `spirv-cross` and `glslang`.
pub const SPIRV_CROSS: Consumer = Consumer { name: "spirv-cross", translate };

fn translate(module: &IrContext) -> Result<IrContext> {
    let stage = match module.entry_points().iter().map(|it| it.model).collect::<Vec<_>>()[..] {
        [ExecutionModel::GLCompute] => "comp",
        [ExecutionModel::Vertex] => "vert",
        [ExecutionModel::Fragment] => "frag",
        _ => bail!("not one compute, vertex or fragment shader"),
    };
    let folder = tempfile::tempdir()?;
    let run = |tool: &str, arguments: &str| {
        let ran = Command::new(tool).args(arguments.split(' ')).current_dir(&folder).output();
        let ran = ran.with_context(|| format!("cannot run {tool}"))?;
        let printed = [ran.stdout, ran.stderr].concat();
        ensure!(ran.status.success(), "{tool}: {}", String::from_utf8_lossy(&printed).trim());
        Ok(())
    };
    std::fs::write(folder.path().join("in.spv"), module.to_bytes()?)?;
    run("spirv-cross", "in.spv --vulkan-semantics --no-es --version 460 --output shader.glsl")?;
    run("glslang", &format!("--target-env vulkan1.2 -S {stage} shader.glsl -o out.spv"))?;
    Ok(IrContext::from_bytes(&std::fs::read(folder.path().join("out.spv"))?)?)
}
