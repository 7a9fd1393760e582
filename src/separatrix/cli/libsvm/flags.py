"""Command lines in LIBSVM's style: one-letter flags, each followed by its values. Every mistake exits with 1."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import typer

from separatrix._wording import counted
from separatrix.cli.errors import FAILED


class Kind(NamedTuple):
    """What a flag's value must be."""

    words: str
    accepts: Callable[[float], bool] | None  # None for a file's name.
    convert: Callable[[Any], Any] = float

    def read(self, flag: str, word: str) -> Any:
        if self.accepts is None:
            return word
        try:
            value = float(word)
        except ValueError:
            value = math.nan
        if not self.accepts(value):
            raise ValueError(f"{flag} takes {self.words}, not {word!r}.")
        return self.convert(value)


def whole(least: int, most: int = 2**31 - 1) -> Kind:
    words = f"a whole number from {least} " + (f"to {most}" if most < 2**31 - 1 else "up")
    return Kind(words, lambda value: least <= value <= most and value % 1 == 0, int)


FILE = Kind("a file's name", None)
NUMBER = Kind("a number", math.isfinite)
POSITIVE = Kind("a number above 0", lambda value: 0 < value < math.inf)
SWITCH = Kind("0 or 1", lambda value: value in (0, 1), bool)
_LABEL = Kind("a whole-number label joined to it, as in -w1 5 or -w-1 5", lambda value: value % 1 == 0, int)


class Flag(NamedTuple):
    values: str  # A word for each, as the help shows them.
    meaning: str
    kind: Kind = NUMBER
    default: Any = None
    labelled: bool = False  # Whether a class's label is joined to the letter.


@dataclass
class Command:
    """A parsed command line."""

    values: dict[str, Any]  # By flag. True for a flag without values, and a tuple for one with several.
    labelled: list[tuple[int, float]] = field(default_factory=list)
    files: list[str] = field(default_factory=list)

    def say(self, line: str) -> None:
        if not self.values.get("-q"):
            print(line)


@dataclass(frozen=True)
class Usage:
    name: str
    files: str  # Brackets mark an optional one.
    summary: str
    flags: Mapping[str, Flag]

    @property
    def synopsis(self) -> str:
        return f"separatrix libsvm {self.name} [flags] {self.files}"

    def help(self) -> str:
        lines = [f"Usage: {self.synopsis}", "", self.summary, ""]
        for name, flag in self.flags.items():
            default = "" if flag.default is None else f" [default: {flag.default:g}]"
            lines.append(f"  {name + ('LABEL ' if flag.labelled else ' ') + flag.values:<16}{flag.meaning}{default}")
        return "\n".join(lines)

    def parse(self, words: Sequence[str]) -> Command:
        if not words or "--help" in words or list(words) == ["-h"]:
            print(self.help())
            raise typer.Exit(0 if words else FAILED)
        command, rest = Command({name: flag.default for name, flag in self.flags.items()}), list(words)
        while rest:
            word = rest.pop(0)
            if word == "-" or not word.startswith("-"):
                command.files.append(word)
                continue
            flag = self.flags.get(word[:2])
            if flag is None or (word[2:] and not flag.labelled):
                raise ValueError(
                    f"{word!r} is not a flag of {self.name}. Its flags are {' '.join(self.flags)}, with a space before "
                    f"any value.\nSee 'separatrix libsvm {self.name} --help'."
                )
            count = len(flag.values.split())
            if len(rest) < count:
                raise ValueError(f"{word} must be followed by {flag.values}.")
            values = [flag.kind.read(word, rest.pop(0)) for _ in range(count)]
            if flag.labelled:
                command.labelled.append((_LABEL.read(word[:2], word[2:]), values[0]))
            else:
                command.values[word] = values[0] if count == 1 else tuple(values) or True
        names = self.files.split()
        if not len(names) - self.files.count("[") <= len(command.files) <= len(names):
            raise ValueError(f"{self.name} was given {counted(len(command.files), 'file')}.\nUse: {self.synopsis}")
        return command
