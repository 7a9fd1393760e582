"""The rows that the solver is working on, packed once so that every round can sweep over them."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from separatrix._rows import cut
from separatrix._types import Array, Bools, Floats, Ints
from separatrix._vectors import MOST_TAGGED
from separatrix.engine import costs
from separatrix.engine.cpu.block import Block
from separatrix.engine.cpu.evaluator import Side, new_block, padded, row_starts
from separatrix.engine.cpu.gram import CpuGram, merged, target_pieces
from separatrix.engine.cpu.loops.kernel_rows import RowCache
from separatrix.engine.cpu.loops.sweeps import Sums, gather, sweep_stored
from separatrix.engine.cpu.symmetry import square
from separatrix.engine.plan import KernelRows, kernel_rows_for
from separatrix.engine.problem import Dual, Precision, Variables

_SPARE = 64  # Variables by which a chosen working set may exceed the size that was asked for.


class Moves(NamedTuple):
    at: Ints
    weights: Floats
    is_free: Bools  # Those that ended at a bound are likely to stay there.

    def take(self, index: Array | slice) -> "Moves":
        return Moves(self.at[index], self.weights[index], self.is_free[index])


class NextSet(NamedTuple):
    carried: Ints  # The variables that are sure to be in the next working set.
    wanted: int  # How many violators from anywhere join them.
    goal: float  # Its share of the violation, down to which it is solved.
    beside: Ints | None = None  # Those of a second set, so far away that the two can be solved side by side.


class ActiveRows:
    """Serves a round: first the `block` among some positions, then `add` their changes to every position.

    As it stands, it computes all kernel rows again each time.
    """

    def __init__(self, gram: CpuGram, rows: Ints, precision: Precision) -> None:
        self.gram, self.rows, self.precision = gram, rows, precision
        # Fewer, longer rounds lose less to Python and to waking the threads.
        on_demand = costs.SET_ON_DEMAND * (2 if precision is np.float32 and rows.size >= 8 * costs.SET_ON_DEMAND else 1)
        self.working_set_size = on_demand if gram.evaluator.rows_on_demand else costs.SET_AT_ONCE
        self._places = gram.places()
        self._pieces: list[tuple[slice, Side]] = []
        self._rooms: dict[int, Array] = {}

    def _packed(self) -> list[tuple[slice, Side]]:
        if not self._pieces:
            gram = self.gram

            def pack(piece: slice) -> tuple[slice, Side]:
                return piece, gram.evaluator.targets(gram.data, self.rows[piece], self.precision)

            # Under a local kernel, a round's work falls on only a few of the pieces.
            is_uneven = self._places is not None and gram.watch.batches < gram.threads
            threads = gram.threads * (costs.LOCAL_PIECES if is_uneven else 1)
            pieces = target_pieces(self.rows.size, gram.evaluator.passes(384), gram.evaluator.cost, threads)
            self._pieces = gram.map(pack, pieces, self.rows.size * gram.evaluator.cost * 30)
        return self._pieces

    def next_set(self, carried: Ints, v: Variables, excess: Callable[[], Floats]) -> NextSet:
        """``carried`` are the free ones of the last set, and ``excess()`` is how far each violates against the bias."""
        if self._places is None:
            carried = carried[-int(self.working_set_size * costs.CARRIED_SHARE) :]
            return NextSet(carried, self.working_set_size - carried.size, costs.ROUND_GOAL)
        carried, beside = self._neighbourhoods(self._places, v, excess() ** 2)
        return NextSet(carried, self.working_set_size - carried.size, costs.LOCAL_ROUND_GOAL, beside)

    def _neighbourhoods(self, places: Ints, v: Variables, squares: Floats) -> tuple[Ints, Ints | None]:
        """Under a local kernel only neighbours interact: the two runs of free or violating ones that violate most."""
        run, size = (v.free | (squares > 0)).nonzero()[0], int(self.working_set_size * (1 - costs.DISTANT_SHARE))
        if run.size <= size:
            return run, None
        if v.group[-1]:  # Each group is in that order already.
            run = run[places[self.rows[run]].argsort(kind="stable")]
        totals = np.append(0.0, squares[run].cumsum())
        totals = totals[size:] - totals[:-size]
        first = int(totals.argmax())
        least, totals[max(first - size, 0) : first + size] = costs.SECOND_SHARE * totals[first], 0.0
        second = int(totals.argmax())
        return np.sort(run[first:][:size]), np.sort(run[second:][:size]) if totals[second] > least else None

    def block(self, chosen: Ints, seat: int) -> Block:
        """It takes the memory of the last one in its seat, since fresh pages cost more than the values on them."""
        room = self._rooms.get(seat)
        if chosen.size < self.rows.size and (room is None or room.size < chosen.size * padded(chosen.size)):
            side = max(self.working_set_size, chosen.size) + _SPARE
            room = self._rooms[seat] = new_block(side, side, self.precision)
        return Block(self.gram, self.rows[chosen], self.precision, self._row_cache(chosen), room)

    def _row_cache(self, chosen: Ints) -> RowCache | None:
        return None

    def add(self, moves: Moves, values: Floats, error: Floats) -> None:
        evaluator, (moved, weights, _) = self.gram.evaluator, moves
        sources = evaluator.sources(self.gram.data, self.rows[moved], self.precision)

        def add_piece(piece: tuple[slice, Side]) -> None:
            self.gram.watch.check()
            evaluator.add(sources, weights, piece[1], values[piece[0]], error[piece[0]])

        self.gram.map(add_piece, self._packed(), evaluator.passes(moved.size) * self.rows.size * evaluator.cost)

    def look_ahead(self, excess: Callable[[], Floats]) -> None:
        """Called between rounds: a chance to compute in bulk what would otherwise come row by row."""

    def gains_from_shrinking(self) -> bool:
        return True

    def keep(self, kept: Bools, dual: Dual) -> "ActiveRows":
        """For the kept variables, which make up ``dual``."""
        return active_rows(self.gram, dual, kernel_rows_for(dual.row.size, self.gram, self.precision), self.precision)


class WholeRows(ActiveRows):
    """So few rows that one block holds them all, from round to round."""

    def __init__(self, gram: CpuGram, rows: Ints, precision: Precision) -> None:
        super().__init__(gram, rows, precision)
        self._block: Block | None = None
        # Rows on demand come on one thread. The whole matrix comes on all spare ones, and half of it by symmetry.
        threads, cost = max(1, gram.threads // max(1, gram.watch.batches)), gram.evaluator.cost
        count, bulk_rows = rows.size, rows.size * (0.5 + costs.MIRROR_COST / cost) / threads
        # After so many kernel rows, so many violators that still have none call for the whole matrix.
        self._trial, self._enough = 0, 0.0
        if not gram.evaluator.rows_on_demand or count**2 * cost <= costs.BULK_WORK:
            return
        if bulk_rows < costs.MOVING_SHARE * count:
            self._trial = max(48, int(min(costs.TRIAL_SHARE * count, costs.TRIAL_WORK / (count * cost))))
            self._enough = bulk_rows / costs.MOVING_SHARE
        elif cost > costs.GATHER_COST:  # Symmetry alone pays only if nearly every row will move, which shows later.
            self._trial, self._enough = count // 5, 0.97 * (count - count // 5 - 12)

    def block(self, chosen: Ints, seat: int) -> Block:
        if self._block is None:
            self._block = super().block(chosen, seat)
            if self._trial:
                self._block.pause_at(self._trial)
        return self._block

    def look_ahead(self, excess: Callable[[], Floats]) -> None:
        if self._block is not None and 0 < self._trial <= self._block.kernel_rows.filled[0]:
            self._trial = 0
            self._block.pause_at(self.rows.size + 1)
            if np.count_nonzero((excess() > 0) & (self._block.kernel_rows.start < 0)) > self._enough:
                self._block.complete()

    def add(self, moves: Moves, values: Floats, error: Floats) -> None:
        assert self._block is not None
        self._block.add(moves.at, moves.weights, values, error)


class CachedRows(ActiveRows):
    """Keeps the whole kernel row of each row that is likely to move again, and drops the least recently used."""

    def __init__(self, gram: CpuGram, rows: Ints, precision: Precision, cache: Array, owners: Ints) -> None:
        """``cache`` is a `new_block` whose first rows are those of ``owners``."""
        super().__init__(gram, rows, precision)
        self._cache, capacity = cache, len(cache)
        self._slot_of = np.full(rows.size, -1)
        self._owner = np.full(capacity, -1)
        self._last_use = np.zeros(capacity, np.int64)
        self._filled = self._clock = 0
        self._will_move: Ints | None = None  # In this round, as far as is known.
        self._full_size = self.working_set_size
        self._resize(is_filling=True)
        self._claim(owners)

    def gains_from_shrinking(self) -> bool:
        # While kernel rows fit, keeping a row up to date from them is far cheaper than waking it later.
        capacity = self._owner.size
        return capacity < self.rows.size and self._filled > 0.9 * capacity

    @property
    def _picks(self) -> bool:
        """Picking scattered values out of a long row takes as long as computing them from a few hundred columns."""
        return not self.gram.evaluator.rows_on_demand or self.gram.evaluator.cost >= costs.GATHER_COST

    def next_set(self, carried: Ints, v: Variables, excess: Callable[[], Floats]) -> NextSet:
        """Each round reads its kernel rows from end to end. So once nearly all are cached, one round takes them all."""
        is_free, self._will_move = v.free, None
        if self._picks and self._places is None and np.count_nonzero(is_free) < MOST_TAGGED:
            matters = is_free | (excess() > 0)
            count = int((wanted := np.count_nonzero(matters)) * (1 + costs.LAST_SPARE_SHARE)) + 32
            is_settled = np.count_nonzero(matters & (self._slot_of < 0)) <= costs.LAST_NEW_SHARE * wanted
            if is_settled and self._make_room(count + _SPARE):
                self._will_move = is_free.nonzero()[0]
                return NextSet(self._will_move, count - self._will_move.size, costs.LAST_ROUND_GOAL)
        return super().next_set(carried, v, excess)

    def block(self, chosen: Ints, seat: int) -> Block:
        block = super().block(chosen, seat)
        if self._will_move is not None:
            block.pick(chosen.searchsorted(self._will_move[self._slot_of[self._will_move] >= 0]))
        return block

    def _resize(self, *, is_filling: bool) -> None:
        """A row that is not yet cached is computed twice, and first on one thread, for the working set alone."""
        self.working_set_size = (
            min(self._full_size, costs.SET_ON_DEMAND) if is_filling and self._picks else self._full_size
        )

    def _make_room(self, variables: int) -> bool:
        """For a block of so many, if it can. It takes slots of the cache that were never used, and keeps them."""
        if variables > MOST_TAGGED:
            return False
        needed, capacity = variables * padded(variables), self._owner.size
        if 0 in self._rooms and self._rooms[0].size >= needed:
            return True
        left = capacity - -(-needed // self._cache.shape[1])
        if left < self._filled + variables // 8:
            return False
        self._rooms[0], self._owner, self._last_use = self._cache[left:], self._owner[:left], self._last_use[:left]
        return True

    def _row_cache(self, chosen: Ints) -> RowCache | None:
        if not self._picks:
            return None
        slots = self._slot_of[chosen]
        return RowCache(self._cache, np.where(slots >= 0, slots * self._cache.shape[1], -1), chosen)

    def add(self, moves: Moves, values: Floats, error: Floats) -> None:
        for batch in cut(moves.at.size, self._owner.size):
            self._add_batch(moves.take(batch), values, error)

    def _add_batch(self, moves: Moves, values: Floats, error: Floats) -> None:
        evaluator, data, width = self.gram.evaluator, self.gram.data, self._cache.shape[1]
        self._clock += 1
        slots = self._slot_of[moves.at]
        self._last_use[slots[slots >= 0]] = self._clock
        # Fresh memory can cost as much as a hundred columns, so cheap rows that may not be needed again get none.
        is_kept = (slots >= 0) | moves.is_free | (evaluator.cost > costs.ALWAYS_KEPT_COST)
        kept, passing, missing = moves.take(is_kept), moves.take(~is_kept), moves.at[is_kept & (slots < 0)]
        fresh = self._claim(missing)
        self._resize(is_filling=missing.size > costs.FILLING_SHARE * moves.at.size and self._filled < self._owner.size)
        to_fill, to_add = (
            evaluator.sources(data, self.rows[at], self.precision) if at.size else None for at in (missing, passing.at)
        )
        slots, error_factor = self._slot_of[kept.at], evaluator.source_error(data, self.rows[kept.at])

        def add_piece(piece: tuple[slice, Side]) -> None:
            self.gram.watch.check()
            span, targets = piece
            if to_add is not None:
                evaluator.add(to_add, passing.weights, targets, values[span], error[span])
            if to_fill is not None:
                evaluator.fill(to_fill, targets, self._cache, fresh * width + span.start)
            sums = Sums(kept.weights, error_factor, targets.error_factor, evaluator.floor, values[span], error[span])
            sweep_stored(self._cache, slots * width + span.start, sums)

        work = (missing.size + passing.at.size) * evaluator.cost + 12 * kept.at.size
        self.gram.map(add_piece, self._packed(), work * self.rows.size)

    def _claim(self, positions: Ints) -> Ints:
        if self._filled + positions.size <= self._owner.size:
            slots = np.arange(self._filled, self._filled + positions.size)
        else:
            slots = np.argsort(self._last_use, kind="stable")[: positions.size]
            evicted = self._owner[slots]
            self._slot_of[evicted[evicted >= 0]] = -1
        self._filled = min(self._filled + positions.size, self._owner.size)
        self._owner[slots], self._slot_of[positions], self._last_use[slots] = positions, slots, self._clock
        return slots

    def keep(self, kept: Bools, dual: Dual) -> ActiveRows:
        """Shortens the kernel rows in place, since a second copy would break the memory budget."""
        positions, old = np.flatnonzero(kept), self._cache
        width = padded(positions.size)
        capacity = min(positions.size, old.size // width)
        gathered = old.reshape(-1)[: capacity * width].reshape(capacity, width)
        slots = np.flatnonzero((self._owner >= 0) & kept[self._owner])
        gather(old, slots, positions, gathered, np.arange(slots.size) * width)
        owners = np.searchsorted(positions, self._owner[slots])
        return CachedRows(self.gram, dual.row, self.precision, gathered, owners)


class StoredRows(ActiveRows):
    """With the whole matrix at hand, a working set can hold all the variables that matter.

    A few rounds then finish a problem whose thousands of free variables would make small working sets zigzag.
    """

    def __init__(self, gram: CpuGram, rows: Ints) -> None:
        assert gram.matrix is not None
        super().__init__(gram, rows, np.float32)
        self.working_set_size = min(MOST_TAGGED - _SPARE, rows.size)
        self._matrix = gram.matrix.values(np.float32, functools.partial(square, gram))
        self._target_error = gram.evaluator.target_error(gram.data, gram.matrix.rows, np.float32)
        side = self.working_set_size + _SPARE
        self._rooms[0] = gram.room = new_block(side, side, np.float32, gram.room)  # It serves every C of a path.

    def next_set(self, carried: Ints, v: Variables, excess: Callable[[], Floats]) -> NextSet:
        is_free, most = v.free, self.working_set_size
        count = int(np.count_nonzero(is_free | (excess() > 0)) * (1 + costs.STORED_SPARE_SHARE)) + 32
        carried = is_free.nonzero()[0] if count < most else super().next_set(carried, v, excess).carried
        return NextSet(carried, min(count, most) - carried.size, costs.STORED_ROUND_GOAL)

    def gains_from_shrinking(self) -> bool:
        return False

    def _row_cache(self, chosen: Ints) -> RowCache:
        return RowCache(self._matrix, row_starts(self._matrix)[self.rows[chosen]], self.rows[chosen])

    def add(self, moves: Moves, values: Floats, error: Floats) -> None:
        evaluator, moved, weights = self.gram.evaluator, self.rows[moves.at], moves.weights
        source_error, (more_values, more_error) = (
            evaluator.source_error(self.gram.data, moved),
            np.zeros((2, len(self._matrix))),
        )
        sums = Sums(weights, source_error, self._target_error, evaluator.floor, more_values, more_error)
        sweep_stored(self._matrix, moved * self._matrix.shape[1], sums)
        values += more_values[self.rows]
        error += more_error[self.rows]


class SharedRows(ActiveRows):
    """Several positions on one row, as in regression: the work is done once, on the distinct rows."""

    def __init__(self, distinct: ActiveRows, place: Ints) -> None:
        super().__init__(distinct.gram, distinct.rows[place], distinct.precision)
        self._distinct, self._place = distinct, place

    def gains_from_shrinking(self) -> bool:
        return self._distinct.gains_from_shrinking()

    def block(self, chosen: Ints, seat: int) -> Block:
        return self._distinct.block(self._place[chosen], seat)

    def add(self, moves: Moves, values: Floats, error: Floats) -> None:
        more_values, more_error = np.zeros((2, self._distinct.rows.size))
        places, weights = merged(self._place[moves.at], moves.weights)
        is_free = np.isin(places, self._place[moves.at[moves.is_free]], kind="table")
        self._distinct.add(Moves(places, weights, is_free), more_values, more_error)
        values += more_values[self._place]
        error += more_error[self._place]


def active_rows(gram: CpuGram, dual: Dual, kernel_rows: KernelRows, precision: Precision) -> ActiveRows:
    if kernel_rows == "stored":
        return StoredRows(gram, dual.row)
    if kernel_rows == "on demand":
        return WholeRows(gram, dual.row, precision)
    rows, places = dual.row, gram.places()
    if dual.repeats:
        _, first, place = np.unique(rows if places is None else places[rows], return_index=True, return_inverse=True)
        rows = rows[first]
    if kernel_rows == "cached":
        capacity = min(rows.size, int(gram.cache_bytes / ((rows.size + 64) * np.dtype(precision).itemsize)))
        active: ActiveRows = CachedRows(gram, rows, precision, new_block(capacity, rows.size, precision), rows[:0])
    else:
        active = ActiveRows(gram, rows, precision)
    return SharedRows(active, place) if dual.repeats else active
