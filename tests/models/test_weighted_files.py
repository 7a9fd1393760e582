import io

import numpy as np
import pytest
from numpy.testing import assert_allclose

from separatrix import SVC, NaiveBayes, TableModel, load, read_table
from separatrix.cli import main
from separatrix.selection import compare, tune

HEADER = "@relation r\n@attribute sky {sun, rain}\n@attribute go {yes, no}\n@data\n"
# Counted once each, the rows say that sun means no.
ROWS = "sun,yes,{20}\nsun,no\nsun,no, { 1 } % again\n{0 rain, 1 no}, {20}\nrain,yes\nrain,yes\n"
COPIES = "sun,yes\n" * 20 + "sun,no\n" * 2 + "rain,no\n" * 20 + "rain,yes\n" * 2
SKIES = [{"sky": "sun"}, {"sky": "rain"}]


def table(rows):
    return read_table(io.StringIO(HEADER + rows))


def test_weights_follow_their_rows():
    assert table(ROWS).weights.tolist() == [20, 1, 1, 20, 1, 1]
    assert table(ROWS)[[3, 1]].drop("go").weights.tolist() == [20, 1]
    assert table(COPIES).weights is None


@pytest.mark.parametrize(
    ("estimator", "method"), [(SVC(tol=1e-9), "decision_function"), (NaiveBayes(), "predict_proba")]
)
def test_a_weight_counts_as_copies_of_its_row(estimator, method):
    weighted, copied = (getattr(TableModel(estimator).fit(table(rows)), method)(SKIES) for rows in (ROWS, COPIES))
    assert_allclose(weighted, copied, atol=1e-6)


def test_a_streamed_folder_keeps_its_weights(tmp_path):
    (folder := tmp_path / "parts").mkdir()
    (folder / "a.arff").write_text(HEADER + ROWS)
    (folder / "b.arff").write_text(HEADER + "sun,yes\nrain,no\n")
    assert read_table(folder).weights.tolist() == [20, 1, 1, 20, 1, 1, 1, 1]
    assert main(["fit", str(folder), "--model", "nb", "--alpha", "0", "-o", str(tmp_path / "model")]) == 0
    assert load(tmp_path / "model").predict_proba(SKIES).max(axis=1) == pytest.approx([21 / 23] * 2)


def test_each_fold_trains_with_its_weights():
    folds = [(np.arange(6), np.array([6, 9]))]  # Sun with yes, and rain with no.
    assert tune(TableModel(SVC()), table(ROWS * 2), grid={"C": [1]}, cv=folds).best_score_ == 1
    assert tune(TableModel(NaiveBayes()), table(ROWS * 2), grid={"alpha": [1]}, cv=folds).best_score_ == 1
    comparison = compare(table(ROWS * 2), models=[SVC(), NaiveBayes()], cv=folds, curves=False)
    assert [result.accuracy for result in comparison.results] == [1, 1]


def test_a_worked_solution_repeats_rows(tmp_path, capsys):
    (path := tmp_path / "data.arff").write_text(HEADER + ROWS)
    assert main(["solve", "nb", str(path), "--query", "sky=sun", "--alpha", "0"]) == 0
    assert "10/11" in capsys.readouterr().out
    path.write_text(HEADER + "sun,yes,{0.5}\nrain,no\n")
    assert main(["solve", "nb", str(path), "--query", "sky=sun"]) == 1
    assert "row 1 has the weight '0.5'" in capsys.readouterr().err
