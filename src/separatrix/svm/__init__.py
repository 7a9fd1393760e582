"""Support vector machines: drop-ins for scikit-learn's, each of which only states its problem for the engine."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
