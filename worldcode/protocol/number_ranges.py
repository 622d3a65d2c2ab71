"""The range of an int or float type. The gate draws numbers from it, both on the host and in the worker."""

from collections.abc import Mapping

_FARTHEST = 1e300  # of a bound that numbers are drawn by; the gap between two such still fits a float

NumberRange = tuple[float | None, float | None]  # the least and the greatest, or None where there is no such bound


def allowed_range(kind: str, bounds: Mapping[str, float]) -> NumberRange:
    """The numbers that a type of this kind allows, with the bounds of its `Field`."""
    gap = 1 if kind == "int" else 1e-6
    low = bounds["gt"] + gap if "gt" in bounds else bounds.get("ge")
    high = bounds["lt"] - gap if "lt" in bounds else bounds.get("le")
    return low, high


def drawing_range(kind: str, bounds: Mapping[str, float]) -> NumberRange:
    """As `allowed_range`, cut down so that a float can span it."""
    allowed = allowed_range(kind, bounds)
    low, high = (bound if bound is None else min(max(bound, -_FARTHEST), _FARTHEST) for bound in allowed)
    return low, high
