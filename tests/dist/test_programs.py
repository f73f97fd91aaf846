from conftest import DIST, SHADERS, by_program, run


def test_the_programs_work():
    shader = SHADERS / "pbr.frag.spv"
    optimized = by_program(shader, "-O")
    assert optimized.stat().st_size < shader.stat().st_size
    assert "OpFunctionCall" in run(DIST / "bin/spirv-diff-rs", shader, optimized)
    validate = DIST / "bin/spirv-val-rs", optimized, "--target-env"
    assert run(*validate, "vulkan1.1") == ""
    assert "error" in run(*validate, "opencl2.0", status=1)


def test_bash_completes_a_flag():
    script = DIST / "share/bash-completion/completions/spirv-opt-rs"
    complete = f"source {script}; _spirv_opt_rs spirv-opt-rs --compact-i x; echo $COMPREPLY"
    assert run("bash", "-c", complete) == "--compact-ids\n"
