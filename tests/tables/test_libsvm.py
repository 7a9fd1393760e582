import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_svmlight_file

from separatrix import compiling, read_table
from separatrix.tables import libsvm
from separatrix.tables.schema import Schema


def test_files_in_the_wild(saved):
    table = read_table(saved("# by us\r\n+1 qid:3 3:1e-1 1:2 # note\r\n\r\n-1\r\n2\t2:-.5", "data"))
    assert table["label"].tolist() == [1, -1, 2]
    assert_array_equal(np.asarray(table.drop("label")), [[2, 0, 0.1], [0, 0, 0], [0, -0.5, 0]])


def test_numbers_round_as_python_rounds_them_in_any_blocks(saved, monkeypatch):
    monkeypatch.setattr(libsvm, "BLOCK_BYTES", 200)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(50, 4)) * 10.0 ** rng.integers(-300, 300, size=(50, 4))
    lines = ("1 " + " ".join(f"{j}:{value!r}" for j, value in enumerate(row)) for row in X.tolist())
    table = read_table(saved("\n".join(lines), "data"))
    assert table.origin.base == 0
    assert_array_equal(table.sparse.toarray(), X)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1 2:x", "'2:x' has no finite value"),
        ("1 2:nan", "'2:nan' has no finite value"),
        ("1 2:", "'2:' has no finite value"),
        ("1 2:1 5:1 2:3", "'2:3' repeats an index"),
        ("1 -2:1", "'-2:1' is not index:value"),
        ("1 7", "'7' is not index:value"),
        ("1 99999999999999999999999:1", "'9+:1' is not index:value with an index from 0 to 100,000,000"),
        ("cat 1:1", "'cat' is not a numeric label"),
    ],
)
def test_faults_name_the_line(saved, line, message):
    with pytest.raises(ValueError, match=f"line 3: {message}"):
        read_table(saved(f"1 1:1\n\n{line}\n-1 2:1\n", "data"))


@pytest.mark.parametrize(
    ("train", "test", "known", "with_unseen"),
    [
        ("1 1:1 3:1", "1 1:5", [5, 0, 0], [5, 0, 0]),
        ("1 1:1 2:1", "2:5 4:6", [0, 5], [0, 5, 0, 6]),
        ("1 0:1 2:1", "1 1:5", [0, 5, 0], [0, 5, 0]),
        ("1 1:1 2:1", "1 0:7 1:5", [5, 0], [5, 0, 7]),
        ("1 1:1 2:1", "1", [0, 0], [0, 0]),
    ],
)
def test_a_later_file_keeps_the_training_indices(saved, train, test, known, with_unseen):
    schema = Schema.of(read_table(saved(train, "train")), "label")
    later = read_table(saved(test, "test"), like=schema)
    assert schema.match(later).sparse.toarray().tolist() == [known]
    assert schema.match(later, keep_unseen=True).sparse.toarray().tolist() == [with_unseen]


def test_agrees_with_scikit_learn(data):
    X, y = load_svmlight_file(data / "svmguide1")
    table = read_table(data / "svmguide1")
    assert_array_equal(table.sparse.toarray(), X.toarray())
    assert_array_equal(table["label"], y)


@pytest.mark.parametrize("ending", ["", "1 2:x\n", "1 2\n", "1 é:1\n", "1 99999999999:1\n", "1 :3\n"])
def test_python_and_the_compiled_loop_read_alike(ending):
    text = ("# by us\r\n+1 qid:3 300:1e-1 1:2 # note\r\n\r\n-1\r\n2\t2:-.5\n 7:1\n" + ending).encode()
    outcomes = []
    for when in ("never", "always"):
        with compiling(when):
            try:
                block = libsvm.parsed_block(text, "data", 1, "mend it")
                outcomes.append(f"{block.labels} {block.rows}")
            except ValueError as error:
                outcomes.append(str(error))
    assert outcomes[0] == outcomes[1]
    assert ("line 7" in outcomes[0]) == bool(ending)
