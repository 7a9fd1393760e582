"""Support vector machines: their functions, the vote between pairs of classes, and probabilities."""

import itertools

import numpy as np
from sklearn.base import is_regressor

from separatrix._types import Floats, Ints
from separatrix._wording import quoted
from separatrix.formats.onnx.graph import Value
from separatrix.formats.onnx.program import Program
from separatrix.formats.onnx.similarity import features, similarities
from separatrix.kernels.forms import LINEAR, PRECOMPUTED, FeatureForm, form_of
from separatrix.kernels.geometry import dense
from separatrix.linear.base import LinearMachine, functions_of
from separatrix.svm.base import KernelMachine
from separatrix.svm.classifier import PairwiseClassifier
from separatrix.svm.fitted import FittedSVM
from separatrix.svm.pairs import pair_number, pairs_in_order, pairs_of
from separatrix.svm.parameters import CALIBRATED
from separatrix.svm.probability import SUREST
from separatrix.tables.labels import TargetScale


def write_machine(program: Program, model: KernelMachine, X: Value, scale: TargetScale | None) -> None:
    values = _expansion(model.record, X, model.n_features_in_) + model.record.intercept
    values = values.refusing(~values.is_finite(), "the kernel is not finite on some row: scale it as in training")
    if isinstance(model, PairwiseClassifier):
        _write_classifier(program, model, values)
    elif is_regressor(model):
        _write_prediction(program, values, scale)
    else:
        is_usual = values.take(0) > 0.0
        program.label(is_usual.astype("int64"), np.array([-1, 1]), "1 for a usual row, -1 for a novel one")
        program.output("decision", values.take(0), "positive for a usual row")


def write_linear(program: Program, model: LinearMachine, X: Value, scale: TargetScale | None) -> None:
    coef, intercept = functions_of(model)
    values = X @ coef.T + intercept
    values = values.refusing(~values.is_finite(), "the scores overflow on some row: scale it as in training")
    if is_regressor(model):
        _write_prediction(program, values, scale)
    elif intercept.size == 1:
        program.label((values.take(0) > 0.0).astype("int64"), model.classes_)
        program.output("decision", values.take(0), f"positive for {quoted(program.classes[1])}")
    else:
        program.label(values.argmax(), model.classes_)
        program.output("decision", values, "the score of each class", intercept.size)


def _write_prediction(program: Program, values: Value, scale: TargetScale | None) -> None:
    values = values if scale is None else values * scale.spread + scale.centre
    program.output("prediction", values.take(0), "the predicted number")


def _expansion(record: FittedSVM, X: Value, width: int) -> Value:
    """Each function without its intercept."""
    kernel = record.kernel
    if isinstance(kernel, str) and kernel == PRECOMPUTED:
        raise ValueError(
            "Cannot export a precomputed kernel: the model has neither its formula nor its training rows. "
            "Fit on the rows themselves, with a kernel from separatrix.kernels."
        )
    if not record.support.size and record.given_directions is None:
        return X @ np.zeros((width, record.intercept.size))
    if (form := form_of(kernel)) == LINEAR or isinstance(form, FeatureForm):
        w: Floats = record.directions
        return (features(form, X, width) if isinstance(form, FeatureForm) else X) @ w.T
    X.graph.require_room(8 * record.support.size * width)
    K = similarities(kernel, X, dense(record.vectors))
    if record.intercept.size == 1:
        return K @ record.weights
    # A support vector takes part only in the pairs of its own class, so each class has a product of its own.
    coef, count = dense(record.dual_coef), record.per_class.size
    spans = itertools.pairwise([0, *np.cumsum(record.per_class)])
    sums = X.graph.side_by_side([K.op("Slice", [start], [end], [1]) @ coef[:, start:end].T for start, end in spans])
    first, second = pairs_of(count)
    return sums.take(first * (count - 1) + second - 1) + sums.take(second * (count - 1) + first)


def _write_classifier(program: Program, model: PairwiseClassifier, values: Value) -> None:
    count, graph = model.classes_.size, program.graph
    graph.reserve(count * (count + 1))
    for_first = values * model.record.orientation
    if count > 2 and model.break_ties:
        predicted = _class_scores(values, count).argmax()
    else:
        # The earliest class wins a tie, where a model from a LIBSVM file has an order of its own.
        order = np.array(model.record.imported.class_order or range(count), np.int64)
        pairs, signs = pairs_in_order(order)
        first_wins = (for_first.take(pairs) * signs.astype(np.float64) > 0.0).astype("double")
        predicted = graph.op("Gather", order, _duels(first_wins, count).sum(2).argmax())
    program.label(predicted, model.classes_)
    if model.probability and model.probA_.size:
        probabilities = _probabilities(for_first, model.probA_, model.probB_, count)
        if model.probability != CALIBRATED:
            probabilities = _agreeing(probabilities, predicted, count, model.record.lead)
        program.output("probabilities", probabilities, "of each class", count)
    if count == 2:
        program.output("decision", values.take(0), f"positive for {quoted(program.classes[1])}")
    elif model.decision_function_shape == "ovr":
        program.output("decision", _class_scores(values, count), "votes for each class, give or take 1/3", count)
    else:
        program.output("decision", values, "for each pair of classes, positive for its first", model.intercept_.size)


def _square(count: int) -> tuple[Ints, Floats]:
    """For class i against class j: the number of their pair, and 1 if i is its first, -1 if its second, else 0."""
    i, j = np.indices((count, count))
    return np.where(i == j, 0, pair_number(i, j, count)), np.sign(j - i).astype(np.float64)


def _duels(first_wins: Value, count: int) -> Value:
    """From each pair's share for its first class, the share of class i against class j: (rows, classes, classes)."""
    pair, side = _square(count)
    return first_wins.take(pair) * side + (side < 0).astype(np.float64)


def _class_scores(values: Value, count: int) -> Value:
    """What `voting.class_scores` gives."""
    pair, side = _square(count)
    confidence = (values.take(pair) * side).sum(2)
    return _duels((values >= 0.0).astype("double"), count).sum(2) + confidence / ((confidence.op("Abs") + 1.0) * 3.0)


def _probabilities(for_first: Value, A: Floats, B: Floats, count: int) -> Value:
    """Platt's sigmoids, coupled as in `svm.probability`."""
    graph = for_first.graph
    first_wins = ((for_first * A + B).op("Exp") + 1.0).op("Reciprocal").op("Clip", SUREST, 1 - SUREST)
    if count == 2:
        return graph.side_by_side([first_wins, 1.0 - first_wins])
    r, identity = _duels(first_wins, count), np.eye(count)
    quadratic = 1.0 - r * r.op("Transpose", perm=[0, 2, 1]) + (r * r).sum(1, keepdims=True) * identity
    # ONNX has no solver. The matrix is positive definite, so Gauss-Jordan elimination needs no pivoting.
    system = quadratic.op("Pad", [0, 0, 0, 0, 0, 1], 1.0)
    for i in range(count):
        line = system.take([i])
        line = line / line.take([i], axis=2)
        system = system - (system.take([i], axis=2) - identity[:, [i]]) * line
    return _normalised(system.take(count, axis=2).op("Max", SUREST**2))


def _agreeing(p: Value, predicted: Value, count: int, lead: float) -> Value:
    """As in `svm.probability`: the predicted class pools with those above it, and then leads."""
    mine = predicted.new_axis(1).equals(np.arange(count))
    own = mine.where(p, 0.0).sum(1, keepdims=True)
    others = p.graph.op_with_outputs(2, "TopK", mine.where(-1.0, p), [count - 1], axis=1)[0]
    level = ((own + others.op("CumSum", 1)) / np.arange(2.0, count + 1)).row_max()
    pooled = mine.where(own.op("Max", level * (own * lead + (1 + 1e-9))), p.op("Min", level))
    return _normalised(pooled)


def _normalised(shares: Value) -> Value:
    return shares / shares.sum(1, keepdims=True)
