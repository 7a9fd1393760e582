"""Formats that name their own columns: Parquet and ARFF."""

import re
from collections.abc import Iterator

from separatrix._wording import quoted
from separatrix.tables.column import Kind
from separatrix.tables.grid import BLOCK_CELLS, Block, Grid, Row, no_rows, note_weights
from separatrix.tables.options import ReadOptions
from separatrix.tables.source import Source

BLOCK_BYTES = 2**21


def _lines(source: Source, skip: int) -> Iterator[tuple[int, str]]:
    for first, block in source.blocks(BLOCK_BYTES, skip):
        for number, line in enumerate(block.split("\n"), start=first):
            if line := line.strip():
                yield number, line


def in_blocks(rows: Iterator[Row]) -> Iterator[Block]:
    block: list[Row] = []
    size = 0
    for row in rows:
        block.append(row)
        size += sum(map(len, row)) + 64 * len(row)  # A Python string's overhead.
        if size > 32 * BLOCK_BYTES:
            yield block
            block, size = [], 0
    if block:
        yield block


def parquet_grid(source: Source, options: ReadOptions) -> Grid:
    import pyarrow as pa
    from pyarrow import parquet

    path = source.unpacked_path()

    def damaged(error: Exception) -> ValueError:
        return ValueError(f"{source.name} cannot be read as Parquet ({str(error).strip()}); write it again.")

    try:
        names = [name for name in parquet.read_schema(path).names if not name.startswith("__index_level_")]
    except (pa.ArrowException, OSError) as error:
        raise damaged(error) from error

    def blocks() -> Iterator[Block]:
        done = 0
        try:
            with parquet.ParquetFile(path) as file:
                for batch in file.iter_batches(max(1024, BLOCK_CELLS // max(len(names), 16)), columns=names):
                    done += len(batch)
                    source.fraction = done / file.metadata.num_rows
                    yield pa.Table.from_batches([batch])
        except (pa.ArrowException, OSError) as error:
            raise damaged(error) from error

    return Grid(names, len(names), blocks, decimal=".")


_QUOTED = r"'(?:[^'\\]|\\.)*+'" + r'|"(?:[^"\\]|\\.)*+"'
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_ARFF_CELL = re.compile(rf"\s*+((?:\d+\s+)?(?:{_QUOTED})|[^,]*+)\s*+(?:,|$|(?=%))")
_WEIGHT = re.compile(r"(?<=[,}\s])\{\s*([^\s{},]+)\s*\}\s*(?:%.*)?$")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


def arff_grid(source: Source, options: ReadOptions) -> Grid:
    names: list[str] = []
    kinds: dict[str, Kind] = {}
    omitted: list[str] = []  # What a sparse row means by leaving a cell out.
    for number, line in _lines(source, options.skip or 0):
        if line.lower().startswith("@data"):
            break
        if line.startswith("%") or line.lower().startswith("@relation"):
            continue
        attribute = _ATTRIBUTE.match(line)
        if attribute is None or not attribute[2].lower().startswith(
            ("{", "numeric", "real", "integer", "string", "date")
        ):
            raise ValueError(
                f"{source.name}, line {number}: {quoted(line)} is not a numeric, nominal, string or date attribute; "
                "correct it, or save the table as CSV."
            )
        name, declared = _unquoted(attribute[1]), attribute[2].lower()
        names.append(name)
        if declared.startswith("{"):
            kinds[name] = "category"
            omitted.append(_unquoted(_arff_cells(attribute[2][1:].rpartition("}")[0])[0]))
        elif declared.startswith(("string", "date")):
            omitted.append("")
        else:
            kinds[name] = "number"
            omitted.append("0")
    else:
        raise no_rows(source.name)

    def rows() -> Iterator[Row]:
        for line_number, line in _lines(source, number):
            if not line.startswith("%"):
                weight = ""
                if "{" in line and (ending := _WEIGHT.search(line)):
                    line, weight = line[: ending.start()].rstrip().removesuffix(",").rstrip(), ending[1]
                    note_weights(source)
                row = _arff_row(line, omitted)
                if row is None:
                    raise ValueError(
                        f"{source.name}, line {line_number} does not fit the {len(names)} declared attributes; "
                        "mend the row, quoting any cell that holds a comma."
                    )
                yield [*row, weight]

    target = names[-1] if names else None
    return Grid(names, len(names), lambda: in_blocks(rows()), ".", kinds, target, weights=len(names))


def _arff_row(line: str, omitted: list[str]) -> Row | None:
    if not line.startswith("{"):
        cells = _arff_cells(line.removesuffix(","))
        return list(map(_unquoted, cells)) if len(cells) == len(omitted) else None
    row = list(omitted)
    for cell in filter(None, _arff_cells(line[1:].removesuffix("}"))):
        index, *value = cell.split(None, 1)
        if not (line.endswith("}") and value and index.isdecimal() and int(index) < len(row)):
            return None
        row[int(index)] = _unquoted(value[0])
    return row


def _arff_cells(text: str) -> list[str]:
    if "'" not in text and '"' not in text:
        return [cell.strip() for cell in text.split(",")]
    return [match[1].strip() for match in _ARFF_CELL.finditer(text) if match[0]]


def _unquoted(cell: str) -> str:
    if len(cell) < 2 or cell[0] not in "'\"" or cell[-1] != cell[0]:
        return cell
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), cell[1:-1])
