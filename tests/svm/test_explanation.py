import pytest
from problems import blobs, column
from reference import kernel_matrix

from separatrix import SVC


def test_by_hand():
    # f(x) = (5x - x)/8 - 3/2, so at x = 2 the low class leads by 1/2.
    (told,) = SVC(kernel="linear", C=10).fit(column(1, 5), ["a", "b"]).explain([[2.0]])
    assert (told.prediction, told.rival, told.decision, told.intercept) == ("a", "b", 0.5, 1.5)
    assert [(pull.row, pull.label, pull.value) for pull in told.toward + told.against] == [
        (0, "a", 0.25),
        (1, "b", -1.25),
    ]
    assert told.shares.tolist() == [-1]


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
@pytest.mark.parametrize("classes", [2, 4])
def test_all_the_pulls_add_up_to_the_decision(kernel, classes):
    X, y = blobs(80, classes=classes)
    model = SVC(kernel=kernel).fit(X, y)
    for x, label, told in zip(X[:9], model.predict(X[:9]), model.explain(X[:9], top=80), strict=True):
        pulls = told.toward + told.against
        assert told.prediction == label
        assert told.intercept + sum(pull.value for pull in pulls) == pytest.approx(told.decision)
        assert {pull.label for pull in pulls} == {y[pull.row] for pull in pulls} == {told.prediction, told.rival}
        assert pulls[0].similarity == pytest.approx(kernel_matrix(model, [x], X[[pulls[0].row]])[0, 0])
        assert (told.shares is None) or told.intercept + told.shares.sum() == pytest.approx(told.decision)
