"""The flags that say how to read a data file, declared once for every command."""

import dataclasses
from typing import Annotated, Any

import typer

from separatrix.cli.flags import Text, Texts, assignments, given, panel

Data = Annotated[
    list[str],
    typer.Argument(
        metavar="DATA", help="Tables or LIBSVM files, a folder or 'pattern' of them, or - for standard input."
    ),
]

_flag = panel("Reading the file (detected unless given)")


@dataclasses.dataclass(frozen=True)
class Reading:
    """Each field is a flag, and an option of ``read_table``. None leaves the choice to the reader."""

    ignore: Annotated[Texts, _flag("--ignore", "COL", "Leave a column out. Repeatable.")] = None
    kinds: Annotated[
        Texts, _flag("--kind", "COL=KIND", "number, date, boolean, category or text. COL may be q*. Repeatable.")
    ] = None
    format: Annotated[Text, _flag("--input-format", "NAME", "csv, tsv, excel, parquet, json, arff or libsvm.")] = None
    sheet: Annotated[Text, _flag("--sheet", "NAME", "The workbook's sheet; by default the first.")] = None
    encoding: Annotated[Text, _flag("--encoding", "NAME", "The text encoding, such as cp1251 or shift_jis.")] = None
    delimiter: Annotated[Text, _flag("--delimiter", "CHAR", "What parts the cells: a character, tab or space.")] = None
    quote: Annotated[Text, _flag("--quote", "CHAR", "What encloses a cell: a character, or none.")] = None
    header: Annotated[bool | None, _flag("--header/--no-header", None, "Whether a row names the columns.")] = None
    skip: Annotated[int | None, _flag("--skip", "N", "How many lines lie above the table.", min=0)] = None
    decimal: Annotated[Text, _flag("--decimal", "CHAR", "The decimal mark: a point or a comma.")] = None
    date_order: Annotated[Text, _flag("--date-order", "ORDER", "dmy or mdy, for dates such as 01/02/2024.")] = None
    missing: Annotated[Texts, _flag("--missing", "TEXT", "Another spelling of a missing cell. Repeatable.")] = None
    keep: Annotated[Texts, _flag("--keep", "TEXT", "A spelling such as NA that is a real value. Repeatable.")] = None
    skip_bad_rows: Annotated[
        bool | None, _flag("--skip-bad-rows", None, "Leave out rows with no label or the wrong number of cells.")
    ] = None

    def options(self) -> dict[str, Any]:
        """The flags that were given, as keyword arguments for ``read_table``."""
        options = given(self)
        if self.kinds:
            options["kinds"] = assignments(self.kinds, "--kind", "zip=category")
        return options
