"""The column to predict, and the typed settings that mean something only beside the data."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from separatrix._wording import listed, quoted
from separatrix.cli.estimators import Task

if TYPE_CHECKING:
    from separatrix.tables.reader import TableFile
    from separatrix.tables.table import Table

Target = Annotated[
    str | None,
    typer.Option(
        "--target", "-t", metavar="COL", help="The column to predict: a name, a position from 1, first or last."
    ),
]


def target_of(file: "TableFile") -> str:

    if file.origin.target is None:
        raise ValueError(
            f"Say which column of {file.origin.name} to predict with --target: a name, a position from 1, first or "
            f"last.\nIts columns are {listed(file.names, 20)}."
        )
    return file.origin.target


def require_two_classes(classes: list[Any], file: "TableFile", target: str) -> None:

    if len(classes) < 2:
        raise ValueError(
            f"{file.origin.where(column=target)} has only one class, {listed(classes)}, so there is nothing to tell "
            "apart. Add rows of another class, or choose another --target."
        )


def for_target(parameters: dict[str, Any], task: Task, file: "TableFile", table: "Table") -> dict[str, Any]:
    """Checks that the target suits the task, and puts typed labels and units in the estimator's terms."""
    return (_for_numbers if task is Task.regression else _for_classes)(parameters, file, table, target_of(file))


def _for_classes(parameters: dict[str, Any], file: "TableFile", table: "Table", target: str) -> dict[str, Any]:
    from separatrix.tables.labels import class_labels

    classes = list(dict.fromkeys(class_labels(table, target).tolist()))
    require_two_classes(classes, file, target)
    if isinstance(weights := parameters.get("class_weight"), dict):
        return parameters | {"class_weight": by_class(weights, classes, table.where(column=target), "--class-weight")}
    return parameters


def _for_numbers(parameters: dict[str, Any], file: "TableFile", table: "Table", target: str) -> dict[str, Any]:
    """A typed epsilon is in the target's units, while the estimator sees the target standardised."""
    from separatrix.tables.labels import TargetScale, target_numbers

    targets = target_numbers(table.column(target), table.origin)
    if targets.min() == targets.max():
        place = file.origin.where(column=target)
        raise ValueError(
            f"{place} is {targets[0]:g} in every row, so there is nothing to learn. Choose another --target."
        )
    if "epsilon" in parameters:
        return parameters | {"epsilon": parameters["epsilon"] / TargetScale.of(targets).spread}
    return parameters


def by_class(weights: dict[str, float], classes: list[Any], place: str, flag: str) -> dict[Any, float]:
    """Typed labels are text, while the classes may be numbers."""
    import numpy as np

    from separatrix.tables.labels import known_labels

    named = {}
    for typed, weight in weights.items():
        (label,) = known_labels(np.array([typed]), np.array(classes)).tolist()
        if label not in classes:
            raise ValueError(f"{flag} names {quoted(typed)}, but {place} has only {listed(classes, 20)}.")
        named[label] = weight
    return named


def with_named_columns(parameters: dict[str, Any], file: "TableFile") -> dict[str, Any]:
    """A typed position counts the file's columns, the target and ignored ones included."""
    from separatrix.tables.names import gathered_names, position_of
    from separatrix.tables.vectors import spread_names

    if not (families := parameters.get("columns")):
        return parameters
    vectors = file.origin.vectors
    layout = gathered_names(file.origin.layout, vectors)
    by_column = {
        name: family
        for key, family in families.items()
        for name in spread_names(
            [key if key in file.names else layout[position_of(key, layout, file.origin.name)]], vectors
        )
    }
    for name in by_column:
        if name == file.origin.target or name not in file.names:
            raise ValueError(f"--family names {quoted(name)}, which is the target or is ignored; name another column.")
    return parameters | {"columns": by_column}
