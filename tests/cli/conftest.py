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
