"""The linear SVMs have solvers of their own, in `separatrix.linear`. They are here because scikit-learn's are."""

from separatrix.linear.classifier import LinearSVC, l1_min_c
from separatrix.linear.regression import LinearSVR

__all__ = ["LinearSVC", "LinearSVR", "l1_min_c"]
