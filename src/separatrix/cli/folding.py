"""The flags that deal rows into folds, and say how to score them."""

import dataclasses
from typing import TYPE_CHECKING, Annotated

import typer

from separatrix._wording import quoted
from separatrix.cli.estimators import Task
from separatrix.cli.flags import Text
from separatrix.cli.reading import Reading

if TYPE_CHECKING:
    from separatrix.selection.folds import ByColumn, Shuffled
    from separatrix.tables.table import Table

FOLDS = 5

# The names of `selection.metrics`, here so that a mistake is found before any file is read. The first is the default.
SCORINGS = {
    Task.classification: (
        *("accuracy", "balanced_accuracy", "f1", "f1_macro", "matthews_corrcoef"),
        *("roc_auc", "average_precision", "neg_log_loss"),
    ),
    Task.regression: ("r2", "neg_mean_absolute_error", "neg_root_mean_squared_error"),
}

Scoring = Annotated[
    Text,
    typer.Option("--scoring", metavar="NAME", help="accuracy or r2 (default), f1, roc_auc, average_precision, ..."),
]
FoldCount = Annotated[int, typer.Option("--folds", "--cv", metavar="N", min=2, help="Parts to hold out in turn.")]
Seed = Annotated[int, typer.Option("--seed", metavar="N", min=0, max=2**32 - 1, help="Another seed deals other folds.")]


def check_scoring(scoring: str | None, task: Task) -> None:
    if task not in SCORINGS:
        raise ValueError(f"--task {task} has no labels to score a model by; use fit, and choose --nu yourself.")
    if scoring is not None and scoring not in SCORINGS[task]:
        raise ValueError(f"There is no --scoring {scoring!r} for {task}; use one of {', '.join(SCORINGS[task])}.")


@dataclasses.dataclass(frozen=True)
class Folding:
    group: Annotated[
        Text, typer.Option("--group", metavar="COL", help="Hold out together the rows that share a value of it.")
    ] = None
    order_by: Annotated[
        Text, typer.Option("--order-by", metavar="COL", help="Predict later rows from earlier ones.")
    ] = None

    def __post_init__(self) -> None:
        if self.group is not None and self.order_by is not None:
            raise ValueError("--group and --order-by each deal the folds; give only one of them.")

    @property
    def column(self) -> str | None:
        """As it was typed."""
        return self.order_by if self.group is None else self.group

    def reading(self, given: Reading) -> Reading:
        """The column must be read even if the model is to ignore it."""
        from separatrix.tables.names import folded

        if self.column is None or not given.ignore:
            return given
        keys = (key for word in given.ignore for key in (word.split(",") if self._is_in(word.split(",")) else [word]))
        return dataclasses.replace(given, ignore=[key for key in keys if folded(key) != folded(self.column)])

    def _is_in(self, keys: list[str]) -> bool:
        from separatrix.tables.names import folded

        return folded(self.column or "") in map(folded, keys)

    def deal(self, table: "Table", given: Reading, folds: int, seed: int) -> tuple["Table", "Shuffled | ByColumn"]:
        """The table to learn from, and its ``cv``. A model has no use for groups, as it is scored on other ones."""
        from separatrix.selection.folds import ByColumn, Shuffled
        from separatrix.tables.names import gathered_names, position_of

        if self.column is None:
            return table, Shuffled(folds, seed)
        origin, flag = table.origin, "--order-by" if self.group is None else "--group"
        layout = gathered_names(origin.layout, origin.vectors)
        name = layout[position_of(self.column, layout, origin.name, named=origin.named)]
        if name == origin.target:
            raise ValueError(f"{flag} names {quoted(name)}, which is the target; name another column.")
        if name not in table.names:
            raise ValueError(f"{flag} names {quoted(name)}, which is ignored; spell it alike in {flag} and --ignore.")
        cv = ByColumn.of(table, name, folds, seed, is_ordered=self.group is None)
        is_used = self.group is None and self.reading(given) == given
        return table if is_used else table.drop(name), cv

    @property
    def description(self) -> str:
        """As it reads after "5 folds"."""
        if self.column is None:
            return "of shuffled rows"
        return f"in order of {self.order_by}" if self.group is None else f"grouped by {self.group}"
