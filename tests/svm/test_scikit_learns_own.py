"""scikit-learn's own tests pass with our classes swapped in, except those listed here with their reasons."""

from swapped import assert_only, known_release, outcomes

pytestmark = known_release

FAILURES = {
    "private: they set _dual_coef_ or _n_support": [
        "test_tweak_params",
        "test_svc_raises_error_internal_representation",
    ],
    "wording: our warning gives the violation and the way out": ["test_libsvm_convergence_warnings", "test_timeout"],
    "wording: our error names the variance that overflows": ["test_svc_nonfinite_params"],
    "wording: our error names the weights, or the one class that is left": [
        "test_negative_sample_weights_mask_all_samples",
        "test_negative_weights_svc_leave_just_one_label",
    ],
    "difference: a negative weight is an error, not a zero": [
        "test_negative_weights_svc_leave_two_labels",
        "test_negative_weight_equal_coeffs",
    ],
    "difference: a model fitted on dense rows predicts sparse ones": ["test_bad_input"],
    "difference: a sparse precomputed kernel raises ValueError, not TypeError": ["test_sparse_precomputed"],
    "difference: a kernel that returns the wrong shape is refused by fit, not by predict": ["test_svr_errors"],
    "difference: a callable gets parts of X, and this one is right only when both its arguments are all of X": [
        "test_custom_kernel_not_array_input"
    ],
    "difference: probability=True is not deprecated": [
        "test_probability_raises_futurewarning",
        "test_svc_nusvc_probA_probB_deprecated",
    ],
}
NOT_LIBLINEAR = "not (linearsv or liblinear or linear_svm or crammer or dual_auto)"  # Those are under tests/linear.


def test_the_svm_tests():
    modules = ["sklearn.svm.tests.test_svm", "sklearn.svm.tests.test_sparse"]
    names = ["SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM"]
    assert_only(FAILURES, outcomes("svm", names, modules, "-k", NOT_LIBLINEAR))
