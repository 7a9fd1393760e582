"""Says whether the last edit moved the boundary, and why.

The point is judged, where it was and where it is, by the solution for all the other points. So a drag is explained like
a removal and an addition.
"""

from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar

from separatrix.exact.margin import Effect
from separatrix.playground.messages import Edit, Point
from separatrix.views.worked.document import Math, Sentence, say
from separatrix.views.worked.hypertext import blocks_html

Boundary = TypeVar("Boundary")

# Free of tense, since each may be said of where the point was or of where it is.
_CONSEQUENCES: dict[Effect, str] = {
    "none": "At 1 or more, a point can take the multiplier 0 and has no say.",
    "margin": "Below 1, a point changes the margin, but here evenly around the same boundary.",
    "cost": "Below 1, a point pays for slack, and here that is cheaper than any change of $w$ and $b$.",
    "midpoint": "Here $b$ is not unique, so even with the multiplier 0 a point narrows its interval and shifts it.",
    "moved": "Below 1, a point is a support vector, and the solution gives way to it.",
    "inseparable": "A point there makes the convex hulls of the two classes meet.",
}
_ALONE = "The other points are not of two classes, so they have no boundary of their own."
_HOPELESS = "The other points are already inseparable, and one more point cannot mend that."
_BAYES = "Naive Bayes has no support vectors: every point counts in its class's prior, means and variances."
_NO_DENSITY = "Naive Bayes has a boundary only where both classes have normal densities, and these differ."


class Standing(NamedTuple, Generic[Boundary]):
    """The other points with one more. ``score`` is its y·f(x) by their own solution, as "= 3" or "≈ 0.52"."""

    boundary: Boundary | None
    effect: Effect | None = None  # None where the other points are all of one class.
    score: Math = ""


def verdict(
    edit: Edit,
    without: Boundary | None,
    standing: Callable[[Point], Standing[Boundary]],
    same: Callable[[Boundary, Boundary], bool],
    *,
    bayes: bool = False,
) -> dict[str, Any]:
    """``without`` is the boundary of the other points, and ``standing`` puts a point among them."""
    old, new = (standing(point) if point else None for point in (edit.old, edit.new))
    before, after = (each.boundary if each else without for each in (old, new))
    if before is None or after is None:
        changed = before is not after
        outcome = "still leaves no" if not changed else "leaves no" if after is None else "gives the classes a"
    else:
        changed = not same(before, after)
        outcome = "moved the" if changed else "did not move the"
    bayes_reason = _BAYES if before is not None and after is not None else _NO_DENSITY
    reasons = [say(bayes_reason)] if bayes else _reasons(old, new)
    return {"changed": changed, "headline": f"{_deed(edit)} {outcome} boundary.", "why": blocks_html(tuple(reasons))}


def _deed(edit: Edit) -> str:
    if edit.old is None or edit.new is None:
        return f"{'Adding' if edit.new else 'Removing'} point {edit.row + 1}"
    return f"{'Moving' if edit.old.side == edit.new.side else 'Changing the class of'} point {edit.row + 1}"


def _reasons(old: Standing[Any] | None, new: Standing[Any] | None) -> list[Sentence]:
    first = old or new
    assert first is not None
    if first.effect is None or first.effect == "still_inseparable":
        return [say(_HOPELESS if first.effect else _ALONE)]
    lead = f"By the solution for the other points, it {'had' if old else 'has'} $y·f(x) {{}}$"
    if old is None or new is None or new.effect is None:
        return [say(f"{lead}. {_CONSEQUENCES[first.effect]}", first.score)]
    if old.effect == new.effect:
        return [say(f"{lead} and now has $y·f(x) {{}}$. {_CONSEQUENCES[new.effect]}", old.score, new.score)]
    return [
        say(f"{lead}. {_CONSEQUENCES[first.effect]}", old.score),
        say(f"Now it has $y·f(x) {{}}$. {_CONSEQUENCES[new.effect]}", new.score),
    ]
