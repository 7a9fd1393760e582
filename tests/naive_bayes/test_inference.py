import csv
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.model_selection import StratifiedKFold, cross_val_score

from separatrix import NaiveBayes
from separatrix._batches import InPasses, merged
from separatrix.tables.convert import as_table


def shapes(rows, seed=0):
    """Columns named for the family that they should get, sorted by label."""
    rng = np.random.default_rng(seed)
    y = np.sort(rng.integers(3, size=rows))
    columns = {
        "gaussian": rng.normal(y, 1 + y),
        "gaussian far": 1.7e9 + rng.normal(1000 * y),
        "gaussian rounded": np.rint(rng.normal(100 + y, 30)),
        "bernoulli": rng.integers(2, size=rows),
        "bernoulli words": rng.choice(["yes", "no"], rows),
        "poisson": rng.poisson(0.5 + y / 2),
        "binned skewed": rng.lognormal(y, 2),
        "binned spike": rng.normal(50, 5, rows) * (rng.random(rows) < 0.3),
        "categorical": rng.choice(["a", "b", "c"], rows),
        "ignore serial": 1000 + 7 * np.arange(rows),
        "ignore id": np.sort(rng.choice(10**12, rows, replace=False)),
        "ignore key": [f"K{row}" for row in range(rows)],
        "ignore one": np.ones(rows),
        "ignore word": "same",
        "ignore empty": np.nan,
    }
    return pd.DataFrame(columns), y


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("rows", [500, 20_000])
def test_each_shape_gets_its_family(rows, seed):
    X, y = shapes(rows, seed)
    model = NaiveBayes().fit(X, y)
    assert [c if isinstance(c, str) else c[0] for c in model.columns_.values()] == [name.split()[0] for name in X]
    assert_allclose(NaiveBayes(model.columns_).fit(X, y).predict_proba(X), model.predict_proba(X), rtol=0)


@pytest.mark.parametrize("classes", [2, 10])
@pytest.mark.parametrize("rows", [30, 60, 200])
def test_chance_seldom_overturns_the_gaussian(rows, classes):
    X = np.random.default_rng(0).normal(size=(rows, 200))
    assert list(NaiveBayes().fit(X, np.arange(rows) % classes).columns_.values()).count("gaussian") >= 198


def test_ignored_columns_need_not_come_back():
    X, y = shapes(500)
    model = NaiveBayes().fit(X, y)
    assert_allclose(model.predict_proba(X.filter(regex="^(?!ignore)")), model.predict_proba(X), rtol=0)


def test_bins_are_cut_where_the_classes_change():
    x = np.repeat(np.arange(40), 100)
    _, edges = NaiveBayes({0: "binned"}).fit(x[:, np.newaxis], (x == 17) | (x > 30)).columns_[0]
    assert {16.5, 17.5, 30.5} <= set(edges)
    assert len(edges) < 12


def test_a_lone_sequence_is_a_measurement():
    X = np.arange(100)[:, np.newaxis]
    assert NaiveBayes().fit(X, X[:, 0] >= 50).score(X, X[:, 0] >= 50) > 0.9


def test_a_first_batch_does_not_write_off_a_constant_column():
    model = NaiveBayes().partial_fit([[5.0], [5.0]], [0, 0]).partial_fit([[9.0], [10.0]], [1, 1])
    assert model.predict([[5], [9]]).tolist() == [0, 1]


def fit_batches(model, batches):
    def total(measure, merge):
        return merged((measure(X, y, None) for X, y in batches() if len(y)), merge)

    example = as_table(next(X for X, y in batches() if len(y)))
    return model.fit(InPasses(example, SimpleNamespace(total=total)), None)


@pytest.mark.parametrize("order", [1, -1])
def test_a_stream_gives_the_model_of_one_fit(order):
    X, y = shapes(12_000)
    X.loc[:5000, "gaussian"] = np.nan
    X["late"] = np.where(np.arange(len(y)) < 11_000, X["bernoulli"], X["gaussian"])
    parts = np.split(np.arange(len(y)), [0, 1, 700, 4000, 9000])[::order]
    streamed, whole = fit_batches(NaiveBayes(), lambda: ((X.iloc[p], y[p]) for p in parts)), NaiveBayes().fit(X, y)
    assert streamed.columns_ == whole.columns_
    assert_allclose(streamed.predict_proba(X), whole.predict_proba(X), atol=1e-9)


def test_a_late_negative_value_decides_for_a_whole_sparse_stream():
    X, y = sparse.csr_array([[1.0, 2], [0, 3], [1, 0], [0, -4]]), np.array([0, 1, 0, 1])
    streamed = fit_batches(NaiveBayes(), lambda: [(X[:2], y[:2]), (X[2:], y[2:])])
    assert streamed.columns_ == NaiveBayes().fit(X, y).columns_ == {0: "bernoulli", 1: "gaussian"}


def test_memory_does_not_grow_with_a_stream_of_identifiers():
    def peak(count):
        def stream():
            for start in range(0, 5000 * count, 5000):
                rows = np.arange(start, start + 5000)
                yield {"key": [f"K{row}" for row in rows], "serial": rows, "x": np.sin(rows)}, rows % 2

        tracemalloc.start()
        fit_batches(NaiveBayes(), stream)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(2)
    assert peak(12) < 1.3 * peak(3)


def test_accuracy_on_raw_public_data(data):
    def table(name, target):
        frame = pd.read_csv(data / name)
        return frame.drop(columns=target), frame[target]

    def documents(name):
        frame = pd.read_csv(data / name, sep="\t", names=["label", "text"], quoting=csv.QUOTE_NONE)
        return frame[["text"]], frame["label"]

    def folded(X, y):
        return cross_val_score(NaiveBayes(), X, y, cv=StratifiedKFold(5, shuffle=True, random_state=0)).mean()

    assert NaiveBayes().fit(*table("adult_train.csv.gz", "income")).score(*table("adult_test.csv.gz", "income")) >= 0.83
    reuters = NaiveBayes().fit(*documents("reuters_r8_train.tsv.gz"))
    assert reuters.score(*documents("reuters_r8_test.tsv.gz")) >= 0.95
    assert folded(*table("spambase.csv.gz", "type")) >= 0.89
    assert folded(*documents("SMSSpamCollection.tsv")) >= 0.98
