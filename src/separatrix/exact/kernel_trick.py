"""A kernel and its feature map side by side, starting from either."""

import operator
import re
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce

from separatrix._wording import quoted
from separatrix.exact.factoring import COORDINATE, factored
from separatrix.exact.notebook import Displayed
from separatrix.kernels.base import Kernel
from separatrix.kernels.expansion import real_features_of, variable_names
from separatrix.kernels.feature_map import FeatureMap, mentioned_columns
from separatrix.kernels.features import Feature, expand
from separatrix.kernels.standard import Linear, Polynomial
from separatrix.kernels.syntax import Node, parse

_DOT_PRODUCT = re.compile(r"<x, ?[yz]>|(?<![A-Za-z_])x ?(?:[.·⋅*]|'|\^?T|ᵀ) ?[yz]\b")


@dataclass(frozen=True, repr=False)
class KernelSolution(Displayed):
    kernel: Kernel
    columns: tuple[str, ...]
    features: tuple[Feature, ...]


def written_out(kernel: Kernel, width: int) -> KernelSolution:
    """A feature map brings its own columns; any other kernel is written out on ``width`` of them."""
    columns = mentioned_columns(kernel) if isinstance(kernel, FeatureMap) else None
    features = real_features_of(kernel, max(len(columns), 1) if columns is not None else width, columns)
    return KernelSolution(kernel, variable_names(width, columns), tuple(features))


def read_kernel(text: str) -> Kernel:
    """A polynomial in the dot product, or in the coordinates x1, z1, ..., as a textbook writes it.

    >>> read_kernel("(1 + x.z)^2")
    Polynomial(degree=2, gamma=Fraction(1, 1), coef0=Fraction(1, 1))
    """
    advice = f'The kernel {quoted(text)} has no exact form; use linear, poly, or a polynomial such as "(1 + x.z)^2".'
    # The name keeps the usual spelling's length, so that the parser's messages point at the right character.
    try:
        trees = parse(_DOT_PRODUCT.sub("x_z", text))
    except ValueError as error:
        raise ValueError(str(error).replace("x_z", "x.z")) from None
    variables = set(trees[0].variables()) if len(trees) == 1 else set()
    if variables and all(map(COORDINATE.fullmatch, variables)):
        return factored(trees[0], text)
    if variables != {"x_z"}:
        raise ValueError(advice)

    def coefficients(tree: Node) -> dict[int, Fraction]:
        terms = expand(tree, lambda _: 0).unweighted().terms
        if not terms or any(atom.function for monomial, _ in terms for atom, _ in monomial):
            raise ValueError(advice)
        return {sum(power for _, power in monomial): coefficient for monomial, coefficient in terms}

    powers = coefficients(trees[0])
    if min(powers.values()) < 0:
        raise ValueError(f"Multiplied out, {quoted(text)} has a negative coefficient, so it is not a kernel.")
    if trees[0].kind == "power" and max(base := coefficients(trees[0].parts[0])) == 1 and base[1] > 0:
        return Polynomial(trees[0].value, base[1], base.get(0, 0))
    terms: list[Kernel] = []
    for power, coefficient in sorted(powers.items(), reverse=True):
        term = Linear() if power == 1 else Polynomial(power, coef0=0)
        terms.append(term if coefficient == 1 else term * coefficient)
    return reduce(operator.add, terms)
