"""The wheel, which is installed in the environment that runs these tests."""

import ctypes
import importlib.metadata
import pickle
import shutil
import sys
import threading
from array import array
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import spirv_opt_rs as spv
import wgpu
from conftest import CLIENTS, DIST, SHADERS, by_program, by_python, example, run
from wgpu.backends.wgpu_native.extras import set_instance_extras

PATH = SHADERS / "matmul.comp.spv"
SHADER = PATH.read_bytes()


def failure(job, *arguments, **options):
    with pytest.raises(spv.Error) as caught:
        job(*arguments, **options)
    return caught.value


def test_the_wheel_is_abi3_and_has_the_programs():
    wheel = importlib.metadata.distribution("spirv-opt-rs")
    assert "-abi3-" in wheel.read_text("WHEEL")
    assert wheel.version == spv.__version__
    for program in "spirv-opt-rs", "spirv-val-rs", "spirv-diff-rs":
        assert spv.__version__ in run(Path(sys.executable).with_name(program), "--version")


@pytest.mark.parametrize("preset", ["-O", "-Os"])
@pytest.mark.parametrize("path", sorted(SHADERS.glob("*.spv")), ids=lambda path: path.name)
def test_it_gives_the_bytes_of_the_program(path, preset):
    optimized = spv.optimize(path.read_bytes(), [preset])
    assert type(optimized) is bytes
    assert optimized == by_program(path, preset).read_bytes()


def test_it_takes_any_buffer_and_any_iterable():
    for module in bytearray(SHADER), array("I", SHADER), memoryview(b"." + SHADER)[1:]:
        assert spv.optimize(module, iter(["-O"])) == spv.optimize(SHADER, ("-O",))


@pytest.mark.parametrize(("module", "flags"), [(SHADER, "-O"), (SHADER, [1]), (8, []), ("a", [])])
def test_wrong_types_are_refused(module, flags):
    with pytest.raises(TypeError):
        spv.optimize(module, flags)


def test_errors_have_a_kind_and_a_place():
    cut = failure(spv.optimize, SHADER[:24], ["-O"])
    assert (cut.kind, cut.word_offset, cut.line) == (spv.ErrorKind.MALFORMED, 5, None)
    assert str(cut).startswith("word 5: the module is cut off")
    refused = failure(spv.optimize, SHADER, ["--analyze-live-input"])
    assert (refused.kind, refused.pass_name) == ("refused", "analyze-live-input")
    typo = failure(spv.assemble, "OpNop\n  OpNope")
    assert (typo.kind, typo.line, typo.column) == ("syntax", 2, 3)
    assert failure(spv.optimize, SHADER, ["-O9"]).kind == "usage"

    copy = pickle.loads(pickle.dumps(cut))
    assert (str(copy), vars(copy)) == (str(cut), vars(cut))


def test_warnings_point_at_the_caller():
    with pytest.warns(spv.OptimizerWarning, match="no specialization constant 9") as caught:
        spv.optimize(SHADER, ["--set-spec-const-default-value=9:1"])
    assert caught[0].filename == __file__


def test_a_verification_that_observes_nothing_warns():
    library = spv.assemble("OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450")
    with pytest.warns(spv.OptimizerWarning, match="^verify: "):
        spv.optimize(library, ["-O", "--verify"])


def test_validate():
    assert spv.validate(SHADER, ["--target-env=vulkan1.1"]) is None
    assert failure(spv.validate, SHADER, ["--target-env=vulkan1.0"]).kind == "invalid"


def test_validate_follows_its_options():
    text = spv.disassemble((SHADERS / "pbr.frag.spv").read_bytes())
    misaligned = spv.assemble(text.replace("%Camera 1 Offset 64", "%Camera 1 Offset 66"))
    assert "offset of member 1" in str(
        failure(spv.validate, misaligned, ["--target-env=vulkan1.1"])
    )
    assert spv.validate(misaligned, ["--target-env=vulkan1.1", "--skip-block-layout"]) is None


def test_assembly():
    assert spv.assemble(spv.disassemble(SHADER, raw_ids=True))[20:] == SHADER[20:]
    void = spv.assemble("%7 = OpTypeVoid", target_env="vulkan1.1", keep_numeric_ids=False)
    assert "; Version: 1.3" in spv.disassemble(void)
    assert spv.disassemble(void, raw_ids=True, indent=False, header=False) == "%1 = OpTypeVoid\n"


def test_threads_share_a_specializer():
    specializer = spv.Specializer(SHADER)
    with ThreadPoolExecutor() as pool:
        variants = list(pool.map(specializer.variant, [{0: 1}, {0: "0x2"}]))
    assert variants == [specializer.variant({0: n}) for n in (1, 2)]
    assert variants[0] != variants[1]
    assert failure(specializer.variant, {0: 2.0}).kind == "usage"


def test_a_variant_behaves_like_that_of_the_program():
    variants = by_program(PATH, "--specialize=0=2"), by_python(PATH, {0: 2})
    assert "no difference" in run(DIST / "bin/spirv-diff-rs", "--behavior", *variants)


def test_a_specializer_follows_its_flags():
    vertex = (SHADERS / "pbr.vert.spv").read_bytes()
    for flags in [], ["--preserve-bindings"]:
        rigid = spv.Specializer(vertex, flags).variant({0: False})
        assert ("Skeleton" in spv.disassemble(rigid)) == bool(flags)


def test_it_releases_the_gil():
    go, ran = threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(go.wait()))
    interval = sys.getswitchinterval()
    # Now the interpreter never takes the GIL away, so the other thread runs only if it is let go.
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        assert any(spv.optimize(SHADER, ["-O"]) and ran for _ in range(10_000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


@pytest.fixture
def lavapipe():
    # wgpu asks for the loader by name, and the system may have none.
    ctypes.CDLL(f"{CLIENTS}/lib/libvulkan.so.1")
    set_instance_extras(backends=["Vulkan"])
    (adapter,) = wgpu.gpu.enumerate_adapters_sync()
    assert "llvmpipe" in adapter.summary
    return adapter.request_device_sync()


def dispatch(device, module, numbers):
    usage = wgpu.BufferUsage.STORAGE | wgpu.BufferUsage.COPY_SRC
    buffer = device.create_buffer_with_data(data=array("I", numbers), usage=usage)
    stage = {"module": device.create_shader_module(code=module), "entry_point": "main"}
    pipeline = device.create_compute_pipeline(layout="auto", compute=stage)
    entries = [{"binding": 0, "resource": {"buffer": buffer}}]
    group = device.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries)
    encoder = device.create_command_encoder()
    compute = encoder.begin_compute_pass()
    compute.set_pipeline(pipeline)
    compute.set_bind_group(0, group)
    compute.dispatch_workgroups(1)
    compute.end()
    device.queue.submit([encoder.finish()])
    return device.queue.read_buffer(buffer).cast("I").tolist()


def test_wgpu_runs_the_output(lavapipe):
    run(CLIENTS / "bin/glslang", "-V", Path(__file__).parent / "shaders/series.comp")
    shader = Path("comp.spv").read_bytes()
    assert dispatch(lavapipe, spv.optimize(shader, ["-O"]), [0, 1, 2, 10]) == [1, 2, 3, 11]
    four_terms = spv.Specializer(shader).variant({0: 4})
    assert dispatch(lavapipe, four_terms, [0, 1, 2, 10]) == [1, 4, 15, 1111]


def test_the_example_runs_and_is_well_typed():
    shutil.copy(PATH, ".")
    script = example("python.md", "python", "example.py")
    run(sys.executable, script)
    assert Path("matmul.opt.spv").read_bytes() == by_program(PATH, "-O").read_bytes()
    run(sys.executable, "-m", "mypy", "--strict", script)


def test_the_stub_describes_the_native_module():
    run(sys.executable, "-m", "mypy.stubtest", "spirv_opt_rs._native")
