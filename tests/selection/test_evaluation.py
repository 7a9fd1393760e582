import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics

from separatrix.selection.evaluation import Evaluation


def test_scores_by_hand():
    scores = Evaluation.empty(["a", "b", "c"]) + Evaluation.of(list("aaabb"), list("abbba"))
    assert scores.confusion.tolist() == [[1, 2, 0], [1, 1, 0], [0, 0, 0]]
    assert (scores.rows, scores.correct, scores.accuracy) == (5, 2, 0.4)
    assert_allclose(scores.precision, [1 / 2, 1 / 3, np.nan])
    assert_allclose(scores.recall, [1 / 3, 1 / 2, np.nan])


def test_batches_of_sorted_rows_add_up_to_scikit_learns_figures():
    random = np.random.default_rng(0)
    actual, predicted = np.sort(random.integers(5, size=300)), random.integers(5, size=300)
    batches = (Evaluation.of(actual[at : at + 7], predicted[at : at + 7]) for at in range(0, 300, 7))
    scores = sum(batches, Evaluation.empty(np.arange(5)))
    assert_array_equal(scores.confusion, metrics.confusion_matrix(actual, predicted))
    assert_allclose(scores.precision, metrics.precision_score(actual, predicted, average=None))
    assert_allclose(scores.recall, metrics.recall_score(actual, predicted, average=None))


def test_a_label_outside_the_models_classes_counts_as_wrong():
    scores = Evaluation.empty([1, 2]) + Evaluation.of(np.array([1.0, 7.0]), np.array([1, 2]))
    assert scores.labels == (1, 2, 7)
    assert scores.accuracy == 0.5


def test_unequal_lengths_are_refused():
    with pytest.raises(ValueError, match="2 labels but 1 predictions"):
        Evaluation.of([1, 2], [1])
