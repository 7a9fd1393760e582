"""Arrays that are already on the card, and models that leave it."""

import pickle
import sys

import numpy as np
import pytest
from devices import limit_memory
from numpy.testing import assert_allclose, assert_array_equal
from problems import blobs

from separatrix import SVC, load, save
from separatrix.cli import main
from separatrix.engine.cuda.rows import Resident, uploaded
from separatrix.selection import tune

pytestmark = [pytest.mark.filterwarnings("error"), pytest.mark.usefixtures("cupy")]
X, Y = blobs(120, 20, classes=3, spread=0.3)


class Tensor:
    """What matters of a PyTorch tensor of bfloat16 that tracks gradients."""

    shape = property(lambda self: self.array.shape)

    def __init__(self, array, tracked=True, dtype="torch.bfloat16"):
        self.array, self.tracked, self.dtype = array, tracked, dtype

    def detach(self):
        return Tensor(self.array, False, self.dtype)

    def float(self):
        return Tensor(self.array, self.tracked, "torch.float32")

    def cpu(self):
        return self

    def numpy(self):
        return self._exported().get()

    def _exported(self):
        if self.tracked or self.dtype == "torch.bfloat16":
            raise BufferError("It tracks gradients, or has a type that only PyTorch knows.")
        return self.array

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, **options):
        return self._exported().__dlpack__(**options)


def as_torch(array):
    torch = pytest.importorskip("torch")
    if not (torch.cuda.is_available() and hasattr(array, "device")):
        pytest.skip("PyTorch has no card")
    return torch.from_dlpack(array).requires_grad_()


@pytest.mark.parametrize("wrapped", [lambda array: array, Tensor, as_torch], ids=["cupy", "dlpack", "torch"])
def test_rows_on_the_card_give_the_same_model_and_stay_there(wrapped, cupy, monkeypatch):
    cells = np.asfortranarray(X, np.float32)
    rows, expected = wrapped(cupy.asarray(cells)), SVC(device="cuda").fit(cells, Y)
    answers = expected.decision_function(cells)
    monkeypatch.setattr(Resident, "host", property(lambda self: pytest.fail("The rows went to the host.")))
    model = SVC(device="cuda").fit(rows, cupy.asarray(Y), cupy.asarray(np.ones(120)))
    assert_array_equal(model.support_vectors_, expected.support_vectors_)
    assert_array_equal(model.decision_function(rows), answers)
    assert model.score(rows, cupy.asarray(Y)) == 1


@pytest.mark.parametrize("wrapped", [lambda array: array, Tensor], ids=["cupy", "dlpack"])
def test_the_cpu_and_tune_take_them_too(wrapped, cupy):
    rows, labels = wrapped(cupy.asarray(X)), cupy.asarray(Y)
    assert_array_equal(SVC(device="cpu").fit(rows, labels).predict(rows), Y)
    assert tune(SVC(device="cuda", tol=0.01), rows, labels, {"C": [1]}, cv=2).best_score_ > 0.9


def test_bad_rows_on_the_card_are_named(cupy):
    model, spoiled = SVC(device="cuda").fit(X[:30], Y[:30]), X.copy()
    spoiled[7, 2] = np.nan
    for rows, message in [(spoiled, "NaN in row 7 .* column 2"), (X[0], r"shape \(20,\)"), (X + 0j, "complex128")]:
        with pytest.raises(ValueError, match=message):
            model.predict(cupy.asarray(rows))
    with pytest.raises(ValueError, match="NaN in row 7"):
        model.fit(spoiled, Y)
    with pytest.raises(ValueError, match=r"3 features.*20 features"):
        model.predict(cupy.asarray(X[:, :3]))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_large_upload_goes_in_pieces(dtype, monkeypatch):
    monkeypatch.setattr("separatrix.engine.cuda.rows._STAGED_BYTES", 5000)
    monkeypatch.setattr("separatrix.engine.cuda.rows._THREAD_BYTES", 1000)
    assert_array_equal(uploaded(X.astype(dtype), threads=2).get(), X.astype(dtype))


def test_more_rows_than_the_card_holds_are_predicted_in_pieces(cupy):
    model, rows = SVC(device="cuda", tol=0.01).fit(X[:30], Y[:30]), np.tile(X, (60, 1))
    limit_memory(cupy, 1)
    assert_allclose(model.decision_function(rows), model.set_params(device="cpu").decision_function(rows), atol=1e-12)
    rows[7000, 1] = np.inf
    with pytest.raises(ValueError, match="infinity in row 7000"):
        model.set_params(device="cuda").predict(rows)


def test_too_little_memory_and_a_python_kernel_are_refused_with_the_way_out(cupy):
    with pytest.raises(ValueError, match=r"Python code.*device='cpu'"):
        SVC(device="cuda", kernel=lambda X, Z: X @ Z.T).fit(X, Y)
    limit_memory(cupy, 1)
    with pytest.raises(ValueError, match=r"too little memory.*device='cpu'"):
        SVC(device="cuda").fit(np.tile(X, (1, 2000)), Y)


@pytest.mark.parametrize("kind", [ImportError, RuntimeError], ids=["cuBLAS", "NVRTC"])
def test_a_cupy_without_cudas_libraries_is_refused_with_the_way_out(kind, monkeypatch):
    def load(library, name):
        raise kind('Failure finding "lib.so.13": No such file: lib.so.13\n  listdir(...)')

    monkeypatch.setattr("separatrix.engine.cuda.device._kernel", load)
    with pytest.raises(ImportError, match=r'"lib.so.13"\).*\[cuda13\].*--device cpu'):
        SVC(device="cuda").fit(X, Y)


def test_a_model_works_on_a_machine_with_no_card(tmp_path, monkeypatch):
    model = SVC(device="cuda").fit(X, Y)
    expected, pickled = model.decision_function(X), pickle.dumps(model)
    save(model, tmp_path / "model.spx")
    assert pickle.loads(pickled).device == "cuda"

    monkeypatch.setitem(sys.modules, "cupy", None)
    assert_allclose(load(tmp_path / "model.spx").decision_function(X), expected, atol=1e-12)
    with pytest.warns(UserWarning, match="now has device='cpu'"):
        unpickled = pickle.loads(pickled)
    assert_allclose(unpickled.decision_function(X), expected, atol=1e-12)
    assert pickle.loads(pickle.dumps(SVC(device="cuda"))).device == "cuda"


def test_the_commands_take_the_device(examples, tmp_path, capsys):
    data, model = str(examples / "penguins.csv"), str(tmp_path / "model.spx")
    assert main(["fit", data, "-t", "species", "--tol", "0.01", "--device", "cuda", "-o", model]) == 0
    capsys.readouterr()
    for command in ("predict", "evaluate"):
        assert main([command, model, data, "--device", "cuda"]) == 0
        on_card = capsys.readouterr().out
        assert main([command, model, data]) == 0
        assert on_card == capsys.readouterr().out
