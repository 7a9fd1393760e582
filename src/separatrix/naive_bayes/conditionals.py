"""The class-conditional distributions of a fitted model, column by column."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import stats

from separatrix._types import Floats
from separatrix.naive_bayes.base import BaseNaiveBayes
from separatrix.naive_bayes.discrete_nb import ComplementNB
from separatrix.naive_bayes.distribution import Distribution
from separatrix.naive_bayes.families.base import Likelihood
from separatrix.naive_bayes.families.bernoulli import BernoulliLikelihood
from separatrix.naive_bayes.families.binned import BinnedLikelihood
from separatrix.naive_bayes.families.codes import CodesLikelihood
from separatrix.naive_bayes.families.gaussian import GaussianLikelihood
from separatrix.naive_bayes.families.multinomial import MultinomialLikelihood
from separatrix.naive_bayes.families.poisson import PoissonLikelihood
from separatrix.naive_bayes.families.text import TextLikelihood
from separatrix.tables.column import objects
from separatrix.tables.names import column_name

MAX_COUNTS = 200


def distributions_of(model: BaseNaiveBayes, names: Sequence[str] | None = None) -> list[Distribution]:
    """``names`` are those of a matrix's columns, if the model knows them only by position."""
    if isinstance(model, ComplementNB):
        raise ValueError("ComplementNB has weights but no distribution within a class; draw MultinomialNB instead.")
    found: list[Distribution] = []
    for likelihood, keys, *_ in model.record.blocks:
        columns = [names[key] if names and not isinstance(key, str) else column_name(key) for key in keys]
        found += _of_block(likelihood, columns, tuple(model.classes_.tolist()))
    place = {column_name(key): j for j, key in enumerate(getattr(model, "columns_", ()))}
    return sorted(found, key=lambda each: place.get(each.column, len(place)))


def _of_block(block: Likelihood, columns: list[str], classes: tuple[Any, ...]) -> Iterator[Distribution]:
    match block:
        case GaussianLikelihood():
            for j in np.flatnonzero(block.varies):
                yield Distribution.normal(columns[j], classes, block.mean[j], block.variance[j])
        case BernoulliLikelihood():
            shares = np.exp(np.stack([block.log_off, block.log_on], axis=-1))
            for column, own in zip(columns, shares, strict=True):
                yield Distribution(column, "bernoulli", classes, objects(["no (0)", "yes (1)"]), own)
        case PoissonLikelihood():
            for column, rate in zip(columns, block.rate, strict=True):
                low, high = max(rate.min() - 4 * rate.min() ** 0.5, 0), rate.max() + 4 * rate.max() ** 0.5 + 1
                counts = np.unique(np.linspace(low, high, MAX_COUNTS).round())
                yield Distribution(column, "poisson", classes, counts, stats.poisson.pmf(counts, rate[:, np.newaxis]))
        case BinnedLikelihood() if block.edges.size:
            ends = _closed_ends(block.edges, block.typical)
            densities = np.exp(block.log_prob.T) / np.diff(ends)
            yield Distribution(columns[0], "binned", classes, ends.repeat(2)[1:-1], densities.repeat(2, axis=1))
        case CodesLikelihood():
            for column, table in zip(columns, np.split(block.log_prob, np.cumsum(block.sizes)[:-1]), strict=True):
                values = objects(getattr(block, "values", range(len(table))))
                yield Distribution(column, "categorical", classes, values, np.exp(table.T))
        case TextLikelihood():
            yield Distribution(columns[0], "text", classes, block.words, np.exp(block.log_prob.T))
        case MultinomialLikelihood():
            yield Distribution("counts", "counts", classes, objects(columns), np.exp(block.log_prob.T))


def _closed_ends(edges: Floats, typical: Floats) -> Floats:
    """The outer bins are open. They are drawn centred on their rows' mean, and no narrower than a usual bin."""
    usual = np.median(np.diff(edges)) if edges.size > 1 else abs(typical[-1] - typical[0]) or 1.0
    first, last = max(2 * (edges[0] - typical[0]), usual), max(2 * (typical[-1] - edges[-1]), usual)
    return np.concatenate([[edges[0] - first], edges, [edges[-1] + last]])
