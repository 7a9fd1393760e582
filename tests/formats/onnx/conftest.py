import numpy as np
import onnx
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import is_regressor

from separatrix.formats import export_onnx
from separatrix.kernels.geometry import dense

onnxruntime = pytest.importorskip("onnxruntime")


class Exported:
    """A model's file, checked against the standard and loaded into ONNX Runtime."""

    def __init__(self, model, path):
        self.model, self.path, self.signature = model, path, export_onnx(model, path)
        onnx.checker.check_model(path, full_check=True)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        self.session = onnxruntime.InferenceSession(path, options)

    def feed(self, X):
        """From a matrix, or from a pandas frame as the manual does it."""
        if not hasattr(X, "columns"):
            return {"X": dense(X)}
        if [port.name for port in self.signature.inputs] == ["X"]:
            return {"X": X.to_numpy(float)}
        return {
            port.name: X[port.name].astype("string").fillna("").to_numpy(object)
            if port.type == "string"
            else X[port.name].to_numpy(float)
            for port in self.signature.inputs
        }

    def run(self, feed):
        outputs = dict(zip((port.name for port in self.signature.outputs), self.session.run(None, feed), strict=True))
        rows = len(next(iter(feed.values())))
        assert [each.shape for each in outputs.values()] == [(rows, *port.shape[1:]) for port in self.signature.outputs]
        return outputs

    def agrees(self, X, feed=None, tolerance=1e-10):
        """Assert that the file has every output that the model has, with the same values."""
        model, outputs = self.model, self.run(feed or self.feed(X))
        methods = {"probabilities": "predict_proba", "decision": "decision_function"}
        expected = {name: getattr(model, method)(X) for name, method in methods.items() if hasattr(model, method)}
        expected["prediction" if is_regressor(model) else "label"] = model.predict(X)
        assert outputs.keys() == expected.keys()
        for name, values in expected.items():
            if name == "label":
                assert_array_equal(outputs[name], values)
            else:
                assert np.isfinite(values).all()
                assert_allclose(outputs[name], values, rtol=tolerance, atol=tolerance, err_msg=name)
        return outputs


@pytest.fixture
def exported(tmp_path):
    return lambda model: Exported(model, tmp_path / "model.onnx")


@pytest.fixture
def blobs():
    """Overlapping classes, and other rows to predict."""

    def blobs(classes=2, rows=120, columns=4):
        rng = np.random.default_rng(classes)
        y = np.arange(rows) % classes
        X = rng.normal(size=(rows, columns)) + rng.normal(size=(classes, columns))[y]
        return X, y, 1.5 * rng.normal(size=(500, columns))

    return blobs
