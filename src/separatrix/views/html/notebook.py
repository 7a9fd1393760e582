"""What a result shows when it ends a notebook's cell."""

import math
from typing import Any

from separatrix.engine.problem import Certificate
from separatrix.selection.results import Comparison, Tuning
from separatrix.views.html.explanation import explanation_sections
from separatrix.views.html.page import Grid, Section, fragment
from separatrix.views.html.searches import comparison_sections, tuning_sections

LISTED_TERMS = 20
STOPS = {
    "max_iter": "Not optimal: the solver reached max_iter.",
    "max_time": "Not optimal: the solver reached max_time.",
    "precision": "Not optimal: rounding allows no better.",
}


def display_of(result: Any) -> str:
    match result:
        case Certificate():
            return fragment([_certificate(result)])
        case Tuning():
            return fragment(tuning_sections(result))
        case Comparison():
            return fragment(comparison_sections(result))
    return fragment(explanation_sections(result, "The row", LISTED_TERMS))


def _certificate(certificate: Certificate) -> Section:
    indefinite = math.isnan(certificate.gap)
    reached = "Stationary: the kernel is indefinite, so a better solution may exist." if indefinite else "Optimal."
    rows = [
        (
            "Worst violation",
            f"{certificate.violation:.2g}",
            "How far any training row is from the optimality conditions",
        ),
        (
            "Duality gap",
            "none" if indefinite else f"{certificate.gap:.2g}",
            "A bound on the objective's relative error",
        ),
        ("Stop", certificate.stop, "Why the solver ended"),
    ]
    return Section(text=[STOPS.get(certificate.stop, reached)], grid=Grid(("Measure", "Value", "Meaning"), rows, "<><"))
