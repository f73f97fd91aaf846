"""Tests of what `cargo xtask dist` builds, once it is installed. `.ci/bindings` runs them.

DIST is a copy of target/dist, and CLIENTS is a conda prefix with glslang, shaderc and SPIRV-Tools.
"""

import os
import re
import subprocess
from pathlib import Path

import pytest
import spirv_opt_rs

ROOT = Path(__file__).parents[2]
SHADERS = ROOT / "tests/shaders"
DIST = Path(os.environ["DIST"])
CLIENTS = Path(os.environ["CLIENTS"])
VALGRIND = ["valgrind", "-q", "--error-exitcode=1", "--leak-check=full", "--num-callers=40"]
VALGRIND.append(f"--suppressions={ROOT}/tests/dist/valgrind.supp")


@pytest.fixture(autouse=True)
def _outside_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*command, status=0, **environment):
    """What the command prints, on either stream."""
    done = subprocess.run(
        command,
        env=os.environ | {name: str(value) for name, value in environment.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == status, done.stdout
    return done.stdout


def by_program(source, *flags):
    """A file with what the program makes of `source`, which each binding has to match."""
    output = Path(f"{Path(source).name}{''.join(flags)}.spv").absolute()
    run(DIST / "bin/spirv-opt-rs", *flags, source, "-o", output)
    return output


def by_python(source, values):
    """A file with a variant of `source`. No program has a specializer to compare with."""
    output = Path("variant.spv").absolute()
    output.write_bytes(spirv_opt_rs.Specializer(source.read_bytes()).variant(values))
    return output


def example(page, language, name):
    """Saves the first block of code in `language` from a page of the manual."""
    text = (ROOT / "docs" / page).read_text()
    Path(name).write_text(re.search(f"```{language}\n(.*?)```", text, re.DOTALL)[1])
    return name
