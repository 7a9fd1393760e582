"""Solves the pairs of a many-class fit on a Dask client's workers, each of which is sent the rows once."""

import heapq
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from scipy import sparse
from sklearn.base import clone

from separatrix._cluster.connection import active_client
from separatrix._cluster.workers import JOBS_PER_WORKER, Workers
from separatrix._types import Floats, Ints
from separatrix.kernels.base import Kernel
from separatrix.svm.pairs import Pairing
from separatrix.svm.training import Training

MOST_LOCAL_WORK = 1e10  # About half a second here, which is less than workers would save.
_SOLVER_COLUMNS = 20  # The solver's own work on a kernel value costs about as much as this many columns.


class _Fit(NamedTuple):
    model: Any
    X: Any
    weights: Floats
    pairing: Pairing  # With no pairs of its own.
    folds: Ints | None


class _Share(NamedTuple):
    """What a worker found for some of the pairs."""

    solved: list[Any]
    support: Ints
    dual_coef: sparse.csr_array
    diagnoses: dict[Any, str]


def solved_on_workers(
    model: Any, X: Any, weights: Floats, pairing: Pairing, folds: Ints | None, training: Training
) -> list[Any] | None:
    """What ``model._solve_pairs`` gives and records, or None if the fit is to stay on this machine."""
    # A precomputed matrix takes longer to send than to solve, and a callable may not work elsewhere.
    travels = isinstance(model._kernel, Kernel) and model.device == "cpu"
    if not travels or len(pairing.pairs) == 1 or (client := active_client()) is None or _work(X) <= MOST_LOCAL_WORK:
        return None
    watch, solved = training.gram.watch, dict[int, Any]()
    watch.problems += len(pairing.pairs)
    fit = _Fit(clone(model).set_params(verbose=False), X, weights, pairing.without_pairs(), folds)
    with Workers(client, fit) as workers:
        hands = _dealt(pairing.sizes, JOBS_PER_WORKER * workers.count)

        def jobs() -> Iterator[tuple[list[tuple[int, int]], float]]:
            for hand in hands:
                yield [pairing.pairs[at] for at in hand], watch.deadline - time.monotonic()

        for hand, share in zip(hands, workers.map(_solve_share, jobs()), strict=True):
            solved |= zip(hand, share.solved, strict=True)
            pairing.add(share.support, share.dual_coef.toarray())
            training.diagnoses |= share.diagnoses
            watch.finish(len(hand))
    return [solved[at] for at in range(len(pairing.pairs))]


def _work(X: Any) -> int:
    """The rows squared times the columns, of which a sparse matrix counts only its stored entries.

    >>> _work(sparse.eye_array(10, 5000, format="csr"))
    2100
    """
    rows = int(X.shape[0])
    return rows * (int(X.size) + _SOLVER_COLUMNS * rows)


def _dealt(sizes: list[int], count: int) -> list[list[int]]:
    """The pairs' positions in up to ``count`` hands of about equal work, which grows with the square of the rows.

    >>> _dealt([3, 5, 4], 2)
    [[1], [0, 2]]
    """
    hands: list[tuple[int, int, list[int]]] = [(0, number, []) for number in range(min(count, len(sizes)))]
    for position in sorted(range(len(sizes)), key=lambda at: -sizes[at]):
        work, number, hand = hands[0]
        hand.append(position)
        heapq.heapreplace(hands, (work + sizes[position] ** 2, number, hand))
    return [sorted(hand) for _, _, hand in sorted(hands, key=lambda each: (-each[0], each[1]))]


def _solve_share(fit: _Fit, job: tuple[list[tuple[int, int]], float]) -> _Share:
    pairs, seconds_left = job
    model, pairing = clone(fit.model), fit.pairing.with_pairs(pairs)
    training = model._begin(fit.X, fit.weights)
    training.gram.watch.deadline = time.monotonic() + seconds_left
    solved = model._solve_pairs(pairing, fit.folds, training)
    support, dual_coef = pairing.support()
    return _Share(solved, support, sparse.csr_array(dual_coef), training.diagnoses)
