"""Why a row got its label, as data that add up to the prediction. Every array runs over the classes."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from separatrix._notebook import Tabulated
from separatrix._types import Array, Floats
from separatrix._wording import quoted
from separatrix.tables.names import Key

Skipped = Literal["missing", "unseen", "constant"]

CURE = "Smoothing lifts the veto: give every value a positive pseudo-count, as with alpha=1."


@dataclass(frozen=True, eq=False)
class Word:
    """``count`` times log P(word | class)."""

    word: str
    count: int
    log_likelihood: Floats


@dataclass(frozen=True, eq=False)
class Evidence:
    """log P(value | class) for one cell: all zeros if it was ``skipped``, and the sum of its ``words`` for text."""

    column: Key
    family: str
    value: Any
    log_likelihood: Floats
    skipped: Skipped | None = None
    words: tuple[Word, ...] = ()


@dataclass(frozen=True)
class Veto:
    """A value, or a word, of probability zero in one class, which rules that class out whatever else the row says."""

    column: Key
    value: Any
    label: Any

    @property
    def reason(self) -> str:
        return f"In column {quoted(self.column)}, {quoted(self.value)} never occurs with class {quoted(self.label)}."

    @property
    def cure(self) -> str:
        return CURE


@dataclass(frozen=True, eq=False)
class Explanation(Tabulated):
    """log P(row, class) = ``log_prior`` + the sum of the evidence."""

    classes: Array
    log_prior: Floats
    evidence: tuple[Evidence, ...]

    @property
    def joint_log_proba(self) -> Floats:
        return sum((item.log_likelihood for item in self.evidence), start=self.log_prior)

    @property
    def every_class_vetoed(self) -> bool:
        """If so the posterior is 0/0, and the prior stands in for it."""
        return bool(np.isneginf(self.joint_log_proba).all())

    @property
    def proba(self) -> Floats:
        scores = decided(self.joint_log_proba[np.newaxis], self.log_prior)[0]
        odds = np.exp(scores - scores.max())
        return np.asarray(odds / odds.sum())

    @property
    def prediction(self) -> Any:
        return self.classes.tolist()[int(np.argmax(self.proba))]

    @property
    def vetoes(self) -> tuple[Veto, ...]:
        return tuple(
            Veto(item.column, value, label)
            for item in self.evidence
            for value, scores in [(w.word, w.log_likelihood) for w in item.words] or [(item.value, item.log_likelihood)]
            for label in self.classes[np.isneginf(scores)].tolist()
        )


def decided(scores: Floats, log_prior: Floats) -> Floats:
    """Rows of scores whose best is finite, so that normalising them cannot give NaN.

    A row that vetoes every class falls back on the prior. Classes that score +inf, as they can in an unsmoothed
    complement model, share the row.
    """
    best = scores.max(axis=1, keepdims=True)
    certain = np.where(np.isposinf(scores), 0.0, -np.inf)
    return np.where(np.isfinite(best), scores, np.where(best > 0, certain, log_prior))
