"""Lets skl2onnx convert our estimators. The graph is `export_onnx`'s, with the outputs that skl2onnx gives."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np
import onnx
import skl2onnx
from onnx import helper
from skl2onnx.common import data_types as types
from sklearn.base import is_classifier, is_regressor

from separatrix.formats.onnx.graph import Graph, Value
from separatrix.formats.onnx.translation import program_for
from separatrix.naive_bayes import NaiveBayes

_LEAST_OPSET = 18
_OPTIONS = dict.fromkeys(("zipmap", "raw_scores", "nocl"), (True, False))


def register(kinds: Iterable[type]) -> None:
    """``kinds`` are those with a namesake in scikit-learn."""
    for kind in (*kinds, NaiveBayes):
        alias = f"Separatrix{kind.__name__}"
        skl2onnx.update_registered_converter(kind, alias, _set_shapes, _convert, parser=_parse, options=_OPTIONS)


def _label_type(model: Any) -> Any:
    """skl2onnx has only these two."""
    is_text = is_classifier(model) and not all(isinstance(label, int | float) for label in model.classes_.tolist())
    return types.StringTensorType if is_text else types.Int64TensorType


def _parse(scope: Any, model: Any, inputs: Any, custom_parsers: Any = None) -> Any:
    operator = scope.declare_local_operator(skl2onnx.get_model_alias(type(model)), model)
    operator.inputs = inputs
    real = types.DoubleTensorType if isinstance(inputs[0].type, types.DoubleTensorType) else types.FloatTensorType
    label = _label_type(model)
    if is_regressor(model):
        outputs = {"variable": real()}
    elif not is_classifier(model):
        outputs = {"label": label(), "scores": real()}
    elif hasattr(model, "predict_proba") and scope.get_options(model, {"zipmap": True})["zipmap"]:
        by_class = types.SequenceType(types.DictionaryType(label([]), types.FloatTensorType()))
        outputs = {"output_label": label(), "output_probability": by_class}
    else:
        outputs = {"label": label(), "probabilities": real()}
    for name, kind in outputs.items():
        operator.outputs.append(scope.declare_local_variable(name, kind))
    return operator.outputs


def _set_shapes(operator: Any) -> None:
    model, rows = operator.raw_operator, operator.inputs[0].get_first_dimension()
    shapes = [[rows], [rows, len(model.classes_)]] if is_classifier(model) else [[rows, 1]] * 2
    if getattr(model, "decision_function_shape", None) == "ovo" and not hasattr(model, "predict_proba"):
        shapes[1][1] = None
    for output, shape in zip(operator.outputs, shapes, strict=False):
        if isinstance(output.type, types.TensorType):
            output.type.shape = shape


def _convert(scope: Any, operator: Any, container: Any) -> None:
    model = operator.raw_operator
    if container.target_opset < _LEAST_OPSET:
        raise ValueError(f"separatrix's {type(model).__name__} needs target_opset={_LEAST_OPSET} or later.")
    prefix = scope.get_unique_variable_name("separatrix")
    graph, program = Graph(f"{prefix}_{number}" for number in itertools.count()), program_for(model)
    if [port.name for port in program.signature().inputs] != ["X"]:
        raise ValueError(f"This {type(model).__name__} reads a table's columns, not a matrix; use export_onnx for it.")
    X = graph.side_by_side([Value(graph, each.full_name).astype("double") for each in operator.inputs])
    results = graph.inlined_outputs(program.finished(type(model).__name__).graph, X)
    wants_scores = container.get_options(model, {"raw_scores": False})["raw_scores"]
    for output, value in zip(operator.outputs, _as_skl2onnx(model, results, wants_scores), strict=True):
        if isinstance(output.type, types.SequenceType):
            is_text = _label_type(model) is types.StringTensorType
            classes = {
                "classlabels_strings" if is_text else "classlabels_int64s": model.classes_.astype(
                    str if is_text else int
                ).tolist()
            }
            floats = value.op("Cast", to=onnx.TensorProto.FLOAT)
            graph.nodes.append(
                helper.make_node("ZipMap", [floats.name], [output.full_name], domain="ai.onnx.ml", **classes)
            )
        else:
            to = output.type.to_onnx_type().tensor_type.elem_type
            graph.nodes.append(helper.make_node("Cast", [value.name], [output.full_name], to=to))
    for constant in graph.constants:
        container.add_initializer(
            constant.name, constant.data_type, list(constant.dims), list(constant.string_data) or constant
        )
    for node in graph.nodes:
        attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        version = 1 if node.domain else max(_LEAST_OPSET, min(container.target_opset, 21))
        name = scope.get_unique_operator_name(node.op_type)
        container.add_node(node.op_type, list(node.input), list(node.output), node.domain, version, name, **attributes)


def _as_skl2onnx(model: Any, results: dict[str, Value], wants_scores: bool) -> list[Value]:
    """Its outputs have a column where ours have none, and scores for both of two classes."""
    if is_regressor(model):
        return [results["prediction"].new_axis(1)]
    if not is_classifier(model):
        return [results["label"].new_axis(1), results["decision"].new_axis(1)]
    if "probabilities" in results and not (wants_scores and "decision" in results):
        return [results["label"], results["probabilities"]]
    scores = results["decision"]
    return [results["label"], scores.new_axis(1) * np.array([-1.0, 1.0]) if len(model.classes_) == 2 else scores]
