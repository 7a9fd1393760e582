"""From a feature map to its kernel, and back."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from separatrix._wording import counted
from separatrix.exact.factoring import Factored
from separatrix.exact.kernel_trick import KernelSolution
from separatrix.kernels.algebra import Product, Scaled, Sum
from separatrix.kernels.base import Kernel
from separatrix.kernels.feature_map import FeatureMap
from separatrix.kernels.features import Feature, as_written
from separatrix.kernels.standard import Linear, Polynomial
from separatrix.kernels.symbolic import Poly, Surd
from separatrix.views.worked.document import (
    Block,
    Brackets,
    Document,
    Heading,
    Math,
    Name,
    Power,
    display,
    formula,
    joined,
    say,
)
from separatrix.views.worked.notation import SignedTerm, combination, number, polynomial, product, vector


def kernel_document(solution: KernelSolution) -> Document:
    kernel, features, (x, z) = solution.kernel, solution.features, both_points(solution.columns)
    if isinstance(kernel, FeatureMap) and not isinstance(kernel, Factored):
        return Document("The kernel of a feature map", tuple(_to_kernel(features, x, z)))
    return Document("The feature map of a kernel", tuple(_to_features(kernel, features, x, z)))


def _to_kernel(features: Sequence[Feature], x: Sequence[Math], z: Sequence[Math]) -> Iterator[Block]:
    pairs = (formula("{}·{}", Brackets(_feature(f, x)), Brackets(_feature(f, z))) for f in features)
    yield Heading("The feature map")
    yield say("Apply the map to two points {} and {}:", formula("x = {}", vector(x)), formula("z = {}", vector(z)))
    yield _both_images(features, x, z)
    yield Heading("The kernel")
    yield say("The kernel is the dot product of the two images: multiply matching features, and add.")
    yield display(formula("k(x, z) = φ(x)·φ(z) = {}", joined(" + ", pairs)))
    yield say(
        "It is a valid kernel: a dot product is symmetric, and for any points and numbers $cᵢ$, "
        "$Σᵢ Σⱼ cᵢ cⱼ k(xᵢ, xⱼ) = ‖Σᵢ cᵢ φ(xᵢ)‖² ≥ 0$."
    )
    yield Heading("Answer")
    yield display(formula("k(x, z) = {}", _multiplied_out(features, x, z)))


def _to_features(kernel: Kernel, features: Sequence[Feature], x: Sequence[Math], z: Sequence[Math]) -> Iterator[Block]:
    dot = joined(" + ", (formula("{}·{}", a, b) for a, b in zip(x, z, strict=True)))
    closed = (form for inner in ("x·z", dot) if (form := _closed_form(kernel, inner)))
    first, *rest = *closed, _multiplied_out(features, x, z)
    are_products = all(len(feature.poly.terms) == 1 for feature in features)
    points = formula("x = {}", vector(x)), formula("z = {}", vector(z))
    yield Heading("The kernel")
    yield say("Take two points {} and {}, and " + ("multiply out." if are_products else "complete squares."), *points)
    yield display(formula("k(x, z) = {}", first), *(formula("= {}", form) for form in rest))
    factor = "product of" if are_products else "polynomial in the"
    yield say(
        f"Each term is a coefficient, times a {factor} coordinates of $x$, times the same for $z$. "
        "Giving each side the square root of the coefficient turns the sum into a dot product."
    )
    yield Heading("Answer")
    yield _both_images(features, x, z)
    yield say(
        "Then $k(x, z) = φ(x)·φ(z)$, so it is a valid kernel. It works in a space of {} without computing a "
        "coordinate there.",
        counted(len(features), "dimension"),
    )


def _both_images(features: Sequence[Feature], x: Sequence[Math], z: Sequence[Math]) -> Block:
    return display(formula("φ(x) = {}", feature_vector(features, x)), formula("φ(z) = {}", feature_vector(features, z)))


def kernel_steps(kernel: Kernel, columns: Sequence[str], features: Sequence[Feature]) -> Iterator[Block]:
    x, z = both_points(columns)
    closed = _closed_form(kernel, "x·z")
    yield say("The boundary is a hyperplane among the images $φ(x)$, and the kernel is their dot product.")
    yield display(
        formula("φ(x) = {}", feature_vector(features, x)),
        formula("k(x, z) = φ(x)·φ(z) = {}", closed or _multiplied_out(features, x, z)),
    )
    if not closed and z[0] != Name("z" + columns[0][1:]):
        yield say("A prime marks a coordinate of $z$.")


def both_points(columns: Sequence[str]) -> tuple[list[Math], list[Math]]:
    """The coordinates of x and of z."""
    if all(name[:1] == "x" and name[1:].isdecimal() for name in columns):
        return [Name(name) for name in columns], [Name("z" + name[1:]) for name in columns]
    # Bare, a name such as "a + b" would read as two terms.
    x: list[Math] = [Name(name) if name.isidentifier() else Brackets(Name(name)) for name in columns]
    return x, [formula("{}′", name) for name in x]


def feature_vector(features: Sequence[Feature], names: Sequence[Math]) -> Math:
    return vector(_feature(feature, names) for feature in features)


def _feature(feature: Feature, names: Sequence[Math]) -> Math:
    return polynomial(feature.poly, names, Surd.root(feature.weight))


def _multiplied_out(features: Sequence[Feature], x: Sequence[Math], z: Sequence[Math]) -> Math:
    def term(weight: Fraction, poly: Poly) -> SignedTerm:
        if len(poly.terms) != 1:
            return weight * bool(poly.terms), joined("·", (Brackets(polynomial(poly, side)) for side in (x, z)))
        monomial, coefficient = poly.terms[0]
        sides = [side for names in (x, z) if (side := product(monomial, names))]
        return weight * coefficient**2, joined("·", sides) if sides else None

    return combination(term(*feature) for feature in features)


def _closed_form(kernel: Kernel, dot: Math) -> Math | None:
    """The kernel as a formula of the dot product, if it is one."""
    match kernel:
        case Linear():
            return dot
        case Polynomial(degree=0):
            return "1"
        case Scaled(kernel=Polynomial(degree=0)):
            return number(as_written(kernel.factor))
        case Polynomial():
            gamma = as_written(kernel.gamma)
            inner = combination([(gamma, dot if gamma == 1 else Brackets(dot)), (as_written(kernel.coef0), None)])
            return inner if kernel.degree == 1 else Power(Brackets(inner), int(kernel.degree))
        case Scaled() if part := _closed_form(kernel.kernel, dot):
            return formula("{}·{}", number(as_written(kernel.factor)), _enclosed(part))
        case Sum() | Product() if (left := _closed_form(kernel.left, dot)) and (
            right := _closed_form(kernel.right, dot)
        ):
            return (
                joined(" + ", [left, right]) if isinstance(kernel, Sum) else joined("·", map(_enclosed, [left, right]))
            )
    return None


def _enclosed(math: Math) -> Math:
    return math if isinstance(math, Power) else Brackets(math)
