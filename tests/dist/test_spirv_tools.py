"""The libraries that stand in for SPIRV-Tools, from C++ and under stock glslang and glslc."""

import re
import shutil
from pathlib import Path

import pytest
from conftest import CLIENTS, DIST, ROOT, SHADERS, VALGRIND, by_program, example, run

OURS = DIST / "lib/spirv-tools"
LAYER = ROOT / "crates/c/spirv-tools"
LIBRARIES = ["libSPIRV-Tools.so", "libSPIRV-Tools-opt.so"]
COMPILE = ["c++", "-std=c++17", f"-I{CLIENTS}/include"]
SOURCES = Path(__file__).parent / "shaders"
HLSL = SOURCES / "material.hlsl"
GLSL = sorted(path.with_suffix("") for path in SHADERS.glob("*.spv"))


@pytest.fixture(scope="module")
def swapped(tmp_path_factory):
    """The `bin` of a prefix that has the stock compilers, and our libraries for Khronos's."""
    prefix = tmp_path_factory.mktemp("swapped")
    patterns = ["bin/gls*", "lib/libglslang*", "lib/libshaderc*", "lib/libstdc++*", "lib/libgcc_s*"]
    for path in (path for pattern in patterns for path in CLIENTS.glob(pattern)):
        (prefix / path.parent.name).mkdir(exist_ok=True)
        shutil.copy(path, prefix / path.parent.name, follow_symlinks=False)
    for library in LIBRARIES:
        shutil.copy(OURS / library, prefix / "lib")
    return prefix / "bin"


def loaded(*command, **environment):
    """The contents of each SPIRV-Tools library that the command starts."""
    log = run(*command, LD_DEBUG="libs", **environment)
    return {Path(path).read_bytes() for path in re.findall(r"init: (\S*SPIRV-Tools\S*)", log)}


def contents(path):
    return Path(path).read_bytes()


def check_valid(module):
    run(CLIENTS / "bin/spirv-val", "--target-env", "vulkan1.1", module)


def test_the_api_under_valgrind():
    link = [f"-L{OURS}", "-lSPIRV-Tools-opt", "-lSPIRV-Tools", f"-Wl,-rpath,{OURS}"]
    run(*COMPILE, "-Wall", "-Wextra", "-Werror", LAYER / "tests/api.cpp", *link)
    stages = SHADERS / "pbr.vert.spv", SHADERS / "pbr.frag.spv"
    run(*VALGRIND, "./a.out", *stages, by_program(stages[1], "-O"))


def test_the_example_links_statically():
    archives = [OURS / "libSPIRV-Tools-opt.a", OURS / "libSPIRV-Tools.a"]
    source = example("spirv-tools.md", "cpp", "optimize.cpp")
    run(*COMPILE, source, *archives, DIST / "lib/libspirv-opt-rs.a", "-pthread", "-ldl")
    shader = SHADERS / "pbr.frag.spv"
    run("./a.out", shader, "out.spv")
    assert contents("out.spv") == contents(by_program(shader, "-O"))


def test_each_pass_of_the_header_is_there_and_has_a_flag():
    declared = (CLIENTS / "include/spirv-tools/optimizer.hpp").read_text()
    exported = run("nm", "-DC", "--defined-only", OURS / "libSPIRV-Tools-opt.so")
    passes = set(re.findall(r"PassToken (Create\w+)\(", declared))
    assert len(passes) > 80
    assert passes == set(re.findall(r"spvtools::(Create\w+)\(", exported))

    used = set(re.findall(r'"(--[\w-]+)', (LAYER / "src/passes.cpp").read_text()))
    known = set(re.findall(r"--[\w-]+", run(DIST / "bin/spirv-opt-rs", "-h")))
    assert len(used) > 80
    assert used <= known


@pytest.mark.parametrize("program", ["glslang", "glslc"])
def test_only_our_libraries_are_loaded(swapped, program):
    ours = [OURS / library for library in LIBRARIES]
    expected = set(map(contents, ours))
    assert loaded(swapped / program, "--version") == expected
    preload = ":".join(map(str, ours))
    assert loaded(CLIENTS / "bin" / program, "--version", LD_PRELOAD=preload) == expected


@pytest.mark.parametrize("preset", ["-O", "-Os"])
@pytest.mark.parametrize("source", GLSL, ids=lambda path: path.name)
def test_glslc_gives_the_bytes_of_the_program(swapped, source, preset):
    glslc = [swapped / "glslc", "--target-env=vulkan1.1", source]
    run(*glslc, "-O0", "-o", "plain.spv")
    assert run(*glslc, preset, "-o", "out.spv") == ""
    check_valid("out.spv")
    assert contents("out.spv") == contents(by_program("plain.spv", "--strip-debug", preset))


@pytest.mark.parametrize("source", GLSL, ids=lambda path: path.name)
def test_glslang_optimizes_and_validates(swapped, source):
    glslang = [swapped / "glslang", "--quiet", "-V", "--target-env", "vulkan1.1", source]
    assert run(*glslang, "-Os", "--spirv-val", "-o", "out.spv") == ""
    check_valid("out.spv")
    assert len(contents("out.spv")) < len(contents(f"{source}.spv"))


@pytest.mark.parametrize(
    "command",
    [
        "glslc -x hlsl -fshader-stage=frag",
        "glslc -x hlsl -fshader-stage=frag -O",
        "glslc -x hlsl -fshader-stage=frag -Os -g",
        "glslang --quiet -V -D -e main -S frag --spirv-val",
        "glslang --quiet -V -D -e main -S frag --spirv-val -Os",
    ],
)
def test_hlsl_is_legalized(swapped, command):
    program, *options = command.split()
    assert run(swapped / program, *options, HLSL, "-o", "out.spv") == ""
    check_valid("out.spv")
    listing = run(CLIENTS / "bin/spirv-dis", "out.spv")
    assert "OpImageSampleImplicitLod" in listing
    assert "OpFunctionCall" not in listing


def instructions(listing):
    """Floats are left out, since we write the shortest digits that give the same bits."""
    return [line for line in listing.splitlines() if "Op" in line and "%float_" not in line]


@pytest.mark.parametrize("command", ["glslc -S -o -", "glslang -V --spirv-dis"])
def test_disassembly_is_that_of_khronos(swapped, command):
    program, *options = command.split()
    source = SHADERS / "tonemap.frag"
    ours = instructions(run(swapped / program, *options, source))
    assert len(ours) > 80
    assert ours == instructions(run(CLIENTS / "bin" / program, *options, source))


def test_glslc_assembles(swapped):
    run(swapped / "glslc", "-S", SHADERS / "tonemap.frag", "-o", "text.spvasm")
    run(swapped / "glslc", "-c", "text.spvasm", "-o", "ours.spv")
    run(CLIENTS / "bin/glslc", "-c", "text.spvasm", "-o", "theirs.spv")
    after_the_generator = slice(12, None)
    assert contents("ours.spv")[after_the_generator] == contents("theirs.spv")[after_the_generator]


def test_an_invalid_shader_gets_our_message(swapped):
    source = SOURCES / "invalid.frag"
    messages = [
        run(swapped / "glslang", "-V", "--spirv-val", source),
        run(swapped / "glslc", "-O", source, status=1),
    ]
    for message in messages:
        assert re.search(r"word \d+: .*\n.*OpFAdd", message)


def test_the_validator_options_of_glslang_are_honored(swapped):
    """The shader is valid only with the option that glslang sets on seeing its extension."""
    glslang = [swapped / "glslang", "--quiet", "-V", "--spirv-val", SOURCES / "scalar.comp"]
    assert run(*glslang, "-o", "out.spv") == ""
    run(DIST / "bin/spirv-val-rs", "--target-env=vulkan1.0", "out.spv", status=1)
