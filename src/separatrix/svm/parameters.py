"""The parameters that the estimators share, what each parameter may be, and how to say so."""

import functools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, is_dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from separatrix._threads import thread_count
from separatrix.kernels.base import Kernel, validate
from separatrix.kernels.forms import PRECOMPUTED

KERNEL_NAMES = ("linear", "poly", "rbf", "laplacian", "sigmoid", "precomputed")
DEVICES = ("cpu", "cuda")
_SKLEARN_UNSET = "deprecated"  # The default ``probability`` of scikit-learn 1.9, which means False.
CALIBRATED = "calibrated"  # As ``probability``: true to the rates in the data, even where ``predict`` is not.

Rule = tuple[Callable[[Any], bool], str]


@dataclass(kw_only=True, eq=False, repr=False)
class MachineParameters:
    """An estimator's constructor is generated from these fields and its own."""

    kernel: Any = "rbf"
    degree: int = 3
    gamma: float | str = "scale"
    coef0: float = 0.0
    shrinking: bool = True
    tol: float = 1e-3
    cache_size: float = 200
    verbose: bool | int = False
    max_iter: int = -1
    n_jobs: int | None = None
    device: str = "cpu"
    max_time: float | None = None
    warm_start: bool = False


@dataclass(kw_only=True, eq=False, repr=False)
class ClassifierParameters(MachineParameters):
    probability: bool | str = False
    class_weight: Any = None
    decision_function_shape: str = "ovr"
    break_ties: bool = False
    random_state: Any = None

    @property
    def wants_probabilities(self) -> bool:
        return bool(self.probability) and self.probability != _SKLEARN_UNSET


def _is_number(value: Any) -> bool:
    return isinstance(value, float | int | Real) and not isinstance(value, bool)


def _positive(value: Any) -> bool:
    return _is_number(value) and 0 < value < math.inf


def _not_negative(value: Any) -> bool:
    return _is_number(value) and 0 <= value < math.inf


def _integer(least: int) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, Integral) and int(value) >= least


def _among(value: Any, *words: str) -> bool:
    return isinstance(value, str) and value in words


def one_of(*words: str) -> Rule:
    return lambda value: _among(value, *words), " or ".join(map(repr, words))


def _valid_class_weight(value: Any) -> bool:
    if isinstance(value, Mapping):
        return all(map(_not_negative, value.values()))
    return value is None or _among(value, "balanced")


_FLAG: Rule = (lambda value: isinstance(value, bool | np.bool_), "True or False")
_RULES: dict[str, Rule] = {
    "C": (lambda value: _is_number(value) and value > 0, "a positive number"),
    "nu": (lambda value: _positive(value) and value <= 1, "above 0 and at most 1"),
    "epsilon": (_not_negative, "a number that is not negative"),
    "kernel": (
        lambda value: _among(value, *KERNEL_NAMES) or (callable(value) and not isinstance(value, type)),
        f"one of {', '.join(map(repr, KERNEL_NAMES))}, a kernel object such as RBF(), or a function of two matrices",
    ),
    "degree": (_integer(0), "a whole number that is not negative"),
    "gamma": (
        lambda value: _among(value, "scale", "auto") or _not_negative(value),
        "'scale', 'auto' or a number that is not negative",
    ),
    "coef0": (lambda value: _is_number(value) and math.isfinite(value), "a finite number"),
    "tol": (_positive, "a positive number"),
    "cache_size": (_positive, "a positive number of megabytes"),
    "class_weight": (_valid_class_weight, "None, 'balanced' or a dict from label to a weight that is not negative"),
    "verbose": (lambda value: isinstance(value, np.bool_) or _integer(0)(value), "True, False or a whole number"),
    "max_iter": (_integer(-1), "a whole number of steps, or -1 for the default limit"),
    "max_time": (
        lambda value: value is None or (_is_number(value) and value > 0),
        "a positive number of seconds, or None",
    ),
    "decision_function_shape": one_of("ovr", "ovo"),
    "random_state": (
        lambda value: (
            value is None or isinstance(value, np.random.RandomState) or (_integer(0)(value) and value < 2**32)
        ),
        "None, a whole number from 0 to 2**32 - 1, or a RandomState",
    ),
    "device": one_of(*DEVICES),
    "shrinking": _FLAG,
    "probability": (
        lambda value: _FLAG[0](value) or _among(value, _SKLEARN_UNSET, CALIBRATED),
        f"True, False or {CALIBRATED!r}",
    ),
    "break_ties": _FLAG,
    "warm_start": _FLAG,
}
LINEAR_RULES: dict[str, Rule] = _RULES | {
    "C": (_positive, "a positive, finite number"),
    "dual": (lambda value: _FLAG[0](value) or _among(value, "auto"), "True, False or 'auto'"),
    "fit_intercept": _FLAG,
    "intercept_scaling": (_positive, "a positive number"),
    "max_iter": (_integer(0), "a whole number that is not negative"),
}
BUDGET_RULES: dict[str, Rule] = _RULES | {
    "C": LINEAR_RULES["C"],
    "budget": (lambda value: _is_number(value) and _integer(1)(value), "a positive whole number"),
    "kernel": (
        lambda value: _RULES["kernel"][0](value) and not _among(value, PRECOMPUTED),
        _RULES["kernel"][1].replace(f", {PRECOMPUTED!r}", ""),
    ),
    "max_iter": (_integer(-1), "a whole number of passes, or -1 for the default limit"),
    "smoothing": (
        lambda value: _among(value, "auto") or (_positive(value) and value <= 1),
        "'auto', or above 0 and at most 1",
    ),
}


def is_precomputed(estimator: Any) -> bool:
    return isinstance(estimator.kernel, str) and estimator.kernel == PRECOMPUTED


def check_values(owner: str, values: Mapping[str, Any], rules: Mapping[str, Rule]) -> None:
    for name, value in values.items():
        if name in rules and not rules[name][0](value):
            raise ValueError(f"The {name!r} parameter of {owner} must be {rules[name][1]}. Got {name}={value!r}.")


def check_parameter(estimator: Any, name: str) -> None:
    check_values(type(estimator).__name__, {name: getattr(estimator, name)}, _RULES)


@functools.cache
def _defaults(kind: type) -> dict[str, Any]:
    """Those that our own classes declare, which need no check."""
    is_ours = kind.__module__.startswith("separatrix.") and is_dataclass(kind)
    return {field.name: field.default for field in fields(kind)} if is_ours else {}


def check_parameters(estimator: Any, rules: Mapping[str, Rule] = _RULES) -> None:
    kind: type = type(estimator)
    defaults = _defaults(kind)
    changed = {name: value for name, value in vars(estimator).items() if value is not defaults.get(name, ...)}
    check_values(kind.__name__, changed, rules)
    if estimator.n_jobs is not None:
        thread_count(estimator.n_jobs)
    if isinstance(getattr(estimator, "kernel", None), Kernel):
        validate(estimator.kernel)
