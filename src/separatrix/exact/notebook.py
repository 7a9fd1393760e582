"""Lets a result show its own working, in a terminal or a notebook."""


class Displayed:
    def render(self, format: str = "text") -> str:
        """The worked solution as "text", "markdown", "latex", "html" or "json"."""
        from separatrix.views.worked.formats import render

        return render(self, format)

    def __repr__(self) -> str:
        return self.render().rstrip()

    def _repr_markdown_(self) -> str:
        return self.render("markdown")
