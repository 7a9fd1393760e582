"""``separatrix export``."""

from pathlib import Path
from typing import Annotated, Any

import typer

from separatrix.cli.console import note, show
from separatrix.cli.data import ModelFile
from separatrix.cli.output import output_file


def export(
    model: ModelFile,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT.onnx", help="The file to write.")],
) -> None:
    """Write a model, with its encoding of the table, as an ONNX file."""
    from separatrix.formats.onnx.export import translate
    from separatrix.views.signature import signature_report

    if output == Path("-"):
        raise ValueError("export prints a report on standard output; give -o the name of a file, such as model.onnx.")
    with output_file(output, [model]) as stream:
        content, signature = translate(_loaded(model))
        stream.write(content)
    show(signature_report(signature, str(output), len(content)))
    for remark in signature.notes:
        note(remark)


def _loaded(path: Path) -> Any:
    from separatrix.formats import load, load_libsvm
    from separatrix.formats.model_file import is_libsvm_model

    return load_libsvm(path) if is_libsvm_model(path) else load(path)
