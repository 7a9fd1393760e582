"""A kernel and its feature map side by side, starting from either."""

import operator
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce

from separatrix._wording import quoted
from separatrix.exact.factoring import NoFeatureMapError, NotAKernelError, factored
from separatrix.exact.kernel_formula import DOT, FIRST_COORDINATE, MAX_WIDTH, KernelFormula, read_formula
from separatrix.exact.notebook import Displayed
from separatrix.kernels.base import Kernel, validate
from separatrix.kernels.expansion import real_features_of, variable_names
from separatrix.kernels.feature_map import FeatureMap, mentioned_columns
from separatrix.kernels.features import Feature, as_written
from separatrix.kernels.standard import RBF, Laplacian, Linear, Polynomial, Sigmoid
from separatrix.kernels.symbolic import Atom
from separatrix.kernels.syntax import Node

_X, _Z = Atom(column=FIRST_COORDINATE), Atom(column=FIRST_COORDINATE + 1)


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


def formula_without_features(kernel: Kernel, width: int) -> str | None:
    """The formula of a standard kernel that has no finite feature map; None for any other."""
    validate(kernel)
    numbers = {
        name: f"({as_written(n)})" if as_written(n).denominator > 1 else n
        for name, n in kernel.get_params(deep=False).items()
        if isinstance(n, int | float | Fraction)
    }
    match kernel:
        case RBF():
            return "exp(-{gamma} ||x - z||^2)".format(**numbers)
        case Laplacian() if width <= MAX_WIDTH:
            return f"exp(-{numbers['gamma']} ({' + '.join(f'|x{j} - z{j}|' for j in range(1, width + 1))}))"
        case Sigmoid():
            return "tanh({gamma} x.z + {coef0})".format(**numbers)
        case Polynomial() if kernel.coef0 < 0:
            return "({gamma} x.z + {coef0})^{degree}".format(**numbers)
    return None


def read_kernel(text: str) -> Kernel:
    """A polynomial in the dot product or in the coordinates x1, z1, ..., or an RBF kernel, as a textbook writes it.

    >>> read_kernel("(1 + x.z)^2"), read_kernel("exp(-||x - z||^2 / 2)")
    (Polynomial(degree=2, gamma=Fraction(1, 1), coef0=Fraction(1, 1)), RBF(gamma=Fraction(1, 2)))
    """
    formula = read_formula(text)
    has_coordinates = any(name[1:] for name in formula.tree.variables())
    if not has_coordinates and (gamma := _gamma_of(formula)):
        return RBF(gamma)
    if has_coordinates and not any(atom.function for monomial, _ in formula.poly.terms for atom, _ in monomial):
        return factored(formula)

    def coefficients(tree: Node) -> dict[int, Fraction]:
        """By the power of the dot product, which x*z may also spell. Empty if it is no polynomial in that."""
        found = {}
        for monomial, coefficient in KernelFormula(text, tree).poly.terms:
            power = monomial[0][1] if monomial else 0
            if has_coordinates or monomial not in ((), ((Atom(column=DOT), power),), ((_X, power), (_Z, power))):
                return {}
            found[power] = coefficient
        return found

    tree, powers = formula.tree, coefficients(formula.tree)
    if not any(powers):
        raise NoFeatureMapError(
            f"The kernel {quoted(text)} has no exact form that solve svm can use; give linear, poly, rbf, or a "
            'polynomial such as "(1 + x.z)^2".'
        )
    if min(powers.values()) < 0:
        raise NotAKernelError(f"Multiplied out, {quoted(text)} has a negative coefficient, so it is not a kernel.")
    if tree.kind == "power" and max(base := coefficients(tree.parts[0]), default=0) == 1 and base[1] > 0:
        return Polynomial(tree.value, base[1], base.get(0, 0))
    terms: list[Kernel] = []
    for power, coefficient in sorted(powers.items(), reverse=True):
        term = Linear() if power == 1 else Polynomial(power, coef0=0)
        terms.append(term if coefficient == 1 else term * coefficient)
    return reduce(operator.add, terms)


def _gamma_of(formula: KernelFormula) -> Fraction | None:
    """gamma, if the formula is exp(-gamma·‖x - z‖²) with gamma > 0."""
    match formula.poly.terms:
        case ((((Atom("exp", _, exponent), 1),), 1),) if exponent and exponent.terms:
            distance = read_formula("||x - z||^2" if formula.width is None else "(x - z)^2").poly
            gamma = -exponent.terms[0][1] / distance.terms[0][1]
            return gamma if gamma > 0 and exponent == distance * -gamma else None
    return None
