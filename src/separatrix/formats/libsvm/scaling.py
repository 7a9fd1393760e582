"""Scaling each feature to an interval, and the range files that repeat it on other data."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from separatrix._types import Floats, Ints
from separatrix._wording import quoted
from separatrix.formats.libsvm.text import Line, lines_of, opened, runs_of_rows
from separatrix.tables.libsvm import SparseBlock
from separatrix.tables.options import MAX_LIBSVM_INDEX

Interval = tuple[float, float]


class Survey(NamedTuple):
    """Only indices that occur are listed, so a large one costs nothing."""

    indices: Ints
    least: Floats  # An absent entry counts as 0.
    most: Floats
    labels: Interval
    entries: int


def survey(blocks: Iterable[SparseBlock]) -> Survey:
    indices, counts, least, most = np.empty(0, np.int64), np.empty(0), np.empty(0), np.empty(0)
    labels, rows = (np.inf, -np.inf), 0
    for block in blocks:
        values = block.rows.data
        indices, place = np.unique(np.r_[indices, block.rows.indices], return_inverse=True)
        lows, highs = np.r_[least, values], np.r_[most, values]
        least, most = np.full(indices.size, np.inf), np.full(indices.size, -np.inf)
        np.minimum.at(least, place, lows)
        np.maximum.at(most, place, highs)
        counts = np.bincount(place, np.r_[counts, np.ones(values.size)]).astype(np.float64)
        labels, rows = (min(labels[0], block.labels.min()), max(labels[1], block.labels.max())), rows + len(block)
    gaps = counts < rows
    least[gaps], most[gaps] = np.minimum(least[gaps], 0), np.maximum(most[gaps], 0)
    return Survey(indices, least, most, labels, int(counts.sum()))


def _stretched(values: Any, least: Any, most: Any, interval: Interval) -> Floats:
    """The ends map exactly, so that an end of 0 is left out of the output."""
    lower, upper = interval
    with np.errstate(all="ignore"):
        between = lower + (upper - lower) * (values - least) / (most - least)
    return np.where(values == least, lower, np.where(values == most, upper, between))


@dataclass(frozen=True, eq=False)
class Ranges:
    """Maps ``least`` to ``most`` onto ``interval``. Features that are not listed are dropped."""

    interval: Interval
    indices: Ints  # Rising.
    least: Floats
    most: Floats
    labels: tuple[Interval, Interval] | None = None  # The interval, then the range that maps onto it.

    @classmethod
    def of(cls, interval: Interval, indices: Ints, least: Floats, most: Floats) -> "Ranges":
        varying = np.flatnonzero(least != most)
        varying = varying[np.argsort(indices[varying])]
        return cls(interval, indices[varying], least[varying], most[varying])

    def require_finite(self, found: Survey) -> None:
        """Scaling keeps order, so the extremes show whether every result is finite."""
        if self.labels and not np.isfinite(_stretched(np.array(found.labels), *self.labels[1], self.labels[0])).all():
            raise ValueError(
                "The labels cannot be scaled from the range {:g} to {:g}; use other ranges.".format(*self.labels[1])
            )
        extremes = np.zeros((2, self.indices.size))
        _, mine, theirs = np.intersect1d(self.indices, found.indices, return_indices=True)
        extremes[:, mine] = found.least[theirs], found.most[theirs]
        with np.errstate(over="ignore"):
            reach = (extremes - self.least) * (self.interval[1] - self.interval[0])
            fine = np.isfinite([*reach, self.most - self.least, *self._scaled(extremes)]).all(axis=0)
        if not fine.all():
            raise ValueError(f"Index {self.indices[fine.argmin()]} overflows when scaled; give it smaller values.")

    def _scaled(self, values: Any, place: Any = slice(None)) -> Floats:
        return _stretched(values, self.least[place], self.most[place], self.interval)

    def apply(self, block: SparseBlock) -> Iterator[SparseBlock]:
        """Scaled rows, a few at a time: where 0 does not stay 0, they are far larger than the block."""
        zeros = self._scaled(0.0)
        labels = block.labels if self.labels is None else _stretched(block.labels, *self.labels[1], self.labels[0])
        filled = np.flatnonzero(zeros)
        for run in runs_of_rows(np.diff(block.rows.indptr) + filled.size + 1):
            entries, count = block.rows[run].tocoo(), labels[run].size
            known = np.isin(entries.col, self.indices)
            row, place = entries.row[known], np.searchsorted(self.indices, entries.col[known])
            values = self._scaled(entries.data[known], place)
            full, inside = np.tile(zeros[filled], (count, 1)), zeros[place] != 0
            full[row[inside], np.searchsorted(filled, place[inside])] = values[inside]
            row = np.r_[np.repeat(np.arange(count), filled.size), row[~inside]]
            index = self.indices[np.r_[np.tile(filled, count), place[~inside]]]
            rows = sparse.csr_array((np.r_[full.ravel(), values[~inside]], (row, index)), (count, MAX_LIBSVM_INDEX + 1))
            rows.eliminate_zeros()
            yield SparseBlock(labels[run], rows)

    def text(self) -> str:
        def line(*numbers: float) -> str:
            return " ".join(f"{number:.17g}" for number in numbers) + "\n"

        head = "" if self.labels is None else "y\n" + line(*self.labels[0]) + line(*self.labels[1])
        return head + "x\n" + line(*self.interval) + "".join(map(line, self.indices, self.least, self.most))


def _words(line: Line, layout: str) -> list[str]:
    if len(words := line.text.split()) != len(layout.split()):
        raise line.error(f"expected '{layout}', but found {quoted(line.text)}; mend it, or save the ranges again")
    return words


def _ends(line: Line, layout: str, *, may_meet: bool) -> Interval:
    low, high = map(line.real, _words(line, layout)[-2:])
    if low > high or (low == high and not may_meet):
        raise line.error(f"{low:g} is not below {high:g}; give the lower end first")
    return low, high


def read_ranges(path: Any) -> Ranges:
    with opened(path) as source:
        lines, last = lines_of(source), Line(source.name, 1, "")

        def take(what: str) -> Line:
            nonlocal last
            if (line := next(lines, None)) is None:
                raise last.error(f"the file ends before the line '{what}'; save the ranges again with -s")
            return (last := line)

        def take_ends(layout: str, *, may_meet: bool = False) -> Interval:
            return _ends(take(layout), layout, may_meet=may_meet)

        labels = None
        if take("x").text == "y":
            labels = take_ends("lower upper"), take_ends("min max", may_meet=True)
            take("x")
        if last.text != "x":
            raise last.error(f"expected 'x', but found {quoted(last.text)}; give a range file, as -s writes it")
        interval, features = take_ends("lower upper"), dict[int, Interval]()
        for line in lines:
            ends = _ends(line, "index min max", may_meet=True)
            if (index := line.whole(line.text.split()[0], 0, MAX_LIBSVM_INDEX)) in features:
                raise line.error(f"index {index} already has a range; remove one")
            features[index] = ends
    least, most = np.array(list(features.values())).reshape(-1, 2).T
    return replace(Ranges.of(interval, np.array(list(features), np.int64), least, most), labels=labels)
