"""``separatrix libsvm predict``."""

from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from separatrix.cli.libsvm.flags import SWITCH, Command, Flag, Usage
from separatrix.cli.libsvm.lines import noise_lines
from separatrix.cli.output import output_file
from separatrix.cli.progress import announcing_compilation

if TYPE_CHECKING:
    from separatrix._types import Floats
    from separatrix.formats.libsvm.data import DataFile
    from separatrix.formats.libsvm.model import Model

USAGE = Usage(
    "predict",
    "DATA MODEL OUTPUT",
    "Stands in for svm-predict. It writes a line to OUTPUT for each row, and scores them against DATA's labels.",
    {
        "-b": Flag("0|1", "Write the likeliest class and every class's probability", SWITCH, False),
        "-q": Flag("", "Print nothing"),
    },
)


def run(command: Command) -> None:
    (data, model_path, output), wanted = command.files, command.values["-b"]
    with (
        output_file(Path(output), [data, model_path]) as stream,
        announcing_compilation(wanted=not command.values["-q"]),
    ):
        from separatrix.formats.libsvm.data import DataFile
        from separatrix.formats.libsvm.model import REGRESSIONS
        from separatrix.formats.libsvm.model_text import read_model
        from separatrix.formats.libsvm.prediction import regression_scores
        from separatrix.formats.libsvm.text import opened

        model = read_model(model_path)
        if wanted and not model.has_probabilities:
            raise ValueError(f"{model_path} has no probabilities; train it with -b 1, or predict without -b 1.")
        regresses = model.svm_type in REGRESSIONS
        with opened(data) as source:
            predictions, labels = _write_answers(model, DataFile(source), stream, wanted and not regresses)
    if not wanted and model.has_probabilities and model.nr_class > 1:
        command.say("Model supports probability estimates, but disabled in prediction.")
    if wanted and regresses:
        command.say(noise_lines(model.probA[0]))
    if regresses:
        error, correlation = regression_scores(predictions, labels)
        command.say(f"Mean squared error = {error:g} (regression)")
        command.say(f"Squared correlation coefficient = {correlation:g} (regression)")
    else:
        right = (predictions == labels).sum()
        command.say(f"Accuracy = {right / labels.size * 100:g}% ({right}/{labels.size}) (classification)")


def _write_answers(model: "Model", file: "DataFile", stream: BinaryIO, probable: bool) -> tuple["Floats", "Floats"]:
    """Returns the predictions and the file's labels."""
    import numpy as np

    from separatrix.formats.libsvm.prediction import Predictor

    predictor, predictions, labels = Predictor(model), [], []
    if probable:
        names = ["labels", *map(str, model.label)] if model.label.size else ["label", "normal", "outlier"]
        stream.write(" ".join(names).encode() + b"\n")
    for before, block in file.blocks():
        rows = block.rows
        if model.kernel_type == "precomputed":
            rows = file.kernel_values(rows, int(model.serials.max(initial=1)), before)
        table = np.column_stack(predictor.predict_with_probabilities(rows) if probable else [predictor.predict(rows)])
        line = "%.17g" + " %g" * (table.shape[1] - 1) + "\n"
        stream.write((line * len(table) % tuple(table.ravel().tolist())).encode())
        predictions.append(table[:, 0].copy())
        labels.append(block.labels)
    return np.concatenate(predictions), np.concatenate(labels)
