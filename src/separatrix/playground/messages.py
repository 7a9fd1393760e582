"""What the page may ask. The server checks each request against these before any solver sees it."""

from typing import Annotated, Literal, NamedTuple, Self

from pydantic import BaseModel, Field, FiniteFloat, model_validator

MAX_BYTES = 2**20
MAX_POINTS = 500
MAX_ROWS = 200
MAX_COLUMNS = 12
MAX_NAME = 200

Name = Annotated[str, Field(max_length=MAX_NAME)]
Typed = Annotated[str, Field(max_length=100)]  # A number as it was written, so that 1/3 stays exact.
Side = Literal[0, 1]  # A position in the classes: negative, then positive.


class Point(NamedTuple):  # Hundreds go to a worker at each step of a drag, and models are slow to pickle.
    at: tuple[Typed, Typed]
    side: Side


class Points(BaseModel):
    columns: tuple[Name, Name] = ("x1", "x2")
    target: Name = "y"
    classes: tuple[Name, Name] = ("-1", "+1")
    points: Annotated[list[Point], Field(max_length=MAX_POINTS)]


class Model(BaseModel, frozen=True):
    kind: Literal["hard", "soft", "bayes"] = "hard"
    C: Typed = "1"
    kernel: Literal["linear", "poly", "rbf", "laplacian", "map"] = "linear"
    degree: Typed = "2"
    gamma: Typed = "1"
    coef0: Typed = "1"
    features: Annotated[str, Field(max_length=2_000)] = "x1, x1*x2"
    variance: Literal["per_class", "pooled"] = "per_class"


class Edit(BaseModel):
    """The last thing done to one point. ``old`` is None if it was added, and ``new`` if it was removed."""

    row: Annotated[int, Field(ge=0)]
    old: Point | None = None
    new: Point | None = None


class View(NamedTuple):
    left: FiniteFloat
    right: FiniteFloat
    bottom: FiniteFloat
    top: FiniteFloat


class Plane(Points):
    model: Model = Model()
    view: View = View(-5, 5, -5, 5)
    dragging: bool = False
    edit: Edit | None = None
    selected: Annotated[int, Field(ge=0)] | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not (self.view.left < self.view.right and self.view.bottom < self.view.top):
            raise ValueError("the view is empty")
        if self.selected is not None and self.selected >= len(self.points):
            raise ValueError("the selected point is not among the points")
        if (edit := self.edit) and not (self.points[edit.row : edit.row + 1] == [edit.new] if edit.new else edit.old):
            raise ValueError("the edit does not match the points")
        return self


class Row(BaseModel):
    cells: Annotated[list[bool | None], Field(max_length=MAX_COLUMNS)]
    side: Side


class Rows(BaseModel):
    columns: Annotated[list[Name], Field(max_length=MAX_COLUMNS)]
    target: Name = "y"
    classes: tuple[Name, Name] = ("no", "yes")
    rows: Annotated[list[Row], Field(max_length=MAX_ROWS)]
    query: Annotated[list[bool | None], Field(max_length=MAX_COLUMNS)] | None = None


class Question(Rows):
    query: Annotated[list[bool | None], Field(max_length=MAX_COLUMNS)]
    alpha: Typed = "1"
    smooths: Literal["both", "yes"] = "both"


class Upload(BaseModel):
    """A file, and the columns to take from it. Those left out are guessed."""

    content: bytes
    name: str = "The file"
    across: str | None = None
    up: str | None = None
    target: str | None = None
    from_page: bool = False  # The page's own table, edits included, sent to have other columns chosen.
