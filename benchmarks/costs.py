"""The test cost of `CostSensitive`, beside a threshold that scikit-learn tunes for the same model. A miss costs 5.

python benchmarks/costs.py FOLDER
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import TunedThresholdClassifierCV, train_test_split

from separatrix import SVC, NaiveBayes, TableModel
from separatrix.models import CostSensitive

MISS = 5
TARGET = 1.03  # Our cost over the peer's.
MOST_SVM_ROWS = 4000


def cost(truth: np.ndarray, predicted: np.ndarray) -> float:
    return float(np.mean((predicted != truth) * np.where(truth, MISS, 1)))


def race(name: str, train: pd.DataFrame, test: pd.DataFrame, target: str, positive: str) -> list[float]:
    y, truth = ((rows.pop(target) == positive).to_numpy(int) for rows in (train, test))
    encode = TableModel(LogisticRegression(max_iter=1000)).fit(train, y).prepare
    X, new = encode(train), encode(test)
    entries = {
        "Naive Bayes": (NaiveBayes(), train, test),
        "logistic regression": (LogisticRegression(max_iter=1000), X, new),
        "RBF SVM": (SVC(class_weight="balanced"), X[:MOST_SVM_ROWS], new),
    }
    ratios = []
    for title, (model, known, unknown) in entries.items():
        rivals = (
            CostSensitive(model, {1: MISS}),
            TunedThresholdClassifierCV(model, scoring=make_scorer(cost, greater_is_better=False)),
        )
        ours, theirs = (cost(truth, each.fit(known, y[: len(known)]).predict(unknown)) for each in rivals)
        ratios.append(ours / theirs)
        print(f"{name}, {title}: {ours:.4f} against {theirs:.4f}, ratio {ratios[-1]:.3f}", flush=True)
    return ratios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds adult_train, adult_test and spambase as .csv.gz")
    folder = parser.parse_args().folder
    on_adult = race(
        "adult", *(pd.read_csv(folder / f"adult_{part}.csv.gz") for part in ("train", "test")), "income", ">50K"
    )
    mail = pd.read_csv(folder / "spambase.csv.gz")
    race("spambase", *train_test_split(mail, test_size=0.4, random_state=0, stratify=mail["type"]), "type", "spam")
    raise SystemExit(f"On adult, a ratio is above {TARGET}." if max(on_adult) > TARGET else 0)


if __name__ == "__main__":
    main()
