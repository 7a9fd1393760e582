import os
import shutil
import signal
from pathlib import Path

import pytest

from separatrix._progress import Watch

ROOT = Path(__file__).resolve().parent.parent

# A shell starts background jobs with Ctrl-C ignored, and the tests of interruption would then never end.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Most tests are small jobs, which would otherwise run on NumPy and leave the compiled loops untested.
os.environ.setdefault("SEPARATRIX_COMPILE", "always")


def pytest_addoption(parser):
    parser.addoption("--cases", default="0:300", help="The drawn SVM cases to run: one number, or START:STOP.")


def pytest_generate_tests(metafunc):
    if "case_number" in metafunc.fixturenames:
        start, _, stop = metafunc.config.getoption("cases").partition(":")
        metafunc.parametrize("case_number", range(int(start), int(stop or int(start) + 1)))


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, which are too large or not free enough to ship."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not beside this checkout")
    return folder


@pytest.fixture
def plans(monkeypatch, request):
    """Every plan that the test's fits make, in order."""
    if request.config.getoption("device") != "cpu":
        pytest.skip("these are the routes of the CPU")
    noted, note = [], Watch.note
    monkeypatch.setattr(Watch, "note", lambda self, plan: (noted.append(plan), note(self, plan)))
    return noted


@pytest.fixture(scope="module")
def browser():
    """It lasts only for one module, as its event loop would keep others from starting."""
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("Chromium is not on PATH")
    playwright.expect.set_options(timeout=30_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=chromium,
            chromium_sandbox=not (hasattr(os, "geteuid") and os.geteuid() == 0),  # As root it starts only without.
            args=["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
        )
