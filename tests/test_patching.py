"""patch_sklearn hands out our estimators under scikit-learn's names, and unpatch_sklearn takes them back."""

import pickle

import pytest
import sklearn.naive_bayes
import sklearn.svm

from separatrix import naive_bayes, patch_sklearn, svm, unpatch_sklearn

PAIRS = [(sklearn.svm, svm), (sklearn.naive_bayes, naive_bayes)]
X, Y = [[0.0], [1.0], [4.0], [5.0]], ["a", "a", "b", "b"]


@pytest.fixture(autouse=True)
def unpatched():
    yield
    unpatch_sklearn()


def exported(modules):
    return [
        getattr(module, name) for module, (theirs, _) in zip(modules, PAIRS, strict=True) for name in theirs.__all__
    ]


def test_every_name_is_swapped_and_comes_back_however_often_it_is_asked():
    theirs, ours = zip(*PAIRS, strict=True)
    before = exported(theirs)
    patch_sklearn()
    patch_sklearn()
    assert exported(theirs) == exported(ours)
    unpatch_sklearn()
    unpatch_sklearn()
    assert exported(theirs) == before
    assert not set(before) & set(exported(ours))


@pytest.mark.parametrize(("module", "name"), [(sklearn.svm, "LinearSVC"), (sklearn.naive_bayes, "GaussianNB")])
def test_pickles_open_as_what_they_were_on_either_side_of_the_patch(module, name):
    theirs = getattr(module, name)().fit(X, Y)
    earlier = pickle.dumps(theirs)
    patch_sklearn()
    ours = getattr(module, name)().fit(X, Y)
    later, opened = pickle.dumps(ours), pickle.loads(earlier)
    assert (type(opened), opened.predict(X).tolist()) == (type(theirs), Y)
    unpatch_sklearn()
    assert type(pickle.loads(later)) is type(ours) is not type(theirs)
