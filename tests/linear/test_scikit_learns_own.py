"""scikit-learn's own tests of its linear SVMs pass with ours swapped in, except those listed with their reasons."""

from swapped import assert_only, known_release, outcomes

pytestmark = known_release

FAILURES = {
    "wording: our warning gives the gap and the way out": ["test_linear_svm_convergence_warnings"],
}


def test_the_linear_tests():
    modules = [f"sklearn.svm.tests.test_{name}" for name in ("svm", "sparse", "bounds")]
    chosen = "linearsv or liblinear or linear_svm or crammer or lsvc or min_c or svr_coef_sign or test_weight"
    assert_only(FAILURES, outcomes("svm", ["LinearSVC", "LinearSVR", "l1_min_c"], modules, "-k", chosen), least=30)
