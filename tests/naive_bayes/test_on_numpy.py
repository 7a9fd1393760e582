"""Small jobs run on NumPy, and get the compiled loops' answers."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from separatrix import NaiveBayes, compiling
from separatrix.naive_bayes import BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MultinomialNB, cells

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore:Every class is vetoed")


def assert_paths_agree(model, X, y, weights, new):
    answers = []
    for when in ("never", "always"):
        with compiling(when):
            model.fit(X, y, sample_weight=weights)
            answers.append([model.predict_joint_log_proba(new), model.predict_log_proba(new), model.predict_proba(new)])
    for plain, compiled in zip(*answers, strict=True):
        assert_allclose(plain, compiled, rtol=1e-9, atol=1e-9)


def weights_for(y):
    return np.random.default_rng(1).choice([0, 0.3, 1, 7], len(y))


@pytest.mark.parametrize("chunk_cells", [2**17, 200])
@pytest.mark.parametrize("alpha", [0, 1])
def test_every_family(shop, families, alpha, chunk_cells, monkeypatch):
    monkeypatch.setattr(cells, "CHUNK_CELLS", chunk_cells)
    X, y = shop(rows=600, classes=5)
    assert_paths_agree(NaiveBayes(families, alpha=alpha), X, y, weights_for(y), shop(seed=1, classes=7)[0])


def test_the_same_families_and_bins_are_chosen(shop):
    X, y = shop(rows=3000)
    assert_paths_agree(NaiveBayes(), X, y, weights_for(y), shop(seed=1)[0])


READ_SPARSE = [BernoulliNB(), BernoulliNB(alpha=0, binarize=1), MultinomialNB(alpha=0), ComplementNB()]


@pytest.mark.parametrize(
    ("model", "form"), [*product(READ_SPARSE, [np.asarray, sparse.csr_array]), (CategoricalNB(alpha=0), np.asarray)]
)
def test_counts_with_vetoes_unseen_values_and_missing_cells(model, form):
    rng = np.random.default_rng(0)
    X, new = (np.where(rng.random((60, 9)) < 0.1, np.nan, rng.poisson(rate, (60, 9))) for rate in (0.2, 0.5))
    y = np.arange(60) % 6
    assert_paths_agree(model, form(X), y, weights_for(y), form(new))


def test_far_origins_constant_columns_and_absurd_rows():
    rng = np.random.default_rng(0)
    y = np.arange(90) % 3
    X = np.c_[1e9 + rng.normal(y), np.full(90, 0.1), y / 3, np.where(y, rng.normal(size=90) * 1e-90, np.nan)]
    model = GaussianNB()
    assert_paths_agree(model, X, y, weights_for(y), np.r_[X, [[1e200, 0, 0, 0]]])
    with compiling("never"):
        assert_array_equal(model.fit(X, y, weights_for(y)).theta_[:, 1], 0.1)
