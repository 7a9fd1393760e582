"""The pilot is the exact SVM of a few rows. The centres cover its support vectors, and it is the start."""

import heapq
import warnings
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from separatrix._progress import unwatched
from separatrix._rows import cut
from separatrix._threads import parallel_map, thread_count
from separatrix._types import Array, Floats, Ints, Matrix
from separatrix.budget.batch import Batch
from separatrix.budget.sample import Drawn, batch_of, even_shares, steady
from separatrix.engine.backend import Backend
from separatrix.engine.centres import Centres
from separatrix.kernels.geometry import dense
from separatrix.svm.probability import FOLDS
from separatrix.svm.svc import SVC

ROWS_PER_CENTRE = 8
_STEPS_PER_ROW = 100
_NEIGHBOURS = 16


def scaled_down(classes: list[Drawn], totals: Floats, factors: Floats) -> Batch:
    """A smaller data set, whose classes weigh in the same proportions as the ``totals`` of all the rows."""
    drawn = steady(np.array([each.weights.sum() for each in classes]))
    scales = factors * (1.0 if all(each.is_whole for each in classes) else totals / drawn * drawn.sum() / totals.sum())
    return batch_of(classes, [each.weights * scale for each, scale in zip(classes, scales, strict=True)])


class Pilot(NamedTuple):
    svc: SVC
    rows: Batch
    is_whole: bool  # Whether it has seen every row.

    @classmethod
    def of(cls, classes: list[Drawn], totals: Floats, factors: Floats, budget: int, **parameters: Any) -> "Pilot":
        most = ROWS_PER_CENTRE * max(budget, 100)
        shares = even_shares(np.array([each.keys.size for each in classes]), most)
        drawn = [each.first(max(share, 1)) for each, share in zip(classes, shares.tolist(), strict=True)]
        if parameters.get("probability"):  # A fold should hold out some of a row's copies, not all of them.
            drawn = [each.split(max(FOLDS, most // int(shares.sum()))) for each in drawn]
        rows = scaled_down(drawn, totals, factors)
        codes = np.repeat(rows.labels, [members.size for members in rows.members])
        svc = SVC(max_iter=_STEPS_PER_ROW * max(codes.size, 10_000), **parameters)
        with warnings.catch_warnings(action="ignore"), unwatched():  # A rough start will do.
            return cls(svc.fit(rows.X, codes, rows.weights), rows, all(each.is_whole for each in drawn))

    def multipliers(self, code: int) -> tuple[Ints, Floats]:
        """The support vectors of a class, numbered within it, and their multipliers with a row per rival."""
        stop = int(self.svc.n_support_[: code + 1].sum())
        span = slice(stop - self.svc.n_support_[code], stop)
        return self.svc.support_[span] - self.rows.members[code][0], np.abs(dense(self.svc.dual_coef_[:, span]))

    def centres(self, sizes: Ints, budget: int, backend: Backend) -> list[Ints]:
        """For each class, which of its ``sizes`` sampled rows are to be centres. Each has an even share."""
        shares = even_shares(sizes, budget)
        shares = shares + ((has_more := shares < sizes) & (has_more.cumsum() <= budget - shares.sum()))
        chosen = []
        for code, share in enumerate(shares.tolist()):
            support, multipliers = self.multipliers(code)
            if support.size > share:
                vectors = backend.centres(self.svc.record.kernel, self.rows.X[self.rows.members[code][support]])
                likeness = _likeness(vectors, thread_count(self.svc.n_jobs))
                chosen.append(support[_covering(likeness, (multipliers > 0).sum(axis=0), share)])
            else:
                others = np.setdiff1d(np.arange(share), support)
                chosen.append(np.append(support, others[: share - support.size]))
        return chosen


def _likeness(vectors: Centres, threads: int) -> sparse.csr_array:
    """For each vector, the share of its squared length in feature space that each of its nearest ones accounts for."""
    count, everyone, near = vectors.count, np.arange(vectors.count), min(_NEIGHBOURS, vectors.count)
    precision, runs = np.float32 if vectors.has_float32 else np.float64, cut(count, 128)
    own = np.concatenate([vectors.block(vectors.rows[some], everyone[some], np.float64).diagonal() for some in runs])
    scales = (1 / np.sqrt(np.where(own > 0, own, np.inf))).astype(precision)

    @np.errstate(over="ignore", invalid="ignore")
    def nearest(some: slice) -> tuple[Ints, Array]:
        cosines = vectors.block(vectors.rows, everyone[some], precision) * scales
        places = cosines.argpartition(-near, axis=1)[:, -near:].copy()
        return places, np.nan_to_num(np.take_along_axis(cosines, places, 1) * scales[some, None]).clip(0, 1) ** 2

    places, shares = map(np.vstack, zip(*parallel_map(nearest, runs, threads * vectors.thread_safe or 1), strict=True))
    return sparse.csr_array((shares.ravel(), places.ravel(), np.arange(count + 1) * near), (count, count))


def _covering(likeness: Matrix, worth: Floats, count: int) -> Ints:
    """So many columns, chosen greedily. Each takes its share of the worth that its rows have left.

    A column's gain can only fall, so most need not be looked at again (Minoux, 1978).
    """
    columns, left, chosen = sparse.csc_array(likeness, dtype=np.float64), worth.astype(np.float64), list[int]()
    waiting = sorted(zip(np.asarray(-(left @ columns)).tolist(), range(left.size), strict=True))
    while len(chosen) < count:
        column = heapq.heappop(waiting)[1]
        span = slice(columns.indptr[column], columns.indptr[column + 1])
        rows, shares = columns.indices[span], columns.data[span]
        if -(gain := float(left[rows] @ shares)) > waiting[0][0]:
            heapq.heappush(waiting, (-gain, column))
        else:
            left[rows] *= 1 - shares
            chosen.append(column)
    return np.array(chosen, np.int64)
