"""Races LinearSVC and LinearSVR against scikit-learn's: python benchmarks/linear.py DATA_FOLDER"""

import argparse
import sys
import tracemalloc
import warnings
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import sklearn.svm
import workloads
from racing import geometric_mean, lead, race
from scipy import sparse
from sklearn.datasets import load_svmlight_file
from sklearn.feature_extraction.text import TfidfVectorizer

import separatrix.svm

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from linear_objective import objective

Data = tuple[Any, np.ndarray]


def libsvm(file: str, folder: Path) -> Data:
    X, y = load_svmlight_file(folder / file)
    return sparse.csr_array((X.data, X.indices.astype(np.int32), X.indptr.astype(np.int32)), shape=X.shape), y


def tf_idf(file: str, folder: Path) -> Data:
    frame = pd.read_csv(folder / file)
    return TfidfVectorizer().fit_transform(frame.pop("text")), pd.factorize(frame.iloc[:, 0])[0]


def embeddings(folder: Path) -> Data:
    arrays = np.load(folder / "banking77_minilm.npz")
    return arrays["X_train"], arrays["y_train"]


def words(rows: int) -> Data:
    """Made-up texts of 60 words from 50,000, some far commoner than others, at unit length."""
    random = np.random.default_rng(0)
    columns = (50_000 ** random.random(rows * 60)).astype(np.int32) - 1
    X = sparse.csr_array((np.full(columns.size, 60**-0.5), columns, np.arange(rows + 1, dtype=np.int32) * 60))
    X.sum_duplicates()
    return X, X @ random.normal(size=X.shape[1]) + random.normal(0, 0.3, rows) > 0


def ages(folder: Path) -> Data:
    X = workloads.adult(folder).X
    return X[:, 1:].copy(), X[:, 0].copy()


DATA: dict[str, Callable[[Path], Data]] = {
    "a9a": partial(libsvm, "a9a.gz"),
    "r8": partial(libsvm, "reuters_r8_train.libsvm.gz"),
    "imdb": partial(tf_idf, "imdb_train.csv.gz"),
    "banking77": partial(tf_idf, "banking77_train.csv.gz"),
    "embeddings": embeddings,
    "adult": lambda folder: workloads.adult(folder)[:2],
    "letter": lambda folder: workloads.letter(folder)[:2],
    "spambase": lambda folder: workloads.unscaled(folder / "spambase.csv.gz", "type", 4_600)[:2],
    "tall": lambda folder: workloads.clusters(200_000, 20, 2)[:2],
    "wide": lambda folder: workloads.clusters(5_000, 1_000, 2)[:2],
    "words": lambda folder: words(50_000),
    "ages": ages,
}
# Each group's class, parameters and data.
GROUPS: dict[str, tuple[str, dict[str, Any], list[str]]] = {
    "main": ("LinearSVC", {}, ["a9a", "r8", "imdb", "banking77", "embeddings", "adult"]),
    "others": ("LinearSVC", {}, ["letter", "spambase", "tall", "wide", "words"]),
    "l1": ("LinearSVC", {"penalty": "l1"}, ["a9a", "r8", "imdb", "banking77"]),
    "hinge": ("LinearSVC", {"loss": "hinge"}, ["a9a", "imdb"]),
    "regression": ("LinearSVR", {}, ["ages", "imdb", "spambase"]),
}


def fitted(package: Any, kind: str, parameters: dict[str, Any], X: Any, y: np.ndarray) -> Any:
    with warnings.catch_warnings(action="ignore"):  # The iterations are printed.
        return getattr(package, kind)(**parameters).fit(X, y)


def run(name: str, kind: str, parameters: dict[str, Any], data: Data, rounds: int) -> float:
    packages = {"separatrix": separatrix.svm, "scikit-learn": sklearn.svm}
    contenders = {each: partial(fitted, package, kind, parameters, *data) for each, package in packages.items()}
    contenders["separatrix"]()  # Compiles, and starts the threads.
    ours, theirs = (laps := race(contenders, rounds)).values()
    print(
        f"  {name:11}{data[0].shape[0]:8,} × {data[0].shape[1]:<7,} {ours.seconds:7.3f} s against "
        f"{theirs.seconds:7.3f} s ({theirs.result.n_iter_:4} iterations): {lead(laps):5.1f}×   "
        f"gap {ours.result.certificate_.gap:.0e}, "
        f"objective {objective(ours.result, *data) / objective(theirs.result, *data) - 1:+.4%}",
        flush=True,
    )
    return lead(laps)


def growth(name: str, X: Any, y: np.ndarray, rounds: int) -> None:
    """Against the first tenth of the rows. Memory is what the fit allocates on top of the data."""
    tenth = X.shape[0] // 10
    fits = {rows: partial(fitted, separatrix.svm, "LinearSVC", {}, X[:rows], y[:rows]) for rows in (tenth, X.shape[0])}
    few, many = (lap.seconds for lap in race({str(rows): fit for rows, fit in fits.items()}, rounds).values())
    tracemalloc.start()
    fits[X.shape[0]]()
    peak, size = (
        tracemalloc.get_traced_memory()[1],
        X.data.nbytes + X.indices.nbytes if sparse.issparse(X) else X.nbytes,
    )
    tracemalloc.stop()
    print(
        f"  {name:11}{few:.3f} s to {many:.3f} s: {many / few:.1f}×; {peak / 1e6:.0f} MB on {size / 1e6:.0f} MB of data"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", default=[*GROUPS, "growth"], choices=[*GROUPS, "growth"])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    data = cache(lambda name: DATA[name](options.folder))
    for group in options.only:
        print(group)
        if group == "growth":
            growth("dense", *workloads.noisy(1_000_000, 50)[:2], options.rounds)
            growth("sparse", *words(500_000), options.rounds)
        else:
            kind, parameters, names = GROUPS[group]
            leads = [run(name, kind, parameters, data(name), options.rounds) for name in names]
            print(f"  Geometric mean: {geometric_mean(leads):.1f}×")


if __name__ == "__main__":
    main()
