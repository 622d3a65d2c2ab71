import decimal
import hashlib
import itertools
import math
import random
import sys
import time
from collections.abc import Callable, Iterator
from decimal import Decimal
from fractions import Fraction
from typing import Any

import pytest

from worldcode_vm import floats

BINARY = ["atan2", "hypot", "log", "pow", "power"]
UNARY = sorted(set(floats.__all__) - {"atan2", "dist", "pow", "power"})
CALLS = [(name, 1) for name in UNARY] + [(name, 2) for name in BINARY]

# Where C libraries are themselves loose, in units in the last place.
TOLERANCE = {"cbrt": 4, "cosh": 2, "erf": 2, "erfc": 4, "log10": 2, "sinh": 2, "tan": 2, "tanh": 2}

EDGES = [0.0, 5e-324, sys.float_info.min, 1e-200, 0.5, 1 - 2**-53, 1.0, 1 + 2**-52, 2.0, 2.5, 3.0, 6.0, 27.2, 709.78]
EDGES += [709.79, 710.4, 710.5, 745.1, 745.2, 1075.0, 2.0**53 - 1, 1e200, sys.float_info.max, math.inf]
SPECIAL: list[Any] = [*EDGES, *(-x for x in EDGES), math.nan, True, 0, 3, -3, 10**400, -(10**400)]


def builtin_power(x: float, y: float) -> float:
    x, y = float(x), float(y)
    if -math.inf < x < 0 and math.isfinite(y) and not y.is_integer():
        raise ValueError("complex")
    return float(x**y)


def outcome(function: Callable[..., float], *arguments: Any) -> float | str:
    try:
        return function(*arguments)
    except (ArithmeticError, ValueError, TypeError) as error:
        return type(error).__name__


def assert_like_math(name: str, *arguments: Any) -> None:
    ours = outcome(getattr(floats, name), *arguments)
    theirs = outcome(builtin_power if name == "power" else getattr(math, name), *arguments)
    if isinstance(ours, str) or isinstance(theirs, str) or not math.isfinite(theirs) or ours == theirs:
        assert repr(ours) == repr(theirs), arguments
    else:
        ulps = 4 if (name, len(arguments)) == ("log", 2) else TOLERANCE.get(name, 1)
        assert abs(ours - theirs) <= ulps * math.ulp(theirs), arguments


def samples(count: int, width: int) -> Iterator[tuple[float, ...]]:
    """Drawn with `random()` and exact operations alone, so that they too are the same everywhere."""
    draw = random.Random(width).random

    def scaled(low: int, high: int) -> float:
        return math.ldexp(2 * draw() - 1, low + int(draw() * (high - low)))

    kinds: list[Callable[[], float]] = [
        lambda: scaled(0, 1),
        lambda: scaled(0, 6),
        lambda: scaled(6, 11),
        lambda: scaled(-64, 64),
        lambda: scaled(-1074, 1024),
        lambda: 1 + scaled(-52, 0),
        lambda: float(int(scaled(2, 8))),
    ]
    for _ in range(count):
        yield tuple(kinds[int(draw() * len(kinds))]() for _ in range(width))


@pytest.mark.parametrize(("name", "width"), CALLS)
def test_samples_agree_with_math(name: str, width: int) -> None:
    for arguments in samples(2000, width):
        assert_like_math(name, *arguments)


@pytest.mark.parametrize(("name", "width"), CALLS)
def test_special_cases_agree_with_math(name: str, width: int) -> None:
    for arguments in itertools.product(SPECIAL, repeat=width):
        assert_like_math(name, *arguments)
    for wrong in ("1", None, [1.0]):
        with pytest.raises(TypeError, match=r"^a number is required$"):
            getattr(floats, name)(*[2.0] * (width - 1), wrong)


def test_hypot_and_dist_take_any_number_of_dimensions() -> None:
    for width in range(6):
        for point in samples(100, 2 * width):
            assert_like_math("hypot", *point)
            assert_like_math("dist", point[:width], point[width:])
    assert_like_math("dist", [1, 2], [1])
    assert_like_math("dist", [math.inf, math.inf], [math.inf, 0])
    assert floats.dist(iter([1, 2, 3]), (3, 5, 9)) == 7.0


def test_results_are_correctly_rounded() -> None:
    with decimal.localcontext(prec=50):
        for x, y in samples(600, 2):
            size = abs(x) or 1.0
            assert floats.log(size) == float(Decimal(size).ln())
            assert floats.log10(size) == float(Decimal(size).log10())
            assert floats.hypot(x, y) == float((Decimal(x) ** 2 + Decimal(y) ** 2).sqrt())
            if abs(x) < 709:
                assert floats.exp(x) == float(Decimal(x).exp())
            if 1e-18 < abs(x) < 709:
                assert floats.expm1(x) == float(Decimal(x).exp() - 1)
            if abs(y * math.log(size)) < 709:
                assert floats.power(size, y) == float((+Decimal(size)) ** Decimal(y))


def test_exact_cases_are_exact() -> None:
    for n in range(-1074, 1024):
        assert floats.power(2.0, n) == math.ldexp(1, n)
        assert floats.log2(math.ldexp(1, n)) == n
    for n in range(-307, 309):
        assert floats.power(10.0, n) == float(f"1e{n}")
        assert floats.log10(float(f"1e{n}")) == n
    for base, n in itertools.product(range(1, 30), range(-40, 41)):
        assert floats.power(-base, n) == float(Fraction(-base) ** n)
    for n in range(1, 500):
        assert floats.cbrt(-(n**3)) == -n
        assert floats.power(n * n, 1.5) == n**3
        assert floats.hypot(3 * n, 4 * n) == 5 * n
    assert floats.power(27, 1 / 3) == 3.0
    assert floats.power(2, -1075) == 0.0
    assert floats.log10(10**5000) == floats.log2(2**5000) == 5000.0
    assert floats.exp(0) == floats.cos(0) == floats.cosh(0) == floats.log(math.e) == floats.erfc(0) == 1.0
    assert floats.acos(-1) == 2 * floats.asin(1) == 4 * floats.atan(1) == math.pi


def test_angles_next_to_a_zero_keep_their_precision() -> None:
    assert floats.sin(math.pi) == 1.2246467991473532e-16
    assert floats.sin(1e22) == -0.8522008497671888
    assert floats.cos(math.ldexp(6381956970095103, 797)) == -4.687165924254628e-19  # The closest that any float comes.
    for n in range(1, 1_000_000, 997):
        for name in ("sin", "cos", "tan"):
            assert_like_math(name, n * math.pi / 2)


def test_huge_arguments_are_quick() -> None:
    huge = (1 << 50_000_000) - 1
    start = time.process_time()
    for _ in range(20):
        assert floats.log2(huge) == 50_000_000
        assert floats.power(1 - 2**-53, 1e308) == 0.0
        assert floats.power(5e-324, 64) == 0.0
        assert floats.hypot(5e-324, 1e308) == 1e308
        assert outcome(floats.sin, huge) == outcome(floats.sinh, 1e308) == "OverflowError"
    assert time.process_time() - start < 0.5


def test_results_are_pinned() -> None:
    """If this digest changes, recorded histories no longer replay."""
    digest = hashlib.sha256()
    for name, width in CALLS:
        for arguments in samples(1000, width):
            result = outcome(getattr(floats, name), *arguments)
            digest.update(f"{result if isinstance(result, str) else result.hex()}\n".encode())
    assert digest.hexdigest() == "583f404b79f35209bc7378fe4863322b25e363e64566d679e9b22401342371b0"
