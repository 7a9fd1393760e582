"""Says early that an exact kernel SVM will take long, and names the way out."""

import warnings
from typing import TYPE_CHECKING, Any

from separatrix.cli.console import note

if TYPE_CHECKING:
    from separatrix.cli.job import Job

LONG_SECONDS = 600
TRIAL_ROWS = 8000
# One core's time for each row, support vector and column. A kernel value costs as much as 20 columns besides.
_SECONDS, _VALUE_COLUMNS = 5e-11, 20
_TRIAL_STEPS = 2_000_000


def note_if_long(job: "Job") -> None:
    estimator, rows = job.estimator, len(job.table)
    is_exact = type(estimator).__name__ in ("SVC", "NuSVC") and estimator.kernel != "linear"
    if not is_exact or estimator.device != "cpu" or (estimator.max_time or LONG_SECONDS + 1) <= LONG_SECONDS:
        return
    if rows > 10 * TRIAL_ROWS and (seconds := estimated_seconds(job)) > LONG_SECONDS:
        duration = f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:,.0f} hours"
        note(
            f"an exact SVM of {rows:,} rows looks set to take about {duration}. For one that learns from every row "
            "far sooner, press Ctrl-C and add --budget 2000."
        )


def estimated_seconds(job: "Job") -> float:
    """From a trial on a few rows. A fit's work is rows × support vectors, or rows × steps where it takes many."""
    import numpy as np
    from sklearn.base import clone

    from separatrix._threads import thread_count
    from separatrix.engine.rows import sparse_width
    from separatrix.models import TableModel

    rows, trial = len(job.table), clone(job.estimator).set_params(probability=False, max_iter=_TRIAL_STEPS)
    some = job.table[np.sort(np.random.default_rng(0).choice(rows, TRIAL_ROWS, replace=False))]
    try:
        with warnings.catch_warnings(action="ignore"):
            svm: Any = TableModel(trial, text=job.text).fit(some, job.target).estimator_
    except ValueError:  # These rows may lack a class. Any fault of them all is for the fit itself to report.
        return 0.0
    terms = max(svm.record.weights.nnz, svm.n_iter_.sum() / 2) * rows / TRIAL_ROWS
    columns = min(svm.n_features_in_, sparse_width(svm.support_vectors_)) + _VALUE_COLUMNS
    seconds = terms * (2 * rows / svm.classes_.size) * columns * _SECONDS / thread_count(svm.n_jobs) ** 0.7
    return float(seconds * (2 if job.estimator.wants_probabilities else 1))
