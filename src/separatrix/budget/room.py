"""Refuses a fit that memory cannot hold, before it takes any."""

import os


def _memory() -> float:
    """Where the system does not say, it counts as 64 GB."""
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if hasattr(os, "sysconf") else 64e9


def require_room(budget: int) -> None:
    """A fit holds up to four matrices of budget² numbers."""
    if budget > (most := int((_memory() / 32) ** 0.5)):
        raise ValueError(
            f"A budget of {budget:,} centres is too large for this machine's {_memory() / 1e9:.0f} GB of memory, "
            f"as a fit needs 32 bytes × budget². Use at most {most:,}."
        )


def require_room_for_features(features: int, pairs: int, vectors: int) -> None:
    if (needed := 8 * features * pairs * vectors) > _memory():
        raise ValueError(
            f"{features:,} features for each of {pairs:,} pairs of classes need {needed / 1e9:,.0f} GB of memory, and "
            f"this machine has {_memory() / 1e9:.0f}. Use fewer features, or LinearSVC (--penalty l2)."
        )
