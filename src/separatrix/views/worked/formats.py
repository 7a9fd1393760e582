"""Picks the document or record for a result, and the renderer for a format."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from separatrix.exact.bayes_result import BayesSolution
from separatrix.exact.kernel_trick import KernelSolution
from separatrix.exact.kernel_verdict import KernelVerdict
from separatrix.exact.margin import Addition, SVMSolution
from separatrix.views.worked import records
from separatrix.views.worked.bayes_steps import bayes_document
from separatrix.views.worked.document import Cut, Document, say, walk
from separatrix.views.worked.hypertext import to_html
from separatrix.views.worked.kernel_steps import kernel_document
from separatrix.views.worked.latex import to_latex
from separatrix.views.worked.margin_steps import addition_document, svm_document
from separatrix.views.worked.markdown import to_markdown
from separatrix.views.worked.plain import to_text
from separatrix.views.worked.verdict_steps import verdict_document

RENDERERS = {"text": to_text, "markdown": to_markdown, "latex": to_latex, "html": to_html}

_VIEWS: dict[type, tuple[Callable[[Any], Document], Callable[[Any], records.Record]]] = {
    BayesSolution: (bayes_document, records.bayes_record),
    SVMSolution: (svm_document, records.svm_record),
    Addition: (addition_document, records.addition_record),
    KernelVerdict: (verdict_document, records.verdict_record),
    KernelSolution: (kernel_document, records.kernel_record),
}


def document_of(result: object) -> Document:
    document = _VIEWS[type(result)][0](result)
    if any(isinstance(node, Cut) for node in walk(document)):
        note = say("A number that ends in dots is too long to print as a fraction. The JSON format holds it exactly.")
        return replace(document, blocks=(*document.blocks, note))
    return document


def record_of(result: object) -> records.Record:
    return _VIEWS[type(result)][1](result)


def render(result: object, format: str) -> str:
    if format == "json":
        return json.dumps(record_of(result), indent=2) + "\n"
    if format not in RENDERERS:
        raise ValueError(f"There is no format {format!r}; use {', '.join(RENDERERS)} or json.")
    return RENDERERS[format](document_of(result))
