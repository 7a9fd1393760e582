"""What can be checked with no card: that the kernels compile for one, and that its absence is an error."""

import ctypes
import importlib.util
import re
import sys
from pathlib import Path

import numpy as np
import pytest
import stand_in
from problems import blobs
from scipy import sparse

from separatrix import SVC, NaiveBayes, save
from separatrix.cli import main
from separatrix.engine.cuda import device
from separatrix.engine.cuda.device import source_code
from separatrix.selection import tune

X, Y = blobs(20)


@pytest.fixture(scope="module")
def nvrtc():
    """The compiler that CuPy uses, from NVIDIA's wheel."""
    folders = spec.submodule_search_locations if (spec := importlib.util.find_spec("nvidia")) else ()
    found = [path for folder in folders for path in Path(folder).glob("*/lib/libnvrtc.so.*")]
    if not found:
        pytest.skip("NVRTC is not installed (pip install nvidia-cuda-nvrtc, on Linux)")
    for builtins in found[0].parent.glob("libnvrtc-builtins.so.*"):
        ctypes.CDLL(str(builtins))
    return ctypes.CDLL(str(found[0]))


@pytest.mark.parametrize("architecture", ["sm_75", "sm_90"])
def test_every_kernel_compiles_with_no_warning_and_keeps_to_its_registers(nvrtc, architecture):
    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    assert not nvrtc.nvrtcCreateProgram(ctypes.byref(program), source_code().encode(), b"kernels.cu", 0, None, None)
    options = [f"-arch={architecture}".encode(), b"--std=c++17", b"-ftz=true", b"--ptxas-options=-v"]  # As CuPy's.
    failure = nvrtc.nvrtcCompileProgram(program, len(options), (ctypes.c_char_p * len(options))(*options))
    nvrtc.nvrtcGetProgramLogSize(program, ctypes.byref(size))
    nvrtc.nvrtcGetProgramLog(program, buffer := ctypes.create_string_buffer(size.value))
    log = buffer.value.decode()
    assert not failure, log
    assert "warning" not in log
    assert set(re.findall(r"entry function '(\w+)'", log)) == set(stand_in.kernels.signatures(source_code()))
    if architecture == "sm_90":
        # smo_steps has 64 registers for each thread, and spills one.
        assert max(map(int, re.findall(r"(\d+) bytes (?:spill|stack)", log))) <= 8


@pytest.fixture(params=["no CuPy", "no driver", "no card"])
def complaint(request, monkeypatch):
    def count():
        if request.param == "no driver":
            raise stand_in.CUDARuntimeError("cudaErrorInsufficientDriver")
        return 0

    monkeypatch.setattr(stand_in.MODULES["cupy"].cuda.runtime, "getDeviceCount", count)
    monkeypatch.setitem(sys.modules, "cupy", None if request.param == "no CuPy" else stand_in.MODULES["cupy"])
    return {"no CuPy": r"\[cuda13\]", "no driver": "InsufficientDriver", "no card": "none is visible"}[request.param]


def test_nothing_falls_back_to_the_cpu(complaint):
    fitted = SVC(device="cpu").fit(X, Y).set_params(device="cuda")
    for call in (fitted.fit, fitted.score, lambda X, y: tune(SVC(device="cuda"), X, y, {"C": [1, 2]}, cv=2)):
        with pytest.raises((ImportError, ValueError), match=f"{complaint}.*device='cpu'"):
            call(X, Y)
    assert fitted.device == "cuda"
    with pytest.raises(ValueError, match="'cpu' or 'cuda'"):
        fitted.set_params(device="gpu").predict(X)


def test_the_commands_say_so_in_a_line_before_reading_any_data(complaint, tmp_path, capsys):
    save(SVC(device="cpu").fit(X, Y), model := tmp_path / "model.spx")
    for command in (["fit"], ["tune"], ["predict", str(model)], ["evaluate", str(model)]):
        assert main([*command, "absent.csv", "--device", "cuda"]) == 1
        assert re.search(f"{complaint}.*--device cpu", " ".join(capsys.readouterr().err.split()))


def test_naive_bayes_and_clusters_are_refused_the_card(tmp_path, capsys):
    save(NaiveBayes().fit(X, Y), model := tmp_path / "model.spx")
    for command, message in [
        (["fit", "--model", "nb"], "belongs to --model svm"),
        (["predict", str(model)], "is for kernel SVMs"),
        (["fit", "--scheduler", "unused"], "drop one of them"),
    ]:
        assert main([*command, "absent.csv", "--device", "cuda"]) == 1
        assert message in " ".join(capsys.readouterr().err.split())


@pytest.mark.parametrize("cupy", ["stand-in"], indirect=True)
def test_the_stand_in_exposes_missing_and_divergent_barriers(cupy):
    code = """
    extern "C" __global__ void reverse(long long waiting, long long* out) {
        __shared__ long long cells[256];
        cells[threadIdx.x] = threadIdx.x + waiting;
        if (threadIdx.x < waiting) __syncthreads();
        out[threadIdx.x] = cells[255 - threadIdx.x] - waiting;
    }"""
    reverse, out = cupy.RawModule(code=code).get_function("reverse"), cupy.empty(256, np.int64)
    for waiting, is_right in ((256, True), (0, False)):
        reverse((1,), (256,), (np.int64(waiting), out))
        assert (out.get() == np.arange(256)[::-1]).all() == is_right
    with pytest.raises(AssertionError, match="did not meet"):
        reverse((1,), (256,), (np.int64(128), out))


@pytest.fixture
def card(monkeypatch):
    """Makes the stand-in describe itself as a given card."""
    for name, module in stand_in.MODULES.items():
        monkeypatch.setitem(sys.modules, name, module)

    def describe(capability="90", cuda=13000, float64_ratio=2):
        monkeypatch.setattr(stand_in.device, "compute_capability", capability)
        monkeypatch.setitem(stand_in.device.attributes, "SingleToDoublePrecisionPerfRatio", float64_ratio)
        monkeypatch.setattr(stand_in.MODULES["cupy"].cuda.runtime, "runtimeGetVersion", lambda: cuda)

    return describe


@pytest.mark.parametrize(
    ("capability", "cuda", "advice"),
    [
        ("70", 13000, r"7\.0, which CUDA 13 cannot .* uninstall cupy-cuda13x, then pip install '\.\[cuda12\]'"),
        ("61", 13020, r"6\.1, which CUDA 13 cannot .*\[cuda12\]"),
        ("37", 12080, r"3\.7, which CUDA 12 cannot compile for\. It needs a card of 5\.0"),
    ],
)
def test_a_card_too_old_for_its_cuda_gets_advice(card, capsys, capability, cuda, advice):
    card(capability, cuda)
    with pytest.raises(ValueError, match=advice):
        SVC(device="cuda").fit(X, Y)
    assert main(["fit", "absent.csv", "--device", "cuda"]) == 1
    assert re.search(advice, " ".join(capsys.readouterr().err.split()))


@pytest.mark.parametrize(("capability", "cuda"), [("70", 12090), ("75", 13000), ("120", 13000)])
def test_a_card_that_its_cuda_knows_is_accepted(card, capability, cuda):
    card(capability, cuda)
    assert device.why_no_device() is None


def test_a_failure_to_compile_names_the_way_out(card, monkeypatch):
    def fail(*_):
        raise stand_in.CompileException("nvrtc: error: invalid value for --gpu-architecture")

    monkeypatch.setattr(device, "_kernel", fail)
    with pytest.raises(ValueError, match=r"could not compile .*gpu-architecture.*\[cuda12\].*device='cpu'"):
        SVC(device="cuda").fit(X, Y)


@pytest.mark.filterwarnings("error")
def test_only_a_large_fit_on_slow_float64_gets_a_note(card):
    device.note_slow_float64(10**6, 50)
    card("75", float64_ratio=32)
    device.note_slow_float64(5000, 50)
    rows = sparse.eye_array(10**5, format="csr")
    # As an error, the warning ends the fit, which on the stand-in would otherwise take hours.
    with pytest.raises(UserWarning, match=r"1/32 of its float32 speed.*device='cpu'"):
        SVC(device="cuda", gamma=1).fit(rows, np.arange(10**5) % 2)
