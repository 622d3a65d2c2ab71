"""What learning and drafting share. Each has a model write and repair a program, and tries it in a worker."""

from pydantic import ValidationError

from ..engine.worker import Allowance, Worker
from ..minds.settings import Model
from ..protocol.errors import Paused

_SECONDS = 900  # a whole file takes a local model far longer than a turn does


def author_settings(name: str, base_url: str | None, reply_tokens: int | None = None) -> Model:
    """The settings of a model that writes programs. Raises ValidationError, which `first_flaw` reads."""
    return Model(name=name, base_url=base_url, max_tokens=reply_tokens, timeout=_SECONDS)


def first_flaw(error: ValidationError) -> tuple[str, str]:
    """The first setting that is wrong, and what is wrong with it."""
    first = error.errors()[0]
    return str(first["loc"][0]), first["msg"].removeprefix("Value error, ")


def paused(cause: Paused | KeyboardInterrupt, what_is_kept: str) -> Paused:
    """The error for work that was cut short. A model client's hint speaks of ticks, so that part is replaced."""
    if isinstance(cause, KeyboardInterrupt):
        return Paused("interrupted", what_is_kept)
    advice = cause.hint.partition("nothing of this")[0].strip("; ")
    return Paused(cause.message, f"{advice}; {what_is_kept}" if advice else what_is_kept)


class RenewableWorker:
    """A worker that starts when it is first needed, and again whenever a program has brought it down."""

    def __init__(self, allowance: Allowance | None = None) -> None:
        self._allowance = allowance
        self._worker: Worker | None = None

    def get(self) -> Worker:
        if self._worker is None or not self._worker.alive:
            self._worker = Worker(self._allowance)
        return self._worker

    def close(self) -> None:
        if self._worker is not None:
            self._worker.close()
