"""Races SVC against scikit-learn and scikit-learn-intelex: python benchmarks/svm.py DATA_FOLDER"""

import argparse
import importlib
import multiprocessing
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from racing import geometric_mean, lead, race
from workloads import LARGE, MAIN, OTHERS, Workload, noisy

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from reference import violation

WORKLOADS = MAIN | OTHERS | LARGE
MODULES = {"separatrix": "separatrix.svm", "scikit-learn": "sklearn.svm", "intelex": "sklearnex.svm"}
CACHE_MB = 2000


def new_model(contender: str, workload: Workload) -> Any:
    return importlib.import_module(MODULES[contender]).SVC(tol=1e-3, cache_size=CACHE_MB, **workload.parameters)


def given(contender: str, X: np.ndarray) -> np.ndarray:
    return X.astype(np.float32) if contender == "intelex" else X  # Its best case.


def peak_megabytes(workload: Workload) -> float:
    """The most memory that this process, which must be fresh, has held after a fit and a prediction."""
    new_model("separatrix", workload).fit(workload.X, workload.y).predict(workload.X_test)
    status = Path("/proc/self/status")
    return int(status.read_text().split("VmHWM:")[1].split()[0]) / 1024 if status.exists() else float("nan")


def run(name: str, workload: Workload, contenders: list[str], rounds: int) -> tuple[float, float]:
    X, y, X_test, y_test, _ = workload

    def fit(contender: str, rows: np.ndarray) -> Any:
        return new_model(contender, workload).fit(rows, y)

    fits = race({each: partial(fit, each, given(each, X)) for each in contenders}, rounds)
    predictions = race({each: partial(fits[each].result.predict, given(each, X_test)) for each in contenders}, rounds)
    print(f"\n{name}: {X.shape[0]:,} × {X.shape[1]}, {workload.parameters}")
    for each in contenders:
        print(
            f"  {each:13} fit {fits[each].seconds:8.3f} s   predict {predictions[each].seconds:7.4f} s   "
            f"accuracy {np.mean(predictions[each].result == y_test):.4f}   "
            f"support vectors {len(fits[each].result.support_):,}"
        )
    ours = fits["separatrix"].result
    recomputed = f"{violation(ours, X, y):.6f}" if name not in LARGE else "skipped"
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        peak = fresh.submit(peak_megabytes, workload).result()
    print(f"  violation {ours.certificate_.violation:.6f}, recomputed independently {recomputed}")
    print(f"  peak memory {peak:.0f} MB, for {X.nbytes / 2**20:.0f} MB of data and cache_size={CACHE_MB}")
    print(f"  against the fastest peer: fit {lead(fits):.1f}×, predict {lead(predictions):.1f}×", flush=True)
    return lead(fits), lead(predictions)


def small_work(contenders: list[str]) -> None:
    X, y, X_test, _, parameters = noisy(150, C=1)
    print()
    for each in contenders:
        model = new_model(each, Workload(X, y, X, y, parameters))
        for label, call in (
            ("150-row fit", partial(model.fit, X, y)),
            ("one row", lambda m=model: m.predict(X_test[:1])),
        ):
            times = []
            for _ in range(50):
                start = time.perf_counter()
                call()
                times.append(time.perf_counter() - start)
            print(f"  {each:13} {label}: {np.median(times) * 1e3:.2f} ms (median)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds adult_train, adult_test, letter and shuttle as .csv.gz")
    parser.add_argument(
        "--only", nargs="+", default=list(MAIN), choices=WORKLOADS, metavar="NAME", help=", ".join(WORKLOADS)
    )
    parser.add_argument("--peers", nargs="*", default=["scikit-learn", "intelex"], choices=list(MODULES)[1:])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    contenders = ["separatrix", *options.peers]
    warm_up = noisy(3_500, C=1)
    for each in contenders:
        new_model(each, warm_up).fit(given(each, warm_up.X), warm_up.y).predict(given(each, warm_up.X))
    leads = [run(name, WORKLOADS[name](options.folder), contenders, options.rounds) for name in options.only]
    small_work(contenders)
    fit, predict = (geometric_mean(ratios) for ratios in zip(*leads, strict=True))
    print(f"\nGeometric mean against the fastest peer: fit {fit:.1f}×, predict {predict:.1f}×")


if __name__ == "__main__":
    main()
