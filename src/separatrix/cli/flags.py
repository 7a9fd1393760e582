"""Groups of flags, each declared once as a dataclass and given to a command as one parameter."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

# The types of flags that may be left out.
Number = float | None
Text = str | None
Texts = list[str] | None

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]


def panel(title: str) -> Callable[..., Any]:
    """A maker of flags that ``--help`` lists together. ``names`` holds a flag's spellings, parted by spaces."""

    def flag(names: str, metavar: str | None, help: str, **settings: Any) -> Any:
        return typer.Option(*names.split(), metavar=metavar, help=help, rich_help_panel=title, **settings)

    return flag


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show each dataclass parameter of ``command`` to Typer as one flag per field."""
    signature = inspect.signature(command, eval_str=True)
    groups: dict[str, Any] = {
        name: own.annotation for name, own in signature.parameters.items() if dataclasses.is_dataclass(own.annotation)
    }
    parameters = [own for name, own in signature.parameters.items() if name not in groups]
    for name, group in groups.items():
        fields = inspect.signature(group).parameters.values()
        parameters += [field.replace(name=f"{name}_{field.name}".lower(), kind=field.KEYWORD_ONLY) for field in fields]

    @functools.wraps(command)
    def with_flags(**arguments: Any) -> None:
        for name, group in groups.items():
            arguments[name] = group(*(arguments.pop(f"{name}_{f.name}".lower()) for f in dataclasses.fields(group)))
        command(**arguments)

    with_flags.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_flags


def given(group: Any) -> dict[str, Any]:
    """The fields whose flags the user gave; the others are None."""
    return {name: value for name, value in vars(group).items() if value is not None}


def assignments(words: list[str], flag: str, example: str) -> dict[str, str]:
    """The values of a repeated ``NAME=VALUE`` flag, by name. A name may itself hold an equals sign, as <=50K does."""
    values = {}
    for word in words:
        name, _, value = (part.strip() for part in word.rpartition("="))
        if not name or not value:
            raise ValueError(f"{flag} {word!r} needs a name and a value, as in {flag} {example}.")
        values[name] = value.lower()
    return values
