"""Open the files that commands read."""

import contextlib
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from separatrix._cluster.connection import active_client
from separatrix._wording import quoted
from separatrix.cli.console import note
from separatrix.cli.progress import progress_bar
from separatrix.cli.reading import Reading

if TYPE_CHECKING:
    from separatrix.models import TableModel
    from separatrix.tables.reader import TableFile

ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A file written by fit -o.")]


@contextlib.contextmanager
def open_data(data: str | list[str], reading: Reading, **options: Any) -> Iterator["TableFile"]:
    """Survey ``data`` and pass on the reader's notes. Faults of the file surface here, before any output."""
    from separatrix.tables.reader import open_table

    with progress_bar("Reading") as progress:
        file = open_table(data, progress, on=active_client(), **reading.options(), **options)
    with file:
        _check_keep(reading, file)
        for remark in file.origin.notes:
            note(remark)
        yield file


def _check_keep(reading: Reading, file: "TableFile") -> None:
    """The flag sounds as if it kept a column."""
    from separatrix.tables.names import folded
    from separatrix.tables.words import GAPS, MISSING

    columns, spellings = (
        set(map(folded, file.origin.layout)),
        MISSING | GAPS | set(map(str.lower, reading.missing or ())),
    )
    for word in reading.keep or ():
        if word.strip().lower() not in spellings and (
            folded(word) in columns or columns >= {*map(folded, word.split(","))}
        ):
            raise ValueError(
                f"--keep takes a spelling such as NA that is a real value, but {quoted(word)} names a column. "
                f"To copy it into the predictions, use predict --with {shlex.quote(word)}."
            )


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
    model: "TableModel", data: list[str], reading: Reading, target: str | None = None, **options: Any
) -> Iterator[tuple["TableModel", "TableFile"]]:
    """Open ``data`` as the model's training data were read. The model comes back ready for it."""
    from separatrix.models.bare import is_bare, suited_to

    bare = is_bare(model)
    # Without names to go by, only the file itself can say which of its columns are the features.
    like = None if bare and not model.schema_.named else model.schema_
    with open_data(data, reading, like=like, target=target, **options) as file:
        yield suited_to(model, file.origin) if bare else model, file
