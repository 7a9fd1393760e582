"""Small jobs stay on NumPy until compiling would pay."""

import importlib.util
import os
import subprocess
import sys
from collections import defaultdict

import pytest

from separatrix import _warmup, compiling
from separatrix._warmup import FAMILIES, LOAD_SECONDS, should_compile

PRICE = FAMILIES["svm"].compile_seconds


@pytest.fixture(autouse=True)
def cached(monkeypatch):
    """A new process. Add a package to this set to put its loops in the cache."""
    packages = set()
    monkeypatch.delenv("SEPARATRIX_COMPILE", raising=False)
    monkeypatch.setattr(_warmup, "_in_use", set())
    monkeypatch.setattr(_warmup, "_spent", defaultdict(float))
    monkeypatch.setattr(_warmup, "_is_cached", packages.__contains__)
    return packages


@pytest.fixture(params=["empty", "full"])
def price(request, cached):
    if request.param == "empty":
        return PRICE
    cached.update([FAMILIES["svm"].package, FAMILIES["svm"].for_small_jobs])
    return LOAD_SECONDS


def test_a_large_job_compiles_and_later_ones_of_its_family_follow(price):
    assert not should_compile("svm", price / 4)
    assert should_compile("svm", price / 2)
    assert should_compile("svm", 0)
    assert not should_compile("naive_bayes", 0)


def test_small_jobs_compile_once_they_add_up_to_the_price(price):
    assert [should_compile("svm", price / 8) for _ in range(9)] == [False] * 7 + [True] * 2


def test_small_jobs_pay_the_full_price_while_only_a_large_jobs_loops_are_cached(cached):
    cached.add(FAMILIES["svm"].package)
    assert not any(should_compile("svm", LOAD_SECONDS / 4) for _ in range(8))
    assert should_compile("svm", LOAD_SECONDS / 2)
    assert importlib.util.find_spec(FAMILIES["svm"].for_small_jobs)


def test_either_path_can_be_forced_and_children_inherit_it():
    with compiling("never"):
        assert not should_compile("svm", 1e9)
        with compiling("always"):
            assert should_compile("svm", 0)
        assert not should_compile("svm", 1e9)
        assert os.environ["SEPARATRIX_COMPILE"] == "never"
    assert "SEPARATRIX_COMPILE" not in os.environ


def test_nothing_compiles_when_numba_is_told_not_to(monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    with compiling("always"):
        assert not should_compile("svm", 1e9)


def test_an_unknown_choice_is_named(monkeypatch):
    with pytest.raises(ValueError, match="when=True"), compiling(True):
        pass
    monkeypatch.setenv("SEPARATRIX_COMPILE", "yes")
    with pytest.raises(ValueError, match=r"SEPARATRIX_COMPILE='yes'.*always"):
        should_compile("svm", 0)


@pytest.mark.parametrize("terminal", [False, True])
def test_only_a_terminal_hears_of_compiling_and_only_once(terminal, monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setattr(_warmup, "_listeners", [_warmup._tell_a_terminal])
    _warmup.announce()
    _warmup.announce()
    assert capsys.readouterr().err.count("\n") == terminal


def test_deciding_does_not_import_numba(tmp_path):
    code = "import sys, separatrix._warmup as w; print(w.should_compile('svm', w.LOAD_SECONDS), 'numba' in sys.modules)"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).split() == ["False"] * 2


THE_README = """
import sys
from sklearn.datasets import load_digits, load_wine
from separatrix import SVC, _warmup
from separatrix.cli import main
from separatrix.naive_bayes import GaussianNB

for model, data in ((SVC(C=10), load_digits(return_X_y=True)), (GaussianNB(), load_wine(return_X_y=True))):
    assert model.fit(*data).score(*data) > 0.98
penguins, saved = sys.argv[1] + "/penguins.", sys.argv[2] + "/penguins.spx"
for command in (
    ["fit", penguins + "csv", "--target", "species"],
    ["compare", penguins + "csv", "--target", "species"],
    ["fit", penguins + "csv", "--target", "species", "--model", "nb", "-o", saved],
    ["explain", saved, penguins + "csv", "--row", "1"],
    ["fit", penguins + "libsvm"],
):
    assert main(command) == 0
    assert "numba" not in sys.modules, command
    _warmup._spent.clear()  # Each command is a process of its own.
"""


def test_the_readmes_jobs_never_import_numba(examples, tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", THE_README, examples, tmp_path], env=environment, check=True)
