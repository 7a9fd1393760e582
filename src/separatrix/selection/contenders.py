"""The models that `compare` sets against each other."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sklearn.base import clone, is_classifier, is_regressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import Pipeline

from separatrix.models.costs import without_costs
from separatrix.models.logistic import MAX_ITER
from separatrix.models.table_model import TableModel
from separatrix.naive_bayes.base import BaseNaiveBayes
from separatrix.naive_bayes.mixed import NaiveBayes
from separatrix.selection.wrappers import Wrapper
from separatrix.svm.base import KernelMachine
from separatrix.svm.parameters import CALIBRATED
from separatrix.svm.regression import SVR
from separatrix.svm.svc import SVC
from separatrix.tables.convert import as_table
from separatrix.tables.table import Table
from separatrix.text.classifier import TextClassifier

MOST_SVM_ROWS = 30_000  # An SVM's time grows with the square of its rows.


@dataclass(frozen=True, eq=False)
class Contender:
    name: str
    model: Any
    encodes: bool = False  # Whether it is given the fold's encoding instead of the rows as they are.
    most_rows: int | None = None

    @property
    def kind(self) -> str:
        model = self.model
        while (inner := Wrapper.of(model).inner) is not model:
            model = inner
        if isinstance(model, DummyClassifier | DummyRegressor):
            return "baseline"
        if isinstance(model, BaseNaiveBayes) or type(model).__name__.endswith("NB"):
            return "generative"
        is_known = isinstance(model, KernelMachine | LogisticRegression | TextClassifier) or type(
            model
        ).__name__.endswith("SVC")
        return "discriminative" if is_known else "other"

    @property
    def needs_matrix(self) -> bool:
        return not isinstance(
            without_costs(self.model),
            TableModel | NaiveBayes | TextClassifier | DummyClassifier | DummyRegressor | Pipeline,
        )

    def unfitted(self, *, needs_probabilities: bool) -> Any:
        model = clone(self.model)
        # Calibration costs more than the fit, and changes no prediction.
        is_spared = type(model) in (SVC, TextClassifier) and not needs_probabilities
        return model.set_params(probability=False) if is_spared else model


def usual_contenders(table: Table) -> list[Contender]:
    has_text = any(column.kind == "text" for column in table.columns)
    return [
        Contender("Majority class", DummyClassifier(strategy="prior")),
        Contender("Naive Bayes", NaiveBayes()),
        Contender("Logistic regression", LogisticRegression(max_iter=MAX_ITER), encodes=True),
        Contender("Linear SVM", SVC(kernel="linear", probability=CALIBRATED), encodes=True, most_rows=MOST_SVM_ROWS),
        Contender("RBF SVM", SVC(probability=CALIBRATED), encodes=True, most_rows=MOST_SVM_ROWS),
        *([Contender("Text SVM", TextClassifier(probability=True))] if has_text else []),
    ]


def usual_regressors() -> list[Contender]:
    """A `TableModel` standardises the target, without which an SVM's usual C and epsilon mean nothing."""
    return [
        Contender("Mean", DummyRegressor()),
        Contender("Ridge regression", Ridge(), encodes=True),
        Contender("Linear SVM", TableModel(SVR(kernel="linear")), most_rows=MOST_SVM_ROWS),
        Contender("RBF SVM", TableModel(SVR()), most_rows=MOST_SVM_ROWS),
    ]


def named(models: Any) -> dict[str, Any]:
    """A dict as it is; a list by each model's class, numbered where that repeats."""
    if not isinstance(models, Mapping | list | tuple) or not models:
        raise ValueError(f"models={models!r} is not valid; give a list of classifiers, or a dict of them by name.")
    seen: Counter[str] = Counter()
    by_name = {}
    for item in models.items() if isinstance(models, Mapping) else models:
        name, model = item if isinstance(item, tuple) and len(item) == 2 else (None, item)
        is_instance = not isinstance(model, type) and hasattr(model, "__sklearn_tags__")
        if not (is_instance and (is_classifier(model) or is_regressor(model))):
            raise ValueError(
                f"{model!r} is not a classifier or regressor; compare takes instances such as SVC() or NaiveBayes()."
            )
        name = type(Wrapper.of(model).inner).__name__ if name is None else str(name)
        seen[name] += 1
        by_name[name if seen[name] == 1 else f"{name} ({seen[name]})"] = model
    if len(set(map(is_classifier, by_name.values()))) > 1:
        raise ValueError("models mixes classifiers and regressors; give only one kind.")
    return by_name


def own_contenders(models: dict[str, Any], X: Any) -> list[Contender]:
    """A bare estimator gets numbers as they are, but cannot read categories, text or gaps; those are encoded for it."""
    contenders = []
    for name, model in models.items():
        if type(model) is TableModel and is_classifier(model) and not (model.reads_tables or model.text):
            contenders.append(Contender(name, model.estimator, encodes=True))
        else:
            learner = without_costs(model)
            reads_tables = isinstance(learner, TableModel | Pipeline) or getattr(learner, "reads_tables", False)
            contenders.append(Contender(name, model, encodes=not (reads_tables or _is_plain(X))))
    return contenders


def _is_plain(X: Any) -> bool:
    return all(column.kind in ("number", "boolean") and not column.missing.any() for column in as_table(X).columns)
