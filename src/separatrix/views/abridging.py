"""Names shortened to fit, so that those which differ still do."""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from rich.cells import cell_len

from separatrix.views.text import printable

Measure = Callable[[str], float]

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+(?:\.[0-9]+)?|[^\W\d_]+")
_OPENING = 3  # Characters. They matter more than the rest of the word in which names differ.
_REACH = 10  # How far that word is followed each way. Chinese has no spaces to end it.


def abridged(values: Iterable[object], width: float, measure: Measure = cell_len) -> list[str]:
    """Each value's text within ``width``. A long one keeps the words in which it differs from the others, and its ends.

    >>> abridged([f"sales in the {area} region last year" for area in ("north", "south")], 20)
    ['sales in…north…', 'sales in…south…']
    """
    texts = [printable(value) for value in values]
    names = sorted(set(texts))
    forks = {_shared_start(*pair) for pair in itertools.pairwise(names)}
    places = sorted(set(map(len, forks)), reverse=True)
    alike = defaultdict(list)
    for name in names:
        own = [place for place in places if place < len(name) and name[:place] in forks]
        alike[name if measure(name) <= width else _cut(name, own, width, measure)].append(name)
    short = {}
    numbers = itertools.count(1)
    for text, group in alike.items():
        for name in group:
            # With too little room for all the differences, only a number can tell the names apart.
            number = f" #{next(numbers)}" if len(group) > 1 and name != text else ""
            short[name] = _cut(name, [], width - measure(number), measure) + number if number else text
    return [short[text] for text in texts]


def _shared_start(one: str, other: str) -> str:
    return one[: next((k for k, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), len(one))]


def _cut(name: str, differences: list[int], width: float, measure: Measure) -> str:
    words = [range(*word.span()) for word in _WORD.finditer(name)]
    kept: set[int] = set()
    for place in _by_importance(name, words, differences):
        if measure(_with_gaps(name, kept | {place})) > width:
            break
        kept.add(place)
    for word in words[1:]:  # A scrap of a word is only noise.
        if len(word) <= _REACH and not kept.issuperset(word) and not set(word).intersection(differences):
            kept.difference_update(word)
    return re.sub("[ _]*(…[ _]*)+", "…", _with_gaps(name, kept))


def _by_importance(name: str, words: list[range], differences: list[int]) -> Iterator[int]:
    yield from differences
    yield from range(min(_OPENING, len(name)))
    telling = [(place, k) for place in differences for k, word in enumerate(words) if place in word]
    for place, k in telling:
        yield from (near for step in range(1, _REACH) for near in (place + step, place - step) if near in words[k])
    yield from words[0][:_REACH] if words else ()
    for _, k in telling:  # The word before says what a number or a letter counts.
        if k and len(words[k]) <= 2:
            yield from reversed(range(words[k - 1].start, words[k].start)[-_REACH:])
    for place in range(len(name)):
        yield place
        if place % 3 == 2:
            yield len(name) - 1 - place // 3


def _with_gaps(name: str, kept: set[int]) -> str:
    pieces, end = [], 0
    for place in [*sorted(kept), len(name)]:
        pieces += [name[end:place] if place - end <= 1 else "…", name[place : place + 1]]
        end = place + 1
    return "".join(pieces)
