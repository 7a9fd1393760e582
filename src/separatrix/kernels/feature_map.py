"""A kernel given by its features."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from separatrix._types import Floats
from separatrix._wording import listed
from separatrix.kernels.base import BuiltIn, column_names, validate
from separatrix.kernels.features import Feature, expand
from separatrix.kernels.forms import FeatureForm, call_on_floats
from separatrix.kernels.geometry import as_rows, dense, is_sparse
from separatrix.kernels.syntax import parse, rename
from separatrix.tables.names import default_names

_POSITIONAL = re.compile("[x#]([1-9][0-9]{0,8})")


class FeatureMap(BuiltIn):
    """k(x, z) = φ(x)·φ(z), for features φ written as formulas in ``x1..xd`` or in column names.

    ``expressions`` is a list of formulas, or one string with commas between them.

    >>> phi = FeatureMap("x1, x1*x2")
    >>> phi.transform([[2, 3]])
    array([[2., 6.]])
    >>> phi.formula()
    x1*x2*z1*z2 + x1*z1
    """

    def __init__(self, expressions: str | Sequence[str]) -> None:
        self.expressions = expressions
        validate(self)

    def transform(self, X: Any) -> Floats:
        """φ of each row: an array of rows × features."""
        images = images_of(self, X)
        if not np.isfinite(images).all():
            i, j = np.argwhere(~np.isfinite(images))[0]
            column, variables = _column_reader(X)[1], dict.fromkeys(self.form.trees[j].variables())
            at = ", ".join(f"{name} = {column(name)[i]:g}" for name in variables)
            raise ValueError(
                f"Feature {j + 1} of {self!r} is {images[i, j]} at {at or 'every point'}; "
                "change the formula so that it is finite on every row."
            )
        return images

    def formula(self) -> Any:
        """The kernel as a SymPy expression in x1, z1, ...; a column called mass gives x_mass and z_mass."""
        import sympy

        labels = mentioned_columns(self)
        x, z = point_names(labels)
        return sympy.Add(
            *(
                sympy.Rational(weight) * poly.to_sympy(x) * poly.to_sympy(z)
                for weight, poly in multiplied_out(self, labels, len(labels))
            )
        )

    @property
    def form(self) -> FeatureForm:
        return FeatureForm(parse(_text(self)), self.transform)

    def __repr__(self) -> str:
        return f"FeatureMap({self.expressions!r})"


def images_of(kernel: FeatureMap, X: Any) -> Floats:
    """Like `FeatureMap.transform`, but NaN or infinite where a formula is undefined."""
    (count, column), trees = _column_reader(X), kernel.form.trees
    images = np.empty((count, len(trees)))
    with np.errstate(all="ignore"):
        for j, tree in enumerate(trees):
            # As written, since multiplying out (x1 - 1e9)^2 would lose its digits.
            images[:, j] = tree.evaluate(column, call_on_floats, np.float64)
    return images


def by_position(kernel: FeatureMap, columns: Sequence[str] | None) -> FeatureMap:
    width = None if columns is None else len(columns)
    found = {variable: position(variable, columns, width) for variable in _variables(kernel)}
    # Unlike x2, #2 is never taken for a column's name, so binding twice does no harm.
    moved = {variable for variable, j in found.items() if variable != f"x{j + 1}"}
    return FeatureMap(rename(_text(kernel), lambda variable: f"#{found[variable] + 1}", moved))


def multiplied_out(kernel: FeatureMap, columns: Sequence[str] | None, width: int) -> list[Feature]:
    return [expand(tree, lambda variable: position(variable, columns, width)).reduced() for tree in kernel.form.trees]


def mentioned_columns(kernel: FeatureMap) -> list[str]:
    """The columns that the formulas mention, for use without data."""
    labels = dict.fromkeys(_label(variable) for variable in _variables(kernel))
    if any(variable.startswith("#") for variable in _variables(kernel)):
        return list(default_names(least_width(kernel)))
    if all(_POSITIONAL.fullmatch(label) for label in labels):
        return sorted(labels, key=lambda label: int(label[1:]))
    return list(labels)


def least_width(kernel: FeatureMap) -> int:
    """The fewest columns that positional formulas can be applied to."""
    return max((position(variable, None, 10_000) + 1 for variable in _variables(kernel)), default=1)


def _variables(kernel: FeatureMap) -> list[str]:
    return list(dict.fromkeys(variable for tree in kernel.form.trees for variable in tree.variables()))


def _text(kernel: FeatureMap) -> str:
    parts = [kernel.expressions] if isinstance(kernel.expressions, str) else kernel.expressions
    if not isinstance(parts, list | tuple) or not all(isinstance(part, str) for part in parts):
        raise ValueError(f'FeatureMap takes formulas as text, such as "x1, x1*x2", not {kernel.expressions!r}.')
    return ", ".join(parts)


def point_names(columns: Sequence[str]) -> list[list[str]]:
    """What the coordinates of x, and of z, are called in a kernel's formula."""
    return [[side + (name[1:] if _POSITIONAL.fullmatch(name) else f"_{name}") for name in columns] for side in "xz"]


def position(variable: str, columns: Sequence[str] | None, width: int | None) -> int:
    """The column that a variable means. A column's own name wins over a position."""
    names = [] if columns is None else list(columns)
    label = _label(variable)
    if not variable.startswith("#") and label in names:
        return names.index(label)
    numbered = _POSITIONAL.fullmatch(variable)
    # Among columns called x0 and x1, "x2" is more likely a slip than the second column.
    confusing = variable.startswith("x") and any(
        re.fullmatch("x[0-9]+", name) and name != f"x{j + 1}" for j, name in enumerate(names)
    )
    if numbered and not confusing and (width is None or int(numbered[1]) <= width):
        return int(numbered[1]) - 1
    if names:
        known = f"the columns are {listed(names, 12)}"
    else:
        known = "the columns have no names, so write " + {None: "x1, x2, etc", 1: "x1"}.get(width, f"x1 to x{width}")
    raise ValueError(f"The feature map uses {label!r}, which is not a column; {known}.")


def _label(variable: str) -> str:
    return variable.strip("`")


def _column_reader(X: Any) -> tuple[int, Callable[[str], Floats]]:
    """How many rows X has, and a function from a variable to its column."""
    rows, names = as_rows(X), column_names(X)
    if is_sparse(rows) and rows.shape[1] <= rows.nnz:  # Column pointers would outgrow a very wide matrix.
        rows = rows.tocsc()

    def column(variable: str) -> Floats:
        at = position(variable, names, rows.shape[1])
        return dense(rows[:, at : at + 1])[:, 0].copy()

    return rows.shape[0], column
