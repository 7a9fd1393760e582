"""scikit-learn's own tests pass with our classes swapped in, except those listed here with their reasons."""

from swapped import assert_only, known_release, outcomes

pytestmark = known_release

FAILURES = {
    "private: it calls _update_mean_variance": ["test_gnb_check_update_with_no_data"],
    "wording: our error names the negative alpha": ["test_alpha_vector"],
    "difference: a fit that fails leaves the model as it was": ["test_discretenb_provide_prior"],
}


def test_the_naive_bayes_tests():
    names = ["BernoulliNB", "CategoricalNB", "ComplementNB", "GaussianNB", "MultinomialNB"]
    assert_only(FAILURES, outcomes("naive_bayes", names, ["sklearn.tests.test_naive_bayes"]))
