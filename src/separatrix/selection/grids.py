"""Grids: a sound one from the data's scale, how it grows, and the map of its scores."""

import math
import numbers
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.model_selection import ParameterGrid

from separatrix._rows import row_count
from separatrix.kernels.geometry import is_sparse
from separatrix.kernels.standard import RBF, Laplacian
from separatrix.linear.base import LinearMachine
from separatrix.models.costs import without_costs
from separatrix.models.logistic import Logistic
from separatrix.naive_bayes.base import BaseNaiveBayes
from separatrix.naive_bayes.mixed import NaiveBayes
from separatrix.selection.folds import Folds
from separatrix.selection.ledger import Ledger, Parameters, identity, short_name
from separatrix.selection.results import Surface, unwrapped
from separatrix.selection.wrappers import Wrapper
from separatrix.svm.base import KernelMachine
from separatrix.svm.inputs import checked_rows, rows_for
from separatrix.svm.training import Training
from separatrix.tables.labels import TargetScale
from separatrix.text.classifier import TextClassifier

Grid = dict[str, list[Any]]

STEP = 4.0  # Between neighbouring values of C or gamma.
MANY_ROWS = 8000  # With more, a search starts from a small grid and goes only where the score leads.
_GROWS = ("C", "gamma")
_PAIRS = 2000
_RISING = 1e-3  # Of the best score: a smaller gain at the end of a grid is no reason to go on.
# The usual value comes first, since a tie goes to the earliest.
_ALPHAS = [1.0, 0.3, 3.0, 0.1, 10.0, 0.03, 0.01, 0.003, 0.001]
_NU_SHARES = [0.8, 0.4, 0.2, 0.1, 0.05, 0.02]


def candidates_of(grid: Any) -> list[Parameters]:
    """The grid's cells in ``GridSearchCV``'s order."""
    try:
        cells = list(ParameterGrid(grid))
    except TypeError as error:
        raise ValueError(f"The grid is not valid: {error}") from error
    if not all(isinstance(name, str) for cell in cells for name in cell):
        raise ValueError("The grid's keys must be the names of parameters, as in {'C': [1, 10]}.")
    if not cells:
        raise ValueError("The grid is an empty list; give at least one dict of values, or None for a default grid.")
    return cells


def prefixed(estimator: Any, parameters: Parameters) -> Parameters:
    """The parameters as ``estimator.set_params`` takes them. A wrapped model's may lack their prefix."""
    prefix, own = Wrapper.of(estimator).prefix, estimator.get_params()

    def in_full(name: str) -> str:
        wrappers = ("", prefix, f"{prefix}estimator__", "estimator__estimator__")  # Costs add a layer.
        return next((each for each in wrappers if each + name.partition("__")[0] in own), prefix) + name

    return {in_full(name): value for name, value in parameters.items()}


def default_grid(estimator: Any, folds: Folds) -> Grid:
    """Keyed by the inner model's own names."""
    wrapper = Wrapper.of(without_costs(estimator))
    model = without_costs(wrapper.inner)
    if isinstance(model, TextClassifier):
        return {"C": _steps(1.0, range(-2, 3))}
    if isinstance(model, Logistic):
        return {"C": _steps(1.0, range(-3, 4))}
    if not isinstance(model, BaseNaiveBayes | KernelMachine | LinearMachine) or folds.y is None:
        raise ValueError(
            f"There is no default grid for {type(model).__module__.partition('.')[0]}'s {type(model).__name__}, only "
            "for separatrix's classifiers and regressors; give one, such as {'C': [1, 10]}."
        )
    if isinstance(model, NaiveBayes) and wrapper.prepare is None:
        has_variances = "gaussian" in clone(model).fit(folds.X, folds.y).columns_.values()
        return {"alpha": _ALPHAS} | ({"variance": ["per_class", "pooled"]} if has_variances else {})
    if isinstance(model, BaseNaiveBayes):
        return {"alpha": _ALPHAS} if hasattr(model, "alpha") else {"var_smoothing": [10.0**k for k in range(-9, 1)]}
    X = folds.X if wrapper.prepare is None else wrapper.prepare(folds.X, folds.y)[0]
    unit = 1.0 if is_classifier(model) or wrapper.scales_target else TargetScale.of(folds.y.astype(np.float64)).spread
    if isinstance(model, LinearMachine):
        # C is in units of 1/|x|², but the L1 penalty grows with |w|, not with its square.
        spread = _typical_distance(checked_rows(clone(model), X, reset=True), 2) / 2
        return {"C": _steps(unit / (spread**0.5 if getattr(model, "penalty", "") == "l1" else spread), range(-2, 4))}
    return _svm_grid(clone(model), X, folds, unit)


def _svm_grid(model: Any, X: Any, folds: Folds, unit: float) -> Grid:
    """``unit`` is the size of the values that the model must produce."""
    X, grid = rows_for(model, X, reset=True), {}
    rows, kernel = row_count(X), model.kernel
    is_large = rows > MANY_ROWS
    name = kernel if isinstance(kernel, str) else {RBF: "rbf", Laplacian: "laplacian"}.get(type(kernel))
    if name in ("rbf", "laplacian"):
        centre = 2 / _typical_distance(X, 2 if name == "rbf" else 1)
        grid["gamma" if kernel is name else "kernel__gamma"] = _steps(
            centre, range(-2, 1) if is_large else range(-3, 3)
        )
        spread = 1.0
    else:
        # C is in units of 1/|x|² in feature space, where this is the variance of the rows.
        gram = Training(model, X, np.ones(rows), solves=0).gram
        values = gram.sample(np.arange(rows))[1]
        spread = float(np.abs(np.median(values.diagonal()[:, None] + values.diagonal() - 2 * values)) / 2) or 1.0
    if hasattr(model, "C"):
        grid["C"] = _steps(unit / spread, range(3) if is_large else range(-1, 5))
    elif is_classifier(model):
        sizes = [np.unique(folds.y[train], return_counts=True)[1] for train, _ in folds.splits]
        feasible = min(2 * each.min() / (each.min() + each.max()) for each in sizes)
        grid["nu"] = [float(f"{share * feasible:.2g}") for share in _NU_SHARES]
    return grid


def _typical_distance(X: Any, power: int) -> float:
    """The median of Σ|x − z|^power between different rows. Unlike a variance, it is not swayed by a few far rows."""
    first, second = np.random.default_rng(0).integers(X.shape[0], size=(2, _PAIRS))
    gaps = abs(X[first].astype(np.float64) - X[second])
    distances = np.ravel((gaps.power(power) if is_sparse(gaps) else gaps**power).sum(axis=1))
    return float(np.median(distances[distances > 0])) if distances.any() else 1.0


def _steps(centre: float, powers: range) -> list[float]:
    if not 0 < centre < math.inf:
        raise ValueError("The rows are too far apart, or too close, for float64 to measure. Scale the columns.")
    return [2.0 ** round(math.log2(centre)) * STEP**power for power in powers]


def widened(grid: Grid, ledger: Ledger) -> Grid | None:
    """One more step of C or gamma wherever the score is still rising at the end of the grid; None if nowhere."""
    more = {}
    for name, end in rising_ends(ledger).items():
        for key, values in grid.items():
            if short_name(key) == short_name(name) in _GROWS:
                more[key] = [values[0] / STEP, *values] if end == 0 else [*values, values[-1] * STEP]
    return grid | more if more else None


def _axes(ledger: Ledger) -> dict[str, list[Any]]:
    """The values of each parameter that varies."""
    seen: dict[str, dict[Any, Any]] = {}
    for candidate in ledger.candidates:
        for name, value in candidate.items():
            seen.setdefault(name, {})[identity(value)] = value
    axes = {name: list(values.values()) for name, values in seen.items() if len(values) > 1}
    return {name: sorted(values) if _are_numbers(values) else values for name, values in axes.items()}


def _are_numbers(values: list[Any]) -> bool:
    return all(isinstance(value, numbers.Real) and not isinstance(value, bool) for value in values)


def _surface(ledger: Ledger, axes: dict[str, list[Any]]) -> Surface:
    places = {name: {identity(value): at for at, value in enumerate(values)} for name, values in axes.items()}

    def place_of(candidate: Parameters) -> tuple[int, ...]:
        return tuple(places[name][identity(candidate[name])] for name in axes)

    scores = np.full([len(values) for values in axes.values()], np.nan)
    for candidate, mean in zip(ledger.candidates, ledger.means, strict=True):
        if candidate.keys() >= axes.keys():
            scores[place_of(candidate)] = np.fmax(scores[place_of(candidate)], mean)
    names = tuple(unwrapped(name) for name in axes)
    return Surface(names, tuple(map(tuple, axes.values())), scores, place_of(ledger.candidates[ledger.best]))


def surface_of(ledger: Ledger) -> Surface | None:
    """Over the two of the winner's parameters that have the most values."""
    axes = {name: values for name, values in _axes(ledger).items() if name in ledger.candidates[ledger.best]}
    longest = sorted(axes, key=lambda name: -len(axes[name]))[:2]
    return _surface(ledger, {name: values for name, values in axes.items() if name in longest}) if axes else None


def rising_ends(ledger: Ledger) -> dict[str, int]:
    """The numeric parameters whose best value lies at an end and clearly beats its neighbour, with its place."""
    ends = {}
    for name, values in _axes(ledger).items():
        if name in ledger.candidates[ledger.best] and _are_numbers(values):
            profile = _surface(ledger, {name: values})
            for end, inside in ((0, 1), (len(values) - 1, len(values) - 2)):
                is_rising = profile.scores[end] - profile.scores[inside] > _RISING * abs(profile.scores[end])
                if profile.best == (end,) and is_rising and values[end] not in (0, math.inf):
                    ends[name] = end
    return ends
