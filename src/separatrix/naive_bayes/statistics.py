"""All that a Naive Bayes model keeps of its training rows."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from separatrix._labels import united_classes
from separatrix._types import Array, Floats
from separatrix.naive_bayes.families.base import Family, added, take_or_zero
from separatrix.naive_bayes.labels import positions_in


@dataclass(frozen=True, eq=False)
class Statistics:
    """Statistics of disjoint rows merge, in any order, into those of all the rows. No smoothing is in them."""

    classes: Array
    class_count: Floats
    families: tuple[Family, ...]

    @classmethod
    def total(cls, parts: Iterable[Self]) -> Self:
        return functools.reduce(cls.merge, parts)

    def merge(self, other: Self) -> Self:
        return self._combine(other, +1)

    def subtract(self, other: Self) -> Self:
        """The statistics without some of their rows, such as a fold. A class or value that loses all its rows goes."""
        rest = self._combine(other, -1)
        return rest.for_classes(rest.classes[rest.class_count > 0])

    def for_classes(self, classes: Array) -> Self:
        if classes is self.classes:
            return self
        positions = positions_in(self.classes, classes)
        families = tuple(family.for_classes(positions) for family in self.families)
        return type(self)(classes, take_or_zero(self.class_count, positions), families)

    def _combine(self, other: Self, sign: int) -> Self:
        classes = united_classes(self.classes, other.classes)
        left, right = self.for_classes(classes), other.for_classes(classes)
        families = tuple(a.combine(b, sign) for a, b in zip(left.families, right.families, strict=True))
        return type(self)(classes, added(left.class_count, right.class_count, sign), families)

    def state(self) -> dict[str, Any]:
        return {
            "classes": self.classes,
            "class_count": self.class_count,
            "families": [f.state() for f in self.families],
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any], blocks: Sequence[tuple[type[Family], int]]) -> Self:
        """``blocks`` gives the family and the number of columns that each entry must have."""
        classes, class_count = np.asarray(state["classes"]), np.asarray(state["class_count"], dtype=np.float64)
        if classes.ndim != 1 or classes.shape != class_count.shape or len(set(classes.tolist())) != len(classes):
            raise ValueError("its classes and their counts do not agree")
        if not (np.isfinite(class_count).all() and class_count.any() and class_count.min() >= 0):
            raise ValueError("its class counts are not valid")
        if len(state["families"]) != len(blocks):
            raise ValueError("its statistics do not cover its columns")
        families = (
            family.from_state(saved, len(classes), columns)
            for saved, (family, columns) in zip(state["families"], blocks, strict=True)
        )
        return cls(classes, class_count, tuple(families))
