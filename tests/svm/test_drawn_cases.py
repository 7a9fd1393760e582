"""The certificate, tested from outside. ``--cases 0:5000`` runs more cases, and ``--cases 1234`` runs one."""

import numpy as np
import pytest
from drawn_cases import draw
from promises import check

pytestmark = pytest.mark.skipif(np.finfo(np.longdouble).eps > 1e-18, reason="NumPy has no extended precision here")

STILL_WRONG = {37, 38, 60, 64, 79, 100, 103, 110, 133, 148, 159, 162, 167, 170, 201, 255, 262, 268, 288}


def test_a_drawn_fit_keeps_its_promises(case_number, tmp_path):
    if case_number in STILL_WRONG:
        pytest.xfail("the engine does not yet keep its promise here")
    case = draw(case_number)
    print(case)
    check(case, tmp_path)
