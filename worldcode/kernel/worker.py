"""The worker process: it gives up what it can, then answers requests until its host goes away."""

import gc
import os
import sys
from collections.abc import Mapping
from importlib import import_module
from traceback import walk_tb
from types import TracebackType
from typing import IO, cast

from worldcode_vm.containment import allow_cpu, contain

from ..protocol import frames
from ..protocol.messages import Greeting, Handler, Startup
from . import requests
from .artifacts import requests as artifact_requests
from .artifacts.workshops import Workshops
from .debugging import requests as debugging_requests
from .failures import Stopped
from .gamemaster import requests as gamemaster_requests
from .gamemaster.facts import FactKeeping
from .gamemaster.rulings import Adjudication
from .gate import requests as gate_requests
from .learning import requests as learning_requests
from .next_tick import NextTick
from .rl import requests as rl_requests
from .sims import requests as sim_requests
from .worker_state import WorkerState

# Python imports these on first use, as when it compiles a non-ASCII name, and by then no file can be opened.
_NEEDED_LATER = ["unicodedata", "encodings.ascii", "encodings.latin_1", "encodings.unicode_escape", "encodings.utf_8"]
if sys.version_info >= (3, 14):
    _NEEDED_LATER += ["_ast_unparse", "annotationlib"]

# The features that hook into the tick. Their hooks run in this order, so to change it would change histories.
FEATURES = (Workshops, FactKeeping, Adjudication)

# Every handler in these modules, by the name that its request has on the wire.
HANDLERS = {
    handler.kind.__name__: handler
    for module in (
        requests,
        artifact_requests,
        debugging_requests,
        gamemaster_requests,
        gate_requests,
        learning_requests,
        rl_requests,
        sim_requests,
    )
    for handler in vars(module).values()
    if isinstance(handler, Handler)
}


def _print_crash(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    """Print a short traceback. The host reads it once this process has ended, so more than a pipe holds would hang."""
    places = [f"{frame.f_code.co_filename}:{line}" for frame, line in walk_tb(trace)]
    print(*places[-12:], f"{kind.__name__}: {str(error)[:500]}".removesuffix(": "), sep="\n", file=sys.stderr)


def _answer(worker: WorkerState, next_tick: NextTick, frame: frames.Frame) -> Mapping[str, object]:
    """The reply to one request, or the problems that stopped it."""
    handler = HANDLERS[frame.pop("request")]
    worker.addressee = frame.pop("addressee")
    request = handler.kind(**frame)
    try:
        reply = next_tick.reply_to(request) or handler.answer(worker, request)
        next_tick.expect_after(request, reply)
        return request.write_reply(reply)
    except Stopped as stopped:
        return {"stopped": stopped.problems, "inputs": stopped.inputs}


def _serve(incoming: IO[bytes], outgoing: IO[bytes], seconds: int) -> None:
    """Answer requests until the host goes away. Each may take so many `seconds` of CPU."""
    worker = WorkerState(FEATURES)
    next_tick = NextTick(worker)
    while True:
        worker.finish_request()
        allow_cpu(seconds)
        next_tick.play()
        try:
            frame = frames.receive(incoming)
        except EOFError:
            return
        allow_cpu(seconds)
        reply = _answer(worker, next_tick, frame)
        frames.send(outgoing, {**reply, "printed": worker.printed, "plays_ahead": next_tick.is_due})
        del frame, reply  # either may be as large as the state


def main() -> None:
    """Contain this process, greet the host, and answer each request that comes on standard input."""
    sys.excepthook = _print_crash
    for module in _NEEDED_LATER:
        import_module(module)
    os.environ.clear()
    incoming, outgoing = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr
    startup = cast(Startup, frames.receive(incoming))
    layers = contain(startup["memory_bytes"], startup["lifeline"])
    frames.send(outgoing, Greeting(layers=layers, environment=dict(os.environ), modules=sorted(sys.modules)))
    gc.freeze()  # the modules stay for good
    try:
        _serve(incoming, outgoing, startup["seconds"])
    except MemoryError:
        os._exit(frames.OUT_OF_MEMORY)
