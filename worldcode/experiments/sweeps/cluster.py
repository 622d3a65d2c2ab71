"""Plays a sweep's runs on an existing Dask cluster. It needs the extra `dask`."""

import asyncio
import logging
from concurrent.futures import Future
from contextlib import suppress
from itertools import count
from uuid import uuid4

from ...protocol.errors import Paused, UsageError, WorldcodeError, missing_extra
from . import endings
from .endings import Ending
from .jobs import Envelope, open_and_work

try:
    import distributed
    from distributed.comm.addressing import get_address_host
except ImportError:
    raise missing_extra("dask", "dask") from None

_BACKLOG = 1_000  # an adaptive cluster grows only for the tasks that wait in its scheduler
_RESUME = "every finished tick is committed; run the sweep again to resume"


def _dropped() -> Ending:
    return endings.of_error(Paused("the Dask scheduler dropped the run, or went away", _RESUME))


def _ending(done: "distributed.Future[Ending]") -> Ending:
    # To ask for its result while the client closes could wait for ever, on a loop that has stopped.
    if done.cancelled():
        return _dropped()
    try:
        return done.result()
    except distributed.KilledWorker:
        return endings.worker_lost()
    except (distributed.CancelledError, OSError, TimeoutError):
        return _dropped()
    except Exception as error:
        hint = "install the same worldcode, with the same extras, on the scheduler and every worker"
        return endings.of_error(WorldcodeError(f"the cluster cannot run it: {type(error).__name__}: {error}", hint))


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """A client that is closed while it looks for its scheduler logs a traceback of giving up."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


class DaskPool:
    """A `WorkerPool` whose workers are those of the Dask scheduler at `address`."""

    def __init__(self, address: str, workers: int | None) -> None:
        self._workers = workers
        self._has_warned = False
        self.backlog = 0 if workers else _BACKLOG
        self._priorities = count(0, -1)  # first come, first served, so that whole pairs are done first
        self._tasks: set[distributed.Future[Ending]] = set()  # Dask cancels a task that nobody refers to
        try:
            if not address.strip():  # Dask would take that as leave to start a cluster of its own
                raise ValueError("it is empty")
            get_address_host(address)  # given a malformed one, a client hangs for a minute and does not say why
            self._client = distributed.Client(address, set_as_default=False, name="worldcode")
        except (OSError, ValueError, TypeError) as error:
            hint = "give the address that dask scheduler printed, as in tcp://10.0.0.1:8786"
            raise UsageError(f"cannot reach a Dask scheduler at {address}: {error}", hint) from None

    def size(self) -> int:
        try:
            threads: int = sum(self._client.nthreads().values())
        except (OSError, RuntimeError, AttributeError):  # the last, once the client has given up on the scheduler
            raise Paused("the Dask scheduler went away", _RESUME) from None
        if not threads and not self._has_warned:
            self._has_warned = True
            logging.getLogger("worldcode").warning("the Dask cluster has no workers yet; waiting for one")
        return self._workers or max(threads, 1)

    def submit(self, envelope: Envelope) -> Future[Ending]:
        future: Future[Ending] = Future()

        def finish(done: "distributed.Future[Ending]") -> None:
            future.set_result(_ending(done))
            self._tasks.discard(done)

        if self._client.status != "running":  # it would keep the task for a scheduler that may never be back, or raise
            future.set_result(_dropped())
            return future
        key = f"worldcode-{uuid4().hex}"
        task = self._client.submit(open_and_work, envelope, key=key, priority=next(self._priorities))
        self._tasks.add(task)
        task.add_done_callback(finish)
        return future

    def close(self) -> None:
        log = logging.getLogger("distributed.client")
        log.addFilter(_is_worth_logging)
        try:
            with suppress(OSError):  # a timeout too: the result is in the store, whatever becomes of the scheduler
                self._client.close()
        finally:
            log.removeFilter(_is_worth_logging)
