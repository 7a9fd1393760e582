"""Decorators that let an estimator's methods take Dask frames and arrays."""

import copy
import functools
import operator
import uuid
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from sklearn.base import is_classifier, is_regressor
from sklearn.utils.validation import check_is_fitted

from separatrix._cluster.connection import active_client, require_same_version
from separatrix._cluster.frames import assignable, is_frame, require_fixed_order
from separatrix._cluster.partitions import Partitions, gathered, is_dask, on_partition, pieces_of, row_count, shipped
from separatrix._devices import on_host
from separatrix._labels import label_array
from separatrix._types import Array

Method = TypeVar("Method", bound=Callable[..., Any])


def lazy_on_dask(method: Method) -> Method:
    """For a method that answers each row by itself: Dask rows give a Dask array, with a chunk for each partition."""

    @functools.wraps(method)
    def answer(self: Any, X: Any) -> Any:
        return _mapped(self, method.__name__, X) if is_dask(X) else method(self, X)

    return cast(Method, answer)


def _mapped(model: Any, method: str, X: Any) -> Any:
    import dask.array
    from dask.highlevelgraph import HighLevelGraph

    check_is_fitted(model)
    if (client := active_client()) is not None:
        require_same_version(client)
    if is_frame(X):
        require_fixed_order(X)
    empty, (pieces, sizes) = _no_answers(model, method, X), pieces_of(X)
    # Fitting only rebinds attributes, so a shallow copy keeps a later fit from changing these answers.
    work = shipped(functools.partial(_answers, copy.copy(model), method, empty))
    name, zeros = f"{method}-{uuid.uuid4().hex}", (0,) * (empty.ndim - 1)
    layer: Any = {(name, at, *zeros): (on_partition, work.key, at, piece.key) for at, piece in enumerate(pieces)}
    graph = HighLevelGraph.from_collections(name, layer, dependencies=[work, *pieces])
    answers = dask.array.Array(graph, name, (tuple(sizes), *zip(empty.shape[1:])), meta=empty)
    return assignable(answers, X, work) if is_frame(X) else answers


def _answers(model: Any, method: str, empty: Array, rows: Any) -> Array:
    return np.asarray(getattr(model, method)(rows), empty.dtype) if row_count(rows) else empty


def _no_answers(model: Any, method: str, X: Any) -> Array:
    """The answers for no rows. Dask must know their type and width before it has any row to ask about.

    They follow scikit-learn's conventions. An estimator whose scores are not float64 says so in ``_score_dtype(X)``.
    """
    if not is_classifier(model):
        return np.empty(0, np.int64 if method == "predict" and not is_regressor(model) else np.float64)
    estimator, classes = getattr(model, "estimator_", model), len(model.classes_)
    if method == "predict":
        return np.asarray(model.classes_[:0])
    if method != "decision_function":
        dtype = model._score_dtype(X) if hasattr(model, "_score_dtype") else np.float64  # noqa: SLF001
        return np.empty((0, classes), dtype)
    if classes == 2:
        return np.empty(0)
    is_by_pair = getattr(estimator, "decision_function_shape", None) == "ovo"
    return np.empty((0, classes * (classes - 1) // 2 if is_by_pair else classes))


def joined(work: Callable[[Any, Any], tuple[Array, ...]], X: Any, y: Any, sample_weight: Any) -> list[Array]:
    """The arrays that ``work(X, y)`` gives for each partition, each joined over all of them, and then the weights."""

    def arrays(X: Any, y: Any, weights: Any) -> list[tuple[Array, ...]]:
        return [(*work(X, y), np.broadcast_to(1.0 if weights is None else weights, row_count(X)))]

    if (parts := Partitions(X, y, sample_weight).total(arrays, operator.add)) is None:
        raise ValueError("X has no rows; give at least one.")
    return [np.concatenate(pieces) for pieces in zip(*parts, strict=True)]


def scoring_dask(score: Method, metric: Callable[..., Any]) -> Method:
    """scikit-learn's ``score``, for which only predictions, labels and weights leave the partitions."""

    @functools.wraps(score)
    def scored(self: Any, X: Any, y: Any, sample_weight: Any = None) -> Any:
        if not is_dask(X):
            y, sample_weight = gathered(on_host(y), on_host(sample_weight))
            return metric(y, self.predict(X), sample_weight=sample_weight)
        check_is_fitted(self)
        truth, predicted, weights = joined(lambda X, y: (label_array(y), self.predict(X)), X, y, sample_weight)
        return metric(truth, predicted, sample_weight=weights)

    return cast(Method, scored)
