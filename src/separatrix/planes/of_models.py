"""Planes through a fitted classifier, or through the rows that have no hard margin."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import narwhals as nw
import numpy as np
from scipy import sparse

from separatrix._labels import label_array
from separatrix._types import Array, Floats, Ints
from separatrix._wording import quoted
from separatrix.kernels.base import Kernel
from separatrix.kernels.expansion import decision_function, features_of, variable_names
from separatrix.kernels.features import Feature
from separatrix.kernels.geometry import dense
from separatrix.kernels.standard import Linear
from separatrix.kernels.symbolic import Atom, Poly
from separatrix.models.labelled import estimator_of, true_labels
from separatrix.models.table_model import TableModel
from separatrix.planes.feature_space import among_features, evaluated, projected, substituted
from separatrix.planes.plane import GRID, NoPlaneError, Plane, Window, chosen_columns, telling_pair, two_wide
from separatrix.svm.errors import NotSeparableError
from separatrix.tables.column import MISSING_CODE, Column
from separatrix.tables.convert import as_table
from separatrix.tables.names import Key
from separatrix.tables.table import Table

MAX_POINTS = 1500
MAX_SPARSE_WIDTH = 2000
MAX_FEATURES = 120  # With more, a kernel is not multiplied out.
ROUNDING = 1e-10
CELLS_AT_ONCE = 4_000_000


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows that are drawn: all of them, or an even sample."""

    X: Any
    table: Table  # Their features.
    index: Ints
    codes: Ints
    classes: tuple[Any, ...]
    total: int

    @classmethod
    def of(cls, X: Any, features: Table, labels: Array, classes: Sequence[Any], needed: Any = ()) -> "Rows":
        position = {label: k for k, label in enumerate(dict.fromkeys([*classes, *labels.tolist()]))}
        codes = np.array([position[label] for label in labels.tolist()], np.int64)
        first = np.union1d(np.unique(codes, return_index=True)[1], needed).astype(np.int64)
        others = np.random.default_rng(0).permutation(np.delete(np.arange(len(codes)), first))
        index = np.union1d(first, others[: max(MAX_POINTS - len(first), 0)])
        return cls(X, features[index], index, codes[index], tuple(position), len(codes))

    def bare_plane(self, names: tuple[str, ...], points: Floats) -> Plane:
        return Plane(names, points, self.codes, self.classes, Window.around(points), self.total)

    def only(self, kept: Array) -> "Rows":
        return replace(self, table=self.table[kept], index=self.index[kept], codes=self.codes[kept])


def model_plane(model: Any, X: Any, y: Any, columns: Sequence[Key] | None) -> Plane:
    """A slice through the model's input space, over ``columns`` or the two that tell the classes apart best."""
    estimator, rows = estimator_of(model), _rows_for(model, X, y)
    unused = set(getattr(getattr(model, "encoder_", None), "left_out", ()))
    table, shown, rows = _on_axes(rows, columns, unused)
    plane = rows.bare_plane(tuple(table.names[j] for j in shown), _coordinates(table, shown))
    is_bayes, others = hasattr(estimator, "to_logistic"), len(set(table.names) - unused - set(plane.names))
    typical = [_typical(column, missing=is_bayes) for column in table.columns]

    def rows_at(at: Floats) -> Any:
        cells = [column.take(np.zeros(len(at), np.int64)) for column in typical]
        for axis, j in enumerate(shown):
            cells[j] = replace(cells[j], values=at[:, axis])
        return _as_given(Table(cells, table.origin), rows, model)

    def over(method: str, at: Floats) -> Array:
        pieces = np.array_split(at, 1 + at.size * len(typical) // CELLS_AT_ONCE)
        return np.concatenate([getattr(model, method)(rows_at(piece)) for piece in pieces])

    plane = replace(plane, left_out=others * is_bayes, held=others * (not is_bayes), support=_support(model, rows))
    if len(model.classes_) > 2 or not hasattr(model, "decision_function"):
        order = np.argsort(model.classes_)
        regions = order[np.searchsorted(model.classes_, over("predict", plane.window.nodes), sorter=order)]
        return replace(plane, regions=regions.reshape(GRID, GRID))
    plane = replace(plane.with_values(lambda at: over("decision_function", at)), has_margin=_is_svm(estimator))
    if not _is_svm(estimator):
        return plane
    low, step = plane.points.min(axis=0), np.ptp(plane.points, axis=0) + (np.ptp(plane.points, axis=0) == 0)
    corners = dense(_prepared(model, rows_at(low + np.vstack([[0, 0], np.diag(step)]))))
    return replace(
        plane,
        decision=_sliced_decision(estimator, corners, low, step),
        variables=tuple(table.names[j] for j in shown),
        is_flat=type(_kernel_of(estimator)) is Linear,
        margin=estimator.margin_ if model is estimator and hasattr(model, "margin_") else None,
    )


def feature_plane(model: Any, X: Any, y: Any) -> Plane:
    """The rows in the feature space of a two-class SVM."""
    estimator = estimator_of(model)
    if not isinstance(kernel := _kernel_of(estimator), Kernel) or len(model.classes_) != 2:
        raise ValueError(
            "Feature space is drawn for a separatrix SVM with two classes and a named kernel or kernel object; "
            "for other models, use plot_boundary."
        )
    rows = _rows_for(model, X, y)
    inputs = _prepared(model, rows.table)
    plane = rows.bare_plane((), np.zeros((len(rows.index), 2)))
    plane = replace(plane, support=_support(model, rows), has_margin=True, margin=estimator.margin_)
    b, expansion = Fraction(float(estimator.intercept_[0])), _expansion(estimator)
    if expansion is None:
        dimension = estimator.n_features_in_ if type(kernel) is Linear else math.inf
        gram, f = kernel(inputs, inputs), estimator.decision_function(inputs)
        return projected(plane, gram, f, 1 / estimator.margin_, dimension)
    features, totals = expansion
    encoder = getattr(model, "encoder_", None)
    names = encoder.feature_names if encoder else rows.table.names or None
    plane = replace(plane, variables=variable_names(inputs.shape[1], names), is_encoded=encoder is not None)
    return among_features(plane, features, dense(inputs), totals, b)


def witness_plane(error: NotSeparableError, X: Any, y: Any, columns: Sequence[Key] | None) -> Plane:
    table, labels = as_table(X), label_array(y)
    if not len(table) == len(labels) == len(error.witness):
        raise ValueError(f"The witness weighs {len(error.witness):,} rows; give the X and y of the fit that failed.")
    weights = np.where(error.witness > ROUNDING, error.witness, 0.0)
    rows = Rows.of(X, table, labels, np.unique(labels).tolist(), np.flatnonzero(weights))
    pair = [rows.classes.index(label) for label in error.classes]
    table, shown, rows = _on_axes(rows.only(np.isin(rows.codes, pair)), columns, set())
    plane = rows.bare_plane(tuple(table.names[j] for j in shown), _coordinates(table, shown))
    witness = weights[rows.index]
    means = [witness[rows.codes == k] @ plane.points[rows.codes == k] for k in pair]
    # The error does not name its kernel, but the two means show whether they meet in these columns too.
    meet = bool((np.abs(means[0] - means[1]) <= 1e-3 * np.ptp(plane.points, axis=0) + 1e-12).all())
    return replace(plane, witness=witness, is_flat=meet, total_rows=int(np.isin(labels, error.classes).sum()))


def _rows_for(model: Any, X: Any, y: Any) -> Rows:
    labels = true_labels(model, X, y)
    features = model.schema_.match(X) if isinstance(model, TableModel) else as_table(X)
    if getattr(estimator_of(model), "kernel", None) == "precomputed":
        raise ValueError("A precomputed kernel has no values between the rows, so it has no boundary to draw.")
    model.predict(_as_given(features[:1], Rows.of(X, features, labels[:1], ()), model))  # Checks the columns.
    return Rows.of(X, features, labels, model.classes_.tolist())


def _on_axes(rows: Rows, columns: Sequence[Key] | None, unused: set[str]) -> tuple[Table, list[int], Rows]:
    """The rows that have a number in each chosen column, as a dense table, with the positions of those columns."""
    table = rows.table
    if table.sparse is not None:
        if table.sparse.shape[1] > MAX_SPARSE_WIDTH:
            raise NoPlaneError(f"{table.sparse.shape[1]:,} sparse features are too many to draw a slice through.")
        table = as_table(table.sparse.toarray())
    usable = [j for j, c in enumerate(table.columns) if c.kind == "number" and not c.missing.all()]
    if columns is not None:
        shown = chosen_columns(columns, table.names, "the model")
        for j in set(shown) - set(usable):
            raise ValueError(f"Column {quoted(table.names[j])} holds no numbers to draw; choose a numeric column.")
    elif usable := [j for j in usable if table.names[j] not in unused]:
        shown = [usable[j] for j in telling_pair(_numbers(table, usable), rows.codes)]
    else:
        raise NoPlaneError("A boundary is drawn over numeric columns, and these data have none.")
    complete = np.asarray(np.isfinite(_coordinates(table, shown)).all(axis=1))
    if not complete.any():
        raise NoPlaneError("No row has a number in both columns; choose another pair.")
    return table[complete], shown, rows.only(complete)


def _numbers(table: Table, positions: list[int]) -> Floats:
    return np.column_stack([table.columns[j].numbers for j in positions])


def _coordinates(table: Table, shown: list[int]) -> Floats:
    return two_wide(_numbers(table, shown))


def _typical(column: Column, *, missing: bool) -> Column:
    """One cell: the median, or the commonest level."""
    present = column.values[~column.missing]
    missing = missing or not present.size or column.kind == "text"
    if column.is_numeric:
        return replace(column, values=np.array([np.nan if missing else np.median(present)], np.float64))
    return replace(column, values=np.array([MISSING_CODE if missing else np.bincount(present).argmax()], np.int32))


def _as_given(table: Table, rows: Rows, model: Any) -> Any:
    """Rows in the kind of container that the model was given."""
    if rows.table.sparse is not None:
        return sparse.csr_matrix(table.to_matrix())
    if isinstance(model, TableModel) or getattr(model, "reads_tables", False) or isinstance(rows.X, Table):
        return table
    frame = nw.from_native(rows.X, pass_through=True)
    if isinstance(frame, nw.DataFrame):
        cells = {
            name: c.numbers if c.is_numeric else c.to_numpy()
            for name, c in zip(frame.columns, table.columns, strict=True)
        }
        return nw.from_dict(cells, backend=frame.implementation).to_native()
    return table.to_matrix()


def _prepared(model: Any, X: Any) -> Any:
    """The matrix that the kernel sees."""
    return model.prepare(X) if isinstance(model, TableModel) else as_table(X).to_matrix()


def _is_svm(estimator: Any) -> bool:
    return hasattr(estimator, "support_") and hasattr(estimator, "dual_coef_")


def _support(model: Any, rows: Rows) -> Array | None:
    """Which rows are support vectors; None if they are not the training rows."""
    estimator = estimator_of(model)
    if not _is_svm(estimator) or estimator.shape_fit_[0] != rows.total:
        return None
    _, drawn, vectors = (part[:20] for part in np.intersect1d(rows.index, estimator.support_, return_indices=True))
    if drawn.size and estimator.support_vectors_.shape[0]:
        ours, theirs = dense(_prepared(model, rows.table[drawn])), dense(estimator.support_vectors_[vectors])
        if not np.allclose(ours, theirs):
            return None
    return np.isin(rows.index, estimator.support_)


def _kernel_of(estimator: Any) -> object:
    """None for anything but a fitted SVM of ours."""
    return getattr(getattr(estimator, "record", None), "kernel", None)


def _expansion(svm: Any) -> tuple[list[Feature], list[Fraction]] | None:
    """The kernel's features and each one's sum over the support vectors, where they are few."""
    try:
        features = features_of(_kernel_of(svm), min(svm.n_features_in_, MAX_FEATURES + 1))
    except ValueError:
        return None
    if max(len(features), svm.n_features_in_) > MAX_FEATURES or any(feature.weight <= 0 for feature in features):
        return None
    if type(svm.record.kernel) is Linear:
        return features, list(map(Fraction, dense(svm.coef_)[0].tolist()))
    vectors, coefficients = dense(svm.support_vectors_), dense(svm.dual_coef_)[0]
    return features, [Fraction(float(evaluated(poly, vectors) @ coefficients)) for _, poly in features]


def _sliced_decision(svm: Any, corners: Floats, low: Floats, step: Floats) -> Poly | None:
    """f in the two drawn columns. Encoding is affine in them, so three corners of the slice determine it."""
    expansion = _expansion(svm)
    if expansion is None:
        return None
    slopes = (corners[1:] - corners[0]) / step[:, np.newaxis]
    axes = [Poly.constant(Fraction(1)), Poly.atom(Atom(column=0)), Poly.atom(Atom(column=1))]
    inputs = [
        Poly.sum(axis * Fraction(factor) for axis, factor in zip(axes, factors, strict=True))
        for factors in np.vstack([corners[0] - low @ slopes, slopes]).T.tolist()
    ]
    features, totals = expansion
    decision = decision_function(features, totals, Fraction(float(svm.intercept_[0])))
    return substituted(decision, inputs)
