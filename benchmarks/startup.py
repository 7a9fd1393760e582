"""Whole processes, as a new user meets them: python benchmarks/startup.py [--against CHECKOUT]

Small jobs run beside the same job in scikit-learn, with an empty cache and with a full one. Then a first large fit
waits for the compiler, beside that of another checkout if one is given.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from racing import race

ROOT = Path(__file__).resolve().parent.parent

DIGITS = """
from sklearn.datasets import load_digits
from {}.svm import SVC
SVC(C=10).fit(*load_digits(return_X_y=True))
"""
WINE = """
from sklearn.datasets import load_wine
from {}.naive_bayes import GaussianNB
X, y = load_wine(return_X_y=True)
GaussianNB().fit(X, y).predict(X)
"""
PENGUINS = """
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
X = pd.read_csv("examples/penguins.csv")
y = X.pop("species")
encoder = make_column_transformer(
    (make_pipeline(SimpleImputer(), StandardScaler()), make_column_selector(dtype_include="number")),
    remainder=OneHotEncoder(),
)
print(make_pipeline(encoder, SVC()).fit(X, y).score(X, y))
"""
LARGE = """
import time
from sklearn.datasets import make_classification
X, y = make_classification(20_000, 20, random_state=0)
start = time.perf_counter()
from separatrix import SVC
SVC().fit(X, y).predict(X)
print(time.perf_counter() - start)
"""
FIRST_COMMAND = ["-m", "separatrix", "fit", "examples/penguins.csv", "--target", "species"]
SMALL_JOBS = {
    "SVC on digits": (["-c", DIGITS.format("separatrix")], DIGITS.format("sklearn")),
    "GaussianNB on wine": (["-c", WINE.format("separatrix")], WINE.format("sklearn")),
    "separatrix fit on penguins": (FIRST_COMMAND, PENGUINS),
}


def python(words: list[str], *, empty_cache: bool = False, checkout: Path = ROOT) -> str:
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"PYTHONPATH": str(checkout / "src"), "SEPARATRIX_COMPILE": "auto"}
        environment |= {"NUMBA_CACHE_DIR": folder} if empty_cache else {}
        return subprocess.check_output([sys.executable, *words], cwd=ROOT, env=environment, text=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    against = parser.parse_args().against
    python(["-m", "separatrix", "compile"])
    for name, (ours, theirs) in SMALL_JOBS.items():
        laps = race(
            {
                "scikit-learn": partial(python, ["-c", theirs]),
                "empty cache": partial(python, ours, empty_cache=True),
                "full cache": partial(python, ours),
            }
        )
        peer = laps["scikit-learn"].seconds
        print(
            name, *(f"{who}: {lap.seconds:.2f} s ({lap.seconds / peer:.2f}×)" for who, lap in laps.items()), sep=" | "
        )
    for checkout in filter(None, (ROOT, against)):
        seconds = float(python(["-c", LARGE], empty_cache=True, checkout=checkout.resolve()))
        print(f"A first fit and predict of 20,000 × 20 | {checkout}: {seconds:.1f} s")


if __name__ == "__main__":
    main()
