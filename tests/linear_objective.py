"""The objective of a linear SVM, ours or scikit-learn's, from its public attributes alone."""

import numpy as np


def objective(model, X, y):
    """Summed over the classes, without weights. Crammer and Singer's needs more than two classes."""
    coef = np.atleast_2d(model.coef_)
    intercept = np.zeros(len(coef)) + model.intercept_
    scores, w = X @ coef.T + intercept, np.column_stack([coef, intercept / model.intercept_scaling])
    penalty = (w**2).sum() / 2
    if not hasattr(model, "classes_"):
        errors = np.maximum(np.abs(y - scores[:, 0]) - model.epsilon, 0)
    else:
        is_own = y[:, None] == model.classes_[-len(coef) :]
        if model.multi_class == "crammer_singer":
            return penalty + model.C * ((scores + ~is_own).max(axis=1) - scores[is_own]).sum()
        errors = np.maximum(1 - np.where(is_own, scores, -scores), 0)
        penalty = np.abs(w).sum() if model.penalty == "l1" else penalty
    return penalty + model.C * (errors**2 if model.loss.startswith("squared") else errors).sum()
