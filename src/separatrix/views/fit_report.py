"""What ``fit`` says: how each column was read and used, the model, its score and its certificate."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.text import Text

from separatrix.engine.problem import Certificate
from separatrix.selection.evaluation import Evaluation
from separatrix.tables.encoder import OneHot, Part, TfIdf
from separatrix.tables.table import ColumnSummary, Origin
from separatrix.views.evaluation import accuracy_text
from separatrix.views.terminal import grid, lines, name, percent
from separatrix.views.text import counted, printable

if TYPE_CHECKING:
    from separatrix.models import TableModel

LISTED_COLUMNS = 100  # With more, columns that were treated alike share a line.
LISTED_CLASSES = 8
TOPIC_WIDTH = 13
KERNEL_NAMES = {"rbf": "RBF", "poly": "polynomial", "laplacian": "Laplacian"}
STOPPED = {
    "max_time": "Time ran out; raise --max-time.",
    "max_iter": "The solver reached its step limit; try a smaller -C.",
    "precision": "Rounding allows no better; raise --tol, or try a smaller -C.",
}


def fit_report(
    model: "TableModel", origin: Origin, columns: Sequence[ColumnSummary], scores: Evaluation, saved: Path | None
) -> Text:
    estimator = model.estimator_
    is_svm = hasattr(estimator, "certificate_")
    baseline = percent(scores.baseline)
    return lines(
        f"Read {counted(scores.rows, 'row')} from {printable(origin.name)}.",
        "",
        _columns(model, origin, columns),
        "",
        _topic("Classes", _classes(scores)),
        _topic("Model", *(_svm(estimator) if is_svm else [f"Naive Bayes, alpha = {estimator.alpha:g}"])),
        _topic(
            "Accuracy",
            Text.assemble(accuracy_text(scores), " on the training rows"),
            f"Guessing the commonest class gets {baseline}.",
            "New rows may score lower: run evaluate on some to find out.",
        ),
        *([_topic("Certificate", *_certificate(estimator.certificate_, estimator.tol))] if is_svm else []),
        _topic("Saved", printable(saved) if saved else "No; add -o MODEL.spx to keep the model."),
    )


def _topic(title: str, first: Text | str, *more: str) -> Text:
    heading = Text.assemble((title.ljust(TOPIC_WIDTH), "bold"), first)
    return lines(heading, *(" " * TOPIC_WIDTH + line for line in more))


def _classes(scores: Evaluation) -> str:
    sizes = [f"{name(label).plain} ({rows:,})" for label, rows in zip(scores.labels, scores.support, strict=True)]
    more = f" and {len(sizes) - LISTED_CLASSES:,} more" if len(sizes) > LISTED_CLASSES else ""
    return ", ".join(sizes[:LISTED_CLASSES]) + more


def _columns(model: "TableModel", origin: Origin, columns: Sequence[ColumnSummary]) -> Text:
    heading, align, schema = ("Column", "Read as", "Missing", "Used as"), "<<><", model.schema_
    if schema.sparse_width is not None:
        features = (
            counted(schema.sparse_width, "feature"),
            f"sparse, from index {origin.base}",
            "",
            _sparse_use(model),
        )
        return grid(heading, [(name(schema.target), columns[0].kind, "", "target"), features], align)
    read, uses = {column.name: column for column in columns}, {**_uses(model), schema.target: "target"}
    alike: dict[tuple[str, str, str | None], list[str]] = defaultdict(list)
    for column in origin.layout:
        detail, use = (read[column].detail, uses[column]) if column in read else ("", "left out: ignored")
        alike[detail, use, column if len(origin.layout) <= LISTED_COLUMNS else None].append(column)
    rows: list[Sequence[Text | str]] = []
    for (detail, use, _), group in alike.items():
        names = name(group[0]) + (f" and {len(group) - 1:,} more" if len(group) > 1 else "")
        missing = sum(read[column].missing for column in group if column in read)
        rows.append((names, printable(detail), f"{missing:,}" if missing else "", use))
    return grid(heading, rows, align)


def _uses(model: "TableModel") -> dict[Any, str]:
    if model.encoder_ is None:
        return {column: _family(family) for column, family in getattr(model.estimator_, "columns_", {}).items()}
    left_out = {column: f"left out: {reason}" for column, reason in model.encoder_.left_out.items()}
    return left_out | {part.column: _encoding(part) for part in model.encoder_.parts}


def _encoding(part: Part) -> str:
    if isinstance(part, TfIdf):
        return f"TF-IDF of {counted(len(part.words), 'word')}"
    return f"one-hot, {counted(len(part.levels), 'value')}" if isinstance(part, OneHot) else "standardised"


def _family(family: Any) -> str:
    if isinstance(family, tuple):
        return f"binned, {counted(len(family[1]) + 1, 'bin')}"
    return "left out: no evidence" if family == "ignore" else str(family)


def _sparse_use(model: "TableModel") -> str:
    choices = set(getattr(model.estimator_, "columns_", {}).values()) - {"ignore"}
    return ", ".join(sorted({choice[0] if isinstance(choice, tuple) else choice for choice in choices})) or "given"


def _svm(svm: Any) -> Iterator[str]:
    settings = [f"SVM with {'an' if svm.kernel == 'rbf' else 'a'} {KERNEL_NAMES.get(svm.kernel, svm.kernel)} kernel"]
    settings.append("hard margin" if math.isinf(svm.C) else f"C = {svm.C:g}")
    if svm.kernel != "linear":
        settings.append(f"gamma = {svm._gamma:.4g}")
    if svm.kernel == "poly":
        settings.append(f"degree = {svm.degree}")
    if svm.kernel in ("poly", "sigmoid"):
        settings.append(f"coef0 = {svm.coef0:g}")
    yield ", ".join(settings)
    extras = ["weighted classes"] * (svm.class_weight is not None) + ["calibrated probabilities"] * bool(
        svm.probability
    )
    yield ", ".join([counted(len(svm.support_), "support vector"), *extras])


def _certificate(certificate: Certificate, tol: float) -> tuple[Text | str, *tuple[str, ...]]:
    measures = f"Worst violation {certificate.violation:.2g} (tolerance {tol:g})"
    indefinite = math.isnan(certificate.gap)
    measures += "." if indefinite else f", duality gap {certificate.gap:.2g}."
    if certificate.stop != "converged":
        return Text.assemble(("Not optimal.", "bold red"), " ", STOPPED[certificate.stop]), measures
    checked = " The optimality conditions were checked on every row."
    if indefinite:
        caveat = "This kernel is indefinite, so a better solution may exist."
        return Text.assemble(("Stationary.", "bold yellow"), checked), measures, caveat
    return Text.assemble(("Optimal.", "bold green"), checked), measures
