import dataclasses
import math
import subprocess
import sys

import numpy as np
import pytest
from libsvm_files import bindings
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument
from scipy import sparse

from separatrix.formats import load_libsvm
from separatrix.kernels import RBF, FeatureMap, Laplacian, Linear, Polynomial, Sigmoid
from separatrix.svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM

EVERY_FUNCTION = "1, sqrt(2)*x1, x1*x2^3 - 1/3, 1/(2 + x3^2), abs(x4), cos(x1) + sin(x2), log(1 + exp(x3)), tanh(x4)"
KERNELS = [
    *("linear", "poly", "rbf", "laplacian", "sigmoid"),
    Polynomial(degree=5, gamma=0.1, coef0=0.7),
    Polynomial(degree=0) + RBF(0.3),
    0.3 * RBF(0.2),
    (1 + 1e-8) * RBF(0.2),
    Linear() * Laplacian(0.1) + 0.1 * Sigmoid(0.01, -0.3) + 0.7 * Linear(),
    FeatureMap(EVERY_FUNCTION),
    FeatureMap("x1, sqrt(abs(x2))") * RBF(0.1),
]


def test_two_points_put_the_boundary_midway(exported):
    file = exported(SVC(kernel="linear", C=10).fit([[1.0], [5.0]], ["low", "up"]))
    outputs = file.run({"X": np.array([[1.0], [4.0], [7.0]])})
    assert outputs["label"].tolist() == ["low", "up", "up"]
    assert outputs["decision"].tolist() == pytest.approx([-1, 0.5, 2])


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("kernel", KERNELS, ids=str)
def test_every_kernel(exported, blobs, kernel, classes):
    X, y, new = blobs(classes)
    exported(SVC(kernel=kernel, probability=True).fit(X, y)).agrees(new)
    exported(SVC(kernel=kernel, probability="calibrated", class_weight={0: 4}).fit(X, y)).agrees(new)


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf", "laplacian", "sigmoid"])
@pytest.mark.parametrize("formulation", [NuSVC, SVR, NuSVR, OneClassSVM])
def test_every_formulation(exported, blobs, formulation, kernel):
    X, y, new = blobs(3)
    model = formulation(kernel=kernel, gamma=0.05).fit(X + 1, y)
    exported(model).agrees(np.vstack([X + 1, new]))  # Some training rows lie on a one-class boundary.


@pytest.mark.parametrize("options", [{}, {"break_ties": True}, {"decision_function_shape": "ovo"}], ids=str)
def test_ties_among_many_classes_fall_as_in_the_model(exported, blobs, options):
    X, y, new = blobs(12, rows=240)
    model = SVC(kernel="linear", probability=True, **options).fit(X, y)
    votes = np.sort(SVC(kernel="linear").fit(X, y).decision_function(new).round(), axis=1)
    assert (votes[:, -1] == votes[:, -2]).sum() > 10
    outputs = exported(model).agrees(new)
    assert (outputs["probabilities"].argmax(axis=1) == outputs["label"]).all()


def test_ties_follow_a_libsvm_files_order_of_classes(exported, blobs, tmp_path):
    X, y, new = blobs(6)
    names = np.array([3, 5, 0, 4, 2, 1])  # LIBSVM lists classes as it meets them.
    bindings().svm_save_model(str(tmp_path / "m"), bindings().svm_train(names[y], X, "-q -t 0"))
    model = load_libsvm(tmp_path / "m")
    labels = exported(model).agrees(new)["label"]
    by_earliest = model.classes_[model.decision_function(new).round().argmax(axis=1)]
    assert (labels != by_earliest).any()


def test_a_row_on_the_boundary_gets_the_models_class(exported):
    outputs = exported(SVC(kernel="linear", C=math.inf).fit([[-1.0], [1.0]], [0, 1])).agrees(np.zeros((1, 1)))
    assert outputs["decision"] == 0


def test_a_row_on_a_one_class_boundary_gets_the_models_label(exported):
    model = OneClassSVM(kernel="linear").fit([[1.0], [2.0]])
    model.intercept_ = np.zeros(1)
    assert exported(model).agrees(np.zeros((1, 1)))["decision"] == 0


@pytest.mark.parametrize("kernel", ["rbf", "laplacian"])
def test_distances_keep_their_digits_far_from_the_origin(exported, blobs, kernel):
    X, y, new = blobs()
    exported(SVC(kernel=kernel, gamma=0.3).fit(X + 1e12, y)).agrees(new + 1e12)


def test_distances_keep_their_digits_in_clusters_far_apart(exported, blobs):
    X, y, new = blobs()
    X[::3] += 1e8
    new[::3] += 1e8
    model = SVC(gamma=0.3).fit(X, y)
    distances = ((new[:, None] - model.support_vectors_) ** 2).sum(axis=2)
    exact = np.exp(-0.3 * distances) @ model.dual_coef_[0] + model.intercept_
    assert exported(model).run({"X": new})["decision"] == pytest.approx(exact, abs=1e-12)


def test_a_line_far_from_the_origin(exported, blobs):
    X, y, new = blobs()
    # Rows near 1e9 are themselves rounded to 1e-7.
    exported(SVC(kernel="linear").fit(X + 1e9, y)).agrees(new + 1e9, tolerance=2e-6)


@pytest.mark.parametrize("unit", [1e-60, 1e60])
def test_one_column_in_extreme_units(exported, blobs, unit):
    X, y, new = blobs(columns=1)
    exported(SVC().fit((X + 3) * unit, y)).agrees((new + 3) * unit)


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
def test_sparse_rows_stay_small_in_the_file(exported, kernel):
    X = sparse.random_array((150, 3000), density=0.005, random_state=np.random.default_rng(0), format="csr")
    file = exported(SVC(kernel=kernel).fit(X[:100], np.arange(100) % 3))
    file.agrees(X[100:])
    assert file.path.stat().st_size < 100_000


def test_a_regression_with_no_support_vector_is_a_constant(exported, blobs):
    X, y, new = blobs()
    model = SVR(epsilon=10).fit(X, y)
    assert model.support_.size == 0
    exported(model).agrees(new)


def test_a_class_with_no_support_vector(exported, blobs):
    X, y, new = blobs(3)
    model = SVC().fit(X, y)
    kept = slice(model.n_support_[0], None)
    model.n_support_[0] = 0
    fewer = {"support": model.support_[kept], "vectors": model.support_vectors_[kept]}
    model.record = dataclasses.replace(model.record, dual_coef=model.dual_coef_[:, kept], **fewer)
    exported(model).agrees(new)


@pytest.mark.parametrize("rows", [0, 1, 4095, 4096, 4097, 9000])
def test_any_number_of_rows(exported, blobs, rows):
    X, y, new = blobs(3)
    file = exported(SVC(probability=True).fit(X, y))
    cycle = np.arange(rows) % len(new)
    outputs, expected = file.run({"X": new[cycle]}), file.agrees(new)
    for name, values in outputs.items():
        np.testing.assert_allclose(values, expected[name][cycle], atol=1e-12)


@pytest.mark.parametrize(
    ("labels", "type"),
    [([-1, 7], "int64"), ([1.0, 2.0], "double"), ([False, True], "bool"), (["é", "猫"], "string")],
)
def test_labels_keep_their_type(exported, blobs, labels, type):
    X, y, new = blobs()
    file = exported(SVC().fit(X, np.array(labels)[y]))
    assert file.signature.outputs[0].type == type
    assert file.signature.classes == tuple(labels)
    file.agrees(new)


@pytest.mark.parametrize(
    ("cell", "reason"), [(np.nan, "X holds NaN"), (np.inf, "NaN or infinity"), (1e200, "kernel is not finite")]
)
def test_rows_that_the_model_refuses_stop_the_run(exported, blobs, cell, reason):
    X, y, new = blobs()
    new[7, 1] = cell
    with pytest.raises(InvalidArgument, match=reason):
        exported(SVC(kernel="poly").fit(X, y)).run({"X": new})


PEAK_MEMORY = """
import re, sys, numpy, onnxruntime
onnxruntime.InferenceSession(sys.argv[1]).run(None, {"X": numpy.ones((int(sys.argv[2]), 4))})
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_memory_does_not_grow_with_rows_times_support_vectors(exported, blobs):
    X, y, _ = blobs(rows=1000)
    file = exported(NuSVC(nu=0.99, kernel=RBF() + Laplacian()).fit(X, y))
    few, many = (
        int(subprocess.check_output([sys.executable, "-c", PEAK_MEMORY, file.path, n])) for n in ("1", "20000")
    )
    assert many - few < 80_000  # kB. At once, the Laplacian's differences alone would take 640,000.
