"""The notation of a worked SVM, and its two proofs: that an optimum is one, and that classes cannot be separated."""

from collections.abc import Iterator
from fractions import Fraction

from separatrix.exact.decimal_optimum import CHECKED_PLACES
from separatrix.exact.margin import lowest_terms
from separatrix.exact.margin_problem import MarginProblem
from separatrix.exact.optimum import Optimum, Overlap
from separatrix.kernels.standard import Linear
from separatrix.views.worked.document import (
    Block,
    Formula,
    Math,
    Power,
    Ratio,
    Sentence,
    display,
    formula,
    joined,
    say,
    table,
)
from separatrix.views.worked.kernel_steps import both_points
from separatrix.views.worked.notation import (
    Exact,
    Real,
    approximate,
    combination,
    datum,
    indexed,
    is_long,
    number,
    polynomial,
    rows_named,
    vector,
)

# Sums and matrices over more rows than this are stated, not written out.
MAX_WRITTEN_ROWS = 8


def is_linear(problem: MarginProblem) -> bool:
    return isinstance(problem.kernel, Linear)


def shown(problem: MarginProblem, value: Exact) -> Real:
    """A number that comes from the kernel's values, which is a decimal if they are."""
    return value if problem.is_exact else approximate(value)


def about(problem: MarginProblem) -> str:
    """What a sentence puts before such a number."""
    return "" if problem.is_exact else "about "


def phi(problem: MarginProblem, x: str) -> str:
    return x if is_linear(problem) else f"φ({x})"


def point(problem: MarginProblem, i: int) -> Formula:
    return vector(map(datum, problem.points[i]))


def image(problem: MarginProblem, i: int) -> Formula:
    return vector(map(datum, problem.with_roots(problem.images[i])))


def boundary_formula(optimum: Optimum) -> Math:
    """f(x) = 0 in the original columns, in lowest terms unless those are too long. f must not be constant."""
    left, right = lowest_terms(optimum.decision)
    x = both_points(optimum.problem.columns)[0]
    if any(is_long(coefficient) for _, coefficient in left.terms) or is_long(right):
        return formula("{} = 0", polynomial(optimum.decision, x))
    return formula("{} = {}", polynomial(left, x), number(right))


def place_of(score: Fraction) -> str:
    """Where a row lies, given its y·f(x)."""
    if score >= 1:
        return "on the margin" if score == 1 else "beyond the margin"
    if score > 0:
        return "inside the margin"
    return "on the wrong side" if score else "on the boundary"


def overlap_steps(overlap: Overlap) -> Iterator[Block]:
    problem, sides = overlap.problem, {sign: overlap.rows(sign) for sign in (1, -1)}
    if len(sides[1]) == len(sides[-1]) == 1:
        i, j = sorted(sides[1] + sides[-1])
        if problem.points[i] == problem.points[j]:
            clash = say(
                "The classes cannot be separated: {} are the same point {}", rows_named([i, j]), point(problem, i)
            )
        else:
            values = rows_named([i, j]), point(problem, i), point(problem, j), image(problem, i)
            clash = say("The classes cannot be separated: {}, which are {} and {}, have the same image {}", *values)
        yield Sentence((*clash.parts, " and different labels."))
        return
    kind = "points" if is_linear(problem) else "images"
    yield say(
        f"The classes cannot be separated, because a weighted mean of the positive {kind} equals one of the negative:"
    )
    lines = []
    for sign, rows in sides.items():
        steps = [combination((overlap.weights[i], image(problem, i)) for i in rows)] if len(rows) > 1 else []
        mean = joined(" = ", [*steps, vector(map(datum, overlap.mean(sign)))])
        lines.append(formula(f"{'positive' if sign > 0 else 'negative'} {rows_named(rows)}:  {{}}", mean))
    yield display(*lines)
    for sign, (lone, *more) in sides.items():
        if not more:
            between = (
                "is the midpoint of"
                if {overlap.weights[i] for i in sides[-sign]} == {Fraction(1, 2)}
                else "lies between"
            )
            place = "That is," if is_linear(problem) else "That is, in feature space"
            yield say(f"{place} row {{}} {between} {{}} of the other class.", str(lone + 1), rows_named(sides[-sign]))
    yield say(
        "Each class's weights are positive and sum to 1, so the value of $f$ at that common point is a weighted "
        "mean of its values on either class. If $f$ separated the classes, it would be both above and below 0 there."
    )


def optimality_steps(optimum: Optimum) -> Iterator[Block]:
    problem, soft = optimum.problem, optimum.problem.C is not None

    def written(value: Fraction) -> Math:
        return number(shown(problem, value))

    columns: dict[Math, list[Math]] = {
        "row": [str(i + 1) for i in range(len(problem.points))],
        formula("y·f(x)"): list(map(written, optimum.scores)),
        formula("α"): list(map(written, optimum.alpha)),
        **({formula("ξ"): list(map(written, optimum.slacks))} if soft else {}),
        "role": [_role(alpha, score) for alpha, score in zip(optimum.alpha, optimum.scores, strict=True)],
    }
    yield table(columns, zip(*columns.values(), strict=True))
    proof = "The problem is convex, so the Karush-Kuhn-Tucker conditions prove the optimum. Each was tested "
    if problem.is_exact:
        yield say(proof + "exactly.")
    else:
        yield say(proof + "on the unrounded decimals, to within ${}$.", Power("10", -CHECKED_PLACES))
    half = Ratio("‖w‖²", "2")
    statements = {
        "balanced": say("$Σᵢ αᵢ yᵢ = 0$"),
        "bounded": say("every $0 ≤ αᵢ ≤ C$" if soft else "every $αᵢ ≥ 0$"),
        "feasible": say("$αᵢ = C$ wherever $yᵢ f(xᵢ) < 1$" if soft else "every $yᵢ f(xᵢ) ≥ 1$"),
        "complementary": say("$αᵢ = 0$ wherever $yᵢ f(xᵢ) > 1$"),
        "no_gap": say("the two objectives are equal"),
    }
    yield table(
        ["condition", "holds"],
        ([statements[key], "yes" if holds else "no"] for key, holds in optimum.conditions.items()),
    )
    yield display(
        formula(f"primal:  {{}}{' + C Σᵢ ξᵢ' if soft else ''} = {{}}", half, written(optimum.primal)),
        formula("dual:  Σᵢ αᵢ − {} = {}", half, written(optimum.dual)),
    )
    other = optimum.other_alpha
    if other is None:
        yield say("These multipliers are the only optimal ones.")
        return
    changed = [i for i, alpha in enumerate(optimum.alpha) if other[i] != alpha]
    values = joined(",  ", (formula("{} = {}", indexed("α", i + 1), written(other[i])) for i in changed))
    yield say(
        "The multipliers are not unique, as {} all lie on the margin, which is more than are needed to fix it. "
        "The same $w$ and $b$ result from these, with any others unchanged, and from every mixture of the two sets:",
        rows_named(optimum.on_margin),
    )
    yield display(values)


def _role(alpha: Fraction, score: Fraction) -> str:
    return "support vector, " * bool(alpha) + ("misclassified" if score < 0 else place_of(score))
