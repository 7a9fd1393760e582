"""A Naive Bayes model and one query, with everything that follows from them."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, NamedTuple

from separatrix._wording import quoted
from separatrix.exact.inputs import Label
from separatrix.exact.log_odds import LogisticForm, logistic_form
from separatrix.exact.logarithm import Log
from separatrix.exact.notebook import Displayed
from separatrix.exact.sentences import Sentences
from separatrix.exact.tallies import ROOT_TWO_PI, Alpha, Bell, Density, Share, Tally


class Factor(NamedTuple):
    """What one cell of the query contributes to each class."""

    column: str
    value: Any
    shares: tuple[Share, ...] = ()
    densities: tuple[Density, ...] = ()
    power: int | None = None  # How often a counted column occurs.

    def fraction(self, k: int) -> Fraction:
        return self.shares[k].value ** (self.power or 1)


class Skipped(NamedTuple):
    column: str
    value: Any
    why: Literal["missing", "unseen", "constant"]


class Veto(NamedTuple):
    """A value with probability 0 in a class. It rules the class out, whatever the other columns say."""

    column: str
    value: Any  # None for any occurrence of a counted column.
    label: Label


@dataclass(frozen=True, repr=False)
class BayesSolution(Displayed):
    """The result of ``exact.naive_bayes``. Mappings are by label; Gaussian columns turn fractions into SymPy."""

    classes: tuple[Label, ...]
    sizes: tuple[int, ...]  # Empty if the probabilities were given.
    parts: tuple[Tally | Bell, ...]
    query: Mapping[str, Any]  # Every modelled column, with None where it is missing.
    alpha: Alpha
    prior_alpha: Fraction
    target: str = "y"
    given_priors: tuple[Share, ...] = ()
    texts: tuple[Sentences, ...] = ()  # Each of their words is a column of ``parts`` and ``query``.
    measurements: tuple[str, ...] = ()  # Columns of numbers that are categorical only by default.

    @property
    def is_counted(self) -> bool:
        """Whether the likelihoods come from rows, so that they can be smoothed."""
        return bool(self.sizes)

    @property
    def prior_shares(self) -> tuple[Share, ...]:
        if self.given_priors:
            return self.given_priors
        total, added = Fraction(sum(self.sizes)), self.prior_alpha
        return tuple(Share(Fraction(size), added, total, added * len(self.sizes)) for size in self.sizes)

    @property
    def priors(self) -> dict[Label, Fraction]:
        return {label: share.value for label, share in zip(self.classes, self.prior_shares, strict=True)}

    @property
    def likelihoods(self) -> dict[Label, dict[str, Any]]:
        """P(the query's value | class), by label and then by column."""
        return {
            label: {f.column: f.fraction(k) if f.shares else f.densities[k].value for f in self.factors}
            for k, label in enumerate(self.classes)
        }

    @property
    def joint(self) -> dict[Label, Any]:
        """The prior times the likelihoods."""
        likelihoods = self.likelihoods
        return {label: math.prod(likelihoods[label].values(), start=prior) for label, prior in self.priors.items()}

    @property
    def posterior(self) -> dict[Label, Any] | None:
        """P(class | query); None if every class scores 0, when it is undefined."""
        if not self.winners:
            return None
        if self.fractions is not None:
            return dict(zip(self.classes, self.fractions, strict=True))
        import sympy

        odds = [0 if log is None else sympy.exp(log.to_sympy()) for log in self.log_odds]
        return {label: own / sympy.Add(*odds) for label, own in zip(self.classes, odds, strict=True)}

    @property
    def prediction(self) -> Label | None:
        """The most probable label, the first in a tie; None if the posterior is undefined."""
        return self.winners[0] if self.winners else None

    @property
    def vetoes(self) -> tuple[Veto, ...]:
        return tuple(
            Veto(factor.column, None if factor.power else factor.value, label)
            for factor in self.factors
            for label, share in zip(self.classes, factor.shares, strict=False)
            if share.value == 0
        )

    @property
    def smoothed(self) -> "BayesSolution":
        """The same problem with Laplace's smoothing, which cures every veto."""
        if not self.is_counted:
            raise ValueError("Given probabilities have no counts to smooth; give a small one in place of each 0.")
        parts = tuple(part.smoothed(Fraction(1)) if isinstance(part, Tally) else part for part in self.parts)
        return replace(self, parts=parts, alpha=Fraction(1))

    @cached_property
    def logistic(self) -> LogisticForm:
        """The model as logistic regression. Raises ValueError if a probability is 0, whose weight is infinite."""
        if self.zeros:
            column, value, label = self.zeros[0]
            event = quoted(column) + ("" if value is None else f" = {quoted(value)}")
            raise ValueError(
                f"{event} has probability 0 in class {quoted(label)}, so its logistic weight is infinite; "
                + ("smooth every value, as alpha=1 does." if self.is_counted else "give it a small one instead.")
            )
        return logistic_form([share.value for share in self.prior_shares], self.parts)

    @cached_property
    def zeros(self) -> tuple[Veto, ...]:
        """Every veto in the tables, whether or not the query meets it."""
        return tuple(
            Veto(value, None, label) if part.family == "counts" else Veto(part.name, value, label)
            for part in self.parts
            if isinstance(part, Tally)
            for v, value in enumerate(part.values)
            for k, label in enumerate(self.classes)
            if part.is_possible(v) and part.share(k, v).value == 0
        )

    @cached_property
    def factors(self) -> tuple[Factor, ...]:
        return tuple(found for found in self._evidence() if isinstance(found, Factor))

    @cached_property
    def skipped(self) -> tuple[Skipped, ...]:
        """The columns that are marginalised out."""
        return tuple(found for found in self._evidence() if isinstance(found, Skipped))

    @cached_property
    def products(self) -> tuple[Fraction, ...]:
        """Each joint probability without its Gaussian factors."""
        return tuple(
            math.prod((factor.fraction(k) for factor in self.factors if factor.shares), start=prior.value)
            for k, prior in enumerate(self.prior_shares)
        )

    @cached_property
    def log_joints(self) -> tuple[Log | None, ...]:
        """Each joint's logarithm, without the -ln(2π)/2 of each Gaussian factor; None for a vetoed class."""
        return tuple(
            sum((f.densities[k].log for f in self.factors if f.densities), Log.of(product)) if product else None
            for k, product in enumerate(self.products)
        )

    @cached_property
    def log_odds(self) -> tuple[Log | None, ...]:
        """Each class against the most probable one."""
        best = max((log for log in self.log_joints if log is not None), default=Log())
        return tuple(None if log is None else log - best for log in self.log_joints)

    @property
    def winners(self) -> tuple[Label, ...]:
        return tuple(label for label, log in zip(self.classes, self.log_odds, strict=True) if log == Log())

    @cached_property
    def fractions(self) -> tuple[Fraction, ...] | None:
        """The posterior, if it is rational."""
        if not self.winners or any(log is not None and (log.rational or log.root is None) for log in self.log_odds):
            return None
        odds = [(log and log.root) or Fraction(0) for log in self.log_odds]
        return tuple(own / sum(odds) for own in odds)

    @cached_property
    def decimals(self) -> tuple[Decimal, ...]:
        """The posterior, rounded. Needs a class that is not vetoed."""
        odds = [Decimal(0) if log is None else log.approximate().exp() for log in self.log_odds]
        return tuple(own / sum(odds) for own in odds)

    def joint_decimal(self, k: int) -> Decimal:
        log, gaussians = self.log_joints[k], sum(bool(factor.densities) for factor in self.factors)
        return Decimal(0) if log is None else log.approximate().exp() / ROOT_TWO_PI**gaussians

    def _evidence(self) -> Iterator[Factor | Skipped]:
        homes: dict[str, Tally | Bell] = {}
        for part in self.parts:
            homes |= dict.fromkeys(
                part.values if isinstance(part, Tally) and part.family == "counts" else [part.name], part
            )
        classes = range(len(self.classes))
        for column, value in self.query.items():
            home = homes.get(column)
            if value is None and isinstance(home, Tally) and home.family == "counts":
                continue  # A count that is not given is 0.
            if value is None or home is None:
                yield Skipped(column, value, "missing" if value is None else "constant")
            elif isinstance(home, Bell):
                yield Factor(column, value, densities=tuple(home.density(k, value) for k in classes))
            elif home.family != "counts" or value:
                counted = home.family == "counts"
                v = home.values.index(column) if counted else home.find(value)
                if v is None or not home.is_possible(v):
                    yield Skipped(column, value, "unseen")
                else:
                    shares = tuple(home.share(k, v) for k in classes)
                    yield Factor(column, value if counted else home.values[v], shares, power=value if counted else None)
