"""Given probabilities that must sum to 1: the priors, and each class's table for a column."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from separatrix._wording import listed, quoted
from separatrix.exact.inputs import Label
from separatrix.exact.statements import Statement
from separatrix.exact.tallies import Remainder, Stated
from separatrix.tables.words import respellings

NEAR = Fraction(1, 50)  # A sum this close to 1 probably comes from rounded decimals.


def completed(given: Mapping[Any, Stated], values: Sequence[Any], whose: str) -> tuple[Stated, ...]:
    """The probability of each value. One that is left out is 1 minus the rest."""
    missing = [value for value in values if value not in given]
    total = sum((share.value for share in given.values()), Fraction(0))
    if len(missing) > 1:
        raise ValueError(f"The probabilities {whose} leave out {listed(missing)}; give all of them, or all but one.")
    if total > 1 or (total < 1 and not missing):
        advice = "Correct them" + (", or add the one that is missing." if total < 1 else ".")
        if abs(total - 1) <= NEAR:
            advice = "If they were rounded, write fractions such as 1/3, or leave one out to make it the remainder."
        digits = 6 if abs(total - 1) > 1e-5 else 17
        raise ValueError(f"The probabilities {whose} sum to {float(total):.{digits}g}, not 1. {advice}")
    rest, unit = 1 - total, max(share.total for share in given.values())
    unit = unit if unit == 1 or (rest * unit).denominator == 1 else Fraction(rest.denominator)
    return tuple(given.get(value) or Remainder.of(rest * unit, unit) for value in values)


def given_priors(
    statements: Sequence[Statement], classes: Sequence[Label], *, equal: bool = False
) -> tuple[Stated, ...]:
    """With ``equal``, every class has the same."""
    if equal == bool(statements):
        raise ValueError(
            "The priors are both given and said to be equal; keep one of the two."
            if equal
            else f"No priors are given. Add one such as P({classes[0]}) = 1/2, or pass --prior equal."
        )
    if equal:
        return (Stated.of(Fraction(1), Fraction(len(classes))),) * len(classes)
    spelling, priors = respellings((statement.label for statement in statements), classes), dict[Label, Any]()
    for statement in statements:
        if statement.label not in spelling:
            raise ValueError(f"A prior is given for {quoted(statement.label)}, but the classes are {listed(classes)}.")
        if priors.setdefault(spelling[statement.label], statement.probability) != statement.probability:
            raise ValueError(f"{statement.written} is given twice, as different numbers; keep one.")
        if not priors[spelling[statement.label]].value:
            raise ValueError(f"{statement.written} is 0, which rules that class out; leave the class out instead.")
    shares = completed(priors, classes, "of the classes (the priors)")
    if not all(share.value for share in shares):
        raise ValueError(f"The priors leave nothing for one of {listed(classes)}; give each class a share.")
    return shares
