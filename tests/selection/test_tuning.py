"""`tune` must agree with GridSearchCV, whichever route it takes."""

import math
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm as peer
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.exceptions import EfficiencyWarning, FitFailedWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import GridSearchCV, KFold, LeaveOneOut, ShuffleSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from separatrix import SVC, NaiveBayes, TableModel, read_table
from separatrix.kernels import RBF
from separatrix.naive_bayes import BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MultinomialNB
from separatrix.selection import search, tune
from separatrix.svm import SVR, NuSVC, NuSVR, OneClassSVM

GRID = {"C": [10, 0.1, 1], "gamma": [0.5, "scale"]}
ALPHAS = {"alpha": [0.01, 1, 10], "fit_prior": [True, False]}


def blobs(classes=2, rows=120):
    shares = np.arange(1, classes + 1) / np.arange(classes + 1).sum()
    return make_classification(rows, 5, n_informative=3, n_classes=classes, weights=[*shares], random_state=0)


def counts(rows=90):
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=rows)
    X = rng.poisson(rng.uniform(0.2, 1.5, (3, 6))[y])
    X[0, 0] = 11  # A value that only one fold has.
    return X, y


@pytest.fixture(scope="module")
def penguins(examples):
    frame = pd.read_csv(examples / "penguins.csv").iloc[::2]
    return frame.drop(columns="species"), frame["species"]


@pytest.fixture
def no_plain_fits(monkeypatch):
    monkeypatch.setattr(search, "_fit_and_score", lambda *arguments: pytest.fail("A candidate took the slow route."))


def assert_same_search(estimator, X, y, grid, reference=None, **options):
    options = {"cv": 3} | options
    ours, theirs = (
        tune(estimator, X, y, grid, **options),
        GridSearchCV(reference or estimator, grid, **options).fit(X, y),
    )
    assert list(ours.cv_results_) == list(theirs.cv_results_)
    for key, expected in theirs.cv_results_.items():
        found = ours.cv_results_[key]
        if key.startswith("param"):
            assert repr(found) == repr(expected)
        elif key.endswith("_score"):
            assert_allclose(found, expected, rtol=1e-6, atol=1e-8, err_msg=key)
            assert found.dtype == expected.dtype
    assert (ours.best_index_, ours.best_params_) == (theirs.best_index_, theirs.best_params_)
    assert ours.best_score_ == pytest.approx(theirs.best_score_)
    return ours, theirs


@pytest.mark.usefixtures("no_plain_fits")
class TestSharedWork:
    @pytest.mark.parametrize("classes", [2, 3])
    def test_svc_matches_scikit_learn(self, classes):
        X, y = blobs(classes)
        ours, theirs = assert_same_search(SVC(), X, y, GRID, peer.SVC(tol=1e-8))
        assert_allclose(ours.best_estimator_.decision_function(X), theirs.decision_function(X), atol=1e-4)

    @pytest.mark.parametrize("scoring", ["roc_auc", "balanced_accuracy", make_scorer(f1_score, pos_label="b")])
    def test_scorers(self, scoring):
        X, y = blobs()
        assert_same_search(SVC(class_weight="balanced"), X, np.array(["b", "a"])[y], GRID, scoring=scoring)

    @pytest.mark.parametrize("parameters", [{}, {"break_ties": True}])
    def test_class_scores(self, parameters):
        assert_same_search(SVC(**parameters), *blobs(4), {"C": [0.3, 3]}, scoring="top_k_accuracy")

    @pytest.mark.parametrize(
        "cv",
        [ShuffleSplit(3, train_size=0.4, test_size=0.3, random_state=0), [(np.arange(160) % 70, np.arange(60, 120))]],
    )
    def test_folds_that_skip_repeat_or_share_rows(self, cv):
        assert_same_search(SVC(class_weight="balanced"), *blobs(3), GRID, cv=cv)
        assert_same_search(MultinomialNB(), *counts(120), ALPHAS, cv=cv)

    def test_a_class_missing_from_a_training_fold(self):
        X, y = counts()
        X, y = X[np.argsort(y)], np.sort(y)
        assert_same_search(SVC(), X, y, GRID, cv=KFold(2))
        assert_same_search(MultinomialNB(), X, y, ALPHAS, cv=KFold(2))

    def test_a_list_of_grids_over_sparse_rows(self):
        X, y = blobs()
        grids = [{"kernel": ["linear"], "C": [1, 5]}, {"kernel": ["poly"], "degree": [2, 3]}, {}]
        assert_same_search(SVC(), sparse.csr_matrix(X), y, grids)

    def test_kernel_objects_and_precomputed_kernels(self):
        X, y = blobs()
        assert_same_search(SVC(kernel=RBF()), X, y, {"kernel__gamma": [0.1, 1], "C": [1, 4]})
        assert_same_search(SVC(kernel="precomputed"), RBF(0.2)(X, X), y, {"C": [1, 4]})

    def test_svr(self):
        X, _ = blobs()
        y = 50 + np.sin(X[:, 0]) + X[:, 1]
        assert_same_search(SVR(), X, y, GRID | {"epsilon": [0.1, 0.5]})
        grid = {"estimator__C": [0.5, 8]}
        assert_same_search(TableModel(SVR()), X, 1000 * y, grid, scoring="neg_mean_absolute_error")

    def test_a_pipeline_scales_inside_each_fold(self):
        X, y = blobs()
        assert_same_search(make_pipeline(StandardScaler(), SVC()), X**3, y, {"svc__C": [1, 9]}, scoring="roc_auc")

    def test_a_table_is_encoded_inside_each_fold(self, penguins):
        grid = {"estimator__C": [0.03, 3], "estimator__gamma": ["scale", 2]}
        assert_same_search(TableModel(SVC()), *penguins, grid)

    def test_held_out_rows_are_read_as_the_training_rows_were(self):
        X, y = blobs()
        # On their own, the first rows would have a column of numbers and one of nothing.
        rows = [
            {"code": "x" if k > 45 and k % 3 == 0 else str(label), "gaps": x[0] if k > 45 else None, "size": x[1]}
            for k, (x, label) in enumerate(zip(X, y, strict=True))
        ]
        assert_same_search(TableModel(SVC()), rows, y, {"estimator__C": [0.1, 3]}, cv=KFold(3), scoring="roc_auc")

    @pytest.mark.parametrize("model", [MultinomialNB(), ComplementNB(), BernoulliNB(), CategoricalNB(), NaiveBayes()])
    def test_naive_bayes(self, model):
        grid = {"alpha": [0.01, 1, 10]} | ({"binarize": [0, 1]} if isinstance(model, BernoulliNB) else {})
        assert_same_search(model, *counts(), grid, scoring="neg_log_loss")

    def test_leave_one_out(self):
        X, y = counts(20)
        assert_same_search(NaiveBayes(), sparse.csr_array(X), y, {"alpha": [0.1, 2]}, cv=LeaveOneOut())

    def test_a_gaussian_column_that_varies_only_in_the_held_out_fold(self):
        X, y = blobs()
        X[:, 0], X[:2, 0] = 0.1, (7.3, 1e9)
        assert_same_search(GaussianNB(), X, y, {"var_smoothing": [1e-9, 0.1]}, scoring="neg_log_loss")

    def test_families_are_chosen_inside_each_fold(self, penguins):
        grid = {"estimator__alpha": [0.1, 5], "estimator__variance": ["pooled", "per_class"]}
        assert_same_search(TableModel(NaiveBayes()), *penguins, grid, scoring="neg_log_loss")

    def test_words_of_the_held_out_fold_leave_the_vocabulary(self):
        X, y = counts()
        texts = [" ".join(f"w{j} " * n for j, n in enumerate(row)) + f" only{i}" for i, row in enumerate(X)]
        frame = pd.DataFrame({"text": texts})
        assert_same_search(NaiveBayes({"text": "text"}), frame, y, {"alpha": [0.1, 3]}, scoring="neg_log_loss")


class TestPlainFits:
    def test_other_estimators(self, penguins):
        X, y = blobs()
        assert_same_search(NuSVC(), X, y, {"nu": [0.2, 0.5]})
        assert_same_search(TableModel(NuSVR()), X, 90 * X[:, 0], {"estimator__nu": [0.2, 0.5]})
        assert_same_search(TableModel(LogisticRegression()), *penguins, {"estimator__C": [0.01, 1]})
        assert_same_search(TableModel(SVC()), *penguins, {"estimator": [NaiveBayes(), SVC()]})

    def test_probabilities(self):
        assert_same_search(SVC(probability=True), *blobs(), {"C": [1, 5]}, scoring="neg_log_loss")

    def test_a_function_as_scorer_sees_the_real_model_and_rows(self, penguins):
        def fewest_vectors(model, X, y):
            return -model.estimator_.support_.size - X["year"].mean()

        assert_same_search(TableModel(SVC()), *penguins, {"estimator__C": [0.1, 10]}, scoring=fewest_vectors)

    @pytest.mark.filterwarnings("ignore:One or more of the test scores")
    def test_a_candidate_that_cannot_be_fitted_comes_last(self):
        with pytest.warns(FitFailedWarning) as caught:
            ours, _ = assert_same_search(SVC(kernel="linear"), *blobs(), {"C": [math.inf, -1, 1]})
        assert "of 9 fits failed" in str(caught[0].message)
        assert ours.best_params_ == {"C": 1}


def test_the_prefix_is_optional_and_the_target_may_be_named(examples):
    table = read_table(examples / "penguins.csv")
    short = tune(TableModel(SVC()), table, "species", {"C": [0.01, 1]})
    full = tune(TableModel(SVC()), table.drop("species"), table["species"], {"estimator__C": [0.01, 1]})
    assert (short.best_params_, full.best_params_) == ({"C": 1}, {"estimator__C": 1})
    assert_array_equal(short.cv_results_["mean_test_score"], full.cv_results_["mean_test_score"])
    assert pickle.loads(pickle.dumps(short)).best_estimator_.score(table) > 0.95


def test_the_estimator_is_left_unfitted_and_progress_reaches_one():
    model, shares = SVC(), []
    tune(model, *blobs(), GRID, progress=shares.append)
    assert vars(model) == vars(clone(model))
    assert shares == sorted(shares)
    assert shares[-1] == 1


def test_the_surface_sorts_its_axes_and_marks_the_winner():
    found = tune(SVC(), *blobs(), {"C": [0.3, 0.01, 0.1], "gamma": [0.3, 0.1], "shrinking": [True]})
    surface = found.surface
    assert (surface.names, surface.values) == (("C", "gamma"), ((0.01, 0.1, 0.3), (0.1, 0.3)))
    assert surface.scores[surface.best] == found.best_score_ == surface.scores.max()
    assert "C" in found.at_edge
    assert tune(SVC(), *blobs(), {"C": [1]}).surface is None


class TestDefaultGrid:
    @pytest.mark.parametrize("kernel", ["rbf", "linear", "laplacian", RBF()])
    def test_the_units_of_the_data_do_not_matter(self, kernel):
        X, y = blobs()
        small, large = (tune(SVC(kernel=kernel), X * unit + 5 * unit, y, cv=3) for unit in (2.0**-12, 2.0**12))
        assert_allclose(small.cv_results_["mean_test_score"], large.cv_results_["mean_test_score"])
        assert small.best_score_ > 0.75

    def test_the_units_of_a_target_do_not_matter(self):
        X, _ = blobs()
        assert tune(SVR(), X, 1e5 * (X[:, 0] + X[:, 1] ** 2), cv=3).best_score_ > 0.9

    def test_it_grows_while_the_score_rises(self):
        X = np.random.default_rng(0).uniform(size=(400, 1))
        found = tune(SVC(), X, (X[:, 0] * 24).astype(int) % 2, cv=3)
        assert len(found.surface.values[1]) > 6
        assert found.best_score_ > 0.9

    @pytest.mark.parametrize("model", [NuSVC(), GaussianNB(), NaiveBayes(), make_pipeline(StandardScaler(), SVC())])
    def test_every_candidate_can_be_fitted(self, model):
        found = tune(model, *blobs(3, 90), cv=3)
        assert np.isfinite(found.cv_results_["mean_test_score"]).all()
        assert clone(model).set_params(**found.best_params_).fit(*blobs(3, 90)).score(*blobs(3, 90)) > 0.6


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": [0] * 117 + [1] * 3}, r"class 1 has only 3 rows \(the first is row 118\), too few for 5 folds.\n.*cv=3"),
        ({"y": [0] * 120}, "only one class"),
        ({"y": np.linspace(0, 1, 120)}, "continuous"),
        ({"y": [0, 1]}, "2 labels for 120 rows"),
        ({"y": None}, "needs labels"),
        ({"y": "label"}, "TableModel"),
        ({"X": np.full((120, 2), np.nan), "grid": {"C": [1]}}, "No candidate could be scored.*NaN in row"),
        ({"cv": 1}, "cv=1"),
        ({"cv": []}, "no folds"),
        ({"grid": {"C": 1}}, "list"),
        ({"grid": {"C": []}}, "non-empty"),
        ({"grid": []}, "empty list"),
        ({"grid": {"cost": [1]}}, "Invalid parameter 'cost'"),
        ({"scoring": ["accuracy", "f1"]}, "one scorer"),
        ({"scoring": "acuracy"}, "acuracy"),
        ({"estimator": LogisticRegression()}, "no default grid"),
    ],
)
def test_bad_input(change, message):
    X, y = blobs()
    with pytest.raises(ValueError, match=message):
        tune(**{"estimator": SVC(), "X": X, "y": y} | change)


def test_a_sparse_precomputed_matrix_is_cut_both_ways():
    x = np.array([0.0, 1, 2, 3, 10, 11, 12, 13])
    distances, model = sparse.csr_matrix(abs(x[:, None] - x) + 1), KNeighborsClassifier(metric="precomputed")
    with warnings.catch_warnings(action="ignore", category=EfficiencyWarning):
        assert tune(model, distances, x > 5, {"n_neighbors": [1]}, cv=2).best_score_ == 1


def test_arguments_of_the_wrong_kind_are_refused():
    X, y = np.eye(4), [0, 1, 0, 1]
    with pytest.raises(ValueError, match="takes an instance"):
        tune(SVC, X, y)
    with pytest.raises(ValueError, match="no score of its own"):
        tune(OneClassSVM(), X, None, {"nu": [0.5]})
    with pytest.raises(ValueError, match="names of parameters"):
        tune(SVC(), X, y, {1: [1]})
    with pytest.raises(ValueError, match="no default grid for sklearn's SVC"):
        tune(peer.SVC(), X, y, cv=2)
    with pytest.raises(ValueError, match="from 0 to 3"):
        tune(SVC(), X, y, GRID, cv=[([0, 1], [4])])


@pytest.mark.parametrize(
    ("model", "grid", "broken"),
    [
        (MultinomialNB(), {"alpha": [1, 2]}, "separatrix.naive_bayes.statistics.Statistics.subtract"),
        (MultinomialNB(), {"alpha": [1, 2]}, "separatrix.naive_bayes.base.BaseNaiveBayes._with"),
        (TableModel(GaussianNB()), {"estimator__var_smoothing": [1e-9, 1]}, "separatrix.selection.search._prepared"),
    ],
)
def test_a_fault_in_a_fast_route_is_not_taken_for_bad_input(monkeypatch, model, grid, broken):
    def fail(*arguments, **keywords):
        raise ValueError("shapes not aligned")

    monkeypatch.setattr(broken, fail)
    with pytest.raises(RuntimeError, match="fast route") as caught:
        tune(model, np.arange(24).reshape(12, 2), np.arange(12) % 2, grid, cv=2)
    assert str(caught.value.__cause__) == "shapes not aligned"
