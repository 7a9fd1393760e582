"""Naive Bayes on the yes/no table, in fractions."""

from dataclasses import replace
from typing import Any

from separatrix import exact
from separatrix._wording import listed, quoted
from separatrix.exact.inputs import Grid
from separatrix.playground.messages import Question
from separatrix.playground.problem import typed_number
from separatrix.playground.sheet import spellings_by_label
from separatrix.tables.words import MISSING
from separatrix.views.worked.bayes_steps import prediction_sentence
from separatrix.views.worked.hypertext import blocks_html


def answer(question: Question) -> dict[str, Any]:
    """The posterior in the order of the question's classes, the zero counts that veto one, and the working."""
    _check_names([*question.columns, question.target])
    _check_classes(question.classes)
    if len({row.side for row in question.rows}) < 2:
        raise ValueError(f"Give {quoted(question.target)} a row of each class.")
    alpha = typed_number("α", question.alpha)
    solution = exact.naive_bayes(
        Grid(tuple(question.columns), [_bits(row.cells) for row in question.rows], named=True),
        [question.classes[row.side] for row in question.rows],
        _bits(question.query),
        alpha=alpha if question.smooths == "both" else {1: alpha, 0: 0},
        columns="bernoulli",
    )
    solution = replace(solution, target=question.target)
    posterior = solution.posterior
    return {
        "posterior": posterior and [float(posterior[label]) for label in question.classes],
        "vetoes": [
            {"column": question.columns.index(column), "value": bool(value), "side": question.classes.index(label)}
            for column, value, label in solution.vetoes
        ],
        "summary": blocks_html((prediction_sentence(solution),)),
        "html": solution.render("html"),
        "warning": _doubt_about(question.classes),
    }


def _bits(cells: list[bool | None]) -> list[int | None]:
    return [None if cell is None else int(cell) for cell in cells]


def _check_names(names: list[str]) -> None:
    for i, name in enumerate(names):
        if not name.strip():
            raise ValueError(f"Column {i + 1} has no name; type one above it.")
        if name in names[:i]:
            raise ValueError(f"Two columns are called {quoted(name)}; rename one.")


def _check_classes(classes: tuple[str, str]) -> None:
    if not all(map(str.strip, classes)):
        raise ValueError("A class has no name; type one above the table.")
    if classes[0] == classes[1]:
        raise ValueError(f"Both classes are called {quoted(classes[0])}; rename one.")


def _doubt_about(classes: tuple[str, str]) -> str | None:
    """Names that will do here, but would not come back from a file."""
    for label in classes:
        if label.strip().lower() in MISSING:
            return f"In a file, {quoted(label)} means an empty cell; rename that class before you save."
    if len(spellings_by_label([label.strip() for label in classes])) < 2:
        return f"In a file, {listed(classes)} mean the same; rename one before you save."
    return None
