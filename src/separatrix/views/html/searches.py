"""A search or a comparison of models, as a report or a notebook's table."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from separatrix._wording import counted
from separatrix.selection.results import Comparison, Tuning, unwrapped
from separatrix.views.comparison import (
    comparison_method,
    comparison_summary,
    comparison_table,
    curve_remarks,
    curve_table,
    scope_text,
)
from separatrix.views.html.page import Grid, Page, Section
from separatrix.views.text import percent
from separatrix.views.tuning import score_name, score_text, setting_text, surface_title, surface_values, tuning_summary

if TYPE_CHECKING:
    from separatrix.views.figures.canvas import Panel

LISTED_SETTINGS = 10


def tuning_page(tuning: Tuning, title: str, panels: Sequence["Panel"]) -> Page:
    answer, best = tuning_sections(tuning)
    return Page(title, answer, [Section(panels=panels), best, *_surface(tuning)])


def _surface(tuning: Tuning) -> list[Section]:
    """The numbers of the figure, unless the best settings are all that there are."""
    surface, scoring = tuning.surface, tuning.scoring
    if surface is None or len(tuning.cv_results_["params"]) <= LISTED_SETTINGS:
        return []
    down, *across = surface_values(surface)
    rows = [[value] for value in down]
    for place, score in np.ndenumerate(surface.scores):
        rows[place[0]].append("*" * (place == surface.best) + score_text(score, scoring))
    header = [surface.names[0], *(across[0] if across else [f"Mean {score_name(scoring)}"])]
    text = [surface_title(surface, scoring)] if across else []
    return [Section("The whole grid", text, grid=Grid(header, rows, ">" * len(header), surface.best[0]))]


def tuning_sections(tuning: Tuning) -> list[Section]:
    results = tuning.cv_results_
    order = np.argsort(results["rank_test_score"], kind="stable").tolist()
    shown = list(dict.fromkeys([tuning.best_index_, *order]))[:LISTED_SETTINGS]
    keys = list(dict.fromkeys(key for index in shown for key in results["params"][index]))
    rows = []
    for index in shown:
        folds = [results[f"split{fold}_test_score"][index] for fold in range(tuning.n_splits_)]
        scores = (
            score_text(each, tuning.scoring) for each in (results["mean_test_score"][index], min(folds), max(folds))
        )
        rows.append([*(setting_text(tuning, key, results["params"][index].get(key, "")) for key in keys), *scores])
    header = [
        *(unwrapped(key) for key in keys),
        f"Mean {score_name(tuning.scoring)}",
        "Worst fold",
        "Best fold",
    ]
    heading = f"The best {len(shown)} of {len(order):,} settings" if len(shown) < len(order) else "The settings"
    return [
        Section(text=tuning_summary(tuning)),
        Section(heading, grid=Grid(header, rows, ">" * len(header), marked=0)),
    ]


def comparison_page(comparison: Comparison, title: str, panels: Sequence["Panel"]) -> Page:
    """``panels`` holds the ranking, and then the learning curves if there are any."""
    answer, scores = comparison_sections(comparison)
    sections = [Section("The models", scores.text, panels[:1], scores.grid)]
    if panels[1:]:
        models, accuracies = curve_table(comparison)
        rows = [[f"{size:,}", *map(percent, each)] for size, each in accuracies.items()]
        grid = Grid(["Training rows", *models], rows, ">" * (len(models) + 1)) if rows else None
        text = ["Each model's accuracy on held-out rows, by the number of rows that it learnt from."]
        sections.append(Section("With fewer rows", [*text, *curve_remarks(comparison)], panels[1:], grid))
    return Page(title, answer, [*sections, Section("Method", [comparison_method(comparison)])])


def comparison_sections(comparison: Comparison) -> list[Section]:
    scope = f"{' of '.join(scope_text(comparison))}, in {counted(comparison.folds, 'fold')}."
    grid = Grid(*comparison_table(comparison), marked=0)
    return [Section(text=comparison_summary(comparison)), Section(text=[scope], grid=grid)]
