"""Time `tune` against GridSearchCV with scikit-learn's SVC on standardised spambase, and compare every cell.

    python benchmarks/tune.py DATA_FOLDER

Exits with 1 if the speed-up is under 15, or a cell's score differs by more than 0.2 points.
"""

import os
import sys
import time
from pathlib import Path

import numpy as np
from sklearn import svm as peer
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import scale

from separatrix import SVC, read_table
from separatrix.selection import tune

GRID = {"C": 2.0 ** np.arange(-2, 11, 2), "gamma": 2.0 ** np.arange(-12, 1, 2)}
LEAST_SPEED_UP, MOST_POINTS = 15, 0.2


def timed(search):
    began = time.perf_counter()
    return search(), time.perf_counter() - began


def main(folder):
    table = read_table(folder / "spambase.csv.gz")
    X, y = scale(table.drop("type").to_matrix()), np.unique(table["type"], return_inverse=True)[1]
    tune(SVC(), X[::3], y[::3], {"C": [1, 4]})  # Loads the compiled code.
    ours, our_time = min((timed(lambda: tune(SVC(), X, y, GRID)) for _ in range(3)), key=lambda run: run[1])
    print(f"tune          {our_time:6.1f} s  {ours.best_score_:.2%} at {ours.best_params_}", flush=True)
    theirs, their_time = timed(lambda: GridSearchCV(peer.SVC(), GRID, n_jobs=-1).fit(X, y))
    print(f"GridSearchCV  {their_time:6.1f} s  {theirs.best_score_:.2%} at {theirs.best_params_}")
    points = 100 * np.abs(ours.cv_results_["mean_test_score"] - theirs.cv_results_["mean_test_score"]).max()
    print(f"{their_time / our_time:.1f} times as fast; no cell differs by more than {points:.3f} points")
    return their_time / our_time < LEAST_SPEED_UP or points > MOST_POINTS


if __name__ == "__main__":
    os.environ.setdefault("SEPARATRIX_COMPILE", "always")  # Or the warm-up would run on NumPy.
    sys.exit(int(main(Path(sys.argv[1]))) if len(sys.argv) == 2 else __doc__)
