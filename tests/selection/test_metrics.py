import numpy as np
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import StratifiedKFold, TimeSeriesSplit, cross_val_predict

from separatrix import read_table
from separatrix.cli.folding import SCORINGS
from separatrix.selection import compare
from separatrix.selection.folds import ByColumn
from separatrix.selection.leaks import leaks
from separatrix.selection.metrics import CLASS_SCORES, NUMBER_SCORES, Predictions, assessed
from separatrix.tables.convert import as_table


def test_the_thresholds_by_hand():
    risk, truth = np.array([0.9, 0.6, 0.3, 0.1]), np.array([1, 0, 1, 0])
    rows = Predictions(truth, (risk > 0.25) * 1, np.arange(2), np.column_stack([1 - risk, risk]))
    scores = assessed(rows.evaluation, rows, np.array([[0.0, 1], [3, 0]]))
    assert (scores.ranking.roc_auc, scores.ranking.average_precision) == (3 / 4, pytest.approx((1 + 2 / 3) / 2))
    assert (scores.cost, scores.baseline_cost, scores.f1.tolist()) == (1 / 4, 2 / 4, [2 / 3, 4 / 5])
    by_level = {each.threshold: (each.rows, each.recall, each.cost, each.chosen) for each in scores.ranking.thresholds}
    assert (by_level[1 / 4], by_level[1 / 2]) == ((3, 1, 1 / 4, True), (2, 1 / 2, 4 / 4, False))


@pytest.mark.parametrize("scoring", ["roc_auc", "average_precision", "f1", "f1_macro"])
def test_compare_ranks_by_scikit_learns_scores_of_the_rare_class(scoring):
    X = np.random.default_rng(0).normal(size=(200, 3))
    y = np.where(X[:, 0] + X[:, 2] > 1.2, "fraud", "ok")
    models, cv = {"blind": LogisticRegression(C=1e-9), "fair": LogisticRegression()}, StratifiedKFold(4)
    found = compare(X[:, :2], y, models, cv=cv, curves=False, scoring=scoring)
    risk = cross_val_predict(models["fair"], X[:, :2], y, cv=cv, method="predict_proba")[:, 0]
    expected = {
        "roc_auc": metrics.roc_auc_score(y == "fraud", risk),
        "average_precision": metrics.average_precision_score(y == "fraud", risk),
        "f1": metrics.f1_score(y == "fraud", risk > 0.5),
        "f1_macro": metrics.f1_score(y == "fraud", risk > 0.5, average="macro"),
    }
    assert (found.best.name, found.best.score) == ("fair", pytest.approx(expected[scoring]))
    assert found.best.score_interval[0] < found.best.score < found.best.score_interval[1]
    assert found["blind"].behind.value == pytest.approx(found.best.score - found["blind"].score)


def test_compare_takes_regressors():
    X = np.arange(40.0)[:, None]
    found = compare(X, 3 * X[:, 0], {"stiff": Ridge(1e9), "free": Ridge(1e-9)})
    assert (found.scoring, found.best.name, found.best.score) == ("r2", "free", pytest.approx(1))
    assert not found["stiff"].ties_with_best
    with pytest.raises(ValueError, match="use one of r2"):
        compare(X, X[:, 0], [Ridge()], scoring="f1")
    with pytest.raises(ValueError, match="mixes"):
        compare(X, X[:, 0], [Ridge(), LogisticRegression()])


def test_the_command_line_knows_every_score():
    assert list(SCORINGS.values()) == [tuple(CLASS_SCORES), tuple(NUMBER_SCORES)]


def splits(values, folds, **how):
    return ByColumn.of(as_table({"key": values}), "key", folds, 0, **how).splits(np.arange(len(values)) % 2)


def test_ordered_folds_train_only_on_earlier_values():
    expected = TimeSeriesSplit(3).split(range(14))
    assert [[list(part) for part in pair] for pair in splits(range(14), 3, is_ordered=True)] == [
        [list(part) for part in pair] for pair in expected
    ]
    for values in (np.random.default_rng(0).integers(9, size=50), np.array([3, 1, 2] + [0] * 40)):
        for train, test in splits(values, 3, is_ordered=True):
            assert values[train].max() < values[test].min()


def test_grouped_folds_hold_each_group_out_once_and_whole():
    values = np.random.default_rng(0).integers(12, size=90)
    found = splits(values, 4, is_ordered=False)
    assert sorted(np.concatenate([test for _, test in found])) == list(range(90))
    assert all(set(values[train]).isdisjoint(values[test]) for train, test in found)


@pytest.mark.parametrize("share", [0.5, 0.06])
def test_columns_that_nearly_give_the_class_are_found_in_any_form(share):
    random = np.random.default_rng(0)
    y = random.random(2000) < share
    noisy, noise = y ^ (random.random(2000) < 0.02), random.normal(size=2000)
    columns = {
        "word": np.where(noisy, "gone", "here"),
        "amount": noisy * np.exp(noise),
        "blurred": y + 0.02 * noise,
        "gap": np.where(noisy, noise, np.nan),
        "useful": y + 0.5 * noise,
        "serial": [f"k{row}" for row in range(2000)],
    }
    found = leaks(as_table(columns), y, are_classes=True)
    assert {leak.column for leak in found} == {"word", "amount", "blurred", "gap"}


def test_a_column_that_nearly_gives_the_number_is_found():
    y, noise = np.random.default_rng(0).normal(size=(2, 300))
    found = leaks(as_table({"near": np.exp(y + 0.02 * noise), "useful": y + noise / 2}), y, are_classes=False)
    assert [leak.column for leak in found] == ["near"]


@pytest.mark.parametrize(("name", "target"), [("adult_train.csv.gz", "income"), ("spambase.csv.gz", "type")])
def test_honest_tables_have_no_leak(data, name, target):
    table = read_table(data / name)
    assert not leaks(table.drop(target), table[target], are_classes=True)
