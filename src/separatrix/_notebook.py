"""Lets a result show itself in a notebook."""


class Tabulated:
    def _repr_html_(self) -> str:
        from separatrix.views.html.notebook import display_of

        return display_of(self)
