"""The working for a support vector machine: the problem, its solution and the answer."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

from separatrix.exact.margin import Addition, SVMSolution, lowest_terms
from separatrix.exact.margin_problem import MarginProblem
from separatrix.exact.optimum import Optimum
from separatrix.views.worked.document import (
    Block,
    Document,
    Heading,
    Math,
    Ratio,
    Root,
    display,
    formula,
    joined,
    say,
    table,
)
from separatrix.views.worked.kernel_steps import both_points, kernel_steps
from separatrix.views.worked.margin_proofs import (
    image,
    is_linear,
    optimality_steps,
    overlap_steps,
    phi,
    place_of,
    point,
)
from separatrix.views.worked.notation import (
    combination,
    indexed,
    is_long,
    number,
    operand,
    polynomial,
    rows_named,
    value_of,
    vector,
    with_decimal,
)

# Sums and matrices over more rows than this are stated, not written out.
MAX_WRITTEN_ROWS = 8


def svm_document(solution: SVMSolution) -> Document:
    blocks = [*_statement(solution.problem), *_working(solution, ""), Heading("Answer"), *_answer(solution)]
    return Document(_title(solution.problem), tuple(blocks))


def addition_document(addition: Addition) -> Document:
    before, after = addition.before, addition.solution
    problem, new = after.problem, range(len(before.problem.points), len(after.problem.points))
    blocks = [*_statement(before.problem), *_working(before, ""), Heading("Adding points")]
    if addition.scores:
        scores, places = list(map(number, addition.scores)), list(map(place_of, addition.scores))
        blocks += [
            say("Put each new point into the solution above."),
            _points(problem, new, {formula("y·f(x)"): scores, "it lies": places}),
        ]
    else:
        blocks.append(_points(problem, new, {}))
    blocks.append(say(addition.reason.replace("y·f(x) ≥ 1", "$y·f(x) ≥ 1$").replace("y·f(x) < 1", "$y·f(x) < 1$")))
    if addition.effect not in ("none", "still_inseparable"):
        blocks += _working(after, ", with the new points")
    blocks += [Heading("Answer"), say("For the original points:"), *_answer(before)]
    if addition.effect in ("none", "still_inseparable"):
        blocks.append(say("The new points change nothing."))
    else:
        outcome = "move the boundary" if addition.changed else "leave the boundary where it is"
        lead = "With the new points:" if addition.effect == "inseparable" else f"The new points {outcome}:"
        blocks += [say(lead), *_answer(after)]
    return Document(_title(problem), tuple(blocks))


def _title(problem: MarginProblem) -> str:
    return f"{'Hard' if problem.C is None else 'Soft'}-margin support vector machine"


def _statement(problem: MarginProblem) -> Iterator[Block]:
    negative, positive = map(value_of, problem.classes)
    x, rows = both_points(problem.columns)[0], range(len(problem.points))
    yield Heading("The data")
    yield say(
        "Each row is a point $x = {}$. Class {} has $y = +1$ and class {} has $y = −1$.", vector(x), positive, negative
    )
    if not is_linear(problem):
        yield from kernel_steps(problem.kernel, problem.columns, problem.features)
    yield _points(problem, rows, {})
    yield Heading("The problem")
    at, at_i = phi(problem, "x"), phi(problem, "xᵢ")
    kernel = "xᵢ·xⱼ" if is_linear(problem) else "k(xᵢ, xⱼ)"
    yield say(f"A point is classified by the sign of $f(x) = w·{at} + b$. The margin is $1/‖w‖$, so to make it wide,")
    if problem.C is None:
        yield display(formula(f"minimise {{}} subject to yᵢ (w·{at_i} + b) ≥ 1.", Ratio("‖w‖²", "2")))
    else:
        primal = f"minimise {{}} + C Σᵢ ξᵢ subject to yᵢ (w·{at_i} + b) ≥ 1 − ξᵢ and ξᵢ ≥ 0,"
        yield display(formula(primal, Ratio("‖w‖²", "2")))
        yield say("where each unit of slack $ξᵢ$ costs $C = {}$.", number(problem.C))
    yield say(f"With a multiplier $αᵢ$ for each row, $w = Σᵢ αᵢ yᵢ {at_i}$, and the dual problem is to")
    box = "αᵢ ≥ 0" if problem.C is None else "0 ≤ αᵢ ≤ C"
    dual = f"maximise Σᵢ αᵢ − ½ Σᵢ Σⱼ αᵢ αⱼ yᵢ yⱼ {kernel} subject to Σᵢ αᵢ yᵢ = 0 and {box}."
    yield display(dual)
    if len(rows) <= MAX_WRITTEN_ROWS:
        yield say(f"The values of ${kernel}$ are:")
        gram: Iterator[list[Math]] = ([str(i + 1), *(number(problem.similarity(i, j)) for j in rows)] for i in rows)
        yield table(["row", *(str(j + 1) for j in rows)], gram)


def _points(problem: MarginProblem, rows: range, extra: Mapping[Math, Sequence[Math]]) -> Block:
    columns: dict[Math, list[Math]] = {
        "row": [str(i + 1) for i in rows],
        formula("x"): [point(problem, i) for i in rows],
    }
    if not is_linear(problem):
        columns[formula("φ(x)")] = [image(problem, i) for i in rows]
    columns[formula("y")] = [formula("+1" if problem.signs[i] > 0 else "−1") for i in rows]
    return table([*columns, *extra], zip(*columns.values(), *extra.values(), strict=True))


def _working(solution: SVMSolution, suffix: str) -> Iterator[Block]:
    if solution.overlap:
        yield Heading("Separability" + suffix)
        yield from overlap_steps(solution.overlap)
    if solution.optimum:
        yield Heading("The solution" + suffix)
        yield from _multipliers(solution.optimum)
        yield from _hyperplane(solution.optimum)
        yield Heading("The check" + suffix)
        yield from optimality_steps(solution.optimum)


def _multipliers(optimum: Optimum) -> Iterator[Block]:
    problem, support = optimum.problem, optimum.support
    capped = [i for i in support if optimum.alpha[i] == problem.C]
    free = [i for i in support if i not in capped]
    others = "; every other multiplier is 0" if len(support) < len(problem.points) else ""
    yield say(
        "Take {} as the support vectors{}. The check below proves this choice right.", rows_named(support), others
    )
    if capped:
        yield say("The multiplier is at its limit $C$ for {}.", rows_named(capped))
    if len(support) > MAX_WRITTEN_ROWS:
        yield say("The multipliers are listed in the check.")
        return
    alpha = {i: indexed("α", i + 1) for i in support}
    if free:
        below = "A support vector" if problem.C is None else "A support vector with $αᵢ < C$"
        yield say(below + " lies on the margin, where $f(xᵢ) = yᵢ$. With $Σᵢ αᵢ yᵢ = 0$, this gives")
        lines = []
        for i in free:
            terms = [(problem.signs[j] * problem.similarity(i, j), alpha[j]) for j in support]
            lines.append(
                formula("row {}:  {} = {}", str(i + 1), combination([*terms, (1, "b")]), number(problem.signs[i]))
            )
        yield display(*lines, formula("{} = 0", combination((problem.signs[j], alpha[j]) for j in support)))
        yield say("and so")
    yield display(joined(",  ", (formula("{} = {}", alpha[i], number(optimum.alpha[i])) for i in support)))


def _hyperplane(optimum: Optimum) -> Iterator[Block]:
    problem, w = optimum.problem, vector(map(number, optimum.w))
    sums: list[Math] = [f"w = Σᵢ αᵢ yᵢ {phi(problem, 'xᵢ')}", w]
    if len(optimum.support) <= MAX_WRITTEN_ROWS:
        sums.insert(1, combination((optimum.alpha[i] * problem.signs[i], image(problem, i)) for i in optimum.support))
    lines = [joined(" = ", sums)]
    low, high = optimum.b_interval
    if low == high:
        i = min(optimum.on_margin, key=lambda i: not optimum.alpha[i])
        rule = f"b = {indexed('y', i + 1)} − w·{phi(problem, '{}')} = {{}} − {{}} = {{}}"
        values = image(problem, i) if is_linear(problem) else point(problem, i), number(problem.signs[i])
        lines.append(formula(rule.replace("φ({})", "φ{}"), *values, operand(optimum.outputs[i]), number(optimum.b)))
        yield say("The weights follow from the multipliers, and $b$ from row {}, which is on the margin.", str(i + 1))
    else:
        lines.append(formula("b = {}", number(optimum.b)))
        yield say(
            "The weights follow from the multipliers. No row is held on the margin, so every $b$ with ${} ≤ b ≤ {}$ "
            "is optimal; take the midpoint.",
            number(low),
            number(high),
        )
    yield display(*lines)
    if optimum.margin is None:
        yield say("Since $w = 0$, the function $f$ is constant: no boundary lowers the cost.")
        return
    squares = joined(" + ", (number(part.square) for part in optimum.w if part.coefficient))
    steps = [squares] if 1 < len(squares.parts) < 2 * MAX_WRITTEN_ROWS else []
    yield say("The margin is the distance from the boundary $f(x) = 0$ to where $f(x) = 1$ or $f(x) = −1$.")
    yield display(
        joined(" = ", ["‖w‖²", *steps, number(optimum.w_squared)]),
        formula(
            "margin = {} = {} = {}",
            Ratio("1", "‖w‖"),
            Ratio("1", Root(number(optimum.w_squared))),
            with_decimal(optimum.margin),
        ),
    )


def _answer(solution: SVMSolution) -> Iterator[Block]:
    problem, optimum = solution.problem, solution.optimum
    space = "linearly separable" if is_linear(problem) else "separable in feature space"
    if optimum is None:
        yield say(
            f"The classes are not {space}, so there is no hard margin. "
            "A soft margin (a finite $C$) always has a solution, and another feature map may separate them."
        )
        return
    idle = [i for i in optimum.on_margin if not optimum.alpha[i]]
    touching = f" The margin also passes through {rows_named(idle)}." if idle else ""
    yield say(
        f"The classes are {'' if solution.separable else 'not '}{space}. "
        f"The support vectors are {rows_named(optimum.support)}.{touching}"
    )
    decision = polynomial(optimum.decision, both_points(problem.columns)[0])
    yield display(
        formula("w = {},  b = {}", vector(map(number, optimum.w)), number(optimum.b)), formula("f(x) = {}", decision)
    )
    if optimum.margin is not None:
        yield say(
            "The margin is ${}$ on each side, so the whole gap is ${}$ wide.",
            with_decimal(optimum.margin),
            with_decimal(optimum.margin * Fraction(2)),
        )
    if optimum.decision.is_constant:
        yield say("There is no boundary, as $f$ has the same value everywhere.")
        return
    if not is_linear(problem):
        terms = [(part, indexed("φ", j + 1)) for j, part in enumerate(optimum.w)]
        yield say("In feature space, whose coordinates are the entries of $φ(x)$, the boundary is the hyperplane")
        yield display(formula("{} = 0", combination([*terms, (optimum.b, None)])))
    yield say("The boundary is" if is_linear(problem) else "In the original space it is")
    yield display(boundary_formula(optimum))


def boundary_formula(optimum: Optimum) -> Math:
    """f(x) = 0 in the original columns, in lowest terms unless those are too long. f must not be constant."""
    left, right = lowest_terms(optimum.decision)
    x = both_points(optimum.problem.columns)[0]
    if any(is_long(coefficient) for _, coefficient in left.terms) or is_long(right):
        return formula("{} = 0", polynomial(optimum.decision, x))
    return formula("{} = {}", polynomial(left, x), number(right))
