"""Naive Bayes and support vector machines that are fast, check their own answers and show their work.

Every package lists its names in ``__init__.pyi`` and imports them on first use, because Numba and scikit-learn
take seconds to load.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
