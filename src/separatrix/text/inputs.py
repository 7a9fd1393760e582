"""One text for each row, from a list of strings or from a table's text columns."""

from dataclasses import replace
from typing import Any

from separatrix._wording import quoted
from separatrix.tables.convert import as_table
from separatrix.tables.documents import as_strings
from separatrix.tables.names import default_names
from separatrix.tables.schema import Schema
from separatrix.tables.table import Table


def training_texts(X: Any) -> tuple[Schema, list[str]]:
    """Also the columns, of which only those that gave the texts are needed later."""
    if (texts := _plain(X)) is not None:
        if not texts:
            raise ValueError("X has no rows to learn from.")
        return Schema(default_names(1), ("text",), default_names(1), named=False), texts
    table = as_table(X)
    chosen = [column.name for column in table.columns if column.kind == "text"]
    strings = [c.name for c in table.columns if c.kind == "category" and all(isinstance(s, str) for s in c.levels)]
    if not chosen and len(strings) != 1:
        example = quoted(f"{strings[0]}=text" if strings else "COLUMN=text")
        raise ValueError(
            f"{table.where()} has no column of text. Give the texts alone, or mark their column with --kind {example}; "
            "for numbers and categories, choose another model."
        )
    schema = replace(Schema.of(table), unused=frozenset(table.names) - set(chosen or strings))
    return schema, _joined(table, schema)


def later_texts(X: Any, schema: Schema) -> list[str]:
    texts = _plain(X)
    return _joined(schema.match(X), schema) if texts is None else texts


def _plain(X: Any) -> list[str] | None:
    if isinstance(X, str):
        raise ValueError(f"X is the single string {quoted(X)}; give a list of texts, as in [text].")
    if (cells := as_strings(X)) is not None:
        return [cell or "" for cell in cells]
    if isinstance(X, list | tuple) or len(getattr(X, "shape", ())) == 1:
        cells = list(X)
        if not any(isinstance(cell, dict | list | tuple) or getattr(cell, "ndim", 0) for cell in cells):
            row = next(row for row, cell in enumerate(cells) if as_strings([cell]) is None)
            raise ValueError(f"X, row {row + 1} holds {quoted(cells[row])}, which is no string; give a text a row.")
    return None


def _joined(table: Table, schema: Schema) -> list[str]:
    columns = (table.column(name).to_numpy().tolist() for name in schema.needed)
    return ["\n".join([str(cell) for cell in cells if cell is not None]) for cells in zip(*columns, strict=True)]
