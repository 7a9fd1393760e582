"""``separatrix libsvm train``."""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from separatrix._warnings import warn
from separatrix.cli.console import note
from separatrix.cli.libsvm.flags import NUMBER, POSITIVE, SWITCH, Command, Flag, Kind, Usage, whole
from separatrix.cli.libsvm.lines import training_lines
from separatrix.cli.output import output_file
from separatrix.cli.progress import announcing_compilation
from separatrix.cli.solving import watched_solver

if TYPE_CHECKING:
    from separatrix._types import Floats, Matrix
    from separatrix.formats.libsvm.training import Settings, Trained

USAGE = Usage(
    "train",
    "DATA [MODEL]",
    "Stands in for svm-train. MODEL defaults to DATA's name plus .model, in the current folder.",
    {
        "-s": Flag("TYPE", "0 C-SVC, 1 nu-SVC, 2 one-class, 3 epsilon-SVR, 4 nu-SVR", whole(0, 4), 0),
        "-t": Flag("KERNEL", "0 linear, 1 polynomial, 2 RBF, 3 sigmoid, 4 precomputed", whole(0, 4), 2),
        "-d": Flag("DEGREE", "The polynomial's power", whole(1 - 2**31), 3),
        "-g": Flag("GAMMA", "The kernel's scale; 0 means 1 / the largest index", NUMBER, 0.0),
        "-r": Flag("COEF0", "The constant in the polynomial and sigmoid kernels", NUMBER, 0.0),
        "-c": Flag("COST", "C, for types 0, 3 and 4", Kind("a number", lambda value: not math.isnan(value)), 1.0),
        "-n": Flag("NU", "nu, for types 1, 2 and 4", NUMBER, 0.5),
        "-p": Flag("EPSILON", "The size of error that costs nothing, for type 3", NUMBER, 0.1),
        "-m": Flag("MEGABYTES", "Memory for kernel values", POSITIVE, 100.0),
        "-e": Flag("TOLERANCE", "The violation at which to stop", POSITIVE, 0.001),
        "-h": Flag("0|1", "Set settled rows aside while solving (shrinking)", SWITCH, True),
        "-b": Flag("0|1", "Fit probabilities too", SWITCH, False),
        "-w": Flag("FACTOR", "Multiply C for one class, for type 0, as in -w-1 5", POSITIVE, labelled=True),
        "-v": Flag("FOLDS", "Cross-validate, and write no model", whole(2)),
        "-q": Flag("", "Print only the result of cross-validation"),
    },
)
_PARAMETERS = {
    "-d": "degree",
    "-g": "gamma",
    "-r": "coef0",
    "-c": "C",
    "-n": "nu",
    "-p": "epsilon",
    "-m": "cache_size",
    "-e": "tol",
    "-h": "shrinking",
}
_STOPPED_SHORT = (
    "the fit stopped short of the optimum. Scale the data ('separatrix libsvm scale'), lower -c, or raise -n or -e."
)


def run(command: Command) -> None:
    _check_ranges(command)
    data, folds = command.files[0], command.values["-v"]
    if folds:
        with _solving(command):
            _cross_validate(command, *_problem(command), folds)
        return
    if command.files == ["-"]:
        raise ValueError("Standard input has no name to give the model; add one, as in 'train - my.model'.")
    path = Path(command.files[1] if command.files[1:] else f"{Path(data).name}.model")
    with output_file(path, [data]) as stream:
        from separatrix.formats.libsvm.model_text import write_model
        from separatrix.formats.libsvm.training import train

        with _solving(command):
            trained = train(*_problem(command))
        write_model(trained.model, stream)
    _report(command, trained)


def _check_ranges(command: Command) -> None:
    """As in LIBSVM, a value that this type of SVM or kernel does not use may be anything."""
    values = command.values
    kind, kernel, cost = values["-s"], values["-t"], values["-c"]
    for flag, is_used, holds, words in (
        ("-d", kernel == 1, values["-d"] >= 0, "0 or more"),
        ("-g", kernel in (1, 2, 3), values["-g"] >= 0, "0 or more"),
        ("-c", kind in (0, 3, 4), cost > 0, "a number above 0"),
        ("-c", kind in (3, 4), cost < math.inf, "a finite number for regression"),
        ("-n", kind in (1, 2, 4), 0 < values["-n"] <= 1, "a number above 0 and at most 1"),
        ("-p", kind == 3, values["-p"] >= 0, "0 or more"),
    ):
        if is_used and not holds:
            raise ValueError(f"{flag} takes {words}, not {values[flag]:g}.")


@contextlib.contextmanager
def _solving(command: Command) -> Iterator[None]:
    talks = not command.values["-q"]
    with (
        announcing_compilation(wanted=talks),
        # Cross-validation prints as it goes, which a bar would garble.
        watched_solver("Training", with_bar=talks and not command.values["-v"]),
    ):
        yield


def _problem(command: Command) -> tuple["Settings", "Matrix", "Floats"]:
    from separatrix.formats.libsvm.data import DataFile
    from separatrix.formats.libsvm.model import CLASSIFIERS, KERNEL_TYPES, SVM_TYPES
    from separatrix.formats.libsvm.text import opened
    from separatrix.formats.libsvm.training import Settings

    values = command.values
    svm_type, kernel_type = list(SVM_TYPES)[values["-s"]], list(KERNEL_TYPES)[values["-t"]]
    with opened(command.files[0]) as source:
        file = DataFile(source)
        data = file.read()
        if svm_type in CLASSIFIERS:
            file.require_classes(data.labels)
        rows = file.training_kernel(data.rows) if kernel_type == "precomputed" else data.rows
    parameters, largest_index = {name: values[flag] for flag, name in _PARAMETERS.items()}, rows.shape[1] - 1
    if not parameters["gamma"] and largest_index:
        parameters["gamma"] = 1 / largest_index
    weights: dict[int, float] = {}
    for label, factor in command.labelled:
        weights[label] = weights.get(label, 1.0) * factor
        if svm_type != "c_svc":
            warn("-w is ignored, as in LIBSVM: only C-SVC (-s 0) weights its classes.")
        elif label not in data.labels:
            note(f"-w{label} is ignored: no row of {file.name} has the label {label}.")
    return Settings(svm_type, kernel_type, parameters, weights, values["-b"]), rows, data.labels


def _report(command: Command, trained: "Trained") -> None:
    if trained.model.nr_class == 1:
        message = f"every training row has the label {trained.model.label[0]}, so the model always predicts it."
        warn(message)
    if not trained.converged:
        warn(_STOPPED_SHORT)
    for line in training_lines(trained):
        command.say(line)


def _cross_validate(command: Command, settings: "Settings", rows: "Matrix", labels: "Floats", folds: int) -> None:
    from separatrix.formats.libsvm.model import REGRESSIONS
    from separatrix.formats.libsvm.prediction import regression_scores
    from separatrix.formats.libsvm.training import cross_validate

    if folds > labels.size:
        note(f"-v {folds} asks for more folds than there are rows, so each row is a fold.")
    predictions = cross_validate(settings, rows, labels, folds, lambda trained: _report(command, trained))
    if settings.svm_type in REGRESSIONS:
        error, correlation = regression_scores(predictions, labels)
        print(f"Cross Validation Mean squared error = {error:g}")
        print(f"Cross Validation Squared correlation coefficient = {correlation:g}")
    else:
        print(f"Cross Validation Accuracy = {100 * (predictions == labels).sum() / labels.size:g}%")
