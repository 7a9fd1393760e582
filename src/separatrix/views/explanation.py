"""Why a row got its label, as evidence bars in the terminal."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from rich.text import Text

from separatrix.views.abridging import abridged
from separatrix.views.contest import (
    ALL_VETOED,
    Contest,
    bayes_contest,
    contests_of,
    is_regression,
    predicted_number,
    ranked_classes,
)
from separatrix.views.strict_json import to_json
from separatrix.views.terminal import BAR_WIDTH, bars, grid, lines, name
from separatrix.views.text import percent, printable, quantity

if TYPE_CHECKING:
    from separatrix.models.costs import CostExplanation
    from separatrix.models.explanation import TableExplanation
    from separatrix.naive_bayes.explanation import Explanation

LISTED_CLASSES = 5
LISTED_VETOES = 5
COSTS_HEADING = "Class", "Probability", "Expected cost of choosing it"
WITHOUT_COSTS = "Without costs, it"  # The subject of the estimator's own explanation.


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
    """The decision value against the closest rival: by column, and then by training row."""
    parts = _svm_verdict(explanation, title)
    for contest in contests_of(explanation, top):
        by_row = contest.heading[0] == "Training row"
        parts += [
            "",
            "The training rows that pull hardest each way:" if by_row else contest.remark[:-1] + ":",
            _sum(contest),
        ]
    return lines(*parts)


def costs_rows(costs: "CostExplanation") -> list[tuple[Any, str, str]]:
    """The cells under ``COSTS_HEADING``, the cheapest label first."""
    order = costs.expected_costs.argsort(kind="stable")[:LISTED_CLASSES].tolist()
    return [
        (costs.classes.tolist()[k], percent(costs.proba[k]), quantity(costs.expected_costs[k], 3, padded=True))
        for k in order
    ]


def costs_text(costs: "CostExplanation", title: str) -> Text:
    rows = ((name(label), share, cost) for label, share, cost in costs_rows(costs))
    return lines(_verdict(title, costs.prediction), "", grid(COSTS_HEADING, rows, "<>>"), "")


def explanation_json(explanation: Any, costs: "CostExplanation | None", row: int, top: int) -> str:
    is_alone = hasattr(explanation, "classes") and len(explanation.classes) < 2
    sums = [
        {
            "by": contest.heading[0].lower(),
            "for": contest.best,
            "against": contest.rival,
            "total": contest.total,
            "terms": [term._asdict() for term in contest.terms],
        }
        for contest in ([] if is_alone else contests_of(explanation, top))
    ]
    document = {"row": row, "prediction": (costs or explanation).prediction, "sums": sums}
    if costs is not None:
        document |= {"classes": costs.classes, "proba": costs.proba, "expected_costs": costs.expected_costs}
    return to_json(document)


def _svm_verdict(explanation: "TableExplanation", title: str) -> list[Text | str]:
    if is_regression(explanation):
        return [_verdict(title, predicted_number(explanation, grouped=False))]
    if explanation.rival is None:
        finding = ("novel" if explanation.prediction < 0 else "like the training rows", "bold")
        signed = "+" * (explanation.decision >= 0) + quantity(explanation.decision)
        score = f"Its score is {signed} (0 is the boundary; the lower, the more novel)."
        return [Text.assemble(printable(title), " is ", finding, "."), score]
    if getattr(explanation, "is_log_odds", False):
        odds = f"The natural log of the odds is {explanation.decision:+.3f} against "
        return [
            _verdict(title, explanation.prediction),
            Text.assemble(odds, name(explanation.rival), ", the closest rival."),
        ]
    decision = f"The decision value is {explanation.decision:+.3f} against "
    return [
        _verdict(title, explanation.prediction),
        Text.assemble(decision, name(explanation.rival), ", the closest rival (0 is the boundary, 1 the margin)."),
    ]


def _verdict(title: str, prediction: object) -> Text:
    return Text.assemble(printable(title), " is predicted as ", name(prediction, "bold"), ".")


def _sum(contest: Contest) -> Text:
    left, right = map(Text, abridged((contest.rival, contest.best), BAR_WIDTH))
    left.align("right", BAR_WIDTH)
    drawn = [term.weight for term in contest.terms]
    if contest.any_units:
        drawn[0] = 0.0  # The intercept is then a base line, whose bar would dwarf the others.
    rows: list[Sequence[Text | str]] = [
        (name(term.source), name(term.detail), contest.written(term.weight, grouped=False), bar)
        for term, bar in zip(contest.terms, bars(drawn), strict=True)
    ]
    total = (Text("Total", "bold"), "", Text(contest.written(contest.total, grouped=False), "bold"), "")
    return grid((*contest.heading, "Weight", Text.assemble(left, "│", right)), [*rows, total], "<<><")
