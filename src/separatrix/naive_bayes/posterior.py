"""Bayes' rule over all rows: each chunk is scored and normalised while it is in cache."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal

import numpy as np

from separatrix._types import Array, Floats
from separatrix._warnings import warn
from separatrix._wording import listed
from separatrix.naive_bayes import loops
from separatrix.naive_bayes.cells import CHUNK_CELLS, map_shares
from separatrix.naive_bayes.explanation import CURE, decided

Answer = Literal["joint", "log_proba", "proba", "class"]


def posterior(
    add_scores: Callable[[slice, Floats], None],
    log_prior: Floats,
    rows: int,
    chunk_rows: Sequence[int],
    answer: Answer,
    first_row: int = 0,
) -> Array:
    """``add_scores(rows, scores)`` adds the log-likelihood of those rows. The answer "class" is a class's position.

    ``chunk_rows`` has the rows in a chunk of each block of columns.
    """
    classes = len(log_prior)
    result: Array = np.empty(rows, dtype=np.intp) if answer == "class" else np.empty((rows, classes))

    def score_share(chunks: Iterator[slice]) -> list[int]:
        vetoed: list[int] = []
        for chunk in chunks:
            scores = np.empty((chunk.stop - chunk.start, classes)) if answer == "class" else result[chunk]
            loops.start_from(log_prior, scores)
            add_scores(chunk, scores)
            if answer == "joint":
                continue
            if loops.subtract_best(scores):
                vetoed += (chunk.start + np.flatnonzero(np.isneginf(scores).all(axis=1))).tolist()
                scores[:] = decided(scores, log_prior)
                loops.subtract_best(scores)
            if answer == "class":
                result[chunk] = scores.argmax(axis=1)
            else:
                loops.normalise(scores, answer == "log_proba")
        return vetoed

    size = min([*chunk_rows, max(1, CHUNK_CELLS // classes)])
    shares = map_shares(score_share, rows, size, 1 + classes * sum(size / whole for whole in chunk_rows))
    if vetoed := [first_row + row + 1 for share in shares for row in share]:
        warn(
            f"Every class is vetoed in row{'s' * (len(vetoed) > 1)} {listed(vetoed)} (counting from 1): each has "
            f"probability zero, so the posterior is undefined and the prior stands in for it. {CURE} "
            "If it is already so, look for an absurdly large number."
        )
    return result
