import math
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from problems import blobs, column
from sklearn import svm
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import log_loss

from separatrix.engine.segments import Segments
from separatrix.svm import SVC, NuSVC
from separatrix.svm.probability import fit_sigmoid, fit_sigmoids

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("C", [1, math.inf])
def test_one_row_per_class(C):
    p = SVC(kernel="linear", C=C, probability=True).fit(column(-1, 1), [0, 1]).predict_proba(column(-1, 1))
    assert_allclose(p, [[2 / 3, 1 / 3], [1 / 3, 2 / 3]], atol=1e-6)  # One row of evidence, and one imagined each way.
    model = SVC(C=C, probability=True).fit(column(0, 1, 2), [0, 1, 2])
    assert_array_equal(model.predict_proba(column(0, 1, 2)).argmax(axis=1), [0, 1, 2])


@pytest.mark.parametrize("seed", range(20))
def test_probabilities_never_contradict_or_change_the_labels(seed):
    warnings.filterwarnings("ignore", "The model ignores its input")  # Some draws have little to learn.
    random = np.random.default_rng(seed)
    X, y = blobs([8, 40, 300, 1300][seed % 4], 2, classes=2 + seed % 3, seed=seed, spread=random.choice([0.3, 3]))
    y[random.random(len(y)) < 0.4 * (len(y) > 8)] = 0
    parameters = {
        "C": 10.0 ** random.integers(-2, 3),
        "break_ties": seed % 5 == 0,
        "class_weight": [None, "balanced"][seed % 2],
    }
    model, plain = SVC(probability=True, **parameters).fit(X, y), SVC(**parameters).fit(X, y)
    Z = 3 * random.normal(size=(3000, 2))
    p = model.predict_proba(Z)
    assert_array_equal(model.dual_coef_, plain.dual_coef_)
    assert_array_equal(model.classes_[p.argmax(axis=1)], plain.predict(Z))
    assert_allclose(p.sum(axis=1), 1)
    assert_allclose(np.exp(model.predict_log_proba(Z)), p)


@pytest.mark.parametrize("classes", [2, 4])
def test_they_are_as_well_calibrated_as_scikit_learns(classes):
    X, y = blobs(6000, 6, classes, spread=1.5)
    peer = CalibratedClassifierCV(svm.SVC(C=10), ensemble=False).fit(X[:1500], y[:1500])
    ours = SVC(C=10, probability=True).fit(X[:1500], y[:1500])
    assert log_loss(y[1500:], ours.predict_proba(X[1500:])) <= 1.01 * log_loss(y[1500:], peer.predict_proba(X[1500:]))


def test_they_exist_only_when_asked_for():
    model = SVC().fit(*blobs(20))
    assert not hasattr(model, "predict_proba")
    with pytest.raises(ValueError, match="probability=False"):
        model.set_params(probability=True).predict_proba(blobs(20)[0])


def test_rows_of_no_weight_change_nothing():
    X, y = blobs(120)
    weighted, dropped = SVC(probability=True).fit(X, y, np.arange(120) >= 30), SVC(probability=True).fit(X[30:], y[30:])
    assert_allclose(weighted.predict_proba(X), dropped.predict_proba(X), atol=1e-8)


def rare(rows, seed):
    """About one row in six is of class 1, which overlaps the other."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 2))
    return X, (random.random(rows) < 1 / (1 + np.exp(2 - 1.2 * X[:, 0]))).astype(int)


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_rows_that_are_pooled_stay_apart_and_in_order(class_weight):
    (X, y), (new, _) = rare(500, 0), rare(2000, 1)
    model = SVC(probability=True, class_weight=class_weight).fit(X, y)
    values, risk = model.decision_function(new), model.predict_proba(new)[:, 1]
    pooled = (model.probA_ * -values + model.probB_ > 0) != (values > 0)
    assert pooled.any()
    assert (np.diff(risk[np.argsort(values)]) > 0).all()
    assert len(set(risk[pooled].astype(np.float32))) == pooled.sum()
    assert_array_equal(risk > 0.5, values > 0)


def test_calibrated_risks_match_the_rate_despite_class_weights():
    (X, y), (new, truth) = rare(800, 0), rare(4000, 1)
    tilted, model = (SVC(probability=kind, class_weight="balanced").fit(X, y) for kind in (True, "calibrated"))
    assert tilted.predict_proba(new)[:, 1].mean() > 2 * truth.mean()
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), abs=0.01)
    assert_array_equal(model.predict(new), tilted.predict(new))


def test_a_hard_margin_has_the_probabilities_of_a_C_that_no_row_reaches():
    y = np.repeat([0, 1, 2], [12, 20, 16])
    X = np.random.default_rng(0).normal(size=(48, 2)) + np.array([[0, 0], [9, 0], [30, 20]])[y]
    hard, soft = (SVC(kernel="linear", C=C, probability=True).fit(X, y) for C in (math.inf, 1e3))
    assert_allclose(hard.predict_proba(X), soft.predict_proba(X), atol=1e-6)


def test_a_sigmoid_is_the_likeliest_whatever_is_fitted_beside_it():
    random, sizes = np.random.default_rng(0), np.array([2, 40, 300, 25])
    problems, sign = Segments(sizes), np.resize([1.0, -1.0], sizes.sum())
    values = (sign + random.normal(size=sign.size) * problems.spread(np.array([0, 1, 3, 0.1]))) * 50
    weight = 1 + random.random(sign.size)
    for span, A, B in zip(problems.slices(), *fit_sigmoids(values, sign, weight, problems), strict=True):
        f, y, w = values[span], sign[span], weight[span]
        assert fit_sigmoid(f, y, w) == (A, B)
        target = np.where(y > 0, (w[y > 0].sum() + 1) / (w[y > 0].sum() + 2), 1 / (w[y < 0].sum() + 2))
        misses = w * (1 / (1 + np.exp(A * f + B)) - target) / w.sum()
        assert max(abs(misses.sum()), abs(misses @ f) / abs(f).max()) < 1e-7


@pytest.mark.parametrize("model", [SVC(probability=True), NuSVC(probability=True)], ids=repr)
def test_folds_solved_at_once_are_those_solved_in_turn(model, monkeypatch):
    X, y = blobs(90, classes=4, spread=0.6)
    at_once = clone(model).fit(X, y).predict_proba(X)
    monkeypatch.setattr("separatrix.engine.costs.TINY_ROWS", 0)
    assert_allclose(clone(model).fit(X, y).predict_proba(X), at_once, atol=1e-8)
