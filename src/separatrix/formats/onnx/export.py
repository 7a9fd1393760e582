"""`export_onnx`. Only this module and `signature` can be imported without the onnx package."""

import os
from typing import Any

from separatrix._extras import require_extra
from separatrix._files import atomic_write
from separatrix.formats.onnx.signature import Signature


def export_onnx(model: Any, path: str | os.PathLike[str]) -> Signature:
    """Write a fitted SVM or Naive Bayes model as an ONNX file, and return the file's inputs and outputs.

    A ``TableModel`` takes its encoding with it, and has an input for each column that it uses. So does a ``NaiveBayes``
    fitted on a table. A scikit-learn ``Pipeline`` that ends in one of these estimators takes its steps with it, and has
    such inputs if it chooses columns by name or reads strings. The others take one float64 matrix, ``X``. What ONNX
    cannot compute as the model does, such as the words of a text, raises ValueError and leaves ``path`` as it was.

    The result's ``inputs`` and ``outputs`` each have a ``name``, ``type``, ``shape`` and ``meaning``. It also has the
    ``classes`` in order, the ``unused`` columns, and any ``notes``.

    >>> import tempfile
    >>> from separatrix import SVC
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     signature = export_onnx(SVC().fit([[1, 0], [5, 0]], [0, 1]), f"{folder}/model.onnx")
    >>> [(port.name, port.shape) for port in signature.inputs + signature.outputs]
    [('X', ('rows', 2)), ('label', ('rows',)), ('decision', ('rows',))]
    """
    content, signature = translate(model)
    with atomic_write(path) as stream:
        stream.write(content)
    return signature


def translate(model: Any) -> tuple[bytes, Signature]:
    """The content of the ONNX file, and what it takes and gives."""
    require_extra("onnx", "Exporting", "onnx")
    from separatrix.formats.onnx.translation import program_for

    program = program_for(model)
    return program.finished(type(model).__name__).SerializeToString(), program.signature()
