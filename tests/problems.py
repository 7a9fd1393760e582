"""Seeded classification problems."""

import numpy as np


def blobs(rows, columns=4, classes=2, seed=0, spread=1.0):
    random = np.random.default_rng(seed)
    y = np.arange(rows) % classes
    random.shuffle(y)
    centres = random.normal(size=(classes, columns)) * 2 / np.sqrt(columns)
    return centres[y] + spread * random.normal(size=(rows, columns)), y


def checkerboard(rows, seed=0):
    random = np.random.default_rng(seed)
    X = random.uniform(0, 4, (rows, 2))
    return X + random.normal(0, 0.03, X.shape), X.astype(int).sum(axis=1) % 2


def mostly_zeros(rows, columns=300, classes=2, seed=0):
    X, y = blobs(rows, columns, classes, seed, spread=0.15)
    return X * (np.random.default_rng(seed + 1).random(X.shape) < 0.05), y


def pixels(rows, columns=70, classes=2, seed=0):
    """Whole numbers from 0 to 255."""
    X, y = blobs(rows, columns, classes, seed, spread=0.6)
    return np.clip(np.rint(128 + 60 * X), 0, 255), y


def column(*values):
    return np.array(values, dtype=float)[:, None]
