import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from separatrix import SVC, NaiveBayes, TableModel, load, read_table, save
from separatrix.formats import export_onnx

RAW = np.random.default_rng(0).normal(size=(24, 4)) * [5, 1, 0.1, 0.01]
UNIT = RAW / np.linalg.norm(RAW, axis=1, keepdims=True)
LABELS = np.where(RAW[:, 0] > 0, "up", "down")
FRAME = pd.DataFrame({"emb": UNIT.tolist(), "y": LABELS})
FORMS = {
    "lists": FRAME,
    "arrays": FRAME.assign(emb=list(UNIT)),
    "text": FRAME.assign(emb=FRAME["emb"].map(str)),
    "records": FRAME.to_dict("records"),
    "matrix": {"emb": UNIT, "y": LABELS},
    "polars": pl.DataFrame({"emb": UNIT, "y": LABELS}),
    "arrow": pa.Table.from_pandas(FRAME),
}
WRITERS = {
    "parquet": FRAME.to_parquet,
    "csv": lambda path: FRAME.to_csv(path, index=False),
    "json": lambda path: FRAME.to_json(path, orient="records", double_precision=15),
}


@pytest.fixture(scope="module")
def model():
    return TableModel(SVC(kernel="linear")).fit(FRAME, "y")


@pytest.mark.parametrize("form", FORMS)
def test_embeddings_reach_the_estimator_as_they_are(model, form):
    assert_array_equal(model.prepare(FORMS[form]), UNIT)
    assert_array_equal(TableModel(SVC()).fit(FORMS[form], 1).prepare(FRAME), UNIT)


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_file_of_embeddings_reads_as_their_numbers(model, tmp_path, suffix):
    for name in "ab":
        WRITERS[suffix](tmp_path / f"{name}.{suffix}")
    path = tmp_path / f"a.{suffix}"
    table = read_table(path, target="2")
    assert (table.names, table.origin.target) == (("emb[0]", "emb[1]", "emb[2]", "emb[3]", "y"), "y")
    assert_allclose(table["emb"], UNIT, atol=1e-14)
    assert table.drop("emb").names == read_table(path, ignore="emb").names == ("y",)
    assert_allclose(model.prepare(read_table(tmp_path, like=model.schema_)), np.vstack([UNIT, UNIT]), atol=1e-14)


def test_other_vectors_keep_their_shape_and_weigh_as_one_column():
    rows = {"emb": RAW + 100, "y": LABELS}
    centred = RAW - RAW.mean(axis=0)
    assert_allclose(
        TableModel(SVC()).fit(rows, "y").prepare(rows), centred / np.sqrt(RAW.var(axis=0).sum()), atol=1e-12
    )


def test_a_missing_vector_has_one_flag():
    rows = [*FORMS["records"], {"emb": None, "y": "up"}]
    assert TableModel(SVC()).fit(rows, "y").prepare([{"emb": None}]).tolist() == [[0, 1, 0, 0, 0]]


def test_naive_bayes_takes_each_component_as_a_column():
    expected = NaiveBayes().fit(UNIT, LABELS).predict_proba(UNIT)
    assert_allclose(NaiveBayes().fit(FRAME[["emb"]], LABELS).predict_proba(FRAME), expected)


def test_vectors_of_another_length_are_refused(model, tmp_path):
    ragged = pd.DataFrame({"emb": [[1.0, 2.0], [3.0]], "y": ["a", "b"]})
    ragged.to_parquet(tmp_path / "ragged")
    for read in (lambda: TableModel(SVC()).fit(ragged, "y"), lambda: read_table(tmp_path / "ragged")):
        with pytest.raises(ValueError, match="row 2, column 'emb' holds a vector of length 1, but earlier rows have 2"):
            read()
    assert read_table(tmp_path / "ragged", ignore="emb").names == ("y",)
    with pytest.raises(ValueError, match="length 5, but the model was trained on length 4"):
        model.predict([{"emb": [0.0] * 5}])
    with pytest.raises(ValueError, match="must hold a vector of 4 numbers"):
        model.predict([{"emb": 0.5}])


def test_a_saved_model_explains_a_vector_as_one_column(model, tmp_path):
    save(model, tmp_path / "model")
    (explanation,) = load(tmp_path / "model").explain(FRAME[:1])
    assert explanation.column_shares == {"emb": pytest.approx(model.estimator_.coef_[0] @ UNIT[0])}


@pytest.mark.parametrize("estimator", [SVC(), NaiveBayes()])
def test_an_exported_model_takes_a_vector_as_one_input(estimator, tmp_path):
    runtime = pytest.importorskip("onnxruntime")
    model = TableModel(estimator).fit(FRAME, "y")
    export_onnx(model, tmp_path / "model.onnx")
    (labels,) = runtime.InferenceSession(tmp_path / "model.onnx").run(["label"], {"emb": UNIT})
    assert_array_equal(labels, model.predict(FRAME))
