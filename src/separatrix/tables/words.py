"""How people spell missing, true and false. All are compared in lower case."""

from separatrix.tables.names import folded

MISSING = frozenset(
    {"", "?", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "-nan", "nat", "null", "(null)", "\\n", "(blank)"}
    | {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#nv"}  # A spreadsheet's failed formulas.
)
# Among words, "none" or "-" may be a real answer. Among numbers, dates or truth values they can only be gaps.
GAPS = frozenset({"none", "nil", "missing", "unknown", "not available", "n.d.", "-", "--", "---", "–", "—", ".", ".."})

TRUTH_PAIRS = (
    ("false", "true"),
    ("no", "yes"),
    ("f", "t"),
    ("n", "y"),
    ("off", "on"),
    ("falsch", "wahr"),
    ("faux", "vrai"),
    ("falso", "verdadero"),
    ("onwaar", "waar"),
)
TRUTH = {word: bool(truth) for pair in TRUTH_PAIRS for truth, word in enumerate(pair)}


def truth_of(value: object) -> bool | None:
    """What a cell says, where it is known to be true or false: here 0 and 1 count as well."""
    if isinstance(value, str):
        word = value.strip().lower()
        return TRUTH.get(word, {"0": False, "1": True, "0.0": False, "1.0": True}.get(word))
    return bool(value) if value in (0, 1) else None


def meaning_of(value: object) -> object:
    """A key on which the spellings of one number or truth value agree.

    >>> meaning_of("01") == meaning_of(1.0), meaning_of("Yes") == meaning_of(True), meaning_of("cat")
    (True, True, 'cat')
    """
    if not isinstance(value, str):
        return value
    for parse in (int, float):
        try:
            return parse(value)
        except ValueError:
            continue
    return TRUTH.get(value.strip().lower(), value.strip())


def gist_of(value: object) -> object:
    """Like ``meaning_of``, but also blind to letter case and a final dot."""
    return meaning_of(folded(value).removesuffix(".")) if isinstance(value, str) else value
