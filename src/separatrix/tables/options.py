"""What a user can say about a file, and how large a file's parts may be."""

import codecs
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, Self

from separatrix._wording import listed, quoted
from separatrix.tables.column import KINDS, Kind
from separatrix.tables.names import Key
from separatrix.tables.words import MISSING

if TYPE_CHECKING:
    from separatrix.tables.schema import Schema

MAX_COLUMNS = 100_000
MAX_CELL_BYTES = 4 * 2**20
MAX_LINE_BYTES = 16 * 2**20
MAX_WORKBOOK_BYTES = 2 * 2**30  # Unpacked; a workbook is read whole.
MAX_LIBSVM_INDEX = 100_000_000

FORMATS = ("csv", "tsv", "excel", "parquet", "jsonl", "arff", "libsvm")
DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}


@dataclass(frozen=True)
class ReadOptions:
    """Each is a keyword of ``read_table`` and a flag of the commands. None leaves the choice to the file."""

    format: str | None = None
    sheet: Key | None = None
    encoding: str | None = None
    delimiter: str | None = None
    quote: str | None = None
    header: bool | None = None
    skip: int | None = None
    decimal: str | None = None
    date_order: str | None = None
    missing: Sequence[str] = ()
    keep: Sequence[str] = ()
    kinds: Mapping[Key, Kind] = field(default_factory=dict)
    ignore: Sequence[Key] = ()
    target: Key | None = None
    like: "Schema | None" = None
    skip_bad_rows: bool = False
    verbatim: bool = field(default=False, repr=False)  # Not public: whether batches have their ``cells``.

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        known = [option.name for option in fields(cls)]
        for name in given.keys() - known:
            raise ValueError(f"{name!r} is not a reading option; the options are {', '.join(known[:-1])}.")
        options = {name: value for name, value in given.items() if value is not None}
        for name in ("missing", "keep", "ignore"):
            if isinstance(options.get(name), str | numbers.Number):
                options[name] = (options[name],)
        if options.get("format") == "json":
            options["format"] = "jsonl"
        if "delimiter" in options:
            options["delimiter"] = DELIMITER_NAMES.get(options["delimiter"], options["delimiter"])
        return cls(**options)

    def __post_init__(self) -> None:
        _choose("--input-format", self.format, FORMATS)
        _choose("--quote", self.quote, ('"', "'", "none"))
        _choose("--decimal", self.decimal, (".", ","))
        _choose("--date-order", self.date_order, ("dmy", "mdy"))
        _choose("--header", self.header, (True, False))
        for kind in self.kinds.values():
            _choose("--kind", kind, KINDS)
        mark = self.delimiter
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '\r\n"\0'):
            raise ValueError(f"--delimiter {quoted(mark)} is not valid; give one ASCII character, 'tab' or 'space'.")
        if self.skip is not None and (not isinstance(self.skip, int) or self.skip < 0):
            raise ValueError(f"--skip {self.skip!r} is not valid; give the number of lines above the table.")
        if self.encoding is not None:
            try:
                "".encode(codecs.lookup(self.encoding).name)
            except LookupError:
                raise ValueError(f"--encoding {quoted(self.encoding)} is unknown; try utf-8 or cp1252.") from None

    @property
    def missing_words(self) -> frozenset[str]:
        added, kept = ({str(word).strip().lower() for word in words} for words in (self.missing, self.keep))
        return (MISSING | added) - (kept - {""})


def _choose(flag: str, value: object, choices: Sequence[object]) -> None:
    if value is not None and value not in choices:
        raise ValueError(f"{flag} {quoted(value)} is not valid; choose from {listed(choices)}.")
