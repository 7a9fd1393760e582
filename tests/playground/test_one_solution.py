"""The verdict, the rings and the working must tell of one solution, also where there are many."""

import re
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest

from separatrix.exact.margin import SVMSolution
from separatrix.playground.estimate import estimated_verdict
from separatrix.playground.fitting import FLAT
from separatrix.playground.messages import Edit, Plane, Point
from separatrix.playground.picture import picture
from separatrix.playground.working import working

pytestmark = pytest.mark.filterwarnings("ignore:The model ignores its input")


@pytest.fixture
def worked(monkeypatch):
    """The answer about a plane, and the solution whose working it holds."""
    rendered = []
    monkeypatch.setattr(SVMSolution, "render", lambda solution, _: rendered.append(solution))
    return lambda plane: (working(plane), rendered.pop())


def point(side, *at):
    return Point(at=tuple(map(str, at)), side=int(side))


def claim(verdict):
    """What the last sentence says of the point where it now is."""
    last = re.sub(r"<[^>]*>", "", verdict["why"]).strip().splitlines()[-1]
    claims = {"multiplier 0": "spared", "Below 1": "ringed", "hulls": "blamed", "already inseparable": "blameless"}
    return next((meaning for words, meaning in claims.items() if words in last), None)


def drawn_edits(seed, count, kernels):
    """On a lattice this coarse, many points tie on the margin or coincide."""
    random = np.random.default_rng(seed)
    for _ in range(count):
        spots = random.integers(-2, 3, (random.integers(4, 9), 2))
        sides = (spots[:, 0] > 0) ^ (random.random(len(spots)) < 0.15)
        sides[:4] = 0, 1, *sides[2:4]
        old, *points = (point(side, *spot) for side, spot in zip(sides[::-1], spots[::-1], strict=True))
        row = int(random.integers(len(points)))
        edit = Edit(row=row, old=old if random.random() < 0.4 else None, new=points[row])
        cost = random.choice(["", "", "1/8", "1", "4"]).item()
        model = {"kind": "soft" if cost else "hard", "C": cost, **kernels[random.integers(len(kernels))]}
        yield Plane(points=points, edit=edit, model=model)


def test_a_point_on_the_margin_that_has_no_say_gets_no_ring(worked):
    signed = [(1, 3, 0), (1, 2, -2), (0, 0, 0), (0, -3, 1), (0, 0, -2), (1, 2, -1), (1, 2, 2)]
    points = [point(*each) for each in signed]
    before, _ = worked(Plane(points=points[:6]))
    after, solution = worked(Plane(points=points, edit=Edit(row=6, new=points[6])))
    assert (claim(after["verdict"]), solution.alpha[6], solution.unique) == ("spared", 0, False)
    assert after["support"] == solution.support == before["support"]


def test_drawn_edits_agree_with_their_working(worked):
    seen = Counter()
    for plane in drawn_edits(0, 150, [{}, {}, *({"kernel": name} for name in ("poly", "map", "rbf", "laplacian"))]):
        (answer, solution), row = worked(plane), plane.edit.row
        said, optimum = claim(answer["verdict"]), solution.optimum
        seen[said] += 1
        assert solution.problem.points == tuple(tuple(map(Fraction, each.at)) for each in plane.points)
        if optimum is None:
            blamed = [i for i, _ in answer["witness"]]
            assert (solution.overlap.holds, blamed) == (True, np.flatnonzero(solution.witness).tolist())
            assert said in (None, "blamed" if row in blamed else "blameless")
            continue
        seen["tied"] += not solution.unique
        assert all(optimum.conditions.values())
        assert answer["support"] == solution.support
        assert said in (None, "ringed" if solution.alpha[row] else "spared")
        if not optimum.decision.is_constant:
            drawn = picture(plane)
            assert drawn["margin"] == pytest.approx(optimum.w_squared**-0.5, rel=1e-6)
            assert drawn["wrong"] == [i for i, score in enumerate(optimum.scores) if score < FLAT]
    assert min(seen[kind] for kind in ("spared", "ringed", "blamed", "blameless", "tied")) >= 5


def test_points_with_no_say_leave_the_rings_alone_however_many_follow(worked):
    kept = 0
    for plane in drawn_edits(1, 60, [{}]):
        points, rings = plane.points, worked(plane.model_copy(update={"edit": None}))[0].get("support")
        for new in point(1, 1, 0), point(0, 0, 1), point(1, 2, 2):
            points = [*points, new]
            answer, _ = worked(Plane(points=points, model=plane.model, edit=Edit(row=len(points) - 1, new=new)))
            if claim(answer["verdict"]) == "spared":
                assert answer["support"] == rings
                kept += 1
            rings = answer.get("support")
    assert kept > 40


def test_drawn_edits_agree_in_floating_point():
    seen = Counter()
    for plane in drawn_edits(2, 80, [{"kernel": "rbf", "gamma": "0.1"}, {"kernel": "map", "features": "sin(x1), x2"}]):
        verdict = estimated_verdict(plane)
        seen[said := claim(verdict)] += 1
        if verdict["support"] is not None:
            assert said in (None, "ringed" if plane.edit.row in verdict["support"] else "spared")
    assert min(seen["spared"], seen["ringed"]) >= 10
