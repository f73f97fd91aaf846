from conftest import DIST, SHADERS, by_program, run


def test_the_programs_work():
    shader = SHADERS / "pbr.frag.spv"
    optimized = by_program(shader, "-O")
    assert optimized.stat().st_size < shader.stat().st_size
    assert "OpFunctionCall" in run(DIST / "bin/spirv-diff-rs", shader, optimized)


def test_bash_completes_a_flag():
    script = DIST / "share/bash-completion/completions/spirv-opt-rs"
    complete = f"source {script}; _spirv_opt_rs spirv-opt-rs --compact-i x; echo $COMPREPLY"
    assert run("bash", "-c", complete) == "--compact-ids\n"
