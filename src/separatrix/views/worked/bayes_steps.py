"""The working for Naive Bayes: from the counts to the prediction."""

from collections.abc import Iterator, Mapping
from fractions import Fraction

from separatrix._wording import counted
from separatrix.exact.bayes_result import BayesSolution, Factor, Veto
from separatrix.exact.inputs import as_fraction
from separatrix.exact.tallies import Bell, Share, Tally
from separatrix.views.worked.document import (
    Block,
    Brackets,
    Document,
    Formula,
    Heading,
    Math,
    Name,
    Power,
    Ratio,
    Root,
    Sentence,
    display,
    formula,
    joined,
    say,
    table,
)
from separatrix.views.worked.logistic_steps import logistic_steps
from separatrix.views.worked.notation import datum, event, number, rounded, unreduced, value_of, with_decimal


def bayes_document(solution: BayesSolution) -> Document:
    blocks = [
        *_question(solution),
        Heading("Priors"),
        *_priors(solution),
        Heading("Likelihoods"),
        *_likelihoods(solution),
        Heading("Joint probabilities"),
        *_joints(solution),
        Heading("Posterior"),
        *_posterior(solution),
        *_vetoes(solution),
        *logistic_steps(solution),
        Heading("Answer"),
        prediction_sentence(solution),
    ]
    if solution.vetoes:
        blocks += [
            say("That comes from a zero count. With Laplace smoothing instead:"),
            prediction_sentence(solution.smoothed),
        ]
    return Document("Naive Bayes", tuple(blocks))


def _question(solution: BayesSolution) -> Iterator[Block]:
    spelt = {**solution.query, **{factor.column: factor.value for factor in solution.factors}}
    target, asked = Name(solution.target), [event(c, value) for c, value in spelt.items() if value is not None]
    yield Heading("The question")
    yield say("From a table of {}, predict {} for the query $x$:", counted(sum(solution.sizes), "row"), target)
    yield display(joined(",  ", asked)) if asked else say("It gives no column a value.")
    yield say("Naive Bayes takes the columns to be independent within each class $k$, so that by Bayes' rule")
    yield display(formula("P(k | x) = {},  P(k, x) = P(k) Πᵢ P(xᵢ | k).", Ratio("P(k, x)", "Σⱼ P(j, x)")))


def _classes(solution: BayesSolution) -> list[Formula]:
    return [event(solution.target, label) for label in solution.classes]


def _priors(solution: BayesSolution) -> Iterator[Block]:
    added = say(", after adding ${}$ to each count", number(solution.prior_alpha)).parts if solution.prior_alpha else ()
    yield Sentence(("Each class's prior is its share of the rows", *added, "."))
    shares = zip(_classes(solution), solution.prior_shares, strict=True)
    yield display(*(formula("P({}) = {}", label, _worked(share)) for label, share in shares))


def _worked(share: Share) -> Math:
    """A share with its smoothing spelt out."""
    if not share.all_added:
        return unreduced(share)
    sums = Ratio(
        formula("{} + {}", datum(share.seen), datum(share.added)),
        formula("{} + {}", datum(share.total), datum(share.all_added)),
    )
    return formula("{} = {}", sums, unreduced(share))


def _likelihoods(solution: BayesSolution) -> Iterator[Block]:
    tallies = [part for part in solution.parts if isinstance(part, Tally)]
    if tallies:
        yield say("Count how often each value occurs in each class.")
        counts = ([_value(t, v), *(datum(row[v]) for row in t.counts)] for t in tallies for v in range(len(t.values)))
        yield table(["count", *_classes(solution)], counts)
        yield Sentence((*_smoothing(solution).parts, " A star marks the values of the query."))
        yield _probabilities(solution)
    for tally in tallies:
        if tally.family == "counts":
            yield say("The counted columns share one total per class, and each occurrence in the query is one factor.")
        for k in filter(tally.borrows, range(len(solution.classes))):
            yield say(
                "{} has no counts with {}, so there it takes those of all classes.",
                Name(tally.name),
                _classes(solution)[k],
            )
    if solution.zeros and isinstance(solution.alpha, Mapping):
        yield say(
            "This smoothing is one-sided: a value that gets no pseudo-count keeps probability 0 in a class that never "
            "shows it. That happens here for {}.",
            _zero(solution, solution.zeros[0]),
        )
    if bells := [part for part in solution.parts if isinstance(part, Bell)]:
        yield from _bells(solution, bells)


def _value(tally: Tally, v: int) -> Math:
    return Name(tally.values[v]) if tally.family == "counts" else event(tally.name, tally.values[v])


def _smoothing(solution: BayesSolution) -> Sentence:
    if isinstance(solution.alpha, Mapping) and any(solution.alpha.values()):
        parts = [
            say("${}$ for the value {}, ", number(n), value_of(value)).parts for value, n in solution.alpha.items()
        ]
        ending = "and 0 for any other; then divide by the class's new total."
        return Sentence(("Add a pseudo-count to each count: ", *(part for group in parts for part in group), ending))
    if isinstance(solution.alpha, Mapping) or not solution.alpha:
        return say("With no smoothing, each likelihood is a count divided by its class's total.")
    name = " (Laplace smoothing)" if solution.alpha == 1 else ""
    return say(f"Add ${{}}$ to every count{name}, and divide by the class's new total.", number(solution.alpha))


def _probabilities(solution: BayesSolution, beside: BayesSolution | None = None) -> Block:
    """The table of likelihoods, with another smoothing's columns next to it."""
    classes, asked = range(len(solution.classes)), {(f.column, None if f.power else f.value) for f in solution.factors}
    rows = []
    for index, tally in enumerate(solution.parts):
        if not isinstance(tally, Tally):
            continue
        other = beside.parts[index] if beside else None
        for v, value in enumerate(tally.values):
            star = "*" if ((value, None) if tally.family == "counts" else (tally.name, value)) in asked else ""
            shares = [tally.share(k, v) for k in classes]
            if isinstance(other, Tally):
                cells = [*map(unreduced, shares), *(unreduced(other.share(k, v)) for k in classes)]
            else:
                cells = list(map(_worked, shares))
            rows.append([_value(tally, v), *cells, star])
    smoothed = [say("smoothed, {}", label) for label in _classes(solution)] if beside else []
    return table(["likelihood", *_classes(solution), *smoothed, "query"], rows)


def _bells(solution: BayesSolution, bells: list[Bell]) -> Iterator[Block]:
    divisor = "their number" + (" less 1 for each mean" if bells[0].ddof else "")
    scope = "of all classes together, " if bells[0].pooled else ""
    yield say(
        f"A Gaussian column has a mean and a variance in each class. The variance is the sum of the "
        f"squared deviations from the mean, {scope}divided by {divisor}."
    )
    rows: list[list[Math]] = []
    for bell in bells:
        for k, label in enumerate(_classes(solution)):
            (scatter, freedom), density = bell.spread(k), bell.density(k, Fraction(0))
            rows.append(
                [
                    Name(bell.name),
                    label,
                    _quotient(bell.sums[k], bell.sizes[k], density.mean),
                    _quotient(scatter, freedom, density.variance),
                ]
            )
    yield table(["column", "class", say("mean $μ$"), say("variance $σ²$")], rows)
    yield say("Its likelihood is the normal density.")
    exponent = Brackets(formula("−{}", Ratio("(x − μ)²", "2·σ²")))
    lines = [formula("p(x | k) = {}", Ratio(formula("exp{}", exponent), Root("2π·σ²")))]
    for factor in solution.factors:
        for label, density in zip(_classes(solution), factor.densities, strict=False):
            value = Ratio(
                formula("exp{}", Brackets(number(density.log.rational))),
                Root(formula("2π·{}", number(density.variance))),
            )
            lines.append(
                formula(
                    "p({} | {}) = {} ≈ {}", event(factor.column, factor.value), label, value, rounded(density.decimal)
                )
            )
    yield display(*lines)


def _quotient(top: Fraction, bottom: int, value: Fraction) -> Math:
    raw = Ratio(datum(top), str(bottom))
    return with_decimal(value) if top == value.numerator else formula("{} = {}", raw, with_decimal(value))


def _joints(solution: BayesSolution) -> Iterator[Block]:
    for column, value, why in solution.skipped:
        if why == "missing":
            yield say(
                "The query gives no value for {}, so that column is left out: its likelihoods sum to 1.", Name(column)
            )
        elif why == "constant":
            yield say("The column {} does not vary, so it says nothing about the class and is left out.", Name(column))
        else:
            hint = (
                " If it is a measurement, make the column Gaussian." if as_fraction(value) not in (None, 0, 1) else ""
            )
            yield say(
                "The table never shows {}, so that column is left out, as if it were missing." + hint,
                event(column, value),
            )
    yield say("Multiply each prior by the likelihoods of the query's values.")
    yield _products(solution)


def _products(solution: BayesSolution) -> Block:
    lines, gaussian = [], any(factor.densities for factor in solution.factors)
    for k, label in enumerate(_classes(solution)):
        factors = joined(" × ", [unreduced(solution.prior_shares[k]), *(_factor(f, k) for f in solution.factors)])
        if gaussian:
            lines.append(formula("P({}, x) ≈ {} ≈ {}", label, factors, rounded(solution.joint_decimal(k))))
        else:
            lines.append(formula("P({}, x) = {} = {}", label, factors, with_decimal(solution.products[k])))
    return display(*lines)


def _factor(factor: Factor, k: int) -> Math:
    if factor.densities:
        return rounded(factor.densities[k].decimal)
    share = unreduced(factor.shares[k])
    return Power(Brackets(share), factor.power) if factor.power and factor.power > 1 else share


def _posterior(solution: BayesSolution) -> Iterator[Block]:
    if not solution.winners:
        yield say("Every joint probability is 0, so there is nothing to divide by: the posterior is undefined.")
        return
    exact = not any(factor.densities for factor in solution.factors)
    joints = [number(p) if exact else rounded(solution.joint_decimal(k)) for k, p in enumerate(solution.products)]
    yield say("Divide each joint probability by their sum.")
    if not exact and not any(map(solution.joint_decimal, range(len(joints)))):
        yield say("They are too small to write as decimals, but not 0, and their ratios are known exactly.")
        joints = [formula("P({}, x)", label) for label in _classes(solution)]
    lines = []
    for k, label in enumerate(_classes(solution)):
        quotient = Ratio(joints[k], joined(" + ", joints) if len(joints) <= 4 else "Σⱼ P(j, x)")
        lines.append(
            formula(f"P({{}} | x) {'=' if exact else '≈'} {{}} {{}}", label, quotient, _probability(solution, k))
        )
    yield display(*lines)


def _probability(solution: BayesSolution, k: int) -> Math:
    if solution.fractions:
        return formula("= {}", with_decimal(solution.fractions[k]))
    return formula("≈ {}", rounded(solution.decimals[k]))


def _vetoed_value(veto: Veto) -> Math:
    return Name(veto.column) if veto.value is None else event(veto.column, veto.value)


def _zero(solution: BayesSolution, veto: Veto) -> Formula:
    return formula("P({} | {})", _vetoed_value(veto), event(solution.target, veto.label))


def _vetoes(solution: BayesSolution) -> Iterator[Block]:
    if not solution.vetoes:
        return
    yield Heading("The zero-probability veto")
    for veto in solution.vetoes:
        label = event(solution.target, veto.label)
        yield say("{} never occurs with {}, so ${} = 0$.", _vetoed_value(veto), label, _zero(solution, veto))
    yield say(
        "One zero makes a whole product zero. It rules its class out alone, whatever the other columns say, although "
        "the value may only be rare. The cure is Laplace smoothing (alpha = 1), which adds 1 to every count:"
    )
    yield _probabilities(solution, beside=solution.smoothed)
    yield say("With the smoothed likelihoods,")
    yield _products(solution.smoothed)
    yield from _posterior(solution.smoothed)


def prediction_sentence(solution: BayesSolution) -> Sentence:
    if not solution.winners:
        return say("There is no prediction: every class is vetoed, and the posterior is undefined.")
    first = event(solution.target, solution.prediction)
    posterior = formula("P({} | x) {}", first, _probability(solution, solution.classes.index(solution.prediction)))
    if len(solution.winners) == 1:
        return say("Predict {}, with {}.", first, posterior)
    tied = joined(",  ", (event(solution.target, label) for label in solution.winners))
    return say("The classes {} tie. Predict the first by convention, with {}.", tied, posterior)
