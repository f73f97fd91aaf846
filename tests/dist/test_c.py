from pathlib import Path

import pytest
from conftest import DIST, ROOT, SHADERS, VALGRIND, by_program, by_python, example, run

SHADER = SHADERS / "matmul.comp.spv"


def pkg_config(*options):
    path = DIST / "lib/pkgconfig"
    return run("pkg-config", *options, "spirv-opt-rs", PKG_CONFIG_PATH=path).split()


def test_the_api_under_valgrind():
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-pthread"]
    run("cc", *strict, ROOT / "crates/c/tests/api.c", *pkg_config("--cflags", "--libs"))
    expected = by_program(SHADER, "-O"), by_python(SHADER, {0: 2})
    version = run(*VALGRIND, "./a.out", SHADER, *expected, LD_LIBRARY_PATH=DIST / "lib")
    assert version.split() == pkg_config("--modversion")


@pytest.mark.parametrize("kind", ["shared", "static"])
def test_the_example_builds_with_cmake(kind):
    example("c.md", "c", "optimize.c")
    project = Path(example("c.md", "cmake", "CMakeLists.txt"))
    project.write_text(project.read_text().replace("::shared", f"::{kind}"))
    run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={DIST}")
    run("cmake", "--build", "build")
    assert ("libspirv-opt-rs" in run("ldd", "build/optimize")) == (kind == "shared")
    run("build/optimize", SHADER, "out.spv")
    assert Path("out.spv").read_bytes() == by_program(SHADER, "-O").read_bytes()
