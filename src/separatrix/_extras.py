"""Optional dependencies."""

import importlib.util


class MissingExtraError(ModuleNotFoundError):
    """Unlike another failed import, it is no bug, and its message says what to install."""


def require_extra(extra: str, subject: str, *modules: str) -> None:
    """Refuse to go on unless ``modules`` are installed. ``subject`` begins the message, as in "Exporting"."""
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise MissingExtraError(
                f"{subject} needs separatrix[{extra}]; in the project's folder: pip install '.[{extra}]'", name=module
            )
