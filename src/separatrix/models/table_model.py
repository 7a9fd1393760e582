"""An estimator together with all that it needs to read tables."""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self, TypeVar

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone, is_classifier, is_outlier_detector
from sklearn.metrics import accuracy_score
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from separatrix._batches import Batches, InPasses
from separatrix._cluster.methods import joined, lazy_on_dask
from separatrix._cluster.partitions import Partitions, gathered, is_dask
from separatrix._labels import label_array
from separatrix._types import Array
from separatrix._weights import checked_weights
from separatrix.models.batches import LabelledBatches
from separatrix.models.encoded_batches import EncodedBatches, sampled_encoder
from separatrix.svm.labels import checked_targets, r_squared
from separatrix.tables.convert import as_table
from separatrix.tables.encoder import Encoder, TfIdf
from separatrix.tables.labels import (
    TargetScale,
    class_labels,
    known_labels,
    require_shared_labels,
    target_numbers,
    target_values,
    warn_of_spoilt_numbers,
)
from separatrix.tables.names import Key, gathered_names, position_of
from separatrix.tables.partitioned import Partitioned
from separatrix.tables.schema import Schema
from separatrix.tables.table import Table
from separatrix.text.classifier import TextClassifier

Model = TypeVar("Model", bound="TableModel")


def estimator_has(method: str) -> Callable[[Any], bool]:
    return lambda model: hasattr(getattr(model, "estimator_", model.estimator), method)


class TableModel(MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """Encode a table for ``estimator``, and match later tables to the same columns.

    Numbers and dates are standardised, categories one-hot encoded and text weighted by TF-IDF. Identifier and constant
    columns are left out. Sparse data are used as they are, and ``NaiveBayes`` gets the typed columns themselves.
    ``SVR``, ``NuSVR`` and ``LinearSVR`` get a standardised target, so their ``C`` and ``epsilon`` count its standard
    deviations; predictions are in the original units.

    ``text`` maps a text column to its options, a dict with any of ``ngrams``, ``char_ngrams`` and ``max_terms``. The
    model has whichever methods of prediction its estimator has, and these attributes:

    - ``estimator_``: a fitted clone, which has the other methods and attributes.
    - ``encoder_``: its ``feature_names`` and ``sources`` trace each feature to its column. None if nothing is encoded.
    - ``schema_``: the training columns, for ``read_table(source, like=...)``.
    - ``target_scale_``: a regression's ``centre`` and ``spread``, or None.
    - ``classes_``, ``n_features_in_``, ``feature_names_in_``: as in scikit-learn, counting the table's own columns.

    >>> from sklearn.linear_model import LogisticRegression
    >>> rows = [{"sky": "clear", "go": "yes"}, {"sky": "rain", "go": "no"}]
    >>> TableModel(LogisticRegression()).fit(rows, "go").predict([{"Sky": "rain"}]).tolist()
    ['no']
    """

    def __init__(self, estimator: Any, *, text: Any = None) -> None:
        self.estimator = estimator
        self.text = text

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """``y`` holds the labels, or names the column of ``X`` that does; by default, the target it was read with.

        ``sample_weight`` is by default the weights that ``X`` was read with, if any.
        """
        if self.text and self.reads_tables:
            raise ValueError(
                f"{type(self.estimator).__name__} reads text itself, so leave out text=. NaiveBayes takes the same "
                "options in columns, as in {'review': ('text', {'ngrams': 2})}."
            )
        if isinstance(X, InPasses):
            return self._fit_in_passes(X.example, y, X.batches)
        if is_dask(X) and getattr(self.estimator, "fits_in_passes", False):
            tables = Partitioned.of(Partitions(X, y, sample_weight))
            return self._fit_in_passes(tables.blank, target_key(self, tables.blank, y), tables)
        X, y, sample_weight = gathered(X, y, sample_weight)
        table = as_table(X)
        target = target_key(self, table, y)
        schema = training_schema(table, target)
        labels = y if target is None else training_labels(self, table, target)
        if target is None and y is not None:
            labels = label_array(y, warn=True)
            if len(labels) != len(table):
                raise ValueError(f"y has {len(labels)} labels for {len(table)} rows; give one label per row.")
            if is_classifier(self) and not isinstance(X, Table) and str(getattr(y, "dtype", "")) != "category":
                warn_of_spoilt_numbers(labels)
        sample_weight = table.weights if sample_weight is None else sample_weight
        weight = None if sample_weight is None else checked_weights(sample_weight, len(table))
        features, encoder = schema.match(table), None
        if self.reads_tables:
            prepared = features if features.sparse is None else features.sparse
        elif features.sparse is not None:
            prepared = features.sparse
        else:
            encoder = Encoder.fit(features, weight, self.text)
            prepared = encoder.transform(features)
        weighted = {} if weight is None else {"sample_weight": weight}
        scale = None
        if getattr(self.estimator, "_wants_scaled_target", False):
            labels = checked_targets(labels, len(table))
            scale = TargetScale.of(labels, weight)
            labels = scale.scaled(labels)
        return adopt(self, clone(self.estimator).fit(prepared, labels, **weighted), schema, encoder, scale)

    def _fit_in_passes(self, example: Table, target: Key | None, batches: Batches) -> Self:
        """The batches are of (Table,) or of (Table, y, weights), with the columns of ``example``."""
        schema = training_schema(example, target)
        features = schema.match(example)
        features = features if features.sparse is None else as_table(features.sparse)
        rows: Batches = LabelledBatches(batches, schema, example)
        encoder = None
        if not self.reads_tables and features.sparse is None:
            rows = EncodedBatches(rows, encoder := sampled_encoder(rows, self.text))
        return adopt(self, clone(self.estimator).fit(InPasses(features, rows), None), schema, encoder)

    def prepare(self, X: Any) -> Any:
        """What ``estimator_`` is given for these rows: a matrix, or the matched Table."""
        return self._prepared(X, keep_unseen=False)

    @lazy_on_dask
    def predict(self, X: Any) -> Array:
        """The label, or the number in the target's units, for each row. Shape (rows,)."""
        predicted = self._ask("predict", X)
        return predicted if self.target_scale_ is None else self.target_scale_.unscaled(predicted)

    @available_if(estimator_has("predict_proba"))  # type: ignore[untyped-decorator]
    @lazy_on_dask
    def predict_proba(self, X: Any) -> Array:
        """The estimator's probabilities, shape (rows, classes)."""
        return self._ask("predict_proba", X)

    @available_if(estimator_has("predict_log_proba"))  # type: ignore[untyped-decorator]
    @lazy_on_dask
    def predict_log_proba(self, X: Any) -> Array:
        """The logarithm of ``predict_proba``."""
        return self._ask("predict_log_proba", X)

    @available_if(estimator_has("decision_function"))  # type: ignore[untyped-decorator]
    @lazy_on_dask
    def decision_function(self, X: Any) -> Array:
        """The estimator's decision values for the encoded rows."""
        return self._ask("decision_function", X)

    @available_if(estimator_has("explain"))  # type: ignore[untyped-decorator]
    def explain(self, X: Any, top: int = 5) -> tuple[Any, ...]:
        """The estimator's explanation of each row. An SVM's lists ``top`` rows each way, and adds ``column_shares``."""
        from separatrix.models.explanation import explained

        return explained(self, *self._estimator_and_rows(*gathered(X)), top)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Accuracy, or R² for a regressor. Without ``y``, the labels are those in the target column of ``X``."""
        check_is_fitted(self)
        if is_outlier_detector(self):
            raise ValueError("A novelty detector has no true labels to be scored on; use predict or decision_function.")
        if is_dask(X):
            truth, predicted, sample_weight = joined(self._truth_and_predicted, X, y, sample_weight)
        else:
            y, sample_weight = gathered(y, sample_weight)
            truth, predicted = self._truth_and_predicted(X, y)
        if not is_classifier(self):
            return r_squared(truth, predicted, sample_weight)
        truth = known_labels(truth, self.classes_)
        require_shared_labels(truth, self.classes_, X.where() if isinstance(X, Table) else "X")
        right = truth.astype(object) == predicted.astype(object)
        return float(accuracy_score(np.ones_like(right), right, sample_weight=sample_weight))

    def _truth_and_predicted(self, X: Any, y: Any) -> tuple[Array, Array]:
        table = as_table(X, like=self.schema_)
        predicted = self.predict(table)
        if y is None:
            return labels_in(self, table), predicted
        if _is_key(y):
            return target_values(table.column(_column_key(table, y)), table.origin), predicted
        return label_array(y), predicted

    @property
    def classes_(self) -> Array:
        return np.asarray(self.estimator_.classes_)

    @property
    def n_features_in_(self) -> int:
        return int(self.schema_.sparse_width or len(self.schema_.names))

    @property
    def feature_names_in_(self) -> Array:
        if not (self.schema_.named and self.schema_.names):
            raise AttributeError("The model was fitted on data without column names.")
        return np.array(self.schema_.names, dtype=object)

    @property
    def reads_tables(self) -> bool:
        return bool(getattr(self.estimator, "reads_tables", False))

    def _prepared(self, X: Any, *, keep_unseen: bool) -> Any:
        check_is_fitted(self)
        features = self.schema_.match(X, keep_unseen=keep_unseen)
        if features.sparse is not None:
            return features.sparse
        return features if self.encoder_ is None else self.encoder_.transform(features)

    def _ask(self, method: str, X: Any) -> Array:
        estimator, rows = self._estimator_and_rows(X)
        return np.asarray(getattr(estimator, method)(rows))

    def _estimator_and_rows(self, X: Any) -> tuple[Any, Any]:
        check_is_fitted(self)
        estimator = self.estimator_
        # A LIBSVM feature that training never saw still adds to a distance, where the estimator can take it.
        rows = self._prepared(X, keep_unseen=getattr(estimator, "can_widen", False))
        if self.schema_.sparse_width is not None and rows.shape[1] > self.schema_.sparse_width:
            estimator = copy.copy(estimator)
            estimator.n_features_in_, estimator.record = rows.shape[1], estimator.record.widened(rows.shape[1])
        return estimator, rows

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.estimator_type, tags.target_tags.required = inner.estimator_type, inner.target_tags.required
        tags.classifier_tags, tags.regressor_tags = inner.classifier_tags, inner.regressor_tags
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.input_tags.sparse = inner.input_tags.sparse
        return tags

    def _state(self) -> dict[str, Any]:
        scale = {} if self.target_scale_ is None else {"target_scale": self.target_scale_._asdict()}
        return {"estimator": self.estimator_, "schema": self.schema_, "encoder": self.encoder_, **scale}

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        estimator, schema, encoder = state["estimator"], state["schema"], state["encoder"]
        if not (
            isinstance(estimator, BaseEstimator) and isinstance(schema, Schema) and isinstance(encoder, Encoder | None)
        ):
            raise ValueError("A table model needs an estimator, its columns and their encoding.")
        if encoder is not None:
            sources = encoder.sources
            if not set(sources) <= set(schema.names) or len(sources) != getattr(
                estimator, "n_features_in_", len(sources)
            ):
                raise ValueError("The model's encoding does not fit its columns and its estimator.")
        scale = TargetScale(**state["target_scale"]) if "target_scale" in state else None
        if scale is not None and not (np.isfinite(scale).all() and scale.spread > 0):
            raise ValueError("The scale of the model's target is not valid.")
        parts = (part for part in (encoder.parts if encoder else ()) if isinstance(part, TfIdf))
        text = {part.column: part.tokeniser.options for part in parts if part.tokeniser.options}
        return adopt(cls(clone(estimator), text=text or None), estimator, schema, encoder, scale)


def target_key(model: TableModel, table: Table, y: Any) -> Key | None:
    if y is not None:
        return _column_key(table, y) if _is_key(y) else None
    if table.origin.target not in table.names and get_tags(model.estimator).target_tags.required:
        raise ValueError("TableModel requires y to be passed, but the target y is None; give labels or a column.")
    return table.origin.target if table.origin.target in table.names else None


def training_schema(table: Table, target: Key | None) -> Schema:
    schema = Schema.of(table, target)
    if not schema.names and not schema.sparse_width:
        if table.origin.format is None:  # In scikit-learn's words, which its checks look for.
            raise ValueError(f"X has 0 feature(s) (shape=({len(table)}, 0)) while a minimum of 1 is required.")
        raise ValueError(
            f"{table.where()} has no column to learn from besides the target. Ignore fewer or, if its columns "
            "were read as one, pass --delimiter."
        )
    if not len(table):
        raise ValueError(f"{table.where()} has no rows to learn from.")
    return schema


def training_labels(model: TableModel, table: Table, target: Key) -> Array | None:
    if is_classifier(model):
        return class_labels(table, target)
    return None if is_outlier_detector(model) else target_numbers(table.column(target), table.origin)


def labels_in(model: TableModel, X: Any) -> Array:
    """The true labels in a table that has the target column, spelt as in ``classes_``."""
    check_is_fitted(model)
    table = as_table(X, like=model.schema_)
    column = model.schema_.target_of(table)
    if not is_classifier(model):
        return target_numbers(column, table.origin)
    return known_labels(target_values(column, table.origin), model.classes_)


def adopt(
    model: Model, estimator: Any, schema: Schema, encoder: Encoder | None, scale: TargetScale | None = None
) -> Model:
    """The model, fitted as if it had itself fitted this estimator on such columns."""
    model.estimator_, model.encoder_, model.target_scale_ = estimator, encoder, scale
    model.schema_ = replace(schema, unused=_left_out(estimator, schema, encoder))
    return model


def _left_out(estimator: Any, schema: Schema, encoder: Encoder | None) -> frozenset[str]:
    if encoder is not None:
        return frozenset(schema.names).difference(part.column for part in encoder.parts)
    estimator = getattr(estimator, "estimator_", estimator)  # It may be wrapped in costs.
    if isinstance(estimator, TextClassifier):
        return estimator.record.schema.unused
    families = getattr(estimator, "columns_", {}).values()  # Sparse data have these, but no names.
    return frozenset(name for name, family in zip(schema.names, families, strict=False) if family == "ignore")


def _is_key(y: Any) -> bool:
    return isinstance(y, str | int | np.integer)


def _column_key(table: Table, key: Key) -> Key:
    """A position counts the columns as the user gave them, in which a vector is one."""
    if not table.origin.vectors or key in table.names:
        return key
    names = gathered_names(table.names, table.origin.vectors)
    return names[position_of(key, names, table.where(), named=table.origin.named)]
