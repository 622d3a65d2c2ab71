"""A pytest plugin that keeps Python's garbage collector from walking the whole test process again and again.

The process holds every test and every library that any test imports, and one full collection of that takes a sixth of
a second. Hypothesis forces one in each new thread, which means several for each patch that goes through the gate.
"""

import gc


def pytest_configure():
    gc.set_threshold(50_000)


def pytest_collection_finish():
    _set_survivors_aside()


def pytest_runtest_logfinish():
    _set_survivors_aside()


def _set_survivors_aside():
    """Frees what has become garbage since the last call, and hides the rest from later collections."""
    gc.collect()
    gc.freeze()
