import csv
import io
import os

import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from separatrix import NaiveBayes, load, save

both_models = pytest.mark.parametrize("model", ["svm", "nb"])


def test_probabilities_by_hand(run, fitted, weather, write):
    model = fitted(weather, "-t", "play", "--model", "nb", "--alpha", "0")
    header, row = csv.reader(io.StringIO(run("predict", model, write("q.csv", "sky,air", "sun,calm"), "--proba").out))
    assert header == ["prediction", "proba_no", "proba_yes"]
    # yes: 3/5 * 2/3 * 1 = 2/5, and no: 2/5 * 1/2 * 1/2 = 1/10.
    assert (row[0], float(row[1]), float(row[2])) == ("yes", pytest.approx(1 / 5), pytest.approx(4 / 5))


@pytest.mark.parametrize("flags", [["--model", "nb"], ["--probability"]])
def test_the_file_holds_exactly_what_the_model_says(flags, run, fitted, penguins):
    model = fitted(penguins, "-t", "species", *flags)
    assert run("predict", model, penguins, "--proba", "-o", "out.csv")[:2] == (0, "")
    written, frame = pd.read_csv("out.csv", dtype=object), pd.read_csv(penguins)
    assert_array_equal(written.pop("prediction"), load(model).predict(frame))
    assert_array_equal(written.map(float), load(model).predict_proba(frame))


@both_models
def test_columns_may_be_reordered_recased_and_joined_by_extras(model, run, fitted, penguins, stdin):
    path = fitted(penguins, "-t", "species", "--model", model)
    frame = pd.read_csv(penguins).drop(columns="species").iloc[:, ::-1].rename(columns=str.upper).assign(extra="x")
    stdin(frame.to_csv(index=False, sep=";", decimal=",").encode("utf-16"))
    expected = run("predict", path, penguins).out
    assert len(expected.splitlines()) == 345
    assert run("predict", path, "-").out == expected


@both_models
def test_labels_stay_text_and_numbers_stay_numbers(model, run, fitted, write):
    labels = ["=1+1", "@home", "-5", "a\x1b[31m", "[red]x[/red]"]
    data = write("d.csv", "key,y", *(f"k{index},{label}" for index, label in enumerate(labels) for _ in range(2)))
    report = run("fit", data, "-t", "y", "--model", model, "-o", "m.spx").out
    assert run("predict", "m.spx", data).out.splitlines()[1::2] == ["'=1+1", "'@home", "-5", "a\\x1b[31m", labels[4]]
    for text in (report, run("evaluate", "m.spx", data).out, run("explain", "m.spx", data, "--row", 9).out):
        assert "\x1b" not in text
        assert "[red]x[/red]" in text


def test_mistakes_write_nothing(refused, fitted, weather, write):
    model = fitted(weather, "-t", "play")
    assert "--probability" in refused("predict", model, weather, "--proba", "-o", "out.csv")
    assert "'air'" in refused("predict", model, write("q.csv", "sky,play", "sun,yes"))
    assert "overwrite" in refused("predict", model, weather, "-o", weather)
    assert "overwrite" in refused("predict", model, weather, "-o", model)
    assert "out.csv" in refused("predict", model, weather, "-o", "out.xlsx")
    assert "not a separatrix model" in refused("predict", weather, model)
    assert "absent.spx" in refused("predict", "absent.spx", weather)
    assert sorted(os.listdir()) == ["m.spx", "q.csv", "weather.csv"]


def test_a_bare_estimator_is_pointed_to_table_model(refused, weather):
    save(NaiveBayes().fit([[0], [1]], [0, 1]), "bare.spx")
    assert "TableModel" in refused("predict", "bare.spx", weather)
