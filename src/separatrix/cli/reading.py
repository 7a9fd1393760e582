"""The flags that say how to read a data file, declared once for every command."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

Data = Annotated[str, typer.Argument(metavar="DATA", help="A table or LIBSVM file, or - for standard input.")]

_PREFIX = "reading_"  # Keeps these parameters apart from a command's own.


def _flag(name: str, metavar: str | None, help: str, **settings: Any) -> Any:
    panel = "Reading the file (detected unless given)"
    return typer.Option(name, metavar=metavar, help=help, rich_help_panel=panel, **settings)


Text = str | None
Texts = list[str] | None


@dataclasses.dataclass(frozen=True)
class Reading:
    """Each field is a flag, and an option of ``read_table``. None leaves the choice to the reader."""

    ignore: Annotated[Texts, _flag("--ignore", "COL", "Leave a column out. Repeatable.")] = None
    kinds: Annotated[Texts, _flag("--kind", "COL=KIND", "number, date, boolean, category or text. Repeatable.")] = None
    format: Annotated[Text, _flag("--input-format", "NAME", "csv, tsv, excel, parquet, jsonl, arff or libsvm.")] = None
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

    def options(self) -> dict[str, Any]:
        """The flags that were given, as keyword arguments for ``read_table``."""
        options = {name: value for name, value in dataclasses.asdict(self).items() if value is not None}
        if self.kinds:
            options["kinds"] = assignments(self.kinds, "--kind", "zip=category")
        return options


def assignments(words: list[str], flag: str, example: str) -> dict[str, str]:
    """The values of a repeated ``COL=VALUE`` flag, by column. A column's name may itself hold an equals sign."""
    values = {}
    for word in words:
        column, _, value = word.rpartition("=")
        if not column or not value:
            raise ValueError(f"{flag} {word!r} needs a column and a value, as in {flag} {example}.")
        values[column.strip()] = value.strip().lower()
    return values


def reads_files(command: Callable[..., None]) -> Callable[..., None]:
    """Show a command's ``reading: Reading`` parameter to Typer as one flag per field."""
    signature = inspect.signature(command, eval_str=True)
    fields = inspect.signature(Reading).parameters
    parameters = [parameter for name, parameter in signature.parameters.items() if name != "reading"]
    parameters += [field.replace(name=_PREFIX + name, kind=field.KEYWORD_ONLY) for name, field in fields.items()]

    @functools.wraps(command)
    def with_flags(**arguments: Any) -> None:
        reading = Reading(**{name: arguments.pop(_PREFIX + name) for name in fields})
        command(**arguments, reading=reading)

    with_flags.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_flags
