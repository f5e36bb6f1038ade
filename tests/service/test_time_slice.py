import signal
from functools import cached_property
from time import process_time

import pytest

from rulelang.service import time_slice

pytestmark = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="this system has no interval timer")


def compute():
    end = process_time() + 10 * time_slice.TICK_SECONDS
    while process_time() < end:
        sum(range(1_000))


@pytest.fixture
def attempt():
    before, own = signal.getsignal(signal.SIGVTALRM), time_slice.TimeSlice()
    yield own.attempt
    own.close()
    signal.signal(signal.SIGVTALRM, before)


def test_endless_work_is_interrupted_even_if_it_catches_exceptions(attempt):
    def endless():
        while True:
            try:
                sum(range(100))
            except Exception:
                continue

    assert [attempt(endless), attempt(endless)] == [None, None]
    compute()  # a later tick does nothing


def test_what_is_worked_out_once_is_not_interrupted(attempt):
    class Lazy:
        @cached_property
        def value(self):
            compute()
            return 1

    lazy = Lazy()
    attempt(lambda: lazy.value)
    assert vars(lazy) == {"value": 1}
