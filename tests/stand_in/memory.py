"""The bookkeeping of CuPy's memory pool, with the habit that hurts: a block that is partly in use cannot be freed."""

import gc
import threading
import weakref
from dataclasses import dataclass

_GRAIN = 512  # Bytes.


class OutOfMemoryError(MemoryError):
    pass


@dataclass(eq=False)
class _Chunk:
    size: int
    is_used: bool = False


class Pool:
    """Each block is a list of chunks. A request takes the front of the smallest free chunk that is large enough."""

    def __init__(self):
        self.total, self.limit = 1 << 30, 0
        self.downloaded = self.uploaded = 0
        self._blocks, self._lock = [], threading.RLock()

    def get_limit(self):
        return self.limit

    def set_limit(self, size=None):
        self.limit = size

    def used_bytes(self):
        return sum(chunk.size for block in self._blocks for chunk in block if chunk.is_used)

    def total_bytes(self):
        return sum(chunk.size for block in self._blocks for chunk in block)

    def free_bytes(self):
        return self.total_bytes() - self.used_bytes()

    def free_all_blocks(self):
        with self._lock:
            self._blocks = [block for block in self._blocks if any(chunk.is_used for chunk in block)]

    def claim(self, cells):
        if not (size := -(-cells.nbytes // _GRAIN) * _GRAIN):
            return
        with self._lock:
            block, chunk = self._best_fit(size) or self._new_block(size)
            if chunk.size > size:
                block.insert(block.index(chunk) + 1, _Chunk(chunk.size - size))
            chunk.size, chunk.is_used = size, True
        weakref.finalize(cells, setattr, chunk, "is_used", False)

    def _best_fit(self, size):
        for block in self._blocks:
            for at in range(len(block) - 1, 0, -1):
                if not (block[at - 1].is_used or block[at].is_used):
                    block[at - 1].size += block.pop(at).size
        fits = [(block, chunk) for block in self._blocks for chunk in block if not chunk.is_used and chunk.size >= size]
        return min(fits, key=lambda fit: fit[1].size, default=None)

    def _new_block(self, size):
        for relieve in (lambda: None, self.free_all_blocks, lambda: (gc.collect(), self.free_all_blocks())):
            relieve()
            if self.total_bytes() + size <= (self.limit or self.total):
                self._blocks.append(block := [_Chunk(size)])
                return block, block[0]
        raise OutOfMemoryError(f"Out of memory allocating {size:,} bytes.")


pool = Pool()
