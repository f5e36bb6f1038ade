import signal
from functools import cached_property
from time import sleep

import pytest

from rulelang.service import time_slice

pytestmark = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="this system has no interval timer")


@pytest.fixture
def attempt():
    before, own = signal.getsignal(signal.SIGALRM), time_slice.TimeSlice()
    yield own.attempt
    own.close()
    signal.signal(signal.SIGALRM, before)


def test_endless_work_is_interrupted_even_if_it_catches_exceptions(attempt):
    def endless():
        while True:
            try:
                sum(range(100))
            except Exception:
                continue

    assert [attempt(endless), attempt(endless)] == [None, None]
    sleep(3 * time_slice.SECONDS)  # a later alarm does nothing


def test_what_is_worked_out_once_is_not_interrupted(attempt):
    class Lazy:
        @cached_property
        def value(self):
            sleep(3 * time_slice.SECONDS)
            return 1

    lazy = Lazy()
    attempt(lambda: lazy.value)
    assert vars(lazy) == {"value": 1}
