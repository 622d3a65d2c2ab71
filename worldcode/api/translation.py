"""Turns the store's failures into the few errors that the API documents."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from worldcode_library.errors import ServerUnavailable, StoreError, Unreadable

from ..protocol.errors import HistoryError, Paused, UsageError

P = ParamSpec("P")
T = TypeVar("T")


def translated(function: Callable[P, T]) -> Callable[P, T]:
    """Make `function` raise Paused, UsageError or HistoryError where the store raises one of its own errors."""

    @wraps(function)
    def call(*args: P.args, **keywords: P.kwargs) -> T:
        try:
            return function(*args, **keywords)
        except ServerUnavailable as error:
            raise Paused(str(error), error.hint) from None
        except Unreadable as error:
            raise UsageError(str(error), error.hint) from None
        except StoreError as error:
            raise HistoryError(str(error), error.hint) from None

    return call
