import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import PredefinedSplit
from sklearn.utils.estimator_checks import check_estimator

from separatrix import SVC, NaiveBayes, TableModel, load, read_table, save
from separatrix.models import CostSensitive
from separatrix.naive_bayes import GaussianNB
from separatrix.selection import tune


def risks(rows, seed):
    """Rows, their labels, and each one's true chance of "left". One column repeats, which misleads Naive Bayes."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 2))
    chance = 1 / (1 + np.exp(2 - 1.5 * X[:, 0]))
    return X[:, [0, 0, 0, 1]], np.where(random.random(rows) < chance, "left", "stayed"), chance


@pytest.mark.parametrize("estimator", [GaussianNB(), SVC(kernel="linear", class_weight="balanced")], ids=repr)
def test_it_comes_near_the_least_possible_cost_with_true_probabilities(estimator):
    (X, y, _), (new, _, chance) = risks(600, 0), risks(3000, 1)
    model = CostSensitive(estimator, {"left": 5}).fit(X, y)
    expected = np.where(model.predict(new) == "left", 1 - chance, 5 * chance).mean()
    assert expected < 1.03 * np.minimum(1 - chance, 5 * chance).mean()
    risk = model.predict_proba(new)[:, 0]
    assert np.abs(risk - chance).mean() < 0.04
    assert len(set(risk)) == len(risk)
    assert_array_equal(model.predict(new) == "left", risk > 1 / 6)


def test_a_matrix_has_the_true_class_down():
    X, y = np.arange(60.0)[:, None], np.repeat([0, 1, 2], 20)
    model = CostSensitive(GaussianNB(), [[0, 0.01, 1], [1, 0, 1], [1, 1, 0]]).fit(X, y)
    assert model.predict([[10], [55]]).tolist() == [1, 2]  # Taking class 0 for class 1 is nearly free.
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    assert CostSensitive(GaussianNB(), pd.Series({1: 3})).fit(X, y).costs_[1].tolist() == [3, 0, 3]


@pytest.mark.parametrize(
    ("costs", "message"),
    [
        ({"gone": 2}, "names 'gone'"),
        ({"left": -1}, "not negative"),
        ({"left": np.nan}, "finite"),
        ({"left": "much"}, "map labels to numbers"),
        (np.ones((3, 3)), "2 × 2"),
        ({"left": 0, "stayed": 0}, "no prediction is worse"),
    ],
)
def test_bad_costs_are_refused(costs, message):
    with pytest.raises(ValueError, match=message):
        CostSensitive(GaussianNB(), costs).fit(*risks(40, 0)[:2])


def test_it_needs_a_classifier_with_scores():
    with pytest.raises(ValueError, match="needs a classifier"):
        CostSensitive(DummyRegressor(), {}).fit([[0], [1]], [0, 1])


def test_it_keeps_the_estimator_contract():
    check_estimator(CostSensitive(GaussianNB(), {}, cv=2))


def test_a_class_of_one_row_and_a_precomputed_kernel():
    X, y = np.arange(11.0)[:, None], [0] * 5 + [1] * 5 + [2]
    model = CostSensitive(SVC(kernel="precomputed"), {}).fit(X @ X.T, y)
    assert model.predict(X[[0, 8]] @ X.T).tolist() == [0, 1]


def test_a_class_that_lies_in_one_fold_is_still_predicted():
    X, y = np.arange(60.0)[:, None], np.repeat([0, 1, 2], 20)
    fold = np.where(y == 2, 2, np.arange(60) % 3)
    model = CostSensitive(GaussianNB(), {}, cv=PredefinedSplit(fold)).fit(X, y)
    assert model.predict([[10], [30], [50]]).tolist() == [0, 1, 2]


@pytest.mark.parametrize("is_outside", [False, True])
def test_it_takes_tables_explains_and_is_saved_on_either_side_of_a_table_model(is_outside, examples, tmp_path):
    table, costs = read_table(examples / "penguins.csv"), {"Chinstrap": 50}
    model = (
        CostSensitive(TableModel(NaiveBayes()), costs) if is_outside else TableModel(CostSensitive(NaiveBayes(), costs))
    )
    save(model.fit(table, "species"), tmp_path / "m.spx")
    assert_array_equal(load(tmp_path / "m.spx").predict_proba(table), model.predict_proba(table))
    plain = TableModel(NaiveBayes()).fit(table, "species").predict(table)
    (row, *_) = np.flatnonzero(model.predict(table) != plain)
    (why,) = model.explain(table[row : row + 1])
    assert (why.prediction, why.reasons.prediction) == ("Chinstrap", plain[row])
    assert why.expected_costs[0] == pytest.approx(50 * why.proba[1] + why.proba[2])


def test_tune_reaches_the_estimator_within():
    X, y, _ = risks(60, 0)
    model = TableModel(CostSensitive(NaiveBayes(), {"left": 3}, cv=2))
    found = tune(model, X, y, {"alpha": [2, 3]}, cv=2)
    assert found.best_estimator_.estimator_.estimator_.alpha == found.best_params_["alpha"]
    assert tune(CostSensitive(GaussianNB(), {}, cv=2), X, y, cv=2).surface.names == ("var_smoothing",)
