import json
import math
import shutil
import subprocess
import sys

import pytest

ADVERT = ["solve", "nb", "advert.csv", "--target", "clicked", "--query", "looking=1,likes_red=0,free=1"]
POINTS = ["solve", "svm", "points.csv", "--target", "y"]


@pytest.fixture(autouse=True)
def _example_files(examples, tmp_path):
    shutil.copytree(examples, tmp_path, dirs_exist_ok=True)


@pytest.fixture
def record(run):
    def record(*words):
        status, out, err = run(*words, "--format", "json")
        assert status == 0, err
        return json.loads(out)

    return record


@pytest.mark.parametrize(("alpha", "posterior"), [("0", "1"), ("1", "343/388"), ("1=1,0=0", "6912/7537")])
def test_the_advert(record, alpha, posterior):
    result = record(*ADVERT, "--alpha", alpha)
    assert (result["posterior"]["1"], result["prediction"]) == (posterior, "1")


def test_the_working_shows_counts_unreduced_and_names_the_veto(run):
    out = run(*ADVERT, "--alpha", "0").out
    assert "4/9 × 3/4 × 2/4 × 3/4 = 1/8" in out
    assert "looking = 1 never occurs with clicked = 0" in out
    assert "ln(343/810) ≈ −0.8593   ln(810/343)" in out


def test_a_last_row_labelled_with_a_question_mark_is_the_query(record, refused, tmp_path):
    assert "--query" in refused(*ADVERT[:5])
    with open(tmp_path / "advert.csv", "a") as file:
        file.write("?,1,0,1\n")
    assert record(*ADVERT[:5])["posterior"]["1"] == "343/388"
    # With looking alone, the joints are 4/9 · 4/6 and 5/9 · 1/7.
    assert record(*ADVERT[:5], "--query", "looking=1")["posterior"]["1"] == "56/71"


def test_the_apostrophe_that_guards_a_cell_in_a_spreadsheet_is_no_part_of_it(record, tmp_path):
    (tmp_path / "f.csv").write_text("x1,'=y\n'-1/3,'-a\n1,b\n")
    assert record("solve", "svm", "f.csv", "--target", "=y", "--positive", "-a")["boundary"] == "x1 = 1/3"


def test_added_points(record):
    result = record(*POINTS, "--add", "more.csv")
    assert (result["boundary"], result["on_margin"]) == ("x1 = 3/2", [2, 3, 4, 5])
    after = result["added"]["solution"]
    assert (after["boundary"], after["margin"], after["support"]) == ("3*x1 + x2 = 5", "sqrt(10)/10", [3, 4, 7])
    assert not record(*POINTS, "--add", "more_outside.csv")["added"]["changed"]
    assert not record(*POINTS, "--add", "more_between.csv")["added"]["solution"]["separable"]


@pytest.mark.parametrize("text", ["Y;X2;X1\n+1;3;1\n", "1,3,1\n", "x1,x2,y,note\n1.0,3,1.0,new\n"])
def test_added_points_as_people_save_them(record, tmp_path, text):
    (tmp_path / "new.csv").write_text(text)
    assert record(*POINTS, "--add", "new.csv")["added"]["solution"]["w"] == ["3", "1"]


@pytest.mark.parametrize("query", [["x1=3,x2=1/2"], ["X2=0.5", "x1=3"], ["(3, .5)"], ["3 1/2"], ["[x1=3, x2=1/2]"]])
def test_a_new_point(record, query):
    (answer,) = record(*POINTS, *(f"--query={word}" for word in query))["queries"]
    assert answer == {"point": ["3", "1/2"], "value": "3", "prediction": "1", "distance": "3/2"}


def test_questions_are_asked_before_and_after_added_points(run, record):
    words = [*POINTS, "--add", "more.csv", "-q", "x1=1,x2=4", "-q", "-1,0", "--leave-one-out"]
    before = record(*words)
    after = before["added"]["solution"]
    assert [query["value"] for query in before["queries"] + after["queries"]] == ["-1", "-5", "2", "-8"]
    assert after["queries"][0]["distance"] == "sqrt(10)/5"
    assert (before["leave_one_out"]["error"], after["leave_one_out"]["bound"]) == ("0", "3/7")
    assert run(*words).out.count("The leave-one-out error is") == 2


@pytest.mark.parametrize(
    "flags", [["--kernel", "rbf", "--gamma", "1/2"], ["--sigma", "1"], ["--kernel", "exp(-|x-z|^2/2)"]]
)
def test_rbf_is_worked_in_decimals(run, record, flags):
    words = ["solve", "svm", "xor.csv", "-t", "y", *flags]
    result = record(*words)
    # By symmetry b = 0, and each row has alpha·(1 + e⁻⁴ - 2e⁻²) = 1.
    assert result["alpha"] == pytest.approx([1 / (1 - math.exp(-2)) ** 2] * 4, rel=1e-14)
    assert (result["exact"], result["b"], result["w"], all(result["conditions"].values())) == (False, 0, None, True)
    assert all(part in run(*words).out for part in ["in decimals", "α₁ = 1.338", "Karush-Kuhn-Tucker"])


def test_feature_maps(run, record):
    out = run("solve", "svm", "xor.csv", "-t", "y", "--feature-map", "x1, x1*x2").out
    assert all(part in out for part in ["(−1, −1)   (−1, 1)", "are separable in feature", "φ₂ = 0", "x1·x2 = 0"])
    assert "have the same image" in run("solve", "svm", "xor01.csv", "-t", "y", "--feature-map", "x1, x1*x2").out
    assert record("solve", "svm", "xor.csv", "-t", "y", "--degree", "2")["alpha"] == ["1/8"] * 4


@pytest.mark.parametrize("flags", [["--kernel", "poly", "--degree", "2"], ["--kernel", "(1 + x·z)²"]])
def test_kernels_both_ways(record, flags):
    assert record("solve", "kernel", "--feature-map", "x1, x1*x2")["kernel"] == "x1*z1 + x1*x2*z1*z2"
    features = record("solve", "kernel", *flags)["features"]
    assert features == ["1", "sqrt(2)*x1", "sqrt(2)*x2", "x1^2", "sqrt(2)*x1*x2", "x2^2"]


@pytest.mark.parametrize(
    ("words", "valid"),
    [
        (["--kernel", "exp(x + z)"], True),
        (["min(x, z)"], False),
        (["min(x, z)", "--domain", "x >= 0"], True),
        (["max(0, 1 - |x - z|)"], None),
        (["(1 + 2x.z)^2"], True),
        (["x.z - 1"], False),
        (["x1*z2 + x2*z1"], False),
        (["rbf", "--gamma", "1/3"], True),
        (["laplacian", "--columns", "3"], True),
        (["sigmoid", "--coef0", "-1/2"], False),
        (["--degree", "2", "--coef0", "-1"], False),
    ],
)
def test_is_this_a_kernel(run, record, words, valid):
    assert record("solve", "kernel", *words)["valid"] is valid
    assert "</html>" in run("solve", "kernel", *words, "--format", "html").out


@pytest.mark.parametrize(("negative", "positive"), [("-1", "+1"), ("9", "10"), ("-", "+"), ("no", "yes")])
def test_the_positive_class(record, tmp_path, negative, positive):
    (tmp_path / "t.csv").write_text(f"x;y\n0,1;{negative}\n1/2;{positive}\n")
    assert record("solve", "svm", "t.csv", "-t", "y")["w"] == ["5"]
    assert record("solve", "svm", "t.csv", "-t", "y", f"--positive={negative}")["w"] == ["-5"]


def test_queries_with_signs_commas_and_other_spellings(run, record, tmp_path):
    (tmp_path / "t.csv").write_text('age,"a,b",windy,y\n<=30,"p,q",TRUE,yes\n>30,r,FALSE,no\n')
    words = ["solve", "nb", "t.csv", "-t", "y", "-q"]
    assert record(*words, "Age=<=30, a,b=p,q", "-q", "windy=true")["posterior"]["yes"] == "8/9"
    assert "No row has age = old" in run(*words, "age=old").err


def test_a_column_of_ones_still_has_two_values(record, tmp_path):
    (tmp_path / "t.csv").write_text("a,y\n1,p\n1,p\n1,q\n")
    assert record("solve", "nb", "t.csv", "-t", "y", "-q", "a=0")["likelihoods"] == {
        "p": {"a": "1/4"},
        "q": {"a": "1/3"},
    }


def test_an_output_file_implies_its_format(run, tmp_path):
    assert run(*POINTS, "-o", "answer.tex") == (0, "", "")
    assert (tmp_path / "answer.tex").read_text().startswith(r"\documentclass")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([*ADVERT[:-1], "lookng=1"], "Did you mean 'looking'"),
        ([*ADVERT[:-1], "looking"], "needs columns and values"),
        ([*ADVERT[:-1], "looking=1;free=1"], "parted by commas"),
        ([*ADVERT[:-1], "looking=1,looking=0"], "twice"),
        ([*ADVERT[:-1], "clicked=1"], "is the target"),
        ([*ADVERT, "--alpha", "1=1,0"], "in each pair"),
        ([*ADVERT, "--family", "free=poisson"], "use one of"),
        (POINTS[:-2], "--target"),
        ([*POINTS, "-C", "-1"], "positive number"),
        ([*POINTS, "--kernel", "rbf", "--degree", "2"], "belongs to --kernel poly"),
        ([*POINTS, "--kernel", "rbf", "--gamma", "0"], "positive gamma"),
        ([*POINTS, "--kernel", "rbf", "--gamma", "scale"], "gamma='scale'"),
        ([*POINTS, "--sigma", "1", "--gamma", "1"], "no --gamma beside it"),
        ([*POINTS, "--query", "x1=1,x3=2"], "no column 'x3'"),
        ([*POINTS, "--query", "x1=1"], "no value for column 'x2'"),
        ([*POINTS, "--query", "x1=1,x2=two"], "'two' for column 'x2'"),
        ([*POINTS, "--query", "1,2,3"], "one number for each"),
        ([*POINTS, "--query", "5,1", "--feature-map", "1/(x1 - 5)"], "at the query: it divides by zero"),
        ([*POINTS, "--kernel", "x.z - 1"], "not a kernel"),
        ([*POINTS, "--gamma", "scale"], "gamma='scale'"),
        ([*POINTS, "--feature-map", "x1, x3"], "'x3', which is not a column"),
        ([*POINTS, "--feature-map", "x1", "--degree", "2"], "fixes the kernel"),
        ([*POINTS, "--add", "advert.csv"], "advert.csv has no column 'x1'"),
        ([*POINTS, "-o", "points.csv"], "overwrite an input"),
        (["solve", "svm", "penguins.csv", "-t", "species"], "penguins.csv, row 1, column 'island'"),
        ([*POINTS, "--ignore", "y"], "needs the target"),
        (["solve"], "Missing command"),
        (["solve", "kernel"], "--feature-map"),
        (["solve", "kernel", "--kernel", "(1 + g x.z)^2"], "at 'g' (character 6)"),
        (["solve", "kernel", "min(x, z)", "--domain", "[1, 0]"], "use real, positive"),
        (["solve", "kernel", "x.z", "--kernel", "x.z"], "once"),
        ([*POINTS, "--kernel", "min(x, z)"], "no exact form"),
        (["solve", "kernel", "--feature-map", "__import__('os')"], "Cannot read the formula"),
        (["solve", "kernel", "--degree", "9", "--columns", "50"], "limit"),
    ],
)
def test_mistakes(refused, words, message):
    assert message in refused(*words)


def test_a_large_table_is_sent_to_fit(refused, tmp_path):
    (tmp_path / "big.csv").write_text("x,y\n" + "1,0\n2,1\n" * 20_000)
    assert "separatrix fit" in refused("solve", "svm", "big.csv", "-t", "y")


def test_nothing_slow_is_imported(tmp_path):
    commands = [ADVERT, [*POINTS, "--add", "more.csv", "--degree", "2"], ["solve", "kernel", "--feature-map", "x1"]]
    commands += [["solve", "kernel", "tanh(x.z)"], [*POINTS, "--kernel", "rbf", "-q", "1,1", "--leave-one-out"]]
    commands += [["solve", "nb", "china.csv", "-t", "class", "-q", "Chinese Tokyo"]]
    commands += [["solve", "nb", "--given", "tennis_probabilities.csv", "-q", "sunny cool"]]
    script = (
        f"import sys; from separatrix.cli import main; assert not any(map(main, {commands}));"
        "sys.exit(' '.join({'numba', 'sklearn', 'pandas', 'sympy', 'scipy'} & set(sys.modules)) or 0)"
    )
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, check=False)
    assert run.returncode == 0, run.stderr


def test_look_alike_values_are_named_and_an_empty_column_is_left_out(run, tmp_path):
    (tmp_path / "t.csv").write_text("sky,wind,y\nSunny,,p\nSUNNY,,p\nRain,,q\n")
    status, out, err = run("solve", "nb", "t.csv", "-t", "y", "-q", "sky=Rain,wind=weak")
    assert status == 0
    assert "has both 'Sunny', 'SUNNY'" in err
    assert "The column wind does not vary" in out
