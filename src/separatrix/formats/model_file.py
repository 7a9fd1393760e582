"""Our model files: a zip of a JSON manifest and ``.npy`` arrays. Nothing in one is ever executed."""

import contextlib
import functools
import json
import os
import zipfile
from collections.abc import Callable, Iterator
from importlib.metadata import version
from typing import Any, BinaryIO

from separatrix._files import atomic_write
from separatrix.formats.archive import Members, create_member, write_array
from separatrix.formats.registry import UnknownClassError, name_of
from separatrix.formats.state import from_json, to_json, unsaveable

FORMAT = "separatrix model"
VERSION = 1
MANIFEST = "manifest.json"
MAX_UNPACKED_BYTES = 4 << 30
MAX_MANIFEST_BYTES = 256 << 20

# To change what a state means, raise VERSION and add a function here that turns a manifest of the old version into one
# of the next. Keep a file of the old version among the tests.
MIGRATIONS: dict[int, Callable[[dict[str, Any]], dict[str, Any]]] = {}


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator, or a kernel object, to ``path``. A failure leaves an earlier file there whole.

    >>> import tempfile
    >>> from separatrix.kernels import RBF
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(RBF(gamma=0.5), f"{folder}/kernel.spx")
    ...     load(f"{folder}/kernel.spx")
    RBF(gamma=0.5)
    """
    with atomic_write(path) as stream:
        write_model(model, stream)


def write_model(model: Any, stream: BinaryIO) -> None:
    """``save``, to an open file."""
    if name_of(type(model)) is None:
        raise unsaveable(model)
    if hasattr(model, "fit"):
        from sklearn.utils.validation import check_is_fitted

        check_is_fitted(model, msg="This %(name)s is not fitted, so there is nothing to save; call fit first.")
    with zipfile.ZipFile(stream, "w") as archive:
        manifest = {
            "format": FORMAT,
            "version": VERSION,
            "written_by": f"separatrix {version('separatrix')}",
            "model": to_json(model, functools.partial(write_array, archive)),
        }
        with create_member(archive, MANIFEST) as member:
            member.write(json.dumps(manifest, allow_nan=False).encode())
        _check_size(archive, "The model")


def load(path: str | os.PathLike[str]) -> Any:
    """Read what ``save`` or the command line wrote. Anything else, damage included, raises ``ValueError``.

    >>> import tempfile
    >>> from separatrix import SVC
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(SVC(kernel="linear").fit([[1], [5]], ["low", "high"]), f"{folder}/model.spx")
    ...     load(f"{folder}/model.spx").predict([[2.9], [3.1]]).tolist()
    ['low', 'high']
    """
    with open(path, "rb") as stream:
        if stream.read(4) != b"PK\x03\x04":
            raise _no_model(path)
        with _reporting_damage(path):
            archive = zipfile.ZipFile(stream)
        _check_size(archive, str(path))
        if MANIFEST not in archive.namelist():
            raise _no_model(path)
        members = Members(archive)
        with _reporting_damage(path):
            manifest = json.loads(members.content(MANIFEST))
        if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
            raise _no_model(path)
        if isinstance(manifest.get("version"), int) and manifest["version"] > VERSION:
            raise _too_new(path, f"has format version {manifest['version']}, and this separatrix reads up to {VERSION}")
        with _reporting_damage(path):
            model = from_json(_migrated(manifest)["model"], members.array)
            if name_of(type(model)) is None:
                raise ValueError("the manifest describes no estimator or kernel")
    return model


def _migrated(manifest: dict[str, Any]) -> dict[str, Any]:
    written = manifest["version"]
    if written not in (*MIGRATIONS, VERSION):
        raise ValueError(f"there is no format version {written!r}")
    for step in range(written, VERSION):
        manifest = MIGRATIONS[step](manifest)
    return manifest


def _check_size(archive: zipfile.ZipFile, subject: str) -> None:
    """``zipfile`` yields no more of a member than its declared size, so an understatement gains nothing."""
    whole = sum(member.file_size for member in archive.infolist())
    manifest = sum(member.file_size for member in archive.infolist() if member.filename == MANIFEST)
    for what, size, limit in (("in all", whole, MAX_UNPACKED_BYTES), ("of manifest", manifest, MAX_MANIFEST_BYTES)):
        if size > limit:
            raise ValueError(
                f"{subject} unpacks to {size >> 20:,} MiB {what}, past the limit of {limit >> 20:,} MiB for a model "
                "file. Fit a smaller model, on fewer rows or columns."
            )


@contextlib.contextmanager
def _reporting_damage(path: object) -> Iterator[None]:
    try:
        yield
    except UnknownClassError as error:
        raise _too_new(path, f"holds a {str(error)[:60]!r}, which this separatrix does not know") from error
    except ImportError:  # The installation is at fault, not the file.
        raise
    except Exception as error:  # Arbitrary bytes can make zipfile, zlib, json, NumPy or a class raise almost anything.
        cause = f"{error} is missing" if isinstance(error, KeyError) else " ".join(str(error).split()).rstrip(".")
        raise ValueError(
            f"{path} is damaged ({cause[:200] or 'it ends too soon'}). Restore it from a copy, or fit the model again."
        ) from error


def is_libsvm_model(path: str | os.PathLike[str]) -> bool:
    if not os.path.isfile(path):  # A pipe cannot be read twice.
        return False
    with open(path, "rb") as stream:
        return stream.read(8) == b"svm_type"


def _no_model(path: str | os.PathLike[str]) -> ValueError:
    if is_libsvm_model(path):
        return ValueError(
            f"{path} is LIBSVM's model file, not ours; use 'separatrix libsvm predict', or load_libsvm()."
        )
    return ValueError(f"{path} is not a separatrix model file. Make one with 'separatrix fit ... -o FILE' or save().")


def _too_new(path: object, evidence: str) -> ValueError:
    return ValueError(f"{path} {evidence}. It comes from a newer release: upgrade separatrix to load it.")
