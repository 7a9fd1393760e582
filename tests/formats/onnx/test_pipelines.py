"""A Pipeline takes its steps into the file, and skl2onnx converts our estimators once it has been told of them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import preprocessing as pre
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.compose import ColumnTransformer, make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.pipeline import FeatureUnion, make_pipeline

from separatrix import SVC, NaiveBayes, TableModel, patch_sklearn, unpatch_sklearn
from separatrix.naive_bayes import GaussianNB
from separatrix.svm import SVR, LinearSVC, LinearSVR, OneClassSVM

skl2onnx, onnxruntime = map(pytest.importorskip, ("skl2onnx", "onnxruntime"))

ESTIMATORS = [LinearSVC(), LinearSVR(), SVC(), SVC(probability=True), SVR(), OneClassSVM(), GaussianNB(), NaiveBayes()]


@pytest.fixture
def penguins(examples):
    frame = pd.read_csv(examples / "penguins.csv")
    return frame.drop(columns="species"), frame["species"]


@pytest.mark.parametrize("classes", [2, 3])
def test_linear_models_agree_bare_and_in_a_table_model(exported, blobs, penguins, classes):
    X, y, new = blobs(classes)
    for model in (
        LinearSVC(fit_intercept=False).fit(X, y),
        LinearSVC("l1").fit(X, y).sparsify(),
        LinearSVR().fit(X, y),
    ):
        exported(model).agrees(new)
    table, _ = penguins
    exported(TableModel(LinearSVR()).fit(table, np.arange(len(table)) * classes)).agrees(table)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_every_estimator_may_end_a_pipeline(exported, blobs, estimator):
    X, y, new = blobs(3)
    exported(make_pipeline(pre.StandardScaler(), clone(estimator)).fit(X + 1e6, y)).agrees(new + 1e6, tolerance=1e-8)


@pytest.mark.parametrize(
    "step",
    [
        *(pre.MinMaxScaler(), pre.MaxAbsScaler(), pre.RobustScaler(), pre.Normalizer(), pre.PolynomialFeatures()),
        *(pre.Binarizer(), PCA(3, whiten=True), SelectKBest(k=2), "passthrough"),
        FeatureUnion([("a", PCA(1)), ("b", "passthrough"), ("c", "drop")], transformer_weights={"b": 3}),
        make_column_transformer((PCA(1), slice(1, 3)), ("drop", [-1]), remainder=pre.StandardScaler()),
        make_column_transformer((make_pipeline(pre.MinMaxScaler(), PCA(1)), [True, False, True, False]), (PCA(), [])),
    ],
    ids=lambda step: type(step).__name__,
)
def test_steps_on_numbers_keep_float64(exported, blobs, step):
    X, y, new = blobs(3)
    file = exported(make_pipeline(step, make_pipeline("passthrough", LinearSVC())).fit(X, y))
    file.agrees(new)
    assert [(port.name, port.shape) for port in file.signature.inputs] == [("X", ("rows", 4))]
    assert not file.signature.notes


@pytest.mark.filterwarnings("ignore:Found unknown categories")
@pytest.mark.parametrize(
    "encoder",
    [
        pre.OneHotEncoder(handle_unknown="ignore"),
        pre.OneHotEncoder(drop="first", min_frequency=112, handle_unknown="infrequent_if_exist", sparse_output=False),
        pre.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-2),
        pre.TargetEncoder(),
        make_pipeline(SimpleImputer(strategy="most_frequent"), pre.OneHotEncoder(handle_unknown="ignore")),
    ],
    ids=lambda step: type(step).__name__,
)
def test_a_frame_with_gaps_and_categories_has_an_input_for_each_column(exported, penguins, encoder):
    X, y = penguins
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), pre.StandardScaler())
    parts = [("n", numbers, make_column_selector("bill|mass")), ("c", encoder, ["island", "sex", "year"])]
    model = make_pipeline(ColumnTransformer(parts), LinearSVC()).fit(X, y)
    file, new = exported(model), X.copy()
    new.loc[::5, "island"], new.loc[1::7, "island"], new.loc[::11, "year"] = "Atlantis", np.nan, 1999
    file.agrees(new)
    assert file.signature.unused == ("flipper_length_mm",)
    assert {port.name for port in file.signature.inputs if port.type == "string"} == {"island", "sex"}


def test_a_category_that_the_encoder_would_refuse_stops_the_run(exported):
    rows = np.array([["sun"], ["rain"], ["sun"], ["fog"]])
    file = exported(make_pipeline(pre.OneHotEncoder(), LinearSVC()).fit(rows, [1, 0, 1, 0]))
    file.agrees(rows, {"x0": rows[:, 0].astype(object)})
    with pytest.raises(Exception, match="has not seen"):
        file.run({"x0": np.array(["hail"], object)})


@pytest.fixture
def converted():
    def converted(model, rows, **options):
        content = skl2onnx.to_onnx(model, rows[:1], **options).SerializeToString()
        session = onnxruntime.InferenceSession(content)
        return dict(zip((port.name for port in session.get_outputs()), session.run(None, {"X": rows}), strict=True))

    patch_sklearn()
    yield converted
    unpatch_sklearn()


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
@pytest.mark.parametrize(("classes", "dtype"), [(2, np.float32), (3, np.float64)])
def test_skl2onnx_converts_our_estimators_in_its_own_manner(converted, blobs, estimator, classes, dtype):
    X, y, new = blobs(classes)
    y, new = np.array(["a", "b", "c"])[y] if is_classifier(estimator) and classes == 3 else y, new.astype(dtype)
    model = make_pipeline(pre.StandardScaler(), clone(estimator)).fit(X, y)
    outputs = converted(model, new)
    if is_regressor(model):
        assert_allclose(outputs["variable"], model.predict(new)[:, None], atol=1e-5)
    elif hasattr(model, "predict_proba"):
        assert_array_equal(outputs["output_label"], model.predict(new))
        assert_allclose(
            pd.DataFrame(outputs["output_probability"])[model.classes_], model.predict_proba(new), atol=1e-5
        )
        plain = converted(model, new, options={"zipmap": False}, target_opset=18)
        assert_allclose(plain["probabilities"], model.predict_proba(new), atol=1e-5)
    else:
        labels, scores = outputs.values()
        assert_array_equal(labels.ravel(), model.predict(new))
        assert_allclose(scores if scores.shape[1] > 2 else scores[:, -1], model.decision_function(new), atol=1e-4)


def test_skl2onnx_is_told_when_its_opset_is_too_old(converted, blobs):
    X, y, _ = blobs()
    with pytest.raises(ValueError, match="target_opset=18"):
        converted(LinearSVC().fit(X, y), X, target_opset=12)
