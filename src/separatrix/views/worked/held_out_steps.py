"""The working for points that a machine was not trained on: a query, and leaving one row out."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from separatrix.exact.held_out import LeaveOneOut, Omission, Query
from separatrix.exact.margin import SVMSolution
from separatrix.exact.space import image_of
from separatrix.views.worked.document import (
    Block,
    Formula,
    Heading,
    Math,
    Ratio,
    Sentence,
    display,
    formula,
    joined,
    say,
    table,
)
from separatrix.views.worked.margin_proofs import MAX_WRITTEN_ROWS, about, boundary_formula, is_linear, phi, shown
from separatrix.views.worked.notation import datum, number, operand, rows_named, value_of, vector, with_decimal


def held_out_steps(solution: SVMSolution, suffix: str) -> Iterator[Block]:
    if solution.queries:
        yield Heading("The query" + suffix)
        for query in solution.queries:
            yield from _query_steps(query)
    if solution.asked.leave_one_out and solution.leave_one_out:
        yield Heading("Leaving one out" + suffix)
        yield from _omission_steps(solution.leave_one_out)


def held_out_answers(solution: SVMSolution) -> Iterator[Block]:
    if solution.optimum is None:
        if solution.asked.points:
            yield say("With no solution there is no $f$, so the query gets no class. Give a finite $C$ to get one.")
        if solution.asked.leave_one_out:
            yield say("With no solution there is no leave-one-out error. Give a finite $C$ to get one.")
        return
    yield from map(_query_answer, solution.queries)
    if solution.asked.leave_one_out and solution.leave_one_out:
        yield from _error_answer(solution.leave_one_out)


def _query_steps(query: Query) -> Iterator[Block]:
    optimum, problem = query.optimum, query.optimum.problem
    value, b = with_decimal(shown(problem, query.f)), operand(shown(problem, optimum.b))
    yield say("Put $x = {}$ into $f$.", vector(map(datum, query.point)))
    lines: list[Math] = []
    if problem.is_exact:
        image = vector(map(datum, problem.with_roots(image_of(query.point, problem.features))))
        w, output = vector(map(number, optimum.w)), number(query.f - optimum.b)
        rule = f"f(x) = w·{phi(problem, 'x')} + b = {{}}·{{}} + {{}} = {{}} + {{}} = {{}}"
        lines.append(formula(rule, w, image, b, output, b, value))
    if not is_linear(problem):
        pairs = [(optimum.beta[i], problem.kernel_at(problem.points[i], query.point)) for i in optimum.support]
        terms = [joined("·", (operand(shown(problem, factor)) for factor in pair)) for pair in pairs]
        written = [joined(" + ", [*terms, b])] if len(terms) <= MAX_WRITTEN_ROWS else []
        lines.append(joined(" = ", ["f(x) = Σᵢ αᵢ yᵢ k(xᵢ, x) + b", *written, value]))
    if query.gap is not None and optimum.margin is not None:
        size, margin = number(shown(problem, abs(query.f))), number(shown(problem, optimum.margin))
        distance = with_decimal(shown(problem, query.gap))
        lines.append(formula("distance = {} = {} × {} = {}", Ratio("|f(x)|", "‖w‖"), size, margin, distance))
    yield display(*lines)
    low, high = (query.f - optimum.b + b for b in optimum.b_interval)
    if low < high:
        yield say(
            "This takes $b$ at its midpoint. The other optimal values of $b$ give ${} ≤ f(x) ≤ {}$"
            + (", so the class depends on that choice." if low <= 0 <= high else "."),
            number(shown(problem, low)),
            number(shown(problem, high)),
        )


def _query_answer(query: Query) -> Sentence:
    problem = query.optimum.problem
    value = formula("= {}" if problem.is_exact else "≈ {}", with_decimal(shown(problem, query.f)))
    lead = say("The query ${}$ has $f(x) {}$", vector(map(datum, query.point)), value).parts
    if not query.f:
        doubt = "" if problem.is_exact else ", as far as these decimals tell"
        return Sentence((*lead, f"{doubt}, so it lies on neither side and gets no class."))
    verdict = say(", so its class is {}.", value_of(query.prediction)).parts
    if query.gap is None:
        return Sentence((*lead, *verdict))
    place = "inside" if abs(query.f) < 1 else "on" if abs(query.f) == 1 else "beyond"
    space = "" if is_linear(problem) else " in feature space"
    distance = say(
        f" Its distance from the boundary{space} is {about(problem)}${{}}$, which is {place} the margin.",
        with_decimal(shown(problem, query.gap)),
    )
    return Sentence((*lead, *verdict, *distance.parts))


def _omission_steps(result: LeaveOneOut) -> Iterator[Block]:
    problem, omissions = result.optimum.problem, result.omissions
    yield say("Solve the problem without one row, and classify that row. It is a mistake unless $y·f(x) > 0$.")
    kept = [i for i, (score, refit) in enumerate(omissions) if score is not None and refit is None]
    if kept:
        yield say(
            "Without a row whose multiplier is 0, the same solution is still optimal, and the row keeps its "
            "$y·f(x) ≥ 1$. That settles {}.",
            rows_named(kept),
        )
    others = [i for i in range(len(omissions)) if i not in kept]
    columns: dict[Math, Sequence[Math]] = {"left out": [f"row {i + 1}" for i in others]}
    if is_linear(problem):
        columns["the others' boundary"] = [_boundary(omissions[i]) for i in others]
    scores = (omissions[i].score for i in others)
    columns[formula("y·f(x)")] = ["none" if score is None else number(shown(problem, score)) for score in scores]
    columns["result"] = [_outcome(omissions[i]) for i in others]
    yield table(columns, zip(*columns.values(), strict=True))
    if any(refit and len(set(refit.b_interval)) > 1 for _, refit in omissions):
        yield say("Where $b$ is not unique without the row, it is the midpoint of its interval.")


def _boundary(omission: Omission) -> Math:
    refit = omission.refit
    return "none" if refit is None or refit.decision.is_constant else boundary_formula(refit)


def _outcome(omission: Omission) -> str:
    if omission.score is None:
        return "mistake: only the other class is left"
    return "right" if omission.score > 0 else "mistake" if omission.score else "mistake: on neither side"


def _share(share: Fraction, rows: int) -> Formula:
    counted = Ratio(str(share * rows), str(rows))
    return with_decimal(share) if share.denominator == rows else formula("{} = {}", counted, with_decimal(share))


def _error_answer(result: LeaveOneOut) -> Iterator[Block]:
    rows, support = len(result.omissions), result.optimum.support
    which = f"from {rows_named(result.mistakes)}" if result.mistakes else "as no row is a mistake"
    yield say(f"The leave-one-out error is ${{}}$, {which}.", _share(result.error, rows))
    bound = _share(result.bound, rows)
    if beyond := [i for i in result.mistakes if i not in support]:
        yield say(
            "Its usual bound, the share of support vectors, is ${}$. That assumes that only a support vector can be a "
            "mistake, which fails here for {}: without such a row $b$ is not unique, and its midpoint gives $f = 0$.",
            bound,
            rows_named(beyond),
        )
        return
    other = " Other optimal multipliers may give another bound." if result.optimum.other_alpha else ""
    yield say("Only a support vector can be a mistake, so their share of the rows, ${}$, bounds it." + other, bound)
