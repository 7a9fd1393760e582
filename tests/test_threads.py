import os
import threading

import pytest

from separatrix import _cores
from separatrix._threads import parallel_map


def test_results_come_in_order_and_calls_may_nest():
    def inner(start):
        return sum(parallel_map(abs, range(start, start + 5), 2))

    assert parallel_map(inner, range(6), 2, caller_works=False) == [10, 15, 20, 25, 30, 35]


@pytest.mark.skipif(_cores._current_core is None, reason="only Linux says which core a thread is on")
def test_a_thread_leaves_a_taken_core_and_keeps_its_freedom(monkeypatch):
    allowed, masks, set_mask = os.sched_getaffinity(0), [], os.sched_setaffinity
    monkeypatch.setattr(_cores, "_current_core", lambda: min(allowed))
    monkeypatch.setattr(os, "sched_setaffinity", lambda pid, mask: (masks.append(mask), set_mask(pid, mask)))
    seats, afterwards = _cores.Seats(), []
    seats.take()
    assert not masks
    helper = threading.Thread(target=lambda: (seats.take(), afterwards.append(os.sched_getaffinity(0))))
    helper.start()
    helper.join()
    assert masks[0] == allowed - {min(allowed)}
    assert afterwards == [allowed]
