"""Elementary functions that give the same bits on every machine.

The C library's results vary with the platform and even the CPU, which would split a history. These functions use
only integers and the float operations that IEEE 754 defines exactly. Each works in fixed point (an int n stands for
n / 2**160) to 90 or more good bits and rounds once, so results are correctly rounded in practice and exact cases stay
exact. Special cases and exception types are those of `math`. No argument makes a call slow.

They share one plan: look up a nearby point in a table, whose entries are computed on first use, and cover the
small remainder with a short series. The last terms of a series are so small that floats are precise enough for them.
"""

from .error_function import erf, erfc
from .logarithms import log, log1p, log2, log10
from .powers import cbrt, cosh, dist, exp, expm1, hypot, pow, power, sinh, tanh
from .trigonometry import acos, asin, atan, atan2, cos, sin, tan

__all__ = [
    "acos",
    "asin",
    "atan",
    "atan2",
    "cbrt",
    "cos",
    "cosh",
    "dist",
    "erf",
    "erfc",
    "exp",
    "expm1",
    "hypot",
    "log",
    "log1p",
    "log2",
    "log10",
    "pow",
    "power",
    "sin",
    "sinh",
    "tan",
    "tanh",
]
