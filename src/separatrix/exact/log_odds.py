"""Naive Bayes rewritten as a logistic model, with exact weights."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, NamedTuple

from separatrix.exact.logarithm import Log
from separatrix.exact.tallies import Bell, Tally

Kind = Literal["boolean", "indicator", "count", "linear", "squared"]


class Term(NamedTuple):
    """One term of each class's log joint probability: ``weights[k]`` times its value, plus ``offsets[k]``."""

    kind: Kind
    column: str
    value: Any  # What an indicator or a Boolean tests for.
    weights: tuple[Log, ...]
    offsets: tuple[Log, ...]

    @property
    def name(self) -> str:
        return self.column + {"indicator": f"={self.value}", "squared": "^2"}.get(self.kind, "")

    def at(self, cell: Any) -> Fraction:
        """The term's value where its column holds ``cell``."""
        if self.kind in ("boolean", "indicator"):
            return Fraction(cell == self.value)
        return Fraction(cell) ** (2 if self.kind == "squared" else 1)


@dataclass(frozen=True)
class LogisticForm:
    """P(later class | x) = 1/(1 + exp(-(intercept + Σ weights[term]·term))), in SymPy numbers.

    With more than two classes it is a softmax, and the intercept and each weight are a tuple over the classes.
    """

    log_priors: tuple[Log, ...]
    terms: tuple[Term, ...]

    @property
    def offsets(self) -> tuple[Log, ...]:
        return tuple(sum((term.offsets[k] for term in self.terms), prior) for k, prior in enumerate(self.log_priors))

    @property
    def intercept(self) -> Any:
        return _signed(self.offsets)

    @property
    def weights(self) -> dict[str, Any]:
        return {term.name: _signed(term.weights) for term in self.terms}

    @property
    def centers(self) -> dict[str, Fraction]:
        """All 0: fractions lose no digits far from the origin, so Gaussian terms are in x itself, as in a textbook."""
        return {term.column: Fraction(0) for term in self.terms if term.kind == "linear"}

    def scores(self, cells: Mapping[str, Any]) -> tuple[Log, ...]:
        """Each class's intercept plus weighted terms. A counted column that ``cells`` leaves out is 0."""
        return tuple(
            sum((term.weights[k].times(term.at(cells.get(term.column, 0))) for term in self.terms), offset)
            for k, offset in enumerate(self.offsets)
        )

    def __repr__(self) -> str:
        return f"LogisticForm(intercept={self.intercept}, weights={self.weights})"


def contrast(logs: Sequence[Log]) -> tuple[Log, ...]:
    """For two classes, the later minus the earlier; for more, each one's own."""
    return (logs[1] - logs[0],) if len(logs) == 2 else tuple(logs)


def logistic_form(priors: Sequence[Fraction], parts: Sequence[Tally | Bell]) -> LogisticForm:
    """The caller has made sure that no probability is zero."""
    terms = [term for part in parts for term in (_of_bell(part) if isinstance(part, Bell) else _of_tally(part))]
    return LogisticForm(tuple(map(Log.of, priors)), tuple(terms))


def _of_tally(tally: Tally) -> Iterator[Term]:
    classes = range(len(tally.counts))
    logs = {
        v: tuple(Log.of(tally.share(k, v).value) for k in classes)
        for v in range(len(tally.values))
        if tally.is_possible(v)
    }
    nothing = (Log(),) * len(classes)
    if tally.truths and len(logs) == 2:
        off, on = tally.truths
        yield Term(
            "boolean", tally.name, tally.values[on], tuple(logs[on][k] - logs[off][k] for k in classes), logs[off]
        )
    elif tally.family == "counts":
        yield from (Term("count", tally.values[v], None, weights, nothing) for v, weights in logs.items())
    else:
        yield from (Term("indicator", tally.name, tally.values[v], weights, nothing) for v, weights in logs.items())


def _of_bell(bell: Bell) -> Iterator[Term]:
    at_zero = [bell.density(k, Fraction(0)) for k in range(len(bell.sizes))]
    slopes = tuple(Log(density.mean / density.variance) for density in at_zero)
    yield Term("linear", bell.name, None, slopes, tuple(density.log for density in at_zero))
    if len({density.variance for density in at_zero}) > 1:
        curvatures = tuple(Log(-1 / (2 * density.variance)) for density in at_zero)
        yield Term("squared", bell.name, None, curvatures, (Log(),) * len(at_zero))


def _signed(logs: Sequence[Log]) -> Any:
    numbers = tuple(log.to_sympy() for log in contrast(logs))
    return numbers[0] if len(logs) == 2 else numbers
