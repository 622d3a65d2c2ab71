"""Gamma, the inverse hyperbolic functions and the normal quantile.

They are built on `floats` and exact operations, so they too give the same bits everywhere.

Unlike those, they round more than once, and may be off in their last few digits.
"""

from math import copysign, factorial, fmod, inf, isfinite, pi, sqrt, tau

from ..floats import erf, erfc, exp, log, log1p, power, sin
from ..floats.fixed import DOMAIN, RANGE, real

_LN2 = 0.6931471805599453
_LARGE = 1e9  # past this, x * x + 1 is x * x
_STIRLING_FROM = 12.0  # where the series below is good to the last digit
_STIRLING = (1 / 156, -691 / 360360, 1 / 1188, -1 / 1680, 1 / 1260, -1 / 360, 1 / 12)


def asinh(x: float, /) -> float:
    size = abs(real(x))
    if size > _LARGE:
        return copysign(log(size) + _LN2, x)
    return copysign(log1p(size + size * size / (1 + sqrt(1 + size * size))), x)


def acosh(x: float, /) -> float:
    x = real(x)
    if x < 1:
        raise ValueError(DOMAIN)
    return log(x) + _LN2 if x > _LARGE else log1p(x - 1 + sqrt((x - 1) * (x + 1)))


def atanh(x: float, /) -> float:
    size = abs(real(x))
    if size >= 1:
        raise ValueError(DOMAIN)
    return copysign(log1p(2 * size / (1 - size)) / 2, x)


def _stirling(x: float) -> tuple[float, float, float]:
    """(y, p, s) for x > 0, such that gamma(x) is sqrt(tau) * y**(y - 1/2) * exp(s - y) / p."""
    product = 1.0
    while x < _STIRLING_FROM:
        product, x = product * x, x + 1
    series = 0.0
    for coefficient in _STIRLING:
        series = series / (x * x) + coefficient
    return x, product, series / x


def _sin_pi(x: float) -> float:
    """sin(pi * x), reduced exactly so that it stays precise beside the poles of gamma."""
    x = fmod(x, 2.0)
    nearest = round(x)
    return sin(pi * (x - nearest)) * (-1 if nearest & 1 else 1)


def _finite(result: float) -> float:
    if not isfinite(result):
        raise OverflowError(RANGE)
    return result


def gamma(x: float, /) -> float:
    x = real(x)
    if x != x or x == inf:
        return x
    if x == -inf or (x <= 0 and x.is_integer()):
        raise ValueError(DOMAIN)
    if x < -170:  # gamma(1 - x) would overflow
        return copysign(exp(lgamma(x)), _sin_pi(x))
    if x < 0:
        return _finite(pi / _sin_pi(x) / gamma(1 - x))
    if x.is_integer() and x < 172:
        return float(factorial(int(x) - 1))
    y, product, series = _stirling(x)
    half = power(y, (y - 0.5) / 2)  # the whole power overflows before the result does
    return _finite(half * exp(-y) * exp(series) * sqrt(tau) / product * half)


def lgamma(x: float, /) -> float:
    x = real(x)
    if not isfinite(x):
        return abs(x)
    if x <= 0 and x.is_integer():
        raise ValueError(DOMAIN)
    if x < 0:
        return log(pi) - log(abs(_sin_pi(x))) - lgamma(1 - x)
    if 1e-300 < x < 171:
        return log(gamma(x))
    y, product, series = _stirling(x)
    return _finite((y - 0.5) * (log(y) - 1) + (log(tau) - 1) / 2 + series - log(product))


def normal_quantile(p: float) -> float:
    """The x at which the standard normal distribution reaches p, for 0 < p < 1."""
    if p >= 0.5:
        return 0.0 if p == 0.5 else -normal_quantile(1 - p)
    # Hastings's estimate is good to three digits, and each of Halley's steps triples that.
    t = sqrt(-2 * log(p))
    x = (2.30753 + 0.27061 * t) / (1 + t * (0.99229 + 0.04481 * t)) - t
    for _ in range(3):
        miss = erf(x / sqrt(2)) / 2 - (p - 0.5) if p > 0.25 else erfc(-x / sqrt(2)) / 2 - p
        density = exp(-x * x / 2) / sqrt(tau)
        step = miss / density if density else 0.0
        x -= step / (1 + x * step / 2)
    return x
