"""Fixed point: its constants, the ways in and out of it, and the series that fill the tables."""

from functools import cache
from math import ldexp

BITS = 160
ONE = 1 << BITS
ONE_SQUARED = ONE * ONE
SCALE = float(ONE)
UNIT = 1 / SCALE
MANTISSA = float(1 << 53)

# Below these, f(x) rounds to x: for an odd function, whose next term is a cube, and for any other.
TINY_ODD = ldexp(1.0, -27)
TINY = ldexp(1.0, -54)

DOMAIN = "math domain error"
RANGE = "result too large for a float"


def real(x: float) -> float:
    """A number as a float."""
    if type(x) is float:
        return x
    try:
        return ldexp(x, 0)  # Unlike float(), this refuses strings.
    except TypeError:
        raise TypeError("a number is required") from None
    except OverflowError:
        raise OverflowError("int too large for a float") from None


def divide(numerator: int, denominator: int) -> float:
    """Python rounds a quotient of ints correctly, subnormal results included."""
    try:
        return numerator / denominator
    except OverflowError:
        raise OverflowError(RANGE) from None


def rounded(n: int, exponent: int) -> float:
    """The float nearest to n * 2**exponent, for 0 < n < 2**200."""
    if -1022 <= exponent <= 800:
        return ldexp(float(n), exponent)
    # ldexp would round a subnormal result a second time.
    return divide(n, 1 << -exponent) if exponent < 0 else divide(n << exponent, 1)


def arc_series(numerator: int, denominator: int, *, hyperbolic: bool = False, bits: int = BITS) -> int:
    """atan or atanh of a ratio between 0 and 1/2."""
    total = term = (numerator << bits) // denominator
    square = term * term >> bits
    n = 1
    while term := term * square >> bits:
        n += 2
        total += term // n if hyperbolic or n & 3 == 1 else -(term // n)
    return total


def exp_terms(x: int) -> list[int]:
    """x**n / n! for n = 0, 1, ... until it vanishes."""
    terms = [ONE]
    while terms[-1]:
        terms.append((terms[-1] * x >> BITS) // len(terms))
    return terms


@cache
def fixed_pi(bits: int) -> int:
    """Machin's formula, with guard bits."""
    return (16 * arc_series(1, 5, bits=bits + 16) - 4 * arc_series(1, 239, bits=bits + 16)) >> 16


PI = fixed_pi(BITS)
