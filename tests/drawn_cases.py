"""Draws SVM problems by number: each is ordinary data with a few of the traits that strain a solver's arithmetic."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from problems import blobs
from reference import dense, exact_matrix
from scipy import sparse

from separatrix.kernels import RBF, FeatureMap, Laplacian, Linear, Polynomial, Sigmoid
from separatrix.svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM

# Sizes at which the engine changes its route, each with its share of the cases. Sizes are drawn on both sides.
ROWS = {3: 4, 12: 12, 40: 26, 150: 22, 300: 14, 500: 9, 1000: 8, 1448: 2, 2048: 1.5, 4096: 1.2, 8192: 0.3}
COLUMNS = {1: 8, 2: 22, 5: 30, 17: 14, 48: 10, 70: 7, 128: 5, 230: 2, 600: 2}
WIDTHS = {300: 3, 5000: 3, 2**16: 3, 2**31 - 3: 1}
MOST_CELLS = 300_000
PATIENCE = 0.5  # Seconds, for a strained fit. Some would otherwise use up their ten million steps.


@dataclass
class Case:
    model: Any
    kernel: Any  # The kernel object that the model's settings stand for.
    cells: Any  # The training rows and then a few new ones: dense, and without any empty columns.
    X: Any  # The same rows, as the model gets them.
    y: Any
    weights: Any
    earlier: Any  # The weights of a first fit, for a warm start.
    on_numpy: bool  # Rather than in the compiled loops.
    strains: list  # A case with none must converge.

    def __str__(self):
        rows = f"{type(self.X).__name__}{self.X.shape} of {self.X.dtype}"
        return f"{self.model!r} on {rows}{' in NumPy' * self.on_numpy}, with {self.strains}"


class Dice:
    def __init__(self, number):
        self.random, self.strains = np.random.default_rng(number), []

    def chance(self, share):
        return self.random.random() < share

    def pick(self, *options):
        return options[self.random.integers(len(options))]

    def weighted(self, shares):
        return list(shares)[self.random.choice(len(shares), p=np.divide([*shares.values()], sum(shares.values())))]

    def near(self, sizes):
        size = self.weighted(sizes)
        return max(1, size + self.pick(-1, 0, 1, -min(size // 8, 200), 2 + min(size // 8, 200) * (size < 2**30)))

    def strain(self, share, name, *options):
        """One of the options, for a share of the cases; else None."""
        if not self.chance(share):
            return None
        self.strains.append(f"{name} {(option := self.pick(*options))}")
        return option


def _ordinary_cells(dice, rows, classes, apart):
    random, columns = dice.random, min(dice.near(COLUMNS), MOST_CELLS // rows)
    cells, y = blobs(rows, columns, classes, random.integers(2**31), dice.pick(0.03, 0.1) if apart else 0.6)
    kind = dice.weighted({"real": 5, "grid": 3, "mostly zeros": 2})
    if kind == "grid":
        levels = dice.pick(1, 3, 40, 500)
        cells = np.rint(cells * levels) / dice.pick(levels, 1.3 * levels)
    if kind == "mostly zeros":
        words = random.random((rows, min(dice.pick(40, 200, 1500), MOST_CELLS // rows)))
        cells = np.c_[cells[:, :2], (words < 5 / words.shape[1]) * random.random(words.shape)]
    first = np.unique(y, return_index=True)[1]
    order = np.r_[first, np.delete(np.arange(rows), first)]  # The first rows are one of each class, and stay so.
    cells, y = cells[order], y[order]
    if dice.chance(0.15):
        copies, originals = random.integers(classes, rows, (2, 1 + rows // dice.pick(2, 50)))
        cells[copies] = cells[originals]
        y[copies] = y[originals] if dice.chance(0.6) else y[copies]
    return cells, y


def _strained_cells(dice, cells):
    """The cells, and their common unit."""
    random, (rows, columns) = dice.random, cells.shape
    if apart := dice.strain(0.03, "near twins", 1e-5, 1e-7, 1e-9):
        cells[: rows // 4] = cells[rows // 4 : rows // 4 * 2] + apart * random.normal(size=columns)
    if decades := dice.strain(0.1, "unlike units", 1, 3, 6):
        cells = cells * 10.0 ** random.integers(-decades, decades + 1, columns)
    if origin := dice.strain(0.18, "origin", 30, 1e3, 1e6, 1.7e9, 1.7e12, 1e14):
        moved = np.arange(columns) < dice.pick(1, 1, 3, columns)
        cells = cells + origin * np.outer(random.random(rows) < dice.pick(1, 1, 0.9, 0.5), moved)
    if sentinel := dice.strain(0.12, "sentinel", -999, 99_999, -9_999_999, 2**31 - 1, 1e20):
        cells[random.integers(rows, size=dice.pick(1, 1, 1 + rows // 10)), random.integers(min(columns, 3))] = sentinel
    unit = dice.strain(0.15, "unit", 1e-8, 1e-3, 30, 1e3, 1e3, 1e6) or 1
    return cells * unit, unit


def _stored(dice, cells, in_place):
    """Dense or sparse, and perhaps among empty columns. ``in_place`` keeps each column's position."""
    form = dice.weighted({"dense": 5, "sparse": 2, "wide": 3})
    if form != "wide":
        return cells if form == "dense" else dice.pick(sparse.csr_array, sparse.csr_matrix)(cells)
    narrow, width = sparse.csr_array(cells), max(dice.near(WIDTHS), cells.shape[1])
    stride = 1 if in_place or dice.chance(0.5) else width // cells.shape[1]
    wide = sparse.csr_array((narrow.data, narrow.indices * stride, narrow.indptr), shape=(len(cells), width))
    return wide.toarray() if wide.shape[0] * width < MOST_CELLS and dice.chance(0.3) else wide


def _scale_gamma(cells, width, weights):
    cells, share = cells.astype(np.longdouble), weights / weights.sum() / width
    cells -= cells[weights.argmax(), 0] * (width == cells.shape[1])  # Even this precision would round a far mean.
    mean = share @ cells.sum(axis=1)
    variance = share @ ((cells - mean) ** 2).sum(axis=1) + (1 - cells.shape[1] / width) * mean**2
    return float(1 / (width * variance)) if variance else 1.0


def _kernel(dice, name, gamma, columns):
    if name == "combined":
        first, second = (_kernel(dice, dice.pick("rbf", "poly", "linear", "laplacian"), gamma, columns) for _ in "12")
        return dice.pick(first + second, first * second, 2.5 * first)
    if name == "feature map":
        return FeatureMap(dice.pick(f"x1, x1*x{min(columns, 2)}", f"1, x1^2, x{min(columns, 3)}", "sin(x1), abs(x1)"))
    return {
        "linear": Linear(),
        "rbf": RBF(gamma),
        "laplacian": Laplacian(math.sqrt(gamma / columns)),
        "poly": Polynomial(dice.pick(1, 2, 3, 5), gamma, dice.pick(0, 1)),
        "sigmoid": Sigmoid(gamma / 4, dice.pick(0, -1)),
    }[name]


def _weights(dice, y):
    random = dice.random
    weights = dice.pick(*[np.ones(y.size)] * 4, random.integers(0, 4, y.size) * 1.0, random.lognormal(size=y.size))
    if decades := dice.strain(0.04, "unlike weights", 3, 8, 30):
        weights = weights * 10.0 ** random.uniform(-decades, decades, y.size)
    weights[: y.max() + 1] += weights[: y.max() + 1] == 0  # So that no class leaves.
    factor = dice.strain(0.05, "weights times", 1e-300, 1e-12, 1e6, 1e15, 1e300) or 1
    return weights * (np.clip(factor, 1e-270, 1e270) if decades else factor)  # Each stays within float64's range.


def _targets(dice, cells):
    targets = np.sin(cells[:, 0] * 2) + cells[:, -1] + dice.pick(0.01, 0.3) * dice.random.normal(size=len(cells))
    unit = dice.strain(0.15, "target unit", 1e-9, 1e-3, 1e4) or 1
    targets = targets + (dice.strain(0.15, "target origin", 1e4, 1.7e9, 1e14) or 0)
    if sentinel := dice.strain(0.08, "target sentinel", -9_999_999, 1e20):
        targets[0] = sentinel
    return targets * unit, unit


def _settings(dice, formulation, hard, y, weights):
    settings = {"tol": dice.strain(0.05, "tol", 1e-6, 1e-9) or dice.pick(1e-3, 1e-3, 1e-3, 1e-2, 1e-4)}
    settings |= {"cache_size": dice.pick(200, 200, 3, 0.01), "shrinking": dice.chance(0.8), "n_jobs": dice.pick(1, 3)}
    if formulation in (SVC, SVR, NuSVR):
        settings["C"] = math.inf if hard else dice.strain(0.2, "C", 1e-6, 1e3, 1e4, 1e8) or dice.pick(0.1, 1, 1, 10)
    if formulation in (NuSVC, NuSVR, OneClassSVM):
        totals = np.bincount(y, weights)
        most = 2 * (totals.min() / (totals.min() + totals.max())) if formulation is NuSVC else 1
        settings["nu"] = most * (dice.strain(0.15, "nu times", 1e-6, 0.01, 1) or dice.pick(0.2, 0.5, 0.8))
    if formulation in (SVC, NuSVC):
        settings["decision_function_shape"] = "ovo"
    return settings | {"max_iter": dice.strain(0.03, "max_iter", 5, 300) or -1, "warm_start": dice.chance(0.08)}


def _largest_value(kernel, cells):
    longest = cells[[np.linalg.norm(cells, axis=1).argmax()]]
    return kernel(longest, longest).item()


def draw(number, new_rows=3):
    dice = Dice(number)
    formulation = dice.weighted({SVC: 9, NuSVC: 3, SVR: 3, NuSVR: 2, OneClassSVM: 3})
    hard = formulation is SVC and dice.strain(0.3, "C", math.inf)
    name = dice.weighted(
        {"rbf": 7, "linear": 6, "poly": 2, "laplacian": 2, "sigmoid": 1, "combined": 1, "feature map": 1}
    )
    rows = dice.near(ROWS)
    classes = min(dice.weighted({2: 12, 3: 4, 7: 2, 25: 1}), rows) if formulation in (SVC, NuSVC) else 2
    plain, y = _ordinary_cells(dice, rows + new_rows, classes, apart=dice.chance(0.7 if hard else 0.15))
    y = y[:rows]
    cells, unit = _strained_cells(dice, plain.copy())
    cells = cells.astype(np.float32) if dice.chance(0.12) else cells
    X, weights = _stored(dice, cells, in_place=name == "feature map"), _weights(dice, y)
    settings = _settings(dice, formulation, hard, y, weights)
    if formulation in (SVR, NuSVR):
        y, target_unit = _targets(dice, plain[:rows])
        settings |= {"epsilon": dice.pick(0, 0.1, 0.1, 0.5) * target_unit} if formulation is SVR else {}

    given_as = dice.weighted({"name": 14, "object": 3, "function": 1, "precomputed": 2})
    if given_as in ("function", "precomputed") and rows**2 * cells.shape[1] > 2e7:
        given_as = "object"
    by_scale = given_as == "name" and name in ("rbf", "poly") and dice.chance(0.4)
    gamma = dice.strain(0.1, "gamma times", 1e-9, 1e-4, 30, 1e4) or dice.pick(0.3, 1, 3)
    gamma = (
        _scale_gamma(cells[:rows], X.shape[1], weights)
        if by_scale
        else gamma / unit**2 / (plain.var(axis=0).sum() or 1.0)
    )
    kernel = _kernel(dice, name, gamma if math.isfinite(gamma) else 1.0, cells.shape[1])
    if given_as == "precomputed":
        X = exact_matrix(kernel, cells, cells[:rows], np.float64)
        settings["kernel"] = "precomputed"
    elif given_as == "function":
        X, settings["kernel"] = cells, lambda X, Z: exact_matrix(kernel, dense(X), dense(Z), np.float64)
    elif given_as == "object" or name in ("combined", "feature map"):
        settings["kernel"] = kernel
    else:
        settings |= kernel.get_params() | {"kernel": name} | ({"gamma": "scale"} if by_scale else {})

    if name == "poly" and not dice.strains and _largest_value(kernel, cells[:rows]) > 1e9:
        dice.strains.append("kernel values above 1e9")  # Their sums keep too few digits for a small tol.
    model = formulation(**settings, max_time=PATIENCE if dice.strains else None)
    earlier = weights * np.resize([1, 0.9], rows) if model.warm_start else None
    return Case(model, kernel, cells, X, y, weights, earlier, rows < 350 and dice.chance(0.3), dice.strains)
