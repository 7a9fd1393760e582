"""LinearSVC and LinearSVR stand wherever scikit-learn's do, and work with the rest of separatrix."""

import inspect
import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from problems import blobs
from scipy import sparse
from sklearn import svm
from sklearn.feature_selection import SelectFromModel
from sklearn.model_selection import KFold
from sklearn.utils.estimator_checks import parametrize_with_checks

from separatrix import TableModel, load, read_table, save
from separatrix._progress import watching
from separatrix.selection import tune
from separatrix.svm import LinearSVC, LinearSVR, l1_min_c

X, Y = blobs(90, 4, 3)


@parametrize_with_checks([LinearSVC(), LinearSVC(multi_class="crammer_singer"), LinearSVR()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("ours", [LinearSVC, LinearSVR, l1_min_c])
def test_the_parameters_and_their_defaults_are_scikit_learns(ours):
    given, theirs = (inspect.signature(each).parameters for each in (ours, getattr(svm, ours.__name__)))
    assert {name: (each.kind, each.default) for name, each in given.items() if name != "n_jobs"} == {
        name: (each.kind, each.default) for name, each in theirs.items()
    }


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (LinearSVC("l1", "hinge"), "penalty='l1', loss='hinge', dual='auto'.*needs loss='squared_hinge'"),
        (LinearSVC("l1", dual=True), "no dual solver; use dual='auto'"),
        (LinearSVC(loss="hinge", dual=False), "use dual='auto', or loss='squared_hinge'"),
        (LinearSVR(dual=False), "loss='squared_epsilon_insensitive'"),
        (LinearSVC(loss="log"), "'hinge' or 'squared_hinge'"),
        (LinearSVC(dual="yes"), "True, False or 'auto'"),
        (LinearSVC(C=np.inf), "finite"),
        (LinearSVC(intercept_scaling=0), "positive"),
        (LinearSVR(epsilon=-1), "not negative"),
        (LinearSVR(n_jobs=0), "n_jobs=0"),
    ],
)
def test_parameters_without_a_meaning_are_refused(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, Y)


@pytest.mark.parametrize("model", [LinearSVC(), LinearSVC("l1"), LinearSVR()], ids=repr)
@pytest.mark.parametrize("columns", [4, 2400])
def test_a_fit_that_overflows_says_so_and_keeps_the_earlier_model(model, columns):
    before = model.fit(X, Y).coef_
    with pytest.raises(ValueError, match=r"overflow.*Scale the columns"):
        model.fit(np.tile(X, columns // 4) * 1e200, Y)
    assert model.coef_ is before
    assert model.n_features_in_ == 4


def test_ctrl_c_ends_every_thread_and_keeps_the_earlier_model():
    model, reports = LinearSVC(loss="hinge", n_jobs=2).fit(X, Y), []
    before = model.coef_

    def interrupt(progress):
        reports.append(progress)
        if len(reports) == 1:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    rows, labels = blobs(30_000, 10, 200, spread=3)
    with watching(interrupt), pytest.raises(KeyboardInterrupt):
        model.fit(100 * rows, labels)
    assert model.coef_ is before
    assert reports[-1].solved < 100


def test_a_small_fit_needs_no_numba():
    code = (
        "import sys, numpy; from separatrix.svm import LinearSVC; X = numpy.eye(300);"
        "[LinearSVC(each).fit(X, X[0]).predict(X) for each in ('l1', 'l2')]; print('numba' in sys.modules)"
    )
    environment = os.environ | {"SEPARATRIX_COMPILE": "auto"}
    assert subprocess.check_output([sys.executable, "-c", code], text=True, env=environment).strip() == "False"


def test_tune_and_table_model_take_them(examples):
    penguins = read_table(examples / "penguins.csv")[np.arange(0, 344, 2)]
    for estimator, target in ((LinearSVC("l1"), "species"), (LinearSVR(), "body_mass_g")):
        found = tune(TableModel(estimator), penguins, target, cv=KFold(2, shuffle=True, random_state=0))
        assert found.best_score_ > 0.8
        (why,) = found.best_estimator_.explain(penguins[:1])
        assert why.prediction == pytest.approx(found.best_estimator_.predict(penguins[:1])[0])
        assert why.intercept + sum(why.column_shares.values()) == pytest.approx(why.decision)
        assert "raining row" not in why._repr_html_()


def test_a_class_of_no_weight_leaves_the_model():
    model = LinearSVC().fit(X, Y, sample_weight=Y != 1)
    assert model.classes_.tolist() == [0, 2]
    assert_array_equal(model.coef_, LinearSVC().fit(X[Y != 1], Y[Y != 1]).coef_)


def test_sparse_coefficients_predict_the_same():
    model = LinearSVC("l1", C=0.02).fit(X, Y)
    coef, values = model.coef_, model.decision_function(X)
    assert 0 < model.sparsify().coef_.nnz < coef.size
    for rows in (X, sparse.csr_array(X)):
        assert_allclose(model.decision_function(rows), values, atol=1e-12)
    assert_array_equal(model.densify().coef_, coef)
    assert_array_equal(SelectFromModel(model).fit(X, Y).get_support(), coef.any(axis=0))


def test_coefficients_may_be_set_by_hand():
    model = LinearSVC()
    model.coef_, model.intercept_, model.classes_ = np.array([[1.0, -1.0]]), np.array([0.5]), np.array(["no", "yes"])
    assert model.predict([[0, 0], [0, 1]]).tolist() == ["yes", "no"]


@pytest.mark.parametrize("classes", [2, 3, None])
@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_array])
def test_an_explanation_adds_up_to_the_lead_over_the_closest_rival(classes, stored):
    model = LinearSVR().fit(X, Y) if classes is None else LinearSVC().fit(X, Y % classes).sparsify()
    explanations = model.explain(stored(X[:9]))
    values = model.predict(X[:9]) if classes is None else model.decision_function(X[:9])
    leads = values if classes is None else np.abs(values) if classes == 2 else np.diff(np.sort(values))[:, -1]
    assert_allclose([each.prediction for each in explanations], model.predict(X[:9]))
    assert_allclose([each.decision for each in explanations], leads)
    assert_allclose([each.intercept + each.shares.sum() for each in explanations], leads)


@pytest.mark.parametrize("model", [LinearSVC(fit_intercept=False), LinearSVC("l1"), LinearSVR()], ids=repr)
def test_a_saved_model_comes_back_whole(model, tmp_path):
    frame = pd.DataFrame(X, columns=list("abcd"))
    model.set_params(random_state=np.random.RandomState(0)).fit(frame, Y)
    save(model.sparsify() if getattr(model, "penalty", "") == "l1" else model, tmp_path / "model.spx")
    loaded = load(tmp_path / "model.spx")
    assert vars(loaded).keys() == vars(model).keys()
    assert (type(loaded.coef_), loaded.certificate_) == (type(model.coef_), model.certificate_)
    assert_array_equal(loaded.predict(frame), model.predict(frame))


@pytest.mark.parametrize(
    "damage", [{"coef": np.ones((2, 4))}, {"intercept": np.ones(2)}, {"coef": np.full((3, 4), np.nan)}], ids=str
)
def test_a_saved_model_whose_parts_do_not_match_is_refused(damage):
    with pytest.raises(ValueError, match=r"do not match|broadcast"):
        LinearSVC._from_state(LinearSVC().fit(X, Y)._state() | damage)
