"""``separatrix solve nb``: what the query and the flags mean beside the rows, or beside given probabilities."""

import re
from dataclasses import replace

from separatrix._wording import listed, quoted
from separatrix.cli.console import note
from separatrix.cli.reading import Reading
from separatrix.cli.solve_given import read_given, read_priors
from separatrix.cli.solve_input import Examples, read_examples, read_query
from separatrix.exact.bayes import MAX_ROWS, naive_bayes, sentence_column
from separatrix.exact.bayes_result import BayesSolution
from separatrix.exact.given import solve_given
from separatrix.exact.inputs import Grid, as_fraction
from separatrix.exact.sentences import are_sentences, has_phrases
from separatrix.exact.statements import statements_of
from separatrix.tables.names import folded
from separatrix.views.worked.bayes_steps import measurement_note


def from_rows(
    data: str,
    target: str | None,
    words: list[str],
    family: list[str],
    prior: str | None,
    reading: Reading,
    *,
    alpha: str,
    prior_alpha: str,
    variance: str,
    ddof: int,
) -> BayesSolution:
    examples = read_examples(data, target, reading, MAX_ROWS)
    chosen = _read_families(family, examples.grid)
    query = _query(words, examples, chosen)
    solution = naive_bayes(
        examples.grid,
        examples.labels,
        query,
        alpha=_read_alpha(alpha),
        prior_alpha=prior_alpha,
        columns=_with_defaults(chosen, examples.grid, query),
        variance=variance.lower().replace("-", "_"),
        ddof=ddof,
        priors=None if prior is None else read_priors(prior),
    )
    for column, value, why in solution.skipped:
        if why == "unseen" and column not in solution.measurements:
            hint = "--family text" if has_phrases([value]) else "--family gaussian"
            note(f"No row has {column} = {value}, so it is left out. Check the spelling, or see {hint}.")
    if unknown := [word for text in solution.texts for word in text.unknown]:
        note(f"No row has {listed(unknown)}, so the query goes without.")
    if solution.measurements:
        note(measurement_note(solution))
    return replace(solution, target=examples.target)


def from_probabilities(
    given: list[str], target: str | None, words: list[str], family: list[str], prior: str | None, reading: Reading
) -> BayesSolution:
    if not "".join(words).strip():
        raise ValueError("Say what was observed with --query, as in --query free=1,sky=blue.")
    if {word.strip().lower() for word in family} - {"counts", "multinomial", "text"}:
        raise ValueError("Given probabilities bring their own families; only --family counts applies, for words.")
    statements, priors = read_given(given, reading), {} if prior is None else read_priors(prior)
    if priors:
        if any(statement.column is None for statement in statements):
            note("--prior replaces the priors under --given.")
        statements = [statement for statement in statements if statement.column is not None]
        statements += [] if priors == "equal" else statements_of(priors, {})
    solution = solve_given(statements, ",".join(words), counts=bool(family), equal=priors == "equal")
    return replace(solution, target=target or solution.target)


def _query(words: list[str], examples: Examples, families: dict[str, str]) -> dict[str, str]:
    """From ``COL=VALUE`` pairs, a bare sentence, a value for every column, or the table's row that has no label."""
    grid = examples.grid
    if (own := examples.own_query(words)) is not None:
        return own
    if not words:
        raise ValueError(f"Give the row to classify with --query, as in --query {grid.names[0]}=1.")
    pairs, query = [], dict[str, str]()
    for word in words:
        key, equals, _ = word.partition("=")
        is_pair = equals and (len(key.split()) == 1 or any(folded(word).startswith(folded(n)) for n in grid.names))
        values = [value.strip() for value in re.sub(r"^\s*\((.*)\)\s*$", r"\1", word).split(",")]
        is_row = len(values) == len(grid.names) and not any(map(are_sentences, map(grid.column, grid.names)))
        is_value = is_row and (len(values) > 1 or (not families and values[0] in grid.column(grid.names[0])))
        if is_pair or not word.strip():
            pairs.append(word)
        elif not is_value and (column := sentence_column(grid, families)):
            if column in query:
                raise ValueError("--query gives two sentences; ask about one at a time.")
            query[column], families[column] = word, families.get(column, "text")
        elif is_row and len(words) == 1:
            query = dict(zip(grid.names, values, strict=True))
        else:
            pairs.append(word)
    free = [name for name in grid.names if families.get(name) == "text" or are_sentences(grid.column(name))]
    named = read_query(pairs, examples, free)
    if twice := named.keys() & query.keys():
        raise ValueError(f"--query gives {listed(twice)} twice; give each column one value.")
    return query | named


def _with_defaults(chosen: dict[str, str], grid: Grid, query: dict[str, str]) -> dict[str, str]:
    """The families that the cells imply, for the columns that were given none."""
    families, texts = dict(chosen), []
    for name in grid.names:
        cells, asked = grid.column(name), query.get(name)
        is_new_phrase = has_phrases([asked]) and has_phrases(cells) and len({*cells, asked}) > len(cells)
        if name not in chosen and asked and (is_new_phrase or are_sentences(cells)):
            note(f"Column {quoted(name)} is read as sentences. To keep each cell whole, pass --family categorical.")
            families[name] = "text"
        elif name not in chosen and {as_fraction(cell) for cell in set(cells) - {None}} in ({0}, {1}, {0, 1}):
            families[name] = "bernoulli"  # So that it has both values even if the table shows only one.
        if families.get(name) == "text" or (families.get(name) in ("bernoulli", "counts") and has_phrases(cells)):
            texts.append(name)
    if not any(query.get(name) for name in texts):
        return families
    # Beside sentences, a column that the query does not use, or that has a new value in every row, numbers them.
    idle = [
        name
        for name in grid.names
        if not query.get(name)
        or (name not in texts and name not in chosen and len({*grid.column(name), query[name]}) > len(grid.rows))
    ]
    if idle:
        note(f"Left out {listed(idle)}, which the query does not use or which only numbers the sentences.")
    return families | dict.fromkeys(idle, "ignore")


def _read_alpha(text: str) -> str | dict[str, str]:
    if "=" not in text:
        return text
    pairs = [pair.rpartition("=") for pair in text.split(",")]
    if not all(value.strip() for value, _, _ in pairs):
        raise ValueError(f"--alpha {quoted(text)} needs a value and a pseudo-count in each pair, as in 1=1,0=0.")
    return {value.strip(): count for value, _, count in pairs}


def _read_families(words: list[str], grid: Grid) -> dict[str, str]:
    families: dict[str, str] = {}
    for word in sorted(words, key=lambda word: "=" in word):
        column, _, family = word.rpartition("=")
        chosen = [grid.names[grid.position(column.strip())]] if column else grid.names
        families |= dict.fromkeys(chosen, family.strip().lower().replace("multinomial", "counts"))
    return families
