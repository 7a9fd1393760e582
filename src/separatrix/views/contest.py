"""A prediction as a contest between the best class and its closest rival, in terms that add up to the result."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from separatrix._sparse import nonzero_entries
from separatrix._types import Floats
from separatrix._wording import counted
from separatrix.naive_bayes.explanation import Explanation as BayesExplanation
from separatrix.tables.names import column_name
from separatrix.views.text import named, percent, printable, quantity

if TYPE_CHECKING:  # It would load Numba.
    from separatrix.svm.explanation import Explanation as SVMExplanation

NOISE = 1e-12  # Beside the heaviest term, a weight this small is only rounding.
SKIPPED = {"missing": "missing", "unseen": "not seen in training", "constant": "constant in training"}
ALL_VETOED = "Every class is ruled out, so these are the prior probabilities."


class Term(NamedTuple):
    """One line of a sum."""

    source: object
    detail: str
    weight: float


@dataclass(frozen=True)
class Contest:
    best: Any
    rival: Any
    terms: tuple[Term, ...]  # The prior or the intercept comes first.
    heading: tuple[str, str]  # What the terms' sources and details are.
    outcome: str  # The name of the total.
    unit: str
    remark: str
    any_units: bool = False  # Without classes, no margin sets the size of the weights.

    @property
    def total(self) -> float:
        return sum(term.weight for term in self.terms)

    def side(self, label: object) -> str:
        """``best`` or ``rival`` as it reads after "for"."""
        return f"a {label} {self.outcome}" if self.outcome == "prediction" else named(label)

    def written(self, weight: float, *, grouped: bool = True) -> str:
        if not self.any_units:
            return _weight_text(weight)
        # A total far from 0 keeps the digits that the other terms move.
        unit = min(max((abs(term.weight) for term in self.terms[1:]), default=0) or math.inf, 1e5)
        weight = 0.0 if abs(weight) < NOISE * unit < math.inf else weight
        more = math.floor(math.log10(abs(weight) / unit)) if unit < abs(weight) < 1e15 else 0
        return "+" * (not weight < 0) + quantity(weight, min(6 + more, 15), grouped=grouped)

    def within(self, most: int) -> "Contest":
        """The same total in at most that many terms, of which the last pools the lightest."""
        if len(self.terms) <= most:
            return self
        ranked = sorted(range(1, len(self.terms)), key=lambda k: -abs(self.terms[k].weight))
        kept, pooled = sorted(ranked[: most - 2]), ranked[most - 2 :]
        rest = Term(f"({len(pooled):,} lighter terms)", "", sum(self.terms[k].weight for k in pooled))
        return replace(self, terms=(self.terms[0], *(self.terms[k] for k in kept), rest))


def ranked_classes(explanation: BayesExplanation) -> dict[int, str]:
    """Each class's position and its probability in words, the likeliest first."""
    proba, possible = explanation.proba, np.isfinite(explanation.joint_log_proba)
    shown = np.where(possible & (possible.sum() > 1), proba.clip(1e-9, 1 - 1e-9), proba)  # Only a veto is certain.
    # The second key ranks classes whose probabilities underflow.
    return {k: percent(shown[k]) for k in np.lexsort((-explanation.joint_log_proba, -proba)).tolist()}


def bayes_contest(explanation: BayesExplanation, top: int) -> Contest:
    """The log odds of the best class against the next."""
    classes, ranked = explanation.classes.tolist(), ranked_classes(explanation)
    if len(classes) < 2:
        raise ValueError("The model has only one class, so there is no evidence to weigh; fit it on two or more.")
    best, rival = list(ranked)[:2]
    prior = Term("(prior)", "", float(explanation.log_prior[best]) - float(explanation.log_prior[rival]))
    terms = (prior, *_largest(list(_evidence(explanation, best, rival)), top))
    before = percent(math.exp(explanation.log_prior[best]))
    remark = f"The evidence takes {named(classes[best])} from {before} to {ranked[best]}."
    remark = "Every class is ruled out, so the posterior is undefined." if explanation.every_class_vetoed else remark
    return Contest(classes[best], classes[rival], terms, ("Column", "Value"), "posterior", "natural log odds", remark)


def column_contest(explanation: "SVMExplanation", top: int) -> Contest | None:
    """The decision value by column, feature or phrase, where the kernel allows it."""
    if (phrases := getattr(explanation, "phrase_shares", None)) is not None:
        terms = _largest([Term(f'"{phrase}"', "", share) for phrase, share in phrases.items()], top)
        return _of_svm(explanation, terms, ("Phrase", ""), "Each phrase's share.")
    shares = getattr(explanation, "column_shares", None)
    if not hasattr(explanation, "column_shares") and explanation.shares is not None:
        shares = {f"feature {j + 1}": share for j, share in nonzero_entries(explanation.shares)}
    if moves := getattr(explanation, "moves", None):
        terms = _largest([Term(column, "", move) for column, move in moves.items()], top)
        contest = _of_svm(explanation, terms, ("Column", ""), "How far each column moves it from a blank row.")
        return replace(contest, terms=(Term("(blank row)", "", getattr(explanation, "blank", 0.0)), *terms))
    if shares is None:
        return None
    terms = _largest([Term(column, "", share) for column, share in shares.items()], top)
    return _of_svm(explanation, terms, ("Column", ""), "Each column's share.")


def pull_contest(explanation: "SVMExplanation") -> Contest:
    """The decision value by training row."""
    has_classes = explanation.rival is not None
    pulls = [
        Term(
            f"row {pull.row + 1:,}",
            f"{printable(pull.label)}, " * has_classes + f"{pull.similarity:.3g}",
            pull.value,
        )
        for pull in (*explanation.toward, *explanation.against)
    ]
    details = "their class and " * has_classes + "their similarity"
    remark = f"The training rows that pull hardest each way, with {details} to this row."
    heading = ("Training row", "Class, similarity" if has_classes else "Similarity")
    return _of_svm(explanation, [*pulls, Term("(all other rows)", "", explanation.rest)], heading, remark)


def contests_of(explanation: "BayesExplanation | SVMExplanation", top: int) -> list[Contest]:
    """Every way to add the prediction up, the plainest first."""
    if isinstance(explanation, BayesExplanation):
        return [bayes_contest(explanation, top)]
    by_column = column_contest(explanation, top)
    if by_column and not (explanation.toward or explanation.against):  # As for a model that keeps no training rows.
        return [by_column]
    return [contest for contest in (by_column, pull_contest(explanation)) if contest]


def predicted_number(explanation: "SVMExplanation", *, grouped: bool = True) -> str:
    """A regression's prediction, written as the total of its terms is."""
    return pull_contest(explanation).written(explanation.prediction, grouped=grouped).removeprefix("+")


def is_regression(explanation: "SVMExplanation") -> bool:
    """Novelty detection has no rival either, but it predicts a whole 1 or -1."""
    return explanation.rival is None and isinstance(explanation.prediction, float)


def _weight_text(weight: float) -> str:
    return "veto" if not math.isfinite(weight) else f"{weight:+z.3f}" if abs(weight) < 1e6 else f"{weight:+.3e}"


def _of_svm(explanation: "SVMExplanation", terms: Sequence[Term], heading: tuple[str, str], remark: str) -> Contest:
    every = (Term("(intercept)", "", explanation.intercept), *terms)
    if is_regression(explanation):
        return Contest("higher", "lower", every, heading, "prediction", "the target's units", remark, any_units=True)
    if explanation.rival is None:
        unit = "score (0 is the boundary)"
        return Contest("familiar", "novel", every, heading, "score", unit, remark, any_units=True)
    if getattr(explanation, "is_log_odds", False):
        return Contest(
            explanation.prediction, explanation.rival, every, heading, "posterior", "natural log odds", remark
        )
    unit = "decision value (0 is the boundary, 1 the margin)"
    return Contest(explanation.prediction, explanation.rival, every, heading, "decision value", unit, remark)


def _evidence(explanation: BayesExplanation, best: int, rival: int) -> Iterator[Term]:
    def odds(log_likelihood: Floats) -> float:
        return float(log_likelihood[best]) - float(log_likelihood[rival])

    for item in explanation.evidence:
        column = column_name(item.column)
        for word in item.words:
            times = f" ×{word.count}" if word.count > 1 else ""
            yield Term(column, f'"{printable(word.word)}"{times}', odds(word.log_likelihood))
        if not item.words:
            cell = "" if item.skipped == "missing" else _cell(item.value)
            detail = f"{cell} ({SKIPPED[item.skipped]})".lstrip() if item.skipped else cell
            yield Term(column, detail, odds(item.log_likelihood))


def _cell(value: Any) -> str:
    return printable(f"{value:.10g}" if isinstance(value, float | np.floating) else value)


def _largest(terms: Sequence[Term], top: int) -> list[Term]:
    """The heaviest terms, and one for all the others, so that the sum is unchanged."""
    ranked = sorted(terms, key=lambda term: -abs(term.weight))
    others = ranked[top:]
    rest = Term(f"({counted(len(others), 'other')})", "", sum(term.weight for term in others))
    return [*ranked[:top], rest] if others else ranked
