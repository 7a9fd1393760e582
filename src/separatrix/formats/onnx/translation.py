"""Chooses the inputs for a model, and the writer for its estimator."""

from typing import Any

from sklearn.utils.validation import check_is_fitted

from separatrix._wording import listed
from separatrix.formats.onnx.bayes import write_bayes
from separatrix.formats.onnx.columns import Columns, MatrixColumns, TableColumns, encoded, without_infinity
from separatrix.formats.onnx.machines import write_machine
from separatrix.formats.onnx.program import Program
from separatrix.formats.onnx.similarity import uses_distance
from separatrix.kernels.base import is_function
from separatrix.models.table_model import TableModel
from separatrix.naive_bayes.base import BaseNaiveBayes
from separatrix.svm.base import KernelMachine
from separatrix.tables.names import gathered_names
from separatrix.tables.schema import Schema
from separatrix.text.classifier import TextClassifier


def program_for(model: Any) -> Program:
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
    if isinstance(estimator, KernelMachine):
        assert isinstance(columns, MatrixColumns)
        write_machine(program, estimator, columns.matrix, getattr(model, "target_scale_", None))
    else:
        write_bayes(program, estimator, columns)
    return program


def _estimator_of(model: Any) -> KernelMachine | BaseNaiveBayes:
    estimator = getattr(model, "estimator_", model.estimator) if type(model) is TableModel else model
    name = type(estimator).__name__
    if isinstance(estimator, TextClassifier):
        raise ValueError(f"Cannot export a {name}: ONNX has no operator that splits text into words as it does.")
    if not isinstance(estimator, KernelMachine | BaseNaiveBayes):
        raise ValueError(
            f"Cannot export a {name}: only separatrix's own SVM and Naive Bayes estimators can be, bare or in a "
            "TableModel. Give one of those, such as a search's best_estimator_."
        )
    if not type(estimator).__module__.startswith("separatrix."):
        raise ValueError(f"Cannot export a {name}: a subclass may predict differently. Fit the class that it extends.")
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


def _matrix(program: Program, estimator: KernelMachine | BaseNaiveBayes, first_index: int | None) -> MatrixColumns:
    width, names = estimator.n_features_in_, getattr(estimator, "feature_names_in_", None)
    meaning = "the features" if names is None else listed(names)
    if first_index is not None:
        meaning = f"the features with indices {first_index} to {first_index + width - 1}, 0 where absent"
        if isinstance(estimator, KernelMachine) and uses_distance(estimator.record.kernel):
            program.notes.append(
                f"X has no room for an index above {first_index + width - 1}. The model itself counts such a feature "
                "in its distances, so a row that has one gets other values from this file."
            )
    program.graph.reserve(width)
    if isinstance(estimator, KernelMachine):
        X = program.input("X", "double", meaning, width)
        return MatrixColumns(X.refusing(~X.is_finite(), "X holds NaN or infinity: fill in or drop such cells"), width)
    return MatrixColumns(without_infinity(program.input("X", "double", f"{meaning}; NaN if missing", width)), width)
