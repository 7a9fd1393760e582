"""Derives, from Bayes' rule and the user's own table, that Naive Bayes is a logistic model."""

from collections.abc import Iterator

from separatrix.exact.bayes_result import BayesSolution
from separatrix.exact.log_odds import Term, contrast
from separatrix.exact.logarithm import Log
from separatrix.exact.tallies import Tally
from separatrix.views.worked.document import (
    Block,
    Brackets,
    Formula,
    Heading,
    Math,
    Name,
    Power,
    Ratio,
    Sentence,
    display,
    formula,
    joined,
    say,
    table,
)
from separatrix.views.worked.notation import (
    chance,
    event,
    log_with_decimal,
    logarithm,
    unreduced,
)


def logistic_steps(original: BayesSolution) -> Iterator[Block]:
    yield Heading("The logistic form")
    if original.zeros and not original.is_counted:
        yield say("A probability of 0 would need an infinite weight, so this model has no logistic form.")
        return
    if original.zeros:
        yield say("A probability of 0 would need an infinite weight, so this section uses Laplace smoothing.")
    solution = original.smoothed if original.zeros else original
    if len(solution.classes) > 2:
        yield from _softmax(solution)
        return
    negative, positive = (event(solution.target, label) for label in solution.classes)
    if solution.classes != (0, 1):
        yield say("Call {} class 1, and {} class 0.", positive, negative)
    yield say("Start from Bayes' rule, divide through by the numerator, and write the ratio as an exponential:")
    yield display(
        formula(
            "P(1 | x) = {} = {} = {},",
            Ratio("P(1, x)", "P(1, x) + P(0, x)"),
            Ratio("1", "1 + P(0, x)/P(1, x)"),
            Ratio("1", "1 + exp(−s)"),
        ),
        formula("s = {} = {} + Σᵢ {}.", _ln("P(1, x)", "P(0, x)"), _ln("P(1)", "P(0)"), _ln("P(xᵢ | 1)", "P(xᵢ | 0)")),
    )
    yield from _derivations(solution)
    yield from _model(solution)
    yield from _check(solution, original)


def _ln(top: Math, bottom: Math) -> Formula:
    return formula("ln{}", Brackets(Ratio(top, bottom)))


def _derivations(solution: BayesSolution) -> Iterator[Block]:
    terms = solution.logistic.terms
    parts = {part.name: part for part in solution.parts if not (isinstance(part, Tally) and part.family == "counts")}
    tallies = {name: part for name, part in parts.items() if isinstance(part, Tally)}
    if booleans := [term for term in terms if term.kind == "boolean"]:
        yield say(
            "For a Boolean column, with true as 1 and $φᵢₖ = P(xᵢ = 1 | k)$, "
            "$ln P(xᵢ | k) = xᵢ ln φᵢₖ + (1 − xᵢ) ln(1 − φᵢₖ)$. So its part of $s$ is $wᵢ xᵢ + cᵢ$, where"
        )
        yield display(formula("cᵢ = {},  wᵢ = {} − cᵢ.", _ln("1 − φᵢ₁", "1 − φᵢ₀"), _ln("φᵢ₁", "φᵢ₀")))
        yield table(
            ["column", formula("cᵢ"), formula("wᵢ")], (_boolean(term, tallies[term.column]) for term in booleans)
        )
    if indicators := [term for term in terms if term.kind == "indicator"]:
        yield say(
            "A categorical column gives a term for each value $v$, which is 1 where the column holds $v$ and 0 "
            "elsewhere. Its weight is ${}$.",
            _ln("P(v | 1)", "P(v | 0)"),
        )
        ratios = (_ratio(tallies[t.column], tallies[t.column].values.index(t.value)) for t in indicators)
        rows = zip(indicators, ratios, strict=True)
        yield table(["term", "weight"], ([_term(t), formula("{} = {}", ln, _log(t.weights))] for t, ln in rows))
    if any(term.kind == "count" for term in terms):
        yield say(
            "Each occurrence of a counted column $v$ adds ${}$, so that is the count's weight.",
            _ln("P(v | 1)", "P(v | 0)"),
        )
    if any(term.kind == "linear" for term in terms):
        yield from _gaussian(terms)


def _ratio(tally: Tally, v: int) -> Formula:
    return _ln(unreduced(tally.share(1, v)), unreduced(tally.share(0, v)))


def _log(logs: tuple[Log, ...]) -> Formula:
    return logarithm(contrast(logs)[0])


def _boolean(term: Term, tally: Tally) -> list[Math]:
    assert tally.truths
    off, on = tally.truths
    constant = formula("{} = {}", _ratio(tally, off), _log(term.offsets))
    return [_term(term), constant, formula("{} − cᵢ = {}", _ratio(tally, on), _log(term.weights))]


def _gaussian(terms: tuple[Term, ...]) -> Iterator[Block]:
    yield say(
        "For a Gaussian column, $ln p(x | k) = −{} − {}$. Multiplying out the square and subtracting class 0 from "
        "class 1, its part of $s$ is $q x² + w x + c$, where",
        Ratio("(x − μₖ)²", "2·σₖ²"),
        Ratio("ln(2πσₖ²)", "2"),
    )
    yield display(
        formula(
            "q = {} − {},  w = {} − {},",
            Ratio("1", "2·σ₀²"),
            Ratio("1", "2·σ₁²"),
            Ratio("μ₁", "σ₁²"),
            Ratio("μ₀", "σ₀²"),
        ),
        formula("c = {} − {} + {}.", Ratio("μ₀²", "2·σ₀²"), Ratio("μ₁²", "2·σ₁²"), _ln("σ₀", "σ₁")),
    )
    linear, squared = ({term.column: term for term in terms if term.kind == kind} for kind in ("linear", "squared"))
    rows: Iterator[list[Math]] = (
        [
            Name(name),
            _log(squared[name].weights) if name in squared else formula("0"),
            _log(term.weights),
            _log(term.offsets),
        ]
        for name, term in linear.items()
    )
    yield table(["column", formula("q"), formula("w"), formula("c")], rows)
    if squared:
        yield say(
            "The variances differ, so squared terms remain and the boundary is curved. A shared one cancels them."
        )
    else:
        yield say("The classes share their variance, so the squares cancel and the boundary is linear.")
    yield say(
        "These terms are in $x$ itself. NaiveBayes.to_logistic() measures $x$ from the column's centre, so it gives "
        "the same probabilities with another intercept" + (" and another $w$." if squared else ".")
    )


def _term(term: Term) -> Math:
    if term.kind == "indicator" or (term.kind == "boolean" and term.value != 1):
        return event(term.column, term.value)
    return Power(Name(term.column), 2) if term.kind == "squared" else Name(term.column)


def _model(solution: BayesSolution) -> Iterator[Block]:
    form = solution.logistic
    intercept = contrast(form.offsets)[0]
    constants = [log for term in form.terms if (log := contrast(term.offsets)[0]) != Log()]
    prior = _ln(unreduced(solution.prior_shares[1]), unreduced(solution.prior_shares[0]))
    yield say("The intercept collects the priors' ratio" + (" and the constants $c$:" if constants else ":"))
    added = (Brackets(logarithm(log)) if log.rational else logarithm(log) for log in constants)
    yield display(formula("b = {} = {}", joined(" + ", [prior, *added]), logarithm(intercept)))
    yield say(
        "So $s = b + Σᵢ wᵢ xᵢ$ over the terms below, which is logistic regression. The first column follows the usual "
        "convention, $P(1 | x) = 1/(1 + exp(−s))$. Some courses write $1/(1 + exp(b + Σᵢ wᵢ xᵢ))$ with no minus "
        "sign; their coefficients are the negatives, in the second column."
    )
    weights: list[tuple[Math, Log]] = [(_term(term), contrast(term.weights)[0]) for term in form.terms]
    rows = ([name, log_with_decimal(log), logarithm(-log)] for name, log in [("intercept", intercept), *weights])
    yield table(["term", "usual convention", "with no minus sign"], rows)


def _check(solution: BayesSolution, original: BayesSolution) -> Iterator[Block]:
    """The query under the logistic form. ``solution`` is ``original``, or else its smoothed version."""
    if any(skipped.why != "constant" for skipped in solution.skipped):
        return
    s = contrast(solution.logistic.scores({factor.column: factor.value for factor in solution.factors}))[0]

    def posterior(of: BayesSolution) -> Math:
        return chance(of.decimals[1], of.fractions[1] if of.fractions else None)

    lead = say("For the query, $s = {}$ and $1/(1 + exp(−s)) {}$, ", log_with_decimal(s), posterior(solution))
    if solution is original:
        rest = say("the posterior of class 1 found above.")
    elif original.vetoes:
        rest = say("the smoothed posterior of class 1 found above.")
    else:
        rest = say(
            "the posterior of class 1 with Laplace smoothing. The answer to the question as asked is still "
            "$P(1 | x) {}$.",
            posterior(original),
        )
    yield Sentence(lead.parts + rest.parts)


def _softmax(solution: BayesSolution) -> Iterator[Block]:
    form = solution.logistic
    yield say("Write each joint probability as an exponential. Bayes' rule then becomes the softmax:")
    yield display(formula("P(k | x) = {},  sₖ = ln P(k) + Σᵢ ln P(xᵢ | k).", Ratio("exp(sₖ)", "Σⱼ exp(sⱼ)")))
    rules = {
        "boolean": say(
            "A Boolean column with $φ = P(xᵢ = 1 | k)$ has the weight ${}$, and adds $ln(1 − φ)$ to the intercept.",
            _ln("φ", "1 − φ"),
        ),
        "indicator": say("Each value $v$ of a categorical column is a term, 1 or 0, with the weight $ln P(v | k)$."),
        "count": say("The count of a column $v$ has the weight $ln P(v | k)$."),
        "linear": say(
            "A Gaussian column has the weight $μ/σ²$ and adds $−μ²/(2σ²) − ln σ$ to the intercept. "
            "Its square has the weight $−1/(2σ²)$, which cancels if the classes share a variance."
        ),
    }
    yield from (rule for kind, rule in rules.items() if any(term.kind == kind for term in form.terms))
    yield say("So each $sₖ$ is an intercept, which includes $ln P(k)$, plus a weighted sum of these terms:")
    named: list[tuple[Math, tuple[Log, ...]]] = [(_term(term), term.weights) for term in form.terms]
    rows = ([name, *map(logarithm, logs)] for name, logs in [("intercept", form.offsets), *named])
    yield table(["term", *(event(solution.target, label) for label in solution.classes)], rows)
