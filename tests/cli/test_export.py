import csv
import io
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from separatrix import SVC, save

onnxruntime = pytest.importorskip("onnxruntime")


def outputs_for(path, frame):
    session = onnxruntime.InferenceSession(path)
    feed = {
        port.name: frame[port.name].fillna("").to_numpy(object)
        if port.type == "tensor(string)"
        else frame[port.name].to_numpy(float)
        for port in session.get_inputs()
    }
    return session.run(None, feed)


@pytest.mark.parametrize("flags", [["--probability"], ["--model", "nb"]])
def test_the_file_predicts_as_the_command_does(run, fitted, penguins, flags):
    model = fitted(penguins, "-t", "species", *flags)
    status, out, err = run("export", model, "-o", "m.onnx")
    assert (status, err) == (0, "")
    predicted = pd.read_csv(io.StringIO(run("predict", model, penguins, "--proba").out))
    labels, probabilities, *_ = outputs_for("m.onnx", pd.read_csv(penguins))
    assert labels.tolist() == predicted.pop("prediction").tolist()
    np.testing.assert_allclose(probabilities, predicted, atol=1e-10)
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert 'island string [rows] category, 3 known; "" if missing' in lines
    assert "body_mass_g double [rows] number; NaN if missing" in lines
    assert "probabilities double [rows, 3] of each class" in lines
    assert "Classes, in order: 'Adelie', 'Chinstrap', 'Gentoo'." in lines


def test_a_regression_is_in_the_targets_units(run, fitted, write):
    rows = write("rent.csv", "area,rent", *(f"{area + 0.5},{900 + 20 * area}" for area in range(30, 60)))
    model = fitted(rows, "-t", "rent", "--task", "regression", "--kernel", "linear", "--epsilon", 1)
    assert run("export", model, "-o", "m.onnx").status == 0
    assert outputs_for("m.onnx", pd.DataFrame({"area": [40.5]}))[0] == pytest.approx([1700], abs=2)


def test_a_bare_estimator_takes_one_matrix(run):
    save(SVC().fit(np.eye(3), [0, 1, 1]), "m.spx")
    assert "X double [rows, 3]" in " ".join(run("export", "m.spx", "-o", "m.onnx").out.split())


def test_the_report_names_unused_columns_and_spells_out_control_codes(run, fitted, write):
    rows = write("t.csv", "[bold]a\x1b[31m,same,y", "1.5,x,no", "2.5,x,no", "5.5,x,yes", "7.5,x,yes")
    out = run("export", fitted(rows, "-t", "y"), "-o", "m.onnx").out
    assert "[bold]a\\x1b[31m" in out
    assert "\x1b" not in out
    assert "Not used by the model, so not inputs: 'same'." in out


def test_a_text_column_is_refused_and_the_way_out_works(run, refused, fitted):
    with open("t.csv", "w", newline="") as stream:
        csv.writer(stream).writerows([("x", "note", "y"), *((i / 7, f"item {i} is fine", i % 2) for i in range(30))])
    assert "--ignore 'note'" in refused("export", fitted("t.csv", "-t", "y"), "-o", "m.onnx")
    assert not Path("m.onnx").exists()
    assert run("export", fitted("t.csv", "-t", "y", "--ignore", "note"), "-o", "m.onnx").status == 0


def test_mistakes(refused, fitted, weather):
    model = fitted(weather, "-t", "play")
    assert "overwrite an input" in refused("export", model, "-o", model)
    assert "no folder" in refused("export", model, "-o", "absent/m.onnx")
    assert "name of a file" in refused("export", model, "-o", "-")
    assert "--output" in refused("export", model)
    assert "absent.spx" in refused("export", "absent.spx", "-o", "m.onnx")
    assert weather in refused("export", weather, "-o", "m.onnx")
    assert not Path("m.onnx").exists()


def test_a_missing_extra_is_one_line(refused, fitted, weather, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    message = refused("export", fitted(weather, "-t", "play"), "-o", "m.onnx")
    assert message == "Error: Exporting needs separatrix[onnx]; in the project's folder: pip install '.[onnx]'\n"


def test_a_libsvm_model_file_is_exported_too(run, refused, write):
    header = "svm_type epsilon_svr", "kernel_type linear", "nr_class 2", "total_sv 1", "rho -1", "SV"
    model = write("m.model", *header, "2 1:1 2:3")
    assert run("export", model, "-o", "m.onnx").status == 0
    assert onnxruntime.InferenceSession("m.onnx").run(None, {"X": np.ones((1, 2))})[0].tolist() == [2 * (1 + 3) + 1]
    assert "use 'separatrix libsvm predict'" in refused("predict", model, write("d", "1 1:1"))
