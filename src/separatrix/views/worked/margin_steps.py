"""The working for a support vector machine: the problem, its solution and the answer."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

from separatrix.exact.margin import Addition, SVMSolution
from separatrix.exact.margin_problem import DecimalProblem, MarginProblem
from separatrix.exact.optimum import Optimum
from separatrix.views.worked.document import (
    Block,
    Document,
    Formula,
    Heading,
    Math,
    Ratio,
    Root,
    Sentence,
    display,
    formula,
    joined,
    say,
    table,
)
from separatrix.views.worked.held_out_steps import held_out_answers, held_out_steps
from separatrix.views.worked.kernel_steps import both_points, kernel_steps
from separatrix.views.worked.margin_proofs import (
    MAX_WRITTEN_ROWS,
    about,
    boundary_formula,
    image,
    is_linear,
    optimality_steps,
    overlap_steps,
    phi,
    place_of,
    point,
    shown,
)
from separatrix.views.worked.notation import (
    SHOWN_DIGITS,
    combination,
    datum,
    indexed,
    number,
    operand,
    polynomial,
    rows_named,
    value_of,
    vector,
    with_decimal,
)


def svm_document(solution: SVMSolution) -> Document:
    blocks = [*_statement(solution.problem), *_working(solution, ""), *held_out_steps(solution, ""), Heading("Answer")]
    return Document(_title(solution.problem), (*blocks, *_answer(solution), *held_out_answers(solution)))


def addition_document(addition: Addition) -> Document:
    before, after = addition.before, addition.solution
    problem, new = after.problem, range(len(before.problem.points), len(after.problem.points))
    blocks = [*_statement(before.problem), *_working(before, ""), *held_out_steps(before, ""), Heading("Adding points")]
    if addition.scores:
        scores: list[Math] = [number(shown(problem, score)) for score in addition.scores]
        places = list(map(place_of, addition.scores))
        blocks += [
            say("Put each new point into the solution above."),
            _points(problem, new, {formula("y·f(x)"): scores, "it lies": places}),
        ]
    else:
        blocks.append(_points(problem, new, {}))
    blocks.append(say(addition.reason.replace("y·f(x) ≥ 1", "$y·f(x) ≥ 1$").replace("y·f(x) < 1", "$y·f(x) < 1$")))
    if addition.effect not in ("none", "still_inseparable"):
        blocks += _working(after, ", with the new points")
    blocks += held_out_steps(after, ", with the new points")
    blocks += [Heading("Answer"), say("For the original points:"), *_answer(before), *held_out_answers(before)]
    if addition.effect == "still_inseparable" and problem.clash != before.problem.clash:
        blocks += [say("With the new points:"), *_answer(after)]
    elif addition.effect in ("none", "still_inseparable"):
        blocks.append(
            say("The new points do not change the solution." if any(after.asked) else "The new points change nothing.")
        )
    else:
        outcome = "move the boundary" if addition.changed else "leave the boundary where it is"
        lead = "With the new points:" if addition.effect == "inseparable" else f"The new points {outcome}:"
        blocks += [say(lead), *_answer(after)]
    return Document(_title(problem), (*blocks, *(held_out_answers(after) if after.optimum or before.optimum else ())))


def _title(problem: MarginProblem) -> str:
    return f"{'Hard' if problem.C is None else 'Soft'}-margin support vector machine" + (
        "" if problem.is_exact else ", in decimals"
    )


def _statement(problem: MarginProblem) -> Iterator[Block]:
    negative, positive = map(value_of, problem.classes)
    x, rows = both_points(problem.columns)[0], range(len(problem.points))
    yield Heading("The data")
    yield say(
        "Each row is a point $x = {}$. Class {} has $y = +1$ and class {} has $y = −1$.", vector(x), positive, negative
    )
    if isinstance(problem, DecimalProblem):
        yield from _decimal_kernel(problem)
    elif not is_linear(problem):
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
        if isinstance(problem, DecimalProblem):
            yield say(f"The {'squared ' * problem.is_squared}distances between the rows are:")
            yield _matrix([[datum(problem.distance(a, b)) for b in problem.points] for a in problem.points])
        yield say(f"The values of ${kernel}$ are:")
        yield _matrix([[number(shown(problem, problem.similarity(i, j))) for j in rows] for i in rows])


def _matrix(cells: Sequence[Sequence[Math]]) -> Block:
    numbers = [str(i + 1) for i in range(len(cells))]
    return table(["row", *numbers], ([name, *row] for name, row in zip(numbers, cells, strict=True)))


def _decimal_kernel(problem: DecimalProblem) -> Iterator[Block]:
    yield say("The boundary is a hyperplane among the images $φ(x)$, and the kernel is their dot product.")
    distance = "‖x − z‖²" if problem.is_squared else "Σⱼ |xⱼ − zⱼ|"
    yield display(formula(f"k(x, z) = φ(x)·φ(z) = exp(−γ {distance}),  γ = {{}}", number(problem.gamma)))
    yield say(
        "The images have infinitely many coordinates, so the working uses only the kernel's values. Those are not "
        f"fractions: every decimal computed from them is rounded to {SHOWN_DIGITS} significant digits when it is shown."
    )


def _points(problem: MarginProblem, rows: range, extra: Mapping[Math, Sequence[Math]]) -> Block:
    columns: dict[Math, list[Math]] = {
        "row": [str(i + 1) for i in rows],
        formula("x"): [point(problem, i) for i in rows],
    }
    if problem.is_exact and not is_linear(problem):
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
            terms = [(shown(problem, problem.signs[j] * problem.similarity(i, j)), alpha[j]) for j in support]
            lines.append(
                formula("row {}:  {} = {}", str(i + 1), combination([*terms, (1, "b")]), number(problem.signs[i]))
            )
        yield display(*lines, formula("{} = 0", combination((problem.signs[j], alpha[j]) for j in support)))
        yield say("and so")
    yield display(
        joined(",  ", (formula("{} = {}", alpha[i], number(shown(problem, optimum.alpha[i]))) for i in support))
    )


def _hyperplane(optimum: Optimum) -> Iterator[Block]:
    problem, (low, high) = optimum.problem, optimum.b_interval
    lines = [_weights(optimum)] if problem.is_exact else []
    b = number(shown(problem, optimum.b))
    lead = "The weights follow from the multipliers" if problem.is_exact else "The multipliers stand for $w$"
    if low == high:
        i = min(optimum.on_margin, key=lambda i: not optimum.alpha[i])
        if not problem.is_exact:
            output = formula(f"Σⱼ αⱼ yⱼ k(xⱼ, {indexed('x', i + 1)})")
        else:
            output = formula("w·{}", image(problem, i)) if is_linear(problem) else formula("w·φ{}", point(problem, i))
        values = output, number(problem.signs[i]), operand(shown(problem, optimum.outputs[i])), b
        lines.append(formula(f"b = {indexed('y', i + 1)} − {{}} = {{}} − {{}} = {{}}", *values))
        yield say(lead + ", and $b$ follows from row {}, which is on the margin.", str(i + 1))
    else:
        lines.append(formula("b = {}", b))
        yield say(
            lead + ". No row is held on the margin, so every $b$ with ${} ≤ b ≤ {}$ is optimal; take the midpoint.",
            number(shown(problem, low)),
            number(shown(problem, high)),
        )
    yield display(*lines)
    if optimum.margin is None:
        yield say("Since $w = 0$, the function $f$ is constant: no boundary lowers the cost.")
        return
    squares = joined(" + ", (number(part.square) for part in optimum.w if part.coefficient))
    steps: list[Math] = [squares] if 1 < len(squares.parts) < 2 * MAX_WRITTEN_ROWS else []
    w_squared = number(shown(problem, optimum.w_squared))
    yield say("The margin is the distance from the boundary $f(x) = 0$ to where $f(x) = 1$ or $f(x) = −1$.")
    yield display(
        joined(" = ", ["‖w‖²", *(steps if problem.is_exact else ["Σᵢ Σⱼ αᵢ αⱼ yᵢ yⱼ k(xᵢ, xⱼ)"]), w_squared]),
        formula(
            "margin = {} = {} = {}",
            Ratio("1", "‖w‖"),
            Ratio("1", Root(w_squared)),
            with_decimal(shown(problem, optimum.margin)),
        ),
    )


def _weights(optimum: Optimum) -> Math:
    problem = optimum.problem
    sums: list[Math] = [f"w = Σᵢ αᵢ yᵢ {phi(problem, 'xᵢ')}", vector(map(number, optimum.w))]
    if len(optimum.support) <= MAX_WRITTEN_ROWS:
        sums.insert(1, combination((optimum.beta[i], image(problem, i)) for i in optimum.support))
    return joined(" = ", sums)


def _answer(solution: SVMSolution) -> Iterator[Block]:
    problem, optimum = solution.problem, solution.optimum
    space = "linearly separable" if is_linear(problem) else "separable in feature space"
    hopeless = ""
    if problem.clash:
        hopeless = f" No feature map can separate them, as {rows_named(problem.clash)} are one point with both labels."
    if optimum is None:
        yield say(
            f"The classes are not {space}, so there is no hard margin.{hopeless} A soft margin (a finite $C$) always "
            f"has a solution{'' if hopeless else ', and another feature map may separate them'}."
        )
        return
    idle = [i for i in optimum.on_margin if not optimum.alpha[i]]
    touching = f" The margin also passes through {rows_named(idle)}." if idle else ""
    yield Sentence((f"The classes are {'' if solution.separable else 'not '}{space}", *_errors(solution), hopeless))
    yield say(f"The support vectors are {rows_named(optimum.support)}.{touching}")
    yield from _function(optimum) if problem.is_exact else _decimal_function(optimum)
    if optimum.margin is not None:
        yield say(
            f"The margin is {about(problem)}${{}}$ on each side, so the whole gap is {about(problem)}${{}}$ wide.",
            with_decimal(shown(problem, optimum.margin)),
            with_decimal(shown(problem, optimum.margin * Fraction(2))),
        )
    if optimum.decision.is_constant:
        yield say("There is no boundary, as $f$ has the same value everywhere.")
    elif problem.is_exact:
        yield from _boundary(optimum)
    else:
        yield say("The boundary is where $f(x) = 0$.")


def _errors(solution: SVMSolution) -> tuple[str | Formula, ...]:
    """The rest of the sentence on separability: the rows that the solution does not put on their own side, and why."""
    problem, optimum = solution.problem, solution.optimum
    assert optimum is not None
    faults = [f"misclassifies {rows_named(solution.misclassified)}"] if solution.misclassified else []
    if undecided := [i for i, score in enumerate(optimum.scores) if not score]:
        faults.append(f"leaves {rows_named(undecided)} on neither side")
    if not faults or problem.C is None:
        return (".",)
    if not solution.separable:
        return (f", and this solution {', and '.join(faults)}.",)
    why = say(
        f", but this solution {', and '.join(faults)}. At $C = {{}}$ slack is cheap: paying for it costs less than "
        "the longer $w$ that would avoid it.",
        number(problem.C),
    )
    if (cost := solution.hard_margin_cost) is None:
        return why.parts
    cure = say(
        " From $C {} {}$ up, the solution is the hard margin, which gets every row right.",
        "=" if problem.is_exact else "≈",
        number(shown(problem, cost)),
    )
    return why.parts + cure.parts


def _decimal_function(optimum: Optimum) -> Iterator[Block]:
    problem = optimum.problem
    yield say(f"In decimals, rounded to {SHOWN_DIGITS} significant digits:")
    terms = [(shown(problem, optimum.beta[i]), formula("k({}, x)", point(problem, i))) for i in optimum.support]
    yield display(formula("f(x) ≈ {}", combination([*terms, (shown(problem, optimum.b), None)])))


def _function(optimum: Optimum) -> Iterator[Block]:
    problem = optimum.problem
    decision = polynomial(optimum.decision, both_points(problem.columns)[0])
    yield display(
        formula("w = {},  b = {}", vector(map(number, optimum.w)), number(optimum.b)), formula("f(x) = {}", decision)
    )


def _boundary(optimum: Optimum) -> Iterator[Block]:
    problem = optimum.problem
    if not is_linear(problem):
        terms = [(part, indexed("φ", j + 1)) for j, part in enumerate(optimum.w)]
        yield say("In feature space, whose coordinates are the entries of $φ(x)$, the boundary is the hyperplane")
        yield display(formula("{} = 0", combination([*terms, (optimum.b, None)])))
    yield say("The boundary is" if is_linear(problem) else "In the original space it is")
    yield display(boundary_formula(optimum))
