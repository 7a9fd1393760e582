import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from separatrix import SVC, NaiveBayes, TableModel
from separatrix.formats import export_onnx
from separatrix.kernels import RBF, Linear

X, Y = np.array([[0.0, 1.0], [1.0, 0.0], [2.0, 2.0], [3.0, 1.0]]), [0, 0, 1, 1]
REVIEWS = {"stars": [1.5, 2, 4, 5], "review": ["bad in every way", "not good at all", "good for the price", "a b c d"]}


class Bent(RBF):
    def _matrix(self, X, Z):
        return super()._matrix(X, Z) ** 2


class Doubling(StandardScaler):
    def transform(self, X):
        return 2 * super().transform(X)


class Contrary(SVC):
    def predict(self, X):
        return 1 - super().predict(X)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda: SVC(), "not fitted"),
        (lambda: TableModel(NaiveBayes()), "not fitted"),
        (lambda: SVC(kernel="precomputed").fit(X @ X.T, Y), "precomputed kernel.*Fit on the rows"),
        (lambda: SVC(kernel=lambda a, b: a @ b.T).fit(X, Y), "a function as the kernel.*separatrix.kernels"),
        (lambda: SVC(kernel=Linear() + Bent()).fit(X, Y), "the kernel Bent.*separatrix.kernels"),
        (lambda: Contrary().fit(X, Y), "Contrary: a subclass"),
        (lambda: make_pipeline(StandardScaler(), SVC()), "not fitted"),
        (lambda: make_pipeline(StandardScaler(), LogisticRegression()).fit(X, Y), "step 'logisticregression', a Log"),
        (lambda: make_pipeline(StandardScaler(), TableModel(SVC())).fit(X, Y), "step 'tablemodel'.*the only step"),
        (lambda: make_pipeline(TfidfVectorizer(), SVC()).fit(REVIEWS["review"], Y), "step 'tfidfvectorizer'.*texts"),
        (
            lambda: make_pipeline(make_union(StandardScaler(), FunctionTransformer(np.sqrt)), SVC()).fit(X, Y),
            "step 'featureunion__functiontransformer', a FunctionTransformer.*Apply it yourself",
        ),
        (lambda: make_pipeline(Doubling(), SVC()).fit(X, Y), "step 'doubling', a Doubling"),
        (lambda: TableModel(LogisticRegression()).fit(X, Y), "LogisticRegression"),
        (lambda: TableModel(SVC()).fit(REVIEWS, Y), "text in column 'review'.*--ignore 'review'"),
        (lambda: NaiveBayes().fit(REVIEWS, Y), "text in column 'review'.*--ignore 'review'"),
        (lambda: NaiveBayes({0: "ignore", 1: "ignore"}).fit(X, Y), "ignores every column"),
    ],
)
def test_what_cannot_be_exported_is_named_and_no_file_changes(tmp_path, model, message):
    path, fitted = tmp_path / "model.onnx", model()
    path.write_text("earlier")
    with pytest.raises(ValueError, match=message):
        export_onnx(fitted, path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_a_model_past_the_size_limit_is_refused_before_it_is_made_dense(tmp_path):
    model = SVC().fit(sparse.csr_array(X), Y)
    model.n_features_in_, model.record = 2**31 - 1, model.record.widened(2**31 - 1)
    with pytest.raises(ValueError, match="the limit is 2 GiB"):
        export_onnx(model, tmp_path / "model.onnx")


def test_the_same_model_gives_the_same_bytes(tmp_path):
    for name in "ab":
        export_onnx(TableModel(SVC()).fit({"sky": ["sun", "rain", "sun", "fog"], "x": X[:, 0]}, Y), tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
