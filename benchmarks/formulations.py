"""Races NuSVC, SVR, NuSVR and OneClassSVM on adult: python benchmarks/formulations.py DATA_FOLDER"""

import argparse
import importlib
import sys
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from racing import geometric_mean, lead, race
from svm import CACHE_MB, MODULES, given
from workloads import Workload, adult, first_rows

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from reference_duals import dual_of

FORMULATIONS = {"NuSVC": {"nu": 0.4}, "SVR": {}, "NuSVR": {"nu": 0.4}, "OneClassSVM": {"nu": 0.4}}


def problem(name: str, workload: Workload) -> tuple[np.ndarray, np.ndarray | None]:
    """Regression predicts standardised age from the other columns."""
    if name.endswith("SVR"):
        return workload.X[:, 1:].copy(), workload.X[:, 0].copy()
    return workload.X, workload.y if name == "NuSVC" else None


def fit(contender: str, name: str, X: np.ndarray, y: np.ndarray | None) -> Any:
    kind = getattr(importlib.import_module(MODULES[contender]), name)
    return kind(gamma=0.05, tol=1e-3, cache_size=CACHE_MB, **FORMULATIONS[name]).fit(X, y)


def run(name: str, workload: Workload, contenders: list[str], rounds: int) -> float:
    X, y = problem(name, workload)
    contenders = [each for each in contenders if hasattr(importlib.import_module(MODULES[each]), name)]
    for each in contenders:
        fit(each, name, given(each, X[:3500]), None if y is None else y[:3500])  # Compiles, and starts the threads.
    laps = race({each: partial(fit, each, name, given(each, X), y) for each in contenders}, rounds)
    print(f"\n{name}: {X.shape[0]:,} × {X.shape[1]}, {FORMULATIONS[name]}")
    for each, (seconds, model) in laps.items():
        dual = dual_of(model, X, y, slack=1e-6 if each == "intelex" else 1e-12)
        print(
            f"  {each:13} fit {seconds:8.3f} s   support vectors {len(model.support_):6,}   "
            f"recomputed in float64: objective {dual.objective:.9g}, violation {dual.violation:.6f}"
        )
    print(f"  certified violation {laps['separatrix'].result.certificate_.violation:.6f}")
    print(f"  against the fastest peer: {lead(laps):.1f}×" if len(laps) > 1 else "  no chosen peer has it", flush=True)
    return lead(laps)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds adult_train.csv.gz and adult_test.csv.gz")
    parser.add_argument("--only", nargs="+", default=list(FORMULATIONS), choices=FORMULATIONS)
    parser.add_argument(
        "--peers",
        nargs="*",
        default=["intelex"],
        choices=list(MODULES)[1:],
        help="scikit-learn takes minutes for each fit, but is the only peer with OneClassSVM",
    )
    parser.add_argument("--rows", type=int, help="use only the first rows")
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    workload = first_rows(adult(options.folder), options.rows)
    leads = [run(name, workload, ["separatrix", *options.peers], options.rounds) for name in options.only]
    if raced := [ratio for ratio in leads if not np.isnan(ratio)]:
        print(
            f"\nGeometric mean against the fastest peer, over {len(raced)} formulations: {geometric_mean(raced):.1f}×"
        )


if __name__ == "__main__":
    main()
