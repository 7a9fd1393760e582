import tracemalloc

import pytest
from problems import blobs, column
from reference import kernel_matrix
from scipy import sparse

from separatrix import SVC, TableModel
from separatrix.kernels import Linear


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


def test_a_very_wide_model_is_explained_in_the_memory_of_its_non_zeros():
    last = 2**31 - 2
    X = sparse.csr_array(([2.0, 2.0], [0, last], [0, 1, 2]), shape=(2, last + 1))
    model = TableModel(SVC(kernel="linear")).fit(X, ["first", "last"])
    model.explain(X), model.estimator_.boundary()  # Imports and compiling are not to be counted.
    tracemalloc.start()
    why, equation, products = model.explain(X)[1], model.estimator_.boundary(), Linear()(X, X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**24
    assert (why.shares.shape, why.shares.indices.tolist(), why.shares.sum()) == ((last + 1,), [last], 1)
    assert why.column_shares == {f"feature {last}": 1}
    assert str(equation) == f"Eq(-0.5*x1 + 0.5*x{last + 1}, 0)"
    assert products.tolist() == [[4, 0], [0, 4]]
