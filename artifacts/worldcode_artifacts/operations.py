"""What each instruction computes. Finite floats go in and a finite float comes out, by exactly rounded steps alone.

No operation can tell -0.0 from 0.0, so a zero's sign is dropped only on the way out of a program.
"""

import sys
from collections.abc import Callable

LARGEST = sys.float_info.max


def saturate(value: float) -> float:
    """`value`, or the largest finite float of its sign if it has overflowed."""
    return value if -LARGEST <= value <= LARGEST else LARGEST if value > 0.0 else -LARGEST


OPERATIONS: dict[str, Callable[..., float]] = {
    "+": lambda a, b: c if -LARGEST <= (c := a + b) <= LARGEST else saturate(c),
    "-": lambda a, b: c if -LARGEST <= (c := a - b) <= LARGEST else saturate(c),
    "*": lambda a, b: c if -LARGEST <= (c := a * b) <= LARGEST else saturate(c),
    "/": lambda a, b: c if -LARGEST <= (c := a / b if b else 0.0) <= LARGEST else saturate(c),
    "//": lambda a, b: c if -LARGEST <= (c := a // b if b else 0.0) <= LARGEST else saturate(c),
    "%": lambda a, b: a % b if b else 0.0,
    "<": lambda a, b: 1.0 if a < b else 0.0,
    "<=": lambda a, b: 1.0 if a <= b else 0.0,
    "==": lambda a, b: 1.0 if a == b else 0.0,
    "!=": lambda a, b: 1.0 if a != b else 0.0,
    "and": lambda a, b: a and b,
    "or": lambda a, b: a or b,
    "not": lambda a: 0.0 if a else 1.0,
    "negate": lambda a: -a,
    "abs": abs,
    "min": lambda a, b: a if a < b else b,
    "max": lambda a, b: a if a > b else b,
    "clamp": lambda x, low, high: high if x > high or low > high else low if x < low else x,
    "if": lambda a, condition, b: a if condition else b,
}
COMMUTATIVE = ("+", "*", "==", "!=", "min", "max")
