"""Notes on what a score hides."""

import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from separatrix._wording import listed, quoted
from separatrix.cli.console import note
from separatrix.views.text import percent

if TYPE_CHECKING:
    from separatrix.models import TableModel
    from separatrix.selection.evaluation import Evaluation
    from separatrix.selection.leaks import Leak
    from separatrix.selection.residuals import Residuals
    from separatrix.tables.fingerprint import Fingerprint
    from separatrix.tables.reader import TableFile

LISTED_LEAKS = 5
MANY_TRAINING_ROWS = 0.3  # A smaller share could be rows that happen to be alike.
LEAST_GAIN_OVER_GUESSING = 1.2  # As a factor; with two classes, a balanced accuracy of 60%.
LEAST_R2 = 0.05


def note_missed_class(scores: Any) -> None:
    """Accuracy can be high while the class that matters is seldom found. Costs that the user set are left alone."""
    if getattr(scores, "costs", None) is not None or not getattr(scores, "mostly_missed", None):
        return
    k = scores.mostly_missed[0]
    label, rows = scores.labels[k], scores.support[k]
    cost = shlex.quote(f"{label}={max(2, round(scores.support.max() / rows))}")
    note(
        f"{quoted(label)} is rare ({percent(rows / scores.rows)} of the rows) and mostly missed: the model finds "
        f"{scores.confusion[k, k]:,} of {rows:,}. To find more, fit with what a miss costs in false alarms, as in "
        f"--cost {cost}, or with --class-weight balanced."
    )


def note_leaks(leaks: "Sequence[Leak]", target: str, *, are_classes: bool) -> None:
    for leak in leaks[:LISTED_LEAKS]:
        score = f"balanced accuracy {percent(leak.score)}" if are_classes else f"R² {leak.score:.3f} by rank"
        note(
            f"column {quoted(leak.column)} alone nearly gives {quoted(target)} ({score}), so it may leak the answer. "
            f"If it is known only after the outcome, add --ignore {shlex.quote(leak.column)}.",
            "Warning",
        )
    if leaks[LISTED_LEAKS:]:
        note(f"so do {len(leaks) - LISTED_LEAKS:,} more columns; --json lists them.", "Warning")


def note_if_guessing(scores: "Evaluation | Residuals", model: "TableModel", file: "TableFile") -> None:
    """A fit can be optimal and still useless. ``scores`` are those of the training rows."""
    from separatrix.selection.residuals import Residuals
    from separatrix.tables.names import gathered_names

    if isinstance(scores, Residuals):
        is_guessing = scores.r2 < LEAST_R2
    else:  # Any guess, even of the commonest class, has recalls that sum to 1.
        is_guessing = scores.recall.sum() < LEAST_GAIN_OVER_GUESSING
    # A rare class that is missed has a likelier cure, and a note of its own.
    if (
        is_guessing and not getattr(scores, "mostly_missed", None) and next(file.batches()).weights is None
    ):  # Scores take no account of weights.
        schema = model.schema_
        columns = listed(gathered_names(schema.needed or schema.names, dict(schema.vectors)), 4) or "Its features"
        note(
            f"the model does little or no better than guessing, even on its training rows. {columns} may tell nothing "
            f"about {quoted(schema.target)}; add other columns, or try another --model or --kernel."
        )


def on_training_rows(rows: "Fingerprint", model: "TableModel", place: str, consequence: str) -> list[str]:
    """A warning, if many of the rows are ones that the model was trained on."""
    from separatrix.tables.fingerprint import share_seen

    if (seen := share_seen(rows, model.schema_.fingerprint)) < MANY_TRAINING_ROWS:
        return []
    which = "The rows" if seen == 1 else f"About {seen:.0%} of the rows"
    return [f"{which} of {place} are training rows of this model, so {consequence}"]
