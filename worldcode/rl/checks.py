"""Checks the values that come from a user or an environment, before a worker or a file gets them."""

import json
from typing import Any

from ..protocol.errors import UsageError
from ..protocol.inputs import is_too_deep

MOST_ACTIONS = 10_000  # that a planner tries, or that a Discrete space lists


def _from_numpy(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"it holds a {type(value).__name__}")
    return value.tolist()


def plain_data(value: Any, what: str) -> Any:
    """`value` as JSON data, with NumPy's arrays and numbers as lists and numbers. `what` names it in an error."""
    try:
        data = json.loads(json.dumps(value, allow_nan=False, default=_from_numpy))
    except (TypeError, ValueError, RecursionError) as error:
        raise UsageError(f"{what} is not plain data: {error}", "use finite numbers, text, lists and dicts") from None
    if is_too_deep(data):
        raise UsageError(f"{what} is nested too deeply")
    return data


def check_count(name: str, value: int, most: int) -> int:
    """`value`, if it is a whole number from 1 to `most`."""
    if type(value) is not int or not 1 <= value <= most:
        raise UsageError(f"{name} must be a whole number from 1 to {most:,}")
    return value
