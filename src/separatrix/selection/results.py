"""What `tune` and `compare` return. It needs only NumPy, so that views can import it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from separatrix._notebook import Tabulated
from separatrix._types import Floats, Ints


def unwrapped(parameter: str) -> str:
    """Its name without the prefixes that a `TableModel` and a `CostSensitive` give it."""
    return parameter.removeprefix("estimator__").removeprefix("estimator__")


@dataclass(frozen=True, eq=False)
class Surface:
    """A search's mean scores over one or two parameters. Each cell is the best over any other parameters.

    ``scores`` has shape (len(values[0]),) or (len(values[0]), len(values[1])), with NaN where nothing was scored.
    """

    names: tuple[str, ...]  # Without any ``estimator__`` prefix.
    values: tuple[tuple[Any, ...], ...]  # Numbers rise; anything else keeps the grid's order.
    scores: Floats
    best: tuple[int, ...]  # The winner's place in ``scores``.


@dataclass(frozen=True, eq=False)
class Tuning(Tabulated):
    """The outcome of `tune`. The names that end in an underscore mean what they do in ``GridSearchCV``."""

    best_estimator_: Any
    best_params_: dict[str, Any]
    best_score_: float
    best_index_: int
    cv_results_: dict[str, Any] = field(repr=False)
    n_splits_: int
    scoring: str  # "accuracy", "r2", a scikit-learn scorer's name, or "score" for any other.
    rows: int
    seconds: float
    surface: Surface | None = field(repr=False)  # None if no parameter varies.
    at_edge: tuple[str, ...] = ()  # Parameters whose score was still rising at an end of the grid.


@dataclass(frozen=True)
class Estimate:
    """A measured share, with the ends of its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class LearningCurve:
    """Accuracy on held-out rows against the number of training rows. The last point is the model's main score."""

    sizes: Ints  # Rising. A model that was capped stops early.
    accuracy: Floats  # NaN where the model could not be fitted.
    low: Floats
    high: Floats


@dataclass(frozen=True, eq=False)
class ModelResult:
    """One model's scores on held-out rows. Those that are for classes are NaN in a regression."""

    name: str
    kind: str  # "baseline", "generative", "discriminative", or "other".
    accuracy: float
    interval: tuple[float, float]  # The accuracy's 95% interval.
    balanced_accuracy: float
    log_loss: float  # NaN for a model without probabilities.
    seconds: float  # To encode, fit and predict one fold.
    training_rows: int  # In one fold. Fewer than `Comparison.training_rows` if the model was capped.
    fold_accuracies: Floats = field(repr=False)
    behind: Estimate  # The best model's score less this one's, on the same rows.
    curve: LearningCurve | None = field(repr=False)
    score: float  # What the models are ranked by: the accuracy, unless `Comparison.scoring` says otherwise.
    score_interval: tuple[float, float]
    rmse: float  # These two are NaN for a classifier.
    mae: float

    @property
    def ties_with_best(self) -> bool:
        """Whether chance could explain the distance from the best model."""
        return self.behind.low <= 0


@dataclass(frozen=True)
class Crossing:
    """How a discriminative model's learning curve lies against a generative one's."""

    generative: str
    discriminative: str
    verdict: str  # "overtakes", "always ahead", "behind" (at the largest size), or "level" (within chance there).
    after: int | None = None  # For "overtakes": the last size at which it was not ahead,
    by: int | None = None  # and the size from which it stays ahead.


@dataclass(frozen=True, eq=False)
class Comparison(Tabulated, Mapping[str, ModelResult]):
    """The outcome of `compare`: a mapping from each model's name to its result, the best first."""

    results: tuple[ModelResult, ...]
    rows: int
    classes: tuple[Any, ...]  # Empty in a regression.
    folds: int
    training_rows: int  # In one fold.
    crossings: tuple[Crossing, ...]  # The best discriminative model's comes first.
    failures: Mapping[str, str] = field(default_factory=dict)  # Why each model that has no result could not be fitted.
    scoring: str = "accuracy"

    @property
    def best(self) -> ModelResult:
        return self.results[0]

    def __getitem__(self, name: str) -> ModelResult:
        return {result.name: result for result in self.results}[name]

    def __iter__(self) -> Iterator[str]:
        return (result.name for result in self.results)

    def __len__(self) -> int:
        return len(self.results)
