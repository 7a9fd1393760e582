"""An optimum that gives every row the same answer says so, and a useful model never does."""

import numpy as np
import pytest
from problems import blobs
from scipy import sparse

from separatrix import SVC, TableModel
from separatrix.selection import tune
from separatrix.svm import SVR, NuSVC, NuSVR, OneClassSVM

pytestmark = pytest.mark.filterwarnings("error")


def rare_class(rows=3000):
    rng = np.random.default_rng(0)
    y = (rng.random(rows) < 0.03).astype(int)
    return rng.normal(size=(rows, 2)) + 1.2 * y[:, None], y


@pytest.mark.parametrize("model", [SVC(kernel="linear", probability=True), TableModel(SVC(kernel="linear", C=100))])
@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_array])
def test_a_rare_class_that_is_given_up_names_balanced_weights(model, stored):
    X, y = rare_class()
    with pytest.warns(UserWarning, match='ignores its input: .*class_weight="balanced"'):
        assert np.ptp(model.fit(stored(X), y).decision_function(stored(X))) < 0.01


def test_the_advice_works():
    X, y = rare_class()
    assert SVC(kernel="linear", class_weight="balanced").fit(X, y).predict(X[y == 1]).mean() > 0.7


def test_one_useless_pair_among_others_is_named():
    X, y = rare_class(600)
    with pytest.warns(UserWarning, match="ignores its input between the classes 0 and 1: "):
        SVC(kernel="linear").fit(np.r_[X, X[:50] + 9], np.r_[y, np.full(50, 2)])


@pytest.mark.parametrize(
    ("parameters", "unit"),
    [({"kernel": "linear"}, 1), ({"gamma": 0}, 1), ({"kernel": "poly", "degree": 0}, 1), ({"gamma": 1}, 1e-100)],
)
def test_a_kernel_that_cannot_tell_balanced_classes_apart(parameters, unit):
    with pytest.warns(UserWarning, match=r"ignores its input: .* one class\. Try another kernel"):
        SVC(**parameters).fit(unit * np.array([[0, 0], [1, 1], [0, 1], [1, 0]]), [0, 0, 1, 1])


@pytest.mark.parametrize("kind", [SVC, NuSVC, SVR, NuSVR, OneClassSVM])
def test_a_gamma_under_which_no_rows_are_alike(kind):
    with pytest.warns(UserWarning, match="ignores its input on new rows: gamma is so large"):
        kind(gamma=1e6).fit(*blobs(300))


@pytest.mark.parametrize(
    ("model", "target", "advice"),
    [
        (SVR(), lambda x: x / 1000, "within the tube; use a smaller epsilon"),
        (SVR(), lambda x: 1e6 * x, "a larger C"),
        (NuSVR(), lambda x: 1e6 * x, "a larger C"),
        (SVR(kernel="linear", epsilon=0), lambda x: 5.0 * (np.arange(x.size) % 20 == 0), "another kernel"),
    ],
)
def test_a_flat_regression(model, target, advice):
    X = blobs(200)[0]
    with pytest.warns(UserWarning, match=f"ignores its input: the optimum predicts about .*{advice}"):
        model.fit(X, target(X[:, 0]))


def test_small_weights_alone_raise_no_alarm():
    y = np.arange(200) % 2
    X = np.random.default_rng(0).normal(size=(200, 3)) + 8 * y[:, None]
    assert SVC(kernel="linear", C=1e-9).fit(X, y).score(X, y) > 0.9
    assert SVC(kernel="linear").fit(1e6 * X, y).score(1e6 * X, y) == 1
    assert SVR(C=1e-9, epsilon=1e-10).fit(X, 1e-9 * y).score(X, 1e-9 * y) > 0.9


def test_one_far_target_or_one_telling_row_raises_no_alarm():
    X, y = rare_class(600)
    target = np.r_[1e6, X[1:, 0]]
    assert SVR(kernel="linear").fit(X, target).score(X[1:], target[1:]) > 0.9
    flagged = np.c_[X, np.arange(600) == np.flatnonzero(y)[1]]
    assert SVC(kernel="linear", C=10).fit(flagged, y).predict(flagged).sum() == 1


def test_a_search_warns_only_of_its_choice():
    X, y = rare_class(600)
    model = SVC(kernel="linear", probability=True)
    found = tune(model, X, y, {"class_weight": [None, "balanced"]}, cv=2, scoring=lambda m, X, y: m.predict(X).mean())
    assert np.isfinite(found.cv_results_["mean_test_score"]).all()
    with pytest.warns(UserWarning, match="ignores its input") as caught:
        tune(model, X, y, {"C": [1, 10]}, cv=2)
    assert len(caught) == 1
