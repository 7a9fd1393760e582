"""SVC stands wherever scikit-learn's does."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from problems import blobs, mostly_zeros
from reference import dense
from scipy import sparse
from sklearn import svm
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import separatrix.svm
from separatrix import SVC, load, read_table, save
from separatrix.kernels import RBF, FeatureMap, Linear


@parametrize_with_checks([SVC(), SVC(kernel="linear"), SVC(kernel=RBF(0.5) + Linear())])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_it_takes_every_parameter_with_the_same_default():
    theirs = svm.SVC().get_params() | {"probability": False}
    assert {name: SVC().get_params()[name] for name in theirs} == theirs


@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_attributes_have_the_same_values_shapes_and_signs(kernel, classes, stored):
    X, y = blobs(120, 6, classes)
    X, y = stored(X), np.array(list("dcba"))[y]
    parameters = {"kernel": kernel, "class_weight": "balanced", "tol": 1e-9}
    ours, theirs = SVC(**parameters).fit(X, y), svm.SVC(**parameters).fit(X, y)
    for name in ("classes_", "support_", "n_support_", "shape_fit_", "fit_status_", "n_features_in_"):
        assert_array_equal(getattr(ours, name), getattr(theirs, name), strict=True)
    for name in ("dual_coef_", "intercept_", "support_vectors_", "class_weight_", *["coef_"] * (kernel == "linear")):
        assert type(getattr(ours, name)) is type(getattr(theirs, name))
        assert_allclose(dense(getattr(ours, name)), dense(getattr(theirs, name)), atol=1e-3, strict=True)
    assert ours.n_iter_.shape == theirs.n_iter_.shape
    assert hasattr(ours, "coef_") == (kernel == "linear")
    for changes in ({"break_ties": True}, {"break_ties": False, "decision_function_shape": "ovo"}):
        ours.set_params(**changes), theirs.set_params(**changes)
        assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-4, strict=True)
        assert_array_equal(ours.predict(X * 3), theirs.predict(X * 3))


@pytest.mark.parametrize("rows", [90, 1500])
def test_precomputed_and_callable_kernels_agree_with_the_named_one(rows):
    X, y = blobs(rows, classes=3)
    kernel, tolerance = RBF(0.2), 1e-8 if rows < 1000 else 1e-2
    expected = SVC(gamma=0.2, decision_function_shape="ovo").fit(X, y).decision_function(X[:50] + 1)
    precomputed = SVC(kernel="precomputed", decision_function_shape="ovo").fit(kernel(X, X), y)
    assert_allclose(precomputed.decision_function(kernel(X[:50] + 1, X)), expected, atol=tolerance)
    function = SVC(kernel=lambda A, B: kernel(A, B), decision_function_shape="ovo").fit(X, y)
    assert_allclose(function.decision_function(X[:50] + 1), expected, atol=tolerance)
    assert cross_val_score(precomputed, kernel(X, X), y, cv=2).min() > 0.6


def test_a_callable_kernel_may_compare_anything():
    def shared_letters(words, others):
        return np.array([[len(set(word) & set(other)) for other in others] for word in words])

    model = SVC(kernel=shared_letters).fit(["ab", "abc", "xy", "xyz"], [0, 0, 1, 1])
    assert_array_equal(model.predict(["cab", "zyx"]), [0, 1])


def test_a_search_reaches_a_kernel_objects_parameters():
    search = GridSearchCV(make_pipeline(StandardScaler(), SVC(kernel=RBF())), {"svc__kernel__gamma": [1e3, 0.1]}, cv=3)
    assert search.fit(*blobs(90)).best_params_ == {"svc__kernel__gamma": 0.1}


def test_frames_and_tables_lend_their_column_names(tmp_path):
    X, y = blobs(60, 2)
    frame = pd.DataFrame(X, columns=["height", "width"])
    frame.to_csv(tmp_path / "t.csv", index=False)
    expected = (
        SVC(kernel="linear").fit(X.prod(axis=1, keepdims=True), y).decision_function(X.prod(axis=1, keepdims=True))
    )
    for rows in (frame, read_table(tmp_path / "t.csv")):
        model = SVC(kernel=FeatureMap("height*width")).fit(rows, y)
        assert_allclose(model.decision_function(rows), expected, atol=1e-9)
        assert {symbol.name for symbol in model.boundary().free_symbols} == {"height", "width"}
        with pytest.raises(ValueError, match=r"width|same order"):
            model.predict(rows[["width", "height"]])


@pytest.mark.parametrize(
    "kernel", ["rbf", "linear", "poly", "precomputed", RBF(0.1) * Linear(), FeatureMap("x1, x2^2")]
)
@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_array])
def test_pickled_and_saved_models_are_the_same_model(kernel, stored, tmp_path):
    X, y = mostly_zeros(90, 100, classes=3)
    X = X @ X.T if kernel == "precomputed" else stored(X)
    model = SVC(kernel=kernel, probability=True, class_weight={0: 2}).fit(X, y)
    save(model, tmp_path / "m.spx")
    for copy in (load(tmp_path / "m.spx"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(copy.decision_function(X), model.decision_function(X))
        assert_array_equal(copy.predict_proba(X), model.predict_proba(X))
        assert (copy.certificate_, copy.get_params()) == (model.certificate_, model.get_params())


def test_a_plain_function_cannot_be_saved(tmp_path):
    with pytest.raises(ValueError, match="kernel object"):
        save(SVC(kernel=lambda X, Z: X @ Z.T).fit(*blobs(20)), tmp_path / "m.spx")


@pytest.mark.parametrize("name", ["SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM"])
def test_the_parameters_of_scikit_learns_own_estimator_fit(name):
    X, y, kind = [[0.0], [1.0], [4.0], [5.0]], [0, 0, 1, 1], getattr(separatrix.svm, name)
    model = kind(**getattr(svm, name)().get_params()).fit(X, y)
    assert model.predict(X).tolist() == kind().fit(X, y).predict(X).tolist()
    assert not hasattr(model, "predict_proba")


@pytest.mark.parametrize("kind", [np.int8, np.uint64, bool, np.float16, np.float32])
@pytest.mark.parametrize("holder", [np.asarray, np.ndarray.tolist, sparse.csr_matrix, pd.DataFrame])
def test_plain_numbers_give_the_model_of_their_floats(holder, kind):
    cells, y = (np.random.default_rng(0).integers(0, 4, (40, 3))).astype(kind), np.arange(40) % 2
    if holder is sparse.csr_matrix and kind is np.float16:
        pytest.skip("SciPy has no such matrix")
    X = holder(cells, columns=list("abc")) if holder is pd.DataFrame else holder(cells)
    expected = SVC().fit(cells.astype(float), y).decision_function(cells.astype(float))
    assert_allclose(SVC().fit(X, y.tolist()).decision_function(X), expected, atol=1e-9)


def test_a_frames_names_are_still_checked_and_forgotten():
    X, y = blobs(40, 2)
    frame = pd.DataFrame(X, columns=["a", "b"])
    model = SVC().fit(frame, y)
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame[["b", "a"]])
    with pytest.raises(ValueError, match=r"NaN in row 3 .*column 'b'"):
        model.predict(frame.assign(b=frame.b.where(frame.index != 3)))
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        model.predict(X.tolist())
    assert not hasattr(model.fit(X, y), "feature_names_in_")
    with pytest.warns(UserWarning, match="fitted without feature names"):
        model.predict(frame)
    with pytest.raises(ValueError, match="inhomogeneous"):
        model.fit([[1.0, 2.0], [3.0]], [0, 1])
