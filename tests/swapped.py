"""Runs scikit-learn's own tests, from its installed package, with separatrix's classes in place of its own.

They run in another process, with this file as a plug-in, so that the swap reaches no other test.
"""

import importlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import sklearn

known_release = pytest.mark.skipif(not sklearn.__version__.startswith("1.9."), reason="the lists are for release 1.9")

_SETTINGS = "SEPARATRIX_SWAP"
_outcomes = {}


def pytest_configure(config):
    package, names, _ = json.loads(os.environ[_SETTINGS])
    ours, theirs = (importlib.import_module(f"{owner}.{package}") for owner in ("separatrix", "sklearn"))
    for name in names:
        # One test file imports a function from the module that defines it.
        defining = [sys.modules[getattr(theirs, name).__module__]] if name.islower() else []
        for module in (theirs, *defining):
            setattr(module, name, getattr(ours, name))


def pytest_runtest_logreport(report):
    if report.failed or report.when == "call":
        crash = getattr(report.longrepr, "reprcrash", None)
        _outcomes[report.nodeid.partition("::")[2]] = str(crash or report.longrepr) if report.failed else None


def pytest_sessionfinish():
    Path(json.loads(os.environ[_SETTINGS])[2]).write_text(json.dumps(_outcomes), encoding="utf-8")


def outcomes(package, names, modules, *options):
    """Each test's name, with its failure or None."""
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder, "outcomes.json")
        paths = os.pathsep.join([str(Path(__file__).parent), *filter(None, [os.environ.get("PYTHONPATH")])])
        environment = os.environ | {_SETTINGS: json.dumps([package, names, str(results)]), "PYTHONPATH": paths}
        command = ["pytest", "-p", "swapped", "-p", "no:cacheprovider", "--tb=line", *options, "--pyargs", *modules]
        run = subprocess.run([sys.executable, "-m", *command], cwd=folder, env=environment, capture_output=True)
        assert run.returncode in (0, 1), (run.stdout + run.stderr).decode(errors="replace")
        return json.loads(results.read_text(encoding="utf-8"))


def assert_only(expected, results, least=100):
    """``expected`` maps a reason to the tests that fail for it, named without their parameters."""
    listed = {name for names in expected.values() for name in names}
    failures = {name: failure for name, failure in results.items() if failure}
    unlisted = {name: failure for name, failure in failures.items() if name.partition("[")[0] not in listed}
    assert not unlisted, unlisted
    assert {name.partition("[")[0] for name in failures} == listed  # Which also shows that the swap took.
    assert len(results) - len(failures) > least
