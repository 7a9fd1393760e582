"""Rows that come a batch at a time, and are summed up wherever they are: here, or on a cluster."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Protocol


class Batches(Protocol):
    def total(self, measure: Callable[..., Any], merge: Callable[[Any, Any], Any]) -> Any:
        """One pass: ``measure(*batch)`` for every batch, merged in order. None stands for nothing to add."""


class InPasses(NamedTuple):
    """Stands in for X in the fit of an estimator that `fits_in_passes`, bare or in a `TableModel`."""

    example: Any  # A table with the batches' columns.
    batches: Batches


def merged(results: Iterable[Any], merge: Callable[[Any, Any], Any]) -> Any:
    """The results that are not None as one, or None if there are none."""
    whole = None
    for result in results:
        if result is not None:
            whole = result if whole is None else merge(whole, result)
    return whole
