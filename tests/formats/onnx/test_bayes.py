import numpy as np
import pandas as pd
import pytest
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument
from scipy import sparse

from separatrix.naive_bayes import BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MultinomialNB, NaiveBayes

pytestmark = pytest.mark.filterwarnings("ignore:Every class is vetoed")


def counts(seed, rows, high=4, gaps=0.1):
    rng = np.random.default_rng(seed)
    X = (rng.integers(high, size=(rows, 6)) * (rng.random((rows, 6)) < 0.5)).astype(float)
    return np.where(rng.random(X.shape) < gaps, np.nan, X)


def test_a_missing_cell_is_left_out(exported):
    days = {"sky": ["clear", "clear", "rain", "rain"], "windy": [False, True, True, True]}
    file = exported(NaiveBayes().fit(days, ["walk", "walk", "stay", "stay"]))
    outputs = file.run({"sky": np.array(["rain", "fog"]), "windy": np.array(["", "no"])})
    assert outputs["probabilities"] == pytest.approx(np.array([[3 / 4, 1 / 4], [1 / 3, 2 / 3]]))
    assert outputs["label"].tolist() == ["stay", "walk"]


@pytest.mark.parametrize("alpha", [1, 0])
@pytest.mark.parametrize("family", ["bernoulli", "categorical", "gaussian", "poisson", "counts", ("binned", [1, 2.5])])
def test_every_family_with_gaps_vetoes_and_unseen_values(exported, family, alpha):
    model = NaiveBayes(dict.fromkeys(range(1, 6), family), alpha=alpha).fit(counts(0, 15), np.arange(15) % 3)
    exported(model).agrees(counts(1, 1000, high=6))


@pytest.mark.parametrize(
    "model",
    [
        *(GaussianNB(), GaussianNB(priors=[0, 0.5, 0.5]), MultinomialNB(), MultinomialNB(alpha=0)),
        *(ComplementNB(), ComplementNB(alpha=0), ComplementNB(norm=True), BernoulliNB(), BernoulliNB(alpha=0)),
        *(BernoulliNB(binarize=1.5), CategoricalNB(), CategoricalNB(alpha=0), CategoricalNB(min_categories=5)),
    ],
    ids=str,
)
def test_every_drop_in(exported, model):
    exported(model.fit(counts(2, 9), np.arange(9) % 3)).agrees(counts(1, 1000, high=6))


def test_bernoulli_rules(exported):
    X, y, new = counts(0, 30), np.arange(30) % 3, counts(1, 300)
    exported(BernoulliNB(binarize=None).fit(X / 3, y)).agrees(new / 3)
    exported(NaiveBayes(dict.fromkeys(range(6), "bernoulli")).fit(X.clip(0, 1), y)).agrees(new)  # A 2 is unseen.


def test_a_row_that_vetoes_every_class_gets_the_prior(exported):
    model = BernoulliNB(alpha=0).fit([[1, 0], [0, 1], [0, 1]], ["a", "b", "b"])
    outputs = exported(model).agrees(np.array([[1.0, 1.0], [1.0, 0.0]]))
    assert outputs["probabilities"] == pytest.approx(np.array([[1 / 3, 2 / 3], [1, 0]]))


def test_gaussians_far_from_the_origin_and_from_the_data(exported, blobs):
    X, y, new = blobs(5)
    X[:, 2], new[0, 0], new[1, 1] = 0, 1e100, 1e200
    exported(GaussianNB().fit(X + 1e12, y)).agrees(new + 1e12)


@pytest.mark.parametrize("model", [NaiveBayes(), MultinomialNB(alpha=0), BernoulliNB(), ComplementNB()], ids=str)
def test_a_large_vocabulary(exported, model):
    X = sparse.random_array((260, 2000), density=0.02, random_state=np.random.default_rng(0), format="csr").ceil()
    exported(model.fit(X[:200], np.arange(200) % 7)).agrees(X[200:])


def test_any_kind_of_column_as_categories(exported):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "day": np.datetime64("2024-02-27T06") + rng.integers(5, size=80) * np.timedelta64(18, "h"),
            "size": rng.choice([0.1, 2, -3, np.nan], 80),
            "flag": rng.choice(["yes", "no", None], 80),
            "grade": pd.Categorical(rng.choice([10, 20, 30], 80)),
        }
    )
    file = exported(NaiveBayes(dict.fromkeys(frame, "categorical")).fit(frame[:6], np.arange(6) % 2))
    assert [port.type for port in file.signature.inputs] == ["double", "double", "string", "double"]
    file.agrees(frame, file.feed(frame.assign(day=(frame.day - pd.Timestamp(0)) / pd.Timedelta(days=1))))


def test_one_class_and_no_rows(exported):
    file = exported(NaiveBayes({0: "binned", 1: "categorical", 2: "poisson"}).fit(counts(0, 20), np.zeros(20, int)))
    file.agrees(counts(1, 5))
    assert file.run({"X": np.empty((0, 6))})["probabilities"].shape == (0, 1)


@pytest.mark.parametrize(("cell", "reason"), [(-1, "negative"), (np.inf, "infinite")])
def test_rows_that_the_model_refuses_stop_the_run(exported, cell, reason):
    model, new = NaiveBayes({0: "poisson"}).fit(counts(0, 20), np.arange(20) % 2), counts(1, 5)
    new[3, 0] = cell
    with pytest.raises(ValueError, match=reason[:7].title() if cell < 0 else "infinity"):
        model.predict(new)
    with pytest.raises(InvalidArgument, match=reason):
        exported(model).run({"X": new})
