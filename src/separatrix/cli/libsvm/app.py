"""The three commands. Typer only lists them: LIBSVM's flags, such as ``-w-1 5`` and ``-h 0``, follow other rules."""

import typer

from separatrix.cli.libsvm import predict, scale, train

libsvm = typer.Typer(help="Train, predict and scale with LIBSVM's own flags and files.")
_UNPARSED = {"allow_extra_args": True, "ignore_unknown_options": True}


@libsvm.command("train", context_settings=_UNPARSED, add_help_option=False, help=train.USAGE.summary)
def _train(context: typer.Context) -> None:
    train.run(train.USAGE.parse(context.args))


@libsvm.command("predict", context_settings=_UNPARSED, add_help_option=False, help=predict.USAGE.summary)
def _predict(context: typer.Context) -> None:
    predict.run(predict.USAGE.parse(context.args))


@libsvm.command("scale", context_settings=_UNPARSED, add_help_option=False, help=scale.USAGE.summary)
def _scale(context: typer.Context) -> None:
    scale.run(scale.USAGE.parse(context.args))
