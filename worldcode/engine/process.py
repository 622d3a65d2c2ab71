"""A worker's process: starts it, exchanges frames with it, and ends it if it takes too long."""

import os
import signal
import subprocess
import sys
import threading
import time
import weakref
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from worldcode_vm.containment import bind_to_host

from ..protocol import frames
from ..protocol.errors import WorkerDied
from . import sandbox

_START = "import sys; sys.path += sys.argv[1:]; from worldcode.kernel.worker import main; main()"
_NEEDED_TO_START = ("SYSTEMROOT", "LD_LIBRARY_PATH")  # the worker drops even these once it is up


class Allowance(NamedTuple):
    """What the system gives a worker. Unlike the VM's limits, these never shape a history."""

    seconds: int = 300  # for one request, of wall time and of CPU
    memory_mb: int = 4096


def _import_roots() -> list[str]:
    specs = map(find_spec, ("worldcode", "worldcode_vm", "worldcode_artifacts", "RestrictedPython", "re2"))
    return list(dict.fromkeys(str(Path(spec.origin).parents[1]) for spec in specs if spec and spec.origin))


class _Watchdog(threading.Thread):
    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        super().__init__(daemon=True)
        self.process, self.deadline, self.fired, self.dismissed = process, float("inf"), False, threading.Event()

    def run(self) -> None:
        while not self.dismissed.wait(0.25):
            if time.monotonic() > self.deadline:
                self.fired = True
                self.process.kill()


def _end(process: "subprocess.Popen[bytes]", watchdog: _Watchdog, lifeline: int | None) -> None:
    watchdog.dismissed.set()
    process.kill()
    process.wait()
    for pipe in (process.stdin, process.stdout, process.stderr):
        with suppress(OSError):
            pipe and pipe.close()
    if lifeline is not None:
        os.close(lifeline)


class Child:
    def __init__(self, allowance: Allowance) -> None:
        self.allowance, self.host = allowance, os.getpid()
        self.busy = 0.0  # seconds spent on requests
        theirs, ours = os.pipe() if os.name == "posix" else (None, None)
        self.process = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _START, *_import_roots()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={name: os.environ[name] for name in _NEEDED_TO_START if name in os.environ},
            pass_fds=() if theirs is None else (theirs,),
            start_new_session=True,  # Ctrl-C is the host's to handle
        )
        if theirs is not None:
            os.close(theirs)
        memory = self.allowance.memory_mb << 20
        self._job = bind_to_host(self.process, memory)
        self._watchdog = _Watchdog(self.process)
        self._watchdog.start()
        self._finalizer = weakref.finalize(self, _end, self.process, self._watchdog, ours)
        self._hello: dict[str, Any] | None = None
        assert self.process.stdin
        # The reply is read at the first request, so that the host can do its own work while the worker starts.
        frames.send(self.process.stdin, {"memory_bytes": memory, "lifeline": theirs, "seconds": self.allowance.seconds})

    @property
    def alive(self) -> bool:
        return self._finalizer.alive

    def hello(self) -> dict[str, Any]:
        """The worker's own account of its containment, environment and modules."""
        if self._hello is None:
            self._hello = self.exchange(None)
            sandbox.note(self._hello["layers"])
        return self._hello

    def layers(self) -> dict[str, str | None]:
        """Each layer of the sandbox: None if it is on, else the reason that it is off."""
        hello = self.hello()
        own = {"empty environment": f"it has {', '.join(hello['environment'])}" if hello["environment"] else None}
        own["watchdog"] = None if self._watchdog.is_alive() else "its thread is not running"
        by_job = dict.fromkeys(("memory limit", "dies with host")) if self._job else {}
        return {**own, **hello["layers"], **by_job}

    def exchange(self, request: dict[str, Any] | None) -> dict[str, Any]:
        assert self.process.stdin and self.process.stdout
        if not self.alive:
            raise WorkerDied("the worker has been closed")
        began = time.monotonic()
        self._watchdog.deadline = began + self.allowance.seconds
        try:
            if request is not None:
                frames.send(self.process.stdin, request)
            return frames.receive(self.process.stdout)
        except (EOFError, OSError):
            raise self._death() from None
        except BaseException:  # the reply is still on its way, so the pipe is of no more use
            self.close()
            raise
        finally:
            self._watchdog.deadline = float("inf")
            self.busy += time.monotonic() - began

    def _death(self) -> WorkerDied:
        assert self.process.stderr
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(2)
        self.process.kill()
        status, last_words = self.process.wait(), self.process.stderr.read().decode(errors="replace").strip()
        self.close()
        hint, from_outside = "nothing was committed for the step in flight; run again to resume", False
        if self._watchdog.fired or -status == getattr(signal, "SIGXCPU", None):
            cause, hint = f"took more than {self.allowance.seconds} s", "raise seconds under [worker] in scenario.toml"
        elif status == frames.OUT_OF_MEMORY or last_words.endswith("MemoryError"):
            cause = f"needed more than {self.allowance.memory_mb} MB"
            hint = "raise memory_mb under [worker] in scenario.toml"
        elif status < 0:
            cause, from_outside = f"was ended by signal {-status}", True
        else:
            cause = f"failed: {last_words.splitlines()[-1][:500] if last_words else f'exit status {status}'}"
            hint = "this is a fault in worldcode, and nothing was committed for the step; --json has more to report"
        died = WorkerDied(f"the worker {cause}", hint)
        died.from_outside = from_outside
        if last_words:
            died.details["worker_stderr"] = last_words[-4000:]
        return died

    def close(self) -> None:
        self._finalizer()
