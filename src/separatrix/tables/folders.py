"""The files that a folder or a pattern stands for."""

import glob
import os
import re
import stat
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


def all_files_named(sources: list[Any]) -> list[str]:
    """The files of several names, folders or patterns, in the order given."""
    if not sources or not all(isinstance(each, str | os.PathLike) and each != "-" for each in sources):
        raise ValueError("Several files must each be named by a path; standard input or an open file is read alone.")
    files = [file for each in sources for file in files_named(each) or [os.path.expanduser(each)]]
    seen: set[tuple[int, int]] = set()
    for file in files if sources[1:] else ():
        if not stat.S_ISREG((status := os.stat(file)).st_mode):
            raise ValueError(f"{file} is a pipe or a device, which can be read only alone; save it as a file.")
        if (identity := (status.st_dev, status.st_ino)) in seen:
            raise ValueError(f"{file} is named twice, so its rows would count twice; name it once.")
        seen.add(identity)
    return files


def _without_markers(paths: list[str]) -> set[str]:
    return {path for path in paths if not os.path.basename(path).startswith(_NOT_DATA)}


def _natural_order(path: str) -> tuple[list[Any], str]:
    pieces = re.split(r"([0-9]+)", path)
    return [int(piece) if at % 2 else piece for at, piece in enumerate(pieces)], path
