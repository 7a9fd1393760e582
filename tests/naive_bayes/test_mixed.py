import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from separatrix import NaiveBayes, load, save
from separatrix.naive_bayes import GaussianNB, MultinomialNB


def assert_same(first, second, X):
    assert first.classes_.tolist() == second.classes_.tolist()
    assert_allclose(first.predict_joint_log_proba(X), second.predict_joint_log_proba(X), rtol=1e-8)


def test_every_kind_of_frame_gives_the_same_model(shop, families):
    X, y = shop()
    expected = NaiveBayes(families).fit(X, y).predict_proba(X)
    for frame in (pl.from_pandas(X), pa.Table.from_pandas(X)):
        model = NaiveBayes(families).fit(frame, y)
        assert_array_equal(model.predict_proba(frame), expected)
        assert type(model.sample(3)[0]) is type(frame)
    by_position = NaiveBayes(dict(enumerate(families.values()))).fit(X.to_numpy(), y)
    assert_allclose(by_position.predict_proba(X.to_numpy()), expected)
    shuffled = X[X.columns[::-1]].rename(columns=str.upper).assign(extra=1)
    assert_array_equal(NaiveBayes(families).fit(X, y).predict_proba(shuffled), expected)


def test_a_missing_cell_is_as_if_the_column_were_not_there(shop, families):
    X, y = shop()
    model = NaiveBayes(families).fit(X, y)
    for name in set(families) - {"apples", "pears"}:
        assert_same(model, NaiveBayes({**families, name: "ignore"}).fit(X, y), X.assign(**{name: None}))


def test_weights_are_repeats(shop):
    X, y = shop()
    weight = np.random.default_rng(0).integers(4, size=len(y))
    rows = np.repeat(np.arange(len(y)), weight)
    text = {"note": "text"}  # Sentences that repeat would be read as categories.
    assert_same(NaiveBayes(text).fit(X, y, weight), NaiveBayes(text).fit(X.iloc[rows], y[rows]), X)


def test_batches_and_merges_equal_one_fit_though_sorted_by_label(shop, families):
    X, y = shop()
    batched, parts = NaiveBayes(families), []
    for step, rows in enumerate(np.array_split(np.argsort(y)[::-1], 7)):
        batched.partial_fit(X.iloc[rows], y[rows])
        parts.append(NaiveBayes(families).fit(X.iloc[rows, :: (-1) ** step], y[rows]))
    for part in parts[1:]:
        parts[0].merge(part)
    for model in (batched, parts[0]):
        assert_same(model, NaiveBayes(families).fit(X, y), X)


def test_subtracting_a_fold_equals_fitting_without_it(shop, families):
    X, y = shop()
    X.loc[0, ["colour", "note"]], y[1] = ["mauve", "only here"], "z"
    whole = NaiveBayes(families).fit(X, y)
    rest = whole._with(whole._statistics.subtract(whole._count(X[:60], y[:60])), alpha=0.3)
    assert_same(rest, NaiveBayes(families, alpha=0.3).fit(X[60:], y[60:]), X)
    assert_same(whole, NaiveBayes(families).fit(X, y), X)


@pytest.mark.parametrize("variance", ["per_class", "pooled"])
@pytest.mark.parametrize("classes", [1, 2, 5])
def test_the_logistic_form_and_the_explanation_reproduce_the_prediction(shop, families, classes, variance):
    model = NaiveBayes(families, variance=variance).fit(*shop(classes=classes))
    X = shop(rows=40, classes=5, seed=1)[0]
    X.loc[0, ["colour", "note", "member"]] = ["mauve", "unheard words", 2]
    form, explanations = model.to_logistic(), model.explain(X)
    assert_allclose(form.predict_proba(X), model.predict_proba(X), rtol=0, atol=1e-12)
    assert ("height^2" in form.weights) == (variance == "per_class")
    assert all(f"{name} is missing" in form.weights for name in X)
    assert_allclose([e.joint_log_proba for e in explanations], model.predict_joint_log_proba(X))
    assert [e.prediction for e in explanations] == model.predict(X).tolist()
    skipped = {item.column: item.value for item in explanations[0].evidence if item.skipped == "unseen"}
    assert skipped == {"member": 2, "colour": "mauve", "note": "unheard words"}


def test_the_named_weights_work_by_hand(shop, families):
    X, y = shop(classes=2)
    model = NaiveBayes({**families, "apples": "ignore", "pears": "ignore"}).fit(X, y)
    form = model.to_logistic()
    height = 1e6 + 2 - form.centers["height"]
    terms = {"height": height, "height^2": height**2, "member is missing": 1, "colour=red": 1, "visits": 3}
    terms |= {"spend in [2, 8)": 1, "note:good": 2}
    logit = form.intercept + sum(form.weights[name] * value for name, value in terms.items())
    row = dict(zip(X, [1e6 + 2, None, "red", 3, 2.5, "good good", 0, 0], strict=True))
    assert model.predict_proba([row])[0, 1] == pytest.approx(1 / (1 + np.exp(-logit)), abs=1e-12)


def test_the_logistic_form_holds_when_classes_never_vary():
    X, y = np.array([[1e6], [1e6], [1e6 + 5], [1e6 + 5], [1e6 - 3], [1e6 + 9]]), [0, 0, 1, 1, 2, 2]
    model, near = NaiveBayes().fit(X, y), np.vstack([X + step for step in (0, 0.01, 0.015, 0.02)])
    assert_allclose(model.to_logistic().predict_proba(near), model.predict_proba(near), rtol=0, atol=1e-9)


def test_samples_teach_the_same_model(shop, families):
    X, y = shop(rows=2000)
    model = NaiveBayes(families).fit(X, y)
    drawn, labels = model.sample(20_000, random_state=0)
    assert list(drawn) == list(X)
    assert np.abs(NaiveBayes(families).fit(drawn, labels).predict_proba(X) - model.predict_proba(X)).mean() < 0.01
    assert model.sample(5, 1)[0].equals(model.sample(5, 1)[0])


def test_sparse_input_is_counts_unless_it_has_negative_values():
    rng = np.random.default_rng(0)
    X, y = rng.poisson(0.5, (200, 6)), rng.integers(3, size=200)
    model = NaiveBayes().fit(sparse.coo_array(X), y)
    assert_same(model, MultinomialNB().fit(X, y), X)
    assert model.sample(4)[0].shape == (4, 6)
    assert_same(NaiveBayes().fit(sparse.csr_array(-X), y), NaiveBayes().fit(-X, y), sparse.csr_array(-X))


def test_saving_and_pickling(shop, families, tmp_path):
    X, y = shop()
    model = NaiveBayes({**families, "spend": ("binned", range(3)), "pears": "ignore"}, priors=(0.2, 0.3, 0.5)).fit(X, y)
    save(model, tmp_path / "model.spx")
    for copy in (load(tmp_path / "model.spx"), pickle.loads(pickle.dumps(model))):
        assert copy.columns_ == model.columns_
        assert_array_equal(copy.predict_proba(X), model.predict_proba(X))
        assert copy.partial_fit(X, y).class_count_.sum() == 2 * len(y)


def test_inconsistent_state_is_refused(shop, families):
    model = NaiveBayes(families).fit(*shop())
    for position, saved in enumerate(model._state()["families"]):
        for name in (name for name, value in saved.items() if isinstance(value, np.ndarray)):
            state = model._state()
            state["families"][position][name] = saved[name][..., :-1]
            with pytest.raises(ValueError, match="not consistent"):
                NaiveBayes._from_state(state)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"columns": {"hieght": "gaussian"}}, "Did you mean 'height'"),
        ({"columns": {99: "gaussian"}}, "index 99"),
        ({"columns": {"height": "normal"}}, "Unknown family 'normal'"),
        ({"columns": {"height": "gaussian", 0: "binned"}}, "twice"),
        ({"columns": {"height": ("binned", [2, 1])}}, "rising"),
        ({"columns": {"colour": "gaussian"}}, "'colour' holds words"),
        ({"columns": {"colour": "binned"}}, "'colour' holds words"),
        ({"priors": [0.5, 0.4, 0.3]}, "should be 1, not 1.2"),
        ({"priors": [0.5, 0.5]}, "2 for 3 classes"),
        ({"priors": {"a": 1}}, "one for each of"),
        ({"alpha": -1}, "alpha=-1"),
        ({"alpha": {"red": np.nan}}, r"alpha\['red'\]"),
        ({"variance": "tied"}, "pooled"),
    ],
)
def test_bad_parameters_leave_the_model_as_it_was(shop, parameters, message):
    X, y = shop()
    model = NaiveBayes().fit(X, y)
    before = model.predict_proba(X)
    with pytest.raises(ValueError, match=message):
        model.set_params(**parameters).fit(X[:100], y[:100])
    assert_array_equal(model.predict_proba(X), before)


def test_bad_batches_and_merges_leave_the_model_as_it_was(shop, families):
    X, y = shop()
    model = NaiveBayes(families).fit(X, y)
    attempts = {
        "row 1, column 'pears' is -1": lambda: model.partial_fit(X.assign(pears=-1), y),
        "column 'visits' is -1": lambda: model.predict(X.assign(visits=-1)),
        "mix text and numbers": lambda: model.partial_fit(X, np.zeros(len(y))),
        "NaN or None in row 1": lambda: model.partial_fit(X[:2], ["a", None]),
        "poisson in one": lambda: model.merge(NaiveBayes({**families, "visits": "gaussian"}).fit(X, y)),
        "other bin edges": lambda: model.merge(NaiveBayes({**families, "spend": "binned"}).fit(X, y)),
        "only one model has column 'z'": lambda: model.merge(NaiveBayes(families).fit(X.assign(z=1), y)),
        "alpha": lambda: model.merge(NaiveBayes(families, alpha=2).fit(X, y)),
        "GaussianNB": lambda: model.merge(GaussianNB()),
        "not fitted": lambda: model.merge(NaiveBayes()),
    }
    for message, attempt in attempts.items():
        with pytest.raises(ValueError, match=message):
            attempt()
    assert_same(model, NaiveBayes(families).fit(X, y), X)


def test_a_column_that_only_began_with_zeros_and_ones_is_not_flattened():
    model = NaiveBayes().partial_fit(pd.DataFrame({"age": [0, 1]}), [0, 1])
    with pytest.raises(ValueError, match="'age' is 40"):
        model.partial_fit(pd.DataFrame({"age": [40]}), [1])


@pytest.mark.parametrize("rows", [12, 300, 3000])
def test_weights_choose_the_families_that_repeated_rows_do(rows):
    rng = np.random.default_rng(0)
    y, weights, serial = np.arange(rows) * 2 // rows, rng.integers(4, size=rows), np.arange(rows)
    X = pd.DataFrame({"id": serial, "row": serial, "name": [f"N{k}" for k in serial], "x": rng.lognormal(y, 2)})
    weighted = NaiveBayes().fit(X, y, sample_weight=weights)
    repeated = NaiveBayes().fit(X.loc[X.index.repeat(weights)], y.repeat(weights))
    assert weighted.columns_ == repeated.columns_
    assert_same(weighted, repeated, X)
    assert weighted.explain(X[:1].assign(id=rows))[0].evidence[0].skipped == "unseen"


def test_small_weights_do_not_make_a_category_look_like_an_identifier():
    X, y = {"colour": list("abcd") * 25, "id": range(100)}, np.arange(100) % 2
    assert NaiveBayes().fit(X, y, sample_weight=0.01).columns_ == {"colour": "categorical", "id": "ignore"}


def test_logistic_weights_follow_the_columns():
    X = {"z": [1, 0, 0, 1], "size": [1.5, 2, 3, 5], "sky": list("ccrr"), "a": [0, 0, 0, 1]}
    terms = ["z", "size", "size^2", "sky=c", "sky=r", "a", *(f"{name} is missing" for name in X)]
    assert list(NaiveBayes().fit(X, [0, 0, 1, 1]).to_logistic().weights) == terms
