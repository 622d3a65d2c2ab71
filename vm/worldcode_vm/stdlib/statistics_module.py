"""`statistics`. Means and variances are exact and rounded once, like CPython's. Where versions differ, this is 3.13."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from math import fsum, isfinite, isqrt, sqrt, tau
from typing import Any

from .. import floats, meter
from ..exposure import Exposed
from ..floats.fixed import real
from ..runtime.operators import grown
from ..runtime.sorts import sort
from ..runtime.standins import stand_in
from .collections_module import Counter
from .math_module import SERIES_FUEL, numbers
from .special_functions import normal_quantile


class StatisticsError(ValueError):
    """What programs know as `statistics.StatisticsError`."""

    pass


def _require_points(data: list[Any], least: int = 1) -> list[Any]:
    """`data`, unless it has fewer than `least` points."""
    if len(data) < least:
        raise StatisticsError("this needs at least " + ("one data point" if least == 1 else "two data points"))
    return data


def _scaled(data: list[Any]) -> tuple[list[int], int]:
    """Whole numbers, and the one power of two that divides them to give `data` exactly."""
    meter.charge(2 * len(data))
    try:
        ratios = [number.as_integer_ratio() for number in data]
    except (OverflowError, ValueError):
        raise StatisticsError("this needs finite numbers") from None
    scale = max(bottom for _, bottom in ratios)
    bits = scale.bit_length() + max(top.bit_length() for top, _ in ratios)
    meter.charge(len(data) * (bits // 256) ** 2)
    return [top * (scale // bottom) for top, bottom in ratios], scale


def _quotient(top: int, bottom: int, data: list[Any]) -> float:
    """`top / bottom`, as an int if the data are ints and the division is exact."""
    return top / bottom if top % bottom or float in map(type, data) else top // bottom


def mean(data: Any) -> float:
    data = _require_points(numbers(data))
    unbounded = [number for number in data if type(number) is float and not isfinite(number)]
    if unbounded:
        return sum(unbounded)
    whole, scale = _scaled(data)
    return _quotient(sum(whole), scale * len(data), data)


def _checked_weights(data: list[Any], weights: Any) -> list[Any]:
    listed = numbers(weights)
    if len(listed) != len(data):
        raise StatisticsError("there must be one weight for each data point")
    return listed


def fmean(data: Any, weights: Any = None) -> float:
    data = _require_points(numbers(data))
    if weights is None:
        return fsum(data) / len(data)
    weights = _checked_weights(data, weights)
    if not fsum(weights):
        raise StatisticsError("the weights must not sum to zero")
    return fsum([real(number) * weight for number, weight in zip(data, weights, strict=True)]) / fsum(weights)


def geometric_mean(data: Any) -> float:
    data = _require_points(numbers(data))
    if any(number < 0 for number in data):
        raise StatisticsError("this is not defined for negative numbers")
    meter.charge(meter.ELEMENTARY * len(data))
    return 0.0 if 0 in data else floats.exp(fsum(map(floats.log, data)) / len(data))


def harmonic_mean(data: Any, weights: Any = None) -> Any:
    data = _require_points(numbers(data))
    shares = [1] * len(data) if weights is None else _checked_weights(data, weights)
    if any(number < 0 for number in data + shares):
        raise StatisticsError("this is not defined for negative numbers")
    if len(data) == 1 and weights is None:
        return data[0]
    pairs = [(number, share) for number, share in zip(data, shares, strict=True) if share]
    if any(not number for number, _ in pairs):
        return 0
    reciprocals = fsum([real(share) / number for number, share in pairs])
    if reciprocals <= 0:
        raise StatisticsError("the weighted sum must be above zero")
    return fsum(shares) / reciprocals


def median(data: Any) -> Any:
    data = _require_points(sort(data))
    if len(data) % 2:
        return data[len(data) // 2]
    low, high = numbers(data[len(data) // 2 - 1 : len(data) // 2 + 1])
    return (low + high) / 2


def median_low(data: Any) -> Any:
    data = _require_points(sort(data))
    return data[(len(data) - 1) // 2]


def median_high(data: Any) -> Any:
    data = _require_points(sort(data))
    return data[len(data) // 2]


def median_grouped(data: Any, interval: float = 1.0) -> float:
    data = _require_points(sort(numbers(data)))
    middle = data[len(data) // 2]
    interval = real(interval)
    below, through = bisect_left(data, middle), bisect_right(data, middle)
    return real(middle) - interval / 2 + interval * (len(data) / 2 - below) / (through - below)


def multimode(data: Any) -> list[Any]:
    counts = Counter(meter.drain(data))
    most = max(counts.values(), default=0)
    return [item for item, count in counts.items() if count == most]


def mode(data: Any) -> Any:
    return _require_points(multimode(data))[0]


def _spread(data: Any, centre: Any, lost: int) -> tuple[int, int, list[Any]]:
    """The variance as a ratio, with `lost` degrees of freedom, and the numbers that decide its type."""
    data = _require_points(numbers(data), 1 + lost)
    size = len(data)
    if centre is None:
        whole, scale = _scaled(data)
        top, bottom = size * sum(number * number for number in whole) - sum(whole) ** 2, size * scale * scale
        return top, bottom * (size - lost), data
    _scaled([*data, *numbers([centre])])  # pays for squaring them
    squares = [(number - centre) * (number - centre) for number in data]
    whole, scale = _scaled(squares)
    return sum(whole), scale * (size - lost), squares


def _variance(data: Any, centre: Any, lost: int) -> Any:
    return grown(_quotient(*_spread(data, centre, lost)))


def _deviation(data: Any, centre: Any, lost: int) -> float:
    """The standard deviation: the exact variance's square root, rounded once."""
    top, bottom, _ = _spread(data, centre, lost)
    extra = max(0, 58 - (top.bit_length() - bottom.bit_length()) // 2)
    top <<= 2 * extra
    root = isqrt(top // bottom)
    # An odd last bit stands for the remainder, so that an inexact root is never taken for a tie.
    return (root | (root * root * bottom != top)) / (1 << extra)


def quantiles(data: Any, *, n: int = 4, method: str = "exclusive") -> list[Any]:
    cuts = meter.drain(range(1, n))
    if n < 1:
        raise StatisticsError("n must be at least 1")
    if method not in ("exclusive", "inclusive"):
        raise ValueError('the method must be "exclusive" or "inclusive"')
    data = _require_points(sort(numbers(data)))
    meter.charge(4 * n)
    if len(data) == 1:
        return [data[0] for _ in cuts]
    points = []
    for cut in cuts:
        place = cut * (len(data) - 1) + n if method == "inclusive" else cut * (len(data) + 1)
        above = min(max(place // n, 1), len(data) - 1)
        share = place - above * n
        points.append((data[above - 1] * (n - share) + data[above] * share) / n)
    return points


def _paired(x: Any, y: Any) -> tuple[list[Any], list[Any]]:
    """Both inputs as lists of numbers, checked to be equally long."""
    x, y = numbers(x), numbers(y)
    if len(x) != len(y):
        raise StatisticsError("both inputs must have the same number of data points")
    meter.charge(4 * len(x))
    return _require_points(x, 2), y


def _centred(data: list[Any]) -> list[float]:
    centre = fsum(data) / len(data)
    return [number - centre for number in data]


def _dot(x: list[Any], y: list[Any]) -> float:
    return fsum([real(a) * b for a, b in zip(x, y, strict=True)])


def _ranks(data: list[Any]) -> list[float]:
    """The rank of each number. Ties share the mean of their ranks."""
    ordered = sort(data)
    return [(bisect_left(ordered, number) + bisect_right(ordered, number)) / 2 for number in data]


def covariance(x: Any, y: Any, /) -> float:
    x, y = map(_centred, _paired(x, y))
    return _dot(x, y) / (len(x) - 1)


def correlation(x: Any, y: Any, /, *, method: str = "linear") -> float:
    if method not in ("linear", "ranked"):
        raise ValueError('the method must be "linear" or "ranked"')
    x, y = (_centred(_ranks(data) if method == "ranked" else data) for data in _paired(x, y))
    xx, yy = _dot(x, x), _dot(y, y)
    if not xx or not yy:
        raise StatisticsError("at least one of the inputs is constant")
    return _dot(x, y) / (sqrt(xx * yy) if 1e-300 < xx * yy < 1e300 else sqrt(xx) * sqrt(yy))


class LinearRegression(Exposed):
    """The result of `linear_regression`, which unpacks like a pair.

    It is no subclass of tuple, since `*` would repeat one free of charge.
    """

    __slots__ = ("intercept", "slope")

    def __init__(self, slope: float, intercept: float) -> None:
        self.slope, self.intercept = slope, intercept

    def __iter__(self) -> Iterator[float]:
        return iter((self.slope, self.intercept))

    def __len__(self) -> int:
        return 2

    def __getitem__(self, index: int) -> float:
        return tuple(self)[index]

    def __eq__(self, other: object) -> bool:
        return tuple(self) == (tuple(other) if isinstance(other, LinearRegression) else other)

    def __repr__(self) -> str:
        return f"LinearRegression(slope={self.slope!r}, intercept={self.intercept!r})"


def linear_regression(x: Any, y: Any, /, *, proportional: bool = False) -> LinearRegression:
    x, y = _paired(x, y)
    dx, dy = (x, y) if proportional else (_centred(x), _centred(y))
    xx = _dot(dx, dx)
    if not xx:
        raise StatisticsError("x is constant")
    slope = _dot(dx, dy) / xx
    return LinearRegression(slope, 0.0 if proportional else fsum(y) / len(y) - slope * (fsum(x) / len(x)))


class NormalDist(Exposed):
    """A normal distribution. It has no `samples`, as randomness comes from `ctx.random`, and no arithmetic."""

    __slots__ = ("mean", "median", "mode", "stdev", "variance")

    def __init__(self, mu: float = 0.0, sigma: float = 1.0) -> None:
        self.mean = self.median = self.mode = real(mu)
        self.stdev = real(sigma)
        self.variance = self.stdev * self.stdev
        if self.stdev < 0:
            raise StatisticsError("sigma must not be negative")

    def zscore(self, x: float) -> float:
        if not self.stdev:
            raise StatisticsError("this is not defined when sigma is zero")
        return (real(x) - self.mean) / self.stdev

    def pdf(self, x: float) -> float:
        meter.charge(meter.ELEMENTARY)
        z = self.zscore(x)
        return floats.exp(-z * z / 2) / (sqrt(tau) * self.stdev)

    def cdf(self, x: float) -> float:
        meter.charge(SERIES_FUEL)
        return (1 + floats.erf(self.zscore(x) / sqrt(2))) / 2

    def inv_cdf(self, p: float) -> float:
        if not 0 < real(p) < 1:
            raise StatisticsError("p must be between 0 and 1")
        meter.charge(4 * SERIES_FUEL)
        return self.mean + normal_quantile(p) * self.stdev

    def quantiles(self, n: int = 4) -> list[float]:
        return [self.inv_cdf(cut / n) for cut in range(1, n)]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, NormalDist) and self.mean == other.mean and self.stdev == other.stdev

    def __repr__(self) -> str:
        return f"NormalDist(mu={self.mean!r}, sigma={self.stdev!r})"


def _from_samples(data: Any) -> NormalDist:
    data = meter.drain(data)
    return NormalDist(mean(data), _deviation(data, None, 1))


_NORMAL: Any = stand_in(NormalDist, NormalDist, from_samples=_from_samples)
_NORMAL.from_samples = _from_samples  # no built-in type has this name, so it is read natively

MEMBERS: dict[str, object] = {
    "NormalDist": _NORMAL,
    "StatisticsError": StatisticsError,
    "correlation": correlation,
    "covariance": covariance,
    "fmean": fmean,
    "geometric_mean": geometric_mean,
    "harmonic_mean": harmonic_mean,
    "linear_regression": linear_regression,
    "mean": mean,
    "median": median,
    "median_grouped": median_grouped,
    "median_high": median_high,
    "median_low": median_low,
    "mode": mode,
    "multimode": multimode,
    "pstdev": lambda data, mu=None: _deviation(data, mu, 0),
    "pvariance": lambda data, mu=None: _variance(data, mu, 0),
    "quantiles": quantiles,
    "stdev": lambda data, xbar=None: _deviation(data, xbar, 1),
    "variance": lambda data, xbar=None: _variance(data, xbar, 1),
}
