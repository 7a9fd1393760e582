"""The flags that set up an estimator. Mistakes in them are found before any file is read."""

import dataclasses
import enum
import math
from typing import Annotated, Any

import typer

from separatrix.cli.device import Device
from separatrix.cli.flags import Number, Text, Texts, assignments, given, panel


class Model(enum.StrEnum):
    svm = "svm"
    nb = "nb"
    text = "text"
    logistic = "logistic"


class Penalty(enum.StrEnum):
    l2 = "l2"
    l1 = "l1"


class Task(enum.StrEnum):
    classification = "classification"
    regression = "regression"
    novelty = "novelty"


ModelFlag = Annotated[
    Model,
    typer.Option(
        help="A support vector machine, Naive Bayes, an SVM for text, or logistic regression.", case_sensitive=False
    ),
]
TaskFlag = Annotated[
    Task, typer.Option(help="Predict a label or a number, or find rows unlike the training rows.", case_sensitive=False)
]

NOVELTY_NU = 0.05  # The library's default of 0.5 would call half of the training rows novel.
UNUSED = {
    Task.classification: ("epsilon",),
    Task.regression: ("class_weight", "probability", "budget"),
    Task.novelty: ("C", "epsilon", "class_weight", "probability", "penalty", "budget"),
}
KERNELS = {
    "rbf": ("gamma",),
    "linear": (),
    "poly": ("gamma", "degree", "coef0"),
    "laplacian": ("gamma",),
    "sigmoid": ("gamma", "coef0"),
}

# The flags of an SVM that other models take too.
SHARED = {
    Model.nb: ("class_weight",),
    Model.text: ("C", "class_weight", "probability", "jobs"),
    Model.logistic: ("C", "class_weight", "probability"),
}
NAMES = {
    Model.svm: "an SVM",
    Model.nb: "Naive Bayes",
    Model.text: "an SVM for text",
    Model.logistic: "logistic regression",
}

_svm = panel("With --model svm")
_nb = panel("With --model nb")


@dataclasses.dataclass(frozen=True)
class SvmFlags:
    kernel: Annotated[Text, _svm("--kernel", "NAME", "rbf (default), linear, poly, laplacian or sigmoid.")] = None
    penalty: Annotated[
        Penalty | None, _svm("--penalty", "NAME", "A linear SVM: l2, or l1 to drop columns.", case_sensitive=False)
    ] = None
    C: Annotated[
        Number,
        _svm("-C --C", "X", "The cost of an error (default 1), also for text and logistic; inf is a hard margin."),
    ] = None
    nu: Annotated[Number, _svm("--nu", "X", "At most this share of rows are errors, or novel (default 0.05).")] = None
    epsilon: Annotated[
        Number, _svm("--epsilon", "X", "Regression errors this small are free; in the target's units.")
    ] = None
    budget: Annotated[
        int | None, _svm("--budget", "N", "At most N centres, such as 2000: for very many rows. The file streams.")
    ] = None
    gamma: Annotated[Text, _svm("--gamma", "X", "A positive number, scale (default) or auto.")] = None
    degree: Annotated[int | None, _svm("--degree", "N", "Of the poly kernel (default 3).", min=1)] = None
    coef0: Annotated[Number, _svm("--coef0", "X", "The constant in poly and sigmoid (default 0).")] = None
    class_weight: Annotated[Texts, _svm("--class-weight", "LABEL=X", "Repeatable; or balanced. For any model.")] = None
    probability: Annotated[bool | None, _svm("--probability", None, "Calibrate, for predict --proba.")] = None
    tol: Annotated[Number, _svm("--tol", "X", "The violation that counts as optimal (default 0.001).")] = None
    max_time: Annotated[Number, _svm("--max-time", "SECONDS", "Stop the solver after this long.")] = None
    jobs: Annotated[int | None, _svm("--jobs", "N", "Threads (default: all cores).", min=-1)] = None
    device: Annotated[
        Device | None, _svm("--device", "NAME", "cpu (default), or cuda for an NVIDIA card.", case_sensitive=False)
    ] = None

    def parameters(self, task: Task = Task.classification) -> dict[str, Any]:
        """Keyword arguments for the class that `estimator_for` picks, with class labels and epsilon still as typed."""
        self._check_formulation(task)
        parameters: dict[str, Any] = ({"nu": NOVELTY_NU} if task is Task.novelty else {}) | given(self)
        kernel = parameters["kernel"] = (
            self.kernel.lower() if self.kernel is not None else "linear" if self.penalty else "rbf"
        )
        if kernel not in KERNELS:
            raise ValueError(f"There is no --kernel {self.kernel!r}; use one of {', '.join(KERNELS)}.")
        for name in ("gamma", "degree", "coef0"):
            if name in parameters and name not in KERNELS[kernel]:
                users = " or ".join(other for other, names in KERNELS.items() if name in names)
                raise ValueError(f"The {kernel} kernel has no --{name}; leave it out, or use --kernel {users}.")
        for name in parameters.keys() & {"C", "tol", "max_time"}:
            if not parameters[name] > 0:
                raise ValueError(f"{_flag(name)} {parameters[name]:g} is not valid; use a number above 0.")
        if self.gamma not in (None, "scale", "auto"):
            parameters["gamma"] = amount(parameters["gamma"], "--gamma", ", scale or auto")
        if self.class_weight == ["balanced"]:
            parameters["class_weight"] = "balanced"
        elif self.class_weight:
            weights = assignments(self.class_weight, "--class-weight", "spam=5, or --class-weight balanced alone")
            parameters["class_weight"] = {label: amount(text, "--class-weight") for label, text in weights.items()}
        if self.probability:
            parameters["probability"] = "calibrated"
        if self.jobs == 0:
            raise ValueError("--jobs 0 is not valid; use 1 or more, or leave it out for all cores.")
        parameters["n_jobs"], parameters["device"] = parameters.pop("jobs", None), (self.device or Device.cpu).value
        if self.budget is not None:
            return _for_budget(parameters)
        return parameters if self.penalty is None else _for_linear(parameters, task)

    def _check_formulation(self, task: Task) -> None:
        for name in UNUSED[task]:
            if name in given(self):
                users = " or ".join(other for other in Task if name not in UNUSED[other])
                raise ValueError(f"{_flag(name)} belongs to --task {users}, not {task}; drop it, or change --task.")
        if self.nu is not None and not 0 < self.nu <= 1:
            raise ValueError(f"--nu {self.nu:g} is not valid; use a share above 0 and at most 1, such as 0.1.")
        replaced = replaced_by_nu(task)
        if self.nu is not None and replaced in given(self):
            raise ValueError(f"--nu takes the place of {_flag(replaced)} in {task}; give only one of them.")
        if self.epsilon is not None:
            amount(f"{self.epsilon:g}", "--epsilon")
        if task is Task.regression and math.isinf(self.C or 0):
            raise ValueError("-C inf is a hard margin, which is for classification; give regression a finite -C.")


def _for_budget(parameters: dict[str, Any]) -> dict[str, Any]:
    from separatrix.budget.room import require_room

    if parameters["budget"] < 1:
        raise ValueError(f"--budget {parameters['budget']} is not valid; use a whole number above 0, such as 2000.")
    for name, value in {"device": "cpu", "nu": None, "penalty": None}.items():
        if parameters.pop(name, value) != value:
            raise ValueError(f"--budget takes no such {_flag(name)}; drop one of the two.")
    if math.isinf(parameters.get("C", 0)):
        raise ValueError("--budget needs a finite -C; for a hard margin, drop --budget.")
    require_room(parameters["budget"])
    return parameters


def _for_linear(parameters: dict[str, Any], task: Task) -> dict[str, Any]:
    """For LinearSVC and LinearSVR, which are told from the others by having no kernel."""
    usual = {"kernel": "linear", "device": "cpu", "nu": None, "probability": None, "max_time": None}
    for name, value in usual.items():
        if parameters.pop(name, value) != value:
            raise ValueError(f"--penalty is the linear SVM, which takes no such {_flag(name)}; drop one of the two.")
    if math.isinf(parameters.get("C", 0)):
        raise ValueError("--penalty needs a finite -C; for a hard margin, use --kernel linear instead.")
    penalty = Penalty(parameters.pop("penalty"))
    if task is Task.regression and penalty is Penalty.l1:
        raise ValueError("--penalty l1 is for classification; use --penalty l2.")
    return parameters if task is Task.regression else parameters | {"penalty": penalty.value}


@dataclasses.dataclass(frozen=True)
class NbFlags:
    alpha: Annotated[Text, _nb("--alpha", "X", "The pseudo-count of every value (default 1; 0 is none).")] = None
    family: Annotated[
        Texts,
        _nb("--family", "COL=NAME", "bernoulli, categorical, gaussian, poisson, binned, text or counts. Repeatable."),
    ] = None

    def parameters(self) -> dict[str, Any]:
        """Keyword arguments for ``NaiveBayes``, with columns still as typed."""
        parameters: dict[str, Any] = {}
        if self.alpha is not None:
            parameters["alpha"] = amount(self.alpha, "--alpha")
        if self.family:
            parameters["columns"] = assignments(self.family, "--family", "age=poisson")
        return parameters


def parameters_for(model: Model, svm: SvmFlags, nb: NbFlags, task: Task = Task.classification) -> dict[str, Any]:
    """The chosen model's parameters. A flag of the other model is an error."""
    if model is not Model.svm and task is not Task.classification:
        raise ValueError(f"--model {model} only classifies; use --model svm for --task {task}.")
    for owner, flags in ((Model.svm, svm), (Model.nb, nb)):
        for name in given(flags):
            if model is not owner and name not in SHARED.get(model, ()):
                raise ValueError(f"{_flag(name)} belongs to --model {owner}, not {model}; drop it, or change --model.")
    if model is Model.svm:
        return svm.parameters(task)
    if model is Model.logistic and svm.probability and svm.class_weight:
        raise ValueError("--class-weight tilts the probabilities of logistic regression; use --cost, which does not.")
    if math.isinf(svm.C or 0):
        raise ValueError(f"-C inf is a hard margin, which is for --model svm; give {NAMES[model]} a finite -C.")
    shared = {name: value for name, value in svm.parameters().items() if name in ("C", "class_weight")}
    if model is Model.text:
        return shared | {"probability": bool(svm.probability), "n_jobs": svm.jobs}
    return shared | nb.parameters()


def replaced_by_nu(task: Task) -> str:
    return "epsilon" if task is Task.regression else "C"


def estimator_for(model: Model, task: Task, parameters: dict[str, Any]) -> Any:
    if model is Model.nb:
        from separatrix.naive_bayes import NaiveBayes

        return NaiveBayes(**parameters)
    if model is Model.text:
        from separatrix.text import TextClassifier

        return TextClassifier(**parameters)
    if model is Model.logistic:
        from separatrix.models.logistic import MAX_ITER, Logistic

        return Logistic(max_iter=MAX_ITER, **parameters)
    return _svm_class(task, parameters)(**parameters)


def _svm_class(task: Task, parameters: dict[str, Any]) -> Any:
    from separatrix import svm

    if task is Task.novelty:
        return svm.OneClassSVM
    if "budget" in parameters:
        return svm.BudgetSVC
    if "kernel" not in parameters:
        return svm.LinearSVR if task is Task.regression else svm.LinearSVC
    plain, with_nu = (svm.SVR, svm.NuSVR) if task is Task.regression else (svm.SVC, svm.NuSVC)
    return with_nu if "nu" in parameters else plain


def task_of(model: Any) -> Task:
    from sklearn.base import is_outlier_detector, is_regressor

    return (
        Task.regression if is_regressor(model) else Task.novelty if is_outlier_detector(model) else Task.classification
    )


def _flag(name: str) -> str:
    return "-C" if name == "C" else "--" + name.replace("_", "-")


def amount(text: str, flag: str, alternatives: str = "") -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise ValueError(f"{text!r} is not valid for {flag}; use a number of 0 or more such as 0.5{alternatives}.")
    return number
