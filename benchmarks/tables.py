"""Time and memory of reading and encoding at one and at ten times the rows, and of streaming a large file.

    python benchmarks/tables.py [--rows 100000] [--stream-mb 500]

Each figure comes from a fresh process, after a warm-up on a small file. Memory is the rise in peak resident size.
"""

import argparse
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from separatrix import read_table
from separatrix.tables.encoder import Encoder
from separatrix.tables.reader import TableFile


def frame_of(rows):
    rng = np.random.default_rng(0)
    columns = {f"n{i}": rng.normal(size=rows).round(4) for i in range(10)}
    columns |= {f"c{i}": rng.choice(["red", "green", "blue", "grey", None], rows) for i in range(4)}
    columns["day"] = (np.datetime64("2020-01-01") + rng.integers(1500, size=rows)).astype(str)
    return pd.DataFrame(columns | {"label": rng.choice(["yes", "no"], rows)})


def write_libsvm(frame, path):
    rows = frame.iloc[:, :10].to_numpy().tolist()
    path.write_text("".join("1" + "".join(f" {7 * j + 1}:{x}" for j, x in enumerate(row)) + "\n" for row in rows))


WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "csv, decimal commas": lambda frame, path: frame.to_csv(path, index=False, sep=";", decimal=","),
    "csv, all quoted": lambda frame, path: frame.to_csv(path, index=False, quoting=1),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "libsvm": write_libsvm,
}


def read_and_encode(path):
    table = read_table(path).drop("label")
    if table.sparse is None:
        Encoder.fit(table).transform(table)


def stream(path):
    with TableFile(path) as file:
        for _ in file.batches():
            pass


def write(name, rows, path):
    WRITERS[name](frame_of(rows), path)


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def measured(job, warm_up, path):
    job(warm_up)
    before, start = peak_megabytes(), time.perf_counter()
    job(path)
    return time.perf_counter() - start, peak_megabytes() - before, peak_megabytes()


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--stream-mb", type=int, default=500)
    parser.add_argument("--only", nargs="*", choices=WRITERS, default=list(WRITERS))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        small, path = Path(folder, "small"), Path(folder, "data")
        for name in arguments.only:
            write(name, 500, small)
            results = []
            for rows in (arguments.rows, 10 * arguments.rows):
                in_new_process(write, name, rows, path)  # A child inherits its parent's peak, so keep that low.
                results.append(in_new_process(measured, read_and_encode, small, path))
            (seconds, memory, _), (more_seconds, more_memory, _) = results
            print(
                f"{name:20} {seconds:.2f} s -> {more_seconds:.2f} s ({more_seconds / seconds:.1f}x)   "
                f"{memory:.0f} MB -> {more_memory:.0f} MB ({more_memory / memory:.1f}x)",
                flush=True,
            )
        if arguments.stream_mb:
            write("csv", 10_000, small)
            header, body = small.read_bytes().split(b"\n", 1)
            with path.open("wb") as file:
                file.writelines([header + b"\n", *[body] * (arguments.stream_mb * 10**6 // len(body))])
            seconds, _, peak = in_new_process(measured, stream, small, path)
            print(f"survey and one pass over {arguments.stream_mb} MB: {seconds:.1f} s, peak {peak:.0f} MB in all")


if __name__ == "__main__":
    os.environ.setdefault("SEPARATRIX_COMPILE", "always")  # Or the warm-up would run on NumPy.
    main()
