"""Open the files that commands read."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from separatrix._cluster.connection import active_client
from separatrix.cli.console import note
from separatrix.cli.progress import progress_bar
from separatrix.cli.reading import Reading

if TYPE_CHECKING:
    from separatrix.models import TableModel
    from separatrix.tables.reader import TableFile

ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A file written by fit -o.")]


@contextlib.contextmanager
def open_data(data: str, reading: Reading, **options: Any) -> Iterator["TableFile"]:
    """Survey ``data`` and pass on the reader's notes. Faults of the file surface here, before any output."""
    from separatrix.tables.reader import open_table

    with progress_bar("Reading") as progress:
        file = open_table(data, progress, on=active_client(), **reading.options(), **options)
    with file:
        for remark in file.origin.notes:
            note(remark)
        yield file


def load_model(path: Path) -> "TableModel":
    from separatrix.formats import load

    model = load(path)
    if not hasattr(model, "predict"):
        raise ValueError(f"{path} holds only {type(model).__name__}, not a fitted model; make one with fit -o.")

    from separatrix.models.bare import as_table_model
    from separatrix.models.table_model import TableModel

    return model if isinstance(model, TableModel) else as_table_model(model)


@contextlib.contextmanager
def open_for(
    model: "TableModel", data: str, reading: Reading, target: str | None = None
) -> Iterator[tuple["TableModel", "TableFile"]]:
    """Open ``data`` as the model's training data were read. The model comes back ready for it."""
    from separatrix.models.bare import is_bare, suited_to

    bare = is_bare(model)
    # Without names to go by, only the file itself can say which of its columns are the features.
    like = None if bare and not model.schema_.named else model.schema_
    with open_data(data, reading, like=like, target=target) as file:
        yield suited_to(model, file.origin) if bare else model, file
