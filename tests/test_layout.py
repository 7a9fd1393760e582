"""Packages import only from those before them, and the light entry points stay light."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import separatrix

SOURCE = Path(separatrix.__file__).parent
ORDER = [
    *["tables", "kernels", "engine", "svm", "linear", "budget", "naive_bayes", "text", "models"],
    *["planes", "exact", "selection", "formats", "views", "playground", "cli"],
]


def imports_of(node):
    """The modules imported under a node, except by methods that only display a result."""
    if isinstance(node, ast.FunctionDef) and node.name.startswith(("_repr_", "render")):
        return
    if isinstance(node, ast.ImportFrom) and not node.level:
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    for child in ast.iter_child_nodes(node):
        yield from imports_of(child)


@pytest.mark.parametrize("package", ORDER)
def test_no_package_imports_a_later_one_or_a_peer(package):
    barred = (
        *(f"separatrix.{later}." for later in ORDER[ORDER.index(package) + 1 :]),
        *("sklearn.svm", "sklearn.naive_bayes", "sklearnex", "libsvm"),
    )
    files = set((SOURCE / package).rglob("*.py")) - {SOURCE / "svm" / "other_solvers.py"}  # It only passes names on.
    found = [
        (path.name, name)
        for path in files
        for name in imports_of(ast.parse(path.read_text(encoding="utf-8")))
        if f"{name}.".startswith(barred)
    ]
    assert not found


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, separatrix; separatrix.NotSeparableError; print({'numba', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
