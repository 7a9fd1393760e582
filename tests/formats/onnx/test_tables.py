import json

import numpy as np
import onnx
import pandas as pd
import pytest
from onnx.reference import ReferenceEvaluator
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument

from separatrix import SVC, NaiveBayes, TableModel, read_table
from separatrix.naive_bayes import GaussianNB
from separatrix.svm import SVR, NuSVC, NuSVR, OneClassSVM

BOTH = pytest.mark.parametrize("estimator", [SVC(probability=True), NaiveBayes()], ids=["svm", "nb"])


@pytest.mark.parametrize(
    "estimator", [SVC(probability=True), SVC(kernel="linear"), NaiveBayes(), GaussianNB()], ids=str
)
def test_penguins(exported, examples, estimator):
    table, frame = read_table(examples / "penguins.csv"), pd.read_csv(examples / "penguins.csv")
    file = exported(TableModel(estimator).fit(table, "species"))
    assert [port.name for port in file.signature.inputs] == [name for name in frame if name != "species"]
    assert frame.isna().any(axis=None)
    file.agrees(table, file.feed(frame))
    properties = {entry.key: entry.value for entry in onnx.load(file.path).metadata_props}
    assert json.loads(properties["classes"]) == ["Adelie", "Chinstrap", "Gentoo"]
    assert file.run(file.feed(frame[:0]))["label"].size == 0


@pytest.mark.parametrize(
    ("estimator", "target"),
    [(NuSVC(nu=0.2), "species"), (SVR(), "body_mass_g"), (NuSVR(), "body_mass_g"), (OneClassSVM(nu=0.1), None)],
    ids=str,
)
def test_every_formulation_on_a_table(exported, examples, estimator, target):
    frame = pd.read_csv(examples / "penguins.csv")
    exported(TableModel(estimator).fit(frame.dropna(subset="body_mass_g"), target)).agrees(frame)


@pytest.mark.parametrize(("estimator", "rows"), [(SVC(), 4000), (NaiveBayes(), None)], ids=["svm", "nb"])
def test_adult(exported, data, estimator, rows):
    model = TableModel(estimator).fit(read_table(data / "adult_train.csv.gz")[:rows], "income")
    file, test = exported(model), data / "adult_test.csv.gz"
    file.agrees(read_table(test), file.feed(pd.read_csv(test)))


@BOTH
def test_cells_are_matched_as_a_table_is(exported, estimator):
    levels = ["New York", "a_b", "Male", "male", "St. Ives.", "C++ (x|y)*", "Écosse", "none", "007", "yes", "-2", "\\Q"]
    levels += ["Straße", "東京"]
    rng = np.random.default_rng(0)
    train = pd.DataFrame({"place": rng.choice([*levels, None], 400), "paid": rng.choice(["Yes", "No", None], 400)})
    file = exported(TableModel(estimator).fit(train, rng.integers(3, size=400)))
    places = [
        *levels,
        *("new york", " NEW_YORK\t", "New  York.", "NewYork", "A B", " Male ", "MALE", "st. ives", "StX Ives", "\\q"),
        *("c++ (X|Y)*", "C (x)", "éCOSSE", "None", "7", "7.0", "70", "TRUE", "1", "-02", "2", "Paris", "\xa0male"),
        *("E\u0301cosse", "STRASSE", "\ufeff東京\u3000", "東"),
        *("", " ", "?", "NA", "n/a", "nan", "NULL", None),
    ]
    answers = ["yes", "NO", " y ", "True", "0", "1.0", "maybe", "", "?", None]
    file.agrees(pd.DataFrame([(place, paid) for place in places for paid in answers], columns=["place", "paid"]))


@BOTH
def test_gaps_that_training_never_had(exported, examples, estimator):
    frame = pd.read_csv(examples / "penguins.csv")
    file = exported(TableModel(estimator).fit(frame.dropna(), "species"))
    file.agrees(frame.mask(np.random.default_rng(0).random(frame.shape) < 0.3))


@BOTH
def test_dates_booleans_and_columns_left_out(exported, estimator):
    rng = np.random.default_rng(0)
    days = rng.integers(19_000, 19_400, 90)
    frame = pd.DataFrame({"id": range(90), "day": days.astype("datetime64[D]"), "on": days % 3 == 0, "same": "x"})
    file = exported(TableModel(estimator).fit(frame, days + rng.normal(0, 99, 90) > 19_200))
    assert [(port.name, port.type) for port in file.signature.inputs] == [("day", "double"), ("on", "string")]
    assert file.signature.unused == ("id", "same")
    file.agrees(frame, {"day": days.astype(float), "on": frame.on.to_numpy(str)})


@pytest.mark.parametrize("unit", [1 + 2e-8, 1e-60])
def test_a_lone_column_is_scaled_in_float64(exported, blobs, unit):
    X, y, new = blobs(columns=1)
    frame = pd.DataFrame({"x": (X[:, 0] / X.std() + 5) * unit})
    exported(TableModel(SVC()).fit(frame, y)).agrees(pd.DataFrame({"x": (new[:, 0] + 5) * unit}))


def test_columns_may_have_any_name(exported, blobs):
    X, y, new = blobs(columns=6)
    names = ["label", "label_", "_0", "_17", "größe (cm)", ""]
    model = TableModel(SVC()).fit(pd.DataFrame(X, columns=names), y)
    file = exported(model)
    assert [port.name for port in file.signature.outputs] == ["label__", "decision"]
    outputs = file.run(dict(zip([*names[:-1], "unnamed"], new.T.copy(), strict=True)))
    assert (outputs["label__"] == model.predict(pd.DataFrame(new, columns=names))).all()


@BOTH
@pytest.mark.parametrize(("length", "is_noted"), [(19, False), (30, True)])
def test_very_many_categories(exported, capfd, estimator, length, is_noted):
    rng = np.random.default_rng(0)
    names = np.array(["".join(letters) for letters in rng.choice(list("abcdefghks"), (1030, length))])
    frame = pd.DataFrame({"town": np.tile(names, 2), "x": rng.normal(size=2060)})
    file = exported(TableModel(estimator).fit(frame, frame.x + rng.normal(size=2060) > 0))
    assert ["'town'" in note and "exactly" in note for note in file.signature.notes] == [True] * is_noted
    file.agrees(frame[:1030] if is_noted else frame[:1030].assign(town=frame.town.str.upper()))
    assert "DFA out of memory" not in capfd.readouterr().err


@BOTH
def test_libsvm_data_are_one_matrix(exported, data, estimator):
    table = read_table(data / "heart_scale")
    file = exported(TableModel(estimator).fit(table))
    file.agrees(table, file.feed(table.sparse))
    assert "indices 1 to 13" in file.signature.inputs[0].meaning
    assert ["index above 13" in note for note in file.signature.notes] == [True] * isinstance(estimator, SVC)


@BOTH
def test_bad_inputs_stop_the_run(exported, examples, estimator):
    frame = pd.read_csv(examples / "penguins.csv")
    file = exported(TableModel(estimator).fit(frame, "species"))
    with pytest.raises(InvalidArgument, match="input 'island' has fewer rows"):
        file.run(file.feed(frame) | {"island": np.array(["Dream"])})
    with pytest.raises(InvalidArgument, match="infinite"):
        file.run(file.feed(frame.assign(bill_length_mm=np.inf)))


@BOTH
@pytest.mark.skipif(onnx.__version__.startswith("1.17."), reason="its evaluator needs the re2 package")
def test_the_standards_own_evaluator_agrees(exported, examples, estimator):
    frame = pd.read_csv(examples / "penguins.csv")
    file = exported(TableModel(estimator).fit(frame, "species"))
    labels, probabilities, *_ = ReferenceEvaluator(str(file.path)).run(None, file.feed(frame))
    assert labels.tolist() == file.model.predict(frame).tolist()
    np.testing.assert_allclose(probabilities, file.model.predict_proba(frame), atol=1e-10)
