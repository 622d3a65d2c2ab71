"""Elementary functions that give the same bits on every machine.

The C library's results vary with the platform and even the CPU, which would split a history. These functions use
only integers and the float operations that IEEE 754 defines exactly. Each works in fixed point (an int n stands for
n / 2**160) to 90 or more good bits and rounds once, so results are correctly rounded in practice and exact cases stay
exact. Special cases and exception types are those of `math`. No argument makes a call slow.

The kernels share one plan: look up a nearby point in a table, whose entries are computed on first use, and cover the
small remainder with a short series. The last terms of a series are so small that floats are precise enough for them.
"""

from collections.abc import Iterable
from functools import cache
from math import copysign, e, frexp, inf, isqrt, ldexp, nan, pi, sqrt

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

_BITS = 160
_ONE = 1 << _BITS
_ONE_SQUARED = _ONE * _ONE
_SCALE = float(_ONE)
_UNIT = 1 / _SCALE
_MANTISSA = float(1 << 53)

# Below these, f(x) rounds to x: for an odd function, whose next term is a cube, and for any other.
_TINY_ODD = ldexp(1.0, -27)
_TINY = ldexp(1.0, -54)

_DOMAIN = "math domain error"
_RANGE = "result too large for a float"


def _real(x: float) -> float:
    if type(x) is float:
        return x
    try:
        return ldexp(x, 0)  # Unlike float(), this refuses strings.
    except TypeError:
        raise TypeError("a number is required") from None
    except OverflowError:
        raise OverflowError("int too large for a float") from None


def _divide(numerator: int, denominator: int) -> float:
    """Python rounds a quotient of ints correctly, subnormal results included."""
    try:
        return numerator / denominator
    except OverflowError:
        raise OverflowError(_RANGE) from None


def _round(n: int, exponent: int) -> float:
    """The float nearest to n * 2**exponent, for 0 < n < 2**200."""
    if -1022 <= exponent <= 800:
        return ldexp(float(n), exponent)
    # ldexp would round a subnormal result a second time.
    return _divide(n, 1 << -exponent) if exponent < 0 else _divide(n << exponent, 1)


def _arc_series(numerator: int, denominator: int, *, hyperbolic: bool = False, bits: int = _BITS) -> int:
    """atan or atanh of a ratio between 0 and 1/2."""
    total = term = (numerator << bits) // denominator
    square = term * term >> bits
    n = 1
    while term := term * square >> bits:
        n += 2
        total += term // n if hyperbolic or n & 3 == 1 else -(term // n)
    return total


def _exp_terms(x: int) -> list[int]:
    """x**n / n! for n = 0, 1, ... until it vanishes."""
    terms = [_ONE]
    while terms[-1]:
        terms.append((terms[-1] * x >> _BITS) // len(terms))
    return terms


@cache
def _pi(bits: int) -> int:
    """Machin's formula, with guard bits."""
    return (16 * _arc_series(1, 5, bits=bits + 16) - 4 * _arc_series(1, 239, bits=bits + 16)) >> 16


# Logarithms


@cache
def _log_table(j: int) -> int:
    """log(j / 1024), for j from 1024 to 2048."""
    return 2 * _arc_series(j - 1024, j + 1024, hyperbolic=True)


# Taken from the table so that the two cancel exactly just below 1, where the logarithm is tiny.
_LN2 = _log_table(2048)
_HALF_LN2 = _LN2 >> 1
_LN10 = 3 * _LN2 + _log_table(1280)


def _log(n: int, exponent: int) -> int:
    """log(n * 2**exponent), for n >= 2**11."""
    spare = n.bit_length() - 11
    j = ((n >> (spare - 1)) + 1) >> 1
    near = j << spare
    s = ((n - near) << _BITS) // (n + near)  # log(n / near) = 2 atanh(s)
    f = s * _UNIT
    f2 = f * f
    tail = int(f * f2 * f2 * (1 / 5 + f2 * (1 / 7 + f2 / 9)) * _SCALE)
    return (exponent + spare + 10) * _LN2 + _log_table(j) + 2 * (s + (s * s * s >> 2 * _BITS) // 3 + tail)


def _log_in_base(x: float, log_of_base: int) -> float:
    if type(x) is int and x.bit_length() > 1023:
        if x < 0:
            raise ValueError(_DOMAIN)
        spare = x.bit_length() - _BITS
        return _log(x >> spare, spare) / log_of_base
    x = _real(x)
    if 0.0 < x < inf:
        m, exponent = frexp(x)
        fixed = _log(int(m * _MANTISSA), exponent - 53)
        return fixed * _UNIT if log_of_base is _ONE else fixed / log_of_base
    if x <= 0.0:
        raise ValueError(_DOMAIN)
    return x


def log(x: float, base: float = e, /) -> float:
    result = _log_in_base(x, _ONE)
    if base is e:
        return result
    divisor = _log_in_base(base, _ONE)
    if not divisor:
        raise ZeroDivisionError("logarithm to base 1")
    return result / divisor


def log2(x: float, /) -> float:
    return _log_in_base(x, _LN2)


def log10(x: float, /) -> float:
    return _log_in_base(x, _LN10)


def log1p(x: float, /) -> float:
    x = _real(x)
    if x <= -1.0:
        raise ValueError(_DOMAIN)
    if not _TINY <= abs(x) < inf:
        return x
    numerator, denominator = x.as_integer_ratio()
    return _log(_ONE + (numerator << _BITS) // denominator, -_BITS) * _UNIT


# Exponentials and powers


@cache
def _exp_table(j: int) -> int:
    """2**(j / 65536)."""
    return sum(_exp_terms(j * _LN2 >> 16))


def _exp(x: int) -> tuple[int, int]:
    """(m, k) such that exp(x) is m * 2**k, with m in fixed point and close to the range from 1 to 2."""
    n, r = divmod((x << 16) + _HALF_LN2, _LN2)
    r = (r - _HALF_LN2) >> 16
    f = r * _UNIT
    series = _ONE + r + (r * r >> _BITS + 1) + int(f * f * f * (1 / 6 + f * (1 / 24 + f / 120)) * _SCALE)
    return _exp_table(n & 0xFF00) * _exp_table(n & 0xFF) * series >> 2 * _BITS, n >> 16


def _exp_fixed(x: float) -> int:
    m, k = _exp(int(x * _SCALE))
    return m << k if k >= 0 else m >> -k


def exp(x: float, /) -> float:
    x = _real(x)
    if -746.0 < x < 710.0:
        m, k = _exp(int(x * _SCALE))
        return _round(m, k - _BITS)
    if 0.0 < x < inf:
        raise OverflowError(_RANGE)
    return 0.0 if x < 0.0 else x


def expm1(x: float, /) -> float:
    x = _real(x)
    if x < -40.0:
        return -1.0
    if not _TINY <= abs(x) < inf:
        return x
    return _divide(_exp_fixed(min(x, 710.0)) - _ONE, _ONE)


def sinh(x: float, /) -> float:
    x = _real(x)
    if not _TINY_ODD <= abs(x) < inf:
        return x
    grown = _exp_fixed(min(abs(x), 711.0))
    return copysign(_divide(grown * grown - _ONE_SQUARED, grown << _BITS + 1), x)


def cosh(x: float, /) -> float:
    x = abs(_real(x))
    if not x < inf:
        return x
    grown = _exp_fixed(min(x, 711.0))
    return _divide(grown * grown + _ONE_SQUARED, grown << _BITS + 1)


def tanh(x: float, /) -> float:
    x = _real(x)
    if not abs(x) >= _TINY_ODD:
        return x
    grown = _exp_fixed(2.0 * min(abs(x), 20.0))
    return copysign((grown - _ONE) / (grown + _ONE), x)


_LOG_OVERFLOW = 710 * _ONE
_LOG_UNDERFLOW = -746 * _ONE


def _positive_power(x: float, y: float) -> float:
    """x ** y for finite y and finite x > 0."""
    if y == 2.0:
        if x * x == inf:
            raise OverflowError(_RANGE)
        return x * x
    if y == 0.5:
        return sqrt(x)
    top, bottom = y.as_integer_ratio()
    if bottom == 1 and -64 <= top <= 64:
        # Besides being quick, this settles results that lie halfway between two floats, such as 10.0 ** 23.
        n, d = x.as_integer_ratio()
        if (n | d).bit_length() * abs(top) <= 640:
            return _divide(n**top, d**top) if top >= 0 else _divide(d**-top, n**-top)
    mantissa, exponent = frexp(x)
    product = _log(int(mantissa * _MANTISSA), exponent - 53) * top >> bottom.bit_length() - 1
    if product > _LOG_OVERFLOW:
        raise OverflowError(_RANGE)
    if product < _LOG_UNDERFLOW:
        return 0.0
    m, k = _exp(product)
    return _round(m, k - _BITS)


def power(x: float, y: float, /) -> float:
    """`x ** y` for floats, except that a complex result is a ValueError."""
    x, y = _real(x), _real(y)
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
        raise ValueError(_DOMAIN) from None


# Roots


def cbrt(x: float, /) -> float:
    x = _real(x)
    if not 0.0 < abs(x) < inf:
        return x
    mantissa, exponent = frexp(abs(x))
    m, k = _exp(_log(int(mantissa * _MANTISSA), exponent - 53) // 3)
    return copysign(_round(m, k - _BITS), x)


def hypot(*coordinates: float) -> float:
    sizes = [abs(_real(x)) for x in coordinates]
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
    return hypot(*[_real(a) - _real(b) for a, b in zip(p, q, strict=True)])


# Trigonometry. A turn is 4096 steps.

_PI = _pi(_BITS)
_STEP = _pi(_BITS + 32 - 11)  # With 32 extra bits, which are enough to reduce an angle below a million.
_HALF_STEP = _STEP >> 1
_STEP_SCALE = ldexp(_SCALE, 32)
_WIDE_BITS = 1280  # Enough to reduce the largest float.


@cache
def _sin_table(j: int) -> int:
    """The sine of j steps. Symmetry keeps the zeros exact, so results near them keep their precision."""
    if j >= 2048:
        return -_sin_table(j - 2048)
    if j > 1024:
        return _sin_table(2048 - j)
    terms = _exp_terms(j * _STEP >> 32)
    return sum(terms[1::4]) - sum(terms[3::4])


def _reduce(x: float) -> tuple[int, int, int]:
    """(n, sin r, cos r), where the finite angle x is n steps and a remainder r of at most half a step."""
    if -1e6 < x < 1e6:
        n, r = divmod(int(x * _STEP_SCALE) + _HALF_STEP, _STEP)
        r = (r - _HALF_STEP) >> 32
    elif abs(x) == inf:
        raise ValueError(_DOMAIN)
    else:
        step = _pi(_WIDE_BITS - 11)
        numerator, denominator = x.as_integer_ratio()
        n, r = divmod((numerator << _WIDE_BITS) // denominator + (step >> 1), step)
        r = (r - (step >> 1)) >> _WIDE_BITS - _BITS
    half_square = r * r >> _BITS + 1
    f = r * _UNIT
    f2 = f * f
    f4 = f2 * f2 * _SCALE
    sine = r - (r * half_square >> _BITS) // 3 + int(f * f4 * (1 / 120 - f2 * (1 / 5040 - f2 / 362880)))
    cosine = _ONE - half_square + int(f4 * (1 / 24 - f2 * (1 / 720 - f2 / 40320)))
    return n, sine, cosine


def _sin(n: int, sine: int, cosine: int) -> int:
    """The sine of a reduced angle."""
    return (_sin_table(n & 4095) * cosine + _sin_table((n + 1024) & 4095) * sine) >> _BITS


def sin(x: float, /) -> float:
    x = _real(x)
    if not abs(x) >= _TINY_ODD:
        return x
    n, sine, cosine = _reduce(x)
    return _sin(n, sine, cosine) * _UNIT


def cos(x: float, /) -> float:
    x = _real(x)
    if x != x:
        return x
    n, sine, cosine = _reduce(x)
    return _sin(n + 1024, sine, cosine) * _UNIT


def tan(x: float, /) -> float:
    x = _real(x)
    if not abs(x) >= _TINY_ODD:
        return x
    n, sine, cosine = _reduce(x)
    return _sin(n, sine, cosine) / _sin(n + 1024, sine, cosine)


@cache
def _atan_table(j: int) -> int:
    """atan(j / 256), for j up to 256. Starting from half of j keeps the series short."""
    half = j // 2
    return _atan_table(half) + _arc_series(256 * (j - half), 65536 + j * half) if j else 0


def _angle(y: int, x: int) -> int:
    """The direction of the point (x, y), for y >= 0."""
    if x < 0:
        return _PI - _angle(y, -x)
    if y > x:
        return (_PI >> 1) - _angle(x, y)
    j = (y << 8) // x
    return _atan_table(j) + _arc_series((y << 8) - j * x, (x << 8) + j * y)


def atan2(y: float, x: float, /) -> float:
    y, x = _real(y), _real(x)
    if x != x or y != y:
        return nan
    if abs(x) == inf or abs(y) == inf:
        # Only the direction counts, and beside an infinity a finite number is zero.
        y, x = copysign(abs(y) == inf, y), copysign(abs(x) == inf, x)
    if y == 0.0:
        return y if copysign(1.0, x) > 0.0 else copysign(pi, y)
    if x > 0.0 and abs(y) / x < _TINY:
        return y / x
    y_top, y_bottom = abs(y).as_integer_ratio()
    x_top, x_bottom = x.as_integer_ratio()
    return copysign(_angle(y_top * x_bottom, x_top * y_bottom) * _UNIT, y)


def atan(x: float, /) -> float:
    return atan2(x, 1.0)


def _legs(x: float) -> tuple[int, int]:
    """x and sqrt(1 - x**2)."""
    if abs(x) > 1.0:
        raise ValueError(_DOMAIN)
    leg = int(x * _SCALE)
    return leg, isqrt(_ONE_SQUARED - leg * leg)


def asin(x: float, /) -> float:
    x = _real(x)
    if not abs(x) >= _TINY_ODD:
        return x
    opposite, adjacent = _legs(abs(x))
    return copysign(_angle(opposite, adjacent) * _UNIT, x)


def acos(x: float, /) -> float:
    x = _real(x)
    if x != x:
        return x
    adjacent, opposite = _legs(x)
    return _angle(opposite, adjacent) * _UNIT


# The error function

_ROOT_PI = isqrt(_PI << _BITS)


def _erf(x: float) -> tuple[int, int]:
    """erf(x) as a ratio, for |x| <= 6. The series is that of erf(x) / x, so a tiny x loses nothing."""
    terms = _exp_terms(int(x * _SCALE) ** 2 >> _BITS)
    total = sum((-term if n & 1 else term) // (2 * n + 1) for n, term in enumerate(terms))
    numerator, denominator = x.as_integer_ratio()
    return 2 * total * numerator, _ROOT_PI * denominator


def erf(x: float, /) -> float:
    x = _real(x)
    if not abs(x) > 0.0:
        return x
    if abs(x) > 6.0:
        return copysign(1.0, x)
    numerator, denominator = _erf(x)
    return numerator / denominator


def erfc(x: float, /) -> float:
    x = _real(x)
    if x != x:
        return x
    if not -6.0 < x < 28.0:
        return 2.0 if x < 0.0 else 0.0
    if x < 4.0:
        numerator, denominator = _erf(x)
        return (denominator - numerator) / denominator
    # Further out the subtraction cancels too many bits, and Laplace's continued fraction converges quickly.
    fraction = fixed = int(x * _SCALE)
    for n in range(16 + int(1000.0 / (x * x)), 0, -1):
        fraction = fixed + (n << 2 * _BITS - 1) // fraction
    m, k = _exp(-(fixed * fixed >> _BITS))
    return (m << _BITS) / (_ROOT_PI * fraction << -k)
