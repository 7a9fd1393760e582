"""What ``fit`` says: its held-out score, how each column was read and used, the model and its certificate."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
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
from separatrix.text.classifier import TOLERANCE, TextClassifier
from separatrix.views.evaluation import (
    accuracy_text,
    cost_text,
    r2_text,
    ranking_text,
    scores_document,
    thresholds_text,
)
from separatrix.views.strict_json import to_json
from separatrix.views.terminal import grid, lines, name
from separatrix.views.text import named, percent, printable, quantity

if TYPE_CHECKING:
    from separatrix.models import TableModel
    from separatrix.selection.held_out import HeldOut
    from separatrix.selection.leaks import Leak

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


@dataclass(frozen=True)
class Findings:
    scores: Scores  # On the training rows.
    held_out: "HeldOut | None" = None
    folding: str = ""  # How the folds were dealt, or why there were none.
    leaks: "Sequence[Leak]" = ()


def fit_report(
    model: "TableModel", origin: Origin, columns: Sequence[ColumnSummary], found: Findings, saved: Path | None
) -> Text:
    estimator, scores, held = _learner(model), found.scores, found.held_out
    return lines(
        *([] if held is None else [*_held_out(held, found.folding), ""]),
        f"Read {counted(scores.rows, 'row')} from {printable(origin.name)}.",
        "",
        _columns(model, origin, columns),
        "",
        *([_topic("Classes", _classes(scores))] if isinstance(scores, Evaluation) else []),
        _topic("Model", *_model(model)),
        _fit(scores, is_only_score=held is None),
        *([_topic("Held out", f"Not scored, as {printable(found.folding)}")] if held is None and found.folding else []),
        *([_topic("Certificate", *_certificate(estimator))] if hasattr(estimator, "certificate_") else []),
        _topic("Saved", printable(saved) if saved else "No; add -o MODEL.spx to keep the model."),
    )


def fit_json(found: Findings) -> str:
    held = found.held_out
    return to_json(
        {
            "held_out": held and scores_document(held.scores),
            "folds": held and held.folds,
            "interval": held and (held.estimate.low, held.estimate.high),
            "rows": found.scores.rows,
            "leaks": {leak.column: leak.score for leak in found.leaks},
        }
    )


def _learner(model: "TableModel") -> Any:
    """The estimator, without any costs around it."""
    return getattr(model.estimator_, "estimator_", model.estimator_)


def _held_out(held: "HeldOut", dealing: str) -> list[Text | str]:
    scores, (low, high) = held.scores, (held.estimate.low, held.estimate.high)
    method = f"From {held.folds} folds {printable(dealing)}."
    if isinstance(scores, Residuals):
        interval = "" if math.isnan(scores.r2) else f" (95% interval {low:.3f} to {high:.3f})"
        rmse, mae, baseline = (quantity(error, 5) for error in (scores.rmse, scores.mae, scores.baseline))
        errors = f"RMSE {rmse}, MAE {mae}. Guessing the mean gets RMSE {baseline}."
        return [_topic("Held out", Text.assemble((f"R² {r2_text(scores)}", "bold"), f"{interval}. {method}"), errors)]
    accuracy = Text.assemble(
        (f"Accuracy {percent(scores.accuracy)}", "bold"), f" (95% interval {percent(low)} to {percent(high)}). {method}"
    )
    details = [f"Guessing the commonest class gets {percent(scores.baseline)}.", ranking_text(scores)]
    if scores.ranking is not None and (k := scores.ranking.positive) is not None:
        details.append(
            f"It finds {scores.confusion[k, k]:,} of the {scores.support[k]:,} rows of {named(scores.labels[k])}: "
            f"recall {percent(scores.recall[k])}, precision {percent(scores.precision[k])}."
        )
    details += [] if scores.costs is None else [f"Mistakes cost {cost_text(scores)}"]
    return [_topic("Held out", accuracy, *details), *thresholds_text(scores)]


def _model(model: "TableModel") -> Iterator[str]:
    estimator = _learner(model)
    weighted = ", weighted classes" * (getattr(estimator, "class_weight", None) is not None)
    if isinstance(estimator, TextClassifier):
        lexicon = estimator.record.lexicon
        kinds = "words, pairs of words and pieces of words" if lexicon.tokeniser.char_ngrams else "words and pairs"
        yield f"Linear SVM for text, C = {estimator.C:g}{weighted}"
        yield f"{counted(len(lexicon.names), 'term')}: {kinds}" + "; calibrated probabilities" * estimator.probability
    elif hasattr(estimator, "certificate_"):
        yield from _svm(model)
    elif hasattr(estimator, "alpha"):
        yield f"Naive Bayes, alpha = {estimator.alpha:g}{weighted}"
    else:
        yield f"Logistic regression, C = {estimator.C:g}{weighted}"
    if estimator is not model.estimator_:
        costs = ", ".join(f"{named(label)} costs {quantity(cost, 6)}" for label, cost in model.estimator_.costs.items())
        yield f"It picks the cheapest label by calibrated probabilities: missing {costs}."


def _topic(title: str, first: Text | str, *more: str) -> Text:
    heading = Text.assemble((title.ljust(TOPIC_WIDTH), "bold"), first)
    return lines(heading, *(" " * TOPIC_WIDTH + line for line in more))


def _fit(scores: Scores, *, is_only_score: bool) -> Text:
    if isinstance(scores, Novelties):
        share = (percent(scores.novel / scores.rows), "bold")
        found = Text.assemble(share, f" ({scores.novel:,} of {counted(scores.rows, 'row')}) of the training rows")
        return _topic("Novel", found, "--nu sets the most that this can be.")
    caveat = "New rows may score {}: run evaluate on some to find out."
    if isinstance(scores, Residuals):
        rmse = (f"RMSE {quantity(scores.rmse, 5)}", "bold")
        errors = Text.assemble(rmse, f", MAE {quantity(scores.mae, 5)}, R² {r2_text(scores)} on the training rows")
        remarks = [f"Guessing the mean gets RMSE {quantity(scores.baseline, 5)}.", caveat.format("worse")]
        return _topic("Error", errors, *remarks * is_only_score)
    accuracy = Text.assemble(accuracy_text(scores), " on the training rows")
    baseline = f"Guessing the commonest class gets {percent(scores.baseline)}."
    return _topic("Accuracy", accuracy, *[baseline, caveat.format("lower")] * is_only_score)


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
        detail, use = (
            (read[column].detail, uses.get(column, "left out: deals the folds"))
            if column in read
            else ("", "left out: ignored")
        )
        alike[detail, use, column if len(layout) <= LISTED_COLUMNS else None].append(column)
    rows: list[Sequence[Text | str]] = []
    for (detail, use, _), group in alike.items():
        names = name(group[0]) + f" and {len(group) - 1:,} more" if len(group) > 1 else name(group[0])
        missing = sum(read[column].missing for column in group if column in read)
        rows.append((names, printable(detail), f"{missing:,}" if missing else "", use))
    return grid(heading, rows, align)


def _uses(model: "TableModel") -> dict[Any, str]:
    if isinstance(_learner(model), TextClassifier):
        return dict.fromkeys(model.schema_.names, "left out: not text") | dict.fromkeys(model.schema_.needed, "text")
    if model.encoder_ is None:
        return {column: _family(family) for column, family in getattr(_learner(model), "columns_", {}).items()}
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
    blocks = _learner(model).record.layout.blocks if hasattr(_learner(model), "columns_") else ()
    return ", ".join(sorted({block.name for block in blocks})) or "given"


def _formulation(model: "TableModel") -> Iterator[str]:
    svm = _learner(model)
    if hasattr(svm, "nu"):
        yield f"nu = {svm.nu:g}"
    if hasattr(svm, "C"):
        yield "hard margin" if math.isinf(svm.C) else f"C = {svm.C:g}"
    if model.target_scale_ is not None:
        epsilon = svm.epsilon_ if hasattr(svm, "nu") else svm.epsilon
        yield f"epsilon = {quantity(epsilon * model.target_scale_.spread)}"


def _svm(model: "TableModel") -> Iterator[str]:
    svm = _learner(model)
    extras = ["weighted classes"] * (getattr(svm, "class_weight", None) is not None)
    if not hasattr(svm, "kernel"):
        yield ", ".join([f"Linear SVM with the {getattr(svm, 'penalty', 'l2').upper()} penalty", *_formulation(model)])
        used = int(svm.coef_.reshape(-1, svm.n_features_in_).any(axis=0).sum())
        yield ", ".join([f"weights for {used:,} of {counted(svm.n_features_in_, 'feature')}", *extras])
        return
    settings = [f"SVM with {'an' if svm.kernel == 'rbf' else 'a'} {KERNEL_NAMES.get(svm.kernel, svm.kernel)} kernel"]
    settings += _formulation(model)
    if svm.kernel != "linear":
        settings.append(f"gamma = {svm.record.gamma:.4g}")
    if svm.kernel == "poly":
        settings.append(f"degree = {svm.degree}")
    if svm.kernel in ("poly", "sigmoid"):
        settings.append(f"coef0 = {svm.coef0:g}")
    yield ", ".join(settings)
    if getattr(svm, "wants_probabilities", False):
        extras.append("probabilities" if svm.record.ignored_input else "calibrated probabilities")
    size = counted(len(svm.support_), "support vector")
    if hasattr(svm, "budget"):
        size = f"{counted(len(svm.support_), 'centre')} of a budget of {svm.budget:,}"
        size = "a weight for each feature" if svm.kernel == "linear" else size
        size += f", {svm.n_iter_:,} pass{'es' * (svm.n_iter_ > 1)}" if svm.smoothing_ else ": the exact SVM"
    yield ", ".join([size, *extras])


def _certificate(svm: Any) -> tuple[Text | str, *tuple[str, ...]]:
    if isinstance(svm, TextClassifier):
        measures = f"Duality gap {svm.certificate_.gap:.2g} over all rows (tolerance {TOLERANCE:g})."
        if svm.certificate_.stop == "converged":
            return Text("Optimal.", "bold green"), measures
        return Text.assemble(("Not optimal.", "bold red"), " Try a smaller -C."), measures
    certificate, tol = svm.certificate_, svm.tol
    measures = f"Worst violation {certificate.violation:.2g} (tolerance {tol:g})"
    indefinite = math.isnan(certificate.gap)
    measures += "." if indefinite else f", duality gap {certificate.gap:.2g}."
    is_linear = not hasattr(svm, "kernel")
    by_gap = is_linear or getattr(svm, "smoothing_", 0) > 0
    measures = f"Duality gap {certificate.gap:.2g} (tolerance {tol:g})." if by_gap else measures
    if certificate.stop != "converged":
        advice = STOPPED[certificate.stop].format("a smaller -C" if hasattr(svm, "C") else "a larger --nu")
        return Text.assemble(("Not optimal.", "bold red"), " ", advice), measures
    checked = " The optimality conditions were checked on every row."
    if by_gap and not is_linear:
        checked = " That is for the smoothed hinge and these centres, over every row; it is not the exact SVM."
        checked = checked.replace(" and these centres", "") if svm.kernel == "linear" else checked
    if not svm.coef_.any() if is_linear else svm.record.ignored_input:
        verdict = f"{'Stationary' if indefinite else 'Optimal'}, but the model ignores its input."
        return Text.assemble((verdict, "bold yellow"), " The note says where, and what to try."), measures
    if indefinite:
        caveat = "This kernel is indefinite, so a better solution may exist."
        return Text.assemble(("Stationary.", "bold yellow"), checked), measures, caveat
    return Text.assemble(("Optimal.", "bold green"), checked), measures
