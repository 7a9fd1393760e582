"""The small pieces of English that messages and reports share."""

from collections.abc import Iterable


def quoted(value: object, limit: int = 60) -> str:
    """A value for a message: short, with control codes spelt out."""
    if not isinstance(value, str):
        return str(value)
    return repr(str(value) if len(value) <= limit else value[: limit - 1] + "…")


def listed(values: Iterable[object], limit: int = 8) -> str:
    """Users' values for a message, each quoted.

    >>> print(listed(["a", 2, "c"], limit=2))
    'a', 2 and 1 more
    """
    items = list(values)
    rest = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(quoted(item) for item in items[:limit]) + rest


def listing(items: Iterable[object]) -> str:
    """Items as "1, 2 and 3"."""
    *rest, last = map(str, items)
    return f"{', '.join(rest)} and {last}" if rest else last


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """A count with its noun.

    >>> counted(1, "row"), counted(1200, "class", "classes")
    ('1 row', '1,200 classes')
    """
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
