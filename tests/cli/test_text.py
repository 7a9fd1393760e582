"""Text on the command line."""

import json

import pytest

from separatrix import TextClassifier, load, read_table, save


@pytest.fixture
def tickets(examples):
    return examples / "tickets.csv"


def test_the_text_model_is_fitted_used_and_explained(run, tickets, write, tmp_path):
    status, out, err = run("fit", tickets, "-t", "team", "--model", "text", "--probability", "-o", "m.spx")
    assert (status, err) == (0, "")
    assert all(part in out for part in ("Held out", "left out: not text", "Linear SVM for text", "Optimal."))
    new = write("new.csv", "message\nI forgot my password\nwhere is the parcel\n")
    assert [line.split(",")[0] for line in run("predict", "m.spx", new, "--proba").out.splitlines()[1:]] == [
        "account",
        "delivery",
    ]
    assert '"password"' in run("explain", "m.spx", new, "--row", 1, "--report", "row.html").out
    assert "password" in (tmp_path / "row.html").read_text(encoding="utf-8")
    assert "invoice" in json.loads(run("explain", "m.spx", tickets, "--json").out)["phrases"]["billing"]
    assert '"invoice"' in run("explain", "m.spx", tickets, "--report", "all.html").out


def test_the_text_model_takes_costs_and_a_search(run, tickets):
    flags = tickets, "-t", "team", "--model", "text"
    assert run("fit", *flags, "--cost", "billing=3", "--no-cv", "-o", "m.spx").status == 0
    assert '"parcel"' in run("explain", "m.spx", tickets, "--row", 2).out
    assert run("tune", *flags, "--folds", 2, "--grid", "C=1,4", "--scoring", "neg_log_loss").status == 0


def test_a_model_of_plain_strings_reads_a_file(run, tickets, write, tmp_path):
    table = read_table(tickets)
    save(TextClassifier().fit(table["message"], table["team"]), tmp_path / "m.spx")
    new = write("new.csv", "message\nrefund please\nI was charged twice\n")
    assert run("predict", "m.spx", new, "--header").out.split()[1:] == ["billing"] * 2


@pytest.mark.parametrize("model", ["nb", "logistic"])
def test_other_models_take_ngrams_and_point_to_the_text_model(model, run, tickets):
    flags = "--ngrams", 2, "--char-ngrams", "3-4", "--max-terms", 300, "--no-cv", "-o", "m.spx"
    assert "--model text" in run("fit", tickets, "-t", "team", "--model", model, *flags).err
    options, fitted = {"ngrams": 2, "char_ngrams": (3, 4), "max_terms": 300}, load("m.spx")
    assert (fitted.text["message"] if fitted.text else fitted.estimator_.columns_["message"][1]) == options


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--model text --ngrams 2", "chooses its own terms"),
        ("--model text --kernel rbf", "belongs to --model svm"),
        ("--char-ngrams two", "as in 2-5"),
        ("--ngrams 2", "no text column"),
        ("--model text", "no column of text"),
    ],
)
def test_text_flags_that_cannot_apply_are_refused(flags, message, refused, penguins):
    assert message in refused("fit", penguins, "-t", "species", *flags.split())
