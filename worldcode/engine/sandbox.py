"""Tells the user, once, that world code runs without a layer of the sandbox that Linux should provide."""

import logging
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

from ..text.invisible import printable

_NAMES = {"landlock": "Landlock", "seccomp": "seccomp"}

_missing: dict[str, str] = {}  # the cause, by layer, for the workers of this process
_told: set[str] = set()
_telling = threading.Lock()
_is_quiet = ContextVar("is_quiet", default=False)


def note(layers: Mapping[str, str | None]) -> None:
    """Take a new worker's account of its layers: None for one that is on, else the reason that it is off."""
    if sys.platform != "linux":  # no other system has these layers to lose
        return
    new = {layer: cause for layer in _NAMES if (cause := layers[layer]) and layer not in _missing}
    _missing.update(new)
    if not _is_quiet.get():
        warn(new)


def missing() -> dict[str, str]:
    """Each layer that this process's workers lack, and why."""
    return dict(_missing)


def warn(causes: Mapping[str, str]) -> None:
    """Log those of these missing layers that this process has not yet told of."""
    with _telling:
        untold = [f"{_NAMES[layer]} ({cause})" for layer, cause in causes.items() if layer not in _told]
        _told.update(causes)
    if untold:
        message = "world code runs without %s, so the sandbox is weaker; worldcode doctor lists its layers"
        logging.getLogger("worldcode").warning(message, printable(" and without ".join(untold)))


@contextmanager
def quietly() -> Iterator[None]:
    """For a caller that reports what is `missing` in its own way, as a sweep's worker does to its leader."""
    token = _is_quiet.set(True)
    try:
        yield
    finally:
        _is_quiet.reset(token)
