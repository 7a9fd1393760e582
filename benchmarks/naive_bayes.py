"""Time the Naive Bayes drop-ins against scikit-learn's, and check that both give the same probabilities.

    python benchmarks/naive_bayes.py [--rows N] [--repeats N] [--dtype DTYPE] [--order C|F] [CASE ...]

Exits with 1 if a speed-up is under 3, or their geometric mean under 8.
"""

import argparse
import os
import statistics
import sys
import time

import numpy as np
from scipy import sparse
from sklearn import naive_bayes as peer

from separatrix import naive_bayes as ours

COLUMNS, CLASSES = 50, 5
WORDS, WORDS_PER_ROW, TOPICS = 100_000, 30, 20


def gaussian(rng, rows):
    y = rng.integers(CLASSES, size=rows)
    return rng.normal(size=(rows, COLUMNS)) + rng.normal(scale=0.2, size=(CLASSES, COLUMNS))[y], y


def bernoulli(rng, rows):
    y = rng.integers(CLASSES, size=rows)
    return (rng.random((rows, COLUMNS)) < rng.uniform(0.3, 0.6, (CLASSES, COLUMNS))[y]).astype(np.float64), y


def categorical(rng, rows):
    y = rng.integers(CLASSES, size=rows)
    return rng.integers(8, size=(rows, COLUMNS)) + rng.integers(3, size=(CLASSES, COLUMNS))[y], y


def multinomial(rng, rows):
    # Equally common words are the worst case: none stays in cache.
    words = np.sort(rng.integers(WORDS, size=(rows, WORDS_PER_ROW), dtype=np.int32), axis=1).ravel()
    counts = rng.integers(1, 4, size=words.size).astype(np.float64)
    X = sparse.csr_matrix((counts, words, np.arange(rows + 1) * WORDS_PER_ROW), shape=(rows, WORDS))
    return X, rng.integers(TOPICS, size=rows)


CASES = {"GaussianNB": gaussian, "BernoulliNB": bernoulli, "CategoricalNB": categorical, "MultinomialNB": multinomial}


def best_time(repeats, function, *arguments):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function(*arguments)
        times.append(time.perf_counter() - start)
    return min(times), result


def measure(library, name, X, y, repeats):
    fit, model = best_time(repeats, getattr(library, name)().fit, X, y)
    predict, proba = best_time(repeats, model.predict_proba, X)
    return (fit, predict), proba


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", default=list(CASES), metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--dtype", help="of X; by default float64, and int64 for categories")
    parser.add_argument("--order", choices="CF", default="C")
    options = parser.parse_args()

    speed_ups = []
    print(f"{'':15}{'':15}{'scikit-learn':>13}{'separatrix':>12}{'speed-up':>10}{'largest gap':>13}")
    for name in options.cases:
        X, y = CASES[name](np.random.default_rng(0), options.rows)
        X = X.astype(options.dtype or X.dtype, **({} if sparse.issparse(X) else {"order": options.order}))
        measure(ours, name, X[:100], y[:100], 1)  # Compiles, or loads what was compiled.
        our_times, our_proba = measure(ours, name, X, y, options.repeats)
        peer_times, peer_proba = measure(peer, name, X, y, options.repeats)
        gap = np.abs(our_proba - peer_proba).max()
        for step, theirs, mine in zip(("fit", "predict_proba"), peer_times, our_times, strict=True):
            speed_ups.append(theirs / mine)
            print(f"{name:15}{step:15}{theirs:11.3f} s{mine:10.3f} s{theirs / mine:9.1f}x{gap:13.0e}")
    mean = statistics.geometric_mean(speed_ups)
    print(f"geometric mean {mean:.1f}x, least {min(speed_ups):.1f}x")
    return int(mean < 8 or min(speed_ups) < 3)


if __name__ == "__main__":
    os.environ.setdefault("SEPARATRIX_COMPILE", "always")  # Or the warm-up would run on NumPy.
    sys.exit(main())
