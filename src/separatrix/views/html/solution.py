"""A worked solution as a report: the answer, the picture, then the working."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from markupsafe import Markup

from separatrix.exact.kernel_trick import KernelSolution
from separatrix.exact.margin import Addition
from separatrix.views.html.page import Page, Section
from separatrix.views.text import counted
from separatrix.views.worked.document import Heading
from separatrix.views.worked.formats import document_of
from separatrix.views.worked.hypertext import blocks_html

if TYPE_CHECKING:
    from separatrix.views.figures.canvas import Panel


def solution_page(result: object, panels: Sequence["Panel"]) -> Page:
    document = document_of(result)
    end = document.blocks.index(Heading("Answer"))
    answer, working = (Markup(blocks_html(part)) for part in (document.blocks[end + 1 :], document.blocks[:end]))
    return Page(document.title, Section(text=_lead(result), working=answer), [Section(panels=panels, working=working)])


def _lead(result: object) -> list[str]:
    """A plain sentence for the answers that do not start with one."""
    if isinstance(result, KernelSolution):
        return [f"This kernel is the dot product of {counted(len(result.features), 'feature')}."]
    if not isinstance(result, Addition):
        return []
    if result.effect == "inseparable":
        return ["With the new points, no boundary separates the classes."]
    if result.effect == "still_inseparable":
        return ["No boundary separates the classes, with the new points or without them."]
    return ["The new points move the boundary." if result.changed else "The new points leave the boundary where it is."]
