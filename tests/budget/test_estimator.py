"""BudgetSVC as an estimator: its contract, bad input, Dask collections and the rest of the library."""

import pickle

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.utils.estimator_checks import parametrize_with_checks

from separatrix import TableModel, load, save
from separatrix._progress import watching
from separatrix.formats import export_onnx
from separatrix.models import encoded_batches
from separatrix.selection import tune
from separatrix.svm import BudgetSVC


@pytest.fixture(scope="module")
def rows():
    X = np.random.default_rng(0).normal(size=(8000, 3))
    y = np.digitize(X[:, 0] * X[:, 1] + X[:, 2] / 2, [-0.4, 0.4])
    return X[y.argsort(kind="stable")], np.sort(y)


@pytest.mark.filterwarnings("ignore:The model ignores its input")
@parametrize_with_checks([BudgetSVC(), BudgetSVC(12, smoothing=0.5, break_ties=True)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        *(({"budget": bad}, "positive whole number") for bad in (0, -5, 2.5, 100.0, "100", None, True)),
        ({"budget": 10**7}, "too large for this machine's .* memory"),
        ({"kernel": "precomputed"}, "'sigmoid', a kernel object"),
        ({"C": np.inf}, "finite"),
        ({"smoothing": 0}, "above 0"),
    ],
)
def test_bad_parameters_are_refused_before_the_rows_are_looked_at(parameters, message):
    with pytest.raises(ValueError, match=message):
        BudgetSVC(**parameters).fit(None, None)


def test_a_budget_below_the_number_of_classes_is_kept(rows):
    with pytest.warns(UserWarning, match="ignores its input between"):
        assert len(BudgetSVC(1).fit(*rows).centers_) == 1


@pytest.mark.parametrize("chunks", [(8000,), (0, 10, 0, 3990, 4000, 0)])
def test_partitions_give_the_model_of_the_whole(rows, chunks):
    X, y = rows
    whole, parts = BudgetSVC(30).fit(X, y), BudgetSVC(30).fit(da.from_array(X, (chunks, 3)), da.from_array(y, 3000))
    assert_array_equal(parts.support_, whole.support_)
    assert_allclose(parts.decision_function(X), whole.decision_function(X), atol=whole.tol)


def test_partitions_that_change_between_passes_are_an_error(rows):
    X = da.from_array(rows[0], (4000, 3)).map_blocks(lambda block: block + np.random.default_rng().random())
    with pytest.raises(ValueError, match="changed between two passes"):
        BudgetSVC(10).fit(X, rows[1])


def test_a_table_is_encoded_by_a_sample_of_all_its_partitions(rows, monkeypatch):
    monkeypatch.setattr(encoded_batches, "MOST_ROWS", 1000)
    X, y = rows
    frame = pd.DataFrame({"index": range(8000), "a": X[:, 0] + 50 * y, "b": np.array(["u", "v", "w"])[y], "y": y})
    model = TableModel(BudgetSVC(20)).fit(dd.from_pandas(frame, npartitions=5), "y")
    assert model.encoder_.feature_names == ["a", "b = u", "b = v", "b = w"]
    assert model.encoder_.parts[0].centre == pytest.approx(frame.a.mean(), abs=4)
    assert model.score(frame) == 1


def test_an_interrupted_fit_leaves_the_estimator_as_it_was(rows):
    model = BudgetSVC(10).fit(*rows)
    before, seen = model.decision_function(rows[0][:5]), []

    def interrupt(progress):
        seen.append(progress.fraction)
        raise KeyboardInterrupt

    with watching(interrupt), pytest.raises(KeyboardInterrupt):
        model.set_params(budget=20).fit(*rows)
    assert seen
    assert_array_equal(model.decision_function(rows[0][:5]), before)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_it_saves_pickles_explains_and_exports(rows, kernel, tmp_path):
    X, model = rows[0][::200], BudgetSVC(30, kernel=kernel, probability=True).fit(*rows)
    save(model, tmp_path / "m.spx")
    for copy in (load(tmp_path / "m.spx"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(copy.predict_proba(X), model.predict_proba(X))
        assert (copy.certificate_, copy.smoothing_) == (model.certificate_, 0.5)
    assert [each.prediction for each in model.explain(X)] == model.predict(X).tolist()
    onnxruntime = pytest.importorskip("onnxruntime")
    export_onnx(model, tmp_path / "m.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    assert_array_equal(session.run(None, {session.get_inputs()[0].name: X})[0], model.predict(X))


def test_tune_fits_within_the_budget(rows):
    found = tune(BudgetSVC(), rows[0][::5], rows[1][::5], {"budget": [2, 60]}, cv=2)
    assert found.best_params_ == {"budget": 60}
