"""A run leaves the process's garbage collector as its user set it."""

import gc
from contextlib import ExitStack

import pytest

from worldcode.runs.garbage_collection import collecting_seldom


@pytest.fixture(autouse=True)
def _usual_thresholds():
    before = gc.get_threshold()
    gc.set_threshold(700)
    yield
    gc.set_threshold(*before)


def test_the_last_of_overlapping_ticks_puts_the_thresholds_back_even_if_it_fails():
    before = gc.get_threshold()
    with ExitStack() as first:
        first.enter_context(collecting_seldom(10_000))
        with pytest.raises(KeyboardInterrupt), collecting_seldom(0):
            first.close()
            assert gc.get_threshold()[0] > 1_000_000
            raise KeyboardInterrupt
    assert gc.get_threshold() == before


def test_what_the_user_sets_meanwhile_stays_and_a_collector_that_is_off_stays_off():
    with collecting_seldom(0):
        gc.set_threshold(900)
    assert gc.get_threshold()[0] == 900
    with collecting_seldom(0):
        gc.set_threshold(0)
        with collecting_seldom(0):
            assert gc.get_threshold()[0] == 0
    assert gc.get_threshold()[0] == 0
