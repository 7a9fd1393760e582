"""Every estimator and kernel comes back from a file with the same parameters, attributes and answers."""

import importlib
import math

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal, assert_equal
from sklearn.base import BaseEstimator, clone

from separatrix import SVC, NaiveBayes, TableModel, load, save
from separatrix.formats.registry import CLASSES, class_named, name_of
from separatrix.kernels import RBF, FeatureMap, Kernel, Laplacian, Linear, Polynomial, Sigmoid
from separatrix.naive_bayes import BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MultinomialNB

X = np.random.default_rng(0).poisson(2, (45, 3)).astype(float)
Y = np.array(["a", "b", "c"])[X.argmax(axis=1)]
FRAME = pd.DataFrame(
    {
        "size": np.where(X[:, 0] == 1, np.nan, X[:, 0] + 0.5),
        "visits": X[:, 1],
        "colour": np.array(["red", "grün", None], dtype=object)[X[:, 2].astype(int) % 3],
        "member": X[:, 1] > 1,
        "day": pd.to_datetime(X[:, 2], unit="D"),
        "note": [f"row {index} is a note that speaks of {label}{label}" for index, label in enumerate(Y)],
    }
)
KERNELS = [
    Linear(),
    Polynomial(degree=2, gamma=0.5),
    RBF(gamma=0.3),
    Laplacian(gamma=0.2),
    Sigmoid(gamma=0.01),
    FeatureMap("x1, x1*x2, x3^2"),
    2 * RBF() + Linear() * Laplacian(),
]
METHODS = ("predict", "decision_function", "predict_proba", "predict_joint_log_proba")


@pytest.fixture
def reloaded(tmp_path):
    def reloaded(model):
        save(model, tmp_path / "m.spx")
        return load(tmp_path / "m.spx")

    return reloaded


def fitted_attributes(model):
    names = [name for name in dir(model) if name.endswith("_") and not name.startswith("_") and hasattr(model, name)]
    values = {name: getattr(model, name) for name in names}
    return {
        name: value.toarray() if scipy.sparse.issparse(value) else value
        for name, value in values.items()
        if scipy.sparse.issparse(value) or isinstance(value, np.ndarray | int | float | dict | list)
    }


@pytest.mark.parametrize("kernel", KERNELS, ids=repr)
def test_kernels(kernel, reloaded):
    assert repr(reloaded(kernel)) == repr(kernel)
    assert_array_equal(reloaded(kernel)(X, X), kernel(X, X))


@pytest.mark.filterwarnings("ignore:.*(definite|not a valid kernel)")
@pytest.mark.parametrize(
    ("estimator", "rows"),
    [
        *((SVC(kernel=kernel), X) for kernel in ("linear", "poly", "rbf", "laplacian", "sigmoid", *KERNELS)),
        (SVC(kernel="precomputed"), X @ X.T),
        (SVC(class_weight={"a": 2}, decision_function_shape="ovo"), scipy.sparse.csr_matrix(X)),
        (SVC(kernel="linear"), scipy.sparse.csr_array(X)),
        (SVC(kernel=FeatureMap("u, v*w")), pd.DataFrame(X, columns=["u", "v", "w"])),
        (SVC(C=math.inf), X),
        (SVC(probability=True), X.astype(np.float32)),
        *((kind(), X) for kind in (GaussianNB, BernoulliNB, MultinomialNB, ComplementNB, CategoricalNB)),
        (MultinomialNB(alpha=np.array([1, 2, 3.0]), class_prior=[0.2, 0.3, 0.5]), scipy.sparse.csr_matrix(X)),
        (NaiveBayes(), scipy.sparse.csr_matrix(X)),
        (NaiveBayes({0: "counts", 1: "counts", 2: ("binned", [1, 3])}, priors=[0.2, 0.3, 0.5]), X),
        (NaiveBayes(alpha={1: 1, 0: 0.5}), X > 1),
        (NaiveBayes({"visits": "poisson", "note": "text"}, variance="pooled", ddof=1), FRAME),
        (TableModel(NaiveBayes()), FRAME),
        (TableModel(GaussianNB()), FRAME),
        (TableModel(SVC()), FRAME),
        (TableModel(SVC(kernel="linear")), scipy.sparse.csr_matrix(X)),
    ],
    ids=lambda value: " ".join(repr(value).split()) if isinstance(value, BaseEstimator) else type(value).__name__,
)
def test_estimators(estimator, rows, reloaded):
    model = clone(estimator).fit(rows, Y)
    copy = reloaded(model)
    assert repr(copy) == repr(model)
    assert_equal(fitted_attributes(copy), fitted_attributes(model))
    for method in (method for method in METHODS if hasattr(model, method)):
        assert_array_equal(getattr(copy, method)(rows), getattr(model, method)(rows), strict=True)


@pytest.mark.parametrize("estimator", [NaiveBayes(), GaussianNB(), MultinomialNB()], ids=repr)
def test_a_loaded_model_goes_on_learning(estimator, reloaded):
    model = clone(estimator).fit(X, Y)
    copy = reloaded(model)
    assert_array_equal(copy.partial_fit(X, Y).predict_proba(X), model.partial_fit(X, Y).predict_proba(X))


@pytest.mark.parametrize("estimator", [SVC(), NaiveBayes(), GaussianNB(), TableModel(SVC())], ids=repr)
def test_an_unfitted_estimator_is_refused(estimator, reloaded):
    with pytest.raises(ValueError, match="not fitted"):
        reloaded(estimator)


def test_a_plain_callable_kernel_is_pointed_to_kernel_objects(reloaded):
    with pytest.raises(ValueError, match=r"kernel object.* separatrix\.kernels"):
        reloaded(SVC(kernel=lambda A, B: A @ B.T).fit(X, Y))


@pytest.mark.parametrize("package", ["kernels", "models", "naive_bayes", "svm"])
def test_every_public_estimator_and_kernel_is_registered(package):
    module = importlib.import_module(f"separatrix.{package}")
    classes = [kind for name in module.__all__ if isinstance(kind := getattr(module, name), type)]
    saveable = [kind for kind in classes if issubclass(kind, BaseEstimator | Kernel) and kind is not Kernel]
    assert saveable
    assert [kind for kind in saveable if name_of(kind) is None] == []


def test_every_registered_name_leads_to_its_class():
    assert {name_of(class_named(name)) for name in CLASSES} == set(CLASSES)
