"""Solves one dual problem and proves it. It knows arrays and kernels, not labels or estimators. All of it is private."""

__all__: list[str] = []
