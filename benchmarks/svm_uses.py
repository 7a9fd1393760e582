"""Linear and sparse fits, hard-margin verdicts and probabilities: python benchmarks/svm_uses.py DATA_FOLDER"""

import argparse
import contextlib
import importlib
import math
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from racing import lead, race
from scipy.optimize import linprog
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_svmlight_file
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import log_loss
from sklearn.svm import LinearSVC
from svm import MODULES
from workloads import adult

from separatrix import SVC, NotSeparableError

SPARSE = {"a9a": "a9a.gz", "Reuters R8": "reuters_r8_train.libsvm.gz"}


def read_sparse(path: Path) -> tuple[Any, np.ndarray]:
    X, y = load_svmlight_file(path)
    X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)  # The peers refuse wider ones.
    return X, y


def show(title: str, laps: dict) -> None:
    times = ", ".join(f"{name} {lap.seconds:.2f} s" for name, lap in laps.items())
    print(f"{title}: {times}; {lead(laps):.1f}× the speed", flush=True)


def linear(folder: Path, peers: list[str]) -> None:
    warnings.filterwarnings("ignore", "Liblinear", ConvergenceWarning)
    for name, file in SPARSE.items():
        models = {"separatrix": SVC(kernel="linear"), "LinearSVC": LinearSVC(loss="hinge")}
        data = read_sparse(folder / file)
        show(f"linear, {name}", race({each: partial(model.fit, *data) for each, model in models.items()}, 5))


def sparse_rbf(folder: Path, peers: list[str]) -> None:
    for name, file in SPARSE.items():
        X, y = read_sparse(folder / file)
        models = {each: importlib.import_module(MODULES[each]).SVC(cache_size=2000) for each in ["separatrix", *peers]}
        rows = {each: X.astype(np.float32) if each == "intelex" else X for each in models}
        show(f"sparse RBF, {name}", race({each: partial(model.fit, rows[each], y) for each, model in models.items()}))


def many_classes(folder: Path, peers: list[str]) -> None:
    """banking77's intents, each split into its longer and shorter requests."""
    frame = pd.read_csv(folder / "banking77_train.csv.gz").sample(frac=1, random_state=0)
    texts, intents = frame.iloc[:, 0], pd.factorize(frame.iloc[:, 1])[0]
    y = 2 * intents + (texts.str.len() > texts.str.len().groupby(intents).transform("median")).to_numpy()
    X = TfidfVectorizer().fit_transform(texts)
    model = SVC(kernel="linear", decision_function_shape="ovo").fit(X[4500:], y[4500:])
    calls = {"separatrix": model.predict, "scoring every pair": model.decision_function}
    show(f"predicting {model.classes_.size} classes", race({each: partial(f, X[:4500]) for each, f in calls.items()}))


def verdicts(folder: Path, peers: list[str]) -> None:
    def ours(X: np.ndarray, sign: np.ndarray) -> bool:
        with contextlib.suppress(NotSeparableError):
            return SVC(kernel="linear", C=math.inf).fit(X, sign).certificate_.stop == "converged"
        return False

    def highs(X: np.ndarray, sign: np.ndarray) -> bool:
        constraints = -sign[:, None] * np.c_[X, np.ones(len(X))]
        return linprog(np.zeros(X.shape[1] + 1), constraints, -np.ones(len(X)), bounds=(None, None)).status == 0

    random = np.random.default_rng(0)
    X = random.normal(size=(100_000, 20))
    sign = np.sign(X @ random.normal(size=20) - 0.3)
    for labels in (sign, sign * np.where(random.random(len(X)) < 0.01, -1, 1)):
        laps = race({"separatrix": partial(ours, X, labels), "HiGHS": partial(highs, X, labels)}, 2)
        show(f"100,000 × 20, separable by each: {[lap.result for lap in laps.values()]}", laps)


def probabilities(folder: Path, peers: list[str]) -> None:
    X, y, X_test, y_test, parameters = adult(folder)
    models = {"separatrix": SVC(probability=True, **parameters), "a plain fit": SVC(**parameters)}
    laps = race({each: partial(model.fit, X, y) for each, model in models.items()})
    print(f"probability=True on adult takes {1 / lead(laps):.1f} plain fits")
    peer = CalibratedClassifierCV(SVC(**parameters), ensemble=False).fit(X, y)
    ours, theirs = (log_loss(y_test, model.predict_proba(X_test)) for model in (models["separatrix"], peer))
    print(f"log loss {ours:.4f}; CalibratedClassifierCV around the same SVC {theirs:.4f}")


def main() -> None:
    races = {each.__name__: each for each in (linear, sparse_rbf, many_classes, verdicts, probabilities)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", default=list(races), choices=races)
    parser.add_argument("--peers", nargs="*", default=["scikit-learn", "intelex"], choices=list(MODULES)[1:])
    options = parser.parse_args()
    for name in options.only:
        races[name](options.folder, options.peers)


if __name__ == "__main__":
    main()
