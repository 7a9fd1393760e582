"""``--cost``."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from separatrix.cli.estimators import Task, amount
from separatrix.cli.flags import Texts, assignments

if TYPE_CHECKING:
    from separatrix._types import Array, Ints
    from separatrix.selection.folds import ByColumn, Shuffled

Costs = Annotated[
    Texts, typer.Option("--cost", metavar="LABEL=COST", help="What missing this label costs (default 1). Repeatable.")
]


def typed_costs(words: list[str] | None, task: Task) -> dict[str, float]:
    """With the labels still as typed."""
    if words and task is not Task.classification:
        raise ValueError(f"--cost belongs to --task classification, not {task}; drop it, or change --task.")
    return {label: amount(text, "--cost") for label, text in assignments(words or [], "--cost", "fraud=20").items()}


def with_costs(
    estimator: Any, costs: dict[Any, float], cv: "Shuffled | ByColumn", labels: "Array", rows: "Ints"
) -> Any:
    """To be fitted on these ``rows``. It calibrates on folds like ``cv``, since related rows would make it too sure."""
    from separatrix.models.costs import CostSensitive
    from separatrix.selection.folds import ByColumn

    if isinstance(cv, ByColumn):
        return CostSensitive(estimator, costs, cv=cv.within(rows).splits(labels[rows]))
    return CostSensitive(estimator, costs)
