import io
from typing import NamedTuple

import pytest

from separatrix.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run the command line in this process, inside an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        capsys.readouterr()
        return Outcome(main([str(word) for word in words]), *capsys.readouterr())

    return run


@pytest.fixture
def refused(run):
    """Run a command that must fail in at most two lines and print no result; return the message."""

    def refused(*words):
        status, out, err = run(*words)
        assert status != 0
        assert out == ""
        message = err[err.index("Error: ") :]
        assert len(message.splitlines()) <= 2
        return message

    return refused


@pytest.fixture(scope="session")
def penguins(examples):
    return examples / "penguins.csv"


@pytest.fixture
def fitted(run):
    """Fit a file with the given flags, and return the name of the saved model."""

    def fitted(*words):
        status, _, err = run("fit", *words, "-o", "m.spx")
        assert status == 0, err
        return "m.spx"

    return fitted


@pytest.fixture
def write(tmp_path):
    """Write lines to a file in the folder where commands run, and return its name."""

    def write(name, *lines):
        (tmp_path / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return name

    return write


@pytest.fixture
def weather(write):
    """Unsmoothed, P(yes) = 3/5, P(sun | yes) = 2/3 and P(sun | no) = 1/2; it is never windy with yes."""
    rows = ["sun,calm,yes", "sun,calm,yes", "rain,calm,yes", "sun,calm,no", "rain,windy,no"]
    return write("weather.csv", "sky,air,play", *rows)


@pytest.fixture
def stdin(monkeypatch):
    """Put bytes on standard input."""
    return lambda content: monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
