"""The input handling that the namesakes of scikit-learn's estimators share: one family over one matrix."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self, cast

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import get_tags
from sklearn.utils.validation import validate_data

from separatrix._cluster.partitions import Partitions, gathered, is_dask
from separatrix._labels import distinct_labels
from separatrix._patching import replaced_class
from separatrix._sparse import require_well_formed
from separatrix._types import Floats, Matrix
from separatrix._wording import listed
from separatrix.naive_bayes.base import BaseNaiveBayes
from separatrix.naive_bayes.cells import Cells, densified
from separatrix.naive_bayes.families.base import Family
from separatrix.naive_bayes.labels import Labels, read_labels, require_declared
from separatrix.naive_bayes.statistics import Statistics
from separatrix.naive_bayes.streaming import require_weight
from separatrix.tables.names import Key
from separatrix.tables.schema import Schema
from separatrix.tables.table import Table


class DropIn(BaseNaiveBayes):
    _family: ClassVar[type[Family]]

    def __setstate__(self, state: dict[str, Any]) -> None:
        # After patch_sklearn, pickle finds this class where a model of scikit-learn's own names its class.
        if "_sklearn_version" in state and (original := replaced_class(type(self))) is not None:
            self.__class__ = original
            self.__setstate__(state)
        else:
            super().__setstate__(state)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from ``X`` of shape (rows, columns), where NaN is missing. A weight of k is k copies of a row."""
        with self._all_or_nothing():
            if is_dask(X):
                return self._adopt(self._count_partitions(Partitions(X, y, sample_weight)))
            return self._adopt(self._count(X, *gathered(y, sample_weight), reset=True))

    def _count_partitions(self, partitions: Partitions) -> Statistics:
        """One pass, in which a copy of the model reads each partition. The first copy's columns become its own."""
        unfitted = clone(self)

        def count(X: Any, y: Any, weights: Any) -> tuple[Self, Statistics] | None:
            reader: Self = copy.copy(unfitted)
            statistics = reader._count(X, y, weights, reset=True)
            return (reader, statistics) if statistics.class_count.any() else None

        def merge(earlier: tuple[Self, Statistics], later: tuple[Self, Statistics]) -> tuple[Self, Statistics]:
            first: Self = earlier[0]
            first._check_same_columns(later[0])
            return first, earlier[1].merge(later[1])

        total = require_weight(partitions.total(count, merge))
        reader: Self = total[0]
        self.__dict__.pop("feature_names_in_", None)
        self._restore_columns(reader._columns_state())
        return cast(Statistics, total[1])

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn from one more batch. The first call lists all ``classes``. Batches give the same model as one fit."""
        X, y, sample_weight = gathered(X, y, sample_weight)
        is_first = not self.__sklearn_is_fitted__()
        if is_first and classes is None:
            raise ValueError(
                "classes must be passed on the first call to partial_fit. List every label that y may hold."
            )
        declared = self.classes_ if classes is None else distinct_labels(classes)
        if not is_first and declared.tolist() != self.classes_.tolist():
            raise ValueError(
                f"classes=[{listed(declared.tolist())}] is not the same as on last call to partial_fit, which had "
                f"[{listed(self.classes_.tolist())}]. Leave it out after the first call."
            )
        with self._all_or_nothing():
            batch = self._count(X, y, sample_weight, reset=is_first)
            require_declared(batch.classes, declared)
            return self._adopt(batch.for_classes(declared) if is_first else self._statistics.merge(batch))

    def _count(self, X: Any, y: Any, sample_weight: Any = None, *, reset: bool = False) -> Statistics:
        cells = self._cells(X, reset=reset, fitting=True)
        labels = read_labels(y, sample_weight, len(cells))
        return Statistics(labels.classes, labels.class_count, (self._count_family(cells, labels),))

    def _count_family(self, cells: Cells, labels: Labels) -> Family:
        return self._family.count(cells, labels)

    def _read(self, X: Any) -> tuple[int, Sequence[Cells]]:
        cells = self._cells(X, reset=False, fitting=False)
        return len(cells), [cells]

    def _cells(self, X: Any, *, reset: bool, fitting: bool) -> Cells:
        tags = get_tags(self).input_tags
        if reset:
            self._schema = Schema.of(X) if isinstance(X, Table) else None
        if isinstance(X, Table):
            X = (X if self._schema is None else self._schema.match(X)).to_matrix()
        require_well_formed(X)
        # The values are checked later, a chunk at a time, on the way into the compiled loops.
        X = validate_data(self, X, reset=reset, accept_sparse="csr" if tags.sparse else False, ensure_all_finite=False)
        if reset:
            self._sparse_input = bool(sparse.issparse(X))
        refuses = tags.positive_only and (fitting or not self._scores_negative_values())
        return Cells(X, self._keys(), refuse_negative=f"{type(self).__name__} (input X)" if refuses else None)

    def _scores_negative_values(self) -> bool:
        return False

    def _keys(self) -> Sequence[Key]:
        if self._schema is not None and self._schema.named and self._schema.names:
            return self._schema.names
        names = getattr(self, "feature_names_in_", None)
        return range(self.n_features_in_) if names is None else names.tolist()

    def _blocks(self) -> Sequence[tuple[type[Family], Sequence[Key]]]:
        return [(self._family, self._keys())]

    def _places(self) -> Sequence[tuple[Sequence[int], bool]]:
        refuses_negative = get_tags(self).input_tags.positive_only and not self._scores_negative_values()
        return [(range(self.n_features_in_), refuses_negative)]

    def _as_input(self, blocks: Sequence[Matrix], rows: int) -> Any:
        return blocks[0] if self._sparse_input else densified(blocks[0])

    def _check_same_columns(self, other: Self) -> None:
        if list(self._keys()) != list(other._keys()):
            raise ValueError(
                f"Cannot merge models of different columns ({listed(self._keys())} and {listed(other._keys())}); "
                "fit both on the same columns, in the same order."
            )

    def _columns_state(self) -> dict[str, Any]:
        names = getattr(self, "feature_names_in_", None)
        return {"width": self.n_features_in_, "names": names, "schema": self._schema, "sparse": self._sparse_input}

    def _restore_columns(self, state: Mapping[str, Any]) -> None:
        self.n_features_in_, self._schema, self._sparse_input = int(state["width"]), state["schema"], state["sparse"]
        if state["names"] is not None:
            self.feature_names_in_ = np.array(state["names"], dtype=object)
        if self.n_features_in_ < 1 or len(self._keys()) != self.n_features_in_:
            raise ValueError("its column names do not fit its width")

    def _table(self, name: str, shape: tuple[int, ...]) -> Floats:
        """A fitted attribute. Predictions read these because people edit them, so the loops cannot trust the shape."""
        table = np.asarray(getattr(self, name), dtype=np.float64)
        if table.shape != shape:
            raise ValueError(f"{name} has been given the shape {table.shape}, but the model needs {shape}.")
        return table
