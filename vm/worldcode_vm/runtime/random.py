"""Seeded randomness. Every method is built on uniform doubles alone, the one thing that CPython keeps stable."""

import json
from _random import Random as Twister
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from hashlib import blake2b
from itertools import accumulate
from math import floor, inf, pi, sqrt
from struct import Struct
from typing import Any

from .. import floats, meter
from ..errors import Misuse
from ..exposure import Exposed
from ..state.containers import splice
from ..weights import weigh

_WORDS = Struct("<4Q").unpack_from
_EXACT = 1 << 32  # Below this, scaling one double is uniform to better than one part in a million.


def _sequence(items: Any) -> Any:
    if type(items) is not list and not isinstance(items, Sequence):
        raise Misuse(f"this takes a list, not a {type(items).__name__}", "use list(...) or sorted(...)")
    return items


class Random(Exposed):
    """What programs know as `ctx.random`: a stream of draws that depends on its key alone."""

    __slots__ = ("_key", "_next", "_streams")

    def __init__(self, key: str) -> None:
        self._key = key
        self._next: Callable[[], float] = self._first_draws().__next__
        self._streams: dict[tuple[Any, ...], Random] = {}

    def _first_draws(self) -> Iterator[float]:
        """The stream's first five doubles, after which `_next` is a Twister's.

        Most calls draw once or twice, and seeding a Twister costs ten times a hash. So the hash gives four.
        """
        digest = blake2b(self._key.encode("utf-8", "surrogatepass")).digest()
        for word in _WORDS(digest):
            yield (word >> 11) * 2.0**-53
        self._next = Twister(int.from_bytes(digest[32:], "little")).random
        yield self._next()

    def stream(self, *keys: Any) -> "Random":
        """The stream of this name. Draws from one stream never shift those from another."""
        if not keys or any(type(key) not in (str, int) for key in weigh(keys)):
            raise Misuse("stream takes one or more strings or whole numbers")
        if keys not in self._streams:
            meter.charge(4 + len(self._key) // meter.CHARS)
            self._streams[keys] = Random(self._key + json.dumps(keys))
        return self._streams[keys]

    def random(self) -> float:
        return self._next()

    def _below(self, bound: int) -> int:
        """A whole number from 0 up to, but not including, `bound`."""
        if bound <= _EXACT:
            return floor(self._next() * bound)
        words = bound.bit_length() // 32 + 2
        meter.charge(words)
        return sum(int(self._next() * _EXACT) << (32 * word) for word in range(words)) % bound

    def randrange(self, start: int, stop: int | None = None, step: int = 1) -> int:
        if stop is None and type(start) is int and 0 < start <= _EXACT:  # the usual call, which needs no range
            return floor(self._next() * start)
        numbers = range(start) if stop is None else range(start, stop, step)
        if not numbers:
            raise ValueError("the range is empty")
        return numbers[self._below(meter.span(numbers))]

    def randint(self, a: int, b: int) -> int:
        if type(a) is int and type(b) is int and 0 <= b - a < _EXACT:
            return a + floor(self._next() * (b - a + 1))
        return self.randrange(a, b + 1)

    def choice(self, seq: Any) -> Any:
        if (type(seq) is list or type(seq) is tuple) and seq:
            draw = self._next  # calling a slot as if it were a method is slow
            return seq[floor(draw() * len(seq))]
        if not _sequence(seq):
            raise IndexError("cannot choose from nothing")
        return seq[self._below(len(seq))]

    def choices(self, population: Any, weights: Any = None, *, cum_weights: Any = None, k: int = 1) -> list[Any]:
        meter.charge(k)
        if weights is None and cum_weights is None:
            return [self.choice(population) for _ in range(k)]
        numbers = [weight + 0.0 for weight in meter.drain(cum_weights if weights is None else weights)]
        totals = numbers if weights is None else list(accumulate(numbers))
        if len(totals) != len(_sequence(population)) or not totals or min(numbers) < 0 or not 0 < totals[-1] < inf:
            raise ValueError("choices needs one weight an item, none negative and not all zero")
        return [population[bisect_right(totals, self._next() * totals[-1], 0, len(totals) - 1)] for _ in range(k)]

    def shuffle(self, x: Any) -> None:
        if type(x) is not list:
            raise Misuse(f"shuffle takes a list, not a {type(x).__name__}")
        items = meter.drain(x)
        for last in range(len(items) - 1, 0, -1):
            draw = self._next  # each time, as it changes after the first few draws
            other = floor(draw() * (last + 1))
            items[last], items[other] = items[other], items[last]
        splice(x, 0, len(x), items)

    def sample(self, population: Any, k: int) -> list[Any]:
        size = len(_sequence(population))
        if not 0 <= k <= size:
            raise ValueError("the sample is larger than the population, or negative")
        meter.charge(2 * k)
        swapped: dict[int, int] = {}
        picked = []
        for left in range(size, size - k, -1):
            index = floor(self._next() * left) if left <= _EXACT else self._below(left)
            picked.append(population[swapped.get(index, index)])
            swapped[index] = swapped.get(left - 1, left - 1)
        return picked

    def uniform(self, a: float, b: float) -> float:
        return a + (b - a) * self._next()

    def triangular(self, low: float = 0.0, high: float = 1.0, mode: float | None = None) -> float:
        peak = 0.5 if mode is None or high == low else (mode - low) / (high - low)
        draw = self._next()
        share = sqrt(draw * peak) if draw <= peak else 1 - sqrt((1 - draw) * (1 - peak))
        return low + (high - low) * share

    def gauss(self, mu: float = 0.0, sigma: float = 1.0) -> float:
        meter.charge(2 * meter.ELEMENTARY)
        return mu + sigma * (sqrt(-2 * floats.log(1 - self._next())) * floats.cos(2 * pi * self._next()))

    normalvariate = gauss

    def lognormvariate(self, mu: float, sigma: float) -> float:
        return floats.exp(self.gauss(mu, sigma))

    def expovariate(self, lambd: float = 1.0) -> float:
        meter.charge(meter.ELEMENTARY)
        return -floats.log(1 - self._next()) / lambd

    def paretovariate(self, alpha: float) -> float:
        meter.charge(meter.ELEMENTARY)
        return floats.power(1 - self._next(), -1 / alpha)

    def gammavariate(self, alpha: float, beta: float) -> float:
        """A draw from the gamma distribution, by Marsaglia and Tsang's method."""
        if not (0 < alpha < inf and 0 < beta < inf):
            raise ValueError("alpha and beta must be above zero")
        if alpha < 1:
            return self.gammavariate(alpha + 1, beta) * floats.power(1 - self._next(), 1 / alpha)
        d = alpha - 1 / 3
        while True:
            x = self.gauss()
            root = 1 + x / sqrt(9 * d)
            v = root * root * root
            if v > 0 and floats.log(1 - self._next()) < x * x / 2 + d - d * v + d * floats.log(v):
                return d * v * beta

    def betavariate(self, alpha: float, beta: float) -> float:
        x = self.gammavariate(alpha, 1.0)
        return x and x / (x + self.gammavariate(beta, 1.0))
