"""A search or a comparison of models, as a report or a notebook's table."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from separatrix._wording import counted
from separatrix.selection.results import Comparison, Tuning, unwrapped
from separatrix.views.comparison import comparison_method, comparison_summary, comparison_table, scope_text
from separatrix.views.html.page import Grid, Page, Section
from separatrix.views.tuning import score_name, score_text, tuning_summary, value_text

if TYPE_CHECKING:
    from separatrix.views.figures.canvas import Panel

LISTED_SETTINGS = 10


def tuning_page(tuning: Tuning, title: str, panels: Sequence["Panel"]) -> Page:
    answer, best = tuning_sections(tuning)
    return Page(title, answer, [Section(panels=panels), best])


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
        rows.append([*(value_text(results["params"][index].get(key, "")) for key in keys), *scores])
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
        sections.append(Section("With fewer rows", panels=panels[1:]))
    return Page(title, answer, [*sections, Section("Method", [comparison_method(comparison)])])


def comparison_sections(comparison: Comparison) -> list[Section]:
    scope = f"{' of '.join(scope_text(comparison))}, in {counted(comparison.folds, 'fold')}."
    grid = Grid(*comparison_table(comparison), marked=0)
    return [Section(text=comparison_summary(comparison)), Section(text=[scope], grid=grid)]
