"""Probabilities as a question states them: "P(free | spam) = 80%", or a mapping in Python."""

import re
from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any, NamedTuple

from separatrix._wording import quoted
from separatrix.exact.inputs import as_fraction, plain
from separatrix.exact.tallies import Stated

_NEGATION = re.compile(r"(?:not\s+|[¬~!]\s*)(.+)", re.IGNORECASE | re.DOTALL)
_NORMAL = re.compile(r"(?:N|Normal)\s*\(([^,;]+)[,;]([^,;]+?)(\^2|²)?\s*\)", re.IGNORECASE)
_STATEMENT = re.compile(
    r"""Pr?\s*[(\[] (?P<event>[^|()\[\]]+) (?:\|(?P<given>[^|()\[\]]+))? [)\]] "?\s*[=:,;~\t]\s*"?
        (?P<probability> (?:N|Normal)\s*\([^()]*\) | [^\s,;"/%]+ (?:,[0-9]+)? (?:[ ]*/[ ]*[^\s,;"]+)? (?:[ ]*%)? )""",
    re.VERBOSE | re.IGNORECASE,
)
_BETWEEN = re.compile(r'(?:[\s,;".]|and\b|#.*)*')


class Normal(NamedTuple):
    mean: Fraction
    variance: Fraction


class Statement(NamedTuple):
    """P(column = value | label). A prior has no column, and an event that simply holds or not has no value."""

    label: Any
    column: str | None
    value: Any
    probability: Stated | Normal
    target: str | None = None  # The name of the class, where it is written as in "play = yes".

    @property
    def written(self) -> str:
        event = self.column if self.value is None else f"{self.column} = {self.value}"
        return quoted(f"P({self.label})" if self.column is None else f"P({event} | {self.label})")[1:-1]


def stated(event: str | None, label: object, probability: object) -> Statement:
    """``event`` is "free", "not free" or "outlook = sunny", or None for a prior."""
    target = None
    if isinstance(label, str):
        name, value = named_value(label)
        target, label = (None, f"not {name}") if value is False else (name if value else None, value or name)
    column, value = (None, None) if event is None else named_value(event)
    return _read(
        Statement(plain(label), column, 0 if value is False else value, Stated.of(Fraction(0)), target), probability
    )


def named_value(text: str) -> tuple[str, Any]:
    """The two sides of "a = b". The value is None for a bare name, and False for a negated one."""
    name, _, value = (part.strip() for part in text.partition("="))
    if name and value and name[-1] not in "<>!":
        return name, value
    negated = _NEGATION.fullmatch(text := text.strip())
    return (negated[1], False) if negated else (text, None)


def has_statement(text: str) -> bool:
    return _STATEMENT.search(text) is not None


def read_statements(line: str) -> list[Statement]:
    """Each statement on a line.

    >>> [each.written for each in read_statements("P(spam) = 40%, P(sky=blue | ¬spam) = 2/9")]
    ['P(spam)', 'P(sky = blue | not spam)']
    """
    statements, at = [], 0
    while (skipped := _BETWEEN.match(line, at)) and skipped.end() < len(line):
        match = _STATEMENT.match(line, skipped.end())
        if not match:
            raise ValueError(
                f"Cannot read {quoted(line[skipped.end() :].strip())} as a probability; "
                'write "P(spam) = 0.4" for a prior, and "P(free | spam) = 3/4" or "P(sky = blue | spam) = 20%".'
            )
        event, given, probability, at = match["event"], match["given"], match["probability"].rstrip("."), match.end()
        if "," in event + (given or ""):
            raise ValueError(f"{quoted(match[0])} joins several events; Naive Bayes takes one column and one class.")
        statements.append(stated(event, given, probability) if given else stated(None, event, probability))
    return statements


def statements_of(priors: Any, likelihoods: Any) -> Iterator[Statement]:
    """From mappings: ``likelihoods`` is by label and then by column, or the other way round."""
    is_nested = hasattr(likelihoods, "items") and all(hasattr(inner, "items") for _, inner in likelihoods.items())
    if not hasattr(priors, "items") or not is_nested:
        raise ValueError('Give priors such as {"spam": 0.4} and likelihoods such as {"spam": {"free": 0.8}, ...}.')
    labels = [label for label, _ in priors.items()]
    yield from (stated(None, label, probability) for label, probability in priors.items())
    by_label = any(key in labels for key, _ in likelihoods.items())
    for outer, inner in likelihoods.items():
        for key, cell in inner.items():
            label, column = (outer, key) if by_label else (key, outer)
            if not isinstance(cell, Mapping):
                yield stated(str(column), label, cell)
                continue
            for value, probability in cell.items():
                yield stated(f"{column} = {value}", label, probability)._replace(column=str(column), value=plain(value))


def _read(statement: Statement, probability: object) -> Statement:
    text = str(probability).strip()
    if (normal := _NORMAL.fullmatch(text)) and statement.column is not None and statement.value is None:
        mean, spread = as_fraction(normal[1]), as_fraction(normal[2])
        if mean is None or spread is None or spread <= 0:
            raise ValueError(
                f"{statement.written} is {quoted(text)}; give a mean and a variance above 0, as in N(170, 25)."
            )
        return statement._replace(probability=Normal(mean, spread**2 if normal[3] else spread))
    # No probability has thousands, so a comma can only be a decimal mark.
    top, slash, bottom = text.removesuffix("%").replace(",", ".").partition("/")
    sides = as_fraction(top), as_fraction(bottom) if slash else Fraction(1)
    if sides[0] is None or not sides[1] or not 0 <= sides[0] <= sides[1] * (100 if text.endswith("%") else 1):
        raise ValueError(
            f"{statement.written} is {quoted(probability)}; a probability runs from 0 to 1, such as 0.4, 2/5 or 40%."
        )
    return statement._replace(probability=Stated.of(sides[0] / (100 if text.endswith("%") else 1), sides[1]))
