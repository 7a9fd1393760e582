"""A search's outcome, for the terminal and as JSON."""

import math
import numbers
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from rich.text import Text

from separatrix._wording import counted, listing
from separatrix.selection.results import Surface, Tuning, unwrapped
from separatrix.views.strict_json import to_json
from separatrix.views.terminal import grid, lines, name
from separatrix.views.text import percent, printable, quantity

_SHARES = ("accuracy", "balanced_accuracy")
_NAMES = {"r2": "R²", "roc_auc": "ROC AUC", "f1": "F1", "f1_macro": "macro F1"}
_NAMES |= {"neg_mean_absolute_error": "MAE", "neg_mean_squared_error": "MSE", "neg_root_mean_squared_error": "RMSE"}
_BOUNDED = ("r2", "roc_auc", "f1", "f1_macro", "average_precision", "matthews_corrcoef")


def value_text(value: Any, among: Iterable[Any] = ()) -> str:
    """A parameter's value, in the fewest digits that tell it from the others that were tried.

    >>> [value_text(value) for value in (2**-8, 65536.0, "scale")], value_text(1.001, [1, 10])
    (['0.00391', '65536', 'scale'], '1.001')
    """
    if not _is_number(value):
        return printable(value)
    rivals = {float(other) for other in among if _is_number(other) and other != value}
    for digits in range(7 if abs(float(value)) >= 1000 else 3, 18):
        if (text := f"{float(value):.{digits}g}") not in {f"{other:.{digits}g}" for other in rivals}:
            break
    return text


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def setting_text(tuning: Tuning, key: str, value: Any) -> str:
    return value_text(value, (each.get(key) for each in tuning.cv_results_["params"]))


def score_name(scoring: str) -> str:
    return _NAMES.get(scoring, scoring.removeprefix("neg_").replace("_", " "))


def score_sign(scoring: str) -> int:
    """scikit-learn negates an error, so that higher is always better. A reader is shown the error itself."""
    return -1 if scoring.startswith("neg_") else 1


def score_text(score: float, scoring: str) -> str:
    """A share as a percentage, and an error in its own units.

    >>> score_text(0.5, "accuracy"), score_text(-61943.2, "neg_mean_absolute_error")
    ('50.0%', '61,943')
    """
    if scoring in _SHARES or math.isnan(score):
        return percent(score)
    return f"{score:z.3f}" if scoring in _BOUNDED else quantity(score_sign(scoring) * score)


def range_text(low: float, high: float, scoring: str) -> str:
    return " to ".join(score_text(end, scoring) for end in (low, high)[:: score_sign(scoring)])


def _short(parameters: dict[str, Any]) -> dict[str, Any]:
    return {unwrapped(key): value for key, value in parameters.items()}


def _fold_scores(tuning: Tuning) -> Any:
    """A line for each candidate."""
    return np.transpose([tuning.cv_results_[f"split{fold}_test_score"] for fold in range(tuning.n_splits_)])


def tuning_summary(tuning: Tuning) -> list[str]:
    """The answer, and then what qualifies it, in plain sentences."""
    scoring, means, folds = tuning.scoring, tuning.cv_results_["mean_test_score"], _fold_scores(tuning)
    best = ", ".join(f"{unwrapped(k)} = {setting_text(tuning, k, value)}" for k, value in tuning.best_params_.items())
    spread = range_text(min(folds[tuning.best_index_]), max(folds[tuning.best_index_]), scoring)
    sentences = [
        f"Best: {best or 'the given parameters'}, with {score_name(scoring)} {score_text(tuning.best_score_, scoring)} "
        f"on held-out rows ({spread} across {counted(tuning.n_splits_, 'fold')})."
    ]
    if means.size > 1 and (means == tuning.best_score_).all():
        sentences.append("Every setting scored the same, so the choice does not matter here.")
    elif means.size > 1:
        sentences.append(
            f"It was picked from {means.size:,} settings on these {counted(tuning.rows, 'row')}, "
            f"so expect a little {'less' if score_sign(scoring) > 0 else 'more error'} on new ones."
        )
    if tuning.at_edge:
        trend = "score was still rising" if score_sign(scoring) > 0 else "error was still falling"
        sentences.append(f"The {trend} at the end of the grid for {listing(tuning.at_edge)}.")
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


def surface_values(surface: Surface) -> list[list[str]]:
    """The values of each parameter, as text."""
    return [[value_text(value, values) for value in values] for values in surface.values]


def surface_title(surface: Surface, scoring: str) -> str:
    return f"Mean {score_name(scoring)}, with {surface.names[0]} down and {surface.names[1]} across (* is the best):"


def _surface_text(surface: Surface, scoring: str) -> Text:
    def cell(*place: int) -> Text:
        score = score_text(surface.scores[place], scoring)
        return Text(f"{score}*", "bold") if place == surface.best else Text(f"{score} ")

    down, *across = surface_values(surface)
    rows = list(map(name, down))
    if not across:
        heading = [surface.names[0], f"{score_name(scoring)} "]
        return grid(heading, ([row, cell(i)] for i, row in enumerate(rows)), ">>")
    columns = [name(f"{value} ") for value in across[0]]
    body = ([row, *(cell(i, j) for j in range(len(columns)))] for i, row in enumerate(rows))
    return lines(surface_title(surface, scoring), grid(["", *columns], body, ">" * (len(columns) + 1)))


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
