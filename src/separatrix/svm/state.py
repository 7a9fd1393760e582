"""What a model file holds of an SVM. The keys are part of the file format."""

import dataclasses
from typing import Any

import numpy as np

from separatrix._rows import row_count
from separatrix.engine.problem import Certificate
from separatrix.kernels.base import Kernel, validate
from separatrix.kernels.forms import PRECOMPUTED
from separatrix.kernels.geometry import dense
from separatrix.svm.fitted import FittedSVM
from separatrix.svm.imported import Imported
from separatrix.svm.inputs import checked_rows
from separatrix.svm.parameters import check_parameters

_ATTRIBUTES = ("support_", "n_support_", "intercept_", "n_iter_", "margin_", "shape_fit_")


def saved_parameters(model: Any) -> dict[str, Any]:
    parameters: dict[str, Any] = model.get_params(deep=False)
    if isinstance(parameters.get("random_state"), np.random.RandomState):
        parameters["random_state"] = None
    return parameters


def state_of(model: Any, attributes: tuple[str, ...]) -> dict[str, Any]:
    record: FittedSVM = model.record
    if not (isinstance(record.kernel, Kernel) or record.kernel == PRECOMPUTED):
        raise ValueError(
            "A model with a plain function as its kernel cannot be saved, since a model file holds no code. "
            "Use a kernel object from separatrix.kernels, such as RBF, Polynomial or FeatureMap."
        )
    if "device" in (parameters := saved_parameters(model)):
        parameters["device"] = "cpu"  # So that the file works on any machine.
    return {
        "parameters": parameters,
        "kernel": record.kernel,
        "gamma": record.gamma,
        "columns": model.n_features_in_,
        "column_names": getattr(model, "feature_names_in_", None),
        "support_vectors": None if record.kernel == PRECOMPUTED else record.vectors,
        "dual_coef": dense(record.dual_coef),
        "directions": record.given_directions,
        "lead": record.lead,
        "certificate": dataclasses.asdict(model.certificate_),
        "imported": record.imported._asdict() if model.certificate_.stop == "imported" else None,
    } | {name.removesuffix("_"): getattr(model, name) for name in _ATTRIBUTES + attributes}


def restore(model: Any, state: dict[str, Any], attributes: tuple[str, ...], balanced: bool) -> None:
    check_parameters(model)
    for name in _ATTRIBUTES + attributes:
        setattr(model, name, state[name.removesuffix("_")])
    model.n_features_in_, model.certificate_ = int(state["columns"]), Certificate(**state["certificate"])
    kernel, rows, imported = state["kernel"], state["support_vectors"], state.get("imported")
    if kernel == PRECOMPUTED:
        rows = model.support_.astype(np.int64)
        fits = rows.ndim == 1 and 0 <= rows.min(initial=0) <= rows.max(initial=0) < model.n_features_in_
    else:
        if not isinstance(kernel, Kernel):
            raise ValueError("its kernel is not a kernel")
        validate(kernel)
        rows = checked_rows(model, rows, reset=False) if row_count(rows) else rows
        fits = rows.shape[1:] == (model.n_features_in_,)
    record = FittedSVM(
        *(kernel, state["gamma"], model.support_, rows, model.n_support_),
        dual_coef=np.asarray(state["dual_coef"], np.float64),
        intercept=np.asarray(state["intercept"], np.float64),
        balanced=balanced and imported is None,  # A LIBSVM file's coefficients may sum to anything.
        given_directions=state["directions"],
        imported=Imported(**imported or {}),
        lead=float(state.get("lead", 1e-6)),  # What it was for the files that do not say.
    )
    if not (fits and _is_consistent(model, record)):
        raise ValueError("its support vectors and coefficients do not match")
    if state["column_names"] is not None:
        model.feature_names_in_ = np.asarray(state["column_names"], dtype=object)
    model.record = record


def _is_consistent(model: Any, record: FittedSVM) -> bool:
    classes, vectors, has_classes = record.per_class.size, record.support.size, hasattr(model, "classes_")
    functions = (max(1, classes * (classes - 1) // 2),)
    return bool(
        record.per_class.shape == (model.classes_.shape if has_classes else (1,)) == (max(classes, 1 + has_classes),)
        and record.per_class.dtype.kind in "iu"
        and record.per_class.min() >= 0
        and 0 < record.lead <= 1
        and record.per_class.sum() == row_count(record.vectors) == vectors
        and (record.dual_coef.shape, record.intercept.shape) == ((max(1, classes - 1), vectors), functions)
        and np.isfinite(record.dual_coef).all()
        and np.isfinite(record.intercept).all()
        and (record.given_directions is None or row_count(record.given_directions) == record.intercept.size)
        and sorted(record.imported.class_order) in ([], list(range(classes)))
        and (not has_classes or model.probA_.shape == model.probB_.shape in ((0,), functions))
        and isinstance(getattr(model, "epsilon_", 0.0), float)
    )
