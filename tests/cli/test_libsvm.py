"""``separatrix libsvm train`` and ``predict``, beside the programs that they stand in for."""

import re
from pathlib import Path

import numpy as np
import pytest
from libsvm_files import KERNELS, TYPES, kernel_values, sample, their_answers, their_model, their_program, write_data
from numpy.testing import assert_allclose, assert_array_equal

NUMBER = re.compile(r"-?\d+\.?\d*(?:e[-+]\d+)?")


@pytest.fixture
def files(tmp_path):
    """Write the files ``train`` and ``test``, and return their rows."""

    def files(svm_type="c_svc", precomputed=False, **options):
        (X, y), (new, truth) = sample(svm_type, **options), sample(svm_type, 100, **options | {"seed": 1})
        X, new = (kernel_values(X, X), kernel_values(new, X)) if precomputed else (X, new)
        write_data(tmp_path / "train", X, y, precomputed)
        write_data(tmp_path / "test", new, truth, precomputed)
        return X, y, new

    return files


@pytest.fixture
def libsvm(run):
    def libsvm(line):
        status, out, err = run("libsvm", *line.split())
        assert status == 0, err
        return out

    return libsvm


def theirs(line):
    result = their_program(*line.split())
    assert result.returncode == 0, result.stderr
    return result.stdout


def assert_same_text(ours, theirs, **tolerance):
    """The same words and nearly the same numbers, apart from the signs and counts of the solver's steps."""
    ours, theirs = (re.sub(r"^[.*]+\n|(?<=#iter = )\d+", "", text, flags=re.MULTILINE) for text in (ours, theirs))
    assert NUMBER.sub("N", ours) == NUMBER.sub("N", theirs)
    assert_allclose(*([float(word) for word in NUMBER.findall(text)] for text in (ours, theirs)), **tolerance)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("svm_type", TYPES)
def test_training_and_predicting_match_the_programs(svm_type, kernel, files, libsvm):
    files(svm_type, kernel == "precomputed")
    flags = f"-s {TYPES.index(svm_type)} -t {KERNELS.index(kernel)} -e 1e-9 -g 0.05 -r 0.1 -c 2 -n 0.41 -p 0.2"
    # LIBSVM keeps kernel values in float32, which moves its optimum a little.
    assert_same_text(libsvm(f"train {flags} train ours"), theirs(f"train {flags} train theirs"), rtol=1e-3, atol=1e-3)
    for model in ("ours", "theirs"):
        assert libsvm(f"predict test {model} {model}.out") == theirs(f"predict test {model} expected")
        assert_same_text(Path(f"{model}.out").read_text(), Path("expected").read_text(), atol=1e-9)
    assert_allclose(np.loadtxt("ours.out"), np.loadtxt("theirs.out"), atol=1e-3)


@pytest.mark.parametrize(
    ("labels", "flags"),
    [
        ((-1, 1), ""),
        ((1, 0), "-g 0 -h 0 -m 1"),
        ((-1, 1), "-w-1 5 -w+1 0.5"),
        ((2, -1, 1), "-w2 3 -w2 0.5 -w1 1.5 -w9 2"),
        ((-1, 1), "-s 1 -w1 5 -c -1"),
        ((2, 1), "-t 1 -n 7"),
    ],
)
def test_defaults_weights_class_order_and_signs_give_the_same_model_file(labels, flags, files, libsvm):
    files(labels=labels)
    log = theirs(f"train -e 1e-9 {flags} train theirs")
    assert_same_text(libsvm(f"train -e 1e-9 {flags} train"), log, atol=1e-4)
    assert_same_text(Path("train.model").read_text(), Path("theirs").read_text(), atol=1e-4)


@pytest.mark.parametrize("flags", ["-v 5", "-v 3 -s 1", "-v 4 -s 2", "-v 7 -s 3", "-v 2 -s 4", "-v 3 -t 4", "-v 99 -q"])
def test_cross_validation_has_libsvms_folds(flags, files, libsvm, tmp_path):
    X, y = sample(
        "epsilon_svr" if re.search("-s [34]", flags) else "c_svc", 30, labels=(-1, 1) if "q" in flags else (3, 1, 2)
    )
    write_data(tmp_path / "train", kernel_values(X, X) if "-t 4" in flags else X, y, "-t 4" in flags)
    line = f"train -e 1e-9 -n 0.41 {flags} train"
    assert_same_text(libsvm(line), theirs(line), atol=1e-4)
    assert [path.name for path in tmp_path.iterdir()] == ["train"]


@pytest.mark.parametrize("labels", [(-1, 1), (7, -2, 30, 1)])
@pytest.mark.parametrize("trainer", ["ours", "theirs"])
def test_probabilities_are_libsvms_digit_for_digit(labels, trainer, files, libsvm):
    files(labels=labels)
    (libsvm if trainer == "ours" else theirs)("train -b 1 train m")
    for flags in ("-b 0", "-b 1"):
        assert libsvm(f"predict {flags} test m ours") == theirs(f"predict {flags} test m theirs")
        assert Path("ours").read_text() == Path("theirs").read_text()
    assert float(re.search(r"[\d.]+", libsvm("predict -b 1 test m ours"))[0]) > 80


def test_with_probabilities_the_likeliest_class_wins_against_the_votes(libsvm, write):
    header = "svm_type c_svc", "kernel_type linear", "nr_class 2", "total_sv 2", "rho 0", "label 1 -1"
    write("m", *header, "probA -1", "probB 1", "nr_sv 1 1", "SV", "0.5 1:1", "-0.5 1:-1")
    write("test", "1 1:0.5")
    assert libsvm("predict test m out").splitlines() == [
        "Model supports probability estimates, but disabled in prediction.",
        "Accuracy = 100% (1/1) (classification)",
    ]
    assert libsvm("predict -b 1 test m out") == "Accuracy = 0% (0/1) (classification)\n"
    assert Path("out").read_text() == "labels 1 -1\n-1 0.377541 0.622459\n"  # 1 / (1 + exp(1/2))


def test_regression_gets_libsvms_noise_scale(files, libsvm):
    files("epsilon_svr")
    ours, log = libsvm("train -s 3 -b 1 -e 1e-9 train m"), theirs("train -s 3 -b 1 -e 1e-9 train theirs")
    assert_same_text(ours, log[log.index("Prob.") :], atol=1e-4)
    assert libsvm("predict -b 1 test m out") == theirs("predict -b 1 test m out")


def test_one_class_probabilities_match_current_libsvm(files, libsvm, tmp_path):
    X, y, new = files("one_class")
    their_model(tmp_path / "theirs", X, y, "-s 2 -b 1 -e 1e-9")
    libsvm("train -s 2 -b 1 train ours")
    marks = {}
    for model in ("ours", "theirs"):
        libsvm(f"predict -b 1 test {model} out")
        assert Path("out").read_text().startswith("label normal outlier\n")
        assert_allclose(np.loadtxt("out", skiprows=1), np.column_stack(their_answers(model, new, probable=True)))
        marks[model] = np.array(re.search("marks (.*)", Path(model).read_text())[1].split(), float)
    # Rounding puts LIBSVM's rows on the boundary on either side, which moves its bands by a few rows.
    assert_allclose(marks["ours"], marks["theirs"], atol=0.1 * np.ptp(marks["theirs"]))


def test_density_marks_are_libsvms_for_the_same_scores(tmp_path):
    from separatrix.formats.libsvm.probability import density_marks

    X, y = sample("one_class")
    path = their_model(tmp_path / "m", X, y, "-s 2 -b 1")
    expected = np.array(re.search("marks (.*)", path.read_text())[1].split(), float)
    assert_allclose(density_marks(their_answers(path, X)[1].ravel()), expected, atol=1e-12)
    assert not density_marks(np.arange(-4.0, 20)).size


@pytest.mark.parametrize("kernel", range(4))
@pytest.mark.parametrize("width", [2, 9])
def test_a_test_file_may_be_narrower_or_wider(kernel, width, files, libsvm, tmp_path):
    new = files("epsilon_svr")[2]
    write_data(tmp_path / "test", np.tile(new, 2)[:, :width], new[:, 0])
    libsvm(f"train -s 3 -t {kernel} train m")
    assert libsvm("predict test m ours") == theirs("predict test m theirs")
    assert_allclose(np.loadtxt("ours"), np.loadtxt("theirs"), atol=1e-9)


def test_precomputed_rows_may_be_any_subset_in_any_order(files, libsvm, write):
    files(precomputed=True)
    write("some", *Path("train").read_text().splitlines()[70:10:-2])
    assert_same_text(libsvm("train -t 4 -e 1e-9 some ours"), theirs("train -t 4 -e 1e-9 some theirs"), atol=1e-4)
    assert_same_text(Path("ours").read_text(), Path("theirs").read_text(), atol=1e-4)


def test_two_points_by_hand(libsvm, write, tmp_path):
    (tmp_path / "folder").mkdir()
    write("folder/two", "# The gap is 4 wide.", "-1 qid:3 0:1", "", "+1 0:5\r")
    log = libsvm("train -t 0 -c 10 folder/two").splitlines()
    assert log[1:] == ["nu = 0.012500", "obj = -0.125000, rho = 1.500000", "nSV = 2, nBSV = 0", "Total nSV = 2"]
    assert Path("two.model").read_text().endswith("rho 1.5\nlabel 1 -1\nnr_sv 1 1\nSV\n0.125 0:5 \n-0.125 0:1 \n")
    assert libsvm("train -q -t 0 -c inf folder/two") == ""
    write("test", "1 0:3.1 99999999:1", "1", "1 0:3")
    assert libsvm("predict -q test two.model out") == ""
    assert Path("out").read_text() == "1\n-1\n-1\n"


def test_a_single_class_gives_a_constant_model(run, libsvm, write):
    write("one", "4 1:1", "4 2:1")
    assert "always predicts" in run("libsvm", "train", "one").err
    assert libsvm("predict one one.model out") == "Accuracy = 100% (2/2) (classification)\n"
    theirs("train one theirs")
    assert Path("one.model").read_text() == Path("theirs").read_text()


def test_standard_input_and_files_of_many_blocks(files, libsvm, stdin, monkeypatch):
    files()
    libsvm("train train whole")
    expected = libsvm("predict test whole expected")
    monkeypatch.setattr("separatrix.formats.libsvm.data.BLOCK_BYTES", 200)
    monkeypatch.setattr("separatrix.formats.libsvm.text.BLOCK_BYTES", 200)
    monkeypatch.setattr("separatrix.formats.libsvm.text.NUMBERS_AT_ONCE", 20)
    monkeypatch.setattr("separatrix.formats.libsvm.model_text._VECTORS_AT_ONCE", 7)
    stdin(Path("train").read_bytes())
    libsvm("train - pieces")
    assert Path("pieces").read_text() == Path("whole").read_text()
    assert libsvm("predict test pieces out") == expected
    assert_array_equal(np.loadtxt("out"), np.loadtxt("expected"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train -s 5 d out", "-s takes a whole number from 0 to 4, not '5'"),
        ("train -t rbf d out", "-t takes a whole number"),
        ("train -c 0 d out", "-c takes a number above 0"),
        ("train -c 1,5 d out", "not '1,5'"),
        ("train -g -1 d out", "-g takes 0 or more"),
        ("train -t 1 -d -1 d out", "-d takes 0 or more"),
        ("train -s 2 -n 1.5 d out", "at most 1"),
        ("train -s 3 -p -1 d out", "-p takes 0 or more"),
        ("train -s 1 -n 0.9 d out", "Use nu <= 0.6666,"),
        ("train -e 0 d out", "-e takes a number above 0"),
        ("train -h 2 d out", "-h takes 0 or 1"),
        ("train -v 1 d out", "-v takes a whole number from 2"),
        ("train -x 1 d out", "'-x' is not a flag"),
        ("train -c", "-c must be followed by COST"),
        ("train -q", "was given 0 files"),
        ("train absent out", "absent: No such file"),
        ("predict -b 1 d m out", "has no probabilities"),
        ("predict d m", "was given 2 files"),
        ("predict d absent out", "absent: No such file"),
        ("predict d d out", "d, line 1: a LIBSVM model begins with svm_type"),
        ("predict m m out", "m, line 1: 'c_svc' is not index:value"),
    ],
)
def test_mistakes_exit_with_one_as_in_libsvm_and_keep_the_earlier_output(line, message, run, libsvm, write):
    write("d", "1 1:1", "1 1:2", "2 1:5"), write("out", "earlier"), libsvm("train d m")
    status, out, err = run("libsvm", *line.split())
    assert (status, out) == (1, "")
    assert message in err
    assert Path("out").read_text() == "earlier\n"
    if not re.search("rbf|1,5", line):  # LIBSVM reads these as 0 and 1.
        assert their_program(*line.split()).returncode == 1


@pytest.mark.parametrize(
    ("flags", "lines", "message"),
    [
        ("", [], "d has no rows"),
        ("", ["1 1:1", "", "# Note", "1:2"], "d, line 4: there is no label"),
        ("", ["1 1:1", "yes 1:2"], "d, line 2: 'yes' is not a numeric label; write each line as"),
        ("", ["1,0.5,2"], "d, line 1 has several labels ('1,0.5,2')"),
        ("", ["1 1:1", "2 1:nan"], "d, line 2: '1:nan' has no finite value"),
        ("", ["1 1:1", "", "1.7 1:2"], "d, line 3: the label 1.7 is not a whole number"),
        ("-t 4", ["1 1:1 2:0", "2 1:0 2:1"], "d, line 1: index 0 is missing"),
        ("-t 4", ["1 0:1 1:1 2:0", "2 0:3 1:0 2:1"], "d, line 2: the serial number 3 is not"),
        ("-t 4", ["1 0:1 1:1 2:0", "2 0:2 2:1"], "d, line 2: one of the indices 0 to 2 is missing"),
        ("-t 4", ["1 0:99999999 99999999:1"], "d, line 1: one of the indices"),
        ("-v 2", ["1 1:1", "2 1:2", "3 1:3"], "no row to train on"),
        ("-w 2", ["1 1:1"], "as in -w1 5"),
        ("-w1 0", ["1 1:1"], "-w1 takes a number above 0"),
        ("-c10", ["1 1:1"], "with a space before any value"),
    ],
)
def test_bad_data_gets_its_line_and_cause(flags, lines, message, refused, write, tmp_path):
    assert message in refused("libsvm", "train", *flags.split(), write("d", *lines))
    assert [path.name for path in tmp_path.iterdir()] == ["d"]


def test_a_late_fault_leaves_the_earlier_predictions_whole(files, libsvm, refused, write, monkeypatch):
    files(precomputed=True), libsvm("train -t 4 train m"), write("out", "earlier")
    write("test", *Path("test").read_text().splitlines(), "", "1 0:1 1:0.5")
    monkeypatch.setattr("separatrix.formats.libsvm.data.BLOCK_BYTES", 20_000)
    assert "test, line 102: one of the indices" in refused("libsvm", "predict", "test", "m", "out")
    assert Path("out").read_text() == "earlier\n"


@pytest.mark.parametrize("line", ["train d d", "predict d m d", "predict d m m", "scale -s d d"])
def test_no_input_is_overwritten(line, libsvm, refused, write):
    write("d", "1 1:1", "2 1:5"), libsvm("train d m")
    assert "would overwrite an input" in refused("libsvm", *line.split())


def test_predictions_may_go_to_standard_output(libsvm, write):
    write("d", "1 1:1", "2 1:5"), libsvm("train d m")
    assert libsvm("predict d m /dev/stdout") == "1\n2\nAccuracy = 100% (2/2) (classification)\n"


def test_our_own_model_file_is_pointed_to_its_command(fitted, refused, write):
    model = fitted(write("d.libsvm", "1 1:1", "2 1:5"))
    assert "use 'separatrix predict'" in refused("libsvm", "predict", "d.libsvm", model, "out")


def test_advice_names_flags_and_not_python(run, write):
    err = run("libsvm", "train", "-s", 2, "-t", 0, write("d", "1 1:1", "1 1:-1")).err
    assert "Use the RBF kernel" in err


@pytest.mark.parametrize("name", ["train", "predict", "scale"])
def test_help_succeeds_and_a_bare_command_fails(name, run):
    asked, bare = run("libsvm", name, "--help"), run("libsvm", name)
    assert (asked.status, bare.status) == (0, 1)
    assert asked.out == bare.out
    assert asked.out.startswith(f"Usage: separatrix libsvm {name} ")


def test_a_fit_that_stops_short_is_noted_in_flags(run, write):
    data = write("d", *(f"{k % 2} 1:{k * 7 % 11 / 3} 2:{k * 5 % 13 / 7}" for k in range(20)))
    status, _, err = run("libsvm", "train", "-q", "-c", 100, "-e", "1e-300", data)
    assert status == 0
    assert "stopped short" in err
    assert "tol" not in err


@pytest.mark.parametrize(("end", "is_noted"), [("2:3.", True), ("2:3.25 \n", False), ("2:3.25\r\n", False)])
def test_a_model_cut_within_its_last_vector_is_noted(end, is_noted, run, write, tmp_path):
    header = "svm_type epsilon_svr\nkernel_type linear\nnr_class 2\ntotal_sv 1\nrho -1\nSV\n"
    (tmp_path / "m").write_bytes(f"{header}2 1:1 {end}".encode())
    status, _, err = run("libsvm", "predict", write("d", "1 1:1"), "m", "out")
    assert (status, "m, line 7: the last line has no line break" in err) == (0, is_noted)
