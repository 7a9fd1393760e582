"""A comparison of models, for the terminal and as JSON."""

import dataclasses
import math

from rich.text import Text

from separatrix._wording import counted, listing
from separatrix.selection.results import Comparison, Crossing, ModelResult
from separatrix.views.strict_json import to_json
from separatrix.views.terminal import grid, lines, name
from separatrix.views.text import percent, printable, quantity
from separatrix.views.tuning import range_text, score_name, score_sign, score_text

_HELD_OUT = "Each row is predicted by a model that was not trained on it."
_BY_ROWS = "The intervals are Wilson's, over those rows; two models are told apart by the rows on which they disagree."
_BY_FOLDS = "The intervals, and whether two models differ, come from how the score moves with each fold left out."
_OF_CLASSES = (
    "Balanced accuracy weighs every class equally, log loss judges the probabilities (lower is better), and time"
)


def comparison_method(comparison: Comparison) -> str:
    intervals = _BY_ROWS if comparison.scoring == "accuracy" else _BY_FOLDS
    return (
        f"{_HELD_OUT} {intervals} {_OF_CLASSES if comparison.classes else 'Time'} is for one fold. No model was tuned."
    )


def guess_text(comparison: Comparison) -> str:
    """What the baseline does, after "guessing"."""
    return "the commonest class" if comparison.classes else "the mean"


def scope_text(comparison: Comparison) -> list[str]:
    classes = [counted(len(comparison.classes), "class", "classes")] * bool(comparison.classes)
    return [counted(comparison.rows, "row"), *classes]


def _sentence_name(model: str) -> str:
    """Our own names as they read inside a sentence."""
    usual = {"Linear SVM": "the linear SVM", "RBF SVM": "the RBF SVM"}
    usual |= {own: own.lower() for own in ("Logistic regression", "Ridge regression")}
    return usual.get(model, printable(model))


def _sentence(words: str) -> str:
    return (
        words[0].upper() + words[1:] if words.startswith(("the ", "logistic regression", "ridge regression")) else words
    )


def _joined(results: list[ModelResult]) -> str:
    return listing(_sentence_name(result.name) for result in results)


def comparison_summary(comparison: Comparison) -> list[str]:
    """The answer, and then what qualifies it, in plain sentences."""
    baseline = next((result for result in comparison.results if result.kind == "baseline"), None)
    best, *others = [result for result in comparison.results if result is not baseline] or [comparison.best]
    scoring, guess = comparison.scoring, f"always guessing {guess_text(comparison)}"
    if baseline is not None and baseline is not best and baseline.ties_with_best:
        sentences = [f"No model clearly beats {guess}, which gets {score_text(baseline.score, scoring)}."]
    else:
        against = f", against {score_text(baseline.score, scoring)} for {guess}" if baseline else ""
        top = f"{'best' if score_sign(scoring) > 0 else 'lowest'} {score_name(scoring)}"
        claim = "is the most accurate: {} of" if scoring == "accuracy" else f"has the {top}: {{}} on"
        sentences = [
            f"{_sentence_name(best.name)} {claim.format(score_text(best.score, scoring))} held-out rows{against}."
        ]
        if tied := [result for result in others if result.ties_with_best]:
            sentences.append(
                f"{_joined(tied)} {'is' if len(tied) == 1 else 'are'} so close to {_sentence_name(best.name)} that the "
                "difference could be chance."
            )
        elif others and not math.isnan(others[0].score):
            gap, second = 100 * others[0].behind.value, _sentence_name(others[0].name)
            lead = f"{gap:.{1 if gap >= 0.1 else 2}f} points" if scoring == "accuracy" else quantity(gap / 100, 2)
            sentences.append(f"Its lead of {lead} over {second} is more than chance.")
        sentences += map(_crossing_text, comparison.crossings[: scoring == "accuracy"])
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


def comparison_table(comparison: Comparison) -> tuple[list[str], list[list[str]], str]:
    """The heading, the cells and their alignment."""
    scoring = comparison.scoring

    def cells(result: ModelResult) -> dict[str, str]:
        ranked = score_name(scoring)
        own = {
            "Model": result.name,
            ranked[0].upper() + ranked[1:]: score_text(result.score, scoring),
            "95% interval": range_text(*result.score_interval, scoring),
        }
        if comparison.classes:
            own |= {"Accuracy": percent(result.accuracy), "Balanced": percent(result.balanced_accuracy)}
            own["Log loss"] = "-" if math.isnan(result.log_loss) else f"{result.log_loss:.3f}"
        else:
            own |= {"RMSE": quantity(result.rmse, 5), "MAE": quantity(result.mae, 5)}
        return own | {"Time": f"{result.seconds:.2f} s" if result.seconds >= 0.005 else "<0.01 s"}

    rows = [cells(result) for result in comparison.results]
    return list(rows[0]), [list(row.values()) for row in rows], "<" + ">" * (len(rows[0]) - 1)


def comparison_text(comparison: Comparison) -> Text:
    answer, *remarks = comparison_summary(comparison)
    heading, cells, align = comparison_table(comparison)
    table = grid(heading, ([name(row[0]), *map(Text, row[1:])] for row in cells), align)
    title = f"{', '.join(scope_text(comparison))}, {counted(comparison.folds, 'fold')}:"
    parts = [Text(answer, "bold"), *remarks, "", title, table, *_curves_text(comparison)]
    return lines(*parts, "", Text(comparison_method(comparison), "dim"))


def curve_table(comparison: Comparison) -> tuple[list[str], dict[int, list[float]]]:
    """The models that have a learning curve, and their accuracies by number of training rows. One size is no curve."""
    curves = {
        result.name: dict(zip(result.curve.sizes.tolist(), result.curve.accuracy.tolist(), strict=True))
        for result in comparison.results
        if result.curve is not None and result.kind != "baseline"
    }
    sizes = sorted({size for curve in curves.values() for size in curve})
    return list(curves), {size: [curve.get(size, math.nan) for curve in curves.values()] for size in sizes if sizes[1:]}


def curve_remarks(comparison: Comparison) -> list[str]:
    """Where the curves cross, less what the summary has said."""
    return [_sentence(_crossing_text(each)) for each in comparison.crossings[comparison.scoring == "accuracy" :]]


def _curves_text(comparison: Comparison) -> list[Text | str]:
    models, accuracies = curve_table(comparison)
    rows: list[list[Text | str]] = []
    for size, scores in accuracies.items():
        top = max((score for score in scores if not math.isnan(score)), default=None)
        rows.append([f"{size:,}", *(Text(percent(score), "bold" if score == top else "") for score in scores)])
    table = grid(["Rows", *map(name, models)], rows, ">" * (len(models) + 1))
    return ["", "Accuracy by number of training rows:", table, *curve_remarks(comparison)] if rows else []


def comparison_json(comparison: Comparison) -> str:
    document = dataclasses.asdict(comparison)
    answer = {
        "best": comparison.best.name,
        "summary": comparison_summary(comparison),
        "models": document.pop("results"),
    }
    return to_json(answer | document)
