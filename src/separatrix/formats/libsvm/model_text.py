"""Reads and writes model files. The header's counts are only compared with what follows; they reserve no memory."""

import itertools
import zipfile
from collections.abc import Collection, Iterator
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
from scipy import sparse

from separatrix._types import Floats, Ints
from separatrix._warnings import warn
from separatrix._wording import quoted
from separatrix.formats.libsvm.data import stacked
from separatrix.formats.libsvm.model import (
    CLASSIFIERS,
    DENSITY_MARKS,
    KERNEL_PARAMETERS,
    KERNEL_TYPES,
    REGRESSIONS,
    SVM_TYPES,
    Model,
)
from separatrix.formats.libsvm.text import LARGEST_INT, Line, lines_of, opened, runs_of_rows, sparse_lines
from separatrix.tables.libsvm import parsed_block
from separatrix.tables.spelling import plain_numbers

_OPTIONAL_LISTS = ("label", "probA", "probB", "prob_density_marks", "nr_sv")
_WORDS = ("svm_type", "kernel_type", "degree", "gamma", "coef0", "nr_class", "total_sv", "rho", *_OPTIONAL_LISTS)
_RESTORE = "restore the file from a copy, or train again"
_VECTORS_AT_ONCE = 2000


def write_model(model: Model, stream: BinaryIO) -> None:
    header = [f"svm_type {model.svm_type}", f"kernel_type {model.kernel_type}"]
    lists: dict[str, Any] = {name: [value] for name, value in model.parameters.items()}
    lists |= {"nr_class": [model.nr_class], "total_sv": [model.coef.shape[1]], "rho": model.rho}
    lists |= {name: values for name in _OPTIONAL_LISTS if (values := getattr(model, name)).size}
    header += [" ".join([name, *(f"{value:.17g}" for value in values)]) for name, values in lists.items()]
    stream.write("\n".join([*header, "SV\n"]).encode())
    for run in runs_of_rows(np.diff(model.vectors.indptr) + len(model.coef)):
        # The shortest digits that give the same number. LIBSVM's eight would change the model.
        stream.write(sparse_lines(model.coef[:, run].T, model.vectors[run], "%r").replace(".0 ", " ").encode())


class _Header:
    def __init__(self, name: str, lines: Iterator[Line]) -> None:
        self.lines: dict[str, Line] = {}
        line = Line(name, 1, "")
        for line in lines:
            word = line.text.split(None, 1)[0]
            if word == "SV" and line.text == word:
                self.end = line
                return
            if word not in _WORDS:
                raise line.error(self._stranger(word))
            if word in self.lines:
                raise line.error(f"{word} was already given in line {self.lines[word].number}; remove one")
            self.lines[word] = line
        raise line.error(f"the file ends before the line 'SV'; {_RESTORE}")

    def _stranger(self, word: str) -> str:
        if word == "solver_type":
            return "this is a model of LIBLINEAR, not of LIBSVM; train again with -t 0"
        if not self.lines:
            return f"a LIBSVM model begins with svm_type, not {quoted(word)}; check the order of the files"
        return f"{quoted(word)} does not begin a header line; use one of {', '.join(_WORDS)}, or SV alone"

    def _words(self, name: str, count: int) -> list[str]:
        if name not in self.lines:
            raise self.end.error(f"the header ends without the {name} line that this model needs; {_RESTORE}")
        words = self.lines[name].text.split()[1:]
        if len(words) != count:
            raise self.lines[name].error(
                f"the number of values after {name} is {len(words):,}, not {count:,}; {_RESTORE}"
            )
        return words

    def choice(self, name: str, choices: Collection[str]) -> str:
        if (word := self._words(name, 1)[0]) not in choices:
            raise self.lines[name].error(f"{quoted(word)} is not a known {name}; use one of {', '.join(choices)}")
        return word

    def reals(self, name: str, count: int) -> Floats:
        return np.array([self.lines[name].real(word) for word in self._words(name, count)], np.float64)

    def wholes(self, name: str, count: int, least: int) -> Ints:
        return np.array([self.lines[name].whole(word, least) for word in self._words(name, count)], np.int64)

    def require(self, name: str, holds: object, problem: str) -> None:
        if not holds:
            raise self.lines[name].error(f"{problem}; {_RESTORE}")


def _kernel_parameters(header: _Header, kernel_type: str) -> dict[str, float]:
    parameters = {
        name: (header.wholes(name, 1, 0) if name == "degree" else header.reals(name, 1)).item()
        for name in KERNEL_PARAMETERS.get(kernel_type, ())
    }
    header.require("gamma", parameters.get("gamma", 0) >= 0, "gamma is negative")
    return parameters


def _lists(header: _Header, svm_type: str, classes: int, total: int) -> dict[str, Any]:
    """The header lines whose presence and length depend on the type of SVM."""
    pairs = classes * (classes - 1) // 2
    header.require("nr_class", classes == 2 or svm_type in CLASSIFIERS, f"nr_class must be 2 for {svm_type}")
    lists: dict[str, Any] = {"rho": header.reals("rho", pairs)}
    if svm_type in CLASSIFIERS:
        lists |= {"label": header.wholes("label", classes, -LARGEST_INT), "nr_sv": header.wholes("nr_sv", classes, 0)}
        header.require("label", np.unique(lists["label"]).size == classes, "a label is listed twice")
        found = lists["nr_sv"].sum()
        header.require("nr_sv", found == total, f"nr_sv adds up to {found:,}, but total_sv is {total:,}")
        if header.lines.keys() & {"probA", "probB"}:
            lists |= {name: header.reals(name, pairs) for name in ("probA", "probB")}
    elif svm_type in REGRESSIONS and "probA" in header.lines:
        lists["probA"] = header.reals("probA", 1)
    elif svm_type == "one_class" and "prob_density_marks" in header.lines:
        marks = lists["prob_density_marks"] = header.reals("prob_density_marks", DENSITY_MARKS)
        header.require("prob_density_marks", (np.diff(marks) >= 0).all(), "the marks are not in rising order")
    return lists


def _coefficients(lines: list[Line], words: list[list[str]], count: int) -> Floats:
    values = plain_numbers(pa.array([word for each in words for word in each[:count]], pa.string()))
    if values is not None and values.size == count * len(lines) and np.isfinite(values).all():
        return values.reshape(len(lines), count)
    for line, each in zip(lines, words, strict=True):
        if len(each) < count or any(":" in word for word in each[:count]):
            raise line.error(f"a coefficient is missing: each vector of this model begins with {count:,}; {_RESTORE}")
    return np.array([[line.real(word) for word in each[:count]] for line, each in zip(lines, words, strict=True)])


def _vectors(lines: list[Line], count: int, precomputed: bool) -> tuple[Floats, sparse.csr_array]:
    """Without its coefficients, and with any label, a vector is a line of data."""
    words, first = [line.text.split(None, count) for line in lines], lines[0].number
    coef, gaps = _coefficients(lines, words, count), np.diff([line.number for line in lines], prepend=first).tolist()
    text = "".join("\n" * gap + " ".join(["0", *each[count:]]) for gap, each in zip(gaps, words, strict=True))
    rows = parsed_block(f"{text}\n".encode(), lines[0].file, first, _RESTORE).rows
    if not precomputed:
        return coef, rows
    serials = rows[:, :1].toarray()
    if (wrong := (serials % 1 != 0) | (serials < 1) | (serials > LARGEST_INT)).any():
        raise lines[wrong.argmax()].error(f"a precomputed kernel's vector must be 0:serial, from 1 up; {_RESTORE}")
    return coef, sparse.csr_array(serials)


def read_model(path: Any) -> Model:
    if str(path).endswith(".spx") and zipfile.is_zipfile(path):
        raise ValueError(f"{path} is a separatrix model file, not LIBSVM's; use 'separatrix predict', or load().")
    with opened(path) as source:
        lines = lines_of(source)
        header = _Header(source.name, lines)
        svm_type, kernel_type = header.choice("svm_type", SVM_TYPES), header.choice("kernel_type", KERNEL_TYPES)
        parameters = _kernel_parameters(header, kernel_type)
        classes, total = header.wholes("nr_class", 1, 1).item(), header.wholes("total_sv", 1, 0).item()
        lists = _lists(header, svm_type, classes, total)
        parts, last, promised = [], header.end, itertools.islice(lines, total)
        while run := list(itertools.islice(promised, _VECTORS_AT_ONCE)):
            parts.append(_vectors(run, classes - 1, kernel_type == "precomputed"))
            last = run[-1]
        if (extra := next(lines, None)) is not None:
            raise extra.error(f"there are more vectors than the {total:,} of total_sv; {_RESTORE}")
    coef = np.concatenate([np.empty((0, classes - 1)), *(part[0] for part in parts)]).T.copy()
    if coef.shape[1] < total:
        raise last.error(f"the file ends after {coef.shape[1]:,} of the {total:,} vectors of total_sv; {_RESTORE}")
    if total and source.ends_mid_line:  # Most cuts leave a valid vector, only a shorter one.
        warn(str(last.error(f"the last line has no line break, so it may be cut short; if so, {_RESTORE}")))
    return Model(svm_type, kernel_type, parameters, coef=coef, vectors=stacked(part[1] for part in parts), **lists)
