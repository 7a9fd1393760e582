"""The error that comes with its own proof. It imports nothing heavy, so that anyone can catch it."""

from typing import Any

from separatrix._types import Floats


class NotSeparableError(ValueError):
    """No hard margin exists, because the convex hulls of two classes meet.

    ``witness`` has one weight per training row. The weights are non-negative and sum to 1 within each of the two
    ``classes``, and the two weighted means are the same point in feature space. No boundary can have one point on both
    sides. ``certain`` is False where the means are only so near that float64 cannot tell whether they touch.

    >>> import math
    >>> from separatrix import SVC
    >>> try:
    ...     SVC(kernel="linear", C=math.inf).fit([[0], [1], [4]], ["a", "b", "a"])
    ... except NotSeparableError as error:
    ...     print(error.witness.round(9))  # 1 = 3/4 · 0 + 1/4 · 4
    [0.75 1.   0.25]
    """

    def __init__(self, message: str, witness: Floats, classes: tuple[Any, Any], certain: bool = True) -> None:
        super().__init__(message)
        self.witness, self.classes, self.certain = witness, classes, certain

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.witness, self.classes, self.certain)
