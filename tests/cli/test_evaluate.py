import json

import pandas as pd
import pytest

from separatrix import NaiveBayes, TableModel, save
from separatrix.tables.reader import TableFile


@pytest.fixture
def model(fitted, weather):
    """Says yes when it is calm, and no when it is windy."""
    return fitted(weather, "-t", "play", "--model", "nb", "--alpha", "0")


def test_the_tables_by_hand(run, model, weather):
    assert run("evaluate", model, weather).out.splitlines() == [
        "Accuracy: 80.0% (4 of 5 rows)",
        "Macro F1 0.762, ROC AUC 0.667, average precision 0.694 for yes.",
        "",
        "  Class  Rows  Precision  Recall     F1",
        "  no        2       100%   50.0%  0.667",
        "  yes       3      75.0%    100%  0.857",
        "",
        "Confusion table (true class down, predicted class across):",
        "       no  yes",
        "  no    1    1",
        "  yes   0    3",
    ]


def test_json_counts_an_unknown_label_as_wrong_and_says_so(run, model, write):
    _, out, err = run("evaluate", model, write("t.csv", "sky,air,play", "sun,calm,YES", "sun,calm,maybe"), "--json")
    assert json.loads(out) == {
        "accuracy": 0.5,
        "rows": 2,
        "correct": 1,
        "f1_macro": pytest.approx(1 / 3),
        "roc_auc": 0.5,
        "average_precision": 0.5,
        "positive": "yes",
        "classes": [
            {"label": "no", "rows": 0, "precision": None, "recall": None, "f1": None},
            {"label": "yes", "rows": 1, "precision": 0.5, "recall": 1, "f1": 2 / 3},
            {"label": "maybe", "rows": 1, "precision": None, "recall": 0, "f1": 0},
        ],
        "confusion": [[0, 0, 0], [0, 1, 0], [0, 1, 0]],
    }
    assert "never trained on 'maybe'" in err


def test_absent_or_wholly_foreign_labels_are_refused(refused, model, write):
    assert "'play'" in refused("evaluate", model, write("t.csv", "sky,air", "sun,calm"))
    assert "knows only" in refused("evaluate", model, write("t.csv", "sky,air,play", "sun,calm,often"))


def test_a_model_from_python_is_told_where_the_labels_are(run, refused, weather):
    frame = pd.read_csv(weather)
    save(TableModel(NaiveBayes(alpha=0)).fit(frame[["sky", "air"]], frame["play"]), "m.spx")
    assert "--target" in refused("evaluate", "m.spx", weather)
    assert json.loads(run("evaluate", "m.spx", weather, "--target", "last", "--json").out)["accuracy"] == 0.8


def test_many_classes_list_their_confusions_instead(run, fitted, write):
    rows = [f"k{index},c{index}" for index in range(40)] * 2
    model = fitted(write("d.csv", "key,y", *rows), "-t", "y", "--model", "nb", "--family", "key=categorical")
    out = run("evaluate", model, write("t.csv", "key,y", *rows, "k1,c2")).out
    assert out.splitlines()[-1].split() == ["c2", "c1", "1"]


def test_naive_bayes_on_adult_as_first_published(run, fitted, data):
    model = fitted(data / "adult_original/adult.data.gz", "--target", "last", "--model", "nb")
    scores = json.loads(run("evaluate", model, data / "adult_original/adult.test.gz", "--json").out)
    assert scores["rows"] == 16_281
    assert scores["accuracy"] >= 0.83


def test_a_file_of_many_batches_is_fitted_scored_and_predicted_whole(run, fitted, write, monkeypatch):
    monkeypatch.setattr("separatrix.tables.delimited.BLOCK_BYTES", 10_000)
    rows = [f"{index % 10 + 100 * (index >= 6000)}.5,{'ab'[index >= 6000]}" for index in range(9000)]
    data = write("sorted.csv", "x,y", *rows)
    with TableFile(data) as file:
        assert len(list(file.batches())) > 3
    model = fitted(data, "-t", "y", "--model", "nb")
    assert json.loads(run("evaluate", model, data, "--json").out)["confusion"] == [[6000, 0], [0, 3000]]
    assert run("predict", model, data).out == "prediction\n" + "a\n" * 6000 + "b\n" * 3000
    assert "108.5" in run("explain", model, data, "--row", 8999).out
