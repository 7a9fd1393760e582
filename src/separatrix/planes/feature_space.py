"""Feature space in two coordinates, chosen so that the boundary is a true straight line and no point changes side."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from separatrix._types import Floats
from separatrix.kernels.features import Feature
from separatrix.kernels.forms import call_on_floats
from separatrix.kernels.symbolic import Atom, Poly, Surd
from separatrix.planes.plane import Coordinate, Plane, Window, two_wide

NEGLIGIBLE = 1e-9
POWER_STEPS = 60


def evaluated(poly: Poly, rows: Floats) -> Floats:
    """A formula at each row; not finite where it is undefined."""
    with np.errstate(all="ignore"):
        return np.asarray(sum(poly.evaluate(lambda j: rows[:, j], call_on_floats, float), np.zeros(len(rows))))


def among_features(
    rows: Plane, features: Sequence[Feature], inputs: Floats, totals: Sequence[Fraction] | None, b: Fraction
) -> Plane:
    """``rows`` moved to their images. ``inputs`` holds all their columns.

    ``totals`` is w without the roots of the features' weights, or None if there is no boundary.
    """
    roots = np.sqrt([float(feature.weight) for feature in features])
    w = None if totals is None else roots * np.array(totals, np.float64)
    images = roots * np.column_stack([evaluated(feature.poly, inputs) for feature in features])
    varying = [j for j, feature in enumerate(features) if not feature.poly.is_constant] or [0]
    pull = np.ones(len(features)) if w is None else np.abs(w) * np.ptp(images, axis=0)
    needed = [j for j in varying if pull[j] > NEGLIGIBLE * pull.max()]
    if len(needed) > 2:
        centred = images - images.mean(axis=0)
        return projected(
            rows, centred @ centred.T, None if w is None else images @ w + float(b), _norm(w), len(features)
        )
    spare = sorted(set(varying) - set(needed), key=lambda j: -np.ptp(images[:, j]))
    shown = sorted([*needed, *spare][:2])
    plane = replace(
        _moved(rows, two_wide(images[:, shown])),
        names=tuple(Coordinate(j + 1, features[j], rows.variables) for j in shown),
        variables=tuple(f"φ{j + 1}" for j in shown),
        projected_from=len(features) * (len(varying) > 2),
    )
    if w is None or totals is None:
        return plane
    offset = b + sum(
        f.weight * total * f.poly.offset for f, total in zip(features, totals, strict=True) if f.poly.is_constant
    )
    terms = [Poly.atom(Atom(column=axis)) * _weight(features[j], totals[j]) for axis, j in enumerate(shown)]
    is_exact = rows.is_exact and all(features[j].reduced().weight == 1 for j in needed)
    plane = replace(plane, decision=Poly.sum([*terms, Poly.constant(offset)]), is_exact=is_exact)
    rest = float(b) + float(np.delete(images.mean(axis=0) * w, shown).sum())
    return plane.with_values(lambda at: at[:, : len(shown)] @ w[shown] + rest)


def _weight(feature: Feature, total: Fraction) -> Fraction:
    """One entry of w, which is exact unless it is a surd."""
    root = Surd.root(feature.weight)
    return total * root.coefficient * Fraction(root.radicand**0.5)


def projected(rows: Plane, gram: Floats, f: Floats | None, norm: float, dimension: float) -> Plane:
    """Along w, and along the direction across it in which the rows spread most. The kernel's values are enough."""
    gram = gram - gram.mean(axis=0) - gram.mean(axis=1, keepdims=True) + gram.mean()
    has_direction = f is not None and norm > 0
    along = f / norm if f is not None and has_direction else _widest(gram)
    centred = along - along.mean()
    across = _widest(gram - np.outer(centred, centred))
    across *= np.ptp(across) > 1e-6 * np.ptp(along)
    names = ("distance from the boundary", "widest direction along the boundary")
    plane = replace(
        _moved(rows, np.column_stack([along, across])),
        names=names if has_direction else ("widest direction", "next widest direction"),
        projected_from=dimension,
    )
    return plane.with_values(lambda at: at[:, 0] * norm) if has_direction else plane


def substituted(poly: Poly, columns: Sequence[Poly]) -> Poly:
    """``poly`` with a formula in place of each column."""
    return poly.substituted(columns.__getitem__, _folded)


def _folded(atom: Atom) -> Poly:
    (argument,) = atom.arguments
    if argument.is_constant:
        return Poly.constant(Fraction(float(call_on_floats(atom.function, np.float64(argument.offset)))))
    return Poly.atom(atom)


def _moved(rows: Plane, points: Floats) -> Plane:
    window = Window.around(points)
    return replace(
        rows, points=points, queries=points[:0], window=window, values=None, decision=None, is_flat=True, held=0
    )


def _norm(w: Floats | None) -> float:
    return 0.0 if w is None else float(np.linalg.norm(w))


def _widest(gram: Floats) -> Floats:
    """Each row's coordinate on the first principal axis. Any iterate is a true projection, converged or not."""
    gram_unit = np.abs(gram).max() or 1.0
    gram = gram / gram_unit
    weights = np.eye(1, len(gram), int(gram.diagonal().argmax()))[0]
    for _ in range(POWER_STEPS):
        weights = gram @ weights
        weights /= np.abs(weights).max() or 1.0
    length2 = weights @ gram @ weights
    return np.asarray(gram @ weights * np.sqrt(gram_unit / length2)) if length2 > 0 else np.zeros(len(gram))
