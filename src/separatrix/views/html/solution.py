"""A worked solution as a report: the answer, the picture, then the working."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from markupsafe import Markup

from separatrix._wording import counted
from separatrix.exact.kernel_trick import KernelSolution
from separatrix.exact.margin import Addition
from separatrix.views.html.page import Page, Section
from separatrix.views.worked.document import Heading
from separatrix.views.worked.formats import document_of
from separatrix.views.worked.hypertext import blocks_html

if TYPE_CHECKING:
    from separatrix.views.figures.canvas import Panel


def solution_page(result: object, panels: Sequence["Panel"]) -> Page:
    document = document_of(result)
    if isinstance(result, Addition):  # Its answer is two whole solutions, which is too long to open with.
        answer, steps = Section(text=[_outcome(result), result.reason]), document.blocks
    else:
        end = document.blocks.index(Heading("Answer"))
        size = counted(len(result.features), "feature") if isinstance(result, KernelSolution) else None
        lead = [f"This kernel is a dot product of {size}."] if size else []
        answer, steps = (
            Section(text=lead, working=Markup(blocks_html(document.blocks[end + 1 :]))),
            document.blocks[:end],
        )
    return Page(document.title, answer, [Section(panels=panels, working=Markup(blocks_html(steps)))])


def _outcome(addition: Addition) -> str:
    if addition.effect == "inseparable":
        return "With the new points, no boundary separates the classes."
    if addition.effect == "still_inseparable":
        return "No boundary separates the classes, with the new points or without them."
    return "The new points move the boundary." if addition.changed else "The new points leave the boundary where it is."
