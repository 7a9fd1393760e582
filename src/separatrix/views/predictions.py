"""Predictions as CSV that is safe to open in a spreadsheet or print to a terminal."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from separatrix._types import Array, Floats
from separatrix.views.text import printable

SCORED_HEADER = "prediction,score\n"

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
_NUMBER_OR_SIGN = re.compile(r"[+-]((\d+[.,]?\d*|\.\d+)([eE][+-]?\d+)?)?")
_NEEDS_QUOTES = re.compile(r'[",;\n]|^$')  # Where ; parts cells, an unquoted one could start a formula.


def csv_cell(value: object) -> str:
    """One cell. An apostrophe goes before text that a spreadsheet would run; numbers stay numbers.

    >>> [csv_cell(value) for value in ("=1+1", "-1", -2.5, "<=50K", "a,b")]
    ["'=1+1", '-1', '-2.5', '<=50K', '"a,b"']
    """
    text = "\n".join(map(printable, str(value).split("\n")))
    if _FORMULA.match(text) and not _NUMBER_OR_SIGN.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def csv_header(classes: Array | None) -> str:
    """The first line, with a column for the probability of each of ``classes`` if they are given."""
    probabilities = [] if classes is None else [csv_cell(f"proba_{label}") for label in classes.tolist()]
    return ",".join(["prediction", *probabilities]) + "\n"


def csv_rows(predictions: Array, extras: Floats | None) -> str:
    """A line for each row. The numbers in ``extras`` have the fewest digits that read back to the same float."""
    labels = predictions.tolist()
    cell_of = {label: csv_cell(label) for label in set(labels)}
    rows = [cell_of[label] for label in labels]
    if extras is not None:
        numbers = (pc.cast(pa.array(column), pa.string()) for column in extras.T)
        rows = pc.binary_join_element_wise(pa.array(rows, pa.string()), *numbers, ",").to_pylist()
    return "\n".join([*rows, ""])
