"""The ``separatrix`` command. Commands import NumPy, Numba and scikit-learn inside their bodies, so help is instant."""

import sys
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from separatrix.cli.compare import compare
from separatrix.cli.compile import compile_loops
from separatrix.cli.console import prepare_streams
from separatrix.cli.errors import guarded
from separatrix.cli.evaluate import evaluate
from separatrix.cli.explain import explain
from separatrix.cli.export import export
from separatrix.cli.fit import fit
from separatrix.cli.libsvm.app import libsvm
from separatrix.cli.play import play
from separatrix.cli.predict import predict
from separatrix.cli.solve import solve
from separatrix.cli.tune import tune

app = typer.Typer(add_completion=False, context_settings={"help_option_names": ["-h", "--help"]})
app.command()(fit)
app.command()(predict)
app.command()(evaluate)
app.command()(explain)
app.command()(tune)
app.command()(compare)
app.command()(export)
app.command()(play)
app.command("compile")(compile_loops)
app.add_typer(solve, name="solve")
app.add_typer(libsvm, name="libsvm")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"separatrix {version('separatrix')}")
        raise typer.Exit


@app.callback()
def _separatrix(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Naive Bayes and support vector machines that are fast, check their own answers and show their work."""


def _hide_switch_types(command: Any, parent: typer.Context | None = None) -> None:
    """Typer lists a flag that takes no value as <bool>, as if it needed one."""
    context = typer.Context(command, parent, **command.context_settings)
    for parameter in command.get_params(context):
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    for inner in getattr(command, "commands", {}).values():
        _hide_switch_types(inner, context)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line, by default on ``sys.argv``, and return the exit status.

    >>> main(["--version"])  # doctest: +ELLIPSIS
    separatrix ...
    0
    """
    words = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    prepare_streams()
    command = typer.main.get_command(app)
    _hide_switch_types(command)

    def run() -> None:
        with command.make_context("separatrix", words) as context:
            command.invoke(context)

    return guarded(run)
