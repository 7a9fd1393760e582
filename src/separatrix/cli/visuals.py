"""``--plot`` and ``--report``: their names are checked before the work starts, and they are written when it is done."""

import contextlib
import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from separatrix.cli.console import noted
from separatrix.cli.flags import panel
from separatrix.cli.output import output_file

if TYPE_CHECKING:
    from separatrix.views.figures.canvas import Panel
    from separatrix.views.html.page import Page

IMAGES = (".png", ".svg", ".pdf")
PAGES = (".html", ".htm")

_flag = panel("Output")
_REPORT = ("FILE.html", "Write a report with figures, as one page that works offline.")

PlotFile = Annotated[Path | None, _flag("--plot", "FILE", "Draw the result in a .png, .svg or .pdf file.")]
PlotColumns = Annotated[
    str | None, _flag("--plot-columns", "COL,COL", "The columns to draw; by default, the most telling.")
]
ReportFile = Annotated[Path | None, _flag("--report", *_REPORT)]
ReportAsOutput = Annotated[Path | None, _flag("--report --output -o", *_REPORT)]


class _CheckedError(Exception):
    """Leaves a trial write without replacing anything."""


class Visuals:
    """The figure and report that a command was asked for. ``output`` is the command's other file, if any."""

    def __init__(
        self,
        plot: Path | None,
        report: Path | None = None,
        *,
        inputs: Iterable[str | Path] = (),
        output: Path | None = None,
    ) -> None:
        self.plot, self.report, self._inputs = plot, report, list(inputs)
        if plot and plot.suffix.lower() not in IMAGES:
            raise ValueError(f"Cannot tell what kind of figure {plot} is; end its name in .png, .svg or .pdf.")
        if report and report.suffix.lower() not in PAGES:
            raise ValueError(f"The report is a web page, so {report} will not do; end its name in .html.")
        for path in filter(None, (plot, report)):
            if output and os.path.realpath(output) == os.path.realpath(path):
                raise ValueError(f"{path} is named for two outputs; give each its own file.")
            with contextlib.suppress(_CheckedError), output_file(path, self._inputs):
                raise _CheckedError

    def __bool__(self) -> bool:
        return bool(self.plot or self.report)

    def write(self, panels: Sequence["Panel"], page: Callable[[], "Page"] | None = None) -> None:
        """Both files are rendered before either is replaced."""
        contents: dict[Path, bytes] = {}
        if self.report and page:
            contents[self.report] = self.rendered(page()).encode()
        if self.plot:
            from separatrix.views.figures.canvas import image

            contents[self.plot] = image(panels, self.plot.suffix.lower()[1:])
        for path, content in contents.items():
            with output_file(path, self._inputs) as stream:
                stream.write(content)

    def rendered(self, page: "Page") -> str:
        """The report, with every note that the command has given so far. They too name files without their folders."""
        from separatrix.views.html.page import report

        notes = list(dict.fromkeys(noted))
        paths = {spelt(each) for each in self._inputs for spelt in (str, os.path.expanduser)}
        for folder in sorted({os.path.dirname(path) for path in paths} - {""}, key=len, reverse=True):
            notes = [re.sub(rf"(?<![\w/.-]){re.escape(folder)}[/\\]", "", each) for each in notes]
        return report(replace(page, notes=notes))


def file_name(path: str) -> str:
    """A report is passed on to others, so it names a file without its folders."""
    return Path(path).name


def typed_columns(typed: str | None, names: Sequence[str], *, is_drawn: bool) -> list[str] | None:
    """The columns that ``--plot-columns`` names, among ``names``. A name may itself hold a comma."""
    from separatrix.tables.names import position_of

    if typed is None:
        return None
    if not is_drawn:
        raise ValueError("--plot-columns chooses the axes of a figure; add --plot FILE.")
    keys, pieces = [], typed.split(",")
    while pieces:
        size = next((n for n in range(len(pieces), 1, -1) if ",".join(pieces[:n]).strip() in names), 1)
        keys.append(",".join(pieces[:size]).strip())
        del pieces[:size]
    return [names[position_of(key, names, "the model's input")] if names else key for key in keys if key]
