"""The score of each candidate on each fold, and their layout as ``GridSearchCV``'s ``cv_results_``."""

import contextlib
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from scipy.stats import rankdata

Parameters = dict[str, Any]
Progress = Callable[[float], None]
Exam = Callable[[Any], float]  # Scores a fitted model on one fold's held-out rows.

_noting = threading.Lock()  # Not a ledger's own, as workers send theirs back.


class Ledger:
    """Any thread may fill in cells."""

    def __init__(self, candidates: list[Parameters], folds: int, progress: Progress | None = None) -> None:
        self.candidates, shape = candidates, (len(candidates), folds)
        self.scores, self.fit_time, self.score_time = np.full(shape, np.nan), np.zeros(shape), np.zeros(shape)
        self.filled = np.zeros(shape, bool)
        self.failures: dict[tuple[int, int], Exception] = {}  # By candidate and fold.
        self._progress = progress
        self._refusals: list[tuple[list[tuple[int, int]], ValueError]] = []

    def record(self, candidate: int, fold: int, fit_time: float, model: Any, exam: Exam) -> None:
        began = time.perf_counter()
        self.scores[candidate, fold] = exam(model)
        self.fit_time[candidate, fold], self.score_time[candidate, fold] = fit_time, time.perf_counter() - began
        self._note((candidate, fold))

    def fail(self, candidate: int, fold: int, error: Exception) -> None:
        self.failures[candidate, fold] = error.with_traceback(None)  # A traceback would keep the fold's rows alive.
        self._note((candidate, fold))

    @contextlib.contextmanager
    def shortcut(self, candidates: Iterable[int], fold: int) -> Iterator[None]:
        """Around a fast route to these cells. If it refuses the input, it leaves them to plain fits."""
        try:
            yield
        except ValueError as error:
            traceback.clear_frames(error.__traceback__)  # They would keep the fold's rows alive.
            self._refusals.append(([(place, fold) for place in candidates if not self.filled[place, fold]], error))

    def confirm_refusals(self) -> None:
        """Once plain fits have filled the ledger: one of them must have failed wherever a shortcut did."""
        refusals, self._refusals = self._refusals, []
        for cells, error in refusals:
            if self.failures.keys().isdisjoint(cells):
                raise RuntimeError(
                    "The search's fast route failed where a plain fit does not, which is a fault in separatrix. "
                    "Please report it, and use scikit-learn's GridSearchCV meanwhile."
                ) from error

    def _note(self, cells: Any) -> None:
        with _noting:
            self.filled[cells] = True
            if self._progress is not None:
                self._progress(float(self.filled.mean()))

    def take_from(self, earlier: "Ledger") -> None:
        """Copy the cells of a smaller search, all of whose candidates are among these."""
        places = [self.candidates.index(candidate) for candidate in earlier.candidates]
        self.take_block(earlier, places, list(range(self.scores.shape[1])))

    def take_block(self, part: "Ledger", places: list[int], folds: list[int]) -> None:
        """Copy a full ledger into the cells of these candidates and folds."""
        block = np.ix_(places, folds)
        for name in ("scores", "fit_time", "score_time"):
            getattr(self, name)[block] = getattr(part, name)
        self.failures |= {(places[place], folds[fold]): error for (place, fold), error in part.failures.items()}
        self._note(block)

    @property
    def waiting(self) -> list[int]:
        """The candidates that lack a score."""
        return list(np.flatnonzero(~self.filled.all(axis=1)).tolist())

    @property
    def means(self) -> Any:
        return self.scores.mean(axis=1)

    @property
    def ranks(self) -> Any:
        """Equal scores share the better rank, and NaN comes last."""
        means = self.means
        return rankdata(np.where(np.isnan(means), np.inf, -means), method="min").astype(np.int32)

    @property
    def best(self) -> int:
        return int(self.ranks.argmin())

    def cv_results(self) -> dict[str, Any]:
        results: dict[str, Any] = {}
        for name in ("fit_time", "score_time"):
            times = getattr(self, name)
            results |= {f"mean_{name}": times.mean(axis=1), f"std_{name}": times.std(axis=1)}
        for name in dict.fromkeys(name for candidate in self.candidates for name in candidate):
            results[f"param_{name}"] = self._column(name)
        results["params"] = self.candidates
        results |= {f"split{fold}_test_score": scores for fold, scores in enumerate(self.scores.T)}
        with np.errstate(invalid="ignore"):
            spread = self.scores.std(axis=1)
        return results | {"mean_test_score": self.means, "std_test_score": spread, "rank_test_score": self.ranks}

    def _column(self, name: str) -> Any:
        """One parameter's values, masked where a candidate lacks it."""
        given = {place: candidate[name] for place, candidate in enumerate(self.candidates) if name in candidate}
        are_numbers = all(isinstance(value, int | float | np.number | np.bool_) for value in given.values())
        dtype = np.array([*given.values()]).dtype if are_numbers else object
        column: Any = np.ma.MaskedArray(np.empty(len(self.candidates), dtype), mask=True)
        for place, value in given.items():
            column[place] = value
        return column


def short_name(name: str) -> str:
    """A parameter's name without those of the estimators that wrap its own."""
    return name.rpartition("__")[2]


def grouped(
    candidates: list[Parameters], places: list[int], key: Callable[[Parameters], Parameters]
) -> list[list[int]]:
    """The places of the candidates that agree in the parameters that ``key`` picks."""
    groups: dict[Any, list[int]] = {}
    for place in places:
        picked = sorted(key(candidates[place]).items())
        groups.setdefault(tuple((name, identity(value)) for name, value in picked), []).append(place)
    return list(groups.values())


def identity(value: Any) -> Any:
    """A hashable stand-in for a parameter's value. A grid repeats the same objects, so those need no comparing."""
    return value if isinstance(value, str | int | float | np.generic | None) else ("object", id(value))
