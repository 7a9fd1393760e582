"""The support vector classifier over a budget of centres."""

import copy
import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from separatrix._batches import InPasses
from separatrix._cluster.connection import active_client
from separatrix._cluster.partitions import Partitions, gathered, is_dask
from separatrix._devices import on_host
from separatrix._progress import Watch
from separatrix._threads import single_threaded_blas
from separatrix._types import Matrix
from separatrix._warnings import warn
from separatrix.budget.batch import Batch, Source
from separatrix.budget.room import require_room
from separatrix.budget.training import Training
from separatrix.svm.classifier import PairwiseClassifier
from separatrix.svm.parameters import BUDGET_RULES, check_parameters
from separatrix.svm.training import StoppedShortWarning, telling


@dataclass(eq=False, repr=False)
class BudgetSVC(PairwiseClassifier):
    """An SVM whose f(x) = Σ β k(centre, x) + b has at most ``budget`` centres, for more rows than `SVC` can take.

    For each pair of classes it minimises β'Kβ/2 + C Σ weight · hinge(y f(x)) over every row, with the hinge's corner
    rounded. Its time is in proportion to rows × budget. The rows may be a Dask frame or array, which stays where it is.

    It takes the parameters of `SVC` but for ``shrinking``, ``device`` and ``warm_start``. These are new, or differ:

    - ``budget``: the most centres, for all the classes together. The linear kernel and feature maps need none.
    - ``smoothing``: the hinge is a parabola where y f is within half of this of 1. "auto" is 0.5, unless the data are
      so small that the exact SVM fits in the budget: the model is then that one, and ``smoothing_`` is 0.
    - ``tol``: the relative duality gap to reach. ``certificate_`` has it, in float64 and over all rows.
    - ``max_iter``: the most passes over the rows; -1 is 500. ``n_iter_`` counts them.
    - ``random_state``: seeds the choice of centres. The order of the rows, and how they are split, play no part.

    ``centers_`` has shape (centres, columns). They are training rows: ``support_`` has their numbers, and
    ``n_support_`` how many each class has. ``dual_coef_`` holds β. The other attributes, such as ``class_weight_`` and
    ``shape_fit_``, are those of `SVC`.

    >>> import numpy as np
    >>> X = np.linspace(-3, 3, 2000)[:, None]
    >>> model = BudgetSVC(budget=6).fit(X, abs(X[:, 0]) > 1)
    >>> model.centers_.shape, model.certificate_.stop
    ((6, 1), 'converged')
    >>> model.predict([[-1.5], [0.5], [1.5]]).tolist()
    [True, False, True]
    """

    budget: int = 2000
    C: float = field(default=1.0, kw_only=True)
    smoothing: float | str = field(default="auto", kw_only=True)
    shrinking: bool = field(default=True, init=False)
    device: str = field(default="cpu", init=False)
    warm_start: bool = field(default=False, init=False)

    fits_in_passes: ClassVar[bool] = True
    _balanced: ClassVar[bool] = False
    _saved: ClassVar[tuple[str, ...]] = (*PairwiseClassifier._saved, "smoothing_")  # noqa: SLF001

    @property
    def centers_(self) -> Matrix:
        return self.support_vectors_

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit on the rows X. A sample weight of k counts as k copies of its row.

        A fit that fails or is interrupted leaves the estimator as it was.
        """
        check_parameters(self, BUDGET_RULES)
        require_room(self.budget)
        with telling(self.verbose), single_threaded_blas():
            fitted = copy.copy(self)._fitted(X, y, sample_weight)  # noqa: SLF001
        self.__dict__ = dict(vars(fitted))
        return self

    def _fitted(self, X: Any, y: Any, sample_weight: Any) -> Self:
        (watch := Watch(self.max_time)).expect(1, 1)
        training = Training(self, self._source(X, y, sample_weight), watch)
        fit = training.run()
        watch.finish(1)
        self.record, self.certificate_, self.smoothing_ = fit.record, fit.certificate, fit.smoothing
        self.n_iter_, (self.probA_, self.probB_) = fit.passes, fit.sigmoids
        assert fit.record.optima is not None
        self._store_margins(fit.record.optima)
        if (stop := fit.certificate.stop) != "converged":
            cause = "the limit of float64 precision" if stop == "precision" else f"{stop}={getattr(self, stop)}"
            cause = cause.replace("max_iter=-1", "its default limit of passes")
            warn(
                f"Solver terminated early ({cause}), with a duality gap of {fit.certificate.gap:.2g} above "
                f"tol={self.tol:g}. Scale the columns, lower C, or raise {'tol' if stop == 'precision' else stop}.",
                StoppedShortWarning,
            )
        self._warn_if_input_is_ignored(training.sample.X, None, training.sample.weights)
        return self

    def _source(self, X: Any, y: Any, sample_weight: Any) -> Source:
        checked = functools.partial(Batch.of, type(self)(n_jobs=self.n_jobs))  # It travels, so it holds no old fit.
        if not (isinstance(X, InPasses) or is_dask(X)):
            batch = checked(X, *gathered(on_host(y), on_host(sample_weight)))
            return Source(lambda measure, _: measure(batch))
        batches = X.batches if isinstance(X, InPasses) else Partitions(X, y, sample_weight)

        def total(measure: Callable[[Batch], Any], merge: Callable[[Any, Any], Any]) -> Any:
            return batches.total(functools.partial(_measured, checked, measure), merge)

        return Source(total, is_remote=active_client() is not None)


def _measured(checked: Callable[..., Batch], measure: Callable[[Batch], Any], *rows: Any) -> Any:
    return measure(checked(*rows))
