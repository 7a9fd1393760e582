"""``separatrix libsvm scale``."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING

from separatrix._wording import listed
from separatrix.cli.console import note
from separatrix.cli.libsvm.flags import FILE, NUMBER, Command, Flag, Usage
from separatrix.cli.output import output_file, standard_output

if TYPE_CHECKING:
    from separatrix.formats.libsvm.scaling import Ranges, Survey

USAGE = Usage(
    "scale",
    "DATA",
    "Stands in for svm-scale. It maps each feature's range onto one interval, and prints the rows.",
    {
        "-l": Flag("LOWER", "Where each feature's least value goes", NUMBER, -1.0),
        "-u": Flag("UPPER", "Where its greatest value goes", NUMBER, 1.0),
        "-y": Flag("LOWER UPPER", "Scale the labels too, onto this interval"),
        "-s": Flag("FILE", "Save the ranges", FILE),
        "-r": Flag("FILE", "Use saved ranges and intervals", FILE),
    },
)


def run(command: Command) -> None:
    values, (data,) = command.values, command.files
    for flags, (lower, upper) in (("-l and -u", (values["-l"], values["-u"])), ("-y", values["-y"] or (0, 1))):
        if lower >= upper:
            raise ValueError(f"The interval of {flags} runs from {lower:g} to {upper:g}; the lower end must be below.")
    if values["-s"] is not None and values["-r"] is not None:
        raise ValueError("-s and -r cannot be combined: save the ranges of the training data, then use them with -r.")

    from separatrix.formats.libsvm.data import DataFile
    from separatrix.formats.libsvm.scaling import read_ranges, survey
    from separatrix.formats.libsvm.text import opened, sparse_lines

    saved, written = None if values["-r"] is None else read_ranges(values["-r"]), 0
    with opened(data) as source, standard_output() as stream:
        file = DataFile(source)
        found = survey(block for _, block in file.blocks())  # Faults of the file surface here, before any output.
        ranges = _ranges(command, found, saved)
        if values["-s"] is not None:
            with output_file(Path(values["-s"]), [data]) as range_file:
                range_file.write(ranges.text().encode())
        for _, block in file.blocks():
            for scaled in ranges.apply(block):
                stream.write(sparse_lines(scaled.labels[:, None], scaled.rows, "%g").encode())
                written += scaled.rows.nnz
    if written > found.entries:
        note(f"scaling turned {found.entries:,} entries into {written:,}. With no negative values, -l 0 keeps zeros.")


def _ranges(command: Command, found: "Survey", saved: "Ranges | None") -> "Ranges":
    import numpy as np

    from separatrix.formats.libsvm.scaling import Ranges

    values = command.values
    ranges = saved or Ranges.of((values["-l"], values["-u"]), found.indices, found.least, found.most)
    if ranges.labels is None and values["-y"]:
        ranges = dataclasses.replace(ranges, labels=(values["-y"], found.labels))
    if saved and (unseen := np.setdiff1d(found.indices[found.least != found.most], saved.indices)).size:
        note(f"{values['-r']} has no range for these indices, so they are left out: {listed(unseen.tolist())}.")
    ranges.require_finite(found)
    return ranges
