"""--penalty chooses the linear SVMs."""

import pandas as pd
import pytest

from separatrix import load
from separatrix.svm import LinearSVC, LinearSVR


@pytest.mark.parametrize("target", ["species", "sex"])
def test_a_linear_classifier_goes_through_every_command(run, penguins, target):
    pd.read_csv(penguins).dropna().to_csv(data := "whole.csv", index=False)
    report = run(
        "fit", data, "-t", target, "--penalty", "L1", "-C", "0.1", "--cv", 2, "-o", "m.spx", "--plot", "m.png"
    ).out
    assert "Linear SVM with the L1 penalty, C = 0.1" in report
    assert "Optimal." in report
    assert load("m.spx").estimator_.get_params() == LinearSVC("l1", C=0.1).get_params()
    assert len(run("predict", "m.spx", data).out.splitlines()) > 300
    assert "Accuracy" in run("evaluate", "m.spx", data).out
    why = run("explain", "m.spx", data, "--row", "1").out
    assert "Each column's share" in why
    assert "training rows" not in why


def test_a_linear_regression_is_tuned(run, write):
    data = write("line.csv", "x,y\n" + "".join(f"{x},{3 * x + x % 2}\n" for x in range(30)))
    run("tune", data, "-t", "y", "--task", "regression", "--penalty", "l2", "--grid", "C=0.001,1", "-o", "m.spx")
    assert (type(load("m.spx").estimator_), load("m.spx").estimator_.C) == (LinearSVR, 1)


def test_a_penalty_that_leaves_no_column_is_reported(run, penguins):
    assert "ignores its input" in run("fit", penguins, "-t", "species", "--penalty", "l1", "-C", "1e-5").out


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ("--kernel rbf", "--kernel"),
        ("--probability", "--probability"),
        ("--nu 0.1", "--nu"),
        ("--gamma 1", "--gamma"),
        ("-C inf", "finite -C"),
        ("--task regression", "--penalty l2"),
        ("--task novelty", "--task"),
        ("--model nb", "--model"),
    ],
)
def test_flags_that_it_has_no_use_for_are_refused(refused, penguins, flags, named):
    assert named in refused("fit", penguins, "--penalty", "l1", *flags.split())
