"""The public surface, as a set of words for each name. surface.txt holds what has been promised.

To add to that list what the code now offers: python tests/surface.py
"""

import dataclasses
import enum
import importlib
import inspect
import io
import math
import pkgutil
import tempfile
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import typer
from sklearn.base import BaseEstimator

import separatrix
from separatrix import SVC, NaiveBayes, NotSeparableError, TableModel, TextClassifier, exact, read_table
from separatrix.cli.app import app
from separatrix.cli.libsvm import predict, scale, train
from separatrix.formats import export_onnx
from separatrix.kernels import Kernel, Sigmoid, check_kernel
from separatrix.models import CostSensitive
from separatrix.selection import compare, tune
from separatrix.tables.options import ReadOptions

LIST = Path(__file__).with_suffix(".txt")
HEADER = """\
# What later releases must keep. Run tests/surface.py to add to it, and never remove a word.
# Arguments read POSITION:NAME=DEFAULT, and FLAG:CHOICE is a value that a flag takes.
"""
X, Y = np.arange(24.0).reshape(12, 2), np.arange(12) // 6
TEXTS = ["low"] * 6 + ["high"] * 6


def promised():
    lines = (line.partition(":") for line in LIST.read_text(encoding="utf-8").splitlines() if not line.startswith("#"))
    return {name: set(words.split()) for name, _, words in lines}


def beyond(surface, other):
    """What the first has and the second lacks."""
    return {
        name: words - other.get(name, set())
        for name, words in surface.items()
        if name not in other or words - other[name]
    }


def exported():
    """Each package's names, with what they stand for."""
    names = [f"separatrix.{each.name}" for each in pkgutil.iter_modules(separatrix.__path__) if each.name[0] != "_"]
    packages = [separatrix, *map(importlib.import_module, names)]
    return {each.__name__: {name: getattr(each, name) for name in getattr(each, "__all__", ())} for each in packages}


def functions_and_classes():
    return {
        f"{package.removeprefix('separatrix.')}.{name}": value
        for package, names in exported().items()
        for name, value in names.items()
        if package != "separatrix"
    }


def arguments(function):
    given = (each for each in inspect.signature(function).parameters.values() if each.name != "self")
    return {
        (f"{position}:" if each.kind == each.POSITIONAL_OR_KEYWORD else "")
        + each.name
        + ("" if each.default is each.empty else f"={each.default!r}".replace(" ", ""))
        for position, each in enumerate(given, 1)
        if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
    }


def own_methods(kind):
    """Except for score, those that scikit-learn's base classes supply or generate are not ours to promise."""
    names = {name for base in kind.__mro__ if base.__module__.startswith("separatrix") for name in vars(base)}
    names = {name for name in names if not (name.startswith("_") or name.endswith("_request"))} | {"score"}
    found = {name: getattr(kind, name, None) for name in names}
    return {name: value for name, value in found.items() if inspect.isfunction(value)}


def fitted_attributes(kind):
    """With named columns and the linear kernel, a model has them all."""
    wrapped = {TableModel: (SVC(),), CostSensitive: (SVC(), {})}.get(kind, ())
    model = kind(kernel="linear") if hasattr(kind, "kernel") else kind(*wrapped)
    model.fit(TEXTS if kind is TextClassifier else pd.DataFrame(X, columns=["a", "b"]), Y)
    return {name for name in dir(model) if name.endswith("_") and not name.startswith("_")}


def flags(command, name="separatrix"):
    words, inner = set(), getattr(command, "commands", {})
    for parameter in command.params:
        first, default = parameter.opts[0], getattr(parameter.default, "value", parameter.default)
        if not first.startswith("-"):
            words.add(f"{command.params.index(parameter) + 1}:{first.upper()}")
            continue
        words |= {*parameter.opts, *parameter.secondary_opts}
        words |= {f"{first}={default}"} if isinstance(default, str | int | float) and default is not False else set()
        kinds = [annotation := parameter.type_descriptor.annotation, *getattr(annotation, "__args__", ())]
        words |= {f"{first}:{each.value}" for kind in kinds if isinstance(kind, enum.EnumType) for each in kind}
    yield name, words
    for word, each in inner.items():
        yield from flags(each, f"{name} {word}")


def declared():
    """All that is public without further ado: exported names, their arguments and methods, flags and extras."""
    surface = {f"import {package}": set(names) for package, names in exported().items() if names}
    for name, value in functions_and_classes().items():
        is_model = inspect.isclass(value) and issubclass(value, BaseEstimator | Kernel)
        if inspect.isfunction(value) or is_model:
            surface[f"{name}()"] = arguments(value)
        if is_model:
            surface |= {f"{name}.{method}()": arguments(each) for method, each in own_methods(value).items()}
        if is_model and issubclass(value, BaseEstimator):
            surface[name] = fitted_attributes(value)
    surface["tables.read_table()"] |= {option.name for option in dataclasses.fields(ReadOptions) if option.repr}
    surface |= flags(typer.main.get_command(app))
    for usage in (train.USAGE, predict.USAGE, scale.USAGE):
        defaults = {f"{name}={flag.default:g}" for name, flag in usage.flags.items() if flag.default is not None}
        surface[f"separatrix libsvm {usage.name}"] = {*usage.flags, *defaults}
    project = tomllib.loads((LIST.parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return surface | {"extras": set(project["optional-dependencies"])}


def results():
    """One of each kind of result. Of these, only the attributes in the list are public."""
    table = read_table(io.StringIO("note,size,y\n" + "a red box,1,0\na blue tin,2,1\n" * 3))
    bayes = NaiveBayes({"note": "text"}, alpha=0).fit(table.drop("y"), table["y"])
    machine, line = TableModel(SVC(kernel="linear")).fit(X, Y), exact.svm([[0], [2]], [0, 1])
    (why,), (pulled,) = bayes.explain(table[:1]), machine.explain(X[:1])
    tuning = tune(NaiveBayes(), X, Y, {"alpha": [1, 2]}, cv=2)
    counted, comparison = exact.naive_bayes([[0], [1]], [0, 1], [1]), compare(X, Y, cv=2)
    with tempfile.TemporaryDirectory() as folder:
        signature = export_onnx(machine, Path(folder, "model.onnx"))
    try:
        SVC(kernel="linear", C=math.inf).fit([[0], [1], [2]], [0, 1, 0])
    except NotSeparableError as error:
        refusal = error
    return {
        "tables.Table": table,
        "tables.Table.origin": table.origin,
        "tables.Table.summary().each": table.summary()[0],
        "kernels.check_kernel().result": check_kernel(Sigmoid()),
        "svm.NotSeparableError": refusal,
        "svm.SVC.certificate_": machine.estimator_.certificate_,
        "svm.SVC.explain().each": machine.estimator_.explain(X[:1])[0],
        "svm.SVC.explain().toward": pulled.toward[0],
        "naive_bayes.NaiveBayes.explain().each": why,
        "naive_bayes.NaiveBayes.explain().evidence": why.evidence[0],
        "naive_bayes.NaiveBayes.explain().words": why.evidence[0].words[0],
        "naive_bayes.NaiveBayes.explain().vetoes": why.vetoes[0],
        "naive_bayes.NaiveBayes.to_logistic().result": NaiveBayes().fit(X, Y).to_logistic(),
        "models.TableModel.encoder_": machine.encoder_,
        "models.TableModel.target_scale_": TableModel(separatrix.svm.SVR()).fit(X, Y).target_scale_,
        "models.TableModel.explain().each": pulled,
        "models.CostSensitive.explain().each": CostSensitive(NaiveBayes(), {}).fit(X, Y).explain(X[:1])[0],
        "text.TextClassifier.explain().each": TextClassifier().fit(TEXTS, Y).explain(TEXTS[:1])[0],
        "exact.svm().result": line,
        "exact.svm().add().result": line.add([[1]], [1]),
        "exact.svm().queries.each": exact.svm([[0], [2]], [0, 1], query=[3]).queries[0],
        "exact.svm().leave_one_out": line.leave_one_out,
        "exact.kernel().result": exact.kernel("x + z"),
        "exact.naive_bayes().result": counted,
        "exact.naive_bayes().logistic": counted.logistic,
        "selection.tune().result": tuning,
        "selection.tune().surface": tuning.surface,
        "selection.compare().result": comparison,
        "selection.compare().best": comparison.best,
        "selection.compare().behind": comparison.best.behind,
        "selection.compare().curve": comparison.best.curve,
        "selection.compare().crossings": comparison.crossings[0],
        "formats.export_onnx().result": signature,
        "formats.export_onnx().inputs": signature.inputs[0],
    }


if __name__ == "__main__":
    merged = promised()
    for name, words in declared().items():
        merged[name] = merged.get(name, set()) | words
    lines = (" ".join([f"{name}:", *sorted(words)]) + "\n" for name, words in sorted(merged.items()))
    LIST.write_text(HEADER + "".join(lines), encoding="utf-8")
