"""The members of a model's zip, read without trusting any size that the file declares."""

import math
import zipfile
from typing import IO

import numpy as np
from numpy.lib import format as npy

from separatrix._types import Array
from separatrix.formats.state import PLAIN_KINDS

_CHUNK = 1 << 20
_HEADER_READERS = {(1, 0): npy.read_array_header_1_0, (2, 0): npy.read_array_header_2_0}


def create_member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    """Open a new member. It bears no date, so that the same model always gives the same bytes."""
    member = zipfile.ZipInfo(name)
    member.compress_type = zipfile.ZIP_DEFLATED
    member.external_attr = 0o644 << 16
    return archive.open(member, "w", force_zip64=True)


def write_array(archive: zipfile.ZipFile, array: Array) -> str:
    """Add ``array`` as a new member, and return its name."""
    name = f"arrays/{len(archive.infolist())}.npy"
    with create_member(archive, name) as stream:
        npy.write_array(stream, array, allow_pickle=False)
    return name


class Members:
    """Hands out each member once, so that all that is read stays within the archive's unpacked size."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._unread = {member.filename: member for member in archive.infolist()}

    def content(self, name: str) -> bytearray:
        with self._open(name) as stream:
            return _remainder(stream)

    def array(self, name: str) -> Array:
        with self._open(name) as stream:
            shape, fortran_order, dtype = _HEADER_READERS[npy.read_magic(stream)](stream)
            if dtype.kind not in PLAIN_KINDS or dtype.itemsize == 0:
                raise ValueError(f"{name} holds values of type {dtype}, and only plain numbers and text are loaded")
            content = _remainder(stream)
        if len(content) != math.prod(shape) * dtype.itemsize:
            raise ValueError(f"{name} claims the shape {shape} but holds {len(content):,} bytes")
        array = np.frombuffer(content, dtype).reshape(shape, order="F" if fortran_order else "C")
        return array.astype(dtype.newbyteorder("="), copy=False)

    def _open(self, name: str) -> IO[bytes]:
        member = self._unread.pop(name, None)
        if member is None:
            raise ValueError(f"{name} is missing")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # Others unpack without a bound.
            raise ValueError(f"{name} is compressed by a method other than deflate")
        return self._archive.open(member)


def _remainder(stream: IO[bytes]) -> bytearray:
    """Memory grows only as real bytes arrive. Reaching the end makes ``zipfile`` verify the checksum."""
    content = bytearray()
    while chunk := stream.read(_CHUNK):
        content += chunk
    return content
