//! Linked stages draw what they drew before, with fewer outputs.

use anyhow::{Context, Result, ensure};
use spirv_opt_rs::{GlslOp, IrContext, Optimizer, StorageClass};
use spirv_opt_tests::files;
use spirv_opt_tests::lavapipe::{self, Job, compile_glsl};
use std::process::Command;

/// Each stage's file and the outputs that it keeps.
type Expectation = &'static [(&'static str, &'static [&'static str])];

const PIPELINES: &[Expectation] = &[
    &[
        (
            "source.vert",
            &["half_constant", "never_written", "surface", "two_constants", "uv", "weights"],
        ),
        ("reader.frag", &["color"]),
    ],
    &[("source.vert", &["uv"]), ("plain.frag", &["color"])],
    &[("source.vert", &["uv"]), ("shrink.geom", &["next_uv"]), ("plain.frag", &["color"])],
    &[
        ("plain.frag", &["color"]),
        ("patch.tese", &["next_uv"]),
        ("source.vert", &["uv"]),
        ("shrink.geom", &["next_uv"]),
        ("patch.tesc", &["exchanged", "level", "next_uv"]),
    ],
];

/// The fixtures compute with these only what nothing reads.
const DEAD_FUNCTIONS: [GlslOp; 4] = [GlslOp::Sinh, GlslOp::Cosh, GlslOp::Tanh, GlslOp::Atanh];

#[test]
#[ignore = "needs glslang, spirv-val and lavapipe"]
fn linked_pipelines_draw_the_same() -> Result<()> {
    let mut pipelines = Vec::new();
    for (environment, expectation) in
        ["vulkan1.0", "vulkan1.3"].into_iter().flat_map(|it| PIPELINES.iter().map(move |p| (it, p)))
    {
        let compile = |(name, _): &(&str, _)| {
            compile_glsl(&files::folder("fixtures/link").join(name), environment)
        };
        let before = expectation.iter().map(compile).collect::<Result<Vec<_>>>()?;
        let mut after = before.clone();
        Optimizer::new().link_stages(&mut after)?;
        for (stage, (name, outputs)) in after.iter().zip(*expectation) {
            check_stage(stage, outputs, environment)
                .with_context(|| format!("{name} in {expectation:?}"))?;
        }
        pipelines.extend([before, after]);
    }
    let jobs: Vec<Job> = pipelines.iter().map(|stages| Job::Draw(stages)).collect();
    for (index, [before, after]) in lavapipe::run(&jobs)?.as_chunks().0.iter().enumerate() {
        let drawn = before.iter().filter(|bits| **bits != 0).count();
        ensure!(drawn > before.len() / 2, "pipeline {index} draws too little");
        let is_close =
            |(a, b): (&u32, &u32)| (f32::from_bits(*a) - f32::from_bits(*b)).abs() < 1e-4;
        ensure!(before.iter().zip(after).all(is_close), "pipeline {index} draws something else");
    }
    Ok(())
}

fn check_stage(stage: &IrContext, expected: &[&str], environment: &str) -> Result<()> {
    let outputs = stage
        .global_variables()
        .filter(|id| stage.storage_class_of(*id) == Some(StorageClass::Output));
    let mut names: Vec<String> = outputs.filter_map(|id| stage.name(id)).collect();
    names.retain(|name| !name.is_empty() && !name.starts_with("gl_"));
    names.sort();
    ensure!(names == expected, "its outputs are {names:?}");
    let dead = stage
        .instructions()
        .filter_map(|inst| stage.glsl_op(inst))
        .find(|op| DEAD_FUNCTIONS.contains(op));
    ensure!(dead.is_none(), "it still computes {dead:?}");

    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, stage.to_bytes()?)?;
    let verdict =
        Command::new("spirv-val").args(["--target-env", environment]).arg(file.path()).output()?;
    ensure!(verdict.status.success(), "{}", String::from_utf8_lossy(&verdict.stderr));
    Ok(())
}
