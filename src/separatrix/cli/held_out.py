"""When ``fit`` cross-validates."""

import dataclasses
from typing import TYPE_CHECKING, Annotated

import typer

from separatrix.cli.estimators import Model, SvmFlags
from separatrix.cli.folding import FOLDS, Folding, Seed

if TYPE_CHECKING:
    from separatrix.tables.table import Table

# Folds take about four times as long as the fit. Within these limits, that is a few seconds at most.
MOST_SVM_ROWS, MOST_ROWS, MOST_CELLS = 5000, 50_000, 1_000_000
FEWEST_ROWS = 20
_CHARACTERS_A_CELL = 5  # A word of text costs about as much as a cell.


@dataclasses.dataclass(frozen=True)
class HeldOutFlags:
    cv: Annotated[
        int | None,
        typer.Option(
            "--cv", "--folds", metavar="N", min=2, help=f"Score on N folds (default {FOLDS}, for a small file)."
        ),
    ] = None
    no_cv: Annotated[bool, typer.Option("--no-cv", help="Skip the held-out score.")] = False
    seed: Seed = 0

    def is_asked(self, folding: Folding, *, has_labels: bool) -> bool:
        """Whether the user wants folds whatever they cost, and an error if there can be none."""
        is_asked = self.cv is not None or folding.column is not None
        if is_asked and self.no_cv:
            raise ValueError("--no-cv leaves no folds for --cv, --group or --order-by; drop it, or drop those.")
        if is_asked and not has_labels:
            raise ValueError("--task novelty has no labels to score folds by; drop --cv, --group and --order-by.")
        return is_asked

    def reason_to_skip(self, rows: int, sample: "Table", model: Model, svm: SvmFlags, *, has_costs: bool) -> str | None:
        """Why folds that nobody asked for are left out. ``sample`` holds some of the file's ``rows``."""
        if self.no_cv:
            return "--no-cv was given."
        if svm.max_time is not None:
            return f"--max-time was given. Add --cv {FOLDS} to spend it on each fold too."
        if rows < FEWEST_ROWS:
            return "there are too few rows."
        weight = 2 if has_costs else 1  # Each fold is then calibrated on folds of its own.
        is_short = weight * rows <= (MOST_SVM_ROWS if model is Model.svm else MOST_ROWS)
        if is_short and weight * _cells(sample) * rows / len(sample) <= MOST_CELLS:
            return None
        return f"the file is large. Add --cv {FOLDS}, which takes about {FOLDS} times as long."


def _cells(table: "Table") -> float:
    texts = (text for column in table.columns if column.kind == "text" for text in column.levels)
    words = sum(len(str(text)) for text in texts) / _CHARACTERS_A_CELL
    return len(table) * len(table.columns) + words + (0 if table.sparse is None else int(table.sparse.nnz))
