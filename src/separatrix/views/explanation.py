"""Why a row got its label, as evidence bars in the terminal."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.text import Text

from separatrix.views.contest import (
    ALL_VETOED,
    Contest,
    bayes_contest,
    contests_of,
    is_regression,
    predicted_number,
    ranked_classes,
)
from separatrix.views.terminal import BAR_WIDTH, bars, grid, lines, name
from separatrix.views.text import printable

if TYPE_CHECKING:
    from separatrix.models.explanation import TableExplanation
    from separatrix.naive_bayes.explanation import Explanation

LISTED_CLASSES = 5
LISTED_VETOES = 5


def naive_bayes_text(explanation: "Explanation", title: str, top: int) -> Text:
    """The likeliest classes, then the log odds of the best against the next, term by term."""
    classes = explanation.classes.tolist()
    ranking = [(name(classes[k]), share) for k, share in ranked_classes(explanation).items()]
    parts: list[Text | str] = [
        _verdict(title, explanation.prediction),
        "",
        grid(("Class", "Probability"), ranking[:LISTED_CLASSES], "<>"),
    ]
    if explanation.every_class_vetoed:
        parts += ["", ALL_VETOED]
    elif len(classes) > 1:
        contest = bayes_contest(explanation, top)
        lead = Text.assemble(
            "Evidence for ", name(contest.best), " over ", name(contest.rival), f", in {contest.unit}:"
        )
        parts += ["", lead, _sum(contest)]
    if vetoes := explanation.vetoes:
        parts += ["", *(f"Veto: {printable(veto.reason)}" for veto in vetoes[:LISTED_VETOES])]
        parts += [f"Vetoes not listed: {len(vetoes) - LISTED_VETOES:,}."] * (len(vetoes) > LISTED_VETOES)
        parts += ["Smoothing lifts a veto: fit again with a positive pseudo-count, such as --alpha 1."]
    return lines(*parts)


def svm_text(explanation: "TableExplanation", title: str, top: int) -> Text:
    """The decision value against the closest rival: by column for a linear kernel, and by training row for any."""
    parts = _svm_verdict(explanation, title)
    for contest in contests_of(explanation, top):
        is_by_column = contest.heading[0] == "Column"
        parts += ["", "Each column's share:" if is_by_column else "The training rows that pull hardest each way:"]
        parts.append(_sum(contest))
    return lines(*parts)


def _svm_verdict(explanation: "TableExplanation", title: str) -> list[Text | str]:
    if is_regression(explanation):
        return [_verdict(title, predicted_number(explanation))]
    if explanation.rival is None:
        finding = ("novel" if explanation.prediction < 0 else "like the training rows", "bold")
        score = f"Its score is {explanation.decision:+.4g} (0 is the boundary; the lower, the more novel)."
        return [Text.assemble(printable(title), " is ", finding, "."), score]
    decision = f"The decision value is {explanation.decision:+.3f} against "
    return [
        _verdict(title, explanation.prediction),
        Text.assemble(decision, name(explanation.rival), ", the closest rival (0 is the boundary, 1 the margin)."),
    ]


def _verdict(title: str, prediction: object) -> Text:
    return Text.assemble(printable(title), " is predicted as ", name(prediction, "bold"), ".")


def _sum(contest: Contest) -> Text:
    left, right = name(contest.rival, width=BAR_WIDTH), name(contest.best, width=BAR_WIDTH)
    left.align("right", BAR_WIDTH)
    drawn = [term.weight for term in contest.terms]
    if contest.any_units:
        drawn[0] = 0.0  # The intercept is then a base line, whose bar would dwarf the others.
    rows: list[Sequence[Text | str]] = [
        (name(term.source), term.detail, contest.written(term.weight), bar)
        for term, bar in zip(contest.terms, bars(drawn), strict=True)
    ]
    total = (Text("Total", "bold"), "", Text(contest.written(contest.total), "bold"), "")
    return grid((*contest.heading, "Weight", Text.assemble(left, "│", right)), [*rows, total], "<<><")
