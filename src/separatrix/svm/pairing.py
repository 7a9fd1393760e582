"""Splits a classifier's rows into pairs of classes, groups the pairs into batches, and gathers what is found."""

import itertools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from separatrix._types import Array, Bools, Floats, Ints
from separatrix.engine.backend import Band, Gram
from separatrix.engine.plan import band_numbers
from separatrix.engine.problem import Certificate, Solution, Solutions
from separatrix.engine.segments import Segments
from separatrix.svm.errors import NotSeparableError
from separatrix.svm.fitted import Optima
from separatrix.svm.labels import Classes
from separatrix.svm.pairs import pair_number
from separatrix.svm.training import Batch


class Pair(NamedTuple):
    """Two classes' rows, the positive ones first."""

    labels: tuple[Any, Any]
    row: Ints
    sign: Floats
    weight: Floats
    earlier: Floats | None  # The last fit's multipliers, for a warm start.


class Pairs(NamedTuple):
    """A list of them, end to end."""

    labels: list[Any]  # Of all the classes.
    classes: Ints  # A row of two for each pair.
    row: Ints
    sign: Floats
    weight: Floats
    earlier: Floats | None
    problems: Segments

    @property
    def numbers(self) -> Ints:
        return np.asarray(pair_number(self.classes[:, 0], self.classes[:, 1], len(self.labels)))

    def each(self) -> list[Pair]:
        labels, spans = ((self.labels[i], self.labels[j]) for i, j in self.classes.tolist()), self.problems.slices()
        earlier = (self.earlier[s] if self.earlier is not None and self.earlier[s].any() else None for s in spans)
        return [
            Pair(own_labels, self.row[span], self.sign[span], self.weight[span], own_earlier)
            for own_labels, span, own_earlier in zip(labels, spans, earlier, strict=True)
        ]

    def take(self, numbers: Ints) -> "Pairs":
        problems, at = self.problems.take(numbers)
        earlier = None if self.earlier is None else self.earlier[at]
        return Pairs(
            self.labels, self.classes[numbers], self.row[at], self.sign[at], self.weight[at], earlier, problems
        )

    def redone(self, solutions: Solutions, which: Bools, solve: Callable[[Pair], Solution]) -> Solutions:
        """The solutions, with some replaced one by one."""
        if (numbers := which.nonzero()[0]).size:
            solutions.update(which, Solutions.joined(list(map(solve, self.take(numbers).each()))))
        return solutions


class Solved(NamedTuple):
    """What a batch adds to the model. It is light enough to come back from a cluster."""

    numbers: Ints  # Of its pairs.
    cells: tuple[Ints, Ints]  # Of LIBSVM's table (see pairs.py): the table's row, and the data row.
    coef: Floats
    figures: tuple[Floats, Floats, Floats]  # Intercepts, squared norms and objectives.
    extremes: tuple[Floats, Floats]  # Of f.
    steps: Ints
    sigmoids: tuple[Floats, ...]  # For probabilities, A and B.
    certificate: Certificate
    directions: dict[int, Floats]

    @staticmethod
    @np.errstate(over="ignore", invalid="ignore")
    def of(pairs: Pairs, solutions: Solutions, sigmoids: tuple[Floats, ...] = ()) -> "Solved":
        used, numbers = (solutions.coef != 0).nonzero()[0], pairs.numbers
        problem = pairs.problems.spread(np.arange(numbers.size))[used]
        # A vector goes in the table's row for its rival class, counting the classes without its own.
        is_first = pairs.sign[used] > 0
        cells = pairs.classes.take(2 * problem + is_first) - is_first, pairs.row[used]
        bias, f = solutions.bias[:, 0], solutions.expansion
        extremes = pairs.problems.min(f) + bias, pairs.problems.max(f) + bias
        figures = bias, solutions.squared_norm, solutions.objective
        directions = {int(numbers[at]): w for at, w in solutions.directions.items()}
        coef, worst = solutions.coef[used], solutions.worst()
        return Solved(numbers, cells, coef, figures, extremes, solutions.steps, sigmoids, worst, directions)


class Pairing:
    """Rows of class -1 take no part."""

    def __init__(self, classes: Classes, weights: Floats) -> None:
        self.codes, self.labels = classes.codes, classes.labels.tolist()
        self.sample_weights = weights
        self.weights = np.where(self.codes >= 0, weights * classes.factors[self.codes], 0.0)
        self._classes = Segments(np.bincount(self.codes + 1)[1:])
        self.order = self.codes.argsort(kind="stable")[-self._classes.stops[-1] :]  # The rows, class by class.
        self._earlier: tuple[Ints, sparse.csr_array] | None = None

    def remember(self, labels: list[Any], support: Array, weights: sparse.csr_array) -> None:
        """Take an earlier model's multipliers as starting points, for the labels and rows that still exist."""
        places, cells = {label: at for at, label in enumerate(labels)}, abs(weights).tocoo()
        shape = max(self.codes.size, support.max(initial=0) + 1), weights.shape[1]
        by_row = sparse.csr_array((cells.data, (support[cells.row], cells.col)), shape)
        self._earlier = np.array([places.get(label, -1) for label in self.labels]), by_row

    def batches(self, gram: Gram, *, shares_values: bool = True, has_few_vectors: bool = False) -> list[Batch]:
        """Each batch's task is two sets of classes. It stands for the pairs of one from each, the smaller first."""
        if gram.traits.is_tiny:
            everyone = np.arange(len(self.labels))
            return [Batch((everyone, everyone), math.comb(everyone.size, 2), self.order.size)]
        sizes = self._classes.sizes
        numbers = band_numbers(sizes, gram, np.float32 if has_few_vectors else np.float64)
        runs = [(numbers == number).nonzero()[0] for number in range(numbers.max() + 1)]
        bands = [Band(self.rows_of(run), run.size, has_few_vectors) for run in runs]
        batches = []
        # Those within a band come first, so that threads compute different bands' own values.
        for a, b in sorted(itertools.combinations_with_replacement(range(len(runs)), 2), key=lambda ab: ab[0] < ab[1]):
            own = (bands[a],) if a == b else (bands[a], bands[b])
            if count := np.count_nonzero(runs[a][:, None] < runs[b]):
                rows = sum(band.rows.size for band in own)
                batches.append(Batch((runs[a], runs[b]), int(count), rows, own if shares_values else ()))
        alone = [
            (i, j) for i in (numbers < 0).nonzero()[0].tolist() for j in range(sizes.size) if numbers[j] >= 0 or j > i
        ]
        alone.sort(key=lambda pair: -sizes[pair[0]] - sizes[pair[1]])  # So that the threads finish together.
        return [Batch(np.sort(pair)[:, None], 1, int(sizes[list(pair)].sum())) for pair in alone] + batches

    def rows_of(self, classes: Ints) -> Ints:
        return self.order[self._classes.take(classes)[1]]

    def pairs(self, batch: Batch) -> Pairs:
        left, right = batch.task
        first, second = (left[:, None] < right).nonzero()
        classes = np.array([left[first], right[second]]).T
        row, sizes = self.rows_of(classes.ravel()), self._classes.sizes[classes]
        sign, problems, earlier = ((-1.0) ** np.arange(sizes.size)).repeat(sizes.ravel()), Segments(sizes.sum(1)), None
        if self._earlier is not None:
            places, by_row = self._earlier
            i, j = places[classes].T
            exists, count = (i >= 0) & (j >= 0), int((1 + np.sqrt(1 + 8 * by_row.shape[1])) / 2)
            earlier = by_row[row, problems.spread(pair_number(i, j, count) * exists)] * problems.spread(exists)
        return Pairs(self.labels, classes, row, sign, self.weights[row], earlier, problems)


class Tally:
    """Gathers the batches' results, from any thread."""

    def __init__(self, pairing: Pairing, has_sigmoids: bool) -> None:
        count, self._order = len(pairing.labels), pairing.order
        self._column = np.empty(pairing.codes.size, np.int64)
        self._column[self._order] = np.arange(self._order.size)
        self._table = np.zeros((count - 1, self._order.size))
        self._figures = [np.empty(math.comb(count, 2)) for _ in range(3)]
        self._extremes = np.empty((2, math.comb(count, 2)))
        self._steps, self._sigmoids = (
            np.empty(math.comb(count, 2), np.int32),
            np.empty((2, math.comb(count, 2) * has_sigmoids)),
        )
        self._certificates: dict[int, Certificate] = {}
        self._directions: dict[int, Floats] = {}
        self._refusals: list[NotSeparableError] = []
        self._labels = pairing.labels

    def add(self, solved: Solved | NotSeparableError) -> None:
        if isinstance(solved, NotSeparableError):
            self._refusals.append(solved)
            return
        self._table[solved.cells[0], self._column[solved.cells[1]]] = solved.coef
        for figures, found in zip(self._figures, solved.figures, strict=True):
            figures[solved.numbers] = found
        self._extremes[:, solved.numbers], self._steps[solved.numbers] = solved.extremes, solved.steps
        if solved.sigmoids:
            self._sigmoids[:, solved.numbers] = solved.sigmoids
        self._certificates[int(solved.numbers[0])] = solved.certificate
        self._directions |= solved.directions

    def result(self) -> tuple[Ints, Floats, Optima, Array, Floats]:
        """The support rows, class by class, and their ``dual_coef``; and each pair's optimum, steps, A and B."""
        if self._refusals:  # That of the first such pair, whichever was found soonest.
            raise min(self._refusals, key=lambda error: list(map(self._labels.index, error.classes)))
        is_support, (intercept, squared_norm, objective) = self._table.any(axis=0), self._figures
        certificate = Certificate.worst([self._certificates[number] for number in sorted(self._certificates)])
        optima = Optima(intercept, squared_norm, objective, certificate, self._directions, self._extremes)
        table = self._table if np.count_nonzero(is_support) == is_support.size else self._table[:, is_support]
        return self._order[is_support], table, optima, self._steps, self._sigmoids
