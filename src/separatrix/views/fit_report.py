"""What ``fit`` says: how each column was read and used, the model, its score and its certificate."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.text import Text
from sklearn.base import is_outlier_detector

from separatrix._wording import counted
from separatrix.selection.evaluation import Evaluation, Novelties
from separatrix.selection.residuals import Residuals
from separatrix.tables.encoder import OneHot, Part, TfIdf
from separatrix.tables.names import component_names, gathered_names
from separatrix.tables.table import ColumnSummary, Origin
from separatrix.views.evaluation import accuracy_text, r2_text
from separatrix.views.terminal import grid, lines, name
from separatrix.views.text import percent, printable

if TYPE_CHECKING:
    from separatrix.models import TableModel

Scores = Evaluation | Residuals | Novelties

LISTED_COLUMNS = 100  # With more, columns that were treated alike share a line.
LISTED_CLASSES = 8
TOPIC_WIDTH = 13
KERNEL_NAMES = {"rbf": "RBF", "poly": "polynomial", "laplacian": "Laplacian"}
STOPPED = {
    "max_time": "Time ran out; raise --max-time.",
    "max_iter": "The solver reached its step limit; try {}.",
    "precision": "Rounding allows no better; raise --tol, or try {}.",
}


def fit_report(
    model: "TableModel", origin: Origin, columns: Sequence[ColumnSummary], scores: Scores, saved: Path | None
) -> Text:
    estimator = model.estimator_
    is_svm = hasattr(estimator, "certificate_")
    return lines(
        f"Read {counted(scores.rows, 'row')} from {printable(origin.name)}.",
        "",
        _columns(model, origin, columns),
        "",
        *([_topic("Classes", _classes(scores))] if isinstance(scores, Evaluation) else []),
        _topic("Model", *(_svm(model) if is_svm else [f"Naive Bayes, alpha = {estimator.alpha:g}"])),
        _fit(scores),
        *([_topic("Certificate", *_certificate(estimator))] if is_svm else []),
        _topic("Saved", printable(saved) if saved else "No; add -o MODEL.spx to keep the model."),
    )


def _topic(title: str, first: Text | str, *more: str) -> Text:
    heading = Text.assemble((title.ljust(TOPIC_WIDTH), "bold"), first)
    return lines(heading, *(" " * TOPIC_WIDTH + line for line in more))


def _fit(scores: Scores) -> Text:
    if isinstance(scores, Novelties):
        share = (percent(scores.novel / scores.rows), "bold")
        found = Text.assemble(share, f" ({scores.novel:,} of {counted(scores.rows, 'row')}) of the training rows")
        return _topic("Novel", found, "--nu sets the most that this can be.")
    caveat = "New rows may score {}: run evaluate on some to find out."
    if isinstance(scores, Residuals):
        rmse = (f"RMSE {scores.rmse:.5g}", "bold")
        errors = Text.assemble(rmse, f", MAE {scores.mae:.5g}, R² {r2_text(scores)} on the training rows")
        return _topic("Error", errors, f"Guessing the mean gets RMSE {scores.baseline:.5g}.", caveat.format("worse"))
    accuracy = Text.assemble(accuracy_text(scores), " on the training rows")
    baseline = f"Guessing the commonest class gets {percent(scores.baseline)}."
    return _topic("Accuracy", accuracy, baseline, caveat.format("lower"))


def _classes(scores: Evaluation) -> str:
    sizes = [f"{name(label).plain} ({rows:,})" for label, rows in zip(scores.labels, scores.support, strict=True)]
    more = f" and {len(sizes) - LISTED_CLASSES:,} more" if len(sizes) > LISTED_CLASSES else ""
    return ", ".join(sizes[:LISTED_CLASSES]) + more


def _columns(model: "TableModel", origin: Origin, columns: Sequence[ColumnSummary]) -> Text:
    heading, align, schema = ("Column", "Read as", "Missing", "Used as"), "<<><", model.schema_
    role = "left out: labels" if is_outlier_detector(model) else "target"
    if schema.sparse_width is not None:
        features = (
            counted(schema.sparse_width, "feature"),
            f"sparse, from index {origin.base}",
            "",
            _sparse_use(model),
        )
        return grid(heading, [(name(schema.target), columns[0].kind, "", role), features], align)
    read, uses = {column.name: column for column in columns}, {**_uses(model), schema.target: role}
    alike: dict[tuple[str, str, str | None], list[str]] = defaultdict(list)
    for vector, length in origin.vectors.items():
        parts = component_names(vector, length)
        how = ", ".join(dict.fromkeys(uses[part] for part in parts))
        read[vector], uses[vector] = read[parts[0]], how.replace("standardised", "on one scale")
    layout = gathered_names(origin.layout, origin.vectors)
    for column in layout:
        detail, use = (read[column].detail, uses[column]) if column in read else ("", "left out: ignored")
        alike[detail, use, column if len(layout) <= LISTED_COLUMNS else None].append(column)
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
        return f"TF-IDF of {counted(len(part.words), 'term' if part.tokeniser.options else 'word')}"
    return f"one-hot, {counted(len(part.levels), 'value')}" if isinstance(part, OneHot) else "standardised"


def _family(family: Any) -> str:
    if isinstance(family, tuple) and family[0] == "text":
        return ", ".join(["text", *(f"{option} = {value}" for option, value in family[1].items())])
    if isinstance(family, tuple):
        return f"binned, {counted(len(family[1]) + 1, 'bin')}"
    return "left out: no evidence" if family == "ignore" else str(family)


def _sparse_use(model: "TableModel") -> str:
    blocks = model.estimator_.record.layout.blocks if hasattr(model.estimator_, "columns_") else ()
    return ", ".join(sorted({block.name for block in blocks})) or "given"


def _formulation(model: "TableModel") -> Iterator[str]:
    svm = model.estimator_
    if hasattr(svm, "nu"):
        yield f"nu = {svm.nu:g}"
    if hasattr(svm, "C"):
        yield "hard margin" if math.isinf(svm.C) else f"C = {svm.C:g}"
    if model.target_scale_ is not None:
        epsilon = svm.epsilon_ if hasattr(svm, "nu") else svm.epsilon
        yield f"epsilon = {epsilon * model.target_scale_.spread:.4g}"


def _svm(model: "TableModel") -> Iterator[str]:
    svm = model.estimator_
    settings = [f"SVM with {'an' if svm.kernel == 'rbf' else 'a'} {KERNEL_NAMES.get(svm.kernel, svm.kernel)} kernel"]
    settings += _formulation(model)
    if svm.kernel != "linear":
        settings.append(f"gamma = {svm.record.gamma:.4g}")
    if svm.kernel == "poly":
        settings.append(f"degree = {svm.degree}")
    if svm.kernel in ("poly", "sigmoid"):
        settings.append(f"coef0 = {svm.coef0:g}")
    yield ", ".join(settings)
    extras = ["weighted classes"] * (getattr(svm, "class_weight", None) is not None)
    if getattr(svm, "wants_probabilities", False):
        extras.append("probabilities" if svm.record.ignored_input else "calibrated probabilities")
    yield ", ".join([counted(len(svm.support_), "support vector"), *extras])


def _certificate(svm: Any) -> tuple[Text | str, *tuple[str, ...]]:
    certificate, tol = svm.certificate_, svm.tol
    measures = f"Worst violation {certificate.violation:.2g} (tolerance {tol:g})"
    indefinite = math.isnan(certificate.gap)
    measures += "." if indefinite else f", duality gap {certificate.gap:.2g}."
    if certificate.stop != "converged":
        advice = STOPPED[certificate.stop].format("a smaller -C" if hasattr(svm, "C") else "a larger --nu")
        return Text.assemble(("Not optimal.", "bold red"), " ", advice), measures
    checked = " The optimality conditions were checked on every row."
    if svm.record.ignored_input:
        verdict = f"{'Stationary' if indefinite else 'Optimal'}, but the model ignores its input."
        return Text.assemble((verdict, "bold yellow"), " The note says where, and what to try."), measures
    if indefinite:
        caveat = "This kernel is indefinite, so a better solution may exist."
        return Text.assemble(("Stationary.", "bold yellow"), checked), measures, caveat
    return Text.assemble(("Optimal.", "bold green"), checked), measures
