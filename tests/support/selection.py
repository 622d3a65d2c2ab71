"""A pytest plugin that decides which tests run, in what order, and in how many processes."""

import os

import pytest


def pytest_collection_modifyitems(items):
    # A long test that started late would keep the run going while the other cores had nothing left to do.
    items.sort(key=lambda test: test.get_closest_marker("first") is None)
    if not os.environ.get("WORLDCODE_TEST_SLOW"):
        for test in items:
            if test.get_closest_marker("slow"):
                test.add_marker(pytest.mark.skip(reason="it is slow; set WORLDCODE_TEST_SLOW=1"))


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers():
    """`-n auto` starts one process more than there are cores, as tests often wait for a disk, a server or a timeout."""
    cores = yield
    return cores + 1
