"""Show that a large CSV streams through the command line in bounded memory, and gives the in-memory model.

    python benchmarks/streaming.py [--gigabytes 5] [--folder DIR]

Runs on Linux and macOS. The file is deleted afterwards. The in-memory fit needs about twice its size in memory.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

MEMORY_LIMIT = 10**9
PROBABILITY_TOLERANCE = 1e-9
CLASSES = 5
BLOCK_ROWS = 10_000
WORDS = pa.array([f"word{number}" for number in range(5000)])


def block(random: np.random.Generator, first_row: int, label: int) -> pa.Table:
    """Rows of one class, with a column for each thing that could grow with the file or differ between batches."""
    rows = BLOCK_ROWS
    columns = {"id": [f"row-{first_row + row}" for row in range(rows)]}
    for index in range(100):
        values = random.normal(1000 * index + 0.1 * label, 1, rows)
        columns[f"measure{index}"] = pa.array(values, mask=random.random(rows) < 0.01)
    columns["visits"] = random.poisson(1 + label / 2, rows)
    columns["member"] = np.where(random.random(rows) < 0.3 + label / 10, "yes", "no")
    columns["region"] = [f"region {number}" for number in random.integers(20 + label, size=rows)]
    words = (WORDS.take(random.zipf(1.2 + label / 50, rows) % len(WORDS)) for _ in range(6))
    columns["comment"] = pc.binary_join_element_wise(*words, " ")
    columns["label"] = [f"class {label}"] * rows
    return pa.table(columns)


def write_csv(path: Path, size: float) -> int:
    """Write ``size`` bytes sorted by label, so that no early batch is typical. Returns the number of rows."""
    random, rows = np.random.default_rng(0), 0
    with path.open("wb") as file:
        while file.tell() < size:
            table = block(random, rows, int(CLASSES * file.tell() / size))
            pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=rows == 0, quoting_style="none"))
            rows += len(table)
    return rows


def peak_memory(*words: object) -> int:
    """Run a command, print what it cost, and return its peak resident bytes."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "separatrix", *map(str, words)]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"{words[0]} failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    seconds, processor = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    print(f"{words[0]:9} {peak / 1e6:6.0f} MB {seconds:6.0f} s {processor:6.0f} s of processor time", flush=True)
    return peak


def matches_memory(data: Path, model: Path) -> bool:
    from separatrix import NaiveBayes, TableModel, load, read_table

    table = read_table(data, target="label")
    streamed, whole = load(model), TableModel(NaiveBayes()).fit(table)
    sample = table[:: max(1, len(table) // 100_000)]
    difference = np.abs(streamed.predict_proba(sample) - whole.predict_proba(sample)).max()
    same_families = streamed.estimator_.columns_ == whole.estimator_.columns_
    print(f"Against the in-memory fit: same families {same_families}; probabilities within {difference:.1e}")
    return same_families and difference <= PROBABILITY_TOLERANCE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--gigabytes", type=float, default=5)
    parser.add_argument("--folder", help="where to write the file (default: the system's temporary folder)")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        data, model = Path(folder, "large.csv"), Path(folder, "large.spx")
        rows = write_csv(data, arguments.gigabytes * 1e9)
        print(f"{data.stat().st_size / 1e9:.2f} GB, {rows:,} rows", flush=True)
        peaks = [peak_memory("fit", data, "--target", "label", "--model", "nb", "-o", model)]
        # Kept out of this process, since a command's peak counts the memory of the parent that started it.
        with ProcessPoolExecutor(1, get_context("spawn")) as apart:
            same = apart.submit(matches_memory, data, model).result()
        peaks += [peak_memory("predict", model, data, "--proba"), peak_memory("evaluate", model, data)]
        if not same or max(peaks) >= MEMORY_LIMIT:
            sys.exit("A target was missed.")


if __name__ == "__main__":
    main()
