"""The rule that ends a stalled descent, on any device."""

import numpy as np
import pytest

from separatrix.engine.problem import Variables
from separatrix.engine.steering import Stall


def stall_from(coef):
    stall = Stall(Variables(np.full(4, coef), *[None] * 5), scale=1.0, patience=3)
    stall.restart(1.0)
    return stall


@pytest.mark.parametrize(("coef", "is_reached"), [(0.0, False), (1.0, True)], ids=["cold", "warm"])
def test_a_gain_is_judged_against_the_objective_at_a_warm_start(coef, is_reached):
    stall = stall_from(coef)
    for _ in range(3):
        stall.note(1.0, gain=1e-17)
    assert stall.is_reached == is_reached


def test_a_lower_violation_forgives_stale_rounds():
    stall, verdicts = stall_from(1.0), []
    for violation in (1.0, 1.0, 0.5, 0.5, 0.499, 0.5):
        stall.note(violation, gain=0.0)
        verdicts.append(stall.is_reached)
    assert verdicts == [False] * 5 + [True]
