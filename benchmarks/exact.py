"""Times exact.svm on 500 rows of 10 columns, and `separatrix solve` on each example as a whole process.

Run it from the repository root: python benchmarks/exact.py
"""

import math
import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np

from separatrix import exact

SOLVER_TARGET, COMMAND_TARGET = 5.0, 1.5
COMMANDS = [
    "nb examples/advert.csv --target clicked --query looking=1,likes_red=0,free=1 --alpha 0",
    "svm examples/points.csv --target y --add examples/more.csv --format latex",
    "svm examples/xor.csv --target y --feature-map x1,x1*x2",
    "kernel --kernel (1+x.z)^2",
    "nb examples/china.csv --target class --query 'Chinese Chinese Chinese Tokyo Japan'",
    "nb examples/heights.csv --target sex --query 6,130,8 --family gaussian --ddof 1",
    "nb --given examples/tennis_probabilities.csv --query sunny,cool,high,strong",
    "nb --given examples/spam_probabilities.txt --query 'free, not meeting'",
    "svm examples/points.csv --target y --query x1=3,x2=2 --leave-one-out",
    "svm examples/xor.csv --target y --kernel rbf --leave-one-out",
    "kernel min(x,z)",
    "kernel exp(-||x-z||^1.5)",
]


def meets(name: str, job: Callable[[], object], target: float) -> bool:
    """Print the median of three runs."""
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        job()
        seconds.append(time.perf_counter() - start)
    median = statistics.median(seconds)
    print(f"{median:5.2f} s  {'ok  ' if median < target else 'SLOW'}  {name}")
    return median < target


def main() -> int:
    random = np.random.default_rng(0)
    X = random.normal(size=(500, 10))
    score = X @ random.normal(size=10)
    labels = {"separable": score > 0, "overlapping": score + random.normal(size=500) > 0, "random": X[::-1, 0] > 0.5}
    met = [
        meets(f"exact.svm, {name} labels, C={C}", partial(exact.svm, X, y, C=C), SOLVER_TARGET)
        for name, y in labels.items()
        for C in (math.inf, 1)
    ]
    for words in COMMANDS:
        command = [sys.executable, "-m", "separatrix", "solve", *shlex.split(words)]
        met.append(
            meets(f"solve {words}", partial(subprocess.run, command, check=True, capture_output=True), COMMAND_TARGET)
        )
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
