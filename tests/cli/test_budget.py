"""``fit --budget``, and the note that names it."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from separatrix import TableModel, load
from separatrix.budget.training import Training
from separatrix.cli import long_fits, main
from separatrix.svm import BudgetSVC
from separatrix.tables.reader import TableFile


@pytest.fixture
def frame(tmp_path, monkeypatch):
    """It is also a folder of files, sorted by label."""
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(9000, 2)).round(4), columns=["a", "b"])
    frame = frame.assign(shop=random.choice(["x", "y"], 9000), kind=np.where(frame.a * frame.b > 0, "even", "odd"))
    frame = frame.sort_values("kind")
    (tmp_path / "parts").mkdir()
    for part in range(3):
        frame[3000 * part : 3000 * (part + 1)].to_csv(tmp_path / "parts" / f"{part}.csv", index=False)
    return frame


def test_a_folder_streams_to_the_model_of_its_rows(frame, monkeypatch, capsys):
    monkeypatch.delattr(TableFile, "read")
    assert main(["fit", "parts", "-t", "kind", "--budget", "30", "--probability", "-o", "m.spx"]) == 0
    report = " ".join(capsys.readouterr().out.split())
    assert "30 centres of a budget of 30" in report
    assert "it is not the exact SVM" in report
    expected = TableModel(BudgetSVC(30)).fit(frame, "kind")
    assert_allclose(load("m.spx").decision_function(frame), expected.decision_function(frame), atol=1e-3)
    assert main(["predict", "m.spx", "parts", "--proba", "-o", "out.csv"]) == 0


@pytest.mark.parametrize("edit", [lambda rows: rows[:-1], lambda rows: rows.assign(a=-rows.a)])
def test_a_file_that_changes_between_passes_is_an_error(frame, edit, monkeypatch, capsys, tmp_path):
    run = Training.run
    monkeypatch.setattr(Training, "run", lambda t: edit(frame[:3000]).to_csv("parts/0.csv", index=False) or run(t))
    assert main(["fit", "parts", "-t", "kind", "--budget", "10", "-o", "m.spx"]) == 1
    assert "changed" in capsys.readouterr().err
    assert not (tmp_path / "m.spx").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--budget 0", "above 0"),
        ("--budget 2.5", "integer"),
        ("--budget 90000000", "memory"),
        ("--budget 9 --nu 0.2", "--nu"),
        ("--budget 9 --penalty l1", "--penalty"),
        ("--budget 9 -C inf", "finite"),
        ("--budget 9 --model nb", "--model svm"),
        ("--budget 9 --task regression", "--task classification"),
    ],
)
def test_bad_flags_are_refused_before_the_file_is_opened(flags, message, capsys):
    assert main(["fit", "absent.csv", "-t", "kind", *flags.split()])
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(("seconds", "is_named"), [(1e-6, True), (600, False)])
def test_a_long_exact_fit_names_the_budget(frame, seconds, is_named, monkeypatch, capsys):
    monkeypatch.setattr(long_fits, "TRIAL_ROWS", 500)
    monkeypatch.setattr(long_fits, "LONG_SECONDS", seconds)
    assert main(["fit", "parts", "-t", "kind"]) == 0
    assert ("--budget" in capsys.readouterr().err) == is_named
