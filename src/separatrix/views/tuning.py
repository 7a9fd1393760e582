"""A search's outcome, for the terminal and as JSON."""

import math
import numbers
from pathlib import Path
from typing import Any

import numpy as np
from rich.text import Text

from separatrix._wording import counted, listing
from separatrix.selection.results import Surface, Tuning, unwrapped
from separatrix.views.strict_json import to_json
from separatrix.views.terminal import grid, lines, name
from separatrix.views.text import percent, printable

_SHARES = ("accuracy", "balanced_accuracy")
_NAMES = {"r2": "R²", "roc_auc": "ROC AUC", "f1": "F1", "f1_macro": "macro F1"}
_BOUNDED = ("r2", "roc_auc", "f1", "f1_macro", "average_precision", "matthews_corrcoef")


def value_text(value: Any) -> str:
    """A parameter's value, in few digits.

    >>> [value_text(value) for value in (2**-8, 65536.0, "scale")]
    ['0.00391', '65536', 'scale']
    """
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        return f"{float(value):.{7 if abs(float(value)) >= 1000 else 3}g}"
    return printable(value, 24)


def score_name(scoring: str) -> str:
    return _NAMES.get(scoring, scoring.replace("_", " "))


def score_text(score: float, scoring: str) -> str:
    if scoring in _SHARES or math.isnan(score):
        return percent(score)
    return f"{score:z.3f}" if scoring in _BOUNDED else f"{score:.4g}"


def _short(parameters: dict[str, Any]) -> dict[str, Any]:
    return {unwrapped(key): value for key, value in parameters.items()}


def _fold_scores(tuning: Tuning) -> Any:
    """A line for each candidate."""
    return np.transpose([tuning.cv_results_[f"split{fold}_test_score"] for fold in range(tuning.n_splits_)])


def tuning_summary(tuning: Tuning) -> list[str]:
    """The answer, and then what qualifies it, in plain sentences."""
    scoring, means, folds = tuning.scoring, tuning.cv_results_["mean_test_score"], _fold_scores(tuning)
    best = ", ".join(f"{key} = {value_text(value)}" for key, value in _short(tuning.best_params_).items())
    low, high = (score_text(end(folds[tuning.best_index_]), scoring) for end in (min, max))
    sentences = [
        f"Best: {best or 'the given parameters'}, with {score_name(scoring)} {score_text(tuning.best_score_, scoring)} "
        f"on held-out rows ({low} to {high} across {counted(tuning.n_splits_, 'fold')})."
    ]
    if means.size > 1 and (means == tuning.best_score_).all():
        sentences.append("Every setting scored the same, so the choice does not matter here.")
    elif means.size > 1:
        sentences.append(
            f"It was picked from {means.size:,} settings on these {counted(tuning.rows, 'row')}, "
            "so expect a little less on new ones."
        )
    if tuning.at_edge:
        sentences.append(f"The score was still rising at the end of the grid for {listing(tuning.at_edge)}.")
    return sentences


def tuning_text(tuning: Tuning, saved: Path | None = None) -> Text:
    answer, *remarks = tuning_summary(tuning)
    table = () if tuning.surface is None else ("", _surface_text(tuning.surface, tuning.scoring))
    ending = f"Searched in {tuning.seconds:.1f} s. " + (
        "Add -o MODEL.spx to save the best model."
        if saved is None
        else f"Saved the best model, refitted on all rows, to {printable(saved)}."
    )
    return lines(Text(answer, "bold"), *remarks, *table, "", ending)


def _surface_text(surface: Surface, scoring: str) -> Text:
    def cell(*place: int) -> Text:
        score = score_text(surface.scores[place], scoring)
        return Text(f"{score}*", "bold") if place == surface.best else Text(f"{score} ")

    down, *across = surface.names
    rows = [name(value_text(value)) for value in surface.values[0]]
    if not across:
        return grid([down, f"{score_name(scoring)} "], ([row, cell(i)] for i, row in enumerate(rows)), ">>")
    columns = [f"{value_text(value)} " for value in surface.values[1]]
    body = ([row, *(cell(i, j) for j in range(len(columns)))] for i, row in enumerate(rows))
    title = f"Mean {score_name(scoring)}, with {down} down and {across[0]} across (* is the best):"
    return lines(title, grid(["", *columns], body, ">" * (len(columns) + 1)))


def tuning_json(tuning: Tuning) -> str:
    results = tuning.cv_results_
    columns = results["params"], results["mean_test_score"], results["rank_test_score"], _fold_scores(tuning)
    document = {
        "best_params": _short(tuning.best_params_),
        "best_score": tuning.best_score_,
        "scoring": tuning.scoring,
        "rows": tuning.rows,
        "folds": tuning.n_splits_,
        "at_edge": tuning.at_edge,
        "candidates": [
            {"params": _short(parameters), "score": score, "rank": rank, "fold_scores": folds}
            for parameters, score, rank, folds in zip(*columns, strict=True)
        ],
    }
    return to_json(document)
