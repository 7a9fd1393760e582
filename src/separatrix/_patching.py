"""Puts our estimators in the place of scikit-learn's, for code that cannot be edited."""

import importlib
import importlib.util
from typing import Any

from separatrix._warnings import warn

_PACKAGES = ("svm", "naive_bayes")
_originals: dict[tuple[Any, str], Any] = {}


def patch_sklearn() -> None:
    """Make later imports from ``sklearn.svm`` and ``sklearn.naive_bayes`` give separatrix's namesakes.

    Names that were imported before keep their meaning, and a pickle opens as the class that it was saved from. While
    the patch holds, scikit-learn's own Naive Bayes models cannot be pickled, as their classes have lost their names. If
    skl2onnx is installed, it learns to convert ours.

    >>> patch_sklearn()
    >>> from sklearn.svm import LinearSVC
    >>> LinearSVC().fit([[0], [1]], ["a", "b"]).certificate_.stop
    'converged'
    >>> unpatch_sklearn()
    """
    if _originals:
        return
    replacements: dict[tuple[Any, str], Any] = {}
    for package in _PACKAGES:
        ours, theirs = (importlib.import_module(f"{owner}.{package}") for owner in ("separatrix", "sklearn"))
        replacements |= {(theirs, name): getattr(ours, name) for name in ours.__all__ if name in theirs.__all__}
    # skl2onnx notes scikit-learn's classes as it is imported, so that must come first.
    _teach_skl2onnx([each for each in replacements.values() if isinstance(each, type)])
    for (module, name), replacement in replacements.items():
        _originals[module, name] = getattr(module, name)
        setattr(module, name, replacement)


def unpatch_sklearn() -> None:
    """Undo `patch_sklearn`, if it has run. Models that were made meanwhile stay separatrix's.

    >>> unpatch_sklearn()
    >>> from sklearn.svm import SVC
    >>> SVC.__module__.partition(".")[0]
    'sklearn'
    """
    while _originals:
        (module, name), original = _originals.popitem()
        setattr(module, name, original)


def replaced_class(kind: type) -> type | None:
    """The class of scikit-learn's whose place ``kind`` has now, if any."""
    return next((each for (module, name), each in _originals.items() if getattr(module, name) is kind), None)


def _teach_skl2onnx(kinds: list[type]) -> None:
    if importlib.util.find_spec("skl2onnx") is None:
        return
    try:
        from separatrix.formats.onnx.converter import register
    except ImportError as error:  # It often lags behind scikit-learn, which is no reason to withhold the estimators.
        warn(f"skl2onnx cannot be imported ({error}), so it will not convert separatrix's estimators; upgrade it.")
    else:
        register(kinds)
