"""``separatrix predict``."""

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from separatrix._wording import counted
from separatrix.cli.cluster import Scheduler, on_cluster, passes_over
from separatrix.cli.console import note
from separatrix.cli.data import ModelFile, load_model, open_for
from separatrix.cli.device import Device, DeviceFlag, moved
from separatrix.cli.estimators import Task, task_of
from separatrix.cli.flags import with_groups
from separatrix.cli.output import output_file, standard_output
from separatrix.cli.progress import announcing_compilation
from separatrix.cli.reading import Data, Reading

if TYPE_CHECKING:
    from separatrix.tables.table import Table

OTHER_FORMATS = {".arff", ".bz2", ".gz", ".json", ".jsonl", ".ods", ".parquet", ".xls", ".xlsx", ".xz", ".zip", ".zst"}


@with_groups
def predict(
    model: ModelFile,
    data: Data,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="CSV", help="- is standard output.")] = Path("-"),
    proba: Annotated[bool, typer.Option("--proba", help="Add the probability of each class.")] = False,
    scheduler: Scheduler = None,
    device: DeviceFlag = Device.cpu,
    *,
    reading: Reading,
) -> None:
    """Write a CSV with the prediction for each row."""
    from separatrix.views.predictions import SCORED_HEADER, csv_header, csv_rows

    if output.suffix.lower() in OTHER_FORMATS:
        raise ValueError(f"predict writes plain CSV, not {output.suffix}; use -o {output.with_suffix('.csv')}.")
    to_file = output != Path("-")
    with contextlib.ExitStack() as stack:
        stream = stack.enter_context(output_file(output, [model, data]) if to_file else standard_output())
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
        fitted, file = stack.enter_context(open_for(fitted, data, reading))
        scored = task is Task.novelty

        def lines(batch: "Table") -> bytes:
            numbers = fitted.predict_proba(batch) if proba else None
            rows = csv_rows(fitted.predict(batch), fitted.decision_function(batch)[:, None] if scored else numbers)
            return rows.encode()

        # Held back until the columns are known to suit.
        header = (SCORED_HEADER if scored else csv_header(fitted.classes_ if proba else None)).encode()
        predictions = passes_over(file, lambda: "Predicting", shows_progress=not stream.isatty()).each(lines)
        for rows in stack.enter_context(contextlib.closing(predictions)):
            stream.write(header + rows)
            header = b""
    if to_file:
        note(f"wrote {counted(file.rows, 'prediction')} to {output}.")
