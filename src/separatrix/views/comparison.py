"""A comparison of models, for the terminal and as JSON."""

import dataclasses
import math

from rich.text import Text

from separatrix._wording import counted, listing
from separatrix.selection.results import Comparison, Crossing, ModelResult
from separatrix.views.strict_json import to_json
from separatrix.views.terminal import grid, lines, name
from separatrix.views.text import percent, printable

HEADING = "Model", "Accuracy", "95% interval", "Balanced", "Log loss", "Time"
METHOD = (
    "Each row is predicted by a model that was not trained on it. The intervals are Wilson's, over those rows; two "
    "models are told apart by the rows on which they disagree. Balanced accuracy weighs every class equally, log loss "
    "judges the probabilities (lower is better), and time is for one fold. No model was tuned."
)


def _sentence_name(model: str) -> str:
    """Our own names as they read inside a sentence."""
    usual = {"Linear SVM": "the linear SVM", "RBF SVM": "the RBF SVM", "Logistic regression": "logistic regression"}
    return usual.get(model, printable(model))


def _sentence(words: str) -> str:
    return words[0].upper() + words[1:] if words.startswith(("the ", "logistic regression")) else words


def _joined(results: list[ModelResult]) -> str:
    return listing(_sentence_name(result.name) for result in results)


def _interval(result: ModelResult) -> str:
    return " to ".join(map(percent, result.interval))


def comparison_summary(comparison: Comparison) -> list[str]:
    """The answer, and then what qualifies it, in plain sentences."""
    baseline = next((result for result in comparison.results if result.kind == "baseline"), None)
    best, *others = [result for result in comparison.results if result is not baseline] or [comparison.best]
    if baseline is not None and baseline is not best and baseline.ties_with_best:
        sentences = [
            f"No model clearly beats always guessing the commonest class, which gets {percent(baseline.accuracy)}."
        ]
    else:
        against = f", against {percent(baseline.accuracy)} for always guessing the commonest class" if baseline else ""
        sentences = [
            f"{_sentence_name(best.name)} is the most accurate: {percent(best.accuracy)} of held-out rows{against}."
        ]
        if tied := [result for result in others if result.ties_with_best]:
            sentences.append(f"{_joined(tied)} {'is' if len(tied) == 1 else 'are'} so close that it could be chance.")
        elif others:
            gap, second = 100 * others[0].behind.value, _sentence_name(others[0].name)
            sentences.append(f"Its lead of {gap:.{1 if gap >= 0.1 else 2}f} points over {second} is more than chance.")
        sentences += map(_crossing_text, comparison.crossings[:1])
    if capped := [result for result in comparison.results if result.training_rows < comparison.training_rows]:
        sentences.append(
            f"{_joined(capped)} learnt from only {capped[0].training_rows:,} of a fold's {comparison.training_rows:,} "
            "rows, to save time."
        )
    sentences += [
        f"{_sentence_name(model)} could not be fitted: {printable(why)}" for model, why in comparison.failures.items()
    ]
    return [_sentence(sentence) for sentence in sentences]


def _crossing_text(crossing: Crossing) -> str:
    ours, theirs = _sentence_name(crossing.discriminative), _sentence_name(crossing.generative)
    if crossing.verdict == "overtakes":
        return f"{ours} overtakes {theirs} between {crossing.after:,} and {crossing.by:,} training rows."
    return {
        "always ahead": f"{ours} is ahead of {theirs} at every training size tried.",
        "behind": f"{ours} has not overtaken {theirs} with this many rows.",
        "level": f"{ours} has not clearly overtaken {theirs} with this many rows.",
    }[crossing.verdict]


def comparison_rows(comparison: Comparison) -> list[tuple[str, ...]]:
    """The cells under ``HEADING``."""
    return [
        (
            result.name,
            percent(result.accuracy),
            _interval(result),
            percent(result.balanced_accuracy),
            "-" if math.isnan(result.log_loss) else f"{result.log_loss:.3f}",
            f"{result.seconds:.2f} s" if result.seconds >= 0.005 else "<0.01 s",
        )
        for result in comparison.results
    ]


def comparison_text(comparison: Comparison) -> Text:
    answer, *remarks = comparison_summary(comparison)
    rows = ([name(row[0]), *map(Text, row[1:])] for row in comparison_rows(comparison))
    sizes = counted(comparison.rows, "row"), counted(len(comparison.classes), "class", "classes")
    title = f"{', '.join(sizes)}, {counted(comparison.folds, 'fold')}:"
    parts = [Text(answer, "bold"), *remarks, "", title, grid(HEADING, rows, "<>>>>>"), *_curves_text(comparison)]
    return lines(*parts, "", Text(METHOD, "dim"))


def _curves_text(comparison: Comparison) -> list[Text | str]:
    curves = {
        result.name: dict(zip(result.curve.sizes.tolist(), result.curve.accuracy.tolist(), strict=True))
        for result in comparison.results
        if result.curve is not None and result.kind != "baseline"
    }
    sizes = sorted({size for curve in curves.values() for size in curve})
    if len(sizes) < 2:
        return []
    rows: list[list[Text | str]] = []
    for size in sizes:
        scores = [curve.get(size, math.nan) for curve in curves.values()]
        top = max((score for score in scores if not math.isnan(score)), default=None)
        rows.append([f"{size:,}", *(Text(percent(score), "bold" if score == top else "") for score in scores)])
    table = grid(["Rows", *map(name, curves)], rows, ">" * (len(curves) + 1))
    return [
        "",
        "Accuracy by number of training rows:",
        table,
        *(_sentence(_crossing_text(c)) for c in comparison.crossings[1:]),
    ]


def comparison_json(comparison: Comparison) -> str:
    document = dataclasses.asdict(comparison)
    answer = {
        "best": comparison.best.name,
        "summary": comparison_summary(comparison),
        "models": document.pop("results"),
    }
    return to_json(answer | document)
