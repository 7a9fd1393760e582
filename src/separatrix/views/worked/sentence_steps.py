"""The working that turns a column of sentences into words to count."""

from collections.abc import Iterator

from separatrix._wording import counted, listing
from separatrix.exact.sentences import Sentences
from separatrix.views.worked.document import Block, Heading, Math, Name, say, table
from separatrix.views.worked.notation import value_of

MAX_LISTED_ROWS = 20
MAX_LISTED_CHARACTERS = 70


def sentence_steps(text: Sentences, target: str) -> Iterator[Block]:
    yield Heading("The words")
    yield say(
        "Cut each sentence in {} into words, with no regard to capitals, punctuation or order. The vocabulary has {}.",
        Name(text.column),
        counted(len(text.vocabulary), "different word"),
    )
    sentences = [" ".join(words or ()) for words in text.rows]
    if len(sentences) <= MAX_LISTED_ROWS and max(map(len, sentences)) <= MAX_LISTED_CHARACTERS:
        labels = (value_of(text.labelled.classes[code]) for code in text.labelled.codes)
        rows: Iterator[list[Math]] = (
            [str(i + 1), sentence, label] for i, (sentence, label) in enumerate(zip(sentences, labels, strict=True))
        )
        yield table(["row", "words", Name(target)], rows)
    if text.by_presence:
        yield say(
            "In the Bernoulli model each word is a column, which is 1 if a sentence has the word and 0 if not. "
            "Repeats do not count, and the words that the query lacks do."
        )
    else:
        yield say(
            "In the multinomial model each occurrence of a word is one draw from its class's bag of words, so repeats "
            "count. The number of ways to order the draws is the same in every class, and is left out."
        )
    if text.unknown:
        words = listing(f"“{word}”" for word in text.unknown)
        yield say(f"No row has {{}}, so {'they are' if text.unknown[1:] else 'it is'} left out of the query.", words)
