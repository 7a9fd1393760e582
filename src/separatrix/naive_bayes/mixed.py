"""One Naive Bayes over any mix of columns."""

import copy
import itertools
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from separatrix._batches import InPasses
from separatrix._cluster.partitions import Partitions, gathered, is_dask
from separatrix._labels import distinct_labels
from separatrix._types import Floats, Matrix
from separatrix._wording import listed, quoted
from separatrix.naive_bayes.base import BaseNaiveBayes
from separatrix.naive_bayes.cells import Cells, chunks, map_columns
from separatrix.naive_bayes.choices import AllCounts, checked_choice, given_choices
from separatrix.naive_bayes.columns import Layout
from separatrix.naive_bayes.families.base import Family, Likelihood
from separatrix.naive_bayes.families.bernoulli import Bernoulli
from separatrix.naive_bayes.labels import read_labels, require_declared
from separatrix.naive_bayes.planning import Plan, holds_negative
from separatrix.naive_bayes.samples import CONTAINERS, assemble, container_of
from separatrix.naive_bayes.smoothing import Smoothing, check_amount, checked_priors, log
from separatrix.naive_bayes.statistics import Statistics
from separatrix.naive_bayes.streaming import counted_in_passes
from separatrix.tables.convert import as_table
from separatrix.tables.names import Key
from separatrix.tables.partitioned import Partitioned
from separatrix.tables.schema import Schema
from separatrix.tables.table import Table


class NaiveBayes(BaseNaiveBayes):
    """P(class | row) is proportional to P(class) times, for each column, P(cell | class) in the column's own family.

    ``X`` is a data frame, a ``Table``, an array, a sparse matrix, or a Dask frame or array. A missing cell or an
    unseen value is left out of the product.

    - ``columns`` maps a column's name or position to "bernoulli", "categorical", "gaussian", "poisson", "binned",
      ("binned", edges), "text", ("text", options), "counts" or "ignore". The others are inferred. The options of
      text are a dict with any of ``ngrams``, ``char_ngrams`` and ``max_terms``.
    - ``alpha`` is a pseudo-count for every value, or a mapping from value to pseudo-count. At 0, a zero count vetoes.
    - ``prior_alpha`` is a pseudo-count for every class. ``priors``, in the order of the classes or by label, replaces
      their observed shares. ``class_weight``, "balanced" or a weight by label, then multiplies them.
    - A Gaussian variance divides by the rows less ``ddof``, and with ``variance="pooled"`` is shared by the classes.

    Attributes: ``columns_`` (every column's family, valid as ``columns``), and ``classes_``, ``class_count_`` and
    ``class_prior_`` of shape (classes,).

    >>> days = {"sky": ["clear", "clear", "rain", "rain"], "windy": [False, True, True, True]}
    >>> model = NaiveBayes().fit(days, ["walk", "walk", "stay", "stay"])
    >>> model.columns_
    {'sky': 'categorical', 'windy': 'bernoulli'}
    >>> model.predict_proba([{"sky": "rain", "windy": None}]).round(9)  # (2 + 1)/(2 + 2) against (0 + 1)/(2 + 2)
    array([[0.75, 0.25]])
    """

    reads_tables = True
    fits_in_passes = True
    _layout: Layout

    def __init__(
        self,
        columns: Mapping[Any, Any] | None = None,
        *,
        alpha: float | Mapping[Any, float] = 1.0,
        prior_alpha: float = 0.0,
        priors: Any = None,
        ddof: float = 0,
        variance: str = "per_class",
        class_weight: Any = None,
    ) -> None:
        self.columns = columns
        self.alpha = alpha
        self.prior_alpha = prior_alpha
        self.priors = priors
        self.ddof = ddof
        self.variance = variance
        self.class_weight = class_weight

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Choose the families and count. A weight of k is k copies of a row."""
        with self._all_or_nothing():
            if isinstance(X, InPasses):
                return self._fit_in_passes(X, container_of(X.example))
            if is_dask(X):
                tables = Partitioned.of(Partitions(X, y, sample_weight))
                container = "table" if tables.blank.sparse is not None else "pandas" if hasattr(X, "loc") else "array"
                return self._fit_in_passes(InPasses(tables.blank, tables), container)
            statistics = self._start(X, *gathered(y, sample_weight), saw_all_rows=True)
            return self._adopt(self._layout.with_words(statistics))

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn from one more batch, which may bring new values and new classes.

        The first call fixes ``columns_``, and keeps a column that is constant so far.
        """
        X, y, sample_weight = gathered(X, y, sample_weight)
        with self._all_or_nothing():
            is_first = not self.__sklearn_is_fitted__()
            if is_first:
                batch = self._start(X, y, sample_weight, saw_all_rows=False)
            else:
                batch = self._count(X, y, sample_weight)
                self._check_still_zero_or_one(X, batch)
            if classes is not None:
                declared = distinct_labels(classes)
                require_declared(batch.classes, declared)
                batch = batch.for_classes(declared)
            elif not batch.class_count.any() and not is_first:
                return self
            return self._adopt(batch if is_first else self._statistics.merge(batch))

    def _start(self, X: Any, y: Any, sample_weight: Any, *, saw_all_rows: bool) -> Statistics:
        table = as_table(X)
        plan = Plan.of(table, self.columns, has_negative=holds_negative(table))
        if not len(table):
            raise ValueError(f"{table.where()} has no rows to learn from.")
        labels = read_labels(y, table.weights if sample_weight is None else sample_weight, len(table))
        self._container = container_of(X)
        self._lay_out(plan.layout(plan.survey(table, labels), saw_all_rows=saw_all_rows))
        return self._layout.count(table, labels)

    def _fit_in_passes(self, rows: InPasses, container: str) -> Self:
        layout, statistics = counted_in_passes(self.columns, *rows)
        self._container = container
        self._lay_out(layout)
        return self._adopt(statistics)

    def _lay_out(self, layout: Layout) -> None:
        self._layout, self.columns_, self.n_features_in_ = layout, copy.copy(layout.choices), len(layout.choices)
        self.__dict__.pop("feature_names_in_", None)
        if layout.schema.named and layout.schema.names:
            self.feature_names_in_ = np.array(layout.schema.names, dtype=object)

    def _matched(self, X: Any) -> Table:
        schema = self._layout.needs
        table = as_table(X, like=schema)
        if not (schema.named or table.origin.named or table.origin.format) and table.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {table.shape[1]} features, but {type(self).__name__} is expecting {self.n_features_in_} "
                "features as input."
            )
        return schema.match(table)

    def _count(self, X: Any, y: Any, sample_weight: Any = None) -> Statistics:
        table = self._matched(X)
        weights = table.weights if sample_weight is None else sample_weight
        return self._layout.count(table, read_labels(y, weights, len(table)))

    def _check_still_zero_or_one(self, X: Any, batch: Statistics) -> None:
        """A column taken for Bernoulli on a first batch must not go on to turn measurements into ones."""
        if not any(isinstance(family, Bernoulli) and family.other_values for family in batch.families):
            return
        block = next(block for block in self._layout.blocks if block.name == "bernoulli")
        given = given_choices(self.columns, self._layout.schema)
        is_inferred = np.array([position not in given for position in block.positions])
        cells = block.cells(self._matched(X))
        for rows in chunks(slice(0, len(cells) * bool(is_inferred.any())), cells.chunk_rows()):
            values = cells.dense(rows)
            for row, j in np.argwhere(is_inferred & (np.abs(values) > 0) & (values != 1))[:1].tolist():
                raise ValueError(
                    f"{cells.place(rows.start + row, j)} is {values[row, j]:g}, but earlier rows held only 0 and 1, so "
                    "the column was taken for Bernoulli. Give its family in columns, and start again."
                )

    def _check_parameters(self) -> None:
        if isinstance(self.alpha, Mapping):
            for value, pseudo_count in self.alpha.items():
                check_amount(f"alpha[{quoted(value)}]", pseudo_count)
        else:
            check_amount("alpha", self.alpha)
        check_amount("prior_alpha", self.prior_alpha)
        check_amount("ddof", self.ddof)
        if isinstance(self.class_weight, Mapping):
            for label, weight in self.class_weight.items():
                check_amount(f"class_weight[{quoted(label)}]", weight)
        elif not (
            self.class_weight is None or (isinstance(self.class_weight, str) and self.class_weight == "balanced")
        ):
            raise ValueError(
                f"class_weight={quoted(self.class_weight)} is not valid; use 'balanced' or a dict by label."
            )
        if not isinstance(self.variance, str) or self.variance not in ("per_class", "pooled"):
            raise ValueError(f"variance={quoted(self.variance)} is not valid; use 'per_class' or 'pooled'.")

    def _smooth(self, statistics: Statistics) -> None:
        smoothing = Smoothing(self.alpha, float(self.ddof), pooled=self.variance == "pooled")
        self.class_prior_ = self._weighted(self._prior(statistics), statistics)
        self._smoothed = tuple(
            family.likelihood(block.keys, statistics.class_count, smoothing)
            for family, block in zip(statistics.families, self._layout.blocks, strict=True)
        )

    def _prior(self, statistics: Statistics) -> Floats:
        priors, classes = self.priors, statistics.classes.tolist()
        if priors is None:
            counts = statistics.class_count + float(self.prior_alpha)
            return np.asarray(counts / counts.sum())
        if isinstance(priors, Mapping):
            if priors.keys() != set(classes):
                raise ValueError(f"priors has the labels {listed(priors)}; give one for each of {listed(classes)}.")
            priors = [priors[label] for label in classes]
        return checked_priors(priors, len(classes))

    def _weighted(self, prior: Floats, statistics: Statistics) -> Floats:
        if (weights := self.class_weight) is None:
            return prior
        classes, counts = statistics.classes.tolist(), statistics.class_count
        if isinstance(weights, str):
            prior = np.divide(prior, counts, out=np.zeros(len(classes)), where=counts > 0)
        else:
            # As in scikit-learn, a label may be absent from these rows if every class here has a weight.
            if (unknown := [label for label in weights if label not in classes]) and set(classes) - weights.keys():
                raise ValueError(f"class_weight names {listed(unknown)}, but the classes are {listed(classes)}.")
            prior = prior * [float(weights.get(label, 1)) for label in classes]
        if not prior.any():
            raise ValueError("class_weight leaves no class any weight; give one a weight above 0.")
        return np.asarray(prior / prior.sum())

    def _read(self, X: Any) -> tuple[int, Sequence[Cells]]:
        table, pairs = self._matched(X), list(zip(self._statistics.families, self._layout.blocks, strict=True))
        return len(table), map_columns(lambda pair: pair[0].encode(pair[1].cells(table)), pairs, len(table))

    def _likelihoods(self) -> Sequence[Likelihood]:
        return self._smoothed

    def _log_prior(self) -> Floats:
        return log(np.asarray(self.class_prior_, dtype=np.float64).reshape(len(self.classes_)))

    def _blocks(self) -> Sequence[tuple[type[Family], Sequence[Key]]]:
        return [(block.family, block.keys) for block in self._layout.blocks]

    def _places(self) -> Sequence[tuple[Sequence[int], bool]]:
        return [(block.positions, block.refuses_negative) for block in self._layout.blocks]

    def _position(self, key: Key) -> int:
        return self._layout.position(key)

    def _as_input(self, blocks: Sequence[Matrix], rows: int) -> Any:
        return assemble(self._layout, blocks, rows, self._container)

    def _check_same_columns(self, other: Self) -> None:
        ours, theirs = self._layout.choices, other._layout.choices
        for key in () if ours == theirs else itertools.chain(ours, theirs):
            if key not in ours or key not in theirs:
                raise ValueError(
                    f"Cannot merge: only one model has column {quoted(key)}. Fit both on the same columns."
                )
            if ours[key] != theirs[key]:
                both = [choice if isinstance(choice, str) else choice[0] for choice in (ours[key], theirs[key])]
                setting = "text options" if both[0] == "text" else "bin edges"
                how = f"has other {setting}" if both[0] == both[1] else f"is {both[0]} in one model and {both[1]}"
                raise ValueError(
                    f"Cannot merge: column {quoted(key)} {how} in the other. Fit both with the same columns_."
                )

    def _columns_state(self) -> dict[str, Any]:
        choices = self._layout.choices
        columns = "counts" if isinstance(choices, AllCounts) else dict(choices)
        return {"schema": self._layout.schema, "columns": columns, "container": self._container}

    def _state(self) -> dict[str, Any]:
        if isinstance(self.columns, AllCounts):  # It is the default for such data, and too long to spell out.
            inferring: Self = copy.copy(self).set_params(columns=None)
            return inferring._state()
        return super()._state()

    def _restore_columns(self, state: Mapping[str, Any]) -> None:
        schema = state["schema"]
        if not isinstance(schema, Schema) or state["container"] not in CONTAINERS:
            raise ValueError("it does not describe its table")
        self._container = state["container"]
        if state["columns"] == "counts" and schema.sparse_width:
            self._lay_out(Layout(schema, AllCounts(schema.sparse_width)))
            return
        choices = {key: checked_choice(key, choice) for key, choice in state["columns"].items()}
        if len(choices) != (schema.sparse_width or len(schema.names)) or tuple(choices) not in (
            schema.names,
            tuple(range(len(choices))),
        ):
            raise ValueError("its families do not fit its columns")
        self._lay_out(Layout(schema, choices).with_saved_tokenisers(state["families"]))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.string = True
        return tags
