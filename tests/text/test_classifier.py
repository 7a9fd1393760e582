"""The text classifier: what it learns from, what it explains, and what it refuses."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

from separatrix import TableModel, TextClassifier, load, read_table, save
from separatrix.selection import compare, tune
from separatrix.tables import terms
from separatrix.tables.terms import TermCounts
from separatrix.tables.tokeniser import Tokeniser
from separatrix.text import features

NEW = ["charged twice, refund please", "my parcel never arrived", "forgot the pasword"]
TEAMS = ["billing", "delivery", "account"]


@pytest.fixture
def tickets(examples):
    table = read_table(examples / "tickets.csv")
    return table["message"].tolist(), table["team"]


def noisy(rows, seed):
    """Each of five words comes from the class's half of the vocabulary with chance 0.7."""
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=rows)
    halves = y[:, None] ^ (rng.random((rows, 5)) > 0.7)
    return [" ".join("abcdefgh"[k] for k in row) for row in 4 * halves + rng.integers(4, size=(rows, 5))], y


def test_a_term_weighs_the_geometric_mean_of_its_idf_and_its_ratio():
    counts = TermCounts.of(["a a b", "a c", "b c", "d d"], Tokeniser())
    weights = features.term_weights(counts, np.array([0, 0, 1, 1]), np.ones(4))
    # The classes have 4 and 3 of the 7 occurrences. "a" is in two rows of the first, and "d" in one of the second.
    a, d = (1 + np.log(5 / 3)) * np.log((2 * 7 / 4 + 2) / 2), (1 + np.log(5 / 2)) * np.log((7 / 3 + 2) / 2)
    assert_allclose(weights[[0, 3]] ** 2, [a, d])


@pytest.mark.parametrize(
    "container", [list, tuple, np.array, pd.Series, pa.array, lambda texts: pa.chunked_array([texts])]
)
def test_it_takes_strings_in_any_container(container, tickets):
    model = TextClassifier().fit(container(tickets[0]), tickets[1])
    assert model.predict(container(NEW)).tolist() == TEAMS
    assert model.certificate_.stop == "converged"


@pytest.mark.parametrize(
    ("frames", "good", "bad"),
    [
        (["这家店的菜{}我们都这么想", "服务{}真的", "价格{}"], "非常满意", "十分糟糕"),
        (["อาหาร{}มาก", "ห้องพัก{}จริง", "บริการ{}"], "ดี", "แย่"),
        (["यह खाना {} लगता है", "वह होटल {} था", "मौसम {}"], "अच्छा", "बुरा"),
        (["it came {} at last", "so {} today", "well {}"], "😍", "😡"),
        (["it came {} at last", "so {} today", "well {}"], ":)", ":("),
        (["it is {} at last", "so {} today", "well {}"], "good not bad", "bad not good"),
    ],
    ids=["chinese", "thai", "hindi", "emoji", "emoticons", "order"],
)
def test_it_reads_any_script(frames, good, bad):
    texts = [frame.format(word) for frame in frames for word in (good, bad)]
    assert TextClassifier().fit(texts[:4], [True, False] * 2).predict(texts[4:]).tolist() == [True, False]


def test_a_weight_counts_as_copies_and_order_does_not_matter(tickets):
    (texts, y), copies = tickets, np.arange(45) % 4
    rows = np.random.default_rng(0).permutation(np.arange(45).repeat(copies))
    weighted, repeated = TextClassifier().fit(texts, y, copies), TextClassifier().fit([texts[i] for i in rows], y[rows])
    assert_allclose(weighted.decision_function(texts), repeated.decision_function(texts), atol=0.02)


def test_batches_change_no_answer(tickets, monkeypatch):
    model = TextClassifier().fit(*tickets)
    alone = np.vstack([model.decision_function([text]) for text in tickets[0]])
    monkeypatch.setattr(terms, "BATCH_CHARACTERS", 5000)
    assert_array_equal(model.decision_function(tickets[0]), alone)
    assert_allclose(TextClassifier().fit(*tickets).decision_function(tickets[0]), alone, atol=1e-6)


def test_rare_terms_go_first_when_there_are_too_many(tickets, monkeypatch):
    monkeypatch.setattr(features, "MANY_TERMS", 100)
    known = TextClassifier().fit(*tickets).record.lexicon.position_of
    assert ("refund" in known, "neighbour" in known) == (True, False)
    monkeypatch.setattr(features, "MOST_COEFFICIENTS", 300)
    assert TextClassifier().fit(*tickets).record.coef.shape == (100, 3)


def test_probabilities_are_near_the_true_ones_and_agree_with_predict():
    model, (texts, _) = TextClassifier(probability=True).fit(*noisy(1500, 0)), noisy(300, 1)
    lead = np.array([sum(1 if word > "d" else -1 for word in text.split()) for text in texts])
    proba = model.predict_proba(texts)
    assert np.abs(proba[:, 1] - 1 / (1 + (3 / 7) ** lead)).mean() < 0.08
    assert_array_equal(proba.argmax(axis=1), model.predict(texts))
    assert not hasattr(TextClassifier(), "predict_proba")


def test_probabilities_allow_classes_of_one_row():
    model = TextClassifier(probability=True).fit(["a b", "a c", "d", "e"], [0, 0, 1, 2])
    assert model.predict_proba(["a", "d", "e"]).argmax(axis=1).tolist() == [0, 1, 2]


@pytest.mark.parametrize("rows", [slice(None), np.arange(45) % 3 < 2], ids=["three", "two"])
def test_the_phrases_add_up_to_the_lead_over_the_rival(rows, tickets):
    model, text = TextClassifier().fit(np.array(tickets[0])[rows], tickets[1][rows]), "Refunding my refund, my invoice"
    (explanation,), scores = model.explain([text]), np.sort(model.decision_function([text]), axis=None)
    lead = abs(scores[0]) if len(scores) == 1 else scores[-1] - scores[-2]
    assert_allclose([explanation.decision, explanation.intercept + sum(explanation.phrase_shares.values())], lead)
    assert explanation.prediction == "billing"
    assert explanation.phrase_shares["refunding"] > 0  # Only its pieces are known.
    assert all(phrase in text.lower().replace(",", " ,") for phrase in explanation.phrase_shares)
    assert "refund" in explanation._repr_html_()
    top = model.top_phrases(4)
    assert ("invoice" in top["billing"], "parcel" in top["delivery"]) == (True, True)


def test_a_table_gives_its_text_columns_and_needs_no_others(tickets, tmp_path):
    frame = pd.DataFrame({"age": range(45), "subject": [f"about order {i}" for i in range(45)], "body": tickets[0]})
    later = pd.DataFrame({"Body": NEW, "subject": None})
    for model in (TextClassifier(probability=True), TableModel(TextClassifier(probability=True))):
        save(model.fit(frame, tickets[1]), tmp_path / "model.spx")
        for copy in (load(tmp_path / "model.spx"), pickle.loads(pickle.dumps(model))):
            assert_array_equal(copy.predict_proba(later), model.predict_proba(later))
            assert [each.prediction for each in copy.explain(later)] == TEAMS


def test_empty_unseen_and_endless_texts_are_classified(tickets):
    model = TextClassifier().fit([*tickets[0], "", None, "z" * 2**18], [*tickets[1], *TEAMS])
    assert_allclose(model.decision_function(["", None, "ᚠᚢᚦ 很好"]), [model.record.intercept] * 3)
    assert model.predict(["z" * 2**18, "refund" * 2**15]).tolist() == ["account", "billing"]
    assert model.predict([]).shape == (0,)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (["", "?!"], "holds no word"),
        ("one text", "give a list of texts"),
        (["a text", 5], "row 2 holds 5"),
        ([[1.5, 2], [3, 4]], "no column of text"),
        (["a", "b", "c"], "inconsistent numbers"),
    ],
)
def test_bad_input_is_named_and_leaves_the_model_as_it_was(X, message, tickets):
    model = TextClassifier().fit(*tickets)
    with pytest.raises(ValueError, match=message):
        model.fit(X, [0, 1])
    assert model.predict(NEW).tolist() == TEAMS


def test_it_says_when_no_term_tells_the_classes_apart():
    with pytest.warns(UserWarning, match="ignores its input"):
        TextClassifier().fit(["same words", "same words"], [0, 1])


def test_it_works_in_searches(tickets, examples):
    assert cross_val_score(clone(TextClassifier(C=2)), *tickets, cv=3).mean() > 0.8
    assert tune(TextClassifier(), *tickets, cv=3).best_score_ > 0.8
    assert compare(read_table(examples / "tickets.csv"), "team", cv=2, curves=False)["Text SVM"].accuracy > 0.7


def test_it_predicts_a_dask_series_lazily(tickets):
    frames = pytest.importorskip("dask.dataframe")
    frame = frames.from_pandas(pd.DataFrame({"message": tickets[0], "team": tickets[1]}), npartitions=2)
    model = TableModel(TextClassifier()).fit(frame, "team")
    assert_array_equal(model.predict(frame).compute(), tickets[1])
    assert_array_equal(model.estimator_.predict(frame["message"]).compute(), tickets[1])


def test_a_small_job_does_not_import_numba():
    code = "import sys, separatrix as s; s.TextClassifier().fit(['a', 'b'], [0, 1]); print('numba' in sys.modules)"
    environment = os.environ | {"SEPARATRIX_COMPILE": "auto"}
    assert subprocess.check_output([sys.executable, "-c", code], text=True, env=environment).strip() == "False"
