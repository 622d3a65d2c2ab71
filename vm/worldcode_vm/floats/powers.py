"""Exponentials, powers and roots."""

from collections.abc import Iterable
from functools import cache
from math import copysign, frexp, inf, isqrt, nan, sqrt

from .fixed import (
    BITS,
    DOMAIN,
    MANTISSA,
    ONE,
    ONE_SQUARED,
    RANGE,
    SCALE,
    TINY,
    TINY_ODD,
    UNIT,
    divide,
    exp_terms,
    real,
    rounded,
)
from .logarithms import LN2, fixed_log

_HALF_LN2 = LN2 >> 1


@cache
def _exp_table(j: int) -> int:
    """2**(j / 65536)."""
    return sum(exp_terms(j * LN2 >> 16))


def scaled_exp(x: int) -> tuple[int, int]:
    """(m, k) such that exp(x) is m * 2**k, with m in fixed point and close to the range from 1 to 2."""
    n, r = divmod((x << 16) + _HALF_LN2, LN2)
    r = (r - _HALF_LN2) >> 16
    f = r * UNIT
    series = ONE + r + (r * r >> BITS + 1) + int(f * f * f * (1 / 6 + f * (1 / 24 + f / 120)) * SCALE)
    return _exp_table(n & 0xFF00) * _exp_table(n & 0xFF) * series >> 2 * BITS, n >> 16


def _exp_fixed(x: float) -> int:
    m, k = scaled_exp(int(x * SCALE))
    return m << k if k >= 0 else m >> -k


def exp(x: float, /) -> float:
    x = real(x)
    if -746.0 < x < 710.0:
        m, k = scaled_exp(int(x * SCALE))
        return rounded(m, k - BITS)
    if 0.0 < x < inf:
        raise OverflowError(RANGE)
    return 0.0 if x < 0.0 else x


def expm1(x: float, /) -> float:
    x = real(x)
    if x < -40.0:
        return -1.0
    if not TINY <= abs(x) < inf:
        return x
    return divide(_exp_fixed(min(x, 710.0)) - ONE, ONE)


def sinh(x: float, /) -> float:
    x = real(x)
    if not TINY_ODD <= abs(x) < inf:
        return x
    grown = _exp_fixed(min(abs(x), 711.0))
    return copysign(divide(grown * grown - ONE_SQUARED, grown << BITS + 1), x)


def cosh(x: float, /) -> float:
    x = abs(real(x))
    if not x < inf:
        return x
    grown = _exp_fixed(min(x, 711.0))
    return divide(grown * grown + ONE_SQUARED, grown << BITS + 1)


def tanh(x: float, /) -> float:
    x = real(x)
    if not abs(x) >= TINY_ODD:
        return x
    grown = _exp_fixed(2.0 * min(abs(x), 20.0))
    return copysign((grown - ONE) / (grown + ONE), x)


_LOG_OVERFLOW = 710 * ONE
_LOG_UNDERFLOW = -746 * ONE


def _positive_power(x: float, y: float) -> float:
    """x ** y for finite y and finite x > 0."""
    if y == 2.0:
        if x * x == inf:
            raise OverflowError(RANGE)
        return x * x
    if y == 0.5:
        return sqrt(x)
    top, bottom = y.as_integer_ratio()
    if bottom == 1 and -64 <= top <= 64:
        # Besides being quick, this settles results that lie halfway between two floats, such as 10.0 ** 23.
        n, d = x.as_integer_ratio()
        if (n | d).bit_length() * abs(top) <= 640:
            return divide(n**top, d**top) if top >= 0 else divide(d**-top, n**-top)
    mantissa, exponent = frexp(x)
    product = fixed_log(int(mantissa * MANTISSA), exponent - 53) * top >> bottom.bit_length() - 1
    if product > _LOG_OVERFLOW:
        raise OverflowError(RANGE)
    if product < _LOG_UNDERFLOW:
        return 0.0
    m, k = scaled_exp(product)
    return rounded(m, k - BITS)


def power(x: float, y: float, /) -> float:
    """`x ** y` for floats, except that a complex result is a ValueError."""
    x, y = real(x), real(y)
    if 0.0 < x < inf and -inf < y < inf:
        return _positive_power(x, y)
    if y == 0.0 or x == 1.0:
        return 1.0
    if x != x or y != y:
        return nan
    size = abs(x)
    if abs(y) == inf:
        return 1.0 if size == 1.0 else inf if (size > 1.0) == (y > 0.0) else 0.0
    if size == 0.0 and y < 0.0:
        raise ZeroDivisionError("zero cannot be raised to a negative power")
    if size == 0.0 or size == inf:
        result = size if y > 0.0 else 0.0
    elif y.is_integer():
        result = _positive_power(size, y)
    else:
        raise ValueError("a negative number cannot be raised to a fractional power")
    return copysign(result, x) if y.is_integer() and int(y) & 1 else result


def pow(x: float, y: float, /) -> float:
    try:
        return power(x, y)
    except ZeroDivisionError:
        raise ValueError(DOMAIN) from None


def cbrt(x: float, /) -> float:
    x = real(x)
    if not 0.0 < abs(x) < inf:
        return x
    mantissa, exponent = frexp(abs(x))
    m, k = scaled_exp(fixed_log(int(mantissa * MANTISSA), exponent - 53) // 3)
    return copysign(rounded(m, k - BITS), x)


def hypot(*coordinates: float) -> float:
    sizes = [abs(real(x)) for x in coordinates]
    if inf in sizes:
        return inf
    total, scale = 0, 1  # The sum of squares is exactly total / scale**2, and scale is a power of two.
    for size in sizes:
        if size != size:
            return nan
        n, d = size.as_integer_ratio()
        if d > scale:
            total *= (d // scale) ** 2
            scale = d
        total += (n * (scale // d)) ** 2
    extra = max(0, 58 - total.bit_length() // 2)
    total <<= 2 * extra
    root = isqrt(total)
    try:
        # An odd last bit stands for the remainder, so that an inexact root is never taken for a tie.
        return (root | (root * root != total)) / (scale << extra)
    except OverflowError:
        return inf


def dist(p: Iterable[float], q: Iterable[float], /) -> float:
    p, q = tuple(p), tuple(q)
    if len(p) != len(q):
        raise ValueError("both points must have the same number of dimensions")
    return hypot(*[real(a) - real(b) for a, b in zip(p, q, strict=True)])
