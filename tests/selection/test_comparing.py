import math

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.stats import binomtest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, log_loss
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from separatrix import SVC, NaiveBayes, TableModel
from separatrix.naive_bayes import GaussianNB, MultinomialNB
from separatrix.selection import compare, contenders
from separatrix.selection.curves import dealt
from separatrix.selection.uncertainty import lead, share
from separatrix.views.comparison import comparison_summary

FOLDS = StratifiedKFold(3, shuffle=True, random_state=0)


@pytest.fixture(scope="module")
def birds(examples):
    frame = pd.read_csv(examples / "penguins.csv").dropna(subset="sex")
    return frame.drop(columns="sex"), frame["sex"]


@pytest.fixture(scope="module")
def result(birds):
    return compare(*birds, cv=3)


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("Naive Bayes", NaiveBayes()),
        ("Logistic regression", LogisticRegression(max_iter=1000)),
        ("Linear SVM", SVC(kernel="linear", probability="calibrated")),
        ("RBF SVM", SVC(probability="calibrated")),
    ],
)
def test_scores_are_those_of_encoding_inside_each_fold(result, birds, name, model):
    X, y = birds
    proba = cross_val_predict(TableModel(model), X, y, cv=FOLDS, method="predict_proba")
    predicted = cross_val_predict(TableModel(model), X, y, cv=FOLDS)
    assert result[name].accuracy == pytest.approx(np.mean(predicted == y))
    assert result[name].balanced_accuracy == pytest.approx(balanced_accuracy_score(y, predicted))
    assert result[name].log_loss == pytest.approx(log_loss(y, proba))
    interval = binomtest(int((predicted == y).sum()), len(y)).proportion_ci(method="wilson")
    assert_allclose(result[name].interval, interval)


def test_results_are_ranked_and_curves_end_at_the_main_score(result, birds):
    assert [each.accuracy for each in result.values()] == sorted(
        (each.accuracy for each in result.results), reverse=True
    )
    baseline = result["Majority class"]
    assert baseline.accuracy == birds[1].value_counts().max() / len(birds[1])
    assert (baseline.balanced_accuracy, baseline.ties_with_best, result.best.ties_with_best) == (0.5, False, True)
    for each in result.values():
        assert (each.curve.sizes[-1], each.curve.accuracy[-1]) == (222, each.accuracy)
        assert (each.curve.low <= each.curve.accuracy).all()
        assert (each.curve.accuracy <= each.curve.high).all()


def test_logistic_regression_overtakes_naive_bayes_when_columns_depend_on_each_other():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=3000)
    # Forty weak, independent clues favour counting; two that cancel each other's noise must be weighed together.
    noise = rng.normal(size=3000)
    X = np.column_stack(
        [rng.normal(0.3 * y[:, None], size=(3000, 40)), noise + 0.25 * y, noise + rng.normal(0, 0.1, 3000)]
    )
    models = {"bayes": NaiveBayes(variance="pooled"), "logistic": LogisticRegression(C=1e3, max_iter=1000)}
    found = compare(X, y, models)
    (crossing,) = found.crossings
    assert crossing.verdict == "overtakes"
    bayes, logistic = found["bayes"].curve, found["logistic"].curve
    assert (logistic.accuracy > bayes.accuracy)[logistic.sizes >= crossing.by].all()
    assert (logistic.accuracy <= bayes.accuracy)[logistic.sizes == crossing.after].all()
    assert f"between {crossing.after} and {crossing.by} training rows" in " ".join(comparison_summary(found))


def test_noise_beats_no_baseline():
    rng = np.random.default_rng(0)
    found = compare(rng.normal(size=(150, 3)), rng.random(150) < 0.3, cv=3, curves=False)
    assert comparison_summary(found)[0].startswith("No model clearly beats")
    assert (found.best.curve, found.crossings) == (None, ())


def test_own_models_get_numbers_as_they_are_and_tables_encoded(birds):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=90)
    X = rng.poisson([[1, 3], [3, 1]], size=(90, 2, 2))[np.arange(90), y]
    expected = np.mean(cross_val_predict(MultinomialNB(), X, y, cv=FOLDS) == y)
    for rows in (X, sparse.csr_array(X), X.tolist(), {"a": X[:, 0], "b": X[:, 1]}):
        assert compare(rows, y, [MultinomialNB()], cv=3, curves=False)["MultinomialNB"].accuracy == expected
    found = compare(*birds, [SVC(), TableModel(SVC()), KNeighborsClassifier(15)], cv=3)
    assert found["SVC"].accuracy == found["SVC (2)"].accuracy > 0.85
    assert math.isnan(found["SVC"].log_loss)
    assert np.isnan(found["KNeighborsClassifier"].curve.accuracy).tolist() == [True, False, False, False, False]


def test_a_model_that_cannot_be_fitted_is_reported(birds):
    found = compare(*birds, [MultinomialNB(), GaussianNB()], curves=False)
    assert (list(found), list(found.failures)) == (["GaussianNB"], ["MultinomialNB"])
    with pytest.raises(ValueError, match=r"[Nn]egative"):
        compare(*birds, [MultinomialNB()], curves=False)


def test_svms_are_capped_on_large_data_and_say_so(birds, monkeypatch):
    monkeypatch.setattr(contenders, "MOST_SVM_ROWS", 50)
    shares = []
    found = compare(*birds, cv=3, progress=shares.append)
    assert (found["RBF SVM"].curve.sizes.tolist(), found["Naive Bayes"].training_rows) == ([10, 22, 47, 50], 222)
    assert "only 50 of a fold's 222 rows" in comparison_summary(found)[-1]
    assert shares[-1] == 1


def test_repeating_the_folds_does_not_narrow_the_interval(birds):
    once, often = (
        compare(
            *birds, [NaiveBayes()], cv=RepeatedStratifiedKFold(n_splits=3, n_repeats=n, random_state=0), curves=False
        )
        for n in (1, 4)
    )
    assert np.ptp(often.best.interval) == pytest.approx(np.ptp(once.best.interval), rel=0.15)


def test_intervals_cover_the_truth_95_times_in_100():
    rng = np.random.default_rng(0)
    draws = rng.random((2000, 300))
    shares = [share(row < 0.9) for row in draws]
    leads = [lead(1.0 * (row < 0.9), 1.0 * ((row > 0.06) & (row < 0.93))) for row in draws]
    assert np.mean([each.low <= 0.9 <= each.high for each in shares]) == pytest.approx(0.95, abs=0.015)
    assert np.mean([each.low <= 0.03 <= each.high for each in leads]) == pytest.approx(0.95, abs=0.015)


def test_every_beginning_of_a_deal_has_all_classes_in_their_shares():
    labels = np.repeat(["a", "b", "c"], [900, 95, 5])
    order = labels[dealt(np.arange(1000), labels, np.random.default_rng(0))]
    assert set(order[:3]) == {"a", "b", "c"}
    assert np.unique(order[:200], return_counts=True)[1].tolist() == [180, 19, 1]


@pytest.mark.parametrize("models", [[], SVC(), [SVC], ["svm"]])
def test_models_must_be_classifiers(birds, models):
    with pytest.raises(ValueError, match="classifier"):
        compare(*birds, models)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_pipeline_picks_columns_from_a_frame_whose_target_is_named(library):
    if library == "polars" and sklearn.__version__.startswith("1.6."):
        pytest.skip("this release's ColumnTransformer cannot read the frames of Polars 2")
    columns = {"go": ["no", "yes"] * 6, "sky": ["rain", "clear"] * 6, "noise": np.arange(12.0) % 5}
    picking = make_pipeline(make_column_transformer((OneHotEncoder(), ["sky"])), SVC())
    result = compare(pytest.importorskip(library).DataFrame(columns), "go", [picking, NaiveBayes()], cv=2, curves=False)
    assert result["SVC"].accuracy == 1
    alone = compare(columns, "go", [NaiveBayes()], cv=2, curves=False)
    assert result["NaiveBayes"].log_loss == pytest.approx(alone.best.log_loss)


def test_pipelines_take_a_list_of_texts():
    models = [make_pipeline(CountVectorizer(), model) for model in (NaiveBayes(), SVC())]
    result = compare(["win cash", "see you"] * 14, ["spam", "ham"] * 14, models, cv=2)
    assert [model.accuracy for model in result.values()] == [1, 1]
