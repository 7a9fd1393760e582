"""The container, on a stand-in class that holds whatever it is given."""

import io
import json
import math
import os
import pickle
import sys
import tracemalloc
import types
import zipfile

import numpy as np
import pytest
import scipy.sparse
from numpy.lib import format as npy

from separatrix import load, save
from separatrix.formats import model_file, registry


class Box:
    def __init__(self, content):
        self.content = content

    def _state(self):
        return {"content": self.content}

    @classmethod
    def _from_state(cls, state):
        return cls(state["content"])


@pytest.fixture(autouse=True)
def _register_box(monkeypatch):
    monkeypatch.setitem(sys.modules, "boxes", types.SimpleNamespace(Box=Box))
    monkeypatch.setitem(registry.CLASSES, "Box", "boxes:Box")


@pytest.fixture
def path(tmp_path):
    save(Box(np.arange(6.0)), tmp_path / "m.spx")
    return tmp_path / "m.spx"


def rewrite(path, members=None, compression=zipfile.ZIP_DEFLATED, **manifest):
    with zipfile.ZipFile(path) as archive:
        content = {name: archive.read(name) for name in archive.namelist()}
    content["manifest.json"] = json.dumps(json.loads(content["manifest.json"]) | manifest)
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, member in (content | (members or {})).items():
            if member is not None:
                archive.writestr(name, member)


def boxed(node):
    return {"type": "object", "class": "Box", "state": {"content": node}}


def npy_bytes(array):
    stream = io.BytesIO()
    np.save(stream, array, allow_pickle=True)
    return stream.getvalue()


@pytest.mark.parametrize(
    "value",
    [
        [None, True, 2**70, 0.1, -0.0, math.inf, -math.inf, math.nan, "naïve\x00\ud800"],
        {"type": "array", 1: (2, [3]), None: {}, 2.5: (), False: ""},
        [np.float32(0.1), np.float64("inf"), np.int8(-3), np.uint64(2**63), np.bool_(True)],
        np.array(["a", 1, None, 2.5], dtype=object).reshape(2, 2),
        np.array(["é", "long"]),
        np.array([], dtype=str),
        np.zeros((0, 3), np.float32),
        np.array(3),
        np.arange(12).reshape(3, 4)[:, ::2],
    ],
    ids=lambda value: type(value).__name__,
)
def test_values_come_back_with_their_types(value, path):
    save(Box(value), path)
    assert repr(load(path).content) == repr(value)


def test_arrays_come_back_writable_in_their_order_and_native(path):
    save(Box([np.asfortranarray(np.arange(6.0).reshape(2, 3)), np.array([1, 2], ">i4")]), path)
    columns, swapped = load(path).content
    assert columns.tolist() == [[0, 1, 2], [3, 4, 5]]
    assert columns.flags.f_contiguous
    assert columns.flags.writeable
    assert swapped.dtype.isnative
    assert swapped.tolist() == [1, 2]


@pytest.mark.parametrize("kind", [scipy.sparse.csr_array, scipy.sparse.csr_matrix])
def test_sparse_matrices_keep_their_kind(kind, path):
    save(Box(kind([[0, 1.5], [0, 0]])), path)
    assert type(load(path).content) is kind
    assert load(path).content.toarray().tolist() == [[0, 1.5], [0, 0]]


def test_the_same_model_gives_the_same_bytes(path, tmp_path):
    save(load(path), tmp_path / "again.spx")
    assert (tmp_path / "again.spx").read_bytes() == path.read_bytes()


class Crate(Box):
    pass


@pytest.mark.parametrize(
    ("model", "message"),
    [(Box(np.dot), "kernel objects"), (Box({1}), "builtins.set"), (Crate(1), "Crate"), ([1], "builtins.list")],
)
def test_a_refused_save_leaves_the_earlier_file_and_no_draft(model, message, path):
    before = path.read_bytes()
    with pytest.raises(ValueError, match=message):
        save(model, path)
    assert path.read_bytes() == before
    assert os.listdir(path.parent) == [path.name]


def test_saving_writes_through_a_link_and_keeps_permissions(path):
    path.chmod(0o600)
    link = path.with_name("link.spx")
    link.symlink_to(path)
    save(Box(7), link)
    assert load(path).content == 7
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_missing_folder_is_reported_under_the_users_path(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"nowhere.m\.spx"):
        save(Box(1), tmp_path / "nowhere" / "m.spx")


def test_every_cut_and_every_flipped_byte_is_refused_or_harmless(path):
    whole = path.read_bytes()
    for at in range(len(whole)):
        path.write_bytes(whole[:at])
        with pytest.raises(ValueError, match=r"m\.spx"):
            load(path)
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :])
        try:
            outcome = load(path).content.tolist()
        except ValueError as error:
            outcome = str(error)
        assert outcome == [0, 1, 2, 3, 4, 5] or outcome.startswith(str(path))


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n", pickle.dumps([1])])
def test_other_files_are_no_models(content, path):
    path.write_bytes(content)
    with pytest.raises(ValueError, match="not a separatrix model"):
        load(path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"members": {"manifest.json": None}}, "not a separatrix model"),
        ({"members": {"manifest.json": "[]"}}, "not a separatrix model"),
        ({"members": {"manifest.json": "{"}}, "damaged"),
        ({"members": {"manifest.json": "[" * 100_000}}, "damaged"),
        ({"members": {"arrays/0.npy": None}}, "arrays/0.npy is missing"),
        ({"members": {"arrays/0.npy": npy_bytes(np.array([print], dtype=object))}}, "only plain numbers and text"),
        ({"members": {"arrays/0.npy": npy_bytes(np.arange(6.0))[:-8]}}, "claims the shape"),
        ({"compression": zipfile.ZIP_BZIP2}, "other than deflate"),
        ({"version": 2}, "version 2.*upgrade"),
        ({"version": "one"}, "no format version 'one'"),
        ({"version": 0}, "no format version 0"),
        ({"model": 3}, "no estimator or kernel"),
        ({"model": {"type": "object", "class": "os:system", "state": {}}}, "'os:system'.*does not know"),
        ({"model": {"type": "object", "class": "Box", "state": {}}}, "'content' is missing"),
        ({"model": boxed({"type": "code"})}, "has no meaning"),
        ({"model": boxed([{"type": "array", "file": "arrays/0.npy"}] * 2)}, "damaged"),
        ({"model": boxed({"type": "objects", "shape": [10**12], "items": [1]})}, "damaged"),
        (
            {"model": boxed({"type": "csr_array", "shape": [1, 2], "data": [1], "indices": [2], "indptr": [0, 1]})},
            "dam",
        ),
        (
            {"model": boxed({"type": "csr_array", "shape": [2, 2], "data": [], "indices": [], "indptr": [0, 9, 0]})},
            "dam",
        ),
    ],
)
def test_altered_files_are_refused_with_the_cause(change, message, path):
    rewrite(path, **change)
    with pytest.raises(ValueError, match=message):
        load(path)


def test_a_shape_in_a_header_allocates_nothing(path):
    header = io.BytesIO()
    npy.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (10**9,)})
    rewrite(path, {"arrays/0.npy": header.getvalue()})
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="claims the shape"):
            load(path)
        assert tracemalloc.get_traced_memory()[1] < 10**7
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("limit", ["MAX_UNPACKED_BYTES", "MAX_MANIFEST_BYTES"])
def test_size_limits_hold_for_loading_and_saving_alike(limit, path, monkeypatch):
    monkeypatch.setattr(model_file, limit, 100)
    with pytest.raises(ValueError, match="past the limit"):
        load(path)
    with pytest.raises(ValueError, match="past the limit"):
        save(Box(1), path)


def test_an_old_file_passes_through_each_migration_in_turn(path, monkeypatch):
    def appending(word):
        return lambda manifest: manifest | {"model": boxed([*manifest["model"]["state"]["content"], word])}

    save(Box([]), path)
    monkeypatch.setattr(model_file, "VERSION", 3)
    monkeypatch.setattr(model_file, "MIGRATIONS", {1: appending("two"), 2: appending("three")})
    assert load(path).content == ["two", "three"]
