"""Why a row got its label, as evidence bars in the terminal."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from rich.text import Text

from separatrix._types import Floats
from separatrix.views.terminal import BAR_WIDTH, bars, grid, lines, name, percent
from separatrix.views.text import counted, printable

if TYPE_CHECKING:
    from separatrix.models.explanation import TableExplanation
    from separatrix.naive_bayes.explanation import Explanation

LISTED_CLASSES = 5
LISTED_VETOES = 5
VALUE_WIDTH = 24
SKIPPED = {"missing": "missing", "unseen": "not seen in training", "constant": "constant in training"}


class Term(NamedTuple):
    """One line of a sum."""

    source: object
    detail: str
    weight: float


def naive_bayes_text(explanation: "Explanation", title: str, top: int) -> Text:
    """The likeliest classes, then the log odds of the best against the next, term by term."""
    classes, proba = explanation.classes.tolist(), explanation.proba
    # The second key ranks classes whose probabilities underflow.
    order = np.lexsort((-explanation.joint_log_proba, -proba))
    possible = np.isfinite(explanation.joint_log_proba)
    shown = np.where(possible & (possible.sum() > 1), proba.clip(1e-9, 1 - 1e-9), proba)  # Only a veto is certain.
    ranking = ((name(classes[index]), percent(shown[index])) for index in order[:LISTED_CLASSES])
    parts: list[Text | str] = [
        _verdict(title, explanation.prediction),
        "",
        grid(("Class", "Probability"), ranking, "<>"),
    ]
    if explanation.every_class_vetoed:
        parts += ["", "Every class is ruled out, so these are the prior probabilities."]
    elif len(classes) > 1:
        best, rival = order[:2]
        prior = Term("(prior)", "", float(explanation.log_prior[best] - explanation.log_prior[rival]))
        terms = [prior, *_largest(list(_evidence(explanation, best, rival)), top)]
        parts += [
            "",
            Text.assemble(
                "Evidence for ", name(classes[best]), " over ", name(classes[rival]), ", in natural log odds:"
            ),
            _sum(terms, ("Column", "Value"), classes[best], classes[rival]),
        ]
    if vetoes := explanation.vetoes:
        parts += ["", *(f"Veto: {printable(veto.reason)}" for veto in vetoes[:LISTED_VETOES])]
        parts += [f"Vetoes not listed: {len(vetoes) - LISTED_VETOES:,}."] * (len(vetoes) > LISTED_VETOES)
        parts += ["Smoothing lifts a veto: fit again with a positive pseudo-count, such as --alpha 1."]
    return lines(*parts)


def _evidence(explanation: "Explanation", best: int, rival: int) -> Iterator[Term]:
    def odds(log_likelihood: Floats) -> float:
        return float(log_likelihood[best]) - float(log_likelihood[rival])

    for item in explanation.evidence:
        for word in item.words:
            times = f" ×{word.count}" if word.count > 1 else ""
            yield Term(item.column, f'"{printable(word.word, VALUE_WIDTH)}"{times}', odds(word.log_likelihood))
        if not item.words:
            cell = "" if item.skipped == "missing" else _cell(item.value)
            detail = f"{cell} ({SKIPPED[item.skipped]})".lstrip() if item.skipped else cell
            yield Term(item.column, detail, odds(item.log_likelihood))


def svm_text(explanation: "TableExplanation", title: str, top: int) -> Text:
    """The decision value against the closest rival: by column for a linear kernel, and by training row for any."""
    best, rival = explanation.prediction, explanation.rival
    decision = f"The decision value is {explanation.decision:+.3f} against "
    parts: list[Text | str] = [
        _verdict(title, best),
        Text.assemble(decision, name(rival), ", the closest rival (0 is the boundary, 1 the margin)."),
    ]
    intercept = Term("(intercept)", "", explanation.intercept)
    if explanation.column_shares is not None:
        shares = [Term(column, "", share) for column, share in explanation.column_shares.items()]
        parts += ["", "Each column's share:", _sum([intercept, *_largest(shares, top)], ("Column", ""), best, rival)]
    pulls = [
        Term(f"row {pull.row + 1:,}", f"{printable(pull.label, VALUE_WIDTH)}, {pull.similarity:.3g}", pull.value)
        for pull in (*explanation.toward, *explanation.against)
    ]
    terms = [intercept, *pulls, Term("(all other rows)", "", explanation.rest)]
    heading = ("Training row", "Class, similarity")
    return lines(*parts, "", "The training rows that pull hardest each way:", _sum(terms, heading, best, rival))


def _verdict(title: str, prediction: object) -> Text:
    return Text.assemble(printable(title), " is predicted as ", name(prediction, "bold"), ".")


def _cell(value: Any) -> str:
    return printable(f"{value:.10g}" if isinstance(value, float | np.floating) else value, VALUE_WIDTH)


def _largest(terms: Sequence[Term], top: int) -> list[Term]:
    """The heaviest terms, and one for all the others, so that the sum is unchanged."""
    ranked = sorted(terms, key=lambda term: -abs(term.weight))
    others = ranked[top:]
    rest = Term(f"({counted(len(others), 'other')})", "", sum(term.weight for term in others))
    return [*ranked[:top], rest] if others else ranked


def _sum(terms: Sequence[Term], heading: tuple[str, str], best: object, rival: object) -> Text:
    weights = [term.weight for term in terms]
    left, right = name(rival, width=BAR_WIDTH), name(best, width=BAR_WIDTH)
    left.align("right", BAR_WIDTH)
    rows: list[Sequence[Text | str]] = [
        (name(term.source), term.detail, _weight(term.weight), bar)
        for term, bar in zip(terms, bars(weights), strict=True)
    ]
    total = (Text("Total", "bold"), "", Text(_weight(sum(weights)), "bold"), "")
    return grid((*heading, "Weight", Text.assemble(left, "│", right)), [*rows, total], "<<><")


def _weight(weight: float) -> str:
    return "veto" if not math.isfinite(weight) else f"{weight:+z.3f}" if abs(weight) < 1e6 else f"{weight:+.3e}"
