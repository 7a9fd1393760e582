"""scikit-learn's logistic regression, able to be saved and to explain itself."""

from typing import Any, Self

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.utils import check_array

from separatrix.kernels.geometry import dense
from separatrix.svm.explanation import Explanation

MAX_ITER = 1000  # The default of 100 is too few for many one-hot columns.
_SAVED_PARAMETERS = ("C", "class_weight", "max_iter")


class Logistic(LogisticRegression):  # type: ignore[misc]
    """What ``fit --model logistic`` fits."""

    decides_by_log_odds = True

    def explain(self, X: Any, top: int = 5) -> tuple[Explanation, ...]:
        """Each feature's share of the log odds against the closest rival. There are no training rows to list."""
        X, coef, intercept = check_array(X, accept_sparse="csr"), self.coef_, self.intercept_
        if len(coef) == 1:
            coef, intercept = np.vstack([np.zeros_like(coef), coef]), np.r_[0, intercept]
        explanations = []
        for row, logits in enumerate(X @ coef.T + intercept):
            best, rival = np.argsort(-logits, kind="stable")[:2]
            odds, base = float(logits[best] - logits[rival]), float(intercept[best] - intercept[rival])
            shares = (coef[best] - coef[rival]) * dense(X[row : row + 1])[0]
            prediction, other = self.classes_[[best, rival]].tolist()
            explanations.append(Explanation(prediction, other, odds, base, (), (), odds - base, shares))
        return tuple(explanations)

    def _state(self) -> dict[str, Any]:
        parameters = {name: getattr(self, name) for name in _SAVED_PARAMETERS}
        return {"parameters": parameters, "classes": self.classes_, "coef": self.coef_, "intercept": self.intercept_}

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        model = cls(**{name: state["parameters"][name] for name in _SAVED_PARAMETERS})
        model.coef_, model.intercept_ = (np.asarray(state[key], np.float64) for key in ("coef", "intercept"))
        model.classes_ = np.asarray(state["classes"])
        (classes,), (functions, model.n_features_in_) = model.classes_.shape, model.coef_.shape
        is_finite = np.isfinite(model.coef_).all() and np.isfinite(model.intercept_).all()
        if not (is_finite and classes > 1 and model.intercept_.shape == (functions,) == (classes - (classes == 2),)):
            raise ValueError("its coefficients do not match its classes")
        return model
