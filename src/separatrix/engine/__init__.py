"""Solves one dual problem and proves it. It knows arrays and kernels, not labels or estimators."""

__all__: list[str] = []
