"""What a model file holds, in LIBSVM's own order and signs: f(x) = sum of coef * k(vector, x) - rho."""

import dataclasses
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy import sparse

from separatrix._types import Array, Floats, Ints
from separatrix.svm.pairs import pairs_in_order

# Both are in the order of their numbers on the command line, and give our names for LIBSVM's.
SVM_TYPES = {"c_svc": "SVC", "nu_svc": "NuSVC", "one_class": "OneClassSVM", "epsilon_svr": "SVR", "nu_svr": "NuSVR"}
KERNEL_TYPES = {
    "linear": "linear",
    "polynomial": "poly",
    "rbf": "rbf",
    "sigmoid": "sigmoid",
    "precomputed": "precomputed",
}
KERNEL_PARAMETERS = {"polynomial": ("degree", "gamma", "coef0"), "rbf": ("gamma",), "sigmoid": ("gamma", "coef0")}
CLASSIFIERS = ("c_svc", "nu_svc")
REGRESSIONS = ("epsilon_svr", "nu_svr")
DENSITY_MARKS = 10


def _absent() -> Array:
    return np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Model:
    """Fields that are header lines bear their names. An empty one is a line left out."""

    svm_type: str
    kernel_type: str
    parameters: dict[str, float]  # The kernel's.
    rho: Floats
    coef: Floats  # A column per vector, laid out as in `separatrix.svm.pairs`.
    vectors: sparse.csr_array  # Column j is index j. A precomputed kernel has only serial numbers, at index 0.
    label: Ints = field(default_factory=_absent)
    nr_sv: Ints = field(default_factory=_absent)
    probA: Floats = field(default_factory=_absent)  # For regression, the scale of the noise.
    probB: Floats = field(default_factory=_absent)
    prob_density_marks: Floats = field(default_factory=_absent)

    @property
    def nr_class(self) -> int:
        return self.label.size or 2

    @property
    def has_probabilities(self) -> bool:
        """One class needs no sigmoid to be sure of itself."""
        return bool(self.probA.size or self.prob_density_marks.size or self.nr_class == 1)

    @property
    def serials(self) -> Ints:
        """For a precomputed kernel, each vector's training row, from 1."""
        return self.vectors.data.astype(np.int64)

    def vector_order(self, order: Ints) -> Ints:
        """The vectors' numbers, when they are grouped by class in ``order``."""
        return np.argsort(np.repeat(np.argsort(order), self.nr_sv), kind="stable")

    def in_order(self, order: Ints) -> Self:
        """The same functions, with class number ``order[0]`` listed first, and so on. Only ties come out otherwise."""
        pairs, signs = pairs_in_order(order)
        moved, ends = self.vector_order(order), np.cumsum(self.nr_sv[order])
        coef = np.empty_like(self.coef)
        for place, (own, members) in enumerate(zip(order, np.split(np.arange(moved.size), ends[:-1]), strict=True)):
            rivals = np.delete(order, place)
            flips = np.where((own < rivals) == (np.arange(rivals.size) >= place), 1.0, -1.0)
            coef[:, members] = flips[:, None] * self.coef[np.ix_(rivals - (rivals > own), moved[members])] + 0.0
        return dataclasses.replace(
            self,
            rho=signs * self.rho[pairs] + 0.0,  # No -0.0.
            coef=coef,
            vectors=self.vectors[moved],
            label=self.label[order],
            nr_sv=self.nr_sv[order],
            probA=self.probA[pairs] if self.probA.size else self.probA,
            probB=signs * self.probB[pairs] if self.probB.size else self.probB,
        )
