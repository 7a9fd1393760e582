import io

import numpy as np
import pandas as pd
import pytest

from separatrix import SVC, NaiveBayes, TableModel, read_table

both = pytest.mark.parametrize("estimator", [SVC(), NaiveBayes()], ids=repr)
ROWS = np.arange(40)
NOISE = np.random.default_rng(0).normal(size=(2, 40))
LABELS = ROWS >= 20


def left_out(estimator, X):
    return TableModel(estimator).fit(X, LABELS).schema_.unused


@both
@pytest.mark.parametrize("name", ["x", "x1", "age", "Year", "t", "number of rooms", "paid", "casino", "humid"])
def test_a_measurement_that_never_repeats_is_kept(estimator, name):
    assert left_out(estimator, {name: 1980 + ROWS, "noise": NOISE[0]}) == set()


@both
@pytest.mark.parametrize("name", ["id", "PassengerId", "user_id", "Unnamed: 0", "Row", "No.", "#", "Order number"])
def test_a_serial_number_is_left_out(estimator, name):
    assert left_out(estimator, {"noise": NOISE[0], name: 1 + ROWS}) == {name}


@both
def test_without_names_only_a_leading_serial_beside_two_features_is_left_out(estimator):
    assert left_out(estimator, np.column_stack([ROWS, *NOISE])) == {"x1"}
    assert left_out(estimator, read_table(io.StringIO(pd.DataFrame(NOISE.T).to_csv(header=False)))) == {"x1"}
    assert left_out(estimator, np.column_stack([ROWS, NOISE[0]])) == set()
    assert left_out(estimator, np.column_stack([*NOISE, ROWS])) == set()


@both
def test_the_index_that_pandas_writes_is_left_out(estimator):
    text = pd.DataFrame({"x": NOISE[0]}).to_csv()
    assert left_out(estimator, read_table(io.StringIO(text))) == {"Unnamed: 0"}


@both
def test_the_only_feature_is_kept(estimator):
    assert left_out(estimator, {"id": ROWS}) == set()


def test_a_stated_kind_keeps_the_column():
    text = pd.DataFrame({"index": ROWS, "x": NOISE[0]}).to_csv(index=False)
    assert left_out(SVC(), read_table(io.StringIO(text))) == {"index"}
    assert left_out(SVC(), read_table(io.StringIO(text), kinds={"index": "number"})) == set()
