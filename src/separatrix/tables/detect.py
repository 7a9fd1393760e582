"""Which format a file has, by its content first and its name second."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from separatrix.tables.delimited import QuoteError, delimited_grid
from separatrix.tables.grid import Grid
from separatrix.tables.json_rows import json_grid
from separatrix.tables.options import ReadOptions
from separatrix.tables.records import arff_grid, parquet_grid
from separatrix.tables.source import Source
from separatrix.tables.workbook import workbook_grid

Result = TypeVar("Result")

_GRIDS = {"excel": workbook_grid, "parquet": parquet_grid, "jsonl": json_grid, "arff": arff_grid}
_MAGIC = {b"PAR1\x15": "parquet", b"PK\3\4": "excel", b"\xd0\xcf\x11\xe0": "excel"}
_OTHER_BINARY = (b"%PDF", b"\x89PNG", b"\xff\xd8\xff", b"\x7fELF", b"\x93NUMPY", b"SQLite format", b"GIF8", b"ARROW1")
_SUFFIXES = {".jsonl": "jsonl", ".ndjson": "jsonl", ".arff": "arff", ".libsvm": "libsvm", ".svmlight": "libsvm"}
_LIBSVM_LINE = re.compile(r"(?:[^\s:;]+\s+|\d+(?:, \d+)+\s+)?(?:qid:\d+\s+)?\d+:[^\s,;:]+(?:\s|$)")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1e\ue000-\uf8ff]")


def format_of(source: Source, options: ReadOptions) -> str:
    if not source.head.strip():
        raise ValueError(f"{source.name} is empty; check that it was saved in full.")
    name = options.format or next((name for magic, name in _MAGIC.items() if source.head.startswith(magic)), None)
    if name in _MAGIC.values():
        return str(name)
    if name is None and source.head.startswith(_OTHER_BINARY):
        raise source.not_text()
    head = source.first_lines(options.skip or 0, whole_lines=False)  # JSON may be one long line.
    stated = name or ("csv" if options.delimiter else None)
    # Whoever states the format vouches for odd characters, but not for the NULs of unmarked UTF-16.
    if head.count("\0") > 2 + len(head) / 5 or (not stated and len(_CONTROL.findall(head)) > 2 + len(head) / 50):
        raise source.not_text()
    return stated or _text_format(head, source.suffix, options)


def _text_format(head: str, suffix: str, options: ReadOptions) -> str:
    lines = [line for line in map(str.strip, head.split("\n")[:200]) if line and line[0] not in "#%"]
    first = lines[0].lower() if lines else ""
    if first.startswith(("@relation", "@attribute")):
        return "arff"
    if re.match(r'\{\s*("|$)|\[\s*(\{|$)', first) or (suffix == ".json" and first.startswith(("[", "{"))):
        return "jsonl"
    if suffix in _SUFFIXES:
        return _SUFFIXES[suffix]
    if options.like is not None and options.like.sparse_width is not None and "," not in first:
        return "libsvm"
    not_bare_labels = [line for line in lines if not re.fullmatch(r"[-+\d.eE]+\s*(#.*)?", line)]
    pairs = sum(_LIBSVM_LINE.match(line) is not None for line in not_bare_labels)
    tabular = suffix in (".csv", ".tsv") and pairs < len(not_bare_labels)
    return "libsvm" if pairs and 2 * pairs >= len(not_bare_labels) and not tabular else "csv"


def grid_of(source: Source, name: str, options: ReadOptions) -> Grid:
    return _GRIDS.get(name, delimited_grid)(source, options)


def with_grid(
    source: Source, name: str, options: ReadOptions, read_all: Callable[[Grid, ReadOptions], Result]
) -> Result:
    """``read_all`` of the file's cells, and of the options that give them.

    Only a whole file shows whether its quote marks are quoting or just text.
    """
    if options.sheet is not None and name != "excel":
        raise ValueError(f"{source.name} is not a workbook, so it has no sheets; leave out --sheet.")
    notes = list(source.notes)
    try:
        return read_all(grid_of(source, name, options), options)
    except QuoteError as error:
        # A file that quotes its first row has a real fault, which reading on would hide.
        first_line = source.first_lines(options.skip or 0).partition("\n")[0]
        if options.quote is not None or ('"' in first_line and "\t" not in first_line):
            raise
        source.notes[:] = [*notes, f"The quote marks in {source.name} do not pair up, so they were kept as text."]
        options = replace(options, quote="none")
        try:
            return read_all(delimited_grid(source, options), options)
        except ValueError:
            raise error from None
    except ValueError as error:
        if name == "excel" and source.notes:  # The table may be on another sheet.
            raise ValueError(f"{error}\n{source.notes[0]}") from error
        raise
