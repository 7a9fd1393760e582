"""Limits, threads, warm starts, progress, interruption and bad input."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from problems import blobs, checkerboard
from reference import violation
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from separatrix import SVC
from separatrix._progress import watching


@pytest.mark.parametrize(("limit", "stop"), [({"max_iter": 700}, "max_iter"), ({"max_time": 1e-9}, "max_time")])
def test_a_limit_stops_the_fit_with_a_true_certificate(limit, stop):
    X, y = checkerboard(8000)
    with pytest.warns(ConvergenceWarning, match=f"raise {stop}") as caught:
        model = SVC(C=10, gamma=4, **limit).fit(X, y)
    assert caught[0].filename == __file__
    assert (model.certificate_.stop, model.fit_status_) == (stop, 1)
    assert 1 <= model.certificate_.violation / violation(model, X, y) <= 1.1  # An upper bound, and a close one.
    assert model.n_iter_[0] <= limit.get("max_iter", np.inf)


def test_max_time_stops_the_batches_of_many_small_pairs():
    X, y = np.random.default_rng(0).normal(size=(600, 4)) * [1, 10, 100, 1000], np.arange(600) % 15
    with pytest.warns(ConvergenceWarning, match="raise max_time"):
        model = SVC(kernel="linear", max_time=1e-9).fit(X, y)
    assert model.n_iter_.max() < 1000
    assert model.certificate_.violation == pytest.approx(violation(model, X, y), rel=1e-6)


@pytest.mark.parametrize("rows", [100, 4500])
def test_an_unreachable_tolerance_ends_for_want_of_precision(rows):
    with pytest.warns(ConvergenceWarning, match="precision"):
        model = SVC(tol=1e-30).fit(*blobs(rows))
    assert model.certificate_.stop == "precision"
    assert model.certificate_.violation < 1e-10


@pytest.mark.parametrize(("rows", "columns", "classes"), [(8000, 5, 2), (4500, 120, 2), (2000, 200, 2), (4000, 20, 5)])
def test_the_same_call_gives_the_same_bits_and_other_threads_agree(rows, columns, classes):
    X, y = blobs(rows, columns, classes)
    first, second, alone = (SVC(n_jobs=jobs, decision_function_shape="ovo").fit(X, y) for jobs in (2, 2, 1))
    assert_array_equal(first.dual_coef_, second.dual_coef_)
    assert_array_equal(first.intercept_, second.intercept_)
    assert_allclose(first.decision_function(X), alone.decision_function(X), atol=1e-2)


def test_a_warm_start_resumes_and_survives_any_change():
    X, y = blobs(2400, classes=3)
    model = SVC(warm_start=True).fit(X, y)
    cold = model.n_iter_.sum()
    assert model.fit(X, y).n_iter_.sum() < cold / 20
    for C, rows, labels in [(0.3, X, y), (5, X, y), (5, X[:900], y[:900]), (1, X[::-1], y[::-1] % 2)]:
        assert violation(model.set_params(C=C).fit(rows, labels), rows, labels) <= model.tol


def test_progress_rises_to_one_and_verbose_prints_it(capsys):
    reports = []
    with watching(reports.append):
        SVC(verbose=True).fit(*blobs(300, classes=3))
    assert (reports[-1].fraction, reports[-1].solved, reports[-1].problems) == (1, 3, 3)
    assert 0 < reports[-1].violation <= 1e-3
    captured = capsys.readouterr()
    assert "100%" in captured.err
    assert "converged" in captured.err
    assert not captured.out


@pytest.mark.parametrize("classes", [2, 3])
def test_ctrl_c_ends_every_thread_and_keeps_the_earlier_model(classes):
    pytest.importorskip("polars")  # Its signal handler makes waits on locks resume after Ctrl-C.
    model = SVC(C=100, n_jobs=2, max_time=60).fit(*blobs(1500))
    before, sent = model.dual_coef_.copy(), []

    def interrupt(progress):
        if not sent:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        sent.append(progress)

    with watching(interrupt), pytest.raises(KeyboardInterrupt):
        model.fit(*blobs(200_000, 10, classes, spread=3))
    assert_array_equal(model.dual_coef_, before)
    model.fit(*blobs(1500, classes=3))  # It needs the same threads, so it would wait for any that went on.
    time.sleep(0.3)
    assert len(sent) <= 2


def fitted_support(seed):
    return SVC(n_jobs=2).fit(*blobs(3000, classes=3, seed=seed)).support_.size


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_gets_threads_of_its_own():
    expected, context = fitted_support(0), multiprocessing.get_context("fork")
    child = context.Process(target=lambda: os._exit(int(fitted_support(0) != expected)), daemon=True)
    child.start()
    child.join(120)
    assert child.exitcode == 0


X, Y = blobs(20, 3)


def spoiled(value):
    rows = X.copy()
    rows[7, 2] = value
    return rows


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((spoiled(np.nan), Y), "NaN in row 7 .* column 2"),
        ((sparse.csr_array(spoiled(np.inf)), Y), "infinity in row 7 .* column 2"),
        ((X, np.ones(20)), r"got 1 class: \[1.0\]"),
        ((X[:0], Y[:0]), "0 sample"),
        (([["red"]] * 20, Y), r"'red'.*TableModel\(SVC\(\)\)"),
        ((X, Y[:5]), "samples: 20 and 5"),
        ((X, X[:, 0]), "continuous"),
        ((X, [None, *"ab" * 9, "a"]), "None in row 0"),
        ((X, Y, -np.ones(20)), r"sample_weight\[0\] is -1"),
        ((X, Y, np.ones(3)), r"shape \(3,\)"),
        ((X, Y, Y), "1 class: .* with any weight"),
        ((X * 1e200, Y), "Scale the columns"),
    ],
)
def test_bad_data_is_named_and_leaves_the_model_whole(arguments, message):
    model = SVC().fit(X[:, :2], Y)
    before = model.decision_function(X[:, :2])
    with pytest.raises(ValueError, match=message):
        model.fit(*arguments)
    assert_array_equal(model.decision_function(X[:, :2]), before)


@pytest.mark.parametrize("kernel", ["poly", "linear"])
def test_overflow_is_an_error(kernel):
    with pytest.raises(ValueError, match="overflow"):
        SVC(kernel=kernel, gamma=1).fit(X * 1e200, Y)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("C", 0), ("C", np.nan), ("C", "1"), ("gamma", -1), ("gamma", "fast"), ("kernel", "rfb"), ("degree", 2.5)],
        *[("tol", 0), ("cache_size", -1), ("n_jobs", 0), ("max_time", -1), ("max_iter", -2), ("device", "tpu")],
        *[("class_weight", {0: -1}), ("decision_function_shape", "all"), ("shrinking", "yes")],
    ],
)
def test_a_bad_parameter_is_named_with_its_value(name, value):
    with pytest.raises(ValueError, match=f"{name}=") as caught:
        SVC(**{name: value}).fit(X, Y)
    assert repr(value) in str(caught.value)


def test_a_wrong_width_is_named():
    with pytest.raises(ValueError, match=r"2 features.*3 features"):
        SVC().fit(X, Y).predict(X[:, :2])


def test_a_fit_may_outlive_the_main_thread():
    script = """
import threading, numpy as np
from separatrix import SVC
X, y = np.random.default_rng(0).normal(size=(1500, 8)), np.arange(1500) % 3
fit = lambda: print(SVC(n_jobs=2).fit(X, y).certificate_.stop)
fit()
threading.Thread(target=lambda: (threading.main_thread().join(), fit())).start()
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["converged"] * 2
