"""Regression, novelty detection and the nu classifier from the command line."""

import io
import json
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error

from separatrix import load
from separatrix.selection.residuals import Residuals

REGRESSION, NOVELTY = ("--task", "regression"), ("--task", "novelty")


@pytest.fixture
def houses(tmp_path):
    """Prices in any unit, from any origin."""

    def houses(unit=1.0, origin=0.0, name="houses.csv"):
        random = np.random.default_rng(0)
        area, town = random.uniform(40, 200, 150), random.choice(["north", "south"], 150)
        price = 3 * area + 80 * (town == "north") + random.normal(0, 10, 150)
        pd.DataFrame({"area": area, "town": town, "price": origin + unit * price}).to_csv(tmp_path / name, index=False)
        return name

    return houses


def predictions(run, model, data):
    status, out, err = run("predict", model, data)
    assert status == 0, err
    return pd.read_csv(io.StringIO(out))


@pytest.mark.parametrize(
    ("unit", "origin", "flags"),
    [(1e3, 0, ()), (1e-9, 0, ("--nu", 0.4)), (1, 1.7e9, ("--kernel", "linear")), (1e200, 0, ())],
)
def test_regression_is_the_same_in_any_units(run, fitted, houses, flags, unit, origin):
    plain = predictions(run, fitted(houses(), "-t", "price", *REGRESSION, *flags), "houses.csv").prediction
    model = fitted(houses(unit, origin), "-t", "price", *REGRESSION, *flags)
    assert_allclose((predictions(run, model, "houses.csv").prediction - origin) / unit, plain, rtol=1e-5)
    assert json.loads(run("evaluate", model, "houses.csv", "--json").out)["r2"] > 0.98


def test_evaluate_gives_the_usual_measures(run, fitted, houses):
    model, frame = fitted(houses(), "-t", "price", *REGRESSION), pd.read_csv("houses.csv")
    pair = frame.price, load(model).predict(frame)
    expected = {"rmse": root_mean_squared_error(*pair), "mae": mean_absolute_error(*pair), "r2": r2_score(*pair)}
    assert json.loads(run("evaluate", model, "houses.csv", "--json").out) == pytest.approx(expected | {"rows": 150})
    assert f"RMSE: {expected['rmse']:.5g} (150 rows)" in run("evaluate", model, "houses.csv").out
    assert load(model).score(frame) == pytest.approx(expected["r2"])
    frame[:1].to_csv("one.csv", index=False)
    assert json.loads(run("evaluate", model, "one.csv", "--json").out)["r2"] is None


def test_batches_of_residuals_add_up():
    actual, predicted = 1e9 + np.random.default_rng(0).normal(size=(2, 100))
    parts = sum(map(Residuals.of, np.split(actual, [0, 7, 60]), np.split(predicted, [0, 7, 60])), Residuals())
    assert parts.r2 == pytest.approx(r2_score(actual, predicted), rel=1e-6)


def test_epsilon_is_in_the_targets_units(run, write):
    data = write("line.csv", "x,y", "0.5,0", "4.5,1000")
    flags = ("--kernel", "linear", "-C", 100, "--epsilon", 100, "-o", "m.spx")
    assert "epsilon = 100" in run("fit", data, "-t", "y", *REGRESSION, *flags).out
    assert_allclose(predictions(run, "m.spx", data).prediction, [100, 900])


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_a_regressions_explanation_adds_up_in_the_targets_units(run, fitted, houses, kernel):
    model = fitted(houses(1000), "-t", "price", *REGRESSION, "--kernel", kernel)
    frame = pd.read_csv("houses.csv")[2:3]
    (value,), (why,) = load(model).predict(frame), load(model).explain(frame)
    pulls = why.toward + why.against
    assert why.prediction == pytest.approx(value)
    assert why.intercept + why.rest + sum(pull.weight * pull.similarity for pull in pulls) == pytest.approx(value)
    if kernel == "linear":
        assert why.intercept + sum(why.column_shares.values()) == pytest.approx(value)
    out = run("explain", model, "houses.csv", "--row", 3).out
    shown = re.findall(r"predicted as (\S+)\.\n", out) + re.findall(r"Total +(\S+)", out)
    assert len(shown) == 3
    assert_allclose(list(map(float, shown)), value, rtol=0, atol=0.5)


@pytest.mark.parametrize(("unit", "origin"), [(1e4, 0), (1e-3, 1e9)])
def test_an_explained_number_keeps_the_digits_that_matter(run, fitted, houses, unit, origin):
    model = fitted(houses(unit, origin), "-t", "price", *REGRESSION)
    (shown,) = re.findall(r"predicted as ([\d.]+)\.\n", run("explain", model, "houses.csv", "--row", 1).out)
    assert float(shown) == pytest.approx(load(model).predict(pd.read_csv("houses.csv"))[0], rel=0, abs=unit / 100)


def test_novelty_needs_no_target(run, houses, write):
    status, out, _ = run("fit", houses(), *NOVELTY, "-o", "m.spx")
    assert status == 0
    novel = np.count_nonzero(predictions(run, "m.spx", "houses.csv").prediction == -1)
    assert novel <= 0.05 * 150
    assert f"({novel} of 150 rows)" in out
    new = write("new.csv", "area,town,price", "120,north,440", "120,north,2000")
    table = predictions(run, "m.spx", new)
    assert_array_equal(table.prediction, [1, -1])
    assert_allclose(table.score, load("m.spx").decision_function(pd.read_csv(new)))
    assert "Row 2 of new.csv is novel." in run("explain", "m.spx", new, "--row", 2).out


def test_libsvm_files_serve_both_tasks(run, fitted, write):
    data = write("d.libsvm", *(f"{1000 + 2.5 * x} 1:{x / 10}" for x in range(1, 21)))
    model = fitted(data, *REGRESSION, "--kernel", "linear", "-C", 100, "--epsilon", 0)
    assert_allclose(predictions(run, model, data).prediction, 1000 + 2.5 * np.arange(1, 21))
    assert "left out: labels" in run("fit", data, *NOVELTY, "-o", "m.spx").out
    assert_array_equal(predictions(run, "m.spx", write("new.libsvm", "0 1:1", "0 1:1 7:9")).prediction, [1, -1])


def test_nu_picks_the_nu_classifier(run, penguins):
    assert "nu = 0.1" in run("fit", penguins, "-t", "species", "--nu", 0.1, "-o", "m.spx").out
    assert type(load("m.spx").estimator_).__name__ == "NuSVC"


def test_a_nu_with_no_margin_is_explained(run, write):
    data = write("mixed.csv", "x,y", *(f"{x}.5,{'ab'[x % 3 == 0 or x > 14]}" for x in range(20)))
    _, out, err = run("fit", data, "-t", "y", "--nu", 0.05, "--kernel", "linear")
    assert "Use nu >= " in err
    assert "a larger --nu" in out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("-t", "price"), "--task regression"),
        (("-t", "town", *REGRESSION), "--task classification"),
        (REGRESSION, "--target"),
        (("-t", "price", *NOVELTY), "--ignore"),
        (("-t", "price", "--model", "nb", *REGRESSION), "only classifies"),
        (("-t", "town", "--epsilon", 1), "belongs to --task regression"),
        (("-t", "price", "--probability", *REGRESSION), "belongs to --task classification"),
        (("-C", 2, *NOVELTY), "belongs to --task classification or regression"),
        (("-t", "town", "--nu", 0.2, "-C", 2), "takes the place of -C"),
        (("-t", "price", "--nu", 0.2, "--epsilon", 2, *REGRESSION), "takes the place of --epsilon"),
        (("-t", "price", "--epsilon", -1, *REGRESSION), "not valid for --epsilon"),
        (("-t", "price", "-C", "inf", *REGRESSION), "finite -C"),
        (("--nu", 5, *NOVELTY), "at most 1"),
        (("-t", "town", "--nu", 1), "Use nu <= 0."),
    ],
)
def test_a_mistake_names_the_way_out(refused, houses, flags, message):
    assert message in refused("fit", houses(), *flags)


def test_a_target_that_regression_cannot_use_is_refused(refused, write):
    for cells, message in ((("5", "5"), "5 in every row"), (("2024-01-02", "2024-03-04"), "needs numbers")):
        data = write("d.csv", "x,y", *(f"{x}.5,{cell}" for x, cell in enumerate(cells)))
        assert message in refused("fit", data, "-t", "y", *REGRESSION)


def test_commands_say_what_a_model_cannot_do(fitted, refused, houses):
    assert "use predict" in refused("evaluate", fitted(houses(), *NOVELTY), "houses.csv")
    assert "drop --proba" in refused("predict", fitted(houses(), "-t", "price", *REGRESSION), "houses.csv", "--proba")
