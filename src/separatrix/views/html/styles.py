"""The style sheets that pages carry inside them."""

from functools import cache
from importlib.resources import files


@cache
def style_sheet(name: str = "document.css") -> str:
    return (files("separatrix.views.html") / "templates" / name).read_text(encoding="utf-8")
