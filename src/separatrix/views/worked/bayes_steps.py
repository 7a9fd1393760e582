"""The working for Naive Bayes: from the counts to the prediction."""

from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction

from separatrix._wording import counted, listing
from separatrix.exact.bayes_result import BayesSolution, Factor, Veto
from separatrix.exact.inputs import as_fraction
from separatrix.exact.tallies import Bell, Remainder, Share, Tally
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
from separatrix.views.worked.notation import chance, datum, event, number, rounded, unreduced, value_of, with_decimal
from separatrix.views.worked.sentence_steps import sentence_steps


def bayes_document(solution: BayesSolution) -> Document:
    blocks = [
        *_question(solution),
        *(block for text in solution.texts for block in sentence_steps(text, solution.target)),
        Heading("Priors"),
        *_priors(solution),
        Heading("Likelihoods"),
        *(_likelihoods(solution) if solution.is_counted else _given_likelihoods(solution)),
        Heading("Joint probabilities"),
        *_joints(solution),
        Heading("Posterior"),
        *_posterior(solution),
        *_vetoes(solution),
        *logistic_steps(solution),
        Heading("Answer"),
        prediction_sentence(solution),
    ]
    if solution.vetoes and solution.is_counted:
        blocks += [
            say("That comes from a zero count. With Laplace smoothing instead:"),
            prediction_sentence(solution.smoothed),
        ]
    if solution.measurements:
        blocks.append(say("{}", measurement_note(solution)))
    return Document("Naive Bayes", tuple(blocks))


def measurement_note(solution: BayesSolution) -> str:
    names = listing(solution.measurements)
    one = "COL" if len(solution.measurements) > 1 else names
    return (
        f"The numbers in {names} were treated as categories, so a value says nothing about those near it. If they are "
        f"measurements, use --family gaussian, or --family {one}=gaussian for one column. In Python, that is "
        'columns="gaussian".'
    )


def _question(solution: BayesSolution) -> Iterator[Block]:
    spelt = {**solution.query, **{factor.column: factor.value for factor in solution.factors}}
    words = {name for text in solution.texts for name in text.names}
    asked = [event(column, value) for column, value in spelt.items() if value is not None and column not in words]
    sentences = [text for text in solution.texts if text.query is not None]
    source = f"a table of {counted(sum(solution.sizes), 'row')}" if solution.is_counted else "the given probabilities"
    yield Heading("The question")
    yield say("From {}, predict {} for the query $x$:", source, Name(solution.target))
    yield from (say("“{}”, in the column {}.", " ".join(text.query or ()), Name(text.column)) for text in sentences)
    if asked or not sentences:
        yield display(joined(",  ", asked)) if asked else say("It gives no column a value.")
    units = "words" if solution.texts else "columns"
    yield say(f"Naive Bayes takes the {units} to be independent within each class $k$, so that by Bayes' rule")
    yield display(formula("P(k | x) = {},  P(k, x) = P(k) Πᵢ P(xᵢ | k).", Ratio("P(k, x)", "Σⱼ P(j, x)")))


def _classes(solution: BayesSolution) -> list[Formula]:
    return [event(solution.target, label) for label in solution.classes]


def _priors(solution: BayesSolution) -> Iterator[Block]:
    added = say(", after adding ${}$ to each count", number(solution.prior_alpha)).parts if solution.prior_alpha else ()
    rule = "The priors are given" if solution.given_priors else "Each class's prior is its share of the rows"
    yield Sentence((rule, *added, "."))
    shares = zip(_classes(solution), solution.prior_shares, strict=True)
    yield display(*(formula("P({}) = {}", label, _worked(share)) for label, share in shares))


def _worked(share: Share) -> Math:
    """A share with its smoothing spelt out, or with the subtraction that gives it."""
    if isinstance(share, Remainder):
        return formula("1 − {} = {}", unreduced(share._replace(seen=share.total - share.seen)), unreduced(share))
    if not share.all_added:
        return unreduced(share)
    sums = Ratio(
        formula("{} + {}", datum(share.seen), datum(share.added)),
        formula("{} + {}", datum(share.total), datum(share.all_added)),
    )
    return formula("{} = {}", sums, unreduced(share))


def _given_likelihoods(solution: BayesSolution) -> Iterator[Block]:
    if any(isinstance(part, Tally) for part in solution.parts):
        yield say("These are given, or are 1 minus the rest. A star marks the values of the query.")
        yield _probabilities(solution)
    if any(isinstance(part, Tally) and part.family == "counts" for part in solution.parts):
        yield say("Each occurrence of a word in the query is one factor.")
    if bells := [part for part in solution.parts if isinstance(part, Bell)]:
        yield say("A Gaussian column is given a mean and a variance in each class.")
        yield from _densities(solution, bells, lambda top, _: datum(top))


def _likelihoods(solution: BayesSolution) -> Iterator[Block]:
    tallies = [part for part in solution.parts if isinstance(part, Tally)]
    if tallies:
        are_words = all(any(tally.name == text.column for text in solution.texts) for tally in tallies)
        yield say(f"Count how often each {'word' if are_words else 'value'} occurs in each class.")
        counts = ([_value(t, v), *(datum(row[v]) for row in t.counts)] for t in tallies for v in range(len(t.values)))
        totals: list[list[Math]] = [
            ["in all", *(datum(sum(row)) for row in tally.counts)]
            for tally in tallies
            if are_words and len(tallies) == 1
        ]
        yield table(["count", *_classes(solution)], [*counts, *totals])
        yield Sentence((*_smoothing(solution).parts, " A star marks the values of the query."))
        yield _probabilities(solution)
    for tally in tallies:
        if tally.family == "counts":
            units = "words" if any(tally.name == text.column for text in solution.texts) else "counted columns"
            yield say(f"The {units} share one total per class, and each occurrence in the query is one factor.")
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
    yield from _densities(solution, bells, _quotient)


def _densities(
    solution: BayesSolution, bells: list[Bell], quotient: Callable[[Fraction, int], Math]
) -> Iterator[Block]:
    rows: list[list[Math]] = []
    for bell in bells:
        for k, label in enumerate(_classes(solution)):
            rows.append([Name(bell.name), label, quotient(bell.sums[k], bell.sizes[k]), quotient(*bell.spread(k))])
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


def _quotient(top: Fraction, bottom: int) -> Math:
    raw, value = Ratio(datum(top), str(bottom)), top / bottom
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
            lines.append(
                formula("P({}, x) = {} = {}", label, factors, _joint(solution, solution.products[k], with_decimal))
            )
    return display(*lines)


def _joint(solution: BayesSolution, value: Fraction, otherwise: Callable[[Fraction], Math] = number) -> Math:
    """A product of given decimals stays a decimal."""
    shares = [*solution.given_priors, *(share for factor in solution.factors for share in factor.shares)]
    is_decimal = not solution.is_counted and all(share.total == 1 for share in shares)
    return datum(value) if is_decimal else otherwise(value)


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
    joints = [
        _joint(solution, p) if exact else rounded(solution.joint_decimal(k)) for k, p in enumerate(solution.products)
    ]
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
    return chance(solution.decimals[k], solution.fractions[k] if solution.fractions else None)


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
    effect = "One zero makes a whole product zero. It rules its class out alone, whatever the other columns say"
    if not solution.is_counted:
        yield say(effect + ". Smoothing would need the counts behind the probabilities.")
        return
    yield say(
        effect + ", although the value may only be rare. The cure is Laplace smoothing (alpha = 1), "
        "which adds 1 to every count:"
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
