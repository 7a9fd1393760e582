"""``separatrix predict``."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, BinaryIO

import typer

from separatrix._wording import counted
from separatrix.cli.cluster import Scheduler, on_cluster, passes_over
from separatrix.cli.console import note
from separatrix.cli.data import ModelFile, load_model, open_for
from separatrix.cli.device import Device, DeviceFlag, moved
from separatrix.cli.estimators import Task, task_of
from separatrix.cli.flags import Texts, with_groups
from separatrix.cli.output import output_file, standard_output
from separatrix.cli.progress import announcing_compilation
from separatrix.cli.reading import Data, Reading

if TYPE_CHECKING:
    from separatrix.tables.reader import TableFile
    from separatrix.tables.table import Table

OTHER_FORMATS = {".arff", ".bz2", ".gz", ".json", ".jsonl", ".ods", ".xls", ".xz", ".zip", ".zst"}


@with_groups
def predict(
    model: ModelFile,
    data: Data,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="OUT", help="A .csv, .xlsx or .parquet file; - is standard output."),
    ] = Path("-"),
    proba: Annotated[bool, typer.Option("--proba", help="Add the probability of each class.")] = False,
    copied: Annotated[
        Texts, typer.Option("--with", metavar="COL,COL", help="Copy these columns through, as they were typed.")
    ] = None,
    copies_all: Annotated[bool, typer.Option("--with-all", help="Copy every column through.")] = False,
    scheduler: Scheduler = None,
    device: DeviceFlag = Device.cpu,
    *,
    reading: Reading,
) -> None:
    """Write the prediction for each row, as CSV, Excel or Parquet."""
    suffix, to_file = output.suffix.lower(), output != Path("-")
    if suffix in OTHER_FORMATS:
        raise ValueError(f"predict writes .csv, .xlsx or .parquet, not {suffix}; use -o {output.with_suffix('.csv')}.")
    if copied and copies_all:
        raise ValueError("--with-all copies every column, so --with adds nothing; give only one of them.")
    with contextlib.ExitStack() as stack:
        stream = stack.enter_context(output_file(output, [model, *data]) if to_file else standard_output())
        fitted = moved(load_model(model), device, scheduler)
        task = task_of(fitted)
        if proba and task is not Task.classification:
            raise ValueError(
                f"{model} was fitted for {task}, which has no classes to give probabilities; drop --proba."
            )
        if proba and not hasattr(fitted, "predict_proba"):
            raise ValueError(f"{model} was fitted without probabilities; fit it again with --probability.")
        stack.enter_context(on_cluster(scheduler))
        stack.enter_context(announcing_compilation())
        fitted, file = stack.enter_context(
            open_for(fitted, data, reading, needs_labels=False, verbatim=bool(copied or copies_all))
        )
        columns, scored = _copied_columns(copied, copies_all, file), task is Task.novelty
        added = [f"proba_{label}" for label in fitted.classes_.tolist()] if proba else ["score"] * scored
        names = _names(list(columns.values()), ["prediction", *added])
        render, write = stack.enter_context(_format(suffix, names, file, stream))

        def rows(batch: "Table") -> Any:
            numbers = fitted.predict_proba(batch) if proba else None
            numbers = fitted.decision_function(batch)[:, None] if scored else numbers
            return render(fitted.predict(batch), numbers, [batch.cells[at] for at in columns])

        passes = passes_over(file, lambda: "Predicting", shows_progress=not stream.isatty())
        for each in stack.enter_context(contextlib.closing(passes.each(rows))):
            write(each)
    if to_file:
        note(f"wrote {counted(file.rows, 'prediction')} to {output}.")


def _copied_columns(typed: list[str] | None, is_all: bool, file: "TableFile") -> dict[int, str]:
    """Their names, by their positions among all the file's columns."""
    from separatrix.tables.names import gathered_names, positions_of

    origin, layout = file.origin, gathered_names(file.origin.layout, file.origin.vectors)
    if (typed or is_all) and origin.base is not None:
        raise ValueError(f"{origin.name} holds LIBSVM data, which have no columns to copy; drop --with.")
    positions = range(len(layout)) if is_all else positions_of(typed or (), layout, origin.name, named=origin.named)
    return {at: layout[at] for at in positions}


def _names(copied: list[str], own: list[str]) -> list[str]:
    """A copied column gives way to one of ours that has its name."""
    taken, names = {*copied, *own}, []
    for name in copied:
        if name in own:
            while name in taken:
                name += "_input"
            taken.add(name)
        names.append(name)
    return names + own


@contextlib.contextmanager
def _format(
    suffix: str, names: list[str], file: "TableFile", stream: BinaryIO
) -> Iterator[tuple[Callable[..., Any], Callable[[Any], object]]]:
    """Yield what renders a batch, which a cluster's workers may do, and what writes the result here."""
    from separatrix.views import spreadsheets
    from separatrix.views.predictions import csv_header, csv_rows

    if suffix == ".xlsx" and file.rows > spreadsheets.MAX_SHEET_ROWS:
        raise ValueError(
            f"{file.origin.name} has {file.rows:,} rows, but a sheet holds {spreadsheets.MAX_SHEET_ROWS:,}; "
            + spreadsheets.OTHER_WAY
        )
    if suffix in (".xlsx", ".parquet"):
        with (spreadsheets.workbook_writer if suffix == ".xlsx" else spreadsheets.parquet_writer)(stream) as write:
            yield functools.partial(spreadsheets.arrow_rows, names), write
        return
    waiting = [csv_header(names)]  # Held back until the columns are known to suit.
    yield csv_rows, lambda rows: stream.write(((waiting.pop() if waiting else "") + rows).encode())
