import csv
import io
import os

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from separatrix import SVC, NaiveBayes, load, save
from separatrix.kernels import RBF
from separatrix.naive_bayes import GaussianNB, MultinomialNB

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
    assert "out.csv" in refused("predict", model, weather, "-o", "out.ods")
    assert "not a separatrix model" in refused("predict", weather, model)
    assert "absent.spx" in refused("predict", "absent.spx", weather)
    assert sorted(os.listdir()) == ["m.spx", "q.csv", "weather.csv"]


@pytest.mark.parametrize("estimator", [SVC(kernel="linear"), NaiveBayes(), GaussianNB()], ids=repr)
@pytest.mark.parametrize("as_given", [pd.DataFrame, np.array, sparse.csr_matrix])
def test_an_estimator_saved_from_python_takes_files(run, refused, write, estimator, as_given):
    if as_given is sparse.csr_matrix and isinstance(estimator, GaussianNB):
        estimator = MultinomialNB()
    frame = pd.DataFrame({"a": [9, 8, 1, 2], "b": [1, 2, 7, 9]})
    save(estimator.fit(as_given(frame), [1, 1, 2, 2]), "bare.spx")
    named = as_given is pd.DataFrame
    files = [write("plain.csv", "a,b", "9,1", "1,8"), write("rows.csv", "9,1", "1,8")]
    files += [write("turned.csv", "B,note,A", "1,x,9", "8,y,1")] if named else []
    if as_given is sparse.csr_matrix or (isinstance(estimator, SVC) and not named):
        files.append(write("rows.svm", "1 1:9 2:1", "2 1:1 2:8"))
        assert "100%" in run("evaluate", "bare.spx", "rows.svm").out
    for file in files:
        assert run("predict", "bare.spx", file).out.split() == ["prediction", "1", "2"]
        assert "predicted as 2" in run("explain", "bare.spx", file, "--row", 2).out
    labelled = write("labelled.csv", "y,a,b", "1,9,1", "2,1,8")
    assert "100%" in run("evaluate", "bare.spx", labelled, "--target", "y").out
    assert "--target" in refused("evaluate", "bare.spx", labelled)
    assert run("predict", "bare.spx", labelled, "--ignore", "y").out.split() == ["prediction", "1", "2"]
    assert "wide.csv" in refused("predict", "bare.spx", write("wide.csv", "p,q,r,s", "1,2,3,4"))


@both_models
def test_columns_that_the_model_left_out_may_be_absent_or_hold_anything(run, fitted, write, model):
    rows = (f"{row},7,{row // 2},{'ab'[row > 2]}" for row in range(1, 5))
    saved = fitted(write("train.csv", "id,same,x,y", *rows), "-t", "y", "--model", model)
    for lines in (["x", "0", "2"], ["ID,x", "new-1,0", "new-2,2"]):
        assert run("predict", saved, write("new.csv", *lines)).out.split() == ["prediction", "a", "b"]
    assert load(saved).predict(pd.DataFrame({"x": [0, 2]})).tolist() == ["a", "b"]


def test_a_saved_kernel_is_not_a_model(refused, weather):
    save(RBF(), "kernel.spx")
    assert "not a fitted model" in refused("predict", "kernel.spx", weather)
