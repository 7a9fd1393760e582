"""LIBSVM's model files from Python: both directions against the real LIBSVM, and files whose answers are known."""

import math
import pickle
import tracemalloc

import numpy as np
import pytest
from libsvm_files import KERNELS, TYPES, kernel_values, sample, their_answers, their_model
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone

from separatrix import NaiveBayes, load, save
from separatrix.formats import load_libsvm, save_libsvm
from separatrix.kernels import RBF, Linear, Polynomial
from separatrix.svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM

ESTIMATORS = dict(zip(TYPES, [SVC, NuSVC, OneClassSVM, SVR, NuSVR], strict=True))
HEADER = "svm_type c_svc\nkernel_type rbf\ngamma 0.5\nnr_class 2\ntotal_sv 2\nrho 0\nlabel 5 3\nnr_sv 1 1\nSV\n"
TWO_POINTS = HEADER + "1 1:1 \n-1 2:1 \n"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "m.model"


@pytest.fixture
def loaded(path):
    def loaded(text, **options):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_libsvm(path, **options)

    return loaded


def problem(svm_type, kernel, **options):
    (X, y), new = sample(svm_type, **options), sample(svm_type, 200, seed=1)[0]
    return (kernel_values(X, X), y, kernel_values(new, X)) if kernel == "precomputed" else (X, y, new)


def assert_same_answers(model, path, X, precomputed=False):
    answers, values = their_answers(path, X, precomputed)
    assert np.unique(answers).size > 1
    assert_allclose(model.predict(X), answers, rtol=0, atol=1e-9)
    if hasattr(model, "classes_"):  # The file may list the pairs in another order, and with other signs.
        ours = model.set_params(decision_function_shape="ovo").decision_function(X).reshape(values.shape)
        assert_allclose(np.sort(np.abs(ours)), np.sort(np.abs(values)), atol=1e-9)
    elif isinstance(model, OneClassSVM):
        assert_allclose(model.decision_function(X), values.ravel(), atol=1e-9)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("svm_type", TYPES)
def test_libsvm_predicts_from_our_file_as_we_do(svm_type, kernel, path):
    X, y, new = problem(svm_type, kernel)
    model = ESTIMATORS[svm_type](kernel=kernel, gamma=0.1, degree=2, coef0=0.25).fit(X / 1.1, y)
    save_libsvm(model, path)
    assert_same_answers(model, path, new / 1.1, kernel == "precomputed")
    assert_allclose(load_libsvm(path).predict(new), model.predict(new), rtol=0, atol=1e-9)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("svm_type", TYPES)
def test_we_predict_from_libsvms_file_as_it_does(svm_type, kernel, path, tmp_path):
    X, y, new = problem(svm_type, kernel)
    flags = f"-s {TYPES.index(svm_type)} -t {KERNELS.index(kernel)} -g 0.1 -d 2 -r 0.25 -b 1"
    model = load_libsvm(their_model(path, X, y, flags, kernel == "precomputed"))
    assert type(model) is ESTIMATORS[svm_type]
    assert_same_answers(model, path, new, kernel == "precomputed")

    save(model, tmp_path / "m.spx")
    save_libsvm(load(tmp_path / "m.spx"), tmp_path / "again.model")
    (header, vectors), (our_header, our_vectors) = (
        p.read_text().split("SV\n") for p in (path, tmp_path / "again.model")
    )
    assert our_header == header
    numbers = [[float(word) for word in text.replace(":", " ").split()] for text in (vectors, our_vectors)]
    assert numbers[0] == numbers[1]


@pytest.mark.parametrize("labels", [(-1, 1), (1, -1), (0, 1), (4, 2)])
def test_two_classes_keep_their_signs_and_probabilities(labels, path):
    X, y, new = problem("c_svc", "rbf", labels=labels)
    model = load_libsvm(their_model(path, X, y, "-b 1"))
    assert_array_equal(model.classes_, sorted(labels))
    assert_array_equal(model.classes_[(model.decision_function(new) > 0).astype(int)], their_answers(path, new)[0])
    listed = [1, -1] if -1 in labels else labels
    for ours in (model, SVC(probability=True).fit(X, y)):
        save_libsvm(ours, path)
        likeliest, shares = their_answers(path, new, probable=True)
        agree = likeliest == ours.predict(new)
        assert agree.mean() > 0.9
        if ours is not model:  # Near a tie, a model fitted here gives the predicted class a lead.
            agree &= shares.max(axis=1) > 0.55
        assert_allclose(ours.predict_proba(new)[agree], shares[agree][:, np.argsort(listed)], atol=1e-9)
        listed = sorted(labels)


def test_many_classes_keep_their_probabilities_up_to_libsvms_early_stop(path):
    X, y, new = problem("c_svc", "rbf")
    model = load_libsvm(their_model(path, X, y, "-b 1"))
    likeliest, shares = their_answers(path, new, probable=True)
    ours, agree = model.predict_proba(new), likeliest == model.predict(new)
    assert_allclose(ours[agree], shares[agree][:, np.argsort([7, -2, 30, 1])], atol=0.005)
    assert_array_equal(model.classes_[ours.argmax(axis=1)], model.predict(new))


@pytest.mark.parametrize("kernel", ["linear", "rbf\ngamma 1"])
@pytest.mark.parametrize("labels", [(1, 2, 3), (3, 1, 2), (2, 3, 1), (3, 2, 1)])
@pytest.mark.parametrize(("rho", "winner"), [("-1 1 -1", 0), ("0 0 0", 2), ("0 -1 -1", 1)])
def test_ties_follow_the_files_order(kernel, labels, rho, winner, loaded, path, tmp_path):
    """Far from every vector, f = -rho. A circle of votes goes to the first class, and f = 0 to a pair's second."""
    header = (
        f"svm_type c_svc\nkernel_type {kernel}\nnr_class 3\ntotal_sv 3\nrho {rho}\nlabel {' '.join(map(str, labels))}"
    )
    model, far = loaded(header + "\nnr_sv 1 1 1\nSV\n1 1 1:1\n-1 1 1:2\n-1 -1 1:3\n"), np.array([[0.0, 100.0]])
    save(model, tmp_path / "m.spx")
    for copy in (model, load(tmp_path / "m.spx"), pickle.loads(pickle.dumps(model))):
        assert copy.predict(far).tolist() == [labels[winner]]
    assert model.explain(far)[0].prediction == labels[winner]
    save_libsvm(model, path)
    assert their_answers(path, far)[0].tolist() == [labels[winner]]


def test_our_own_ties_stay_ours_in_libsvm(path):
    model = SVC(kernel="linear").fit([[1.0], [-1.0]], [1, -1])
    save_libsvm(model, path)
    assert model.decision_function([[0.0]]) == 0
    assert their_answers(path, np.zeros((1, 1)))[0] == model.predict([[0.0]])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, np.ndarray.tolist])
def test_rows_of_any_width_count_unseen_columns_in_the_distance(form, loaded):
    model, gap = loaded(TWO_POINTS), math.exp(-1) - 1  # The later class, 5, is positive and owns the first vector.
    for row, expected in (([1.0], -gap), ([1.0, 0], -gap), ([1.0, 0, 0, 2], -gap * math.exp(-2))):
        assert_allclose(model.decision_function(form(np.array([row]))), [expected])
        assert model.predict(form(np.array([row]))).tolist() == [5]
    assert model.n_features_in_ == 2


def test_a_stated_width_is_enforced_and_a_new_fit_forgets_the_file(loaded):
    with pytest.raises(ValueError, match="expecting 3 features"):
        loaded(TWO_POINTS, n_features=3).predict([[1, 0]])
    with pytest.raises(ValueError, match="at least 2"):
        loaded(TWO_POINTS, n_features=1)
    model = loaded(TWO_POINTS)
    assert clone(model).gamma == 0.5
    assert model.certificate_.stop == "imported"
    with pytest.raises(ValueError, match="expecting 1 features"):
        model.fit([[0], [1], [2]], [0, 1, 2]).predict([[0, 1]])


def test_indices_may_begin_at_zero(loaded, path):
    text = HEADER + "1 0:1 \n-1 1:1 \n"
    model = loaded(text)
    assert model.predict([[1, 0], [0, 1]]).tolist() == [5, 3]
    save_libsvm(model, path)
    assert path.read_text() == text
    save_libsvm(model, path, first_index=1)
    assert path.read_text() == TWO_POINTS
    assert loaded(TWO_POINTS, first_index=0).predict([[0, 1, 0], [0, 0, 1]]).tolist() == [5, 3]
    with pytest.raises(ValueError, match="first_index=0"):
        loaded(text, first_index=1)


def test_a_precomputed_model_needs_the_columns_that_it_names(loaded):
    model = loaded(HEADER.replace("rbf\ngamma 0.5", "precomputed") + "1 0:3 \n-1 0:1 \n")
    assert model.predict([[0, 9, 1, 9], [1, 9, 0, 9]]).tolist() == [5, 3]
    with pytest.raises(ValueError, match="up to row 3"):
        model.predict([[0, 1]])


@pytest.mark.parametrize(
    "model", [SVC(kernel=Polynomial(2, 0.5, 1)), SVC(kernel=RBF(0.2)), SVC(kernel=Linear()), SVC(gamma="scale")]
)
def test_kernel_objects_sparse_rows_and_float_labels_are_written(model, path):
    X, y, new = problem("c_svc", "rbf")
    save_libsvm(model.fit(sparse.csr_array(X), y.astype(float)), path)
    assert_same_answers(model, path, new)


def test_a_model_without_vectors_is_a_constant(path):
    save_libsvm(SVR(epsilon=9).fit([[0.0], [1.0]], [1.0, 3.0]), path)
    assert load_libsvm(path).predict([[5.0, 1.0]]).tolist() == [2.0]
    assert their_answers(path, np.ones((1, 1)))[0].tolist() == [2.0]


@pytest.mark.parametrize("svm_type", ["c_svc", "epsilon_svr"])
def test_a_linear_model_far_from_the_origin_survives_libsvms_sums(svm_type, path):
    X, y, new = problem(svm_type, "linear")
    model = ESTIMATORS[svm_type](kernel="linear").fit(X + 1e8, y)
    save_libsvm(model, path)
    for answers in (their_answers(path, new + 1e8)[0], load_libsvm(path).predict(new + 1e8)):
        assert_allclose(answers, model.predict(new + 1e8), atol=1e-6)


def test_coefficients_need_not_sum_to_zero(loaded):
    text = "svm_type epsilon_svr\nkernel_type linear\nnr_class 2\ntotal_sv 2\nrho 1\nSV\n1 1:2\n1 1:3\n"
    assert loaded(text).predict([[10.0]]).tolist() == [49.0]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("labels", [[0, 0, 1, 1, 1, 1], [0, 0, 1, 1, 2, 2]])
def test_a_hard_margin_on_very_unlike_columns_is_written_as_w(labels, path):
    X = np.array([[1e9, 0], [-1e9, 0], [1e9, 1e-6], [-1e9, 1e-6], [1e9, 2e-6], [-1e9, 2e-6]])
    model = SVC(kernel="linear", C=math.inf).fit(X, labels)
    assert model.record.given_directions is not None
    save_libsvm(model, path)
    assert load_libsvm(path).predict(X).tolist() == labels
    assert their_answers(path, X)[0].tolist() == labels


@pytest.mark.parametrize(
    ("model", "y", "message"),
    [
        (SVC(), ["a", "b", "c"], "whole numbers.*'a'"),
        (SVC(), [1, 2, 2**31], "whole numbers"),
        (SVC(kernel="laplacian"), [1, 2, 3], "no Laplacian kernel"),
        (SVC(kernel=RBF() + Linear()), [1, 2, 3], "no Sum kernel"),
        (SVC(kernel=np.inner), [1, 2, 3], "no inner kernel"),
        (SVC(break_ties=True), [1, 2, 3], "break_ties"),
        (NaiveBayes(), [1, 2, 3], "not a .*NaiveBayes"),
        (SVC(), None, "not fitted"),
    ],
)
def test_what_libsvm_cannot_hold_is_refused_and_the_old_file_stays(model, y, message, path):
    path.write_text("earlier")
    with pytest.raises(ValueError, match=message):
        save_libsvm(model.fit(np.eye(3), y) if y else model, path)
    assert path.read_text() == "earlier"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + TWO_POINTS.replace("\n", "\r\n"),
        TWO_POINTS.replace("\n", "\n\n").replace(" ", " \t"),
        TWO_POINTS.rstrip(),
        "# Two points\n" + TWO_POINTS.replace("1 1:1", "+1.0 1:1e0 # first"),
        "rho 0\n" + TWO_POINTS.replace("rho 0\n", ""),
        TWO_POINTS.encode("utf-16"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*has no line break")
def test_a_file_as_an_editor_saves_it_is_the_same_model(text, loaded, path):
    save_libsvm(loaded(text), path)
    assert path.read_text() == TWO_POINTS


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("svm_type c_svc", "+1 1:0.5", "line 1: a LIBSVM model begins with svm_type"),
        ("svm_type c_svc", "solver_type L2R_LR", "line 1: .*LIBLINEAR"),
        ("c_svc", "svc", "line 1: 'svc' is not a known svm_type"),
        ("rbf", "laplace", "line 2: 'laplace' is not a known kernel_type"),
        ("gamma 0.5\n", "", "line 8: .*without the gamma line"),
        ("gamma 0.5", "gamma 0,5", "line 3: '0,5' is not a finite number"),
        ("gamma 0.5", "gamma -1", "line 3: gamma is negative"),
        ("gamma 0.5", "gama 0.5", "line 3: 'gama' does not begin a header line"),
        ("rbf", "polynomial\ndegree 2.5\ncoef0 0", "line 3: '2.5' is not a whole number"),
        ("nr_class 2", "nr_class 0", "line 4: '0' is not a whole number from 1"),
        ("rho 0", "rho nan", "line 6: 'nan' is not a finite number"),
        ("rho 0", "rho 0 1", "line 6: .*after rho is 2, not 1"),
        ("rho 0", "rho 0\nrho 1", "line 7: rho was already given in line 6"),
        ("label 5 3", "label 5 5", "line 7: a label is listed twice"),
        ("nr_sv 1 1", "nr_sv 1 2", "line 8: nr_sv adds up to 3"),
        ("nr_sv 1 1", "nr_sv 3 -1", "line 8: '-1' is not a whole number"),
        ("SV\n", "probA -1\nSV\n", "line 10: .*without the probB line"),
        ("c_svc", "one_class\nprob_density_marks 1 2 3 4 5 6 7 8 9 0", "line 2: .*rising order"),
        ("SV\n1 1:1 \n-1 2:1 \n", "", "line 8: the file ends before the line 'SV'"),
        ("-1 2:1 \n", "", "line 10: the file ends after 1 of the 2"),
        ("-1 2:1 \n", "-1 2:1\n1\n", "line 12: there are more vectors"),
        ("-1 2:1", "2:1", "line 11: a coefficient is missing"),
        ("-1 2:1", "inf 2:1", "line 11: 'inf' is not a finite number"),
        ("-1 2:1", "\n\n-1 0.5 2:1", "line 13: '0.5' is not index:value"),
        ("-1 2:1", "-1 2:", "line 11: '2:' has no finite value"),
        ("-1 2:1", "-1 2:1 2:3", "line 11: '2:3' repeats an index"),
        ("-1 2:1", "-1 2000000000:1", "line 11: .*index from 0 to"),
        ("rbf\ngamma 0.5", "precomputed", "line 9: .*0:serial"),
        (TWO_POINTS, "", "line 1: the file ends"),
    ],
)
def test_a_malformed_file_gets_its_line_and_cause(old, new, message, loaded):
    with pytest.raises(ValueError, match=f"m.model, {message}"):
        loaded(TWO_POINTS.replace(old, new))


def test_no_count_in_a_header_reserves_memory(loaded):
    loaded(TWO_POINTS)
    vectors = TWO_POINTS.replace("total_sv 2", "total_sv 2000000000").replace("1 1\n", "1000000000 1000000000\n")
    tracemalloc.start()
    try:
        for text, message in ((vectors, "after 2 of"), (TWO_POINTS.replace("class 2", "class 2000000000"), "rho is 1")):
            with pytest.raises(ValueError, match=message):
                loaded(text)
        assert tracemalloc.get_traced_memory()[1] < 64 << 20
    finally:
        tracemalloc.stop()


def test_a_saved_order_of_classes_is_checked(loaded):
    state = loaded(TWO_POINTS)._state()
    with pytest.raises(ValueError, match="do not match"):
        SVC._from_state(state | {"imported": state["imported"] | {"class_order": (0, 7)}})
