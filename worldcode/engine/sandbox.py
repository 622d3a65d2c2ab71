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
_warned_of: set[str] = set()
_warning_lock = threading.Lock()
_is_quiet = ContextVar("is_quiet", default=False)


def note(layers: Mapping[str, str | None]) -> None:
    """Take a new worker's account of its layers: None for one that is on, else the reason that it is off."""
    if sys.platform != "linux":  # no other system has these layers to lose
        return
    newly_missing = {layer: cause for layer in _NAMES if (cause := layers[layer]) and layer not in _missing}
    _missing.update(newly_missing)
    if not _is_quiet.get():
        warn(newly_missing)


def missing() -> dict[str, str]:
    """Each layer that this process's workers lack, and why."""
    return dict(_missing)


def warn(causes: Mapping[str, str]) -> None:
    """Log a warning about these missing layers, less any that this process has already warned of."""
    with _warning_lock:
        unreported = [f"{_NAMES[layer]} ({cause})" for layer, cause in causes.items() if layer not in _warned_of]
        _warned_of.update(causes)
    if unreported:
        message = "world code runs without %s, so the sandbox is weaker; worldcode doctor lists its layers"
        logging.getLogger("worldcode").warning(message, printable(" and without ".join(unreported)))


@contextmanager
def quietly() -> Iterator[None]:
    """Log no warning, for a caller that reports what is `missing` itself, as a sweep's worker does to its leader."""
    token = _is_quiet.set(True)
    try:
        yield
    finally:
        _is_quiet.reset(token)
