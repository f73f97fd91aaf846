"""The npm tarball, in a new project. Its own tests are in crates/js/tests."""

import json
import shutil
from pathlib import Path

import pytest
from conftest import DIST, ROOT, SHADERS, by_program, by_python, example, run

SOURCE = ROOT / "crates/js"


@pytest.fixture(autouse=True)
def _project(_outside_the_checkout):
    Path("package.json").write_text(json.dumps({"type": "module"}))
    run("npm", "install", "--offline", "--no-audit", *DIST.glob("*.tgz"))
    for tool in "playwright-core", "@types":
        Path("node_modules", tool).symlink_to(SOURCE / "node_modules" / tool)
    shutil.copytree(SOURCE / "tests", ".", dirs_exist_ok=True)
    for shader in SHADERS.glob("*.spv"):
        shutil.copy(shader, ".")
        by_program(shader, "-O")
    by_python(SHADERS / "matmul.comp.spv", {0: 2})


@pytest.mark.parametrize("host", ["node", "chromium"])
def test_the_package(host):
    assert "# fail 0" in run("node", "--test", "--test-reporter=tap", f"{host}.test.mjs")


def test_the_example_runs_and_is_well_typed():
    script = example("javascript.md", "js", "example.js")
    run("node", script)
    assert Path("matmul.opt.spv").read_bytes() == Path("matmul.comp.spv-O.spv").read_bytes()
    strict = ["--strict", "--noEmit", "--module", "nodenext", "--types", "node"]
    run(SOURCE / "node_modules/.bin/tsc", *strict, shutil.copy(script, "example.ts"))
