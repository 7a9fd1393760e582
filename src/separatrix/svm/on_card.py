"""What ``device="cuda"`` changes for an estimator: where its rows are checked, and who solves its problems."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import validate_data

from separatrix._devices import is_on_device, on_host
from separatrix._types import Ints, Matrix
from separatrix._warnings import warn
from separatrix.engine.cpu.evaluator import Evaluator
from separatrix.engine.cuda.crew import on_card, side_by_side
from separatrix.engine.cuda.device import Budget, require_device, why_no_device
from separatrix.engine.cuda.evaluator import CardEvaluator, CardGram
from separatrix.engine.cuda.formulas import refusal_of
from separatrix.engine.cuda.rows import Resident, adopted
from separatrix.engine.cuda.space import Space
from separatrix.kernels.geometry import is_sparse
from separatrix.svm.inputs import checked_rows, refuse_non_finite
from separatrix.svm.parameters import check_parameters
from separatrix.svm.training import Result, Task, Training

_MOST_VARIABLES = 20_000_000  # In the problems under way at once, each of which takes some 150 bytes of the host's.


class CardTraining(Training):
    _gram_class = CardGram

    def evaluator_for(self, kernel: Any, X: Any, centre_on: Ints | None = None) -> tuple[Evaluator, Any]:
        space = on_card(lambda: Space.of(kernel, Resident.of(X, self._estimator.n_jobs), centre_on))
        return CardEvaluator(kernel, space), space

    def each(self, solve: Callable[[Task], Result], tasks: Sequence[Task], sizes: Sequence[int]) -> list[Result]:
        watch = self.gram.watch
        watch.problems += len(tasks)

        def solve_one(task: Task) -> Result:
            result = solve(task)
            watch.finish()
            return result

        with self._holding_blas(max(sizes)):
            return side_by_side(solve_one, tasks, _MOST_VARIABLES // max(sizes))


def _check_card_array(estimator: Any, X: Any, reset: bool) -> None:
    if X.ndim != 2 or not X.size:
        raise ValueError(f"X has shape {X.shape}; give a 2-D array with at least one row and one column.")
    if X.dtype.kind not in "fiub":
        raise ValueError(f"X holds {X.dtype}; give real numbers.")
    validate_data(estimator, np.broadcast_to(0.0, X.shape), reset=reset, skip_check_array=True)


def checked_for_card(estimator: Any, X: Any, *, reset: bool) -> Matrix | Resident:
    """`checked_rows`, but that an array on the device stays there. Dense rows are scanned for NaN there, too."""
    if isinstance(X, Resident):  # From `shared_rows`.
        vars(estimator).update(X.description if reset else {})
        return X
    stays_on_host = False
    if is_on_device(X):
        X = on_card(functools.partial(adopted, X))
        _check_card_array(estimator, X, reset)
    else:
        X = checked_rows(estimator, on_host(X), reset=reset, scans_dense=False)
        if is_sparse(X):
            return X
        stays_on_host = not reset and X.size > on_card(Budget.now).tile  # It will go over in pieces.
    rows = Resident(X, estimator.n_jobs)
    if stays_on_host or not np.isfinite(rows.moments()[0]).all():
        refuse_non_finite(rows.host, getattr(estimator, "feature_names_in_", None))
    return rows


def shared_rows(estimator: Any, X: Any) -> Resident:
    """X checked once for many fits, which then share its copy on the device, and its kernel values while they last."""
    rows = Resident.of(checked_for_card(checking := clone(estimator), X, reset=True), estimator.n_jobs)
    rows.description = {name: value for name, value in vars(checking).items() if name.endswith("_in_")}
    return rows


def uses_card(estimator: Any) -> bool:
    """Whether the estimator is set to use one. If so and it cannot, that is an error."""
    if estimator.device == "cpu":
        return False
    if estimator.device != "cuda":
        check_parameters(estimator)  # A misspelling, set since the fit, must not mean the CPU.
    require_device()
    if estimator._is_function:
        raise refusal_of(estimator.kernel)
    return True


def settle_device(estimator: Any) -> None:
    """A fitted model that is unpickled where it has no card goes on working, and says where."""
    if estimator.device == "cuda" and why_no_device():
        estimator.device = "cpu"
        name = type(estimator).__name__
        warn(f"This fitted {name} had device='cuda', but there is no card or no CuPy here; it now has device='cpu'.")
