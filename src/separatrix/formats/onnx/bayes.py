"""Naive Bayes: each family's log-likelihood, and Bayes' rule.

The logistic form would serve all families at once, but it has no weight for a veto, and its squares lose digits far
from the centre.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from separatrix._types import Floats
from separatrix.formats.onnx.columns import Columns, refuse_text
from separatrix.formats.onnx.graph import Value
from separatrix.formats.onnx.program import Program
from separatrix.naive_bayes.base import BaseNaiveBayes
from separatrix.naive_bayes.families.base import Likelihood
from separatrix.naive_bayes.families.bernoulli import BernoulliLikelihood
from separatrix.naive_bayes.families.binned import BinnedLikelihood
from separatrix.naive_bayes.families.categorical import CategoricalLikelihood
from separatrix.naive_bayes.families.codes import CodesLikelihood
from separatrix.naive_bayes.families.gaussian import GaussianLikelihood
from separatrix.naive_bayes.families.multinomial import MultinomialLikelihood
from separatrix.naive_bayes.families.poisson import PoissonLikelihood
from separatrix.naive_bayes.families.text import TextLikelihood
from separatrix.naive_bayes.loops.forms import ABOVE_THRESHOLD, AS_GIVEN

# Small tables of counts give exact ties between classes. Added in the model's own order, those fall the same way.
MAX_ORDERED_TERMS = 4096


def write_bayes(program: Program, model: BaseNaiveBayes, columns: Columns) -> None:
    record = model.record
    blocks, log_prior = record.blocks, record.log_prior
    refuse_text([likelihood.key for likelihood, *_ in blocks if isinstance(likelihood, TextLikelihood)])
    if not blocks:
        raise ValueError("The model ignores every column, so the file would have no input; fit on columns that vary.")
    scores = program.graph.constant(log_prior)
    for likelihood, _, positions, refuses_negative in blocks:
        for term in _terms(likelihood, columns, positions, refuses_negative):
            scores = scores + term
    program.graph.reserve(len(log_prior))
    scores = _decided(scores, log_prior)
    program.label(scores.argmax(), model.classes_)
    program.output("probabilities", scores.op("Softmax", axis=1), "of each class", len(log_prior))


def _terms(
    likelihood: Likelihood, columns: Columns, positions: Sequence[int], refuses_negative: bool
) -> Iterator[Value]:
    """What `Likelihood.add_scores` adds, but for amounts that are the same for every class."""
    if isinstance(likelihood, CategoricalLikelihood):
        # Both a missing and an unseen cell find the table's last line, which is zeros.
        codes = columns.codes(positions[0], likelihood.values.tolist())
        yield codes.graph.op("Gather", likelihood.seen[0], codes)
        return
    x = columns.numbers(positions)
    if refuses_negative:
        x = x.refusing(x < 0.0, f"an input is negative, which the {likelihood.family} family cannot be")
    if isinstance(likelihood, BinnedLikelihood):
        x.graph.reserve(len(likelihood.edges))
        bins = (x >= np.append(-np.inf, likelihood.edges)).astype("int64").sum(1) - 1  # NaN passes no edge.
        yield x.graph.op("Gather", likelihood.seen[0], bins)
    elif isinstance(likelihood, CodesLikelihood):
        x.graph.reserve(len(positions) * likelihood.log_prob.shape[1])
        known = (x >= 0.0) & (x < likelihood.sizes.astype(np.float64))
        levels = known.where(x.op("Floor") + likelihood.starts[:-1], -1.0).astype("int64")
        yield x.graph.op("Gather", likelihood.seen[0], levels).sum(1)
    elif isinstance(likelihood, GaussianLikelihood):
        mean, scale, log_peak = likelihood.tables
        x.graph.reserve(mean.size)
        z = (x.new_axis(2) - mean) * scale
        yield z.is_nan().where(0.0, log_peak - z * z).sum(1)
    elif isinstance(likelihood, BernoulliLikelihood):
        on = _presences(x, likelihood)
        yield _weighted((on, likelihood.seen_on[0]), (1.0 - on, likelihood.seen_off[0]))
    elif isinstance(likelihood, PoissonLikelihood):
        yield _weighted((x, likelihood.log_rate))
        yield _weighted(((~x.is_nan()).astype("double"), -likelihood.rate))
    elif isinstance(likelihood, MultinomialLikelihood):
        yield _weighted((x, likelihood.seen[0]))
    else:
        raise ValueError(f"Cannot export the {likelihood.family} family; choose another for its columns.")


def _presences(x: Value, likelihood: BernoulliLikelihood) -> Value:
    if likelihood.rule == ABOVE_THRESHOLD:
        return x.is_nan().where(x, (x > float(likelihood.threshold)).astype("double"))
    return x if likelihood.rule == AS_GIVEN else (x.equals(0.0) | x.equals(1.0)).where(x, np.nan)


def _weighted(*products: tuple[Value, Floats]) -> Value:
    """The sum of amounts @ table, in which a missing amount adds nothing and 0 times infinity is 0."""
    is_plain = all(table.size > MAX_ORDERED_TERMS and np.isfinite(table).all() for _, table in products)
    terms = []
    for amounts, table in products:
        if is_plain:
            terms.append(amounts.is_nan().where(0.0, amounts) @ table)
        else:
            amounts.graph.reserve(table.size)
            terms.append((amounts.op("Abs") > 0.0).new_axis(2).where(amounts.new_axis(2) * table, 0.0))
    total = sum(terms[1:], terms[0])
    return total if is_plain else total.sum(1)


def _decided(scores: Value, log_prior: Floats) -> Value:
    """What `explanation.decided` gives: the prior if every class is vetoed, and a share for each that scores +inf."""
    best = scores.row_max()
    certain = scores.equals(np.inf).where(0.0, -np.inf)
    return best.is_finite().where(scores, (best > 0.0).where(certain, log_prior))
