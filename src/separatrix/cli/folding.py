"""The flags that deal rows into folds."""

from typing import Annotated

import typer

FoldCount = Annotated[int, typer.Option("--folds", "--cv", metavar="N", min=2, help="Parts to hold out in turn.")]
Seed = Annotated[int, typer.Option(metavar="N", min=0, max=2**32 - 1, help="Another seed deals other folds.")]
