"""Races SVC against scikit-learn and scikit-learn-intelex: python benchmarks/svm.py DATA_FOLDER"""

import argparse
import importlib
import multiprocessing
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from floors import fit_floor, predict_floor
from racing import geometric_mean, lead, race
from workloads import LARGE, MAIN, OTHERS, Workload, noisy

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from reference import violation

WORKLOADS = MAIN | OTHERS | LARGE
MODULES = {"separatrix": "separatrix.svm", "scikit-learn": "sklearn.svm", "intelex": "sklearnex.svm"}
CACHE_MB = 2000
REPEATS = 10  # Of a call too short to time alone.


def new_model(contender: str, workload: Workload) -> Any:
    return importlib.import_module(MODULES[contender]).SVC(**{"cache_size": CACHE_MB} | workload.parameters)


def given(contender: str, X: np.ndarray) -> np.ndarray:
    return X.astype(np.float32) if contender == "intelex" else X  # Its best case.


def peak_megabytes(workload: Workload) -> float:
    """The most memory that a fresh process holds for a fit and a prediction."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        return fresh.submit(_own_peak, workload).result()


def _own_peak(workload: Workload) -> float:
    new_model("separatrix", workload).fit(workload.X, workload.y).predict(workload.X_test)
    status = Path("/proc/self/status")
    return int(status.read_text().split("VmHWM:")[1].split()[0]) / 1024 if status.exists() else float("nan")


def repeated(call: Callable[..., Any], *arguments: Any) -> Callable[[], Any]:
    return lambda: [call(*arguments) for _ in range(REPEATS)]


def run(name: str, workload: Workload, contenders: list[str], rounds: int) -> tuple[float, float]:
    X, y, X_test, y_test, _ = workload

    def fit(contender: str, rows: np.ndarray) -> Any:
        return new_model(contender, workload).fit(rows, y)

    fits = race({each: partial(fit, each, given(each, X)) for each in contenders}, rounds)
    predictions = race({each: partial(fits[each].result.predict, given(each, X_test)) for each in contenders}, rounds)
    one_row = race({each: repeated(fits[each].result.predict, given(each, X_test[:1])) for each in contenders}, 3)
    print(f"\n{name}: {X.shape[0]:,} × {X.shape[1]}, {workload.parameters}")
    for each in contenders:
        print(
            f"  {each:13} fit {fits[each].seconds:8.3f} s   predict {predictions[each].seconds:7.4f} s   "
            f"one row {one_row[each].seconds / REPEATS * 1e3:6.2f} ms   "
            f"accuracy {np.mean(predictions[each].result == y_test):.4f}   "
            f"support vectors {len(fits[each].result.support_):,}"
        )
    ours = fits["separatrix"].result
    print(f"  {'floor':13} fit {fit_floor(ours, y):8.3f} s   predict {predict_floor(ours, len(X_test)):7.4f} s")
    recomputed = f"{violation(ours, X, y):.6f}" if name not in LARGE else "skipped"
    print(f"  violation {ours.certificate_.violation:.6f}, recomputed independently {recomputed}")
    print(f"  peak memory {peak_megabytes(workload):.0f} MB, for {X.nbytes / 2**20:.0f} MB of data")
    leads = f"fit {lead(fits):.1f}×, predict {lead(predictions):.1f}×, one row {lead(one_row):.1f}×"
    print(f"  against the fastest peer: {leads}", flush=True)
    return lead(fits), lead(predictions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds adult_train, adult_test, letter and shuttle as .csv.gz")
    parser.add_argument(
        "--only", nargs="+", default=list(MAIN), choices=WORKLOADS, metavar="NAME", help=", ".join(WORKLOADS)
    )
    parser.add_argument("--others", action="store_const", const=list(OTHERS), dest="only", help="all the others")
    parser.add_argument("--peers", nargs="*", default=["scikit-learn", "intelex"], choices=list(MODULES)[1:])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    contenders = ["separatrix", *options.peers]
    warm_up = noisy(3_500, C=1)
    for each in contenders:
        new_model(each, warm_up).fit(given(each, warm_up.X), warm_up.y).predict(given(each, warm_up.X))
    leads = [run(name, WORKLOADS[name](options.folder), contenders, options.rounds) for name in options.only]
    fit, predict = (geometric_mean(ratios) for ratios in zip(*leads, strict=True))
    print(f"\nGeometric mean against the fastest peer: fit {fit:.1f}×, predict {predict:.1f}×")


if __name__ == "__main__":
    main()
