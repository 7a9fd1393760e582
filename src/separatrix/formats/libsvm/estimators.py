"""From our estimators to LIBSVM's models, and back."""

import dataclasses
import math
import os
from typing import Any

import numpy as np
from scipy import sparse

from separatrix._files import atomic_write
from separatrix._types import Array, Floats, Ints, Matrix
from separatrix._wording import listed
from separatrix.formats.libsvm.model import CLASSIFIERS, KERNEL_PARAMETERS, KERNEL_TYPES, SVM_TYPES, Model
from separatrix.formats.libsvm.model_text import read_model, write_model
from separatrix.formats.libsvm.text import LARGEST_INT
from separatrix.formats.registry import class_named
from separatrix.formats.state import restored
from separatrix.kernels.geometry import dense
from separatrix.kernels.standard import RBF, Linear, Polynomial, Sigmoid
from separatrix.svm.base import KernelMachine
from separatrix.svm.fitted import FittedSVM
from separatrix.svm.imported import Imported
from separatrix.svm.kernel_choice import resolve_kernel
from separatrix.svm.pairs import pairs_of
from separatrix.svm.voting import orientation_of

_KERNELS: dict[type, str] = {
    Linear: "linear",
    Polynomial: "polynomial",
    RBF: "rbf",
    Sigmoid: "sigmoid",
    str: "precomputed",
}
_MOST_ROUNDING = 1e-5  # In f, whose margins are at -1 and 1.


def save_libsvm(model: Any, path: str | os.PathLike[str], *, first_index: int | None = None) -> None:
    """Write a fitted SVM as a LIBSVM model file, from which LIBSVM predicts what ``model`` does.

    ``first_index`` is the index that column 0 has in the data files: 1, unless the model was loaded with 0. Classes are
    listed in the order that settles the model's ties. A failure leaves an earlier file at ``path`` whole. It refuses:

    - Labels that are not 32-bit whole numbers. Number them.
    - A kernel that LIBSVM lacks. Fit on its values, with ``kernel="precomputed"``.
    - ``break_ties=True`` with over two classes.
    - A ``TableModel`` or ``Pipeline``. Pass the SVM inside, and give LIBSVM the encoded rows.

    >>> import pathlib, tempfile
    >>> from separatrix import SVC
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_libsvm(SVC(kernel="linear").fit([[1], [5]], [0, 1]), path := pathlib.Path(folder, "model"))
    ...     path.read_text().splitlines()[:4]
    ['svm_type c_svc', 'kernel_type linear', 'nr_class 2', 'total_sv 2']
    """
    _check_first_index(first_index)
    described = model_of(model, first_index)
    with atomic_write(path) as stream:
        write_model(described, stream)


def load_libsvm(path: str | os.PathLike[str], *, n_features: int | None = None, first_index: int | None = None) -> Any:
    """Read a LIBSVM model file as a fitted ``SVC``, ``NuSVC``, ``OneClassSVM``, ``SVR`` or ``NuSVR``.

    A file does not say how many columns there were, so the estimator takes rows of any width, as LIBSVM does, unless
    ``n_features`` fixes it. ``first_index`` is the file's index of column 0: 1, unless a vector has index 0.

    - ``classes_`` is sorted and signs are scikit-learn's, but tied votes still follow the file's order.
    - Unless the kernel is precomputed, ``support_vectors_`` and ``dual_coef_`` are sparse, and ``support_`` counts the
      file's vectors.
    - A file lacks ``C``, ``nu`` and ``epsilon``, so they keep their defaults. ``margin_`` and the certificate's figures
      are NaN, its ``stop`` is "imported", and ``fit_status_`` is 1.
    - `save` can store the estimator. A file with only one class is refused, though ``libsvm predict`` takes it.

    >>> import pathlib, tempfile
    >>> lines = ["svm_type epsilon_svr", "kernel_type linear", "nr_class 2", "total_sv 1", "rho -1", "SV", "2 1:3", ""]
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = (path := pathlib.Path(folder, "model")).write_text("\\n".join(lines))
    ...     load_libsvm(path).predict([[10]]).tolist()  # 2 · (3 · 10) + 1
    [61.0]
    """
    _check_first_index(first_index)
    model = read_model(path)
    if model.nr_class == 1:
        raise ValueError(f"{path} knows only the class {model.label[0]}, and a classifier needs two; train on more.")
    has_zero = model.kernel_type != "precomputed" and bool((model.vectors.indices == 0).any())
    if has_zero and first_index == 1:
        raise ValueError(f"{path} has vectors with index 0, so first_index=1 would lose a column; use first_index=0.")
    first_index = int(not has_zero) if first_index is None else first_index
    least = _width(model, first_index)
    if n_features is not None and not (isinstance(n_features, int | np.integer) and least <= n_features <= LARGEST_INT):
        raise ValueError(f"n_features={n_features!r} does not suit {path}; give a whole number of at least {least:,}.")
    return estimator_of(model, first_index, n_features)


def _check_first_index(first_index: object) -> None:
    if first_index not in (None, 0, 1):
        raise ValueError(f"first_index={first_index!r} is not valid; indices begin at 0 or 1.")


def _shifted(rows: Matrix, shift: int, width: int) -> sparse.csr_array:
    return sparse.csr_array((rows.data, rows.indices + shift, rows.indptr), shape=(rows.shape[0], width))


def _width(model: Model, first_index: int) -> int:
    if model.kernel_type == "precomputed":
        return int(model.serials.max(initial=1))
    return max(1, int(model.vectors.shape[1]) - first_index)


def estimator_of(model: Model, first_index: int, n_features: int | None = None) -> Any:
    """The model needs at least two classes, if it has any."""
    kind, count = class_named(SVM_TYPES[model.svm_type]), model.coef.shape[1]
    parameters: dict[str, Any] = {"kernel": KERNEL_TYPES[model.kernel_type], **model.parameters}
    imported = Imported(any_width=n_features is None, first_index=first_index)
    state: dict[str, Any] = {"n_support": np.array([count], np.int32), "n_iter": 0, "epsilon": math.nan}
    support, orientation, pairs = np.arange(count), 1.0, model.rho.size
    if model.svm_type in CLASSIFIERS:
        order = np.argsort(model.label)
        imported = imported._replace(class_order=tuple(np.argsort(order).tolist()))
        support, model = model.vector_order(order), model.in_order(order)
        orientation, parameters["probability"] = orientation_of(order.size), model.has_probabilities
        state = {"classes": model.label, "class_weight": np.ones(order.size), "n_support": model.nr_sv.astype(np.int32)}
        state |= {"probA": model.probA, "probB": model.probB, "n_iter": np.zeros(pairs, np.int32)}
    else:
        imported = imported._replace(calibration=(*model.probA.tolist(), *model.prob_density_marks.tolist()))
    gamma, width = model.parameters.get("gamma", 0.0), int(n_features or _width(model, first_index))
    precomputed = model.kernel_type == "precomputed"
    state |= {
        "parameters": parameters,
        "kernel": resolve_kernel(kind(**parameters), gamma),
        "gamma": gamma,
        "columns": width,
        "column_names": None,
        "shape_fit": (count, width),
        "support": (model.serials - 1 if precomputed else support).astype(np.int32),
        "support_vectors": None if precomputed else _shifted(model.vectors, -first_index, width),
        "dual_coef": orientation * model.coef + 0.0,
        "intercept": -orientation * model.rho + 0.0,
        "directions": None,
        "margin": math.nan if pairs == 1 else np.full(pairs, math.nan),
        "certificate": {"violation": math.nan, "gap": math.nan, "stop": "imported"},
        "imported": imported._asdict(),
    }
    return restored(kind, state)


def _svm_type(estimator: Any) -> str:
    names = {kind.__name__ for kind in type(estimator).__mro__} if isinstance(estimator, KernelMachine) else set()
    if (found := next((word for word, name in SVM_TYPES.items() if name in names), None)) is None:
        raise ValueError(
            f"A LIBSVM file holds one of separatrix's {', '.join(SVM_TYPES.values())}, not a "
            f"{type(estimator).__module__}.{type(estimator).__name__}. Of a TableModel or a Pipeline, pass the SVM "
            "inside, and give LIBSVM the rows as they reach it."
        )
    return found


def _labels(classes: Array) -> Ints:
    numbers = classes.tolist()
    if not all(isinstance(label, int | float) and label % 1 == 0 and abs(label) <= LARGEST_INT for label in numbers):
        raise ValueError(
            f"LIBSVM's labels are whole numbers of 32 bits, but the classes are {listed(numbers)}. "
            "Number them, as LabelEncoder does, and fit again."
        )
    return np.array(numbers, np.int64)


def model_of(estimator: Any, first_index: int | None = None) -> Model:
    """The classes are listed in the order that settles the estimator's ties, so that LIBSVM settles them alike."""
    svm_type = _svm_type(estimator)
    record: FittedSVM = estimator.record
    kernel, imported = record.kernel, record.imported
    if (kernel_type := _KERNELS.get(type(kernel))) is None:
        raise ValueError(
            f"LIBSVM has no {getattr(kernel, '__name__', type(kernel).__name__)} kernel. Use a linear, polynomial, RBF "
            "or sigmoid one, or fit on the kernel's values with kernel='precomputed'."
        )
    parameters = {name: float(getattr(kernel, name)) for name in KERNEL_PARAMETERS.get(kernel_type, ())}
    parameters |= {"degree": int(parameters["degree"])} if "degree" in parameters else {}
    shift, coef = imported.first_index if first_index is None else first_index, dense(record.dual_coef)
    coef, rho = record.orientation * coef + 0.0, -record.orientation * record.intercept + 0.0
    rows, nr_sv = record.vectors, record.per_class.astype(np.int64)
    if kernel_type == "precomputed":
        rows, shift = record.support[:, None] + 1.0, 0
    elif kernel_type == "linear" and _needs_w(record):
        rows, coef, nr_sv = _as_vectors(record.orientation * record.directions, nr_sv.size)
    vectors = _shifted(sparse.csr_array(rows, dtype=np.float64), shift, rows.shape[1] + shift)
    model = Model(svm_type, kernel_type, parameters, rho, coef, vectors)
    if svm_type not in CLASSIFIERS:
        calibration: Any = {
            "prob_density_marks" if svm_type == "one_class" else "probA": np.array(imported.calibration)
        }
        return dataclasses.replace(model, **calibration)
    if estimator.break_ties and nr_sv.size > 2:
        raise ValueError("LIBSVM gives a tie to the earlier class, unlike break_ties=True; set break_ties=False.")
    label = _labels(estimator.classes_)
    model = dataclasses.replace(model, label=label, nr_sv=nr_sv, probA=estimator.probA_, probB=estimator.probB_)
    return model.in_order(np.array(imported.class_order)) if imported.class_order else model


def _needs_w(record: FittedSVM) -> bool:
    """Whether f would be lost in rounding as LIBSVM sums it: far from the origin, its terms are huge and cancel."""
    if not record.balanced:
        return False
    rows = sparse.csr_array(record.vectors)
    terms = abs(record.weights).T @ rows.multiply(rows).sum(axis=1)
    return record.given_directions is not None or bool(terms.max() * np.finfo(float).eps > _MOST_ROUNDING)


def _as_vectors(directions: Matrix, classes: int) -> tuple[Matrix, Floats, Ints]:
    """Each pair's w as one vector of its first class."""
    first, second = pairs_of(max(classes, 2))
    coef = np.zeros((max(classes, 2) - 1, first.size))
    coef[second - 1, np.arange(first.size)] = 1.0
    return directions, coef, np.bincount(first, minlength=classes)
