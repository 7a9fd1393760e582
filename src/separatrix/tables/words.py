"""How people spell missing, true and false, all compared in lower case; and what a spreadsheet takes for a formula."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from separatrix.tables.names import folded

MISSING = frozenset(
    {"", "?", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "-nan", "nat", "null", "(null)", "\\n", "(blank)"}
    | {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#nv"}  # A spreadsheet's failed formulas.
)
# Among words, "none" or "-" may be a real answer. Among numbers, dates or truth values they can only be gaps.
GAPS = frozenset({"none", "nil", "missing", "unknown", "not available", "n.d.", "-", "--", "---", "–", "—", ".", ".."})

TRUTH_PAIRS = (
    ("false", "true"),
    ("no", "yes"),
    ("f", "t"),
    ("n", "y"),
    ("off", "on"),
    ("falsch", "wahr"),
    ("faux", "vrai"),
    ("falso", "verdadero"),
    ("onwaar", "waar"),
)
_ONE_NUMBER = re.compile(r"[-+]?(?![1-9]\d{0,2},\d{3}$)(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?")
TRUTH = {word: bool(truth) for pair in TRUTH_PAIRS for truth, word in enumerate(pair)}
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
_NUMBER_OR_SIGN = re.compile(r"[+-]((\d+[.,]?\d*|\.\d+)([eE][+-]?\d+)?)?")


def is_formula(text: str) -> bool:
    """Whether a spreadsheet would run the cell. Such a cell is written with an apostrophe before it."""
    return bool(_FORMULA.match(text)) and not _NUMBER_OR_SIGN.fullmatch(text)


def unguarded(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running it.

    >>> unguarded("'-1/3"), unguarded("'tis")
    ('-1/3', "'tis")
    """
    return cell[1:] if cell.startswith("'") and is_formula(cell[1:]) else cell


@functools.lru_cache
def numbers_among(words: frozenset[str]) -> tuple[float, ...]:
    """The values of the words that are numbers. One such as 9,999, which could be either of two, has none.

    >>> sorted(numbers_among(frozenset({"-200", "99,9", "9,999", "n/a"})))
    [-200.0, 99.9]
    """
    spelt = (word.replace("−", "-") for word in words)
    return tuple(float(word.replace(",", ".")) for word in spelt if _ONE_NUMBER.fullmatch(word))


def truth_of(value: object) -> bool | None:
    """What a cell says, where it is known to be true or false: here 0 and 1 count as well."""
    if isinstance(value, str):
        word = value.strip().lower()
        return TRUTH.get(word, {"0": False, "1": True, "0.0": False, "1.0": True}.get(word))
    return bool(value) if value in (0, 1) else None


def meaning_of(value: object) -> object:
    """A key on which the spellings of one number or truth value agree.

    >>> meaning_of("01") == meaning_of(1.0), meaning_of("Yes") == meaning_of(True), meaning_of("cat")
    (True, True, 'cat')
    """
    if not isinstance(value, str):
        return value
    for parse in (int, float):
        try:
            return parse(value)
        except ValueError:
            continue
    return TRUTH.get(value.strip().lower(), value.strip())


def gist_of(value: object) -> object:
    """Like ``meaning_of``, but also blind to letter case and a final dot."""
    return meaning_of(folded(value).removesuffix(".")) if isinstance(value, str) else value


def respellings(values: Iterable[Any], known: Iterable[Any]) -> dict[Any, Any]:
    """Each of ``values`` that is ``known``, or has the gist of just one that is, with the known spelling.

    >>> respellings([">50K.", "AA", "aa", "other"], [">50K", "Aa", "aa"])
    {'>50K.': '>50K', 'aa': 'aa'}
    """
    alike: defaultdict[object, list[Any]] = defaultdict(list)
    for spelling in dict.fromkeys(known):
        alike[gist_of(spelling)].append(spelling)
    spelling = {}
    for value in values:
        found = alike[gist_of(value)]
        if len(found) == 1 or value in found:
            spelling[value] = found[0] if len(found) == 1 else value
    return spelling


def lookalikes(spellings: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each of these distinct spellings that has the gist of an earlier one, after that one."""
    first: dict[object, str] = {}
    return ((other, each) for each in spellings if (other := first.setdefault(gist_of(each), each)) != each)
