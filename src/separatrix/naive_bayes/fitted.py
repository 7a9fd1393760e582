"""A fitted Naive Bayes model as a frozen record. It is all that other packages read, as ``model.record``."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from separatrix._types import Floats
from separatrix.naive_bayes.cells import Cells
from separatrix.naive_bayes.columns import Layout
from separatrix.naive_bayes.families.base import Likelihood
from separatrix.naive_bayes.statistics import Statistics
from separatrix.tables.names import Key


class ReadRows(NamedTuple):
    """Rows as the likelihoods take them. They stand in for X before any model that has the same statistics."""

    rows: int
    blocks: Sequence[Cells]


class FittedBlock(NamedTuple):
    """The columns that share a likelihood."""

    likelihood: Likelihood
    keys: Sequence[Key]
    positions: Sequence[int]
    refuses_negative: bool  # Whether a negative cell is an error in a row to predict.


@dataclass(frozen=True, eq=False)
class FittedBayes:
    """With the three functions, a search over smoothing or folds need not count twice.

    Without the rows of a fold, and at another alpha, the model is
    ``record.smooth(record.statistics.subtract(record.count(X[fold], y[fold])), alpha=alpha)``.
    """

    log_prior: Floats
    blocks: tuple[FittedBlock, ...]
    layout: Layout | None  # None for the namesakes of scikit-learn's estimators, which take one matrix.
    statistics: Statistics
    read: Callable[[Any], tuple[int, Sequence[Cells]]]  # From X to the fields of `ReadRows`.
    count: Callable[[Any, Any], Statistics]  # Of X and y, over the model's columns.
    smooth: Callable[..., Any]  # From statistics, and any parameters to change, to a fitted model.
