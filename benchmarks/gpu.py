"""Times SVC on the card, beside its floor and the CPU engine: python benchmarks/gpu.py DATA_FOLDER"""

import argparse
import collections
import math
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from racing import race
from workloads import MAIN, Workload, fashion, first_rows, noisy

from separatrix import SVC
from separatrix._rows import cut
from separatrix.engine.cuda import device

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from reference import violation

WORKLOADS = {
    "fashion-60k": partial(fashion, counts=(60_000, 10_000)),
    "million": lambda folder: noisy(1_000_000, 50, C=1, gamma=0.02),
} | MAIN
# Seconds on an H100 or H200. The other workloads must be no slower than the CPU engine.
TARGETS = {"fashion-60k": {"fit": 0.3, "predict": 0.02}, "million": {"fit": 20.0}}
ACCURACY_SLACK = 0.002
MOST_CHECKED_ROWS = 100_000  # The independent check runs on the CPU.


def wait() -> None:
    device.cupy().cuda.get_current_stream().synchronize()


def floor(rows: np.ndarray, vectors: np.ndarray) -> float:
    """Seconds for the float64 products of rows and support vectors, already on the card, with nothing made of them."""
    rows, vectors = (device.cupy().asarray(each, np.float64) for each in (rows, vectors))

    def products() -> None:
        for run in cut(len(vectors), 4096):
            for span in cut(len(rows), 32_768):
                vectors[run] @ rows[span].T
        wait()

    return race({"floor": products}, 2)["floor"].seconds


def print_profile(call: Callable[[], Any]) -> None:
    """Waiting around every launch makes the call somewhat slower than it is."""
    seconds, launches, kernel = collections.Counter[str](), collections.Counter[str](), device._kernel

    def timed(library: Any, name: str, *arguments: Any) -> None:
        began = time.perf_counter()
        wait()
        idle = time.perf_counter()
        kernel(library, name)(*arguments)
        wait()
        seconds.update({"cuBLAS and CuPy": idle - began, name: time.perf_counter() - idle})
        launches[name] += 1

    with mock.patch.object(device, "_kernel", lambda *which: partial(timed, *which)):
        whole = race({"call": call}, 1)["call"].seconds
    seconds["host and copies"] = whole - seconds.total()
    for name, spent in seconds.most_common():
        print(f"      {name:16} {spent:8.4f} s" + (f" in {launches[name]:,} launches" if launches[name] else ""))


def verdict(is_met: bool) -> str:
    return "met" if is_met else "MISSED"


def run(name: str, workload: Workload, options: argparse.Namespace) -> None:
    X, y, X_test, y_test, parameters = workload
    print(f"\n{name}: {X.shape[0]:,} × {X.shape[1]}, {parameters}; {len(X_test):,} rows to predict", flush=True)
    ours = SVC(device="cuda", **parameters).fit(X, y)  # This warms the compilers and CuPy's pools of memory.
    with warnings.catch_warnings(action="ignore"):  # That it ran out of time is printed below.
        SVC(**parameters).fit(X[:5000], y[:5000])  # Compiling must not use up the CPU's max_time.
        cpu = SVC(cache_size=2000, max_time=options.cpu_seconds, **parameters)
        # More rows may need more loops compiled, so the first time stands only if the fit ran out of it.
        cpu_fit = race({"cpu": partial(cpu.fit, X, y)}, 1)["cpu"].seconds
        if is_fair := cpu.certificate_.stop == "converged":
            cpu_fit = race({"cpu": partial(cpu.fit, X, y)}, options.rounds)["cpu"].seconds
    accuracy, expected = ours.score(X_test, y_test), cpu.score(X_test, y_test)  # This warms the predictions.
    calls = {"fit": partial(SVC(device="cuda", **parameters).fit, X, y), "predict": partial(ours.predict, X_test)}
    on_cpu = {"fit": cpu_fit, "predict": race({"cpu": partial(cpu.predict, X_test)}, options.rounds)["cpu"].seconds}
    for step, rows in (("fit", X), ("predict", X_test)):
        seconds = race({"cuda": calls[step]}, options.rounds)["cuda"].seconds
        target = TARGETS.get(name, {}).get(step, on_cpu[step])
        print(
            f"  {step:8} card {seconds:8.4f} s   floor {floor(rows, ours.support_vectors_):8.4f} s   "
            f"CPU {on_cpu[step]:8.4f} s   target {target:.3g} s: {verdict(seconds <= target)}"
        )
        if options.profile:
            print_profile(calls[step])
    checked = violation(ours, X, y) if len(X) <= MOST_CHECKED_ROWS else math.nan
    print(
        f"  violation {ours.certificate_.violation:.6f}, recomputed independently {checked:.6f}: "
        f"{verdict(ours.certificate_.stop == 'converged' and not checked > ours.tol)}"
    )
    print(
        f"  accuracy {accuracy:.4f}, the CPU's {expected:.4f}: "
        + (verdict(abs(accuracy - expected) <= ACCURACY_SLACK) if is_fair else "the CPU's fit ran out of time")
    )
    print(f"  {ours.support_.size:,} support vectors; {ours.n_iter_.max():,} steps in the longest pair", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds adult_train, adult_test, letter and shuttle as .csv.gz")
    parser.add_argument(
        "--only", nargs="+", default=list(WORKLOADS), choices=WORKLOADS, metavar="NAME", help=", ".join(WORKLOADS)
    )
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--rows", type=int, help="train on only so many rows, to try the script out")
    parser.add_argument("--cpu-seconds", type=float, default=60, help="max_time for the CPU engine")
    parser.add_argument("--profile", action="store_true", help="split each time by kernel")
    options = parser.parse_args()
    if reason := device.why_no_device():
        sys.exit(reason)
    runtime = device.cupy().cuda.runtime
    print(runtime.getDeviceProperties(runtime.getDevice())["name"].decode())
    for name in options.only:
        try:
            workload = WORKLOADS[name](options.folder)
        except FileNotFoundError as error:
            print(f"\n{name}: skipped, as {error.filename} is missing")
            continue
        run(name, first_rows(workload, options.rows) if options.rows else workload, options)


if __name__ == "__main__":
    main()
