"""JSON objects as rows: one on each line, one after another, or in an array.

Arrow's reader takes only the first of these, and refuses a key whose type changes, as from 1 to "n/a". So ``json``
decodes one object at a time.
"""

import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

from separatrix._wording import quoted
from separatrix.tables.grid import Grid, require_few_columns
from separatrix.tables.names import folded
from separatrix.tables.options import MAX_LINE_BYTES, ReadOptions
from separatrix.tables.records import BLOCK_BYTES, in_blocks
from separatrix.tables.source import Source

_BETWEEN = re.compile(r"[\s,]*")
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)  # Numbers keep their spelling.
_WAY_OUT = "write one object for each row, in an array or a line each, as pandas does with orient='records'"


def json_grid(source: Source, options: ReadOptions) -> Grid:
    def records() -> Iterator[dict[str, str]]:
        objects = _objects(source, options.skip or 0)
        first = list(itertools.islice(objects, 2))
        rows = _rows_within(first[0], source, options) if len(first) == 1 else itertools.chain(first, objects)
        return (dict(_flattened(row, "")) for row in rows)

    keys: dict[str, str] = {}
    try:
        for record in records():
            if not record.keys() <= keys.keys():
                keys |= record
                require_few_columns(len(keys), source.name)
    except RecursionError as error:
        raise ValueError(f"{source.name} nests its objects too deeply; {_WAY_OUT}.") from error
    names = list(keys)
    return Grid(names, len(names), lambda: in_blocks([row.get(name, "") for name in names] for row in records()), ".")


def _objects(source: Source, skip: int) -> Iterator[dict[str, Any]]:
    blocks = (block for _, block in source.blocks(BLOCK_BYTES, skip, whole_lines=False))
    text, at, line, is_in_array = "", 0, skip + 1, False

    def read_more() -> bool:
        nonlocal text, at, line
        more = next(blocks, "")
        text, at, line = text[at:] + more, 0, line + text.count("\n", 0, at)
        return bool(more)

    def fault(problem: str) -> ValueError:
        number = line + text.count("\n", 0, at)
        return ValueError(f"{source.name}, line {number} is not a JSON object ({problem}); {_WAY_OUT}.")

    while (at := _BETWEEN.match(text, at).end()) < len(text) or read_more():  # type: ignore[union-attr]
        if text[at] == "{":
            try:
                found, end = _DECODER.raw_decode(text, at)
                if text.find("\\u", at, end) >= 0:  # Half of an escaped surrogate pair is not text.
                    json.dumps(found, ensure_ascii=False).encode()
            except json.JSONDecodeError as error:
                if len(text) - at > MAX_LINE_BYTES:
                    raise fault(f"{error.msg}, or it is over the limit of {MAX_LINE_BYTES // 2**20} MiB") from error
                if not read_more():
                    raise fault(error.msg) from error
            except UnicodeError as error:
                raise fault("it escapes half of a character") from error
            else:
                yield found
                at = end
        elif text[at] == ("]" if is_in_array else "["):
            at, is_in_array = at + 1, not is_in_array
        elif not _BETWEEN.fullmatch(text[at]):
            raise fault("it is an array or a single value")
    if is_in_array:
        raise ValueError(f"{source.name} is cut short: its array never closes. Fetch or save it again.")


def _rows_within(whole: dict[str, Any], source: Source, options: ReadOptions) -> list[dict[str, Any]]:
    """A file's only object is one row, or wraps them all, as in {"count": 2, "data": [{...}, {...}]}."""
    needed = set(map(folded, options.like.needed if options.like else ()))
    if needed.intersection(folded(name) for name, _ in _flattened(whole, "")):
        return [whole]
    arrays = [key for key, value in whole.items() if isinstance(value, list) and {*map(type, value)} == {dict}]
    if len(arrays) == 1:
        source.note(f"Read the rows under {quoted(arrays[0])} in {source.name}.")
        return list(whole[arrays[0]])
    if source.suffix == ".json" and len(whole) > 1 and all(isinstance(value, list | dict) for value in whole.values()):
        raise ValueError(f"{source.name} is one JSON object, not a list of rows; {_WAY_OUT}.")
    return [whole]


def _flattened(record: dict[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, str):
            yield prefix + key, value
        elif isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, "" if value is None else json.dumps(value, ensure_ascii=False)
