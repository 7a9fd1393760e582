"""TextClassifier beside scikit-learn and fastText, from raw strings: accuracy, and the time to fit and to predict.

    python benchmarks/text.py DATA [--only imdb banking77 r8 sms] [--rounds 3] [--alone]

SMS has no test file, so its accuracy is over five folds and its times are for one. fastText runs if it is installed.
"""

import argparse
import csv
import functools
import importlib.util
import re
import resource
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
import pandas as pd
from racing import race
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from separatrix import TextClassifier
from separatrix._threads import thread_count

FILES = {  # With the column of the labels.
    "imdb": ("imdb_{}.csv.gz", "label"),
    "banking77": ("banking77_{}.csv.gz", "category"),
    "r8": ("reuters_r8_{}.tsv.gz", 0),
    "sms": ("SMSSpamCollection.tsv", 0),
}


def read(path, target):
    frame = pd.read_csv(path, **({"sep": "\t", "header": None, "quoting": csv.QUOTE_NONE} if target == 0 else {}))
    labels = frame.pop(target).to_numpy(str)
    return np.array(frame.iloc[:, 0].tolist(), dtype=object), labels


def splits(folder, name):
    pattern, target = FILES[name]
    if "{}" in pattern:
        return [[read(folder / pattern.format(part), target) for part in ("train", "test")]]
    texts, labels = read(folder / pattern, target)
    folds = StratifiedKFold(5, shuffle=True, random_state=0).split(texts, labels)
    return [[(texts[rows], labels[rows]) for rows in fold] for fold in folds]


class FastText:
    """Pairs of words and 25 epochs, on text in lower case with the punctuation set apart. Its defaults underfit."""

    def fit(self, texts, labels):
        import fasttext

        with tempfile.TemporaryDirectory() as folder:
            order = np.random.default_rng(0).permutation(len(texts))  # It reads the rows in order.
            lines = (f"__label__{labels[row]} {self._line(texts[row])}\n" for row in order)
            Path(folder, "train").write_text("".join(lines), encoding="utf-8")
            settings = {"wordNgrams": 2, "epoch": 25, "lr": 0.5, "dim": 50, "bucket": 10**6, "verbose": 0}
            self.model = fasttext.train_supervised(f"{folder}/train", thread=thread_count(None), **settings)
        return self

    def predict(self, texts):
        found, _ = self.model.predict([self._line(text) for text in texts])
        return np.array([labels[0].removeprefix("__label__") for labels in found])

    @staticmethod
    def _line(text):
        return " ".join(re.sub(r"[.!?,'/()]", r" \g<0> ", text.lower()).split())


CONTENDERS = {
    "separatrix": TextClassifier,
    "scikit-learn": lambda: make_pipeline(TfidfVectorizer(ngram_range=(1, 2), min_df=2), LinearSVC()),
    **({"fastText": FastText} if importlib.util.find_spec("fasttext") else {}),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="*", choices=FILES, default=list(FILES))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--alone", action="store_true", help="leave out the peers, so that the peak memory is ours")
    arguments = parser.parse_args()
    makers = {"separatrix": TextClassifier} if arguments.alone else CONTENDERS
    for name in arguments.only:
        (train, (texts, labels)), *others = splits(arguments.data, name)
        TextClassifier().fit(train[0][::5], train[1][::5])  # Loads the compiled loops.
        fits = race({who: functools.partial(make().fit, *train) for who, make in makers.items()}, arguments.rounds)
        answers = race({who: functools.partial(fits[who].result.predict, texts) for who in fits}, arguments.rounds)
        for who, make in makers.items():
            right = [answers[who].result == labels, *(make().fit(*a).predict(b[0]) == b[1] for a, b in others)]
            singles = (functools.partial(fits[who].result.predict, [text[:100]]) for text in texts[:200])
            one = np.median([timeit.timeit(predict, number=1) for predict in singles])
            print(
                f"{name:10} {who:13} {np.concatenate(right).mean():.2%}  fit {fits[who].seconds:.2f} s  "
                f"predict {answers[who].seconds:.3f} s  one text {1000 * one:.2f} ms",
                flush=True,
            )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"Peak memory of the whole process: {peak:,.0f} MB")


if __name__ == "__main__":
    main()
