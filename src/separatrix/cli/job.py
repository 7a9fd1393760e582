"""A model as the flags describe it, together with the rows that it is to learn from."""

import dataclasses
import functools
import itertools
from typing import TYPE_CHECKING, Any, Self

from separatrix._batches import InPasses
from separatrix.cli.cluster import passes_over
from separatrix.cli.console import note
from separatrix.cli.costs import with_costs
from separatrix.cli.estimators import Model, Task, estimator_for
from separatrix.cli.progress import progress_bar
from separatrix.cli.solving import watched_solver
from separatrix.cli.target import by_class, for_target, require_two_classes, target_of, with_named_columns
from separatrix.cli.text import by_text_column

if TYPE_CHECKING:
    from separatrix._types import Array, Ints
    from separatrix.models import TableModel
    from separatrix.selection.folds import ByColumn, Folds, Shuffled
    from separatrix.selection.held_out import HeldOut
    from separatrix.selection.leaks import Leak
    from separatrix.tables.reader import TableFile
    from separatrix.tables.table import Table


@dataclasses.dataclass(frozen=True)
class Job:
    estimator: Any  # Unfitted, and without the costs.
    task: Task
    costs: dict[Any, float]
    file: "TableFile"
    table: "Table"  # All the rows or, for a model that streams, the first.
    cv: "Shuffled | ByColumn"
    text: dict[str, Any] | None  # The options of the text columns, for a model that has them encoded.

    @classmethod
    def of(
        cls,
        model: Model,
        task: Task,
        parameters: dict[str, Any],
        costs: dict[str, float],
        file: "TableFile",
        table: "Table",
        cv: "Shuffled | ByColumn",
        text_options: dict[str, Any],
    ) -> Self:
        """``parameters`` and ``costs`` name labels and columns as they were typed."""
        from separatrix.tables.labels import class_labels

        if task is not Task.novelty:
            target = target_of(file)
            place = file.origin.where(column=target)

            def classes_in(rows: "Table") -> dict[Any, None]:
                return dict.fromkeys(class_labels(rows, target, whole_file=False).tolist())

            if len(table) == file.rows:
                parameters = for_target(parameters, task, file, table)
            elif isinstance(weights := parameters.get("class_weight"), dict):
                classes = list(passes_over(file, lambda: "Finding the classes").total(classes_in, dict.__or__))
                parameters = parameters | {"class_weight": by_class(weights, classes, place, "--class-weight")}
            if costs:
                costs = by_class(costs, list(classes_in(table)), place, "--cost")
                parameters = {name: value for name, value in parameters.items() if name != "probability"}
                if model is Model.svm:
                    # Unweighted, an SVM gives up on a rare class, and its scores then put the rows in no useful order.
                    parameters = {"class_weight": "balanced"} | parameters
        parameters = with_named_columns(parameters, file)
        text = by_text_column(text_options, table, families := parameters.get("columns", {}))
        if text and model is Model.nb:
            parameters = parameters | {"columns": families | dict.fromkeys(text, ("text", text_options))}
            text = {}
        return cls(estimator_for(model, task, parameters), task, costs, file, table, cv, text or None)

    @property
    def target(self) -> str | None:
        return None if self.task is Task.novelty else target_of(self.file)

    @functools.cached_property
    def truth(self) -> "Array":
        from separatrix.tables.labels import class_labels, target_numbers

        if self.task is Task.regression:
            return target_numbers(self.table.column(target_of(self.file)), self.table.origin)
        return class_labels(self.table, target_of(self.file), whole_file=False)

    def _unfitted(self, estimator: Any, rows: "Ints") -> "TableModel":
        from separatrix.models import TableModel

        learner = with_costs(estimator, self.costs, self.cv, self.truth, rows) if self.costs else estimator
        return TableModel(learner, text=self.text)

    def fit(self) -> "TableModel":
        import numpy as np

        with watched_solver("Fitting"):
            model = self._unfitted(self.estimator, np.arange(len(self.table))).fit(self.table, self.target)
        _note_if_short(model.estimator_.estimator_ if self.costs else model.estimator_)
        return model

    def fit_in_passes(self) -> "TableModel":
        from separatrix.models import TableModel

        numbers, target = itertools.count(1), target_of(self.file)
        passes, is_solved = passes_over(self.file, lambda: f"Pass {next(numbers)}"), hasattr(self.estimator, "tol")
        with watched_solver("Fitting") if is_solved else progress_bar("Fitting"):
            model = TableModel(self.estimator, text=self.text).fit(InPasses(self.table[:1], passes), target)
        require_two_classes(model.classes_.tolist(), self.file, target)
        _note_if_short(model.estimator_)
        return model

    def folds(self, *, is_strict: bool) -> "Folds":
        """Folds that nobody asked for put up with a class that has fewer rows than there are folds."""
        from separatrix.models import TableModel
        from separatrix.models.splits import shuffled_splits
        from separatrix.selection.folds import Folds

        cv: Any = self.cv
        if not is_strict and self.task is Task.classification:
            cv = shuffled_splits(self.truth, cv.folds, cv.seed)
        return Folds.of(TableModel(self.estimator), self.table, self.target, cv)

    def held_out(self, fitted: "TableModel", folds: "Folds") -> "HeldOut":
        from sklearn.base import clone

        from separatrix.selection.held_out import held_out

        estimator = clone(self.estimator)
        if hasattr(estimator, "probability"):
            estimator.set_params(probability=False)  # It costs more than the fit, and changes no prediction.
        classes = fitted.classes_ if self.task is Task.classification else None
        costs = fitted.estimator_.costs_ if self.costs else None
        with progress_bar("Scoring on folds") as progress:
            return held_out(functools.partial(self._unfitted, estimator), folds, classes, costs, progress)

    def leaks(self, fitted: "TableModel") -> "list[Leak]":
        from separatrix.selection.leaks import leaks

        features, are_classes = fitted.schema_.match(self.table), self.task is Task.classification
        return leaks(features, self.truth, are_classes=are_classes, unused=fitted.schema_.unused)


def _note_if_short(learner: Any) -> None:
    if hasattr(learner, "certificate_") and learner.certificate_.stop != "converged":
        note("the fit stopped short of the optimum; its certificate says why.")
