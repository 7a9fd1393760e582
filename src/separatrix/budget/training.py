"""The course of a fit: survey the rows, fit the pilot, choose the centres, descend on the sample, then on every row."""

import dataclasses
import math
import time
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_random_state

from separatrix._progress import Watch
from separatrix._types import Floats, Ints, Matrix
from separatrix.budget.basis import Basis, Features
from separatrix.budget.batch import Source
from separatrix.budget.calibration import sigmoids_of
from separatrix.budget.passes import Contests, Draw, Pass, Sums
from separatrix.budget.pilot import Pilot, scaled_down
from separatrix.budget.sample import Ceilings, Drawn, Sample, batch_of, ceiling_for, keys_of, stacked, steady
from separatrix.budget.solver import Settings, Solver, Stage, StandIn
from separatrix.budget.survey import survey_of
from separatrix.engine import plan
from separatrix.engine.problem import Certificate
from separatrix.kernels.forms import explicit_features
from separatrix.svm.fitted import FittedSVM, Optima
from separatrix.svm.kernel_choice import resolve_gamma, resolve_kernel
from separatrix.svm.labels import classes_of
from separatrix.svm.parameters import CALIBRATED
from separatrix.svm.voting import orientation_of

SMOOTHING = 0.5
MOST_PASSES = 500
_SAMPLE_GAP, _SAMPLE_PASSES = 0.3, 60
_SMALL_SHARE = 0.3  # A sample of less gets a descent of its own first.
_TYPICAL_PASSES = 30
# In a pass. Fewer are quick in float64 too, whose sums hardly depend on how the rows are split.
_FLOAT32_VALUES = 1e8


class Fit(NamedTuple):
    record: FittedSVM
    certificate: Certificate
    smoothing: float
    passes: int
    sigmoids: tuple[Floats, Floats]


class Training:
    """Making one takes the first pass, and sets the model's attributes that describe the rows."""

    def __init__(self, model: Any, source: Source, watch: Watch) -> None:
        self._model, self._source, self._watch = model, source, watch
        self._seed = int(check_random_state(model.random_state or 0).randint(2**31))
        survey = survey_of(source, model.budget, self._seed)
        totals = steady(np.array([survey.totals[label] for label in survey.labels.tolist()], np.float64))
        classes = classes_of(survey.labels, totals, model.class_weight)
        self._survey, self._totals, self._factors = survey, totals[classes.codes >= 0], classes.factors
        self._labels = classes.labels.tolist()
        self._drawn = [survey.sample.drawn[label] for label in self._labels]
        self.sample = scaled_down(self._drawn, self._totals, self._factors)
        model.classes_, model.class_weight_ = classes.labels, classes.factors
        model.shape_fit_, model.n_features_in_ = (survey.sample.rows, survey.columns), survey.columns
        vars(model).pop("feature_names_in_", None)
        if survey.names is not None:
            model.feature_names_in_ = np.array(survey.names, dtype=object)
        self._gamma = resolve_gamma(model, self.sample.X, self.sample.weights, float(steady(survey.moments.variance)))
        self._kernel = resolve_kernel(model, self._gamma)

    def run(self) -> Fit:
        model, is_explicit = self._model, explicit_features(self._kernel) is not None
        pilot = self._pilot()
        fits = is_explicit or pilot.svc.support_.size <= model.budget
        if model.smoothing == "auto" and pilot.is_whole and fits and pilot.svc.certificate_.stop == "converged":
            return self._exact(pilot)
        basis: Basis
        if is_explicit:
            basis, chosen = Features(self._kernel, self.sample.X), [np.empty(0, np.int64)] * len(self._drawn)
        else:
            values = (self._survey.sample.rows * _TYPICAL_PASSES + 20 * model.budget) * model.budget
            backend = plan.backend_on("cpu", lambda: values * plan.value_seconds(self._kernel, self.sample.X))
            chosen = pilot.centres(np.array([each.keys.size for each in self._drawn]), model.budget, backend)
            basis = backend.centres(self._kernel, self._rows_at(chosen))
        smoothing = SMOOTHING if model.smoothing == "auto" else float(model.smoothing)
        owners = np.repeat(np.arange(len(chosen)), [each.size for each in chosen])
        settings = Settings(float(model.C), smoothing, float(model.tol), model.n_jobs, self._watch)
        solver = Solver(basis, owners, self.sample, settings)
        if self._survey.sample.rows * basis.count < _FLOAT32_VALUES:
            solver.precision = np.float64
        vectors = [(each.X, *pilot.multipliers(code)) for code, each in enumerate(self._drawn)]
        record = pilot.svc.record
        origin = basis.origin if isinstance(basis, Features) else None
        intercepts = record.intercept + (0 if origin is None else record.directions @ origin)
        solver.start_from([(X[rows], alpha) for X, rows, alpha in vectors], record.orientation * intercepts)
        return self._descended(solver, chosen, owners)

    def _pilot(self, **more: Any) -> Pilot:
        model, left = self._model, self._watch.deadline - time.monotonic()
        more |= {"C": model.C, "kernel": self._kernel, "tol": min(model.tol, 1e-3), "cache_size": model.cache_size}
        more |= {"n_jobs": model.n_jobs, "random_state": self._seed}
        more |= {"max_time": None if math.isinf(left) else max(left / 2, 1e-3)}
        return Pilot.of(self._drawn, self._totals, self._factors, model.budget, **more)

    def _rows_at(self, chosen: list[Ints]) -> Matrix:
        return stacked([each.X[rows] for each, rows in zip(self._drawn, chosen, strict=True)]).astype(np.float64)

    def _positions_at(self, chosen: list[Ints]) -> Ints:
        return np.concatenate([each.positions[rows] for each, rows in zip(self._drawn, chosen, strict=True)])

    def _exact(self, pilot: Pilot) -> Fit:
        """The pilot has seen every row, and is within the budget."""
        svc, chosen = pilot.svc, [pilot.multipliers(code)[0] for code in range(len(self._drawn))]
        record = dataclasses.replace(
            svc.record, gamma=self._gamma, support=self._positions_at(chosen), ignored_input=None
        )
        if explicit_features(self._kernel) is not None:
            record = dataclasses.replace(
                record,
                given_directions=record.directions,
                support=record.support[:0],
                vectors=record.vectors[:0],
                per_class=0 * record.per_class,
                dual_coef=record.dual_coef[:, :0],
            )
        folded = self._pilot(probability=self._model.probability).svc if self._model.wants_probabilities else svc
        return Fit(record, svc.certificate_, 0.0, 1, (folded.probA_, folded.probB_))

    def _descended(self, solver: Solver, chosen: list[Ints], owners: Ints) -> Fit:
        model, sample, is_whole = self._model, self.sample, all(each.is_whole for each in self._drawn)
        most = MOST_PASSES if model.max_iter == -1 else max(model.max_iter, 1)
        shares = steady(np.array([each.weights.sum() for each in self._drawn])) / self._totals
        chances = [np.full(each.keys.size, share) for each, share in zip(self._drawn, shares, strict=True)]
        uniform, passes = self._stand_in(self._drawn, chances), 0
        if most > 1 and (is_whole or shares @ self._totals < _SMALL_SHARE * self._totals.sum()):
            numbered, itself = {code: (code, 1.0) for code in range(len(chosen))}, np.ones(sample.weights.size)
            stage = Stage(lambda one: one.over(sample), numbered, sample.weights.size, StandIn(sample, itself), None)
            solver.descend(
                stage,
                model.tol if is_whole else _SAMPLE_GAP,
                min(most - 1, most if is_whole else _SAMPLE_PASSES),
                certify=False,
            )
            if is_whole:
                passes, solver.precision = solver.passes, np.float64
        classes = dict(zip(self._labels, enumerate(self._factors.tolist()), strict=True))
        stage = Stage(
            self._total, classes, self._survey.sample.rows, uniform, None if is_whole else self._total_and_draw
        )
        stop = solver.descend(stage, model.tol, most - passes, certify=True)
        gap = min(solver.gap, 1.0)  # Multipliers of zero give the dual 0.
        certificate, passes = Certificate(gap, gap, stop), passes + solver.passes
        sigmoids = np.empty((2, 0))
        if model.wants_probabilities:
            unweighting = 1 / self._factors if model.probability == CALIBRATED else np.ones(len(chosen))
            sigmoids = sigmoids_of(solver, stage, unweighting)
        record = self._record(solver, chosen, owners, certificate)
        return Fit(record, certificate, solver.settings.smoothing, passes, (sigmoids[0], sigmoids[1]))

    def _stand_in(self, drawn: list[Drawn], chances: list[Floats]) -> StandIn:
        weights = [d.weights * f / c for d, f, c in zip(drawn, self._factors, chances, strict=True)]
        return StandIn(
            batch_of(drawn, weights), np.concatenate(chances) / np.concatenate([d.amounts[1] for d in drawn])
        )

    def _total(self, one: Pass) -> Sums:
        sums: Sums = self._source.total(one.over, Sums.merge)
        survey = self._survey
        if sums is None or sums.rows != survey.sample.rows or (sums.checksum - survey.checksum) % 2**64:
            raise ValueError(
                "The rows changed between two passes. Leave the files as they are during a fit, and persist a Dask "
                "collection that comes out differently each time."
            )
        return sums

    def _total_and_draw(self, one: Pass, before: list[Contests]) -> tuple[Sums, StandIn]:
        draw = Draw(self._model.budget, self._seed, before, {})
        ceilings = self._ceilings(dataclasses.replace(one, draw=draw)) if self._source.is_remote else {}
        sums = self._total(dataclasses.replace(one, draw=draw._replace(ceilings=ceilings)))
        assert isinstance(sums.sample, Sample)
        drawn = [sums.sample.drawn[label] for label in self._labels]
        reaches = (
            min(each.reach, ceilings.get(label, np.inf)) for label, each in zip(self._labels, drawn, strict=True)
        )
        chances = [np.minimum(1.0, reach * self._importance(each)) for reach, each in zip(reaches, drawn, strict=True)]
        return sums, self._stand_in(drawn, chances)

    def _importance(self, drawn: Drawn) -> Floats:
        """A `Draw` divides each key by it, and so multiplies the row's chance."""
        return keys_of(drawn.X, self._seed) / drawn.keys

    def _ceilings(self, one: Pass) -> Ceilings:
        """For this pass's draw, from what it makes of the uniform sample."""
        numbered = {code: one.classes[label] for code, label in enumerate(self._labels)}
        trial = dataclasses.replace(one, classes=numbered).over(self.sample)
        assert isinstance(trial.sample, Sample)
        return {
            label: ceiling_for(self._importance(trial.sample.drawn[code]), self._drawn[code].reach)
            for code, label in enumerate(self._labels)
        }

    def _record(self, solver: Solver, chosen: list[Ints], owners: Ints, certificate: Certificate) -> FittedSVM:
        count, basis, pairs = len(chosen), solver.basis, solver.pairs
        sign, table, directions = orientation_of(count), np.zeros((count - 1, owners.size)), None
        intercept, coefs = sign * np.array([p.best.x[-1] for p in pairs]), [sign * p.coef(p.best.x) for p in pairs]
        if isinstance(basis, Features):
            directions = np.array(coefs)
            intercept -= directions @ basis.origin if basis.origin is not None else 0
        else:
            for (i, j), pair, coef in zip(solver.sides, pairs, coefs, strict=True):
                table[np.where(owners[pair.used] == i, j - 1, i), pair.used] = coef
        kept = table.any(axis=0)
        squared_norm, objective = np.array([(p.best.x[:-1] @ p.best.x[:-1], p.best.objective) for p in pairs]).T
        return FittedSVM(
            *(self._kernel, self._gamma, self._positions_at(chosen)[kept], self._rows_at(chosen)[kept]),
            per_class=np.bincount(owners[kept], minlength=count).astype(np.int32),
            dual_coef=table[:, kept],
            intercept=intercept,
            balanced=False,
            given_directions=directions,
            optima=Optima(intercept, squared_norm, objective, certificate, {}),
        )
