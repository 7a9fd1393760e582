"""Words in any script, and the terms that are made of them."""

import unicodedata
from collections import Counter

import numpy as np
import pytest

from separatrix.tables import terms
from separatrix.tables.splitting import LONGEST_WORD
from separatrix.tables.terms import Lexicon, TermCounts
from separatrix.tables.tokeniser import Tokeniser


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A slow loop in R, C, C++ or C#; a+b", "a slow loop in r c c++ or c# a b"),
        ("Don’t say 'no' to snake_case", "don't say no to snake_case"),
        ("यह खाना अच्छा है।", "यह खाना अच्छा है"),
        ("மிகவும் நன்று, খুব ভালো", "மிகவும் நன்று খুব ভালো"),
        ("مُمْتَاز، جـــدا", "مُمْتَاز جدا"),
        ("\u200fשָׁלוֹם\u200f می\u200cخواهم", "שָׁלוֹם میخواهم"),
        ("정말 맛있어요", "정말 맛있어요"),
        ("ΚΑΛΟΣ İYİ ＡＢＣ１ ﬁne soft\u00adware", "καλος iyi abc1 fine software"),
        (unicodedata.normalize("NFD", "Việt été"), "việt été"),
        ("很好，iPhone坏了", "很 好 iphone 坏 了 很好 坏了"),
        ("ｹｰｷだ", "ケ ー キ だ ケー ーキ キだ"),
        ("ดีมาก", "ดี ม า ก ดีม มา าก"),
        ("བོད་སྐད ሰላም፡ዓለም", "བོད སྐད ሰላም ዓለም"),
        ("came😍😍 ❤️ 👍🏽 £5", "came 😍 😍 ❤ 👍 £ 5"),
        ("🇸🇪🇪🇸 👩\u200d💻 \U0001fae9", "🇸🇪 🇪🇸 👩\u200d💻 \U0001fae9"),
        ("\u0301a\0b \ud800 ... \u200d", "a b"),
        ("", ""),
    ],
    ids=ascii,
)
def test_the_terms_of_a_text(text, expected):
    assert Tokeniser().terms(text) == expected.split()


def test_runs_of_words_and_pieces_of_words():
    assert Tokeniser(ngrams=3).terms("not so bad")[3:] == ["not so", "so bad", "not so bad"]
    assert Tokeniser(ngrams=2).terms("不满意 ok")[4:] == ["不满", "满意", "意 ok", "不满意"]
    assert Tokeniser(char_ngrams=(1, 4)).terms("no 😡") == ["no", "😡", "*n*", "*o*", "n*", "*no*", "*o", "no*", "*no"]


def test_an_endless_word_is_cut_and_loses_nothing():
    assert Tokeniser().terms("a" * (2 * LONGEST_WORD + 1)) == ["a" * LONGEST_WORD] * 2 + ["a"]


@pytest.mark.parametrize(
    "tokeniser",
    [Tokeniser(), Tokeniser(3, (1, 3)), Tokeniser(2, (2, 5), punctuation=True), Tokeniser(rules="0.1 bayes")],
    ids=repr,
)
def test_batches_of_arrays_count_what_one_text_at_a_time_does(tokeniser, monkeypatch):
    rng, alphabet = np.random.default_rng(0), list("aabB1  '+#*.\0好吃ดีम्😡🇸🇪\u200d\ufe0f\u0301")
    texts = ["".join(alphabet[i] for i in rng.integers(len(alphabet), size=n)) for n in rng.integers(30, size=200)]
    expected = [Counter(tokeniser.terms(text)) for text in texts]
    monkeypatch.setattr(terms, "BATCH_CHARACTERS", 3000)
    found = TermCounts.of(texts, tokeniser)
    names, counts = found.names, found.matrix(lambda block: block)
    spelt, lexicon = names.to_pylist(), Lexicon(names, tokeniser)
    assert len(set(spelt)) == len(spelt)
    assert [{spelt[j]: row[j] for j in row.nonzero()[0]} for row in counts.toarray()] == expected
    assert (lexicon.count(texts) != counts).nnz == 0
    assert (lexicon.count(texts[:5]) != counts[:5]).nnz == 0


@pytest.mark.parametrize("texts", [[], [""], ["", "?!"]])
def test_texts_without_words_have_no_terms(texts):
    assert TermCounts.of(texts, Tokeniser(2, (2, 5))).matrix(lambda block: block).shape == (len(texts), 0)


@pytest.mark.parametrize(
    "options", [{"ngrams": 0}, {"ngrams": (1, 2)}, {"char_ngrams": 3}, {"char_ngrams": (5, 2)}, {"max_terms": 0.5}]
)
def test_a_wrong_option_is_named(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))}=.* is not valid"):
        Tokeniser.of(options)
