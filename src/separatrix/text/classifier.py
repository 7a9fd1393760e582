"""A linear SVM over the words, pairs of words and pieces of words of a text."""

import dataclasses
import numbers
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from separatrix._cluster.methods import lazy_on_dask, scoring_dask
from separatrix._cluster.partitions import gathered
from separatrix._labels import accuracy
from separatrix._threads import thread_count, using_threads
from separatrix._types import Array, Bools, Floats, Ints
from separatrix._warnings import warn
from separatrix._weights import checked_weights
from separatrix._wording import quoted
from separatrix.engine.problem import Certificate
from separatrix.linear.classifier import LinearSVC
from separatrix.svm.explanation import Explanation
from separatrix.svm.labels import classes_of
from separatrix.tables.schema import Schema
from separatrix.tables.terms import Lexicon, TermCounts, as_objects, no_words, weighted
from separatrix.tables.tokeniser import Tokeniser, are_pieces
from separatrix.text.features import counts_once, term_weights, tokeniser_for, worth_keeping
from separatrix.text.inputs import later_texts, training_texts
from separatrix.text.probability import fitted_slope, log_probabilities

TOLERANCE = 1e-3  # Of the relative duality gap.


@dataclass(frozen=True)
class TextExplanation(Explanation):
    """``intercept`` + the sum of ``phrase_shares`` = ``decision``. A word's share includes those of its pieces."""

    phrase_shares: Mapping[str, float] = field(default_factory=dict)  # The largest first, whatever its sign.


@dataclass(frozen=True, eq=False)
class FittedText:
    schema: Schema  # Its needed columns hold the text.
    lexicon: Lexicon
    weights: Floats  # (terms,)
    once: bool  # Whether a term that a text repeats counts once.
    coef: Floats  # (terms, functions); two classes have one function.
    intercept: Floats
    slope: float | None  # From scores to probabilities.

    def values(self, counts: Any) -> Floats:
        return np.asarray(weighted(counts, self.weights, once=self.once) @ self.coef + self.intercept)


def _by_class(values: Floats) -> Floats:
    """A score for each class. Of two, the second leads by the one function's value."""
    return values * [-0.5, 0.5] if values.shape[-1] == 1 else values


def _has_probabilities(model: "TextClassifier") -> bool:
    if not (model.record.slope if model.__sklearn_is_fitted__() else model.probability):
        raise AttributeError("Probabilities need a fit with probability=True, or with --probability.")
    return True


class TextClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Classifies texts in any language, with no settings needed.

    ``X`` is a list, Series, or NumPy or Arrow array of strings, or a table, whose text columns are read as one text. A
    missing text counts as empty. Each term weighs √(idf × its Naive Bayes log-count ratio), rows are scaled to length
    1, and a `LinearSVC` fits them.

    - ``C``: the cost of an error.
    - ``class_weight``: "balanced", or a weight for each label.
    - ``probability``: ``True`` adds ``predict_proba`` and ``predict_log_proba``, for three more fits.
    - ``n_jobs``: threads; by default, all cores.

    Attributes: ``classes_``, and the SVM's ``certificate_``.

    >>> model = TextClassifier().fit(["I want a refund", "where is my parcel"], ["billing", "delivery"])
    >>> model.predict(["refunds, please", "lost parcel"]).tolist()
    ['billing', 'delivery']
    """

    reads_tables = True
    record: FittedText

    score = scoring_dask(ClassifierMixin.score, accuracy)

    def __init__(
        self, *, C: float = 1.0, class_weight: Any = None, probability: bool = False, n_jobs: int | None = None
    ) -> None:
        self.C = C
        self.class_weight = class_weight
        self.probability = probability
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """A sample weight of k counts as k copies of its row. A fit that fails leaves the estimator as it was."""
        if not isinstance(self.probability, bool | np.bool_):
            raise ValueError(f"probability={quoted(self.probability)} is not valid; use True or False.")
        X, y, sample_weight = gathered(X, y, sample_weight)
        schema, texts = training_texts(X)
        weight = checked_weights(sample_weight, len(texts))
        classes = classes_of(y, weight, self.class_weight, by_pairs=False)
        used = np.flatnonzero(classes.codes >= 0)
        texts, codes, weight = [texts[row] for row in used.tolist()], classes.codes[used], weight[used]
        with using_threads(thread_count(self.n_jobs)):
            tokeniser = tokeniser_for(texts, weight)
            if not any(map(Tokeniser().terms, texts)):
                raise no_words(f"Column {quoted(schema.needed[0])}" if schema.named else "X")
            counts = worth_keeping(TermCounts.of(texts, tokeniser), weight, len(classes.labels))

            def held_out_scores(held_out: Bools) -> Floats:
                _, rows, svm = self._solved(counts, codes, np.where(held_out, 0, weight), classes.factors)
                return _by_class(svm.decision_function(rows[held_out]).reshape(held_out.sum(), -1))

            slope = fitted_slope(held_out_scores, codes, weight) if self.probability else None
            weights, _, svm = self._solved(counts, codes, weight, classes.factors)
        if not weights.any():
            warn("No term is likelier in one class than in another, so the model ignores its input; check the labels.")
        coef, once = np.ascontiguousarray(svm.coef_.T), counts_once(len(classes.labels))
        record = FittedText(schema, Lexicon(counts.names, tokeniser), weights, once, coef, svm.intercept_, slope)
        self.record, self.classes_, self.certificate_ = record, classes.labels, svm.certificate_
        return self

    def _solved(self, counts: TermCounts, codes: Ints, weight: Floats, factors: Floats) -> tuple[Floats, Any, Any]:
        """The terms' weights, the rows and the SVM. Rows of no weight have no say in any of them."""
        weights = term_weights(counts, codes, weight)
        rows = counts.matrix(lambda block: weighted(block, weights, once=counts_once(len(factors))))
        svm = LinearSVC(C=self.C, class_weight=dict(enumerate(factors)), tol=TOLERANCE, n_jobs=self.n_jobs)
        return weights, rows, svm.fit(rows, codes, weight)

    def _fitted(self) -> FittedText:
        if not self.__sklearn_is_fitted__():  # scikit-learn's check would take longer than a short text does.
            check_is_fitted(self)
        return self.record

    def _values(self, X: Any) -> Floats:
        record = self._fitted()
        with using_threads(thread_count(self.n_jobs)):
            return np.concatenate(record.lexicon.map_counts(record.values, later_texts(X, record.schema)))

    @lazy_on_dask
    def decision_function(self, X: Any) -> Floats:
        """Two classes give shape (rows,), positive for the second; more give (rows, classes)."""
        values = self._values(X)
        return values.ravel() if values.shape[1] == 1 else values

    @lazy_on_dask
    def predict(self, X: Any) -> Array:
        """The class of each text."""
        best = _by_class(self._values(X)).argmax(axis=1)
        return np.asarray(self.classes_[best])

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    @lazy_on_dask
    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithm of ``predict_proba``."""
        return log_probabilities(_by_class(self._values(X)), self.record.slope or 0.0)

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    @lazy_on_dask
    def predict_proba(self, X: Any) -> Floats:
        """P(class | text), of shape (rows, classes)."""
        return np.asarray(np.exp(self.predict_log_proba(X)))

    def explain(self, X: Any) -> tuple[TextExplanation, ...]:
        """For each text, its ``prediction``, the closest ``rival``, and the lead over that rival, ``decision``.

        The lead is ``intercept`` plus the ``phrase_shares``. Those are a dict, the largest first, in which a word's
        share includes those of its pieces.
        """
        return tuple(map(self._explained, later_texts(gathered(X)[0], self._fitted().schema)))

    def _explained(self, text: str) -> TextExplanation:
        record, lexicon = self.record, self.record.lexicon
        row = weighted(lexicon.count([text]), record.weights, once=record.once)
        best, rival = np.argsort(-_by_class(row @ record.coef + record.intercept)[0], kind="stable")[:2]
        coef, intercept = _by_class(record.coef[row.indices]), _by_class(record.intercept)
        terms = lexicon.names.take(row.indices).to_pylist()
        share_of = dict(zip(terms, (row.data * (coef[:, best] - coef[:, rival])).tolist(), strict=True))
        phrases, pieces = lexicon.tokeniser.phrases_and_pieces(text)
        found = [(phrase, phrase, count) for phrase, count in Counter(phrases).items() if phrase in share_of]
        for (word, own), count in Counter(pieces).items():
            found += [(piece, word, count) for piece in own if piece in share_of]
        times, shares = Counter[str](), defaultdict[str, float](float)
        for term, _, count in found:
            times[term] += count
        for term, phrase, count in found:
            shares[phrase] += share_of[term] * count / times[term]
        base, total, labels = float(intercept[best] - intercept[rival]), sum(shares.values()), self.classes_.tolist()
        ranked = dict(sorted(shares.items(), key=lambda item: -abs(item[1])))
        return TextExplanation(labels[best], labels[rival], base + total, base, (), (), total, None, ranked)

    def top_phrases(self, n: int = 10) -> dict[Any, dict[str, float]]:
        """For each class, the ``n`` words or runs of words that raise its score most, and by how much.

        That is for one occurrence, before the text's row is scaled to length 1.
        """
        if not isinstance(n, numbers.Integral) or n < 1:
            raise ValueError(f"n={quoted(n)} is not valid; give a whole number of phrases, 1 or more.")
        record, names = self._fitted(), self.record.lexicon.names
        weights, top = np.where(are_pieces(names), 0.0, record.weights), {}
        columns = record.coef.T if record.coef.shape[1] > 1 else (-record.coef[:, 0], record.coef[:, 0])
        for label, coef in zip(self.classes_.tolist(), columns, strict=True):
            effects = coef * weights
            raising = np.flatnonzero(effects > 0)
            best = raising[np.argsort(-effects[raising], kind="stable")[:n]]
            top[label] = dict(zip(names.take(best).to_pylist(), effects[best].tolist(), strict=True))
        return top

    def __sklearn_is_fitted__(self) -> bool:
        return "record" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        return tags

    def _state(self) -> dict[str, Any]:
        """The keys are part of the file format."""
        record = self.record
        return {
            "parameters": self.get_params(),
            "schema": record.schema,
            "columns": list(record.schema.needed),
            "tokeniser": record.lexicon.tokeniser,
            "terms": "\n".join(as_objects(record.lexicon.names)),  # No term holds a line break.
            **{name: getattr(record, name) for name in ("weights", "once", "coef", "intercept", "slope")},
            "classes": self.classes_,
            "certificate": dataclasses.asdict(self.certificate_),
        }

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        schema, tokeniser, classes, slope = state["schema"], state["tokeniser"], state["classes"], state["slope"]
        if not (isinstance(schema, Schema) and isinstance(tokeniser, Tokeniser) and state["columns"]):
            raise ValueError("it does not describe its text")
        terms = state["terms"].split("\n")
        weights, coef, intercept = (np.asarray(state[name], np.float64) for name in ("weights", "coef", "intercept"))
        functions = 1 if len(classes) == 2 else len(classes)
        shapes = weights.shape, coef.shape, intercept.shape, classes.ndim
        is_finite = all(np.isfinite(part).all() for part in (weights, coef, intercept, slope or 0))
        if shapes != ((len(terms),), (len(terms), functions), (functions,), 1) or not is_finite:
            raise ValueError("its coefficients do not match its terms and classes")
        schema = replace(schema, unused=frozenset(schema.names) - set(state["columns"]))
        record = FittedText(schema, Lexicon.of(terms, tokeniser), weights, bool(state["once"]), coef, intercept, slope)
        model = cls(**state["parameters"])
        model.record, model.classes_, model.certificate_ = record, classes, Certificate(**state["certificate"])
        return model
