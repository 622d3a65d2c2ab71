"""Sines, and their inverses. A turn is 4096 steps."""

from functools import cache
from math import copysign, inf, isqrt, ldexp, nan, pi

from .fixed import (
    BITS,
    DOMAIN,
    ONE,
    ONE_SQUARED,
    PI,
    SCALE,
    TINY,
    TINY_ODD,
    UNIT,
    arc_series,
    exp_terms,
    fixed_pi,
    real,
)

_STEP = fixed_pi(BITS + 32 - 11)  # With 32 extra bits, which are enough to reduce an angle below a million.
_HALF_STEP = _STEP >> 1
_STEP_SCALE = ldexp(SCALE, 32)
_WIDE_BITS = 1280  # Enough to reduce the largest float.


@cache
def _sin_table(j: int) -> int:
    """The sine of j steps. Symmetry keeps the zeros exact, so results near them keep their precision."""
    if j >= 2048:
        return -_sin_table(j - 2048)
    if j > 1024:
        return _sin_table(2048 - j)
    terms = exp_terms(j * _STEP >> 32)
    return sum(terms[1::4]) - sum(terms[3::4])


def _reduce(x: float) -> tuple[int, int, int]:
    """(n, sin r, cos r), where the finite angle x is n steps and a remainder r of at most half a step."""
    if -1e6 < x < 1e6:
        n, r = divmod(int(x * _STEP_SCALE) + _HALF_STEP, _STEP)
        r = (r - _HALF_STEP) >> 32
    elif abs(x) == inf:
        raise ValueError(DOMAIN)
    else:
        step = fixed_pi(_WIDE_BITS - 11)
        numerator, denominator = x.as_integer_ratio()
        n, r = divmod((numerator << _WIDE_BITS) // denominator + (step >> 1), step)
        r = (r - (step >> 1)) >> _WIDE_BITS - BITS
    half_square = r * r >> BITS + 1
    f = r * UNIT
    f2 = f * f
    f4 = f2 * f2 * SCALE
    sine = r - (r * half_square >> BITS) // 3 + int(f * f4 * (1 / 120 - f2 * (1 / 5040 - f2 / 362880)))
    cosine = ONE - half_square + int(f4 * (1 / 24 - f2 * (1 / 720 - f2 / 40320)))
    return n, sine, cosine


def _sin(n: int, sine: int, cosine: int) -> int:
    """The sine of a reduced angle."""
    return (_sin_table(n & 4095) * cosine + _sin_table((n + 1024) & 4095) * sine) >> BITS


def sin(x: float, /) -> float:
    x = real(x)
    if not abs(x) >= TINY_ODD:
        return x
    n, sine, cosine = _reduce(x)
    return _sin(n, sine, cosine) * UNIT


def cos(x: float, /) -> float:
    x = real(x)
    if x != x:
        return x
    n, sine, cosine = _reduce(x)
    return _sin(n + 1024, sine, cosine) * UNIT


def tan(x: float, /) -> float:
    x = real(x)
    if not abs(x) >= TINY_ODD:
        return x
    n, sine, cosine = _reduce(x)
    return _sin(n, sine, cosine) / _sin(n + 1024, sine, cosine)


@cache
def _atan_table(j: int) -> int:
    """atan(j / 256), for j up to 256. Starting from half of j keeps the series short."""
    half = j // 2
    return _atan_table(half) + arc_series(256 * (j - half), 65536 + j * half) if j else 0


def _angle(y: int, x: int) -> int:
    """The direction of the point (x, y), for y >= 0."""
    if x < 0:
        return PI - _angle(y, -x)
    if y > x:
        return (PI >> 1) - _angle(x, y)
    j = (y << 8) // x
    return _atan_table(j) + arc_series((y << 8) - j * x, (x << 8) + j * y)


def atan2(y: float, x: float, /) -> float:
    y, x = real(y), real(x)
    if x != x or y != y:
        return nan
    if abs(x) == inf or abs(y) == inf:
        # Only the direction counts, and beside an infinity a finite number is zero.
        y, x = copysign(abs(y) == inf, y), copysign(abs(x) == inf, x)
    if y == 0.0:
        return y if copysign(1.0, x) > 0.0 else copysign(pi, y)
    if x > 0.0 and abs(y) / x < TINY:
        return y / x
    y_top, y_bottom = abs(y).as_integer_ratio()
    x_top, x_bottom = x.as_integer_ratio()
    return copysign(_angle(y_top * x_bottom, x_top * y_bottom) * UNIT, y)


def atan(x: float, /) -> float:
    return atan2(x, 1.0)


def _legs(x: float) -> tuple[int, int]:
    """x and sqrt(1 - x**2), in fixed point."""
    if abs(x) > 1.0:
        raise ValueError(DOMAIN)
    leg = int(x * SCALE)
    return leg, isqrt(ONE_SQUARED - leg * leg)


def asin(x: float, /) -> float:
    x = real(x)
    if not abs(x) >= TINY_ODD:
        return x
    opposite, adjacent = _legs(abs(x))
    return copysign(_angle(opposite, adjacent) * UNIT, x)


def acos(x: float, /) -> float:
    x = real(x)
    if x != x:
        return x
    adjacent, opposite = _legs(x)
    return _angle(opposite, adjacent) * UNIT
