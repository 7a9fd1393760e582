"""Why a row got its label, as a report or a notebook's tables."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from separatrix.naive_bayes.explanation import Explanation as BayesExplanation
from separatrix.svm.explanation import Explanation as SVMExplanation
from separatrix.views.contest import ALL_VETOED, Contest, contests_of, is_regression, predicted_number, ranked_classes
from separatrix.views.explanation import COSTS_HEADING, WITHOUT_COSTS, costs_rows
from separatrix.views.html.page import Grid, Page, Section
from separatrix.views.importance import CAVEAT, PHRASES_HEADING, importance_rows, importance_summary, phrase_rows
from separatrix.views.text import named, printable

if TYPE_CHECKING:
    from separatrix.models.costs import CostExplanation
    from separatrix.selection.importance import Importance
    from separatrix.views.figures.canvas import Panel

Explanation = BayesExplanation | SVMExplanation

LISTED_CLASSES = 10
LISTED_VETOES = 5


def explanation_page(
    explanation: Explanation, subject: str, top: int, panels: Sequence["Panel"], costs: "CostExplanation | None" = None
) -> Page:
    """``panels`` has a figure for each of the explanation's contests."""
    answer, *sections = explanation_sections(explanation, subject if costs is None else WITHOUT_COSTS, top)
    sections[: len(panels)] = [
        replace(section, panels=[panel]) for section, panel in zip(sections, panels, strict=False)
    ]
    if costs is not None:
        cheapest = f"{subject} is predicted as {named(costs.prediction)}, the label of least expected cost."
        answer = Section(text=[cheapest, *answer.text])
        sections.insert(0, Section("Costs", grid=Grid(COSTS_HEADING, costs_rows(costs), "<>>", marked=0)))
    return Page(f"{subject}, explained", answer, sections)


def importance_page(found: "Importance", title: str, top: int, panels: Sequence["Panel"]) -> Page:
    table = Grid(("Column", "Fall", "Spread"), importance_rows(found, top), "<>>")
    telling = [Section("By class", grid=Grid(PHRASES_HEADING, phrase_rows(found), "<<"))] if found.phrases else []
    part = [f"The table has the first {top:,} of {len(found.columns):,} columns."] * (len(found.columns) > top)
    by_column = Section("By column", [CAVEAT, *part], panels, table)
    return Page(title, Section(text=importance_summary(found)), [*telling, by_column])


def explanation_sections(explanation: Explanation, subject: str, top: int) -> list[Section]:
    """The answer, a sum for each contest, and for Naive Bayes the classes' probabilities."""
    if isinstance(explanation, SVMExplanation):
        contests = contests_of(explanation, top)
        text = [*_svm_verdict(explanation, subject), _strongest(contests[0])]
        return [Section(text=list(filter(None, text))), *map(_sum, contests)]
    classes, ranked = explanation.classes.tolist(), ranked_classes(explanation)
    contests = contests_of(explanation, top) if len(classes) > 1 else []
    text = [
        f"{subject} is predicted as {named(explanation.prediction)}, with probability {next(iter(ranked.values()))}."
    ]
    text += [ALL_VETOED] if explanation.every_class_vetoed else list(filter(None, map(_strongest, contests)))
    if vetoes := explanation.vetoes:
        more = [f"Vetoes not listed: {len(vetoes) - LISTED_VETOES:,}."] * (len(vetoes) > LISTED_VETOES)
        text.append(" ".join([*(veto.reason for veto in vetoes[:LISTED_VETOES]), *more, vetoes[0].cure]))
    ranking = [(classes[k], share) for k, share in ranked.items()][:LISTED_CLASSES]
    likeliest = Section("The likeliest classes", grid=Grid(("Class", "Probability"), ranking, "<>", marked=0))
    return [Section(text=text), *map(_sum, contests), likeliest]


def _svm_verdict(explanation: SVMExplanation, subject: str) -> list[str]:
    if is_regression(explanation):
        return [f"{subject} is predicted as {predicted_number(explanation)}."]
    if explanation.rival is None:
        return [f"{subject} is {'novel' if explanation.prediction < 0 else 'like the training rows'}."]
    if getattr(explanation, "is_log_odds", False):
        return [f"{subject} is predicted as {named(explanation.prediction)}, ahead of {named(explanation.rival)}."]
    where = "clear of the margin" if explanation.decision >= 1 else "within the margin"
    return [
        f"{subject} is predicted as {named(explanation.prediction)}.",
        f"Against its closest rival, {named(explanation.rival)}, it lies {where}.",
    ]


def _strongest(contest: Contest) -> str:
    # A name in brackets is not a column or row: it is the prior, the intercept or a remainder.
    terms = [term for term in contest.terms[1:] if not (str(term.source).startswith("(") and not term.detail)]
    sentences = []
    for sign, label in ((1, contest.best), (-1, contest.rival)):
        if helpful := [term for term in terms if sign * term.weight > 0]:
            term = max(helpful, key=lambda term: abs(term.weight))
            source = printable(term.source) + f" ({term.detail})" * (contest.heading[1] == "Value")
            source = f"training {source}" if contest.heading[0] == "Training row" else source
            sentences.append(f"The strongest evidence for {contest.side(label)} is {source}.")
    return " ".join(sentences)


def _sum(contest: Contest) -> Section:
    rows = [(term.source, term.detail, contest.written(term.weight)) for term in contest.terms]
    rows.append((contest.outcome.capitalize(), "", contest.written(contest.total)))
    sides = (
        f"Weights are in {contest.unit}. " * (contest.outcome == "posterior")
        + f"Positive weights favour {contest.side(contest.best)}, and negative ones {contest.side(contest.rival)}."
    )
    grid = Grid((*contest.heading, "Weight"), rows, "<<>", marked=len(rows) - 1)
    return Section(f"By {contest.heading[0].lower()}", [sides], grid=grid)
