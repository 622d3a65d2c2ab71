"""The error function."""

from math import copysign, isqrt

from .fixed import BITS, PI, SCALE, exp_terms, real
from .powers import scaled_exp

_ROOT_PI = isqrt(PI << BITS)


def _erf(x: float) -> tuple[int, int]:
    """erf(x) as a ratio, for |x| <= 6. The series is that of erf(x) / x, so a tiny x loses nothing."""
    terms = exp_terms(int(x * SCALE) ** 2 >> BITS)
    total = sum((-term if n & 1 else term) // (2 * n + 1) for n, term in enumerate(terms))
    numerator, denominator = x.as_integer_ratio()
    return 2 * total * numerator, _ROOT_PI * denominator


def erf(x: float, /) -> float:
    x = real(x)
    if not abs(x) > 0.0:
        return x
    if abs(x) > 6.0:
        return copysign(1.0, x)
    numerator, denominator = _erf(x)
    return numerator / denominator


def erfc(x: float, /) -> float:
    x = real(x)
    if x != x:
        return x
    if not -6.0 < x < 28.0:
        return 2.0 if x < 0.0 else 0.0
    if x < 4.0:
        numerator, denominator = _erf(x)
        return (denominator - numerator) / denominator
    # Further out the subtraction cancels too many bits, and Laplace's continued fraction converges quickly.
    fraction = fixed = int(x * SCALE)
    for n in range(16 + int(1000.0 / (x * x)), 0, -1):
        fraction = fixed + (n << 2 * BITS - 1) // fraction
    m, k = scaled_exp(-(fixed * fixed >> BITS))
    return (m << BITS) / (_ROOT_PI * fraction << -k)
