import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import naive_bayes as peer
from sklearn.datasets import load_digits
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_estimator

from separatrix import load, naive_bayes, save
from separatrix.naive_bayes import BernoulliNB, CategoricalNB, GaussianNB, MultinomialNB, cells
from separatrix.naive_bayes.loops import softmax

NAMES = ["GaussianNB", "BernoulliNB", "MultinomialNB", "ComplementNB", "CategoricalNB"]


def counts(rows=400, classes=5):
    rng = np.random.default_rng(0)
    y = rng.integers(classes, size=rows)
    return rng.poisson(rng.uniform(0.5, 3, (classes, 7))[y]), y


@pytest.fixture
def small_chunks(monkeypatch):
    """Sends small data through many chunks and all threads."""
    monkeypatch.setattr(cells, "CHUNK_CELLS", 200)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", [*NAMES, "NaiveBayes"])
def test_the_estimator_contract(name):
    check_estimator(getattr(naive_bayes, name)())


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize(
    ("name", "parameters"),
    [(name, {}) for name in NAMES]
    + [
        ("GaussianNB", {"var_smoothing": 0.1}),
        ("BernoulliNB", {"binarize": 1.5, "fit_prior": False}),
        ("MultinomialNB", {"alpha": np.arange(1, 8)}),
        ("ComplementNB", {"norm": True, "alpha": 0.3}),
        ("CategoricalNB", {"min_categories": 15}),
    ],
)
def test_attributes_and_answers_are_scikit_learns(name, parameters, classes):
    X, y = counts(classes=classes)
    weight = np.random.default_rng(1).random(len(y)) if name != "GaussianNB" else None
    ours, theirs = (getattr(library, name)(**parameters).fit(X, y, weight) for library in (naive_bayes, peer))
    assert ours.get_params().keys() == theirs.get_params().keys()
    for attribute in (key for key in vars(theirs) if key.endswith("_")):
        mine, expected = getattr(ours, attribute), getattr(theirs, attribute)
        for a, b in zip(mine, expected, strict=True) if isinstance(expected, list) else [(mine, expected)]:
            assert_allclose(a, b, rtol=1e-8, strict=True, err_msg=attribute)
    for method in ("predict_proba", "predict_log_proba", "predict_joint_log_proba"):
        assert_allclose(getattr(ours, method)(X), getattr(theirs, method)(X), rtol=1e-6, atol=1e-12)
    is_tie = np.diff(np.sort(theirs.predict_proba(X))[:, -2:])[:, 0] < 1e-12
    assert_array_equal(ours.predict(X)[~is_tie], theirs.predict(X)[~is_tie])


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize("name", NAMES)
def test_dtype_and_layout_do_not_matter(name):
    (X, y), kind = counts(), getattr(naive_bayes, name)
    expected = kind().fit(X, y).predict_proba(X)
    for form in (X.astype(np.uint8), X.astype(">f8"), np.asfortranarray(X), np.repeat(X, 2, axis=1)[:, ::2]):
        assert_array_equal(kind().fit(form, y).predict_proba(form), expected)


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize("name", NAMES[1:4])
def test_sparse_equals_dense_with_missing_cells_and_repeated_entries(name):
    (X, y), kind = counts(), getattr(naive_bayes, name)
    X = np.where(np.random.default_rng(2).random(X.shape) < 0.1, np.nan, X)
    plain = sparse.csr_array(X)
    entries = np.repeat(plain.data / 2, 2), np.repeat(plain.indices, 2).astype(np.int64), plain.indptr.astype(int) * 2
    for form in (plain, plain.tocsc(), sparse.csr_array(entries, shape=X.shape)):
        model = kind().fit(form, y)
        assert_allclose(model.predict_proba(form), kind().fit(X, y).predict_proba(X))
        assert_allclose(model.to_logistic().predict_proba(form), model.predict_proba(X), atol=1e-12)


@pytest.mark.parametrize("name", NAMES)
def test_merging_subtracting_explaining_and_saving(name, tmp_path):
    (X, y), kind = counts(), getattr(naive_bayes, name)
    whole, low = kind().fit(X, y), y < 2
    merged = kind().fit(X[low], y[low]).merge(kind().fit(X[~low], y[~low]))
    assert_allclose(merged.predict_joint_log_proba(X), whole.predict_joint_log_proba(X))
    rest = whole._with(whole._statistics.subtract(whole._count(X[30:], y[30:])))
    assert_allclose(rest.predict_proba(X), kind().fit(X[:30], y[:30]).predict_proba(X), atol=1e-9)
    assert_allclose([e.joint_log_proba for e in whole.explain(X[:5])], whole.predict_joint_log_proba(X[:5]))
    assert_allclose(whole.to_logistic().predict_proba(X), whole.predict_proba(X), atol=1e-12)
    save(whole, tmp_path / "model.spx")
    assert_array_equal(load(tmp_path / "model.spx").predict_proba(X), whole.predict_proba(X))


@pytest.mark.parametrize("kind", [GaussianNB, BernoulliNB, MultinomialNB, CategoricalNB])
def test_samples_teach_the_same_model(kind):
    X, y = counts(rows=4000, classes=2)
    model = kind().fit(X, y)
    assert np.abs(kind().fit(*model.sample(40_000, 0)).predict_proba(X) - model.predict_proba(X)).mean() < 0.01


def test_nearly_constant_pixels_do_not_outvote_the_rest():
    X, y = load_digits(return_X_y=True)
    assert cross_val_score(GaussianNB(), X, y).mean() > cross_val_score(peer.GaussianNB(), X, y).mean() - 0.01


def test_edited_attributes_are_used_and_checked():
    model = MultinomialNB().fit([[1, 1], [1, 1]], [0, 1])
    model.class_log_prior_ = np.log([0.1, 0.9])
    assert_allclose(model.predict_proba([[1, 0]]), [[0.1, 0.9]])
    model.feature_log_prob_ = model.feature_log_prob_[:, :1]
    with pytest.raises(ValueError, match="shape"):
        model.predict([[1, 0]])


@pytest.mark.parametrize(
    ("model", "X", "message"),
    [
        (MultinomialNB(), [[1, 0, 0], [0, 1, -2]], r"X\[1, 2\] is -2"),
        (MultinomialNB(), sparse.csr_array([[0, 0, 0], [0, 1, -2]]), r"X\[1, 2\] is -2"),
        (GaussianNB(), [[1], [np.inf]], "infinity"),
        (CategoricalNB(), [[1], [10**12]], "OrdinalEncoder"),
        (BernoulliNB(binarize=None), [[5], [0]], "between 0 and 1"),
        (GaussianNB(), [[1e200], [-1e200]], "too large"),
    ],
)
def test_bad_input_leaves_the_model_as_it_was(model, X, message):
    before = model.fit([[1, 0], [0, 1]], ["a", "b"]).predict_proba([[1, 0]])
    with pytest.raises(ValueError, match=message):
        model.fit(X, [0, 1])
    assert_array_equal(model.predict_proba([[1, 0]]), before)
    assert model.classes_.tolist() == ["a", "b"]


def test_probabilities_keep_their_digits_down_to_the_smallest_float():
    scores = np.c_[np.zeros(20_001), np.r_[-np.linspace(0, 750, 20_000), -np.inf]]
    expected = np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)
    softmax.normalise(scores, False)
    assert_allclose(scores, expected, rtol=1e-15, atol=5e-324)
    assert scores[-1, 1] == 0
