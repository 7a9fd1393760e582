"""The certificate, tested from outside. ``--cases 0:5000`` runs more cases, and ``--cases 1234`` runs one."""

import numpy as np
import pytest
from drawn_cases import draw
from promises import check

pytestmark = pytest.mark.skipif(np.finfo(np.longdouble).eps > 1e-18, reason="NumPy has no extended precision here")


def test_a_drawn_fit_keeps_its_promises(case_number, tmp_path):
    case = draw(case_number)
    print(case)
    check(case, tmp_path)


def test_a_combined_kernel_on_near_twins_does_not_understate_its_violation(tmp_path):
    case = draw(4266)
    case.model.set_params(max_time=None)
    assert check(case, tmp_path) == "converged"
