"""How SVC's time falls with a second core, and how time and memory grow: python benchmarks/scaling.py DATA_FOLDER"""

import argparse
from functools import partial
from pathlib import Path

from racing import geometric_mean, race
from svm import WORKLOADS, new_model, peak_megabytes
from workloads import MAIN, Workload, first_rows


def fit(workload: Workload, n_jobs: int) -> object:
    return new_model("separatrix", workload).set_params(n_jobs=n_jobs).fit(workload.X, workload.y)


def run(name: str, workload: Workload, rounds: int) -> tuple[float, float]:
    tenth = first_rows(workload, len(workload.X) // 10)
    contenders = {"one": partial(fit, workload, 1), "two": partial(fit, workload, 2), "tenth": partial(fit, tenth, 2)}
    fits = race(contenders, rounds)
    predictions = race({each: partial(lap.result.predict, workload.X_test) for each, lap in fits.items()}, rounds)
    gains = [laps["one"].seconds / laps["two"].seconds for laps in (fits, predictions)]
    growth = [laps["two"].seconds / laps["tenth"].seconds for laps in (fits, predictions)]
    print(
        f"{name:8} two cores: fit {gains[0]:.2f}×, predict {gains[1]:.2f}×   ten times the rows: fit {growth[0]:.0f}×, "
        f"predict {growth[1]:.1f}×, peak memory {peak_megabytes(tenth):.0f} to {peak_megabytes(workload):.0f} MB",
        flush=True,
    )
    return gains[0], gains[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds adult_train, adult_test, letter and shuttle as .csv.gz")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--only", nargs="+", default=list(MAIN), choices=WORKLOADS, metavar="NAME")
    options = parser.parse_args()
    gains = [run(name, WORKLOADS[name](options.folder), options.rounds) for name in options.only]
    fit_gain, predict_gain = (geometric_mean(each) for each in zip(*gains, strict=True))
    print(f"Geometric mean on two cores: fit {fit_gain:.2f}×, predict {predict_gain:.2f}×")


if __name__ == "__main__":
    main()
