"""Chooses the inputs for a model, and the writer for its estimator."""

import contextlib
from typing import Any

from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from separatrix._wording import listed, quoted
from separatrix.formats.onnx.bayes import write_bayes
from separatrix.formats.onnx.columns import Columns, MatrixColumns, TableColumns, encoded, without_infinity
from separatrix.formats.onnx.graph import Value
from separatrix.formats.onnx.machines import write_linear, write_machine
from separatrix.formats.onnx.program import Program
from separatrix.formats.onnx.similarity import uses_distance
from separatrix.formats.onnx.steps import Cells, NoStringsError, inputs_by_column, through
from separatrix.kernels.base import is_function
from separatrix.linear.base import LinearMachine
from separatrix.models.costs import CostSensitive
from separatrix.models.table_model import TableModel
from separatrix.naive_bayes.base import BaseNaiveBayes
from separatrix.svm.base import KernelMachine
from separatrix.tables.labels import TargetScale
from separatrix.tables.names import gathered_names
from separatrix.tables.schema import Schema
from separatrix.text.classifier import TextClassifier

Estimator = KernelMachine | LinearMachine | BaseNaiveBayes


def program_for(model: Any) -> Program:
    if type(model) is Pipeline:
        return _pipeline_program(model)
    estimator = _estimator_of(model)
    schema = _table_schema(model)
    program = Program(("X",) if schema is None else gathered_names(schema.names, dict(schema.vectors)))
    columns: Columns
    if schema is None:
        columns = _matrix(program, estimator, _first_index(model))
    elif (encoder := getattr(model, "encoder_", None)) is None:
        columns = TableColumns(program, schema)
    else:
        columns = encoded(TableColumns(program, schema), encoder)
    _write(program, estimator, columns, getattr(model, "target_scale_", None))
    return program


def _write(program: Program, estimator: Estimator, columns: Columns, scale: TargetScale | None = None) -> None:
    if isinstance(estimator, BaseNaiveBayes):
        write_bayes(program, estimator, columns)
        return
    assert isinstance(columns, MatrixColumns)
    if isinstance(estimator, LinearMachine):
        write_linear(program, estimator, columns.matrix, scale)
    else:
        write_machine(program, estimator, columns.matrix, scale)


def _pipeline_program(pipeline: Pipeline) -> Program:
    """It takes one matrix, unless it chooses columns by name or reads strings."""
    *steps, (name, last) = pipeline.steps
    while type(last) is Pipeline:
        *inner, (inner_name, last) = last.steps
        steps, name = [*steps, *((f"{name}__{each}", step) for each, step in inner)], f"{name}__{inner_name}"
    if not (steps := [(each, step) for each, step in steps if not isinstance(step, str | None)]):
        return program_for(last)
    estimator = _estimator_of(last, f"the step {quoted(name)}, a")
    if last is not estimator or ((schema := _table_schema(last)) is not None and set(schema.kinds) != {"number"}):
        raise ValueError(f"Cannot export the step {quoted(name)}: it reads a table, so it must be the only step.")
    first = steps[0][1]
    width, names = getattr(first, "n_features_in_", 1), getattr(first, "feature_names_in_", None)
    if names is None or not _chooses_columns(first):
        with contextlib.suppress(NoStringsError):
            program, meaning = Program(("X",)), "the features" if names is None else listed(names)
            cells = Cells.of(program.input("X", "double", meaning, width), width)
            return _finished(program, through(program, cells, steps), estimator)
    names = [f"x{at}" for at in range(width)] if names is None else list(names)
    program = Program(names)
    return _finished(program, through(program, inputs_by_column(program, names), steps), estimator)


def _chooses_columns(step: Any) -> bool:
    return _chooses_columns(step[0]) if isinstance(step, Pipeline) else isinstance(step, ColumnTransformer)


def _finished(program: Program, cells: Cells, estimator: Estimator) -> Program:
    _write(program, estimator, _checked(cells.matrix(), cells.width, estimator))
    return program


def _estimator_of(model: Any, article: str = "a") -> Estimator:
    estimator = getattr(model, "estimator_", model.estimator) if type(model) is TableModel else model
    name = f"{article} {type(estimator).__name__}"
    if isinstance(estimator, TextClassifier):
        raise ValueError(f"Cannot export {name}: ONNX has no operator that splits text into words as it does.")
    if isinstance(estimator, CostSensitive):
        raise ValueError(f"Cannot export {name}: its calibration has no ONNX form. Fit without the costs (--cost).")
    if not isinstance(estimator, Estimator):
        raise ValueError(
            f"Cannot export {name}: only separatrix's own SVM and Naive Bayes estimators can be, bare, in a "
            "TableModel or at the end of a Pipeline. Give one of those, such as a search's best_estimator_."
        )
    if not type(estimator).__module__.startswith("separatrix."):
        raise ValueError(f"Cannot export {name}: a subclass may predict differently. Fit the class that it extends.")
    check_is_fitted(model)
    if isinstance(estimator, KernelMachine) and is_function(estimator.record.kernel):
        raise ValueError(
            "Cannot export a function as the kernel: it is Python code, which an ONNX file cannot hold. "
            "Build it from separatrix.kernels, whose classes combine with + and *, and fit again."
        )
    return estimator


def _table_schema(model: Any) -> Schema | None:
    """The columns that become inputs, or None if the model takes one matrix."""
    if isinstance(model, TableModel):
        return model.schema_ if model.schema_.sparse_width is None else None
    if not isinstance(model, BaseNaiveBayes) or (layout := model.record.layout) is None:
        return None
    schema = layout.schema
    is_matrix = schema.sparse_width is not None or (not schema.named and set(schema.kinds) == {"number"})
    return None if is_matrix else schema


def _first_index(model: Any) -> int | None:
    """The index of the first column, for a model of LIBSVM data."""
    if isinstance(model, KernelMachine):
        return model.record.imported.first_index if model.record.imported.any_width else None
    return model.schema_.sparse_base if isinstance(model, TableModel) else None


def _matrix(program: Program, estimator: Estimator, first_index: int | None) -> MatrixColumns:
    width, names = estimator.n_features_in_, getattr(estimator, "feature_names_in_", None)
    meaning = "the features" if names is None else listed(names)
    if first_index is not None:
        meaning = f"the features with indices {first_index} to {first_index + width - 1}, 0 where absent"
        if isinstance(estimator, KernelMachine) and uses_distance(estimator.record.kernel):
            program.notes.append(
                f"X has no room for an index above {first_index + width - 1}. The model itself counts such a feature "
                "in its distances, so a row that has one gets other values from this file."
            )
    meaning += "; NaN if missing" * isinstance(estimator, BaseNaiveBayes)
    return _checked(program.input("X", "double", meaning, width), width, estimator)


def _checked(X: Value, width: int, estimator: Estimator) -> MatrixColumns:
    X.graph.reserve(width)
    if isinstance(estimator, BaseNaiveBayes):
        return MatrixColumns(without_infinity(X), width)
    return MatrixColumns(X.refusing(~X.is_finite(), "X holds NaN or infinity: fill in or drop such cells"), width)
