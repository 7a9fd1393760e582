"""What a model file holds of an SVM. The keys are part of the file format."""

import dataclasses
from typing import Any

import numpy as np

from separatrix._rows import row_count
from separatrix.engine.problem import Certificate
from separatrix.kernels.base import Kernel, validate
from separatrix.kernels.forms import PRECOMPUTED
from separatrix.kernels.geometry import dense
from separatrix.svm.imported import Imported
from separatrix.svm.inputs import checked_rows
from separatrix.svm.parameters import check_parameters


def state_of(model: Any) -> dict[str, Any]:
    if not (isinstance(model._kernel, Kernel) or model._kernel == PRECOMPUTED):
        raise ValueError(
            "A model with a plain function as its kernel cannot be saved, since a model file holds no code. "
            "Use a kernel object from separatrix.kernels, such as RBF, Polynomial or FeatureMap."
        )
    parameters = model.get_params(deep=False) | {"device": "cpu"}  # So that the file works on any machine.
    if isinstance(parameters.get("random_state"), np.random.RandomState):
        parameters["random_state"] = None
    return {
        "parameters": parameters,
        "kernel": model._kernel,
        "gamma": model._gamma,
        "columns": model.n_features_in_,
        "column_names": getattr(model, "feature_names_in_", None),
        "support_vectors": None if model._kernel == PRECOMPUTED else model._expansion.sources,
        "dual_coef": dense(model.dual_coef_),
        "directions": model._expansion.given_directions,
        "certificate": dataclasses.asdict(model.certificate_),
        "imported": model._imported._asdict() if "_imported" in vars(model) else None,
    } | {name.removesuffix("_"): getattr(model, name) for name in model._saved}


def restore(model: Any, state: dict[str, Any]) -> None:
    check_parameters(model)
    for name in model._saved:
        setattr(model, name, state[name.removesuffix("_")])
    model._kernel, model._gamma, model.n_features_in_ = state["kernel"], state["gamma"], int(state["columns"])
    model.certificate_ = Certificate(**state["certificate"])
    if state.get("imported") is not None:
        model._imported = Imported(**state["imported"])
    if model._kernel == PRECOMPUTED:
        rows = model.support_.astype(np.int64)
        fits = rows.ndim == 1 and 0 <= rows.min(initial=0) <= rows.max(initial=0) < model.n_features_in_
    else:
        validate(model._kernel)
        rows = state["support_vectors"]
        rows = checked_rows(model, rows, reset=False) if row_count(rows) else rows
        fits = rows.shape[1:] == (model.n_features_in_,)
    dual_coef = np.asarray(state["dual_coef"], np.float64)
    fits = fits and dual_coef.ndim == 2 and row_count(rows) == model.support_.size == dual_coef.shape[1]
    fits = fits and model.n_support_.min() >= 0 and model.n_support_.sum() == model.support_.size
    fits = fits and (state["directions"] is None or len(state["directions"]) == model.intercept_.size)
    model.intercept_ = np.asarray(model.intercept_, np.float64)
    fits = fits and np.isfinite(dual_coef).all() and np.isfinite(model.intercept_).all()
    if not (fits and model._is_consistent(dual_coef)):
        raise ValueError("its support vectors and coefficients do not match")
    if state["column_names"] is not None:
        model.feature_names_in_ = np.asarray(state["column_names"], dtype=object)
    model._assemble(rows, dual_coef, state["directions"])
