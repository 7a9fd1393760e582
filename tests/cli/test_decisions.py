"""From a model to a decision: held-out scores, costs and reasons."""

import json
import os
import re

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from separatrix import NaiveBayes, TableModel, load, save
from separatrix.models import CostSensitive


@pytest.fixture
def staff(run):
    """Overtime and pay matter, and shoe size does not. About one in seven leaves."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"overtime": random.choice(["often", "never"], 400), "pay": random.normal(size=400).round(3)})
    chance = 1 / (1 + np.exp(2.6 + frame["pay"] - 0.9 * (frame["overtime"] == "often")))
    frame = frame.assign(shoe=random.normal(size=400).round(3), left=np.where(random.random(400) < chance, "yes", "no"))
    frame.to_csv("staff.csv", index=False)
    return frame


@pytest.fixture
def ask(run):
    def ask(*words):
        status, out, err = run(*words, "--json")
        assert status == 0, err
        return json.loads(out)

    return ask


def test_fit_leads_with_the_score_that_cross_validation_gives(run, ask, staff):
    X, y, cv = staff.drop(columns="left"), staff["left"], StratifiedKFold(5, shuffle=True, random_state=0)
    risk = cross_val_predict(NaiveBayes(), X, y, cv=cv, method="predict_proba")[:, 1]
    found = ask("fit", "staff.csv", "-t", "left", "--model", "nb", "-o", "m.spx")
    held, (low, high) = found["held_out"], found["interval"]
    assert low < held["accuracy"] == np.mean((risk > 0.5) == (y == "yes")) < high
    assert held["roc_auc"] == pytest.approx(metrics.roc_auc_score(y, risk))
    assert held["average_precision"] == pytest.approx(metrics.average_precision_score(y == "yes", risk))
    assert held["f1_macro"] == pytest.approx(metrics.f1_score(y == "yes", risk > 0.5, average="macro"))
    assert held.keys() == ask("evaluate", "m.spx", "staff.csv").keys()
    _, out, err = run("fit", "staff.csv", "-t", "left", "--model", "nb")
    assert out.startswith(f"Held out     Accuracy {held['accuracy']:.1%} (95% interval {low:.1%} to {high:.1%})")
    assert re.search("'yes' is rare .* mostly missed.* --cost yes=", err)


def test_folds_are_the_default_only_where_they_are_cheap(run, ask, staff, weather, monkeypatch):
    words = "fit", "staff.csv", "-t", "left", "--model", "nb"
    assert ask(*words, "--no-cv")["held_out"] is None
    assert "too few rows" in run("fit", weather, "-t", "play", "--model", "nb").out
    monkeypatch.setattr("separatrix.cli.held_out.MOST_CELLS", 1000)
    assert "Add --cv 5" in run(*words).out
    assert ask(*words, "--cv", 3)["folds"] == 3


def test_a_class_of_one_row_stops_only_the_folds_that_were_asked_for(ask, refused, staff):
    staff.loc[7, "left"] = "retired"
    staff.to_csv("staff.csv", index=False)
    words = "fit", "staff.csv", "-t", "left", "--model", "logistic"
    assert ask(*words)["held_out"]["rows"] == 400
    assert "'retired' has only 1 row" in refused(*words, "--cv", 5)


def test_near_copies_fool_shuffled_folds_and_not_grouped_ones(run, ask):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(60, 20)).repeat(4, axis=0) + random.normal(0, 0.01, (240, 20)))
    rows = rows.add_prefix("x").assign(who=np.arange(240) // 4, y=random.choice(["a", "b"], 60).repeat(4))
    rows.to_csv("d.csv", index=False)
    assert ask("fit", "d.csv", "-t", "y")["held_out"]["accuracy"] > 0.95
    assert ask("fit", "d.csv", "-t", "y", "--group", "WHO", "-o", "m.spx")["held_out"]["accuracy"] < 0.7
    assert "who" not in load("m.spx").feature_names_in_
    assert ask("tune", "d.csv", "-t", "y", "--group", "who", "-C", 1, "--gamma", 0.05)["best_score"] < 0.7
    assert run("fit", "d.csv", "-t", "y", "--group", "who", "--cost", "a=1", "--cv", 2, "-o", "m.spx").status == 0
    assert load("m.spx").predict_proba(rows).max(axis=1).mean() < 0.85


def test_a_drift_shows_in_ordered_folds(ask):
    days = np.random.default_rng(0).permutation(120)
    frame = pd.DataFrame({"day": pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D"), "wear": days + 0.5})
    frame.assign(y=np.sin(days / 15).round(4)).to_csv("d.csv", index=False)
    words = "d.csv", "-t", "y", "--task", "regression", "--ignore", "day"
    ordered = ask("fit", *words, "--order-by", "day", "-o", "m.spx")["held_out"]
    assert (ordered["rows"], load("m.spx").feature_names_in_.tolist()) == (100, ["wear"])
    assert ordered["r2"] < 0.6 < 0.9 < ask("fit", *words)["held_out"]["r2"]
    found = ask("compare", *words, "--order-by", "day", "--report", "r.html")
    assert {each["name"]: each["score"] for each in found["models"]}["RBF SVM"] == pytest.approx(ordered["r2"])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--group overtime", "only 2 groups, too few for 5 folds. Use --cv 2"),
        ("--group teem", "has no column 'teem'"),
        ("--group left", "is the target"),
        ("--order-by overtime", "needs numbers or dates"),
        ("--group pay --order-by pay", "only one of them"),
        ("--no-cv --cv 3", "--no-cv leaves no folds"),
        ("--cost maybe=3", "--cost names 'maybe'"),
        ("--cost yes=-3", "'-3' is not valid for --cost"),
        ("--cost yes", "needs a name and a value"),
        ("--cost yes=2 --task regression", "belongs to --task classification"),
        ("--model logistic --gamma 1", "belongs to --model svm"),
        ("--model logistic --task regression", "only classifies"),
        ("--model nb --class-weight maybe=2", "--class-weight names 'maybe'"),
    ],
)
def test_mistakes_are_named_and_write_nothing(flags, message, refused, staff):
    assert message in refused("fit", "staff.csv", "-t", "left", "-o", "m.spx", *flags.split())
    assert os.listdir() == ["staff.csv"]


def test_evaluate_warns_of_training_rows_in_any_order_and_not_of_others(run, fitted, staff):
    staff[:300].to_csv("train.csv", index=False)
    model = fitted("train.csv", "-t", "left", "--model", "nb")
    staff[:300].iloc[::-1, ::-1].to_parquet("same.parquet", index=False)
    staff[300:].to_csv("other.csv", index=False)
    assert "The rows of same.parquet are training rows" in run("evaluate", model, "same.parquet").err
    assert re.search(r"About 7\d% of the rows of staff.csv are training rows", run("evaluate", model, "staff.csv").err)
    assert "memorised" in run("explain", model, "same.parquet").err
    assert "training rows" not in run("evaluate", model, "other.csv").err


@pytest.mark.parametrize("model", ["nb", "logistic", "svm"])
def test_costs_find_more_of_a_rare_class_and_are_saved(model, run, ask, staff):
    words = "fit", "staff.csv", "-t", "left", "--model", model, "--cv", 2
    plain, costly = (ask(*words, *more)["held_out"] for more in ([], ["--cost", "YES=6", "-o", "m.spx"]))
    (_, false_alarms), (missed, _) = costly["confusion"]
    assert costly["cost"] == (false_alarms + 6 * missed) / 400
    assert costly["classes"][1]["recall"] > plain["classes"][1]["recall"] + 0.2
    assert [(each["threshold"], each["cost"]) for each in costly["thresholds"] if each["chosen"]] == [
        (1 / 7, costly["cost"])
    ]
    run("predict", "m.spx", "staff.csv", "--proba", "-o", "out.csv")
    written = pd.read_csv("out.csv")
    assert ((written["proba_yes"] > 1 / 7) == (written["prediction"] == "yes")).all()
    assert "Without costs, it is predicted as" in run("explain", "m.spx", "staff.csv", "--row", 1).out


def test_the_reports_show_costs_against_the_threshold(run, staff):
    out = run("fit", "staff.csv", "-t", "left", "--model", "nb", "--cost", "yes=4", "-o", "m.spx").out
    assert re.search(r"Threshold +Rows +Precision +Recall +Cost a row\n(.*\n)+ +\*20.0%", out)
    assert run("evaluate", "m.spx", "staff.csv", "--report", "r.html").status == 0
    with open("r.html", encoding="utf-8") as page:
        assert {"Precision against recall", "By threshold"} <= set(re.findall(r"[A-Z][a-z ]+", page.read()))


def test_costs_saved_from_python_take_files(run, staff):
    save(model := CostSensitive(TableModel(NaiveBayes()), {"yes": 6}).fit(staff, "left"), "m.spx")
    assert run("predict", "m.spx", "staff.csv").out.split()[1:] == model.predict(staff).tolist()


def test_probabilities_are_graded_and_true_to_the_rate_under_class_weights(fitted, staff):
    model = load(fitted("staff.csv", "-t", "left", "--probability", "--class-weight", "balanced", "--no-cv"))
    risk = model.predict_proba(staff)[:, 1]
    assert risk.mean() == pytest.approx((staff["left"] == "yes").mean(), abs=0.015)
    riskiest = np.sort(model.predict_proba(staff.assign(pay=staff["pay"] - 0.3))[:, 1])[-50:]
    assert len(set(riskiest.round(7))) == 50


def test_naive_bayes_weighs_its_priors(fitted, weather):
    for weight, prior in (("balanced", [1 / 2, 1 / 2]), ("no=3", [6 / 9, 3 / 9])):
        model = load(fitted(weather, "-t", "play", "--model", "nb", "--class-weight", weight))
        assert model.estimator_.class_prior_.tolist() == pytest.approx(prior)


@pytest.mark.parametrize("scoring", ["f1", "average_precision"])
def test_tune_and_compare_rank_by_the_rare_class(scoring, run, ask, staff):
    words = "staff.csv", "-t", "left", "--scoring", scoring, "--cv", 2
    found = ask("tune", *words, "--model", "logistic", "--class-weight", "balanced", "--grid", "C=1")
    assert (found["scoring"], 0.2 < found["best_score"] < 0.6) == (scoring, True)
    scores = [each["score"] for each in ask("compare", *words, "--no-curves")["models"]]
    assert scores == sorted(scores, reverse=True)


def test_tune_with_costs_saves_them(ask, staff):
    found = ask("tune", "staff.csv", "-t", "left", "--model", "logistic", "--cost", "yes=6", "--cv", 2, "-o", "m.spx")
    model = load("m.spx").estimator_
    assert (found["scoring"], model.costs, model.estimator_.C) == ("roc_auc", {"yes": 6}, found["best_params"]["C"])


def test_a_leaking_column_is_flagged(run, ask, staff):
    words = "fit", "staff.csv", "-t", "left", "--model", "nb", "--no-cv"
    assert ask(*words)["leaks"] == {}
    staff.assign(exit_talk=(staff["left"] == "yes") ^ (staff.index % 50 == 0)).to_csv("staff.csv", index=False)
    assert "--ignore exit_talk" in run(*words).err


@pytest.mark.parametrize("has_labels", [True, False])
def test_explain_ranks_the_columns(has_labels, run, ask, fitted, staff):
    model = fitted("staff.csv", "-t", "left", "--model", "logistic", "--no-cv")
    staff.iloc[:, : 3 + has_labels].to_csv("new.csv", index=False)
    found = ask("explain", model, "new.csv")
    assert (list(found["importance"]), found["has_labels"]) == (["pay", "overtime", "shoe"], has_labels)
    assert run("explain", model, "new.csv").out.startswith("The model leans most on pay")


def test_labels_of_one_known_class_cannot_score_the_columns(ask, fitted, staff):
    model = fitted("staff.csv", "-t", "left", "--model", "logistic", "--no-cv", "--class-weight", "balanced")
    staff.replace({"left": {"yes": "retired"}}).to_csv("new.csv", index=False)
    found = ask("explain", model, "new.csv")
    assert (found["has_labels"], next(iter(found["importance"]))) == (False, "pay")


def test_explain_ranks_sparse_features_with_a_figure(ask, fitted, write):
    data = write("d", *(f"{row % 2} 1:{row % 7 + 1} 3:{1 + 9 * (row % 2)}" for row in range(40)))
    found = ask("explain", fitted(data, "--model", "logistic"), data, "--plot", "p.svg", "--report", "r.html")
    assert list(found["importance"]) == ["feature 3", "feature 1"]


@pytest.mark.parametrize("flags", [["-t", "y"], ["-t", "b", "--task", "regression", "--ignore", "y"]])
def test_a_kernel_svm_names_the_column_that_moved_a_row(flags, ask, fitted, write):
    rows = (f"{row * 7 % 11},{row % 3 * 10}.5,{row % 3 * 10 + row % 2},{'pqr'[row % 3]}" for row in range(45))
    data = write("d.csv", "noise,b,a,y", *rows)
    by_column, by_row = ask("explain", fitted(data, *flags), data, "--row", 3)["sums"]
    assert by_column["total"] == pytest.approx(by_row["total"])
    assert by_column["terms"][-1]["source"] == "noise"


def test_logistic_regression_explains_its_log_odds(ask, fitted, penguins):
    model = fitted(penguins, "-t", "species", "--model", "logistic", "-C", 0.1, "--no-cv", "--plot", "p.svg")
    (odds,) = ask("explain", model, penguins, "--row", 300)["sums"]
    _, second, first = np.sort(load(model).predict_proba(pd.read_csv(penguins))[299])
    assert odds["total"] == pytest.approx(np.log(first / second))
