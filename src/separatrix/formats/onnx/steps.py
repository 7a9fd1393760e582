"""The steps of a scikit-learn Pipeline that come before its estimator.

Steps that route, fill, encode or multiply columns are written here, as skl2onnx has no float64 form of them. It
converts all others, and its work is kept only if ONNX Runtime then computes what the step does.
"""

import functools
import itertools
import operator
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, PolynomialFeatures, TargetEncoder
from sklearn.utils import get_tags

from separatrix._extras import require_extra
from separatrix._types import Floats, Ints
from separatrix._wording import quoted
from separatrix.formats.onnx.columns import MatrixColumns, number_codes
from separatrix.formats.onnx.graph import Value
from separatrix.formats.onnx.program import OPSETS, Program
from separatrix.kernels.geometry import dense

_PROBE_ROWS = 64
_FLOAT32 = 1e-5  # A relative difference that float32 arithmetic could explain.


class NoStringsError(ValueError):
    """A step wants strings from columns that hold numbers."""


def _no_strings(_position: int) -> Value:
    raise NoStringsError("it takes strings, where the steps before it give numbers")


@dataclass(frozen=True)
class Cells:
    """Columns between steps. Nothing is written until a step asks for some, which settles each input's type."""

    width: int
    numbers: Callable[[Sequence[int]], Value]  # A matrix, with NaN where a cell is missing.
    strings: Callable[[int], Value] = _no_strings  # One column, with "" where a cell is missing.

    @staticmethod
    def of(matrix: Value, width: int) -> "Cells":
        matrix.graph.reserve(width)
        return Cells(width, MatrixColumns(matrix, width).numbers)

    def matrix(self) -> Value:
        return self.numbers(range(self.width))

    def chosen(self, places: Sequence[int]) -> "Cells":
        return Cells(
            len(places), lambda some: self.numbers([places[at] for at in some]), lambda at: self.strings(places[at])
        )


def inputs_by_column(program: Program, names: Sequence[str]) -> Cells:
    @functools.cache
    def column(at: int, type: str) -> Value:
        return program.input(
            names[at], type, 'category; "" if missing' if type == "string" else "number; NaN if missing"
        )

    def numbers(places: Sequence[int]) -> Value:
        return program.graph.side_by_side([column(at, "double").new_axis(1) for at in places])

    return Cells(len(names), numbers, lambda at: column(at, "string"))


def _joined(parts: Sequence[Cells]) -> Cells:
    sources = [(number, at) for number, part in enumerate(parts) for at in range(part.width)]

    def numbers(places: Sequence[int]) -> Value:
        runs = itertools.groupby((sources[place] for place in places), key=lambda source: source[0])
        blocks: list[Value] = [parts[number].numbers([at for _, at in run]) for number, run in runs]
        blocks[0].graph.reserve(len(places))
        return blocks[0].graph.side_by_side(blocks)

    return Cells(len(sources), numbers, lambda place: parts[sources[place][0]].strings(sources[place][1]))


def transformed(program: Program, cells: Cells, step: Any, name: str) -> Cells:
    """What ``step.transform`` gives. ``name`` is the step's, as in ``set_params``."""
    kind = type(step)  # A subclass may transform differently.
    if step is None or kind is str or (kind is FunctionTransformer and step.func is None):
        return cells
    if kind is Pipeline:
        return through(program, cells, step.steps, f"{name}__")
    if kind is ColumnTransformer or kind is FeatureUnion:
        return _side_by_side(program, cells, step, name)
    if kind is SimpleImputer:
        return _filled(cells, step, name)
    if kind in (OneHotEncoder, OrdinalEncoder, TargetEncoder):
        return _encoded(cells, step)
    if kind is PolynomialFeatures:
        return _multiplied(cells, step.powers_)
    return _converted(program, cells, step, name)


def through(program: Program, cells: Cells, steps: Sequence[tuple[str, Any]], prefix: str = "") -> Cells:
    for name, step in steps:
        cells = transformed(program, cells, step, prefix + name)
    return cells


def refusal(step: Any, name: str, reason: str) -> ValueError:
    return ValueError(
        f"Cannot export the step {quoted(name)}, a {type(step).__name__}: {reason}. "
        "Apply it yourself, and export the steps that follow it."
    )


def _side_by_side(program: Program, cells: Cells, step: Any, name: str) -> Cells:
    is_union, parts = type(step) is FeatureUnion, []
    for branch, transformer, *columns in step.transformer_list if is_union else step.transformers_:
        places = range(cells.width) if is_union else _places(step, *columns)
        if places and not (isinstance(transformer, str) and transformer == "drop"):
            part = transformed(program, cells.chosen(places), transformer, f"{name}__{branch}")
            weight = (step.transformer_weights or {}).get(branch)
            parts.append(part if weight is None else Cells.of(part.matrix() * float(weight), part.width))
    return _joined(parts)


def _places(step: ColumnTransformer, columns: Any) -> list[int]:
    """From names, positions, a slice of either, or a mask."""
    place_of = {name: at for at, name in enumerate(getattr(step, "feature_names_in_", ()))}
    if isinstance(columns, slice):
        stop = place_of[columns.stop] + 1 if isinstance(columns.stop, str) else columns.stop
        return list(range(step.n_features_in_)[place_of.get(columns.start, columns.start) : stop : columns.step])
    keys = [place_of.get(key, key) for key in np.atleast_1d(columns).tolist()]
    return list(np.arange(step.n_features_in_)[keys].tolist())


def _multiplied(cells: Cells, powers: Ints) -> Cells:
    """Every product has as many factors as the longest, with an added column of ones for those that it lacks."""
    X, degrees = cells.matrix().op("Pad", [0, 0, 0, 1], 1.0), powers.sum(axis=1)
    counts = np.column_stack([powers, max(degrees.max(), 1) - degrees])
    factors = np.array([np.repeat(np.arange(cells.width + 1), each) for each in counts])
    return Cells.of(functools.reduce(operator.mul, map(X.take, factors.T)), len(powers))


def _is_missing(value: Any) -> bool:
    return value is None or str(value != value) != "False"  # pandas' NA does not say whether it equals itself.


def _filled(cells: Cells, step: SimpleImputer, name: str) -> Cells:
    fills, marker = step.statistics_.tolist(), step.missing_values

    def is_gap(column: Value, of_strings: bool) -> Value:
        if of_strings:
            return column.equals("" if _is_missing(marker) else str(marker))
        return column.is_nan() if _is_missing(marker) else column.equals(float(marker))

    def numbers(places: Sequence[int]) -> Value:
        if any(isinstance(fills[at], str) for at in places):
            raise refusal(step, name, "it gives strings, and no step encodes them")
        matrix = cells.numbers(places)
        return is_gap(matrix, False).where(np.array([fills[at] for at in places], np.float64), matrix)

    def strings(at: int) -> Value:
        column = cells.strings(at)
        return is_gap(column, True).where(str(fills[at]), column)

    def flag(at: int) -> Cells:
        of_strings = isinstance(fills[at], str)
        column = cells.strings(at).new_axis(1) if of_strings else cells.numbers([at])
        return Cells.of(is_gap(column, of_strings).astype("double"), 1)

    kept = Cells(cells.width, numbers, strings).chosen([at for at, fill in enumerate(fills) if not _is_missing(fill)])
    return _joined([kept, *map(flag, step.indicator_.features_.tolist() if step.add_indicator else ())])


def _encoded(cells: Cells, step: Any) -> Cells:
    """These encode each column by itself, so the step is asked what it makes of each category."""
    parts, start = [], 0
    for at, categories in enumerate(step.categories_):
        levels = [each for each in categories.tolist() if not _is_missing(each)]
        if of_strings := any(isinstance(level, str) for level in levels):
            column, unseen = cells.strings(at), max(levels, key=len) + "?"
            table = {"keys_strings": levels, "values_int64s": list(range(len(levels))), "default_int64": len(levels)}
            codes = column.op("LabelEncoder", domain="ai.onnx.ml", **table)
            codes = codes if "" in levels else column.equals("").where(-1, codes)
        else:
            codes, unseen = number_codes(cells.numbers([at]), levels), 2 * max(map(abs, levels), default=0) + 1
        missing = next((each for each in categories.tolist() if _is_missing(each)), unseen if of_strings else np.nan)
        span = slice(start, start := start + _outputs(step, at))
        lines = [_encoding(step, at, values, span) for values in (levels, [unseen], [missing])]  # The last has code -1.
        is_refused = np.repeat([line is None for line in lines], [len(levels), 1, 1])
        is_one_hot = type(step) is OneHotEncoder
        table_lines = [
            np.zeros((1, 1 if is_one_hot else span.stop - span.start)) if line is None else line for line in lines
        ]
        found = codes.graph.op("Gather", np.vstack(table_lines), codes)
        if is_refused.any():
            reason = "a category is one that the encoder has not seen: fit it with handle_unknown"
            found = found.refusing(codes.graph.op("Gather", is_refused, codes), reason)
        if span.stop > span.start:
            found = found.equals(np.arange(1.0, span.stop - span.start + 1)).astype("double") if is_one_hot else found
            parts.append(Cells.of(found, span.stop - span.start))
    return _joined(parts)


def _outputs(step: Any, at: int) -> int:
    """How many columns an encoder makes of one."""
    if type(step) is not OneHotEncoder:
        return len(step.classes_) if getattr(step, "target_type_", None) == "multiclass" else 1
    rare = step.infrequent_categories_[at] if hasattr(step, "infrequent_categories_") else None
    is_dropped = step.drop_idx_ is not None and step.drop_idx_[at] is not None
    return len(step.categories_[at]) - (0 if rare is None else len(rare) - 1) - is_dropped


def _encoding(step: Any, at: int, values: list[Any], span: slice) -> Floats | None:
    """A line for each value of one column, or None if they are refused. A one-hot line is its 1's place, from 1."""
    lines = [np.empty((0, 1 if type(step) is OneHotEncoder else span.stop - span.start))]
    for start in range(0, len(values), 1000):
        rows = np.array([[categories[0] for categories in step.categories_]], object).repeat(
            len(values[start:][:1000]), 0
        )
        rows[:, at] = values[start : start + 1000]
        try:
            block = _asked(step, rows)[:, span]
        except ValueError:
            return None
        lines.append(block @ np.arange(1.0, block.shape[1] + 1)[:, None] if type(step) is OneHotEncoder else block)
    return np.vstack(lines)


def _asked(step: Any, rows: Any) -> Floats:
    with warnings.catch_warnings(action="ignore"):  # The rows have no column names.
        return np.asarray(dense(step.transform(rows)), np.float64)


def _converted(program: Program, cells: Cells, step: Any, name: str) -> Cells:
    if hasattr(step, "__sklearn_tags__") and not get_tags(step).input_tags.two_d_array:
        raise refusal(step, name, "it takes texts or records, which no ONNX operator reads as it does")
    require_extra("onnx", f"Exporting a {type(step).__name__}", "skl2onnx", "onnxruntime")
    import skl2onnx

    try:
        with warnings.catch_warnings(action="ignore"):
            rows, expected = _probe(step, cells.width)
            graph = skl2onnx.to_onnx(step, rows[:1], target_opset=OPSETS).graph
            found = _tried(graph, rows, expected.shape[1])
    except Exception as error:  # Converters and runtimes have error types of their own.
        cause = str(error).strip().partition("\n")[0][:200].rstrip(".")
        raise refusal(step, name, f"skl2onnx gives no float64 graph for it that runs ({cause})") from error
    if not np.allclose(found, expected, _FLOAT32, _FLOAT32 * np.nanmedian(np.abs(expected)), equal_nan=True):
        raise refusal(step, name, "skl2onnx's graph for it computes other values")
    if not np.allclose(found, expected, 1e-10, 1e-10 * np.nanmax(np.abs(expected)), equal_nan=True):
        program.notes.append(
            f"The step {quoted(name)} is computed in float32, so a row near a boundary may change sides."
        )
    return Cells.of(program.graph.inlined(graph, cells.matrix()).astype("double"), expected.shape[1])


def _probe(step: Any, width: int) -> tuple[Floats, Floats]:
    """Rows of many sizes, of both signs if the step allows it, and what it makes of them."""
    random = np.random.default_rng(0)
    rows = random.normal(size=(_PROBE_ROWS, width)) * np.geomspace(0.01, 1000, _PROBE_ROWS)[:, None]
    try:
        return rows, _asked(step, rows)
    except ValueError:
        return np.abs(rows), _asked(step, np.abs(rows))


def _tried(graph: Any, rows: Floats, width: int) -> Floats:
    """What the graph gives in ONNX Runtime, once it is part of a program of ours."""
    import onnxruntime

    program, options = Program(("X",)), onnxruntime.SessionOptions()
    X = program.input("X", "double", "", rows.shape[1])
    program.output("Y", program.graph.inlined(graph, X).astype("double"), "", width)
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    session = onnxruntime.InferenceSession(
        program.finished("step").SerializeToString(), options, ["CPUExecutionProvider"]
    )
    return np.asarray(session.run(None, {"X": rows})[0])
