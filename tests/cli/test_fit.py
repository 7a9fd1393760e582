import gzip
import math
import os
import re

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from separatrix import NaiveBayes, TableModel, load, read_table

both_models = pytest.mark.parametrize("model", ["svm", "nb"])


def words(text):
    return " ".join(text.split())


def test_the_svm_report_has_columns_a_training_score_and_a_certificate(run, penguins):
    status, out, _ = run("fit", penguins, "--target", "species", "--ignore", "year")
    assert status == 0
    for phrase in (
        "Read 344 rows",
        "bill_length_mm number 2 standardised",
        "one-hot, 3 values",
        "year left out: ignored",
        "Adelie (152), Chinstrap (68), Gentoo (124)",
        "commonest class gets 44.2%",
        "Certificate Optimal.",
        "add -o",
    ):
        assert phrase in words(out)
    assert int(re.search(r"\((\d+) of 344 rows\) on the training rows", out)[1]) >= 335
    assert os.listdir() == []


@both_models
def test_the_saved_model_takes_a_frame_with_the_original_columns(model, fitted, penguins):
    frame = pd.read_csv(penguins)
    predictions = load(fitted(penguins, "-t", "species", "--model", model)).predict(frame.drop(columns="species"))
    assert (predictions == frame["species"]).mean() > 0.95


def test_streamed_naive_bayes_equals_the_fit_in_memory(fitted, penguins):
    table = read_table(penguins)
    streamed, whole = load(fitted(penguins, "-t", "1", "--model", "nb")), TableModel(NaiveBayes()).fit(table, "species")
    assert streamed.estimator_.columns_ == whole.estimator_.columns_
    assert_allclose(streamed.predict_proba(table), whole.predict_proba(table), atol=1e-12)


def test_svm_flags_reach_the_estimator(fitted, penguins):
    flags = "--kernel poly -C 2 --gamma 0.25 --degree 2 --coef0 1 --tol 1e-4 --max-time 60 --jobs 1"
    svm = load(fitted(penguins, "-t", "species", *flags.split(), "--class-weight", "balanced")).estimator_
    expected = {"kernel": "poly", "C": 2, "gamma": 0.25, "degree": 2, "coef0": 1, "tol": 1e-4, "max_time": 60}
    assert svm.get_params().items() >= (expected | {"n_jobs": 1, "class_weight": "balanced"}).items()


@pytest.mark.parametrize(("typed", "label"), [("-1", -1), ("<=50K", "<=50K")])
def test_class_weights_name_labels_as_the_file_spells_them(typed, label, fitted, refused, write):
    data = write("d.csv", "x,y", f"1,{typed}", f"2,{typed}", "4,1", "5,1")
    assert load(fitted(data, "-t", "y", "--class-weight", f"{typed}=3")).estimator_.class_weight == {label: 3}
    assert "'7'" in refused("fit", data, "-t", "y", "--class-weight", "7=3")


def test_a_hard_margin_fits_or_says_why_not(fitted, refused, write):
    flags = ["-t", "y", "--kernel", "linear", "-C", "inf"]
    assert math.isinf(load(fitted(write("d.csv", "x,y", "0,a", "1,a", "2,b"), *flags)).estimator_.C)
    assert "separa" in refused("fit", write("d.csv", "x,y", "0,a", "1,b", "2,a"), *flags)


def test_a_fit_short_of_the_optimum_says_so_and_is_saved(run, penguins):
    status, out, err = run("fit", penguins, "-t", "species", "--tol", "1e-30", "-o", "m.spx")
    assert status == 0
    assert "Not optimal." in out
    assert "stopped short" in err
    assert load("m.spx").estimator_.certificate_.stop != "converged"


def test_families_are_set_by_name_or_position_in_the_file(fitted, penguins):
    flags = ["--model", "nb", "--alpha", "0.5", "--family", "Year=categorical", "--family", "6=poisson"]
    bayes = load(fitted(penguins, "-t", "species", "--ignore", "island", *flags)).estimator_
    assert (bayes.alpha, bayes.columns_["year"], bayes.columns_["body_mass_g"]) == (0.5, "categorical", "poisson")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--alpha 1", "--alpha belongs to --model nb"),
        ("--family year=poisson", "--family belongs to --model nb"),
        ("--model nb -C 1", "-C belongs to --model svm"),
        ("--model nb --coef0 0", "--coef0 belongs to --model svm"),
        ("--model nb --probability", "--probability belongs to --model svm"),
        ("--kernel linear --gamma 1", "linear kernel has no --gamma"),
        ("--degree 2", "--kernel poly"),
        ("--kernel cubic", "use one of rbf"),
        ("-C 0", "-C 0 is not valid"),
        ("-C nan", "-C nan is not valid"),
        ("--gamma big", "'big' is not valid for --gamma"),
        ("--class-weight Adelie", "needs a name and a value"),
        ("--model nb --alpha -1", "'-1' is not valid for --alpha"),
        ("--model nb --family year=normalish", "normalish"),
        ("--model nb --family yeer=poisson", "Did you mean 'year'"),
        ("--model nb --family species=categorical", "is the target"),
        ("--ignore iland", "Did you mean 'island'"),
        ("--target speces", "Did you mean 'species'"),
        ("--target bill_length_mm", "bill_length_mm"),
        ("--encoding klingon", "klingon"),
    ],
)
def test_a_bad_flag_is_named_and_the_earlier_model_kept(flags, message, refused, penguins, write, tmp_path):
    write("m.spx", "earlier")
    assert message in refused("fit", penguins, "-t", "species", "-o", "m.spx", *flags.split())
    assert (tmp_path / "m.spx").read_text() == "earlier\n"
    assert os.listdir() == ["m.spx"]


@both_models
@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([], "empty"),
        (["x,y"], "no rows"),
        (["x,y", "1,a", "2,b,3", "3,a", "4,b"], "row 2"),
        (["x,x,y", "1,2,a", "3,4,b"], "'x'"),
        (["x,y", "1,0.5", "2,1.5"], "continuous"),
        (["x,y", "1,a", "2,", "3,b"], "row 2"),
        (["x,y", "1,a", "2,a"], "one class"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(lines, message, model, refused, write):
    error = refused("fit", write("bad.csv", *lines), "-t", "y", "--model", model)
    assert message in error
    assert "bad.csv" in error


def test_without_a_target_the_columns_are_listed(refused, penguins):
    assert "'species', 'island'" in refused("fit", penguins)


def test_the_output_is_checked_before_the_data_are_read(refused, weather):
    assert "no folder" in refused("fit", "absent.csv", "-o", "nowhere/m.spx")
    assert "directory" in refused("fit", "absent.csv", "-o", ".")
    assert "absent.csv" in refused("fit", "absent.csv", "-o", "m.spx")
    assert "overwrite an input" in refused("fit", weather, "-t", "play", "-o", f"./{weather}")


@both_models
def test_compressed_standard_input_without_a_header(model, run, stdin, penguins):
    stdin(gzip.compress(penguins.read_bytes().split(b"\n", 1)[1]))
    status, out, _ = run("fit", "-", "--target", "first", "--model", model)
    assert status == 0
    assert "Read 344 rows from standard input" in out


@both_models
def test_libsvm_data_need_no_target(model, run, write):
    status, out, _ = run("fit", write("d", "+1 1:3", "+1 1:2 3:1", "-1 2:3", "-1 2:2 3:1"), "--model", model)
    assert status == 0
    assert "3 features" in out
    assert "(4 of 4 rows)" in out


def test_columns_treated_alike_share_a_line_in_a_wide_table(run, write):
    header = ",".join(f"c{index}" for index in range(150))
    rows = (",".join([f"{row}.5"] * 150) + "," + "ab"[row > 1] for row in range(4))
    assert "c0 and 149 more" in run("fit", write("wide.csv", f"{header},y", *rows), "-t", "y").out


def test_a_model_that_ignores_its_input_is_not_called_calibrated(run, tmp_path):
    rows = [f"{row % 7},{row % 11},{'rare' if row % 30 == 0 else 'common'}" for row in range(300)]
    (tmp_path / "rare.csv").write_text("\n".join(["a,b,y", *rows]))
    command = "fit", "rare.csv", "--target", "y", "--kernel", "linear", "--probability"
    status, out, err = run(*command)
    assert status == 0
    assert "Optimal, but the model ignores its input." in out
    assert "calibrated" not in out
    assert "--class-weight balanced" in words(err)
    _, out, err = run(*command, "--class-weight", "balanced")
    assert "calibrated probabilities" in out
    assert "ignores" not in out + err
