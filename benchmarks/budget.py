"""Race BudgetSVC with the exact SVM and with Nystroem + LinearSVC, stream it from Parquet, and spread it over workers.

python benchmarks/budget.py DATA [--only exact nystroem accuracy files workers]
"""

import argparse
import pickle
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import workloads
from racing import race
from streaming import peak_memory

TEST_ROWS = 400_000
FILE_ROWS = 250_000


def warm_up() -> None:
    from separatrix.svm import SVC, BudgetSVC

    small = workloads.events(20_000, 5_000)
    for model in (SVC(), BudgetSVC(200)):
        model.fit(small.X, small.y).predict(small.X_test)


def report(models: dict, rows: dict[str, int], rounds: int) -> None:
    data = workloads.events(max(rows.values()), TEST_ROWS)
    fits = race({k: lambda k=k: models[k].fit(data.X[: rows[k]], data.y[: rows[k]]) for k in models}, rounds)
    # Pieces keep the peer's rows × centres matrix within memory.
    pieces = np.array_split(data.X_test, 4)
    predictions = race({k: lambda k=k: np.concatenate([*map(models[k].predict, pieces)]) for k in models}, 2)
    for name, (seconds, labels) in predictions.items():
        print(
            f"{name:10} {rows[name]:9,} rows  fit {fits[name].seconds:6.1f} s  predict {seconds:6.2f} s  "
            f"{np.mean(labels == data.y_test):.2%}  {getattr(models[name], 'certificate_', '')}"
        )


def exact(folder: Path) -> None:
    from separatrix.svm import SVC, BudgetSVC

    warm_up()
    models = {"separatrix": BudgetSVC(4000, gamma=1 / 18), "SVC": SVC(gamma=1 / 18, cache_size=2000)}
    report(models, {"separatrix": 2_000_000, "SVC": 200_000}, 1)
    print(f"{models['separatrix'].n_iter_} passes")


def nystroem(folder: Path) -> None:
    from sklearn.kernel_approximation import Nystroem
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    from separatrix.svm import BudgetSVC

    warm_up()
    peer = make_pipeline(Nystroem(gamma=1 / 18, n_components=2000, random_state=0), LinearSVC())
    models = {"separatrix": BudgetSVC(2000, gamma=1 / 18), "Nystroem": peer}
    report(models, dict.fromkeys(models, 200_000), 2)


def accuracy(folder: Path) -> None:
    from separatrix.svm import SVC, BudgetSVC

    warm_up()
    named = {name: (workloads.MAIN | workloads.OTHERS)[name](folder) for name in ("adult", "letter", "covtype")}
    for name, data in (named | {"events": workloads.events(200_000, 100_000)}).items():
        for model in (*(BudgetSVC(n, **data.parameters) for n in (100, 300, 1000, 3000)), SVC(**data.parameters)):
            seconds = race({"separatrix": lambda m=model, d=data: m.fit(d.X, d.y)}, 1)["separatrix"].seconds
            print(
                f"{name:8} {type(model).__name__:10} {model.support_.size:7,} vectors {seconds:6.1f} s "
                f"{model.score(data.X_test, data.y_test):.2%} {np.max(model.n_iter_)} {model.certificate_.stop}"
            )


def write_parts(folder: Path, rows: int) -> None:
    for part in range(rows // FILE_ROWS):
        data = workloads.events(FILE_ROWS, 0, seed=part + 1)
        table = pa.table({f"x{at + 1}": column for at, column in enumerate(data.X.T)} | {"y": data.y})
        pyarrow.parquet.write_table(table.sort_by("y"), folder / f"{part:03}.parquet")


def score(path: Path) -> str:
    from separatrix import load

    model, data = load(path), workloads.events(0, TEST_ROWS)
    table = pa.table({f"x{at + 1}": column for at, column in enumerate(data.X_test.T)})
    return f"{model.score(table, data.y_test):.2%} after {model.estimator_.n_iter_} passes"


def files(folder: Path) -> None:
    # A command's peak counts the memory of the parent that started it, so this one holds no data.
    with ProcessPoolExecutor(1, get_context("spawn")) as apart:
        apart.submit(warm_up).result()
        for rows in (2_000_000, 10_000_000):
            with tempfile.TemporaryDirectory() as scratch:
                (parts := Path(scratch, "parts")).mkdir()
                apart.submit(write_parts, parts, rows).result()
                peak_memory("fit", parts, "-t", "y", "--budget", 4000, "-o", model := Path(scratch, "m.spx"))
                print(f"{rows:,} rows: {apart.submit(score, model).result()}")


def workers(folder: Path) -> None:
    import dask.array as da
    from distributed import Client, LocalCluster, wait

    from separatrix.budget.passes import Pass
    from separatrix.svm import BudgetSVC

    data, over, sizes = workloads.events(2_000_000, 5_000), Pass.over, []
    Pass.over = lambda one, batch: sizes.append((one, sums := over(one, batch))) or sums
    here = BudgetSVC(2000, **data.parameters).fit(data.X, data.y)
    Pass.over = over
    print("A pass sends {:,} bytes, and a partition answers with {:,}".format(*map(len, map(pickle.dumps, sizes[-1]))))
    warnings.filterwarnings("ignore", "Sending large graph")  # That is the rows, before the clock starts.
    for count in (1, 2):
        place = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "memory_limit": 0}
        with LocalCluster(n_workers=count, threads_per_worker=1, **place) as cluster, Client(cluster) as client:
            X, y = da.from_array(data.X, (FILE_ROWS, 18)).persist(), da.from_array(data.y, FILE_ROWS).persist()
            wait([X, y])
            client.run(warm_up)
            start = time.perf_counter()
            there = BudgetSVC(2000, **data.parameters).fit(X, y)
            seconds = time.perf_counter() - start
        apart = np.abs(there.decision_function(data.X_test) - here.decision_function(data.X_test)).max()
        print(f"{count} workers: {seconds:.1f} s, {there.n_iter_} passes, within {apart:.1e} of one machine")


def main() -> None:
    parts = {part.__name__: part for part in (files, exact, nystroem, accuracy, workers)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    for name in filter(arguments.only.__contains__, parts):
        parts[name](arguments.data)


if __name__ == "__main__":
    main()
