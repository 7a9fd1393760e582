"""The data sets that the benchmarks race on, with their parameters."""

import gzip
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification

FASHION = Path("/usr/share/datasets/fashion-mnist")  # Debian's dataset-fashion-mnist.


class Workload(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray
    parameters: dict


def split(X: np.ndarray, y: np.ndarray, rows: int, **parameters: object) -> Workload:
    X = np.ascontiguousarray(X)
    return Workload(X[:rows].copy(), y[:rows], X[rows:].copy(), y[rows:], parameters)


def standardised(X: np.ndarray, rows: int) -> np.ndarray:
    """By the mean and deviation of the first rows."""
    return (X - X[:rows].mean(axis=0)) / X[:rows].std(axis=0)


def table(path: Path, target: str, rows: int, **parameters: object) -> Workload:
    frame = pd.read_csv(path)
    y = pd.factorize(frame.pop(target), sort=True)[0]
    return split(standardised(frame.to_numpy(float), rows), y, rows, **parameters)


def adult(folder: Path) -> Workload:
    """The six numeric columns come first, and age is the first of them."""
    train, test = (pd.read_csv(folder / f"adult_{part}.csv.gz") for part in ("train", "test"))
    frame = pd.concat([train, test])
    y = (frame.pop("income") == ">50K").to_numpy(int)
    numbers = standardised(frame.select_dtypes("number").to_numpy(float), len(train))
    categories = pd.get_dummies(frame.select_dtypes(exclude="number")).to_numpy(float)
    return split(np.hstack([numbers, categories]), y, len(train), C=1, gamma=0.05)


def fashion(folder: Path, counts: tuple[int, int] = (10_000, 5_000)) -> Workload:
    """The first so many training and test images."""

    def read(name: str, header: int, count: int) -> np.ndarray:
        with gzip.open((folder if (folder / name).exists() else FASHION) / name) as file:
            return np.frombuffer(file.read(header + count), np.uint8, offset=header)

    parts = (("train", counts[0]), ("t10k", counts[1]))
    X = np.concatenate([read(f"{part}-images-idx3-ubyte.gz", 16, 784 * rows) for part, rows in parts])
    y = np.concatenate([read(f"{part}-labels-idx1-ubyte.gz", 8, rows) for part, rows in parts])
    return split(X.reshape(-1, 784) / 255, y, counts[0], C=10, gamma=0.01)


def letter(folder: Path) -> Workload:
    return table(folder / "letter.csv.gz", "lettr", 16_000, C=10, gamma=1 / 8)


def shuttle(folder: Path) -> Workload:
    return table(folder / "shuttle.csv.gz", "Class", 43_500, C=10, gamma=1 / 9)


def covtype(folder: Path, rows: int = 75_000) -> Workload:
    """Class 2 against the rest, with a kernel that is negligible between most rows."""
    frame = pd.read_csv(folder / "covtype_part.csv.gz")
    y, order = (frame.pop("Cover_Type") == 2).to_numpy(int), np.random.default_rng(0).permutation(len(frame))
    return split(frame.to_numpy(float)[order], y[order], rows, C=32, gamma=32)


def intents(folder: Path, **parameters: object) -> Workload:
    """Sentence embeddings of banking77's requests."""
    arrays = np.load(folder / "banking77_minilm.npz")
    parts = (arrays[name] for name in ("X_train", "y_train", "X_test", "y_test"))
    return Workload(*parts, {"C": 10} | parameters)


def checker(folder: Path, rows: int = 50_000) -> Workload:
    random = np.random.default_rng(0)
    X = random.uniform(0, 4, (rows + 10_000, 2))
    return split(X + random.normal(0, 0.03, X.shape), X.astype(int).sum(axis=1) % 2, rows, C=10, gamma=4)


def noisy(rows: int, columns: int = 20, **parameters: object) -> Workload:
    """Normal columns; the label is the sign of x1·x2 + x3 plus noise."""
    random = np.random.default_rng(0)
    X = random.normal(size=(rows + 5_000, columns))
    y = X[:, 0] * X[:, 1] + X[:, 2] + random.normal(0, 0.3, len(X)) > 0
    return split(X, y.astype(int), rows, **{"gamma": 1 / columns} | parameters)


def events(rows: int, test_rows: int = 200_000, seed: int = 0) -> Workload:
    """18 normal columns, with so much noise in the labels that no model can pass 81.0%."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows + test_rows, 18))
    x = X.T
    y = x[0] * x[1] + np.sin(2 * x[2]) + (x[3] ** 2 - 1) / 2 + x[4] * x[5] * x[6] + random.normal(size=len(X)) > 0
    return split(X, y.astype(int), rows, C=1, gamma=1 / 18)


def clusters(
    rows: int, columns: int, classes: int, shares: list[float] | None = None, **parameters: object
) -> Workload:
    """scikit-learn's make_classification, with at most 18 informative columns and 1% of the labels random."""
    informative = min(columns, 20) - 2
    X, y = make_classification(
        rows + 4_000, columns, n_informative=informative, n_classes=classes, weights=shares, random_state=0
    )
    return split(standardised(X, rows), y, rows, **parameters)


def unscaled(path: Path, target: str, rows: int, **parameters: object) -> Workload:
    frame = pd.read_csv(path).sample(frac=1, random_state=0)
    y = pd.factorize(frame.pop(target), sort=True)[0]
    return split(frame.to_numpy(float)[: rows + 5_000], y[: rows + 5_000], rows, **parameters)


def first_rows(workload: Workload, rows: int, **parameters: object) -> Workload:
    X, y = workload.X[:rows].copy(), workload.y[:rows]
    return workload._replace(X=X, y=y, parameters=workload.parameters | parameters)


def odd_or_even(workload: Workload) -> Workload:
    return workload._replace(y=workload.y % 2, y_test=workload.y_test % 2)


MAIN = {"adult": adult, "fashion": fashion, "letter": letter, "shuttle": shuttle, "checker": checker}
OTHERS = {
    "noisy-2k": lambda folder: noisy(2_000, C=1),
    "noisy-20k": lambda folder: noisy(20_000, C=1),
    "letter-2k": lambda folder: first_rows(letter(folder), 2_000),
    "fashion-2k": lambda folder: first_rows(fashion(folder), 2_000),
    "large-C": lambda folder: noisy(8_000, C=100),
    "rare": lambda folder: clusters(30_000, 30, 2, [0.99], C=1),
    "unscaled": lambda folder: unscaled(folder / "spambase.csv.gz", "type", 3_600, C=1),
    "unscaled-auto": lambda folder: unscaled(folder / "shuttle.csv.gz", "Class", 15_000, C=1, gamma="auto"),
    "cubic": lambda folder: noisy(10_000, C=1, kernel="poly", coef0=1),
    "small-cache": lambda folder: first_rows(adult(folder), 16_000, cache_size=10),
    "50-classes": lambda folder: clusters(3_000, 40, 50, C=10),
    "200-classes": lambda folder: clusters(2_000, 20, 200, C=10),
    "fashion-binary": lambda folder: odd_or_even(fashion(folder)),
    "100-columns": lambda folder: clusters(10_000, 100, 2, C=1),
    "300-columns": lambda folder: clusters(20_000, 300, 2, C=1),
    "1000-columns": lambda folder: noisy(4_000, 1_000, C=1),
    "covtype": covtype,
    "intents": lambda folder: intents(folder, gamma=1),
    "intents-linear": lambda folder: intents(folder, kernel="linear"),
    "intents-binary": lambda folder: odd_or_even(intents(folder, gamma=1)),
}
LARGE = {"checker-500k": lambda folder: checker(folder, 500_000)}
