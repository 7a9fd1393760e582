import numpy as np
import pandas as pd
import pytest

FAMILIES = {
    "height": "gaussian",
    "member": "bernoulli",
    "colour": "categorical",
    "visits": "poisson",
    "spend": ("binned", (0.5, 2.0, 8.0)),
    "note": "text",
    "apples": "counts",
    "pears": "counts",
}


@pytest.fixture
def families():
    return dict(FAMILIES)


@pytest.fixture
def shop():
    """Makes a frame with a column of every family, a tenth of its cells missing, and its labels."""

    def make(rows=300, classes=3, seed=0):
        rng = np.random.default_rng(seed)
        y = rng.integers(classes, size=rows)
        words = np.array(["good", "bad", "late", "cheap", "fresh", "stale", "again", "never"])
        X = pd.DataFrame(
            {
                "height": 1e6 + rng.normal(y, 1 + y),
                "member": (rng.random(rows) < (1 + y) / (2 + classes)).astype(float),
                "colour": np.array(["red", "green", "blue", "grey"])[(y + rng.integers(3, size=rows)) % 4],
                "visits": rng.poisson(1 + y).astype(float),
                "spend": rng.lognormal(y / 2, 1.5),
                "note": [" ".join(words[(label + rng.integers(5, size=6)) % 8]) for label in y],
                "apples": rng.poisson(1 + y).astype(float),
                "pears": rng.poisson(2, rows).astype(float),
            }
        )
        return X.mask(rng.random(X.shape) < 0.1), np.array(list("abcdefg"))[y]

    return make
