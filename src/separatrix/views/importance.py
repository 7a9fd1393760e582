"""Which columns a model leans on, for the terminal and as JSON."""

from typing import TYPE_CHECKING, Any

from rich.text import Text

from separatrix._wording import counted, listing
from separatrix.views.strict_json import to_json
from separatrix.views.terminal import BAR_WIDTH, grid, lines, name
from separatrix.views.text import printable
from separatrix.views.tuning import score_name

if TYPE_CHECKING:
    from separatrix.selection.importance import Importance

CAVEAT = "Columns that say the same thing hide each other, and a column that predicts need not be a cause."
PHRASES_HEADING = ("Class", "Most telling phrases")
_NAMED = 3


def importance_summary(found: "Importance") -> list[str]:
    """The answer, and then how it was found, in plain sentences."""
    clear = [printable(each.column) for each in found.columns if each.drop > 2 * each.spread][:_NAMED]
    against = "" if found.has_labels else ", against the model's own answers for want of labels"
    sentences = [
        f"The model leans most on {listing(clear)}." if clear else "No column clearly matters to the model.",
        f"Each column was shuffled in turn over {counted(found.rows, 'row')}, to see how far the "
        f"{score_name(found.scoring)} falls from {found.score:.3f}{against}.",
    ]
    return sentences + [f"{counted(found.untried, 'further column')} went untried."] * bool(found.untried)


def importance_rows(found: "Importance", top: int) -> list[tuple[str, str, str]]:
    return [(each.column, f"{each.drop:z.4f}", f"±{each.spread:.4f}") for each in found.columns[:top]]


def phrase_rows(found: "Importance") -> list[tuple[Any, str]]:
    return [(label, "  ".join(f'"{printable(each)}"' for each in own)) for label, own in found.phrases.items()]


def importance_text(found: "Importance", top: int) -> Text:
    answer, *remarks = importance_summary(found)
    longest = max(found.columns[0].drop, 0) or 1
    rows = (
        (name(column), drop, spread, Text("█" * round(2 * BAR_WIDTH * each.drop / longest), "blue"))
        for (column, drop, spread), each in zip(importance_rows(found, top), found.columns, strict=False)
    )
    more = [f"  and {len(found.columns) - top:,} more; see --top."] * (len(found.columns) > top)
    table = grid(("Column", "Fall", "Spread", ""), rows, "<>><")
    by_class = [(name(label), phrases) for label, phrases in phrase_rows(found)]
    telling: list[Text | str] = [grid(PHRASES_HEADING, by_class, "<<"), ""] if by_class else []
    return lines(*telling, Text(answer, "bold"), *remarks, "", table, *more, "", Text(CAVEAT, "dim"))


def importance_json(found: "Importance") -> str:
    return to_json(
        {
            "importance": {each.column: each.drop for each in found.columns},
            "spread": {each.column: each.spread for each in found.columns},
            **{key: getattr(found, key) for key in ("scoring", "score", "rows", "has_labels")},
            **({"phrases": {str(label): own for label, own in found.phrases.items()}} if found.phrases else {}),
        }
    )
