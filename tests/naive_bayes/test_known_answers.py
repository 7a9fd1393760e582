"""Textbook figures, and small inputs that other libraries get wrong."""

import math

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats

from separatrix.naive_bayes import BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MultinomialNB, NaiveBayes

ADVERTS = pd.DataFrame(
    {
        "looking": [1, 0, 0, 0, 0, 0, 1, 1, 0],
        "likes_red": [1, 1, 1, 0, 1, 1, 1, 0, 0],
        "free": [1, 0, 1, 0, 1, 1, 1, 1, 0],
    }
)
CLICKED = [1, 0, 0, 1, 0, 0, 1, 1, 0]
VISITOR = [{"looking": 1, "likes_red": 0, "free": 1}]


def all_of(family, width, **parameters):
    return NaiveBayes(dict.fromkeys(range(width), family), **parameters)


@pytest.mark.parametrize("family", ["bernoulli", "categorical"])
@pytest.mark.parametrize(
    ("alpha", "joint", "click"),
    [(0, [0, 1 / 8], 1), ({1: 1, 0: 0}, [5 / 486, 128 / 1125], 6912 / 7537), (1, [40 / 3087, 8 / 81], 343 / 388)],
)
def test_the_advert(family, alpha, joint, click):
    model = all_of(family, 3, alpha=alpha).fit(ADVERTS, CLICKED)
    assert_allclose(np.exp(model.predict_joint_log_proba(VISITOR)), [joint], rtol=1e-13)
    assert_allclose(model.predict_proba(VISITOR), [[1 - click, click]], rtol=1e-13)


def test_the_adverts_logistic_form():
    form = NaiveBayes().fit(ADVERTS, CLICKED).to_logistic()
    assert_allclose([form.weights[name] for name in ADVERTS], np.log([12, 2 / 5, 3 / 2]))
    assert form.intercept == pytest.approx(math.log(343 / 810))


def test_a_veto_is_named_with_its_cure():
    model = NaiveBayes(alpha=0).fit(ADVERTS, CLICKED)
    (veto,) = model.explain(VISITOR)[0].vetoes
    assert (veto.column, veto.value, veto.label) == ("looking", 1, 0)
    assert "never occurs" in veto.reason
    assert "alpha=1" in veto.cure
    with pytest.raises(ValueError, match=r"'looking'.*alpha=1"):
        model.to_logistic()


def test_a_pseudo_count_for_the_prior():
    assert_allclose(NaiveBayes(prior_alpha=1).fit(ADVERTS, CLICKED).class_prior_, [6 / 11, 5 / 11])
    assert_allclose(NaiveBayes(priors={1: 0.9, 0: 0.1}).fit(ADVERTS, CLICKED).class_prior_, [0.1, 0.9])


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
@pytest.mark.parametrize(
    ("model", "joint"),
    [
        (MultinomialNB(), [8 / 59049, 81 / 268912]),
        (all_of("counts", 6), [8 / 59049, 81 / 268912]),
        (BernoulliNB(), [16 / 729, 81 / 15625]),
        (all_of("bernoulli", 6), [16 / 729, 81 / 15625]),
    ],
)
def test_chinese_or_not(model, joint, container):
    X = container([[2, 1, 0, 0, 0, 0], [2, 0, 1, 0, 0, 0], [1, 0, 0, 1, 0, 0], [1, 0, 0, 0, 1, 1]])
    scores = model.fit(X, [1, 1, 1, 0]).predict_joint_log_proba(container([[3, 0, 0, 0, 1, 1]]))
    assert_allclose(np.exp(scores), [joint], rtol=1e-13)


def test_chinese_or_not_as_text():
    X = [["Chinese Beijing Chinese"], ["Chinese Chinese Shanghai"], ["Chinese Macao"], ["Tokyo Japan Chinese"]]
    model = all_of("text", 1).fit(X, [1, 1, 1, 0])
    (explanation,) = model.explain([["Chinese chinese CHINESE Tokyo, Japan; Paris"]])
    assert_allclose(np.exp(explanation.joint_log_proba), [8 / 59049, 81 / 268912])
    assert [(w.word, w.count) for w in explanation.evidence[0].words] == [("chinese", 3), ("tokyo", 1), ("japan", 1)]


@pytest.mark.parametrize(
    ("parameters", "variances"),
    [
        ({}, [1, 6]),
        ({"ddof": 1}, [2, 9]),
        ({"variance": "pooled"}, [4, 4]),
        ({"variance": "pooled", "ddof": 1}, 20 / 3),
    ],
)
def test_gaussian_variances(parameters, variances):
    model = NaiveBayes(**parameters).fit([[0.0], [2], [3], [6], [9]], [0, 0, 1, 1, 1])
    expected = np.log([0.4, 0.6]) + stats.norm.logpdf(2.5, [1, 6], np.sqrt(variances))
    assert_allclose(model.predict_joint_log_proba([[2.5]]), [expected], rtol=1e-7)


@pytest.mark.parametrize(("alpha", "rates"), [(0, [1, 5]), (1, [5 / 3, 13 / 3])])
def test_poisson_rates(alpha, rates):
    model = all_of("poisson", 1, alpha=alpha).fit([[0], [2], [4], [6]], [0, 0, 1, 1])
    assert_allclose(model.predict_joint_log_proba([[3]]), [np.log(0.5) + stats.poisson.logpmf(3, rates)])


def test_an_edge_belongs_to_the_bin_above_it():
    model = NaiveBayes({0: ("binned", [2])}).fit([[0], [1], [2], [3]], [0, 0, 1, 1])
    assert_allclose(model.predict_proba([[-50], [1.99], [2], [50]])[:, 1], [0.25, 0.25, 0.75, 0.75])


@pytest.mark.parametrize("value", [2, np.nan])
@pytest.mark.parametrize("model", [CategoricalNB(), NaiveBayes(), all_of("categorical", 2)])
def test_an_unseen_or_missing_value_says_nothing(model, value):
    model.fit([[0, 0], [0, 1], [1, 1], [1, 1]], [0, 0, 1, 1])
    assert_allclose(model.predict_proba([[0, value]]), [[0.75, 0.25]])
    assert model.explain([[0, value]])[0].evidence[1].skipped == ("unseen" if value == 2 else "missing")


UNSMOOTHED = [
    MultinomialNB(alpha=0),
    BernoulliNB(alpha=0),
    all_of("counts", 2, alpha=0),
    all_of("bernoulli", 2, alpha=0),
    all_of("poisson", 2, alpha=0),
]


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
@pytest.mark.parametrize("model", [*UNSMOOTHED, ComplementNB(alpha=0)])
def test_zero_log_zero_is_zero(model, container):
    model.fit(container([[2, 0], [0, 2]]), [0, 1])
    assert_array_equal(model.predict_proba(container([[0, 1]])), [[0, 1]])


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
@pytest.mark.parametrize("model", UNSMOOTHED)
def test_a_row_that_vetoes_every_class_is_reported(model, container):
    model.fit(container([[2, 0], [0, 2], [0, 2]]), [0, 1, 1])
    with pytest.warns(UserWarning, match="Every class is vetoed in row 2 .*alpha=1"):
        assert_allclose(model.predict_proba(container([[1, 0], [1, 1]])), [[1, 0], [1 / 3, 2 / 3]])
    (explanation,) = model.explain(container([[1, 1]]))
    assert explanation.every_class_vetoed
    assert_allclose(explanation.proba, [1 / 3, 2 / 3])


@pytest.mark.parametrize("kind", [GaussianNB, NaiveBayes])
class TestGaussianColumns:
    def test_one_columns_units_do_not_affect_another(self, kind):
        X, y = np.c_[np.array([1, 2, 3, 7, 8, 9]) / 1000, [1e6, 2e6, 3e6] * 2], [0, 0, 0, 1, 1, 1]
        both = kind().fit(X, y).predict_proba([[0.008, 2e6]])
        assert both[0, 1] > 0.999999
        assert_allclose(both, kind().fit(X[:, :1], y).predict_proba([[0.008]]), rtol=1e-9)

    def test_a_constant_column_leaves_the_prior(self, kind):
        assert_allclose(kind().fit([[5], [5], [5]], [0, 1, 1]).predict_proba([[5], [6]]), [[1 / 3, 2 / 3]] * 2)

    def test_a_far_origin_costs_nothing(self, kind):
        X, y = np.array([[0.0], [2], [3], [7]]), [0, 0, 1, 1]
        assert_allclose(kind().fit(X + 1.7e9, y).predict_proba(X + 1.7e9), kind().fit(X, y).predict_proba(X))

    def test_batches_equal_one_fit(self, kind):
        X, y = np.array([[0], [2], [1e6], [1e6 + 2], [1], [1]]), [0, 0, 1, 1, 0, 0]
        batched = kind().partial_fit(X[:4], y[:4], classes=[0, 1]).partial_fit(X[4:], y[4:])
        assert_allclose(batched.predict_joint_log_proba(X), kind().fit(X, y).predict_joint_log_proba(X), rtol=1e-12)


@pytest.mark.parametrize("kind", [GaussianNB, BernoulliNB, MultinomialNB, ComplementNB, CategoricalNB])
def test_an_undeclared_label_is_refused(kind):
    model = kind().partial_fit([[0], [1]], ["a", "b"], classes=["a", "b"])
    with pytest.raises(ValueError, match="'c'"):
        model.partial_fit([[1]], ["c"])
    assert_array_equal(model.class_count_, [1, 1])


@pytest.mark.parametrize("kind", [GaussianNB, BernoulliNB, MultinomialNB, ComplementNB, CategoricalNB, NaiveBayes])
def test_a_row_of_weight_zero_has_no_effect(kind):
    X, y = [[0, 1], [2, 0], [3, 1], [4, 1]], [0, 0, 1, 1]
    weighted = kind().fit([[10**6, 7], *X], [2, *y], sample_weight=[0, 1, 1, 1, 1])
    assert_array_equal(weighted.predict_joint_log_proba(X), kind().fit(X, y).predict_joint_log_proba(X))
