"""Races fits of under 200 rows, of every formulation, against the peers: python benchmarks/tiny.py"""

import importlib
import itertools
import warnings

from racing import lead, race
from sklearn.datasets import load_iris
from svm import MODULES, REPEATS, given, repeated
from workloads import noisy

KINDS = "SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM"
ROUNDS = 20


def main() -> None:
    warnings.filterwarnings("ignore", "With nu=0.5 the boundary means nothing")
    sets = {f"{rows} × 20": noisy(rows)[:2] for rows in (30, 80, 199)}
    sets["iris"] = load_iris(return_X_y=True)
    print("| Rows | Kernel |", " | ".join(KINDS), "|")
    for (name, (X, y)), kernel in itertools.product(sets.items(), ("rbf", "linear")):
        cells = []
        for kind in KINDS:
            models = {each: getattr(importlib.import_module(module), kind, None) for each, module in MODULES.items()}
            fits = {
                each: repeated(model(kernel=kernel).fit, given(each, X), y) for each, model in models.items() if model
            }
            laps = race(fits, ROUNDS)
            cells.append(f"{laps['separatrix'].seconds / REPEATS * 1e3:.1f}; {lead(laps):.2f}×")
        print(f"| {name} | {kernel} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
