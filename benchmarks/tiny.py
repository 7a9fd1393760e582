"""Races fits of under 200 rows, of every formulation, against one peer: python benchmarks/tiny.py"""

import argparse
import gc
import importlib
import itertools
import timeit
import warnings
from functools import partial

import numpy as np
from sklearn.datasets import load_iris
from svm import MODULES, given
from workloads import noisy

KINDS = "SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM"
TURNS, FITS = 60, 5


def cell(kind: str, kernel: str, X: np.ndarray, y: np.ndarray, peer: str) -> str:
    """Our milliseconds, and the lead. Noise outlasts a turn, so the median ratio is steadier than the best times."""
    models = {each: getattr(importlib.import_module(MODULES[each]), kind, None) for each in ("separatrix", peer)}
    if models[peer] is None:
        return ""
    fits = [partial(model(kernel=kernel).fit, given(each, X), y) for each, model in models.items()]
    ours, theirs = np.array([[timeit.timeit(fit, gc.enable, number=FITS) for fit in fits] for _ in range(TURNS)]).T
    return f"{np.median(ours) / FITS * 1e3:.1f}; {np.median(theirs / ours):.2f}×"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", default="scikit-learn", choices=list(MODULES)[1:])
    peer = parser.parse_args().peer
    warnings.filterwarnings("ignore", "With nu=0.5 the boundary means nothing")
    sets = {f"{rows} × 20": noisy(rows)[:2] for rows in (30, 80, 199)} | {"iris": load_iris(return_X_y=True)}
    print("| Rows | Kernel |", " | ".join(KINDS), "|")
    for (name, (X, y)), kernel in itertools.product(sets.items(), ("rbf", "linear")):
        print(f"| {name} | {kernel} |", " | ".join(cell(kind, kernel, X, y, peer) for kind in KINDS), "|", flush=True)


if __name__ == "__main__":
    main()
