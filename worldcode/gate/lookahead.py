"""Draws plans in a thread while the worker plays earlier ones. No draw depends on how a plan went."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from queue import SimpleQueue

from ..protocol.requests.gate import Plan
from .plans import SearchTarget

_AHEAD = 24  # plans; a great effort asks for thousands, and the fuel often runs out long before


@contextmanager
def drawn(target: SearchTarget, dice: int, count: int) -> Iterator[Iterator[Plan]]:
    """Give an iterator of up to `count` random plans. The drawing stops when the block ends."""
    ready: SimpleQueue[Plan | None] = SimpleQueue()
    room = threading.Semaphore(_AHEAD)
    is_wanted = True

    def accept(plan: Plan) -> bool:
        ready.put(plan)
        return room.acquire() and is_wanted

    def work() -> None:
        try:
            from .drawn_plans import draw  # Hypothesis takes as long to import as the first plans take to play

            if is_wanted:
                draw(target, dice, count, accept)
        finally:
            ready.put(None)

    def plans() -> Iterator[Plan]:
        for plan in iter(ready.get, None):
            room.release()
            yield plan
        drawing.result()  # an error there must not pass for the end of the plans

    with ThreadPoolExecutor(1) as pool:
        try:
            drawing = pool.submit(work)
            yield plans()
        finally:
            is_wanted = False
            room.release()
