"""Columns as a matrix of numbers, on scales that suit a distance or a dot product."""

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from scipy import sparse

from separatrix._types import Array, Floats, Matrix
from separatrix._wording import quoted
from separatrix.tables.column import Column
from separatrix.tables.identifiers import is_identifier, is_named_id, warn_of_identifiers
from separatrix.tables.names import vector_of
from separatrix.tables.table import Table
from separatrix.tables.terms import (
    Lexicon,
    TermCounts,
    as_objects,
    commonest,
    inverse_frequency,
    no_words,
    stacked,
    texts_of,
    weighted,
)
from separatrix.tables.tokeniser import DEFAULT_TOKENISER, Tokeniser, saved_tokeniser

MAX_DENSE_FEATURES = 500
MAX_LEVELS = 1000  # Of one column; rarer ones are treated as unseen.
UNIT_LENGTH_TOLERANCE = 0.01  # Allows for embeddings that were rounded to a few digits.


def mean_and_deviation(values: Floats, weight: Floats | None) -> tuple[float, float]:
    unit = float(np.abs(values).max()) or 1.0  # Keeps the squares of huge or tiny numbers in range.
    centre = float(np.average(values / unit, weights=weight))
    return centre * unit, float(np.sqrt(np.average((values / unit - centre) ** 2, weights=weight))) * unit


@dataclass(frozen=True)
class Scaled:
    """(x - centre) / scale. A missing cell is 0, and has a flag of its own if training had any."""

    column: str
    centre: float
    scale: float
    flags_missing: bool

    @classmethod
    def fit(cls, column: Column, weight: Floats) -> Self:
        values, missing = column.numbers, column.missing
        present, weight = values[~missing], weight[~missing]
        centre, deviation = mean_and_deviation(present, weight)
        if present.min() == present.max():
            return cls(column.name, float(present[0]), np.inf, bool(missing.any()))
        if column.kind == "boolean":
            deviation = 0.5**0.5  # False and true lie as far apart as two categories.
        return cls(column.name, centre, deviation, bool(missing.any()))

    @property
    def names(self) -> list[str]:
        return [self.column, *([f"{self.column} is missing"] if self.flags_missing else [])]

    def transform(self, column: Column) -> Matrix:
        missing = column.missing
        scaled = np.where(missing, 0.0, (column.numbers - self.centre) / self.scale)
        return np.column_stack([scaled, missing]) if self.flags_missing else scaled[:, None]


def _scaled_together(columns: list[Column], weight: Floats) -> list[Scaled]:
    """One scale for all of a vector's components, which keeps its geometry. Their variances sum to 1, as a column's.

    Vectors of length 1, as most embeddings are, stay as they are, so that dot products remain cosines.
    """
    gaps = [column.missing for column in columns]
    lengths = np.sqrt(sum(np.square(np.clip(column.numbers, -2, 2)) for column in columns))  # NaN where there is a gap.
    centres, scale = [0.0] * len(columns), 1.0
    if np.isnan(lengths).all() or np.any(np.abs(lengths - 1) > UNIT_LENGTH_TOLERANCE):
        moments = [
            (0.0, 0.0) if gap.all() else mean_and_deviation(column.numbers[~gap], weight[~gap])
            for column, gap in zip(columns, gaps, strict=True)
        ]
        centres, scale = [centre for centre, _ in moments], math.hypot(*(deviation for _, deviation in moments)) or 1.0
    flags = [bool(gaps[0].any()), *(bool((gap & ~gaps[0]).any()) for gap in gaps[1:])]  # One for a missing vector.
    return [Scaled(c.name, centre, scale, flag) for c, centre, flag in zip(columns, centres, flags, strict=True)]


@dataclass(frozen=True)
class OneHot:
    """A flag for each level, and for a missing cell if training had any. An unseen level sets none."""

    column: str
    levels: Array
    flags_missing: bool

    @classmethod
    def fit(cls, column: Column, weight: Floats) -> Self:
        totals = np.bincount(column.values + 1, weights=weight, minlength=len(column.levels) + 1)
        commonest = np.sort(np.argsort(-totals[1:], kind="stable")[:MAX_LEVELS])
        return cls(column.name, column.levels[commonest[totals[1:][commonest] > 0]], bool(totals[0]))

    @property
    def names(self) -> list[str]:
        gap = [f"{self.column} is missing"] if self.flags_missing else []
        return [*(f"{self.column} = {level}" for level in self.levels), *gap]

    def transform(self, column: Column) -> Matrix:
        codes = column.spelt_as(self.levels).codes_in(self.levels)
        if self.flags_missing:
            codes[column.missing] = len(self.levels)
        known = codes >= 0
        shape = (len(codes), len(self.levels) + self.flags_missing)
        return sparse.csr_matrix((np.ones(known.sum()), codes[known], np.append(0, np.cumsum(known))), shape=shape)


@dataclass(frozen=True)
class TfIdf:
    """(1 + log count) * idf for each term, at unit length."""

    column: str
    words: Array  # The terms, under the name that model files have for them.
    idf: Floats
    tokeniser: Tokeniser

    @classmethod
    def fit(cls, column: Column, weight: Floats, tokeniser: Tokeniser = DEFAULT_TOKENISER) -> Self:
        texts, text_of_row = texts_of(column)
        counts = TermCounts.of(texts, tokeniser)
        if not len(names := counts.names):
            raise no_words(f"Column {quoted(column.name)}")
        frequency = counts.rows_with(np.bincount(text_of_row, weight))
        kept = commonest(names, frequency, tokeniser.max_terms)
        idf = inverse_frequency(frequency[kept], weight.sum())
        return cls(column.name, as_objects(names.take(kept)), idf, tokeniser)

    @functools.cached_property
    def names(self) -> list[str]:
        return [f"{self.column} has {word}" for word in self.words]

    @functools.cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon.of(self.words, self.tokeniser)

    def transform(self, column: Column) -> Matrix:
        texts, text_of_row = texts_of(column)
        blocks = self._lexicon.map_counts(lambda counts: weighted(counts, self.idf), texts)
        return sparse.csr_matrix(stacked(blocks)[text_of_row])


Part = Scaled | OneHot | TfIdf
_PARTS: dict[str, type[Part]] = {"scaled": Scaled, "one_hot": OneHot, "tf_idf": TfIdf}


class Encoder:
    """Encodes tables that a Schema has matched. ``left_out`` says why a column gives no feature."""

    def __init__(self, parts: list[Part], left_out: dict[str, str]) -> None:
        self.parts, self.left_out = parts, left_out

    @classmethod
    def fit(cls, table: Table, weight: Floats | None = None, text: Any = None, *, thinning: float = 1.0) -> Self:
        """A weight of k counts as k copies of the row. ``text`` maps text columns to their options.

        The table may be a sample, of one row in every ``thinning``.
        """
        tokenisers = _tokenisers(table, text)
        _require_finite(table)
        if weight is None:
            weight = np.ones(len(table))
        elif not weight.all():
            table, weight = table[weight > 0], weight[weight > 0]
        owner, of_vectors = vector_of(table.origin.vectors), dict[str, Part]()
        for vector in table.origin.vectors:
            columns = [column for column in table.columns if owner.get(column.name) == vector]
            if not all(map(_is_constant, columns)):
                of_vectors |= {part.column: part for part in _scaled_together(columns, weight)}
        constant = {c.name: "constant" for c in table.columns if c.name not in of_vectors and _is_constant(c)}
        identifiers = {
            name: "identifier"
            for at, name in enumerate(table.names)
            if name not in owner and is_identifier(table, at, thinning)
        }
        # A serial number that is all there is to learn from is a measurement.
        left_out = constant | identifiers if len(constant | identifiers) < len(table.columns) else constant
        if len(left_out) == len(table.columns):
            way_out = "add features" if len(table) > 1 else "one sample is too few"
            raise ValueError(f"No column of {table.where()} varies, so there is nothing to learn from; {way_out}.")
        names = [name for name in identifiers if name not in left_out]
        if any(is_named_id(name) or table.column(name).kind == "category" for name in names):
            warn_of_identifiers(names)

        def part(column: Column) -> Part:
            if column.kind == "text":
                return TfIdf.fit(column, weight, tokenisers.get(column.name, DEFAULT_TOKENISER))
            return OneHot.fit(column, weight) if column.kind == "category" else Scaled.fit(column, weight)

        kept = (column for column in table.columns if column.name not in left_out)
        return cls([of_vectors.get(column.name) or part(column) for column in kept], left_out)

    @property
    def feature_names(self) -> list[str]:
        return [name for part in self.parts for name in part.names]

    @property
    def sources(self) -> list[str]:
        """The column behind each feature."""
        return [part.column for part in self.parts for _ in part.names]

    def transform(self, table: Table) -> Matrix:
        """A dense array, or a CSR matrix if it is wide and mostly zeros."""
        _require_finite(table)
        columns = dict(zip(table.names, table.columns, strict=True))
        widths = [len(part.names) for part in self.parts]
        blocks = (part.transform(columns[part.column]) for part in self.parts)
        if sum(widths) > max(MAX_DENSE_FEATURES, 10 * len(self.parts)):
            return sparse.hstack([sparse.csr_matrix(block) for block in blocks], format="csr")
        matrix = np.empty((len(table), sum(widths)))
        for block, width, end in zip(blocks, widths, np.cumsum(widths), strict=True):
            matrix[:, end - width : end] = block if isinstance(block, np.ndarray) else block.toarray()
        return matrix

    def _state(self) -> dict[str, Any]:
        tags = {part: tag for tag, part in _PARTS.items()}
        parts = [{"type": tags[type(p)], **{f.name: getattr(p, f.name) for f in fields(p)}} for p in self.parts]
        return {"parts": parts, "left_out": self.left_out}

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        parts = []
        for saved in state["parts"]:
            part_type = _PARTS.get(saved["type"])
            if part_type is None:
                raise ValueError(f"The encoding {saved['type']!r} is unknown.")
            if part_type is TfIdf:
                saved = saved | {"tokeniser": saved_tokeniser(saved, "0.1 encoder")}
            part = part_type(**{field.name: saved[field.name] for field in fields(part_type)})
            if isinstance(part, TfIdf) and part.words.shape != part.idf.shape:
                raise ValueError(f"The words of column {part.column!r} and their weights differ in number.")
            parts.append(part)
        return cls(parts, dict(state["left_out"]))


def _tokenisers(table: Table, text: Any) -> dict[str, Tokeniser]:
    if not isinstance(text, Mapping | None) or not all(isinstance(each, Mapping) for each in (text or {}).values()):
        raise ValueError(f"text={text!r} is not valid; map columns to options, as in {{'review': {{'ngrams': 2}}}}.")
    tokenisers = {}
    for key, options in (text or {}).items():
        column = table.column(key)
        if column.kind != "text":
            raise ValueError(
                f"{table.where(column=column.name)} was read as {column.kind}, so it takes no text options. "
                f"Read it with kinds={{{column.name!r}: 'text'}}, or leave it out of text."
            )
        tokenisers[column.name] = Tokeniser.of(options)
    return tokenisers


def _is_constant(column: Column) -> bool:
    return bool(column.missing.all() or (column.values == column.values[0]).all())


def _require_finite(table: Table) -> None:
    for column in table.columns:
        if column.is_numeric and (infinite := np.isinf(column.values)).any():
            place = table.where(int(np.argmax(infinite)), column.name)
            raise ValueError(f"{place} is infinite; correct it, or make it NaN to mark it as missing.")
