"""A small model of every kind, for tests/formats/released. Never rewrite a file there, nor change the rows here.

A recorded row must not lie on a boundary, where rounding would choose its label.
To add the models that the current format version's folder lacks: python tests/saved_models.py
"""

import contextlib
import io
import json
import math
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy import sparse

from separatrix import SVC, NaiveBayes, TableModel, TextClassifier, cli, load, naive_bayes, read_table, save, svm
from separatrix.formats import load_libsvm
from separatrix.formats.model_file import VERSION
from separatrix.kernels import RBF, FeatureMap, Kernel, Laplacian, Linear, Polynomial, Sigmoid

RELEASED = Path(__file__).parent / "formats" / "released"
METHODS = ("predict_proba", "decision_function", "predict")

PENGUINS = read_table(Path(__file__).parents[1] / "examples" / "penguins.csv")[np.arange(0, 344, 9)]
COUNTS = np.arange(120.0).reshape(30, 4) ** 2 % 7
LABELS = np.arange(30) % 3
NOTES = [
    [f"{'red big' if label else 'blue'} box number {row % 7} is here", row % 5] for row, label in enumerate(LABELS)
]
SCRIPTS = [
    f"{['很满意 Don’t', 'खाना 😡 C++', 'อร่อย 🇸🇪 ÉTÉ'][label]} and {'x' * (row % 4)}!"
    for row, label in enumerate(LABELS)
]
WAVES = np.sin(np.arange(120.0).reshape(30, 4) ** 2) + LABELS[:, None]
FRAME = pa.table(dict(zip(["u", "v", "w", "größe"], WAVES.T, strict=True)))

ORDERS = ["order_id;day;paid;size;shop;note;country;price;kind"] + [
    f"{row};{1 + row * 11 % 28:02}/0{1 + label}/2024;{'yes' if row % 4 else 'no'};{'' if row == 2 else row % 7 + label}"
    f";{['Köln', 'Bonn', '', 'Köln'][row % 4]};{NOTES[row][0]} for {row}x;DE;{100 + row * label},5;{'abc'[label]}"
    for row, label in enumerate(LABELS)
]
FILES = {
    "orders": "\n".join(ORDERS),
    "headless": "\n".join(f"{a:.3f},{b:.3f},{'abc'[label]}" for (a, b, *_), label in zip(WAVES, LABELS, strict=True)),
    "svmlight": "\n".join(
        f"{[7, -1, 2][label]} " + " ".join(f"{index + 1}:{value + label:g}" for index, value in enumerate(row) if value)
        for row, label in zip(COUNTS, LABELS, strict=True)
    ),
}
ROWS = {
    **{"table": PENGUINS, "counts": COUNTS, "sparse": sparse.csr_array(COUNTS), "notes": NOTES, "scripts": SCRIPTS},
    **{"waves": WAVES, "frame": FRAME, "gram": WAVES @ WAVES.T, "far": WAVES * np.logspace(-8, 8, 4)},
    "wide": sparse.csr_matrix((1 + COUNTS[:, 0], (range(30), LABELS * 70_000 + np.arange(30) % 2)), (30, 200_000)),
    **{name: read_table(io.StringIO(text)) for name, text in FILES.items()},
}


def linear_models():
    return {
        "frame-linear-classifier": svm.LinearSVC(class_weight={0: 2}).fit(FRAME, LABELS),
        "sparse-linear-l1": svm.LinearSVC("l1", fit_intercept=False).fit(ROWS["sparse"], COUNTS[:, 0] > 1).sparsify(),
        "table-linear-regressor": TableModel(svm.LinearSVR(epsilon=0.1)).fit(PENGUINS, "body_mass_g"),
    }


def budget_models():
    return {
        "table-budget": TableModel(svm.BudgetSVC(9, probability=True)).fit(PENGUINS, "species"),
        "sparse-budget-linear": svm.BudgetSVC(kernel="linear", smoothing=0.2).fit(ROWS["sparse"], COUNTS[:, 0] > 1),
    }


def from_python():
    mixed = 0.5 * RBF(0.1) * Linear() + Laplacian(0.1) + Polynomial(2, 0.1) + FeatureMap("x1*x2") + 1e-3 * Sigmoid(0.01)
    families = {"island": "categorical", "year": "poisson", "body_mass_g": "binned"}
    given = {0: "bernoulli", 1: "counts", 2: "counts", 3: ("binned", [1, 3])}
    return {
        "table-svc": TableModel(SVC(probability=True)).fit(PENGUINS, "species"),
        "table-svr": TableModel(svm.SVR()).fit(PENGUINS, "year"),
        "table-bayes": TableModel(NaiveBayes(families)).fit(PENGUINS, "species"),
        "table-gaussian": TableModel(naive_bayes.GaussianNB()).fit(PENGUINS, "species"),
        "notes-bayes": NaiveBayes({0: "text"}).fit(NOTES, LABELS),
        "notes-ngrams": NaiveBayes({0: ("text", {"ngrams": 2, "char_ngrams": (2, 3), "max_terms": 60})}).fit(
            NOTES, LABELS
        ),
        "scripts-encoded": TableModel(SVC(kernel="linear"), text={0: {"ngrams": 2}}).fit(SCRIPTS, LABELS),
        "scripts-text": TextClassifier(probability=True).fit(SCRIPTS, LABELS),
        "sparse-bayes": NaiveBayes().fit(ROWS["sparse"], LABELS),
        "sparse-linear": SVC(kernel="linear").fit(ROWS["sparse"], LABELS),
        "sparse-multinomial": naive_bayes.MultinomialNB(alpha=np.arange(1.0, 5)).fit(ROWS["sparse"], LABELS),
        "wide-bayes": NaiveBayes().fit(ROWS["wide"], LABELS),
        "wide-rbf": SVC(gamma=0.1).fit(ROWS["wide"], LABELS),
        "counts-kernels": SVC(kernel=mixed).fit(COUNTS, LABELS),
        "counts-families": NaiveBayes(given, alpha={0: 0.5, 1: 1, 2: 2}, prior_alpha=1).fit(COUNTS, LABELS),
        "waves-kernel": mixed,
        "waves-hard-margin": SVC(kernel="linear", C=math.inf).fit(WAVES[LABELS != 1], LABELS[LABELS != 1] > 0),
        "waves-weighted": SVC(class_weight={0: 3}, decision_function_shape="ovo").fit(WAVES, LABELS, 1 + COUNTS[:, 0]),
        "waves-nu-probability": svm.NuSVC(probability=True).fit(WAVES, LABELS == 1),
        "waves-no-vectors": svm.SVR(epsilon=5).fit(WAVES, LABELS),
        "far-hard-margin": SVC(kernel="linear", C=math.inf).fit(ROWS["far"], WAVES[:, 0] > 1),  # It warns, and keeps w.
        "gram-precomputed": SVC(kernel="precomputed").fit(ROWS["gram"], LABELS),
        "frame-feature-map": SVC(kernel=FeatureMap("u, v*w, exp(`größe`)")).fit(FRAME, LABELS),
        "frame-bayes": NaiveBayes(variance="pooled", ddof=1, priors={0: 0.5, 1: 0.25, 2: 0.25}).fit(FRAME, LABELS),
        **{
            f"waves-{name}": SVC(kernel=name, gamma=0.02).fit(WAVES, LABELS)
            for name in ("poly", "laplacian", "sigmoid")
        },
        **{
            f"counts-{name}": getattr(svm, name)().fit(COUNTS, COUNTS[:, 0] > 1)
            for name in ("NuSVC", "NuSVR", "OneClassSVM")
        },
        **{
            f"counts-{name}": getattr(naive_bayes, name)().fit(COUNTS, LABELS)
            for name in ("GaussianNB", "BernoulliNB", "MultinomialNB", "ComplementNB", "CategoricalNB")
        },
    }


def from_commands():
    """It writes to the current folder."""
    for name, text in FILES.items():
        Path(name).write_text(text, encoding="utf-8")
    commands = {
        "orders-svm": "fit orders -t kind --probability",
        "orders-bayes": "fit orders -t kind --model nb",
        "orders-text": "fit orders -t kind --model text",
        "orders-regression": "fit orders -t price --task regression --nu 0.5",
        "orders-novelty": "fit orders --task novelty --ignore note --nu 0.6 --gamma 0.002",
        "orders-tuned": "tune orders -t kind --kernel linear --grid C=0.5,2",
        "orders-logistic": "fit orders -t kind --model logistic",
        "orders-costs": "fit orders -t kind --model nb --class-weight balanced --cost b=4 --no-cv",
        "headless-svm": "fit headless -t last",
        "svmlight-svm": "fit svmlight",
        "svmlight-bayes": "fit svmlight --model nb",
    }
    for name, command in commands.items():
        assert cli.main([*command.split(), "-o", name]) == 0
        yield name, load(name)
    for kind, flags in {"svc": "-s 0 -b 1", "one-class": "-s 2 -b 1 -t 1 -d 1 -r 1", "svr": "-s 3 -t 0 -b 1"}.items():
        assert cli.main(["libsvm", "train", "-q", *flags.split(), "svmlight", kind]) == 0
        yield f"sparse-imported-{kind}", load_libsvm(kind)


def answers(model, name):
    """What each method gives for six rows. The first word of a model's name says what rows it takes."""
    rows = ROWS[name.partition("-")[0]]
    if isinstance(model, Kernel):
        return {"__call__": model(rows[:6], rows[:3]).tolist()}
    return {method: getattr(model, method)(rows)[:6].tolist() for method in METHODS if hasattr(model, method)}


if __name__ == "__main__":
    folder = (RELEASED / f"v{VERSION}").resolve()
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        models = from_python() | linear_models() | budget_models() | dict(from_commands())
    for name, model in models.items():
        if not (path := folder / f"{name}.spx").exists():
            path.with_suffix(".json").write_text(json.dumps(answers(model, name)) + "\n")
            save(model, path)
