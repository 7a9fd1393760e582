"""The files that a folder or a pattern stands for."""

import glob
import os
import re
from typing import Any

# Markers such as _SUCCESS, checksums, drafts, and the locks that Excel puts beside an open workbook.
_NOT_DATA = (".", "_", "~$")


def files_named(source: Any) -> list[str] | None:
    """In the order of their names, in which 2 comes before 10. None if ``source`` is one file or a stream."""
    if not isinstance(source, str | os.PathLike) or source == "-":
        return None
    given = os.fspath(source)
    path = os.path.expanduser(given)
    if os.path.isdir(path):
        found = [os.path.join(path, name) for name in os.listdir(path)]
        inner = [name for name in _without_markers(found) if os.path.isdir(name)]
        if inner:  # Leaving them out would lose rows without a word.
            raise ValueError(
                f"{given} holds the folder {min(inner)}. Say which files to read with a pattern in quotes, such as "
                f"'{os.path.join(given, '*.csv')}' or, for every level, '{os.path.join(given, '**', '*.csv')}'."
            )
        lack = f"The folder {given} holds no data files; give a file, or a folder of them."
    elif os.path.lexists(path) or not re.search(r"[*?]|\[.+\]", path):
        return None
    else:
        found, lack = glob.glob(path, recursive=True), f"No file matches {given}; check the folder and the pattern."
    files = sorted(filter(lambda name: not os.path.isdir(name), _without_markers(found)), key=_natural_order)
    if not files:
        raise ValueError(lack)
    return files


def _without_markers(paths: list[str]) -> set[str]:
    return {path for path in paths if not os.path.basename(path).startswith(_NOT_DATA)}


def _natural_order(path: str) -> tuple[list[Any], str]:
    pieces = re.split(r"([0-9]+)", path)
    return [int(piece) if at % 2 else piece for at, piece in enumerate(pieces)], path
