"""Small jobs that between them run every compiled loop, with every list of argument types."""

import io
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from scipy import sparse

from separatrix import naive_bayes, svm
from separatrix._progress import Watch
from separatrix._types import Array, Floats
from separatrix.engine.cpu.loops.batches import steppers_for
from separatrix.engine.cpu.loops.kernel_rows import sweep_for
from separatrix.engine.cpu.loops.sweeps import gather, mirror
from separatrix.engine.rows import MANY_COLUMNS, read_only
from separatrix.kernels import RBF, Laplacian
from separatrix.linear.descent import Descent
from separatrix.linear.joint import JointLoss
from separatrix.linear.losses import RowLoss
from separatrix.linear.problem import Limits
from separatrix.linear.rows import Rows
from separatrix.tables import read_table

_PRECISIONS = np.float32, np.float64
_TIGHT = 1e-9  # A tolerance that float32 cannot reach.


def stages() -> list[list[Callable[[], object]]]:
    """The jobs of one stage can run side by side, as the large loops that they share are in the stage before."""
    largest = [partial(loop_for, kind) for loop_for, kind in product((steppers_for, sweep_for), _PRECISIONS)]
    return [
        [_naive_bayes, *largest, _libsvm_file, _long_fits, _linear],
        [partial(_many_classes, 1e-3), partial(_many_classes, _TIGHT), _one_problem, _kinds_of_row, _local, _tiny],
    ]


def _normal(rows: int, columns: int) -> Floats:
    return np.random.default_rng(0).normal(size=(rows, columns))


def _use(model: Any, X: Any, classes: int = 2) -> None:
    """With one row and with many, since prediction treats them differently."""
    model.fit(X, np.arange(X.shape[0]) % classes)
    for rows in (X, X[:1]):
        model.predict(rows)
        (model.predict_proba if hasattr(model, "predict_proba") else model.decision_function)(rows)


def _one_problem() -> None:
    X = _normal(2400, 3)
    for kernel, tol in product(("rbf", "linear"), (_TIGHT, 1e-3)):
        _use(svm.SVC(kernel=kernel, tol=tol, C=0.1), X)


def _long_fits() -> None:
    """These loops rearrange kernel values, in fits that would take too long to rehearse."""
    nothing = np.empty(0, np.int64)
    for precision in _PRECISIONS:
        matrix = np.empty((0, 0), precision)
        gather(matrix, nothing, nothing, matrix, nothing)
        gather(read_only(matrix, np.float64), nothing, nothing, matrix, nothing)
        mirror(matrix, 0, 0, 0, 0)


def _many_classes(tol: float) -> None:
    for columns, kernel in product((3, 80), ("rbf", "linear")):
        _use(svm.SVC(kernel=kernel, tol=tol), _normal(2400, columns), classes=6)


def _tiny() -> None:
    for dtype in _PRECISIONS:
        _use(svm.NuSVC(), _normal(20, 3).astype(dtype))
    _use(svm.SVC(kernel="linear"), 1e3 * _normal(20, 3))


def _kinds_of_row() -> None:
    dense = _normal(2400, 50)
    kinds: list[Array] = [dense, dense.round(), dense * (dense > 2)]  # Any numbers, a grid, and mostly zeros.
    for X, dtype, kernel in product(kinds, _PRECISIONS, ("rbf", "linear")):
        _use(svm.SVC(kernel=kernel, C=0.1), X.astype(dtype))
    _use(svm.SVC(kernel=RBF(0.1) + Laplacian(0.1)), dense[:1200, :3])
    _use(svm.SVC(kernel="linear", C=0.1), sparse.csr_array(kinds[-1]))
    _use(svm.SVC(kernel="linear", C=0.1), sparse.csr_array(kinds[-1][:300]), classes=20)
    _use(svm.SVC(kernel=Laplacian(0.1)), sparse.eye_array(40, 2 * MANY_COLUMNS, format="csr"))


def _local() -> None:
    for dtype in _PRECISIONS:
        _use(svm.SVC(gamma=100, C=0.1), _normal(4400, 3).astype(dtype))


def _linear() -> None:
    """Only fits that would take too long to rehearse keep their rows in float32, so the descent is called directly."""
    codes, cost = np.arange(6) % 3, np.ones(6)
    losses: list[RowLoss | JointLoss] = [RowLoss.of_classes(codes == 0, cost, squared=True)]
    losses.append(JointLoss(codes == np.arange(3)[:, None], cost))
    for precision, loss in product(_PRECISIONS, losses):
        Descent(Rows(_normal(6, 2).astype(precision), 1.0)).solve([loss], 1, Limits(0.1, 0.1, 1, Watch()))


def _naive_bayes() -> None:
    counts = np.abs(_normal(40, 3)).round()
    for model in (naive_bayes.GaussianNB(), naive_bayes.CategoricalNB(), naive_bayes.NaiveBayes()):
        _use(model, counts)
    _use(naive_bayes.NaiveBayes({0: "binned", 1: "poisson", 2: "bernoulli"}), counts)
    narrow, wide = sparse.csr_array(counts), sparse.csr_array(counts)
    wide.indices, wide.indptr = wide.indices.astype(np.int64), wide.indptr.astype(np.int64)
    for model, X in product((naive_bayes.BernoulliNB(), naive_bayes.MultinomialNB()), (counts, narrow, wide)):
        _use(model, X)


def _libsvm_file() -> None:
    read_table(io.StringIO("1 1:2\n-1 2:3\n"))
