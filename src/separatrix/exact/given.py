"""Naive Bayes from given priors and probability tables, with no rows to count."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from separatrix._wording import listed, quoted
from separatrix.exact.bayes import MAX_CLASSES, MAX_COLUMNS, MAX_OCCURRENCES, asked_value
from separatrix.exact.bayes_result import BayesSolution
from separatrix.exact.inputs import Label, as_fraction, plain, read_queries, require_small, sorted_classes
from separatrix.exact.priors import completed, given_priors
from separatrix.exact.statements import Normal, Statement, named_value, statements_of
from separatrix.exact.tallies import MAX_VALUES, Bell, GivenTally, Stated
from separatrix.tables.names import folded, position_of, suggestion
from separatrix.tables.words import TRUTH_PAIRS, truth_of

MAX_STATEMENTS = 5_000
_ABSENT = re.compile(r"(no|without)\s+(.+)", re.IGNORECASE)
_AND = re.compile(r"(?:^|\s+)and(?:\s+|$)", re.IGNORECASE)
_SOURCE = "The table of probabilities"
_POSITIVES = {"negative": "positive", "neg": "pos", "-": "+", "−": "+"}  # A test's two results.
_OPPOSITES = {word: pair[1 - side] for pair in TRUTH_PAIRS for side, word in enumerate(pair) if word not in "fn"}


def naive_bayes_given(priors: Any, likelihoods: Any, query: Any, *, counts: bool = False) -> BayesSolution:
    """P(class | query) ∝ P(class)·Π P(value | class), from probabilities that are given.

    ``priors`` is by label, and ``likelihoods`` by label and then by column. A likelihood is the probability that the
    column is true, a mapping from value to probability, or "N(mean, variance)". A probability may be written as 0.4,
    "2/5" or "40%", and one that is left out is 1 minus the rest. ``query`` maps columns to values, or is a string that
    lists the columns that are true. With ``counts``, or if the query repeats one, those columns are the words of one
    multinomial.

    >>> likelihoods = {"ill": {"positive": "99%"}, "well": {"positive": "5%"}}
    >>> naive_bayes_given({"ill": "1%"}, likelihoods, "positive").posterior  # 0.0099 against 0.0495
    {'ill': Fraction(1, 6), 'well': Fraction(5, 6)}
    """
    return solve_given(list(statements_of(priors, likelihoods)), query, counts=counts)


def solve_given(
    statements: Sequence[Statement], query: Any, *, counts: bool = False, equal: bool = False
) -> BayesSolution:
    """With ``equal``, every class has the same prior."""
    require_small(len(statements), MAX_STATEMENTS, "given probabilities")
    statements = _respelt(statements)
    classes = sorted_classes([statement.label for statement in statements])
    require_small(len(classes), MAX_CLASSES, "classes")
    by_column: dict[str, list[Statement]] = {}
    for statement in statements:
        if statement.column is not None:
            by_column.setdefault(statement.column, []).append(statement)
    if len(classes) < 2 or not by_column:
        raise ValueError('Give likelihoods for two or more classes, as in "P(free | spam) = 0.8, P(free | ham) = 0.1".')
    require_small(len(by_column), MAX_COLUMNS, "columns")
    parts = [_part(column, own, classes) for column, own in by_column.items()]
    priors = given_priors([statement for statement in statements if statement.column is None], classes, equal=equal)

    names = tuple(by_column)
    (cells,) = read_queries(_events(query, parts) if isinstance(query, str) else query, names, 1)
    words = [part for part in parts if isinstance(part, GivenTally) and part.family == "bernoulli"]
    families = {part.name: "gaussian" if isinstance(part, Bell) else part.family for part in parts}
    if words and (counts or any((as_fraction(cells.get(word.name)) or 0) > 1 for word in words)):
        parts = [*(part for part in parts if part not in words), _multinomial(words, classes)]
        families |= {word.name: "counts" for word in words}
    values = {name: asked_value(name, families[name], cells.get(name)) for name in names}
    occurrences = sum(values[name] or 0 for name in names if families[name] == "counts")
    require_small(occurrences, MAX_OCCURRENCES, "counted occurrences in a query")
    for part in parts:
        if isinstance(part, GivenTally) and (value := values.get(part.name)) is not None and part.find(value) is None:
            raise ValueError(
                f"The query has {quoted(part.name)} = {quoted(value)}, whose probability is not given; "
                f"the given values are {listed(part.values)}."
            )
    target = next((statement.target for statement in statements if statement.target), "y")
    return BayesSolution(classes, (), tuple(parts), values, Fraction(0), Fraction(0), target, given_priors=priors)


def _respelt(statements: Sequence[Statement]) -> list[Statement]:
    """Columns in their first spelling. Labels as the priors spell them, and as numbers if all of them are."""
    columns = {folded(each.column): each.column for each in reversed(statements) if each.column is not None}
    priors = [each.label for each in statements if each.column is None]
    by_fold = {folded(str(label)): label for label in priors}
    labels = (each.label for each in statements)
    spelling = _as_numbers({own: own if own in priors else by_fold.get(folded(str(own)), own) for own in labels})
    conditions = {spelling[each.label] for each in statements if each.column is not None}

    def respelt(each: Statement) -> Statement:
        each = each._replace(label=spelling[each.label])
        if each.column is None:
            if each.label not in conditions and folded(str(each.label)) in columns:
                raise ValueError(f"{each.written} is no class's prior. It follows from the others, so leave it out.")
            return each
        if each.value is None and (positive := _POSITIVES.get(folded(each.column))) in columns:
            return each._replace(column=columns[str(positive)], value=0)
        return each._replace(column=columns[folded(each.column)])

    return list(map(respelt, statements))


def _as_numbers(spelling: Mapping[Any, Any]) -> dict[Any, Any]:
    numbers = {key: value if isinstance(value, bool) else plain(as_fraction(value)) for key, value in spelling.items()}
    return {key: str(value) for key, value in spelling.items()} if None in numbers.values() else numbers


def _part(column: str, statements: Sequence[Statement], classes: Sequence[Label]) -> GivenTally | Bell:
    is_event = any(statement.value is None for statement in statements)
    typed = [1 if statement.value is None else statement.value for statement in statements]
    if is_event and None in map(truth_of, typed):
        raise ValueError(f"{quoted(column)} is given both with values and without; write a value in each probability.")
    spelling = (
        {value: int(bool(truth_of(value))) for value in typed} if is_event else _as_numbers({v: v for v in typed})
    )
    values = list(dict.fromkeys(spelling.values()))
    require_small(len(values), MAX_VALUES, f"values in a column such as {quoted(column)}")
    tables: dict[Label, dict[Any, Any]] = {label: {} for label in classes}
    for statement, value in zip(statements, typed, strict=True):
        if tables[statement.label].setdefault(spelling[value], statement.probability) != statement.probability:
            raise ValueError(f"{statement.written} is given twice, as different numbers; keep one.")
    for label, own in tables.items():
        if not own:
            missing = statements[0]._replace(label=label).written
            raise ValueError(f"{missing} is not given, and each of the classes {listed(classes)} needs it.")
    normals = [statement.probability for statement in statements if isinstance(statement.probability, Normal)]
    if normals:
        if len(normals) < len(statements):
            raise ValueError(
                f"{quoted(column)} mixes a normal density with probabilities; give every class the same kind."
            )
        means, variances = zip(*(own[1] for own in tables.values()), strict=True)
        return Bell(column, (1,) * len(classes), means, variances, ddof=0, pooled=False)
    values = [0, 1] if is_event else values + _opposite(values)
    shares = tuple(
        # One value alone is a part of a table whose rest the question does not need.
        tuple(own.values())
        if len(values) == 1
        else completed(own, values, f"of {quoted(column)} in class {quoted(label)}")
        for label, own in tables.items()
    )
    return GivenTally.of(column, "bernoulli" if is_event else "categorical", tuple(values), shares)


def _opposite(values: Sequence[Any]) -> list[Any]:
    """The other value of a column of which only "yes", or only 1, is given."""
    if len(values) > 1:
        return []
    if isinstance(value := values[0], str):
        return [_OPPOSITES[value.lower()]] if value.lower() in _OPPOSITES else []
    return [type(value)(not value)] if value in (0, 1) else []


def _multinomial(words: Sequence[GivenTally], classes: Sequence[Label]) -> GivenTally:
    """Their probabilities may fall short of 1, as the vocabulary may have more words."""
    shares: list[tuple[Stated, ...]] = [tuple(word.shares[k][1] for word in words) for k in range(len(classes))]
    for label, own in zip(classes, shares, strict=True):
        if (total := sum(share.value for share in own)) > 1:
            raise ValueError(
                f"The query counts words, but their probabilities in class {quoted(label)} sum to {float(total):.6g}, "
                "which is over 1. If they are only true or false, name each once in the query."
            )
    return GivenTally.of("counts", "counts", tuple(word.name for word in words), tuple(shares))


def _events(text: str, parts: Sequence[GivenTally | Bell]) -> dict[str, Any]:
    """A query such as "free, not money, sky = blue", "sunny, cool", "1, 0", or the sentence "Free free money!"."""
    names = [part.name for part in parts]
    known = set(map(folded, names))
    owners: dict[str, list[str]] = {}  # The columns that have each value.
    for part in parts:
        for value in part.values if isinstance(part, GivenTally) and part.family == "categorical" else ():
            owners.setdefault(folded(str(value)), []).append(part.name)

    def pairs(piece: str, *, is_word: bool = False) -> Iterable[tuple[str, Any]]:
        name, value = (piece, None) if folded(piece) in known else named_value(piece)
        if value is None and folded(name) not in known and len(owners.get(folded(name), ())) == 1:
            return [(owners[folded(name)][0], name)]
        if value is None and folded(name) not in known and _POSITIVES.get(folded(name)) in known:
            name, value = _POSITIVES[folded(name)], False
        if value is None and (absent := _ABSENT.fullmatch(name)) and not {folded(absent[1]), folded(name)} & known:
            name, value = (absent[2], False) if folded(absent[2]) in known else (name, None)
        if folded(name) in known or isinstance(value, str):
            return [(names[position_of(name, names, _SOURCE)], value)]
        if is_word:
            raise ValueError(
                f"{_SOURCE} has no column {quoted(name)}, nor one with that value. {suggestion(name, names)}"
            )
        from separatrix.tables.splitting import split

        return [pair for word in split(piece)[0] or [piece] for pair in pairs(word, is_word=True)]

    pieces = [piece.strip() for piece in text.split(",") if piece.strip()]
    if not any(_AND.search(name) for name in known | owners.keys()):
        pieces = [part for piece in pieces for part in _AND.split(piece) if part]
    if len(pieces) == len(names) and all(as_fraction(piece) is not None and piece not in known for piece in pieces):
        return dict(zip(names, pieces, strict=True))
    found = [pair for piece in pieces for pair in pairs(piece)]
    query: dict[str, Any] = dict(Counter(name for name, value in found if value is None))
    for name, value in found:
        if value is not None and query.setdefault(name, value or 0) != (value or 0):
            raise ValueError(f"The query gives {quoted(name)} twice; give each column one value.")
    return query
