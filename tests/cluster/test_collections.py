"""Dask frames and arrays give what the same rows give in memory. These need no cluster, so Dask runs them in place."""

import re
from itertools import pairwise
from pathlib import Path

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression

import separatrix
from separatrix import NaiveBayes, TableModel, load, save
from separatrix.naive_bayes import BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MultinomialNB
from separatrix.naive_bayes.statistics import Statistics
from separatrix.selection import compare, tune
from separatrix.svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM

CUTS = [0, 0, 3, 100, 100, 250, 599, 600]  # The first and the fourth partition are empty.
METHODS = [
    "predict",
    "predict_proba",
    "predict_log_proba",
    "predict_joint_log_proba",
    "decision_function",
    "score_samples",
]


@pytest.fixture(autouse=True)
def in_place():
    with dask.config.set(scheduler="synchronous"):
        yield


def frame_in(frame, cuts=CUTS):
    parts = [frame.iloc[start:stop] for start, stop in pairwise(cuts)]
    return dd.from_delayed([dask.delayed(part) for part in parts], meta=frame.iloc[:0], verify_meta=False)


def array_in(rows, cuts=CUTS):
    """Of unknown chunk sizes."""
    shape = (np.nan, *rows.shape[1:])
    parts = [dask.delayed(rows[start:stop]) for start, stop in pairwise(cuts)]
    chunks = [da.from_delayed(part, shape, meta=rows[:0]) for part in parts]
    return da.concatenate(chunks, allow_unknown_chunksizes=True)


def assert_same_bayes(spread, local, X):
    assert_array_equal(spread.classes_, local.classes_)
    assert getattr(spread, "columns_", None) == getattr(local, "columns_", None)
    assert_allclose(spread.predict_joint_log_proba(X), local.predict_joint_log_proba(X), rtol=1e-9, atol=1e-9)


@pytest.fixture(scope="module")
def orders():
    """Sorted by label. In most columns, some partition on its own would suggest another kind or family."""
    rng, row = np.random.default_rng(0), np.arange(600)
    code = row // 200
    words = np.array(["late", "parcel", "thanks", "broken", "again", "refund", "quick", "box"])
    frame = pd.DataFrame(
        {
            "serial": row,
            "size": np.where(row < 100, np.nan, 1e6 + rng.normal(code)),
            "price": rng.lognormal(code, 2),
            "visits": np.where(row < 3, 1, rng.poisson(1 + code)),
            "town": [f"town {each}" for each in row // 70],
            "note": [" ".join(rng.choice(words[c : c + 6], 1 if r < 100 else 6)) for r, c in enumerate(code)],
            "gift": [None if r < 3 else "yes" if r < 100 or rng.random() < 0.5 else "no" for r in row],
            "shelf": [str(r // 40) for r in row],
            "code": [str(r % 30) if r < 599 else "x" for r in row],
            "day": [f"{1 + r % 12:02}/03/2024" if r < 599 else "25/03/2024" for r in row],
            "when": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 99, 600) + 9 * code, "D"),
        }
    )
    return frame, pd.Series(np.array(["bad", "fair", "good"])[code], name="rating")


@pytest.fixture(scope="module")
def counts():
    y = np.repeat([5, 7, 9], 200)
    return np.random.default_rng(1).poisson((y[:, None] - 4) * np.linspace(0.1, 1, 6)).astype(np.float64), y


@pytest.mark.parametrize("labels", [frame_in, lambda y: frame_in(y, [0, 1, 2, 3, 4, 5, 6, 600]), lambda y: y.tolist()])
def test_a_frame_gives_the_model_of_one_machine_however_its_labels_are_cut(orders, labels):
    X, y = orders
    local = NaiveBayes().fit(X, y)
    assert {"ignore", "gaussian", "poisson", "categorical", "text", "bernoulli"} < set(local.columns_.values())
    spread = NaiveBayes().fit(frame_in(X), labels(y))
    assert_same_bayes(spread, local, X)
    assert spread._layout.schema == local._layout.schema
    assert isinstance(spread.sample(2)[0], pd.DataFrame)


def test_a_class_of_no_weight_leaves_even_if_it_fills_a_partition(orders):
    X, y = orders
    weights = np.random.default_rng(2).integers(0, 4, 600) * (y != "bad").to_numpy()
    spread = NaiveBayes().fit(frame_in(X), frame_in(y), da.from_array(weights, chunks=77))
    assert spread.classes_.tolist() == ["fair", "good"]
    assert_same_bayes(spread, NaiveBayes().fit(X, y, weights), X)


def test_each_partition_may_have_its_own_categories_and_types():
    parts = [
        pd.DataFrame({"c": pd.Categorical(["b", "a"]), "n": [1, 2], "s": [np.nan, np.nan], "y": [0, 1]}),
        pd.DataFrame({"c": pd.Categorical(["z", "b"]), "n": [2.5, None], "s": ["u", "v"], "y": [1, 0]}),
    ]
    with dask.config.set({"dataframe.convert-string": False}):
        frame = dd.from_delayed(list(map(dask.delayed, parts)), meta=parts[1].iloc[:0], verify_meta=False)
    whole = pd.concat(parts)
    local = NaiveBayes().fit(whole.drop(columns="y"), whole.y)
    assert_same_bayes(NaiveBayes().fit(frame.drop(columns="y"), frame.y), local, whole)


def test_digits_kept_as_strings_are_numbers_though_sorted_ones_start_with_few():
    X = pd.DataFrame({"n": ["1"] * 1500 + [str(n % 50) for n in range(1500)]})
    y = np.arange(3000) % 2
    local = NaiveBayes().fit(X, y)
    assert local._layout.schema.kinds == ("number",)
    assert_same_bayes(NaiveBayes().fit(dd.from_pandas(X, npartitions=4), y), local, X)


@pytest.mark.parametrize("kind", [NaiveBayes, GaussianNB, BernoulliNB, MultinomialNB, ComplementNB, CategoricalNB])
def test_every_naive_bayes_takes_arrays_and_frames(counts, kind, tmp_path):
    (X, y), weights = counts, np.linspace(0, 3, 600)
    X = np.where(np.arange(X.size).reshape(X.shape) % 17, X, np.nan)
    local = kind().fit(X, y, weights)
    assert_same_bayes(kind().fit(array_in(X), da.from_array(y, chunks=45), array_in(weights)), local, X)
    assert_same_bayes(kind().fit(da.from_array(X, chunks=(50, 4)), y, weights), local, X)
    assert_same_bayes(kind().fit(X, array_in(y), array_in(weights)), local, X)
    frame = pd.DataFrame(X, columns=list("abcdef"))
    save(kind().fit(frame_in(frame), y, 2.0), tmp_path / "m.spx")
    assert_same_bayes(load(tmp_path / "m.spx"), kind().fit(frame, y, 2.0), frame)
    assert load(tmp_path / "m.spx").feature_names_in_.tolist() == list("abcdef")


@pytest.mark.parametrize("kind", [NaiveBayes, BernoulliNB, MultinomialNB, ComplementNB])
def test_sparse_chunks(counts, kind):
    X, y = counts
    chunks = da.from_array(X, chunks=(128, 4)).map_blocks(sparse.csr_matrix)
    assert_same_bayes(kind().fit(chunks, y), kind().fit(sparse.csr_matrix(X), y), sparse.csr_matrix(X))


def test_one_negative_entry_in_the_last_chunk_rules_out_counts(counts):
    X, y = counts[0].copy(), counts[1]
    X[-1, 0] = -1
    spread = NaiveBayes().fit(da.from_array(X, chunks=(128, -1)).map_blocks(sparse.csr_matrix), y)
    assert "counts" not in spread.columns_.values()
    assert_same_bayes(spread, NaiveBayes().fit(sparse.csr_matrix(X), y), sparse.csr_matrix(X))


def test_statistics_merge_in_a_tree_after_one_reading_of_each_partition(counts, monkeypatch):
    read, sizes, merge = [], [], Statistics.merge
    monkeypatch.setattr(Statistics, "merge", lambda a, b: sizes.append(b.class_count.sum()) or merge(a, b))
    frame = dd.from_pandas(pd.DataFrame({"x": counts[0][:, 5], "y": counts[1]}), npartitions=20)
    frame = frame.map_partitions(lambda part: read.append(len(part)) or part, meta=frame._meta)
    GaussianNB().fit(frame[["x"]], frame.y)
    assert read == [30] * 20
    assert sorted(sizes) == [30] * 17 + [120, 240]


@pytest.mark.parametrize("inner", [NaiveBayes(), SVC()], ids=["bayes", "svm"])
def test_a_table_model_finds_its_target_in_a_frame(orders, inner):
    whole = orders[0].assign(rating=orders[1])
    spread, local = (TableModel(inner).fit(rows, "rating") for rows in (frame_in(whole), whole))
    assert spread.schema_ == local.schema_
    method = "decision_function" if isinstance(inner, SVC) else "predict_log_proba"
    assert_allclose(getattr(spread, method)(whole), getattr(local, method)(whole), rtol=1e-9, atol=1e-9)
    assert spread.score(frame_in(whole)) == spread.score(frame_in(whole), "rating") == local.score(whole)


@pytest.mark.parametrize(
    "model",
    [
        *(SVC(probability=True), SVC(decision_function_shape="ovo"), NuSVC(nu=0.3), SVR(), NuSVR(), OneClassSVM()),
        *(NaiveBayes(), GaussianNB(), BernoulliNB(), MultinomialNB(), ComplementNB(), CategoricalNB()),
        *(TableModel(inner) for inner in (SVC(), SVR(), OneClassSVM(), NaiveBayes(), LogisticRegression())),
    ],
    ids=lambda model: repr(model),
)
def test_every_answer_is_a_dask_array_of_the_right_type_and_shape(counts, model):
    X, y = counts[0].astype(np.float32), counts[1] + (np.arange(600) > 550)
    model.fit(array_in(X), da.from_array(y, chunks=99))
    for method in (getattr(model, name) for name in METHODS if hasattr(model, name)):
        expected, lazy = method(X), method(da.from_array(X, chunks=(250, 3)))
        assert (type(lazy), lazy.shape, lazy.dtype) == (da.Array, expected.shape, expected.dtype)
        assert_allclose(lazy.compute(), expected, rtol=1e-9, atol=1e-9)
        assert_allclose(method(array_in(X)).compute(), expected, rtol=1e-9, atol=1e-9)
    if not isinstance(getattr(model, "estimator", model), OneClassSVM):
        weights = np.linspace(0, 1, 600)
        assert model.score(array_in(X), array_in(y), weights) == pytest.approx(model.score(X, y, weights), rel=1e-9)


def test_predictions_are_lazy_hold_the_model_once_and_outlive_a_refit(counts):
    (X, y), read = counts, []
    model = SVC().fit(X, y == 5)
    expected = model.decision_function(X)
    rows = da.from_array(X, chunks=(60, -1)).map_blocks(lambda block: read.append(1) or block, meta=X[:0])
    lazy = model.decision_function(rows)
    assert not read
    assert sum("Parcel" in str(key) for key in lazy.dask) == 1
    model.fit(X[:, :2], y)
    assert_allclose(lazy.blocks[2].compute(), expected[120:180], atol=1e-9)
    assert len(read) == 1


def test_predictions_join_their_frame_as_a_column(counts, tmp_path):
    whole = pd.DataFrame(counts[0], columns=list("abcdef")).assign(y=np.array(["p", "q", "r"])[counts[1] % 3])
    dd.from_pandas(whole, npartitions=10).to_parquet(tmp_path)
    frame = dd.read_parquet(tmp_path)
    model = GaussianNB().fit(frame[["f"]], frame.y)
    joined = frame.assign(guess=model.predict(frame[["f"]])).compute()
    assert joined.guess.tolist() == model.predict(whole[["f"]]).tolist()


@pytest.mark.parametrize("step", [lambda f: f.sort_values("f"), lambda f: f.set_index("a"), lambda f: f.query("e > 1")])
def test_predictions_join_a_sorted_or_filtered_frame_once_it_is_persisted(counts, step):
    whole = pd.DataFrame(counts[0], columns=list("abcdef"))
    model = GaussianNB().fit(whole[["f"]], counts[1])
    frame = step(dd.from_pandas(whole, npartitions=3)).persist()
    frame["guess"] = model.predict(frame[["f"]])
    rows = frame[frame.guess == 9].compute()
    assert sorted(rows.f) == sorted(step(whole).loc[lambda kept: model.predict(kept[["f"]]) == 9, "f"])


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """Rows, their Parquet files, and a model of the columns a and b."""
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("parquet")
    whole = pd.DataFrame(rng.normal(size=(200, 4)), columns=list("abuv")).assign(k=rng.integers(0, 5, 200))
    dd.from_pandas(whole, npartitions=4).to_parquet(folder, write_index=False)
    return whole, folder, GaussianNB().fit(whole[["a", "b"]], np.where(whole.a + whole.b > 0, "up", "down"))


@pytest.mark.parametrize(
    "step",
    [
        lambda f: f.repartition(npartitions=2),
        lambda f: f.repartition(npartitions=7),
        lambda f: f[f.u > 0].reset_index(drop=True),
        lambda f: dd.concat([f, f]),
        lambda f: f.merge(pd.DataFrame({"k": range(4), "z": range(4)}), on="k"),
    ],
)
@pytest.mark.parametrize("from_files", [False, True])
def test_an_assigned_prediction_stays_with_its_rows_whatever_comes_before_and_after(stored, step, from_files):
    whole, folder, model = stored
    frame = step(dd.read_parquet(folder) if from_files else dd.from_pandas(whole, npartitions=4))
    expected = frame.compute().query("v > 0")
    frame["guess"] = model.predict(frame[["a", "b"]])
    frame["p"] = model.predict_proba(frame[["a", "b"]])[:, 1]
    rows = frame[frame.v > 0][["a", "b", "guess", "p"]].compute()
    assert rows.a.tolist() == expected.a.tolist()
    assert rows.guess.tolist() == model.predict(rows[["a", "b"]]).tolist()
    assert_allclose(rows.p, model.predict_proba(rows[["a", "b"]])[:, 1])


@pytest.mark.parametrize(
    "step",
    [
        lambda f: f.sort_values("k"),
        lambda f: f.set_index("k"),
        lambda f: f.shuffle("k"),
        lambda f: f.merge(f[["k", "u"]], on="k"),
    ],
)
def test_a_frame_whose_order_is_not_fixed_must_be_persisted(stored, step):
    whole, _, model = stored
    frame = step(dd.from_pandas(whole, npartitions=3))
    with pytest.raises(ValueError, match=r"wrong rows\. Call frame = frame\.persist\(\)"):
        model.predict(frame[["a", "b"]])
    frame = frame.persist()
    rows, labels = dask.compute(frame, model.predict(frame[["a", "b"]]))
    assert labels.tolist() == model.predict(rows[["a", "b"]]).tolist()


def test_a_frames_predictions_are_an_array_like_any_other(stored, tmp_path):
    whole, _, model = stored
    X = dd.from_pandas(whole[["a", "b"]], npartitions=3)
    lazy, expected = model.predict_proba(X), model.predict_proba(X.compute())
    assert isinstance(lazy, da.Array)
    assert_allclose((lazy * 2 + lazy).compute(), 3 * expected)
    assert_allclose(np.log(lazy)[:, 0].compute(), np.log(expected[:, 0]))
    assert_allclose(whole.assign(p=lazy[:, 1]).p, expected[:, 1])
    X.assign(guess=model.predict(X)).to_parquet(tmp_path)
    assert pd.read_parquet(tmp_path).guess.tolist() == model.predict(X.compute()).tolist()
    with pytest.raises(ValueError, match=r"pick one column"):
        X.assign(p=lazy)


def test_nullable_labels_keep_their_values(stored):
    whole, labels = stored[0], pd.Series(2**60 + stored[0].k % 2, dtype="Int64")
    X = dd.from_pandas(whole[["k"]] % 2, npartitions=3)
    for y in (labels, dd.from_pandas(labels, npartitions=2)):
        model = GaussianNB().fit(X, y)
        assert (model.classes_.tolist(), model.score(X, y)) == ([2**60, 2**60 + 1], 1)


def test_all_else_brings_the_rows_here(counts):
    X, y = counts
    rows, labels = array_in(X), array_in(y)
    assert_array_equal(SVC().fit(rows, labels).dual_coef_, SVC().fit(X, y).dual_coef_)
    assert_same_bayes(GaussianNB().partial_fit(rows, labels, [5, 7, 9]), GaussianNB().fit(X, y), X)
    assert len(NaiveBayes().partial_fit(rows, labels).explain(array_in(X, [0, 1, 2]))) == 2
    assert tune(GaussianNB(), rows, labels).best_score_ == tune(GaussianNB(), X, y).best_score_
    scores = [compare(*data, [GaussianNB()], curves=False).best.accuracy for data in ((rows, labels), counts)]
    assert scores[0] == scores[1]


@pytest.mark.parametrize("kind", [NaiveBayes, GaussianNB])
def test_faults_are_named_and_leave_the_model_as_it_was(counts, kind):
    X, y = counts
    with pytest.raises(NotFittedError):
        kind().predict(array_in(X))
    model, wrong = kind().fit(X, y), X.copy()
    wrong[101, 2] = np.inf
    with pytest.raises(ValueError, match=r"(?s)X\[1, 2\] holds infinity.*partition 4 "):
        model.fit(array_in(wrong), y)
    with pytest.raises(ValueError, match="X and y have inconsistent numbers of samples: 600 and 599"):
        model.fit(array_in(X), array_in(y, [*CUTS[:-1], 599]))
    with pytest.raises(ValueError, match="no rows"):
        model.fit(array_in(X, [0, 0]), array_in(y, [0, 0]))
    with pytest.raises(ValueError, match="every sample weight is zero"):
        model.fit(array_in(X), y, np.zeros(600))
    with pytest.raises(ValueError, match="target y is None"):
        model.fit(array_in(X), None)
    with pytest.raises(ValueError, match="give a Dask frame or array"):
        model.fit(dask.delayed(X), y)
    assert_same_bayes(model, kind().fit(X, y), X)


def test_no_module_imports_dask_as_it_loads():
    sources = Path(separatrix.__file__).parent.rglob("*.py")
    at_top_level = re.compile(r"^(from|import) (dask|distributed)\b", re.MULTILINE)
    assert not [path.name for path in sources if at_top_level.search(path.read_text(encoding="utf-8"))]
