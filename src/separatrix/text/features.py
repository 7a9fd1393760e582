"""Which terms the classifier uses, and what each weighs before the SVM sees it.

The constants were chosen on folds of the training rows of IMDB, banking77, Reuters R8 and the SMS Spam Collection.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc
from scipy import sparse

from separatrix._types import Floats, Ints
from separatrix.tables.terms import TermCounts, commonest, inverse_frequency
from separatrix.tables.tokeniser import Tokeniser, are_pieces

# Pieces of words make a row ten times as long. They pay where a text has too few words to spare a misspelt one.
SHORT_TEXT = 300  # Characters.
MOST_CHARACTERS_FOR_PIECES = 2**24
MANY_TERMS = 2**17  # With more, those that only one row holds are left out.
MOST_TERMS = 2**20
MOST_COEFFICIENTS = 2**25  # Terms times classes.
PAIR_WEIGHT, PIECE_WEIGHT = 0.6, 0.3  # Beside a word's 1. A word has many pieces, which all say much the same.
PSEUDO_ROWS = 2.0


def tokeniser_for(texts: Sequence[str], weight: Floats) -> Tokeniser:
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    are_short = weight[lengths <= SHORT_TEXT].sum() >= weight.sum() / 2
    has_pieces = are_short and lengths.sum() <= MOST_CHARACTERS_FOR_PIECES
    return Tokeniser(ngrams=2, char_ngrams=(2, 5) if has_pieces else None, punctuation=True)


def worth_keeping(counts: TermCounts, weight: Floats, classes: int) -> TermCounts:
    rows = counts.rows_with(np.maximum(weight, 1))
    if len(rows) > MANY_TERMS and (rows >= 2).any():
        rows[rows < 2] = 0
    return counts.only(commonest(counts.names, rows, min(MOST_TERMS, MOST_COEFFICIENTS // classes)))


def counts_once(classes: int) -> bool:
    """Whether a term's presence counts rather than its repeats, and a pair of words as much as a word.

    That suits a verdict between two classes, such as praise or blame. Many classes are mostly topics, which a text
    shows by the words that it repeats.
    """
    return classes == 2


def term_weights(counts: TermCounts, codes: Ints, weight: Floats) -> Floats:
    """The geometric mean of a term's idf, which says how rare it is, and its log-count ratio, which says how telling.

    Wang and Manning (Baselines and Bigrams, 2012) weigh by the ratio alone. It is the log of how much likelier the term
    is in a class than in the rest, by Naive Bayes over the presence of terms; here, in the class that it favours most.
    """
    within = counts.totals(sparse.csc_array((weight, (codes, np.arange(len(codes))))), once=True)
    rows, share = within.sum(axis=0), within.sum(axis=1) / within.sum()
    ratio = np.zeros(len(rows))
    for own, prior in zip(within, share.clip(1e-12, 1 - 1e-12), strict=True):
        odds = (own / prior + PSEUDO_ROWS) / (np.maximum(rows - own, 0) / (1 - prior) + PSEUDO_ROWS)
        np.maximum(ratio, np.log(odds), out=ratio)
    weights: Floats = np.sqrt(inverse_frequency(rows, weight.sum()) * ratio)
    weights[are_pieces(counts.names)] *= PIECE_WEIGHT
    if not counts_once(len(within)):
        weights[pc.match_substring(counts.names, " ").to_numpy(zero_copy_only=False)] *= PAIR_WEIGHT
    return weights
