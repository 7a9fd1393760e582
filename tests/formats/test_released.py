"""Model files of every released format version open, and predict what they did. Never rewrite a folder of released/.

To add the current version's folder: python tests/formats/test_released.py
"""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from separatrix import SVC, NaiveBayes, TableModel, load, naive_bayes, read_table, save, svm
from separatrix.formats.model_file import VERSION
from separatrix.kernels import RBF, FeatureMap, Laplacian, Linear, Polynomial, Sigmoid

RELEASED = Path(__file__).parent / "released"
PENGUINS = read_table(Path(__file__).parents[2] / "examples" / "penguins.csv")[np.arange(0, 344, 9)]
COUNTS = np.arange(120.0).reshape(30, 4) ** 2 % 7
LABELS = np.arange(30) % 3
NOTES = [
    [f"{'red big' if label else 'blue'} box number {row % 7} is here", row % 5] for row, label in enumerate(LABELS)
]
ROWS = {"table": PENGUINS, "counts": COUNTS, "sparse": sparse.csr_array(COUNTS), "notes": NOTES}


def models():
    """By name, of which the first word says what rows the model takes."""
    mixed = 0.5 * RBF(0.1) * Linear() + Laplacian(0.1) + Polynomial(2, 0.1) + FeatureMap("x1*x2") + 1e-3 * Sigmoid(0.01)
    families = {"island": "categorical", "year": "poisson", "body_mass_g": "binned"}
    return {
        "table-svc": TableModel(SVC(probability=True)).fit(PENGUINS, "species"),
        "table-svr": TableModel(svm.SVR()).fit(PENGUINS, "year"),
        "table-bayes": TableModel(NaiveBayes(families)).fit(PENGUINS, "species"),
        "notes-bayes": NaiveBayes({0: "text"}).fit(NOTES, LABELS),
        "sparse-bayes": NaiveBayes().fit(ROWS["sparse"], LABELS),
        "sparse-linear": SVC(kernel="linear").fit(ROWS["sparse"], LABELS),
        "counts-kernels": SVC(kernel=mixed).fit(COUNTS, LABELS),
        **{
            f"counts-{name}": getattr(svm, name)().fit(COUNTS, COUNTS[:, 0] > 1)
            for name in ("NuSVC", "NuSVR", "OneClassSVM")
        },
        **{
            f"counts-{name}": getattr(naive_bayes, name)().fit(COUNTS, LABELS)
            for name in ("GaussianNB", "BernoulliNB", "MultinomialNB", "ComplementNB", "CategoricalNB")
        },
    }


def answers(model, name):
    method = next(each for each in ("predict_proba", "decision_function", "predict") if hasattr(model, each))
    return getattr(model, method)(ROWS[name.partition("-")[0]])[:6].tolist()


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*/*.spx")), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_released_file_predicts_as_it_did(path):
    expected = json.loads((path.parent / "answers.json").read_text())[path.stem]
    assert_allclose(answers(load(path), path.stem), expected, rtol=1e-9, atol=1e-9)


def test_the_current_version_has_its_files():
    assert list((RELEASED / f"v{VERSION}").glob("*.spx"))


if __name__ == "__main__":
    folder, fitted = RELEASED / f"v{VERSION}", models()
    folder.mkdir()
    for name, model in fitted.items():
        save(model, folder / f"{name}.spx")
    (folder / "answers.json").write_text(json.dumps({name: answers(model, name) for name, model in fitted.items()}))
