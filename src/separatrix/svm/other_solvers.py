"""The SVMs that have solvers of their own, in later packages. Users look for them here, as in scikit-learn."""

from separatrix.budget.classifier import BudgetSVC
from separatrix.linear.classifier import LinearSVC, l1_min_c
from separatrix.linear.regression import LinearSVR

__all__ = ["BudgetSVC", "LinearSVC", "LinearSVR", "l1_min_c"]
