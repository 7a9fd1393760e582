"""The flags that say how to read a data file, declared once for every command."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

Data = Annotated[str, typer.Argument(metavar="DATA", help="A table or LIBSVM file, or - for standard input.")]


def _flag(*names: str, help: str, **settings: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel="Reading the file (detected unless given)", **settings)


@dataclasses.dataclass(frozen=True)
class Reading:
    """Each field is a flag, and an option of ``read_table``. None leaves the choice to the reader."""

    sheet: Annotated[str | None, _flag(help="The workbook's sheet, by name or position.")] = None
    encoding: Annotated[str | None, _flag(help="The text encoding, such as cp1251 or shift_jis.")] = None
    delimiter: Annotated[str | None, _flag(help="The character between cells.")] = None
    decimal: Annotated[str | None, _flag(help="The decimal mark: . or ,")] = None
    header: Annotated[bool | None, _flag("--header/--no-header", help="Whether a row names the columns.")] = None

    def options(self) -> dict[str, Any]:
        """The flags that were given, as keyword arguments for ``read_table``."""
        return {name: value for name, value in dataclasses.asdict(self).items() if value is not None}


def reads_files(command: Callable[..., None]) -> Callable[..., None]:
    """Show a command's ``reading: Reading`` parameter to Typer as one flag per field."""
    signature = inspect.signature(command, eval_str=True)
    own = [parameter for name, parameter in signature.parameters.items() if name != "reading"]
    flags = [flag.replace(kind=flag.KEYWORD_ONLY) for flag in inspect.signature(Reading).parameters.values()]

    @functools.wraps(command)
    def with_flags(**arguments: Any) -> None:
        reading = Reading(**{flag.name: arguments.pop(flag.name) for flag in flags})
        command(**arguments, reading=reading)

    with_flags.__signature__ = signature.replace(parameters=own + flags)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in own + flags}
    return with_flags
