"""The worker process: it gives up what it can, then answers requests until its host goes away."""

import gc
import os
import sys
from importlib import import_module
from traceback import walk_tb
from types import TracebackType

from worldcode_vm.containment import allow_cpu, contain
from worldcode_vm.state import journal

from ..protocol import frames
from .failures import Stopped
from .requests import Requests

# Python imports these on first use, as when it compiles a non-ASCII name, and by then no file can be opened.
_NEEDED_LATER = ("unicodedata", "encodings.ascii", "encodings.latin_1", "encodings.unicode_escape", "encodings.utf_8")


def _last_words(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    """Short, as the host reads them only once this process has ended: more than a pipe holds would hang both."""
    places = [f"{frame.f_code.co_filename}:{line}" for frame, line in walk_tb(trace)]
    print(*places[-12:], f"{kind.__name__}: {str(error)[:500]}".removesuffix(": "), sep="\n", file=sys.stderr)


def main() -> None:
    sys.excepthook = _last_words
    for module in _NEEDED_LATER:
        import_module(module)
    os.environ.clear()
    incoming, outgoing = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr
    hello = frames.receive(incoming)
    layers = contain(hello["memory_bytes"], hello["lifeline"])
    frames.send(outgoing, {"layers": layers, "environment": dict(os.environ), "modules": sorted(sys.modules)})
    # The journal makes many short-lived tuples, and each collection would walk the whole state.
    gc.freeze()
    gc.set_threshold(200_000, 10, 100)
    requests = Requests()
    while True:
        try:
            request = frames.receive(incoming)
        except EOFError:
            return
        allow_cpu(hello["seconds"])
        try:
            reply = getattr(requests, request.pop("request"))(**request) or {}
        except Stopped as stopped:
            reply = {"stopped": stopped.problems, "inputs": stopped.inputs}
        except MemoryError:
            os._exit(frames.OUT_OF_MEMORY)
        journal.rollback(0)  # whatever a read-only call built for itself
        journal.commit()
        frames.send(outgoing, {**reply, "printed": requests.printed})
        requests.printed.clear()
