"""The flags for text columns, and a pointer to the model that is made for them."""

import dataclasses
import re
from typing import TYPE_CHECKING, Annotated, Any

from separatrix.cli.console import note
from separatrix.cli.estimators import Model
from separatrix.cli.flags import Text, given, panel

if TYPE_CHECKING:
    from separatrix.tables.table import Table

_text = panel("Text columns")


@dataclasses.dataclass(frozen=True)
class TextFlags:
    ngrams: Annotated[int | None, _text("--ngrams", "N", "Count runs of up to N words (default 1).", min=1)] = None
    char_ngrams: Annotated[
        Text, _text("--char-ngrams", "M-N", "Also count pieces of words, of M to N characters, as in 2-5.")
    ] = None
    max_terms: Annotated[int | None, _text("--max-terms", "N", "Keep only the N commonest terms.", min=1)] = None

    def options(self, model: Model) -> dict[str, Any]:
        """For every text column."""
        if not (options := given(self)):
            return options
        from separatrix.tables.tokeniser import Tokeniser

        if model is Model.text:
            flag = "--" + next(iter(options)).replace("_", "-")
            raise ValueError(f"--model text chooses its own terms; drop {flag}, or change --model.")
        if self.char_ngrams is not None:
            if not (lengths := re.fullmatch(r"(\d+)(?:[-,](\d+))?", self.char_ngrams.replace(" ", ""))):
                raise ValueError(f"--char-ngrams {self.char_ngrams!r} is not valid; give two lengths, as in 2-5.")
            options["char_ngrams"] = int(lengths[1]), int(lengths[2] or lengths[1])
        Tokeniser.of(options)
        return options


def by_text_column(options: dict[str, Any], table: "Table", families: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """``families`` are those that the user gave, which overrule the kinds."""
    features = [column for column in table.columns if column.name != table.origin.target]
    names = [column.name for column in features if families.get(column.name, column.kind) == "text"]
    if options and not names:
        raise ValueError(
            f"{table.origin.name} has no text column for --ngrams, --char-ngrams or --max-terms. "
            "Mark one with --kind COL=text, or drop those flags."
        )
    return dict.fromkeys(names, options) if options else {}


def note_if_mostly_text(table: "Table") -> None:
    from separatrix.tables.identifiers import is_identifier

    places = [at for at, name in enumerate(table.names) if name != table.origin.target]
    texts = sum(table.columns[at].kind == "text" for at in places)
    if texts and 2 * texts >= sum(not is_identifier(table, at) for at in places):
        note("this table is mostly text, for which --model text is usually the most accurate.")
