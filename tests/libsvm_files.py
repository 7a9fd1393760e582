"""Small data sets in LIBSVM's format, and the real LIBSVM to compare with."""

import ctypes
import shutil
import subprocess

import numpy as np
import pytest

TYPES = ["c_svc", "nu_svc", "one_class", "epsilon_svr", "nu_svr"]
KERNELS = ["linear", "poly", "rbf", "sigmoid", "precomputed"]
UNSORTED = np.array([7, -2, 30, 1])


def sample(svm_type, rows=80, seed=0, labels=UNSORTED):
    """Five columns with some zeros, and labels that first appear in the given order, or targets."""
    random = np.random.default_rng(seed)
    codes = np.r_[np.arange(len(labels)), random.integers(len(labels), size=rows - len(labels))]
    X = np.round(1.5 * np.eye(5)[codes] + 0.3 + 0.5 * random.normal(size=(rows, 5)), 3)
    X[random.random(X.shape) < 0.1] = 0
    if svm_type.endswith("svr"):
        return X, np.round(X[:, 0] - X[:, 1] ** 2 + 0.2 * random.normal(size=rows), 3)
    return X, np.asarray(labels)[codes]


def kernel_values(X, training):
    return np.exp(-0.3 * np.abs(X[:, None] - training).sum(axis=2))


def as_dicts(X, precomputed=False):
    if precomputed:
        return [dict(enumerate([serial, *row])) for serial, row in enumerate(X.tolist(), 1)]
    return [{index: value for index, value in enumerate(row, 1) if value} for row in X.tolist()]


def write_data(path, X, y, precomputed=False):
    rows = as_dicts(X, precomputed)
    lines = [" ".join([f"{label}", *(f"{i}:{v}" for i, v in row.items())]) for label, row in zip(y, rows, strict=True)]
    path.write_text("".join(f"{line}\n" for line in lines))
    return path.name


def bindings():
    return pytest.importorskip("libsvm.svmutil", reason="libsvm-official is not installed")


def their_answers(path, X, precomputed=False, probable=False):
    """LIBSVM's predictions from a model file, and its decision values or probabilities."""
    peer = bindings()
    model = peer.svm_load_model(str(path))
    # Their own svm_predict makes room for one decision value of a nu-SVC, and crashes with more than two classes.
    classes, answers, values = model.get_nr_class(), [], []
    predict = peer.libsvm.svm_predict_probability if probable else peer.libsvm.svm_predict_values
    for row in as_dicts(X, precomputed):
        out = (ctypes.c_double * (classes if probable else classes * (classes - 1) // 2))()
        answers.append(predict(model, peer.gen_svm_nodearray(row, isKernel=precomputed)[0], out))
        values.append(list(out))
    return np.array(answers), np.array(values)


def their_model(path, X, y, flags, precomputed=False):
    peer = bindings()
    problem = peer.svm_problem(y.tolist(), as_dicts(X, precomputed), isKernel=precomputed)
    peer.svm_save_model(str(path), peer.svm_train(problem, f"-q {flags}"))
    return path


def their_program(name, *words):
    if (program := shutil.which(f"svm-{name}")) is None:
        pytest.skip("LIBSVM's programs are not installed (Debian: libsvm-tools)")
    return subprocess.run([program, *map(str, words)], capture_output=True, text=True)
