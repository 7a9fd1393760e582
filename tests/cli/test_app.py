"""What every command shares: start-up, failures and output files."""

import contextlib
import io
import os
import signal
import subprocess
import sys
import warnings

import pytest
from rich.console import Console

from separatrix import _warmup
from separatrix.cli.errors import guarded
from separatrix.cli.output import output_file
from separatrix.cli.progress import announcing_compilation, progress_bar


def python(code, **options):
    return subprocess.run([sys.executable, "-c", code], text=True, stderr=subprocess.PIPE, **options)


def test_help_loads_no_numerical_library():
    code = "import sys; from separatrix.cli import main; main(['fit', '--help']); print(*sys.modules, file=sys.stderr)"
    result = python(code, stdout=subprocess.PIPE)
    assert "--target" in result.stdout
    assert not {"numba", "sklearn", "numpy", "pyarrow"} & set(result.stderr.split())


def test_version_and_bare_command(run):
    assert run("--version").out.startswith("separatrix 0.")
    assert "predict" in run().out


def test_a_misspelt_flag_is_a_usage_error_with_a_suggestion(run):
    status, _, err = run("fit", "a.csv", "--traget", "y")
    assert status == 2
    assert "--target" in err
    assert len(err.splitlines()) == 2


def test_messages_show_markup_and_control_codes_as_text(capsys):
    def fail():
        raise ValueError("[bold]a[/] :smile: \x1b[2J\u202e")

    assert guarded(fail) == 1
    assert capsys.readouterr().err == "Error: [bold]a[/] :smile: \\x1b[2J\\u202e\n"


def test_a_repeated_warning_is_one_plain_note(capsys):
    assert guarded(lambda: [warnings.warn("mind the gap", stacklevel=1) for _ in range(3)]) == 0
    assert capsys.readouterr().err == "Note: mind the gap\n"


def test_a_bug_is_not_passed_off_as_the_users_mistake():
    with pytest.raises(ZeroDivisionError):
        guarded(lambda: 1 / 0)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_the_earlier_output_whole_and_no_draft(number, tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("earlier")

    def write():
        with output_file(path) as stream:
            stream.write(b"half")
            signal.raise_signal(number)

    assert guarded(write) == 128 + number
    assert path.read_text() == "earlier"
    assert os.listdir(tmp_path) == ["out.csv"]


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    result = python("from separatrix.cli import main; raise SystemExit(main(['--version']))", stdout=writer)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, "")


def test_unbuffered_output_that_is_cut_short_is_noticed():
    code = "from separatrix.cli.output import standard_output\nwith standard_output() as out: out.write(bytes(10**7))"
    with subprocess.Popen([sys.executable, "-u", "-c", code], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        child.stdout.read(1)
        child.stdout.close()
        assert b"BrokenPipeError" in child.stderr.read()


def test_predictions_reach_an_output_that_takes_only_text(run, fitted, weather):
    model = fitted(weather, "-t", "play", "--model", "nb")
    with contextlib.redirect_stdout(io.StringIO()) as notebook:
        assert run("predict", model, weather).status == 0
    assert notebook.getvalue().split() == ["prediction", "yes", "yes", "yes", "yes", "no"]


def test_an_output_never_replaces_an_input_under_another_name(tmp_path):
    (tmp_path / "data.csv").write_text("a")
    (tmp_path / "link.csv").symlink_to(tmp_path / "data.csv")
    with pytest.raises(ValueError, match="overwrite"), output_file(tmp_path / "link.csv", [tmp_path / "data.csv"]):
        pass


@pytest.mark.parametrize("terminal", [False, True])
def test_only_a_terminal_gets_a_progress_bar(terminal, capsys, monkeypatch):
    monkeypatch.setattr("separatrix.cli.progress.notes", Console(stderr=True, force_terminal=True, _environ={}))
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    with progress_bar("Fitting") as progress:
        progress(0.5)
    out, err = capsys.readouterr()
    assert out == ""
    assert ("50%" in err) if terminal else (err == "")


@pytest.mark.parametrize("wanted", [False, True])
def test_compilation_is_announced_once(wanted, capsys):
    with announcing_compilation(wanted=wanted):
        _warmup.announce()
        _warmup.announce()
    assert capsys.readouterr().err.count("Note: compiling") == wanted


@pytest.mark.parametrize("command", ["fit", "predict", "evaluate", "solve svm"])
def test_a_switch_shows_no_value(run, command):
    shown = run(*command.split(), "--help").out
    assert "--no-header" in shown
    assert "<bool>" not in shown
