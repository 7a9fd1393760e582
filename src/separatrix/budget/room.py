"""Refuses a budget that memory cannot hold, before any row is read."""

import os


def require_room(budget: int) -> None:
    """A fit holds up to four matrices of budget² numbers. Where the system does not say, memory counts as 64 GB."""
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if hasattr(os, "sysconf") else 64e9
    if budget > (most := int((memory / 32) ** 0.5)):
        raise ValueError(
            f"A budget of {budget:,} centres is too large for this machine's {memory / 1e9:.0f} GB of memory, "
            f"as a fit needs 32 bytes × budget². Use at most {most:,}."
        )
