"""Turns the lower layers' failures into the few errors that the API documents."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from worldcode_library.errors import ServerUnavailable, StoreError, Unreadable

from ..protocol.errors import HistoryError, Paused, UsageError

P = ParamSpec("P")
T = TypeVar("T")


def translated(function: Callable[P, T]) -> Callable[P, T]:
    @wraps(function)
    def call(*args: P.args, **named: P.kwargs) -> T:
        try:
            return function(*args, **named)
        except StoreError as error:
            kind = (
                Paused
                if isinstance(error, ServerUnavailable)
                else UsageError
                if isinstance(error, Unreadable)
                else HistoryError
            )
            raise kind(str(error), error.hint) from None

    return call
