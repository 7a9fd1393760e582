import json

import pytest

from separatrix import load


@pytest.fixture
def rare(write):
    return write("rare.csv", "size,kind", *(f"{k * 7 % 11}.5,{kind}" for k, kind in enumerate("aaaaabbbbbccc")))


def test_tune_saves_the_model_that_it_names(run, penguins):
    status, out, _ = run("tune", penguins, "-t", "species", "--grid", "c=0.01, 4", "--gamma", "0.1", "-o", "m.spx")
    assert status == 0
    assert out.startswith("Best: C = 4, gamma = 0.1, with accuracy")
    assert (load("m.spx").estimator_.C, load("m.spx").estimator_.gamma) == (4, 0.1)
    assert json.loads(run("evaluate", "m.spx", penguins, "--json").out)["accuracy"] > 0.98


def test_tune_picks_its_own_grid(run, penguins):
    found = json.loads(run("tune", penguins, "-t", "species", "--folds", 3, "--json").out)
    assert found["best_params"].keys() == {"C", "gamma"}
    assert found["best_score"] == max(each["score"] for each in found["candidates"]) > 0.98
    assert {len(each["fold_scores"]) for each in found["candidates"]} == {3}


def test_tune_naive_bayes(run, penguins):
    words = "--model", "nb", "--family", "year=categorical", "--scoring", "neg_log_loss", "-o", "m.spx"
    assert "with alpha down and variance across" in run("tune", penguins, "-t", "species", *words).out
    assert load("m.spx").estimator_.columns_["year"] == "categorical"


def test_tune_ranks_many_classes_by_roc_auc(run, penguins):
    words = "--scoring", "roc_auc", "--grid", "C=1", "--gamma", 0.1, "--folds", 2, "--json"
    assert json.loads(run("tune", penguins, "-t", "species", *words).out)["best_score"] > 0.99


def test_tune_regression_on_a_sorted_file(run, write):
    data = write("prices.csv", "area,price", *(f"{area / 7:.2f},{1000 * area**2}" for area in range(60)))
    found = json.loads(run("tune", data, "-t", "price", "--task", "regression", "--json").out)
    assert found["scoring"] == "r2"
    assert found["best_score"] > 0.98


def test_a_setting_that_fails_is_noted_and_stays_valid_json(run, rare):
    status, out, err = run(
        "tune", rare, "-t", "kind", "--folds", 3, "--kernel", "linear", "--grid", "C=1,inf", "--json"
    )
    failed = json.loads(out, parse_constant=pytest.fail)["candidates"][1]
    assert (status, failed["params"], failed["score"]) == (0, {"C": "inf"}, None)
    assert "fits failed" in err


def test_compare_opens_with_the_answer(run, penguins):
    out = run("compare", penguins, "-t", "species", "--folds", 3).out
    found = json.loads(run("compare", penguins, "-t", "species", "--folds", 3, "--json", "--no-curves").out)
    assert f"{found['best']} is the most accurate".lower() in out.splitlines()[0].lower()
    assert "Accuracy by number of training rows" in out
    assert len(found["models"]) == 5
    for model in found["models"]:
        assert any(model["name"] in line and f"{model['log_loss']:.3f}" in line for line in out.splitlines())


@pytest.mark.parametrize("command", ["tune", "compare"])
def test_a_class_too_rare_for_the_folds(run, refused, rare, command):
    message = refused(command, rare, "-t", "kind")
    assert "rare.csv, column 'kind': class 'c' has only 3 rows (the first is row 11)" in message
    assert "--folds 3" in message
    assert run(command, rare, "-t", "kind", "--folds", 3).status == 0


@pytest.mark.parametrize("command", ["tune", "compare"])
def test_the_target_must_be_named_and_hold_classes(refused, rare, write, command):
    assert "--target" in refused(command, rare)
    assert "continuous" in refused(command, rare, "-t", "size")
    assert "only one class" in refused(command, write("one.csv", "x,y", *["1,a", "2,a"] * 5), "-t", "y")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--grid cost=1", "must start with one of"),
        ("--grid C=1,,2", "needs numbers"),
        ("--grid C=0", "above 0"),
        ("--grid C=1 -C 2", "given twice"),
        ("--grid C=1 --grid nu=0.1", "takes the place"),
        ("--grid alpha=1", "--model nb"),
        ("--grid gamma=1 --kernel linear", "has no --gamma"),
        ("--scoring r2", "use one of accuracy"),
        ("--scoring average_precision", "needs two classes"),
        ("--task novelty", "no labels"),
    ],
)
def test_mistaken_flags(refused, rare, words, message):
    assert message in refused("tune", rare, "-t", "kind", *words.split())


def test_epsilon_is_searched_and_shown_in_the_targets_units(run, refused, write):
    data = write("rent.csv", "area,rent", *(f"{area + 0.5},{900 + 20 * area}" for area in range(30, 60)))
    words = "tune", data, "-t", "rent", "--task", "regression", "--kernel", "linear", "-C", 10, "--folds", 2
    out = run(*words, "--grid", "epsilon=150,3", "-o", "m.spx").out
    assert out.startswith("Best: C = 10, epsilon = 3,")
    assert "150" in out
    assert load("m.spx").estimator_.epsilon * load("m.spx").target_scale_.spread == pytest.approx(3)
    assert json.loads(run(*words, "--epsilon", 7, "--json").out)["best_params"] == {"C": 10, "epsilon": 7}
    assert "only one" in refused(*words, "--grid", "epsilon=1,2", "--grid", "nu=0.5")
