"""Text in a table: how it is detected, its options, and the rules that older model files keep."""

import io
import itertools
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from saved_models import LABELS, NOTES, RELEASED
from sklearn.linear_model import LogisticRegression

from separatrix import NaiveBayes, TableModel, load, read_table, save
from separatrix.selection import tune
from separatrix.tables.convert import as_table

ENGLISH = "the parcel came |slow loop in |we think |it is ", " at last| please help| again| today"
SENTENCES = {  # Openings, endings, and the words between them that tell the class.
    "chinese": (
        "这家店的菜|今天的服务|他们的价格|酒店的房间",
        "我们都这么想|朋友也说|真的|下次再看",
        "非常满意|十分糟糕",
    ),
    "japanese": ("この店は|今日の料理は|あの宿は|その映画は", "と思います|でした|ですね|らしい", "最高|最悪"),
    "thai": ("อาหารร้านนี้|ห้องพักที่นี่|บริการวันนี้|หนังเรื่องนี้", "มากเลย|จริงๆนะ|ที่สุด|เหมือนเดิม", "ดี|แย่"),
    "hindi": ("यह खाना |वह होटल |आज मौसम |यह फ़ोन ", " लगता है| है| था| निकला", "अच्छा|बुरा"),
    "emoji": (*ENGLISH, "😍|😡"),
    "letters": (*ENGLISH, "R|C|C++|C#"),
    "payments": (
        "|".join(f"{a}{b} " for a in ("north", "mill", "bay", "elm") for b in ("gate", "side", "ton")),
        "",
        "grocer|garage",
    ),
}
READERS = [NaiveBayes(), LogisticRegression(C=100)]


@pytest.mark.parametrize("estimator", READERS, ids=repr)
@pytest.mark.parametrize("name", SENTENCES)
def test_the_word_that_tells_the_class_is_found_in_new_sentences(name, estimator):
    openings, endings, middles = (part.split("|") for part in SENTENCES[name])
    frames = list(itertools.product(openings, endings))
    lines = [[f"{start}{word}{end},class {k}" for k, word in enumerate(middles)] for start, end in frames]
    train, test = (
        read_table(io.StringIO("\n".join(["note,label", *itertools.chain(*part)])))
        for part in ([each for i, each in enumerate(lines) if i % 5], lines[::5])
    )
    assert train.column("note").kind == "text"
    assert TableModel(estimator).fit(train, "label").score(test) == 1


@pytest.mark.parametrize(
    "cells",
    [
        [f"Store {number}" for number in range(40)],
        [f"{a}{b} {b}{a}son" for a in "ABCDEFG" for b in "uvwxyz"],
        [f"{a}{b}@{b}mail.org" for a in "abcdefg" for b in "uvwxyz"],
        [f"{a}{b}{c}" for a in "王李张" for b in "小大文" for c in "明华伟"],
        [f"{size} {colour}" for size in ("big", "small", "tiny") for colour in ("red", "green", "blue", "grey")] * 30,
    ],
    ids=["numbered", "names", "addresses", "chinese names", "few levels"],
)
def test_labels_and_names_stay_categories(cells):
    assert as_table({"cell": cells}).columns[0].kind == "category"


@pytest.mark.parametrize("estimator", READERS, ids=repr)
@pytest.mark.parametrize("container", [list, np.array, pd.Series, pa.array])
def test_a_plain_list_of_sentences_is_a_text_column(container, estimator):
    model = TableModel(estimator).fit(container(["win a prize", "lunch at noon"] * 3), ["spam", "ham"] * 3)
    assert model.predict(container(["a prize", "lunch"])).tolist() == ["spam", "ham"]


@pytest.mark.parametrize(
    "bag", [lambda words: dict.fromkeys(words, True), lambda words: dict.fromkeys(words, 1), Counter]
)
def test_records_may_name_only_the_words_present(bag, tmp_path):
    rows = [bag(text.split()) for text in ["prize now", "win prize", "lunch now", "lunch soon"]]
    save(TableModel(NaiveBayes()).fit(rows, ["spam", "spam", "ham", "ham"]), tmp_path / "model.spx")
    # Prize, and no lunch, each give 3/4 against 1/4. No win and no soon cancel.
    assert_allclose(load(tmp_path / "model.spx").predict_proba([bag(["prize", "new"])]), [[0.1, 0.9]])


def test_a_record_that_leaves_out_a_measurement_still_has_a_gap():
    table = as_table([{"age": 31, "paid": True}, {"paid": False}, {"age": 40}])
    assert [column.missing.sum() for column in table.columns] == [1, 1]


ORDERED = ["good not bad", "bad not good"] * 5, ["happy", "sad"] * 5


@pytest.mark.parametrize(
    "with_options",
    [
        lambda options: NaiveBayes({0: ("text", options)}),
        lambda options: TableModel(LogisticRegression(), text={0: options}),
    ],
    ids=["bayes", "encoder"],
)
def test_ngrams_see_the_order_of_words_and_their_parts(with_options):
    assert_allclose(with_options({}).fit(*ORDERED).predict_proba(["not bad"]), 0.5)
    assert with_options({"ngrams": 2}).fit(*ORDERED).predict(["not bad", "not good"]).tolist() == ["happy", "sad"]
    stems = with_options({"char_ngrams": (3, 4)}).fit(["a refund", "a delivery"], ["money", "post"])
    assert stems.predict(["refunded", "delivered"]).tolist() == ["money", "post"]


def test_a_search_encodes_its_folds_with_the_options():
    model = TableModel(LogisticRegression(), text={0: {"ngrams": 2}})
    assert tune(model, *ORDERED, grid={"C": [1, 2]}).best_score_ == 1


def test_the_cap_keeps_the_commonest_terms_however_the_rows_come(tmp_path):
    texts, labels, options = ["b c d", "a d e", "e d c", "f a"], [0, 1, 0, 1], {"max_terms": 3}
    encoder = TableModel(LogisticRegression(), text={0: options}).fit(texts, labels).encoder_
    assert encoder.feature_names == ["x1 has a", "x1 has c", "x1 has d"]
    whole, parts = (NaiveBayes({0: ("text", options)}) for _ in range(2))
    for row in (3, 2, 1, 0):
        parts.partial_fit([texts[row]], [labels[row]])
    save(parts, tmp_path / "model.spx")
    for model in (whole.fit(texts, labels), parts, load(tmp_path / "model.spx")):
        assert [word.word for word in model.explain(["f e d c b a"])[0].evidence[0].words] == ["d", "c", "a"]
        assert_allclose(model.predict_proba(["a"]), [[1 / 7 / (1 / 7 + 1 / 2), 1 / 2 / (1 / 7 + 1 / 2)]])


@pytest.mark.parametrize("estimator", READERS, ids=repr)
def test_a_column_without_words_is_refused(estimator):
    with pytest.raises(ValueError, match="holds no word"):
        TableModel(estimator).fit(["...", "?!", " "], [0, 1, 0])


def test_a_released_model_keeps_its_own_words_as_it_learns_more():
    old = load(RELEASED / "v1" / "notes-bayes.spx").partial_fit([["a 😡 don't", 1]], [0])
    assert [word.word for word in old.explain([["a 😡 don't", 1]])[0].evidence[0].words] == ["don"]
    with pytest.raises(ValueError, match="different releases"):
        old.merge(NaiveBayes(old.columns_).fit(NOTES, LABELS))


def test_a_released_encoder_keeps_its_own_words():
    (part,) = (each for each in load(RELEASED / "v1" / "orders-svm.spx").encoder_.parts if each.column == "note")
    assert part.tokeniser.terms("Don't 😡 很好") == ["don", "t", "很", "好"]
