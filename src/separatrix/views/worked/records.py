"""Results as JSON data, whose rows count from 1.

An exact number is a string such as "3/2" or "sqrt(10)/10", and a rounded one is a JSON number.
"""

from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from typing import Any

from separatrix.exact.bayes_result import BayesSolution, Factor
from separatrix.exact.held_out import Query
from separatrix.exact.kernel_trick import KernelSolution
from separatrix.exact.kernel_verdict import KernelVerdict
from separatrix.exact.log_odds import contrast
from separatrix.exact.logarithm import Log
from separatrix.exact.margin import Addition, SVMSolution, lowest_terms
from separatrix.exact.margin_problem import DecimalProblem, MarginProblem
from separatrix.exact.tallies import Tally
from separatrix.kernels.feature_map import point_names
from separatrix.kernels.features import Feature, source
from separatrix.kernels.symbolic import Surd, digits_of

Record = dict[str, Any]


def svm_record(solution: SVMSolution) -> Record:
    problem, optimum = solution.problem, solution.optimum
    record: Record = {
        "columns": problem.columns,
        "classes": [str(label) for label in problem.classes],
        "C": digits_of(problem.C) if problem.C else "inf",
        "exact": problem.is_exact,
        "features": [feature.written(problem.columns) for feature in problem.features] if problem.is_exact else None,
        "images": [_numbers(problem.with_roots(image)) for image in problem.images] if problem.is_exact else None,
        "separable": solution.separable,
        "witness": _numbers(solution.witness) if solution.witness else None,
        **dict.fromkeys(["w", "b", "b_interval", "alpha", "unique", "support", "on_margin", "misclassified"]),
        **dict.fromkeys(["margin", "boundary", "conditions", "queries", "leave_one_out"]),
    }
    if isinstance(problem, DecimalProblem):
        record["gamma"] = digits_of(problem.gamma)
    if optimum is None:
        return record
    if problem.is_exact and not optimum.decision.is_constant:
        left, right = lowest_terms(optimum.decision)
        record["boundary"] = f"{source(left, problem.columns)} = {digits_of(right)}"
    if solution.asked.points:
        record["queries"] = list(map(_query, solution.queries))
    if solution.asked.leave_one_out and (held_out := solution.leave_one_out):
        record["leave_one_out"] = {
            "error": digits_of(held_out.error),
            "bound": digits_of(held_out.bound),
            "mistakes": [i + 1 for i in held_out.mistakes],
            "scores": [_computed(problem, omission.score) for omission in held_out.omissions],
        }
    return record | {
        "w": _numbers(optimum.w) if problem.is_exact else None,
        "b": _computed(problem, optimum.b),
        "b_interval": [_computed(problem, b) for b in optimum.b_interval],
        "alpha": [_computed(problem, alpha) for alpha in optimum.alpha],
        "unique": solution.unique,
        "support": [i + 1 for i in optimum.support],
        "on_margin": [i + 1 for i in optimum.on_margin],
        "misclassified": [i + 1 for i in solution.misclassified or ()],
        "margin": _computed(problem, optimum.margin) if optimum.margin else "inf",
        "conditions": optimum.conditions,
    }


def _computed(problem: MarginProblem, value: Fraction | Surd | None) -> str | float | None:
    return None if value is None else _number(value) if problem.is_exact else float(value)


def _query(query: Query) -> Record:
    problem = query.optimum.problem
    return {
        "point": _numbers(query.point),
        "value": _computed(problem, query.f),
        "prediction": None if query.prediction is None else str(query.prediction),
        "distance": _computed(problem, query.gap),
    }


def addition_record(addition: Addition) -> Record:
    scores = [_computed(addition.before.problem, score) for score in addition.scores]
    added = {"changed": addition.changed, "reason": addition.reason, "scores": scores}
    return svm_record(addition.before) | {"added": added | {"solution": svm_record(addition.solution)}}


def kernel_record(solution: KernelSolution) -> Record:
    def term(feature: Feature) -> str:
        sides = [source(feature.poly, names) for names in point_names(solution.columns)]
        factors = [
            digits_of(feature.weight),
            *(f"({side})" if " " in side or side[0] == "-" else side for side in sides),
        ]
        return "*".join(factor for factor in factors if factor != "1") or "1"

    return {
        "valid": True,
        "features": [feature.written(solution.columns) for feature in solution.features],
        "kernel": " + ".join(map(term, solution.features)),
    }


def verdict_record(verdict: KernelVerdict) -> Record:
    def written(value: Fraction | Decimal) -> str | float:
        return digits_of(value) if isinstance(value, Fraction) else float(value)

    found, steps = verdict.counter_example, list(dict.fromkeys(verdict.proof.in_order() if verdict.proof else ()))
    names = ["(x.z)", "", "norm(x)", "norm(z)", *(f"{point}{j + 1}" for j in range(verdict.width) for point in "xz")]
    proof = [
        {
            "rule": step.rule,
            "formula": source(step.poly, names).replace("`", ""),
            "from": [steps.index(part) + 1 for part in step.parts],
        }
        for step in steps
    ]
    return {
        "kernel": verdict.formula.text,
        "domain": verdict.domain,
        "valid": verdict.valid,
        "proof": proof or None,
        "points": found and list(map(_numbers, found.points)),
        "matrix": found and [list(map(written, row)) for row in found.gram],
        "coefficients": verdict.coefficients,
        "value": found and written(found.value),
        "disproof": verdict.disproof,
        "undefined_at": verdict.undefined and list(map(_numbers, verdict.undefined)),
        "restricted": verdict.restricted and verdict_record(verdict.restricted),
    }


def bayes_record(solution: BayesSolution) -> Record:
    def by_class(values: Iterable[Any]) -> Record:
        return dict(zip(map(str, solution.classes), values, strict=True))

    classes = range(len(solution.classes))
    gaussians = [[_factor(f, k) for f in solution.factors if f.densities] for k in classes]
    joints = ["*".join([digits_of(solution.products[k]), *gaussians[k]]) for k in classes]
    posterior = (
        _numbers(solution.fractions) if solution.fractions else [f"({j})/({' + '.join(joints)})" for j in joints]
    )
    tallies = [part for part in solution.parts if isinstance(part, Tally) and solution.is_counted]
    return {
        "target": solution.target,
        "query": {column: None if value is None else str(value) for column, value in solution.query.items()},
        "priors": by_class(_numbers(solution.priors.values())),
        "counts": {
            t.name: by_class(dict(zip(map(str, t.values), _numbers(row), strict=True)) for row in t.counts)
            for t in tallies
        },
        "likelihoods": by_class({f.column: _factor(f, k) for f in solution.factors} for k in classes),
        "skipped": {skipped.column: skipped.why for skipped in solution.skipped},
        "unknown_words": [word for text in solution.texts for word in text.unknown],
        "measurements": solution.measurements,
        "joint": by_class(joints),
        "posterior": by_class(posterior) if solution.winners else None,
        "probabilities": by_class(map(float, solution.decimals)) if solution.winners else None,
        "prediction": str(solution.prediction) if solution.winners else None,
        "vetoes": [
            {key: None if part is None else str(part) for key, part in veto._asdict().items()}
            for veto in solution.vetoes
        ],
        "smoothed": bayes_record(solution.smoothed) if solution.vetoes and solution.is_counted else None,
        "logistic": None if solution.zeros else _logistic(solution),
    }


def _logistic(solution: BayesSolution) -> Record:
    def signed(logs: tuple[Log, ...]) -> str | list[str]:
        texts = [_log(log) for log in contrast(logs)]
        return texts[0] if len(logs) == 2 else texts

    form = solution.logistic
    return {"intercept": signed(form.offsets), "weights": {term.name: signed(term.weights) for term in form.terms}}


def _factor(factor: Factor, k: int) -> str:
    if factor.shares:
        return digits_of(factor.fraction(k))
    density = factor.densities[k]
    return f"exp({digits_of(density.log.rational)})/sqrt(2*pi*{digits_of(density.variance)})"


def _log(log: Log) -> str:
    logarithm = f"log({digits_of(log.root)})" if log.root else f"log({digits_of(log.square)})/2"
    return " + ".join([digits_of(log.rational)] * bool(log.rational) + [logarithm] * (log.square != 1)) or "0"


def _numbers(values: Iterable[Fraction | Surd]) -> list[str]:
    return list(map(_number, values))


def _number(value: Fraction | Surd) -> str:
    if not isinstance(value, Surd):
        return digits_of(value)
    if value.radicand == 1:
        return digits_of(value.coefficient)
    top, slash, bottom = digits_of(value.coefficient).partition("/")
    return {"1": "", "-1": "-"}.get(top, top + "*") + f"sqrt({digits_of(value.radicand)}){slash}{bottom}"
