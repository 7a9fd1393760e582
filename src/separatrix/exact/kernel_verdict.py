"""Is this a kernel? A proof, a counter-example, or the admission that neither was found."""

from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from separatrix._wording import quoted
from separatrix.exact.closure import Prover, Step
from separatrix.exact.counter_example import CounterExample, Search
from separatrix.exact.domain import Domain, read_domain
from separatrix.exact.factoring import NotAKernelError
from separatrix.exact.kernel_formula import MAX_WIDTH, KernelFormula, read_formula
from separatrix.exact.kernel_trick import read_kernel
from separatrix.exact.notebook import Displayed
from separatrix.exact.space import Point

# Questions often leave these unsaid: min(x, z) is meant for x, z >= 0, and 1/(1 - x·z) for points between -1 and 1.
USUAL_DOMAINS = ("nonnegative", "(-1, 1)", "[0, 1]")


@dataclass(frozen=True, repr=False)
class KernelVerdict(Displayed):
    """The result of ``exact.kernel``."""

    formula: KernelFormula
    region: Domain
    width: int  # Of the points that were tried.
    proof: Step | None = None
    counter_example: CounterExample | None = None
    disproof: str | None = None  # Why a polynomial is no kernel, where no points were found to show it.
    tried: int = 0
    undefined: tuple[Point, Point] | None = None
    restricted: "KernelVerdict | None" = None  # A smaller domain on which it is proven, if no domain was asked for.

    @property
    def valid(self) -> bool | None:
        """True if it is proven to be a kernel, False if proven not to be, and None if neither proof was found."""
        return True if self.proof else False if self.counter_example or self.disproof else None

    @property
    def domain(self) -> str:
        """The interval of each coordinate."""
        return str(self.region)

    @property
    def points(self) -> tuple[Point, ...] | None:
        """The counter-example's."""
        return self.counter_example.points if self.counter_example else None

    @property
    def coefficients(self) -> tuple[int, ...] | None:
        """c with c'Kc < 0 on ``points``; None if they show instead that k(x, z) is not k(z, x)."""
        return self.counter_example.coefficients if self.counter_example else None

    @property
    def value(self) -> Fraction | float | None:
        """c'Kc, or else k(x, z) - k(z, x)."""
        value = self.counter_example.value if self.counter_example else None
        return value if value is None or isinstance(value, Fraction) else float(value)


def kernel(formula: str, *, domain: Any = None, columns: int = 2) -> KernelVerdict:
    """Whether a formula in two points x and z is a kernel: symmetric, with Σ c_i·c_j·k(x_i, x_j) >= 0 on any points.

    ``domain`` is where each coordinate lies: "real", "positive", "nonnegative", or an interval such as "[0, 1]". By
    default it is the real numbers, and a usual smaller one is named if the formula is a kernel only there. ``columns``
    is the length of the points that are tried in a formula of x.z and ||x - z||. Print the result to see the argument.

    >>> kernel("exp(x + z)").valid, kernel("min(x, z)", domain="positive").valid
    (True, True)
    >>> verdict = kernel("x + z")  # At the points 0 and 1 the matrix is [[0, 1], [1, 2]].
    >>> verdict.valid, verdict.coefficients, verdict.value
    (False, (2, -1), Fraction(-2, 1))
    """
    read = read_formula(formula)
    if not isinstance(columns, int) or not 1 <= columns <= MAX_WIDTH:
        raise ValueError(f"Points of {quoted(columns)} columns cannot be tried; use 1 to {MAX_WIDTH}.")
    if columns == 1:
        read = replace(read, length=1)
    verdict = _judged(read, Domain() if domain is None else read_domain(domain), read.width or columns)
    if domain is not None or verdict.valid:
        return verdict
    for region in map(read_domain, USUAL_DOMAINS):
        if Prover(region).kernel(read.poly) and Search(read.on(verdict.width), verdict.width, region).has_values():
            narrower = _judged(read, region, verdict.width)
            if narrower.undefined and region.has_low:
                narrower = _judged(read, region._replace(has_low=False), verdict.width)
            return replace(verdict, restricted=narrower)
    return verdict


def _judged(formula: KernelFormula, region: Domain, width: int) -> KernelVerdict:
    proof, search = Prover(region).kernel(formula.poly), Search(formula.on(width), width, region)
    if not search.has_values():
        raise ValueError(
            f"{quoted(formula.text)} gives k(x, x) no value at any point that was tried; check it, or its domain."
        )
    verdict = KernelVerdict(formula, region, width, proof, undefined=search.undefined_pair())
    if proof:
        return verdict
    # Points with no negative coordinate come first, as they also answer a question that only allows those.
    found = replace(search, domain=read_domain("nonnegative")).counter_example()[0] if region == Domain() else None
    found, tried = (found, 0) if found else search.counter_example()
    return replace(verdict, counter_example=found, tried=tried, disproof=None if found else _disproof(formula.text))


def _disproof(text: str) -> str | None:
    with suppress(ValueError):
        try:
            read_kernel(text)
        except NotAKernelError as error:
            return str(error)
    return None
