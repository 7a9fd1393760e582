"""``separatrix evaluate``."""

from typing import TYPE_CHECKING, Annotated

import typer

from separatrix.cli.console import note, show
from separatrix.cli.data import ModelFile, load_model, open_data
from separatrix.cli.flags import with_groups
from separatrix.cli.progress import announcing_compilation, progress_bar
from separatrix.cli.reading import Data, Reading

if TYPE_CHECKING:
    from separatrix.models import TableModel
    from separatrix.selection.evaluation import Evaluation
    from separatrix.tables.reader import TableFile

MAX_UNKNOWN_LABELS = 1000  # The confusion table grows with their square.

Truth = Annotated[
    str | None, typer.Option("--target", "-t", metavar="COL", help="The true labels, if not where training had them.")
]


@with_groups
def evaluate(
    model: ModelFile,
    data: Data,
    target: Truth = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")] = False,
    *,
    reading: Reading,
) -> None:
    """Score a model on labelled rows: accuracy, precision and recall, and a confusion table."""
    import numpy as np

    from separatrix.tables.labels import require_shared_labels
    from separatrix.tables.names import listed
    from separatrix.views.evaluation import evaluation_json, evaluation_text

    fitted = load_model(model)
    if target is None and fitted.schema_.target is None:
        raise ValueError(f"{model} was fitted on labels kept apart from its table; name their column with --target.")
    with announcing_compilation(), open_data(data, reading, like=fitted.schema_, target=target) as file:
        scores = score(fitted, file, file.origin.target if target else None)
    present = np.array(scores.labels, dtype=object)[scores.support > 0]
    require_shared_labels(present, fitted.classes_, file.origin.name)
    if strangers := scores.labels[len(fitted.classes_) :]:
        note(f"the model was never trained on {listed(strangers)}, so rows with such labels count as wrong.")
    if as_json:
        print(evaluation_json(scores))
    else:
        show(evaluation_text(scores))


def score(model: "TableModel", file: "TableFile", target: str | None = None) -> "Evaluation":
    """Evaluate ``model`` on all of ``file``, a batch at a time."""
    from separatrix.selection.evaluation import Evaluation
    from separatrix.tables.labels import known_labels, target_values

    scores = Evaluation.empty(model.classes_)
    with progress_bar("Scoring") as progress:
        for batch in file.batches(progress):
            column = model.schema_.target_of(batch) if target is None else batch.column(target)
            truth = known_labels(target_values(column, batch.origin), model.classes_)
            strangers = set(scores.labels).union(truth.tolist()).difference(model.classes_.tolist())
            if len(strangers) > MAX_UNKNOWN_LABELS:
                raise ValueError(
                    f"{batch.where(column=column.name)} has over {MAX_UNKNOWN_LABELS:,} labels that the model never "
                    "saw. Name the column of true classes with --target."
                )
            scores += Evaluation.of(truth, model.predict(batch))
    return scores
