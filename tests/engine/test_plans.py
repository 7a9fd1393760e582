"""Which route a fit takes, and that every route leads to the same optimum."""

import math
import re
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from problems import blobs, mostly_zeros, pixels
from reference import violation
from sklearn.base import clone

from separatrix.engine.plan import forcing
from separatrix.svm import SVC, SVR, NuSVC


def unscaled(rows):
    X, y = blobs(rows, 5, spread=2)
    return X * [1e-2, 1, 1e2, 1e3, 1e4], y


def overlapping(rows):
    y = np.arange(rows) % 2
    return np.random.default_rng(0).normal(size=(rows, 2)) + np.outer(y, [2, 0]), y


ROUTES = {
    "small": (SVC(), blobs(300), {"descent": "batched", "polish": True, "precision": np.float64}),
    "tiny": (SVC(), blobs(200), {"values": "dense differences", "kernel_rows": "stored", "polish": True}),
    "narrow classes": (SVC(), blobs(2400, classes=6), {"descent": "batched", "kernel_rows": "on demand"}),
    "tiny classes": (SVC(), blobs(2000, classes=50), {"descent": "batched", "kernel_rows": "stored"}),
    "wide classes": (NuSVC(), blobs(2000, 90, 5), {"descent": "batched", "kernel_rows": "stored"}),
    "one block": (SVC(), blobs(3000), {"kernel_rows": "on demand", "precision": np.float32, "polish": False}),
    "narrow": (SVR(), blobs(2200), {"descent": "working sets", "kernel_rows": "recomputed"}),
    "wide": (SVC(), blobs(4200, 70), {"kernel_rows": "cached", "values": "dense products"}),
    "no room": (SVC(cache_size=1), blobs(4200, 70), {"kernel_rows": "recomputed"}),
    "pixels": (SVC(), pixels(300), {"values": "(integer|dense) products"}),
    "text": (SVC(), mostly_zeros(300), {"values": "sparse products"}),
    "local": (SVC(gamma=9), blobs(4200, 3), {"values": ".* between near rows"}),
    "far apart": (SVC(gamma=1), unscaled(300), {"values": "dense differences"}),
    "linear": (SVC(kernel="linear"), blobs(2100), {"start": "coordinate descent"}),
    "unscaled linear": (SVC(kernel="linear"), unscaled(900), {"start": "interior point"}),
    "thin margin": (SVC(C=math.inf, gamma=1.5), overlapping(200), {"start": "nearest points"}),
}


@pytest.mark.parametrize("route", ROUTES)
def test_the_plan_follows_the_data_and_a_step_limit_does_not_change_it(route, plans):
    model, (X, y), expected = ROUTES[route]
    unlimited, first = clone(model).fit(X, y), plans.copy()
    assert any(all(_matches(getattr(plan, name), value) for name, value in expected.items()) for plan in first), first
    plans.clear()
    limited = clone(model).set_params(max_iter=5_000_000).fit(X, y)
    assert set(plans) == set(first)
    assert (limited.intercept_ == unlimited.intercept_).all()


def _matches(found, expected):
    return re.fullmatch(expected, found) if isinstance(expected, str) else found == expected


@pytest.mark.parametrize("precision", [np.float32, np.float64])
@pytest.mark.parametrize("kernel_rows", ["on demand", "cached", "recomputed"])
def test_a_forced_route_is_taken_and_reaches_the_optimum(kernel_rows, precision, plans):
    X, y = blobs(2100, 8, classes=3)
    with forcing(descent="working sets", kernel_rows=kernel_rows, precision=precision):
        model = SVC(C=3).fit(X, y)
    assert {(plan.descent, plan.kernel_rows, plan.precision) for plan in plans} == {
        ("working sets", kernel_rows, precision)
    }
    assert violation(model, X, y) <= model.certificate_.violation + 1e-10 <= model.tol


def test_a_problem_that_a_batch_finds_slow_goes_on_by_the_general_route(plans, monkeypatch):
    X, y = blobs(400, classes=4)
    expected = SVC().fit(X, y)
    plans.clear()
    monkeypatch.setattr("separatrix.engine.costs.BATCH_STEPS", 20)
    assert_allclose(SVC().fit(X, y).decision_function(X), expected.decision_function(X), atol=1e-9)
    assert [plan.descent for plan in plans] == ["batched", "working sets"]


def test_verbose_prints_each_plan_once(plans, capsys):
    SVC(verbose=True).fit(*blobs(2400, classes=6))
    assert capsys.readouterr().err.count(f"plan: {plans[0]}\n") == 1 < len(plans)


def test_a_block_too_wide_for_smos_tags_is_refused_rather_than_misread(plans):
    with forcing(kernel_rows="on demand"), pytest.raises(AssertionError, match="tell so many variables apart"):
        SVC().fit(*blobs(4200, 2))


@pytest.mark.skipif(sys.platform != "linux", reason="it reads Linux's peak memory")
def test_a_thousand_tiny_classes_stay_within_the_memory_bound():
    script = """
import numpy as np
from separatrix import SVC
X, y = np.random.default_rng(0).normal(size=(2000, 10)), np.arange(2000) % 1000
assert SVC(cache_size=50, n_jobs=2).fit(X, y).predict(X[:70]).shape == (70,)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    for _ in range(2):  # The first run may have to compile, which the bound leaves out.
        megabytes = int(subprocess.check_output([sys.executable, "-W", "ignore", "-c", script])) / 1024
        if megabytes <= 50 + 400:
            break
    assert megabytes <= 50 + 400
