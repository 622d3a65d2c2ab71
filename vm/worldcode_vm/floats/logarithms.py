"""Logarithms."""

from functools import cache
from math import e, frexp, inf

from .fixed import BITS, DOMAIN, MANTISSA, ONE, SCALE, TINY, UNIT, arc_series, real


@cache
def _log_table(j: int) -> int:
    """log(j / 1024), for j from 1024 to 2048."""
    return 2 * arc_series(j - 1024, j + 1024, hyperbolic=True)


# Taken from the table so that the two cancel exactly just below 1, where the logarithm is tiny.
LN2 = _log_table(2048)
_LN10 = 3 * LN2 + _log_table(1280)


def fixed_log(n: int, exponent: int) -> int:
    """log(n * 2**exponent), for n >= 2**11."""
    spare = n.bit_length() - 11
    j = ((n >> (spare - 1)) + 1) >> 1
    near = j << spare
    s = ((n - near) << BITS) // (n + near)  # log(n / near) = 2 atanh(s)
    f = s * UNIT
    f2 = f * f
    tail = int(f * f2 * f2 * (1 / 5 + f2 * (1 / 7 + f2 / 9)) * SCALE)
    return (exponent + spare + 10) * LN2 + _log_table(j) + 2 * (s + (s * s * s >> 2 * BITS) // 3 + tail)


def _log_in_base(x: float, log_of_base: int) -> float:
    if type(x) is int and x.bit_length() > 1023:
        if x < 0:
            raise ValueError(DOMAIN)
        spare = x.bit_length() - BITS
        return fixed_log(x >> spare, spare) / log_of_base
    x = real(x)
    if 0.0 < x < inf:
        m, exponent = frexp(x)
        fixed = fixed_log(int(m * MANTISSA), exponent - 53)
        return fixed * UNIT if log_of_base is ONE else fixed / log_of_base
    if x <= 0.0:
        raise ValueError(DOMAIN)
    return x


def log(x: float, base: float = e, /) -> float:
    result = _log_in_base(x, ONE)
    if base is e:
        return result
    divisor = _log_in_base(base, ONE)
    if not divisor:
        raise ZeroDivisionError("logarithm to base 1")
    return result / divisor


def log2(x: float, /) -> float:
    return _log_in_base(x, LN2)


def log10(x: float, /) -> float:
    return _log_in_base(x, _LN10)


def log1p(x: float, /) -> float:
    x = real(x)
    if x <= -1.0:
        raise ValueError(DOMAIN)
    if not TINY <= abs(x) < inf:
        return x
    numerator, denominator = x.as_integer_ratio()
    return fixed_log(ONE + (numerator << BITS) // denominator, -BITS) * UNIT
