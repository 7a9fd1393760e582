"""Open the files that commands read."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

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
    from separatrix.tables.reader import TableFile

    with progress_bar("Reading") as progress:
        file = TableFile(data, progress=progress, **reading.options(), **options)
    with file:
        for remark in file.origin.notes:
            note(remark)
        yield file


def load_model(path: Path) -> "TableModel":
    from separatrix.formats import load

    model = load(path)

    from separatrix.models import TableModel

    if not isinstance(model, TableModel):
        raise ValueError(
            f"{path} holds a bare {type(model).__name__}, which does not know a table's columns. "
            "Fit and save TableModel(estimator) instead, or use this one from Python with separatrix.load."
        )
    return model
