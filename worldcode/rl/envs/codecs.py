"""Codecs for single values. A codec is a Gymnasium space, with the way from plain data into it and back."""

import copy
import json
import math
import string
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import create_shared_memory, read_from_shared_memory, write_to_shared_memory

from ...protocol.paths import gist
from . import shared_text

_LONGEST_SAMPLE = 64
LONGEST_TEXT = 4_096  # where no max_length is declared
T = TypeVar("T")


class OutOfSpace(Exception):
    """A value or a sample does not fit a space. `path` leads to the part that does not."""

    def __init__(self, value: Any, expected: str) -> None:
        super().__init__(f"is {gist(value) if _is_json(value) else repr(value)[:60]}, and not {expected}")
        self.path: list[str] = []


def _is_json(value: Any) -> bool:
    with suppress(TypeError, ValueError, RecursionError):
        return bool(json.dumps(value))
    return False


def convert_part(key: str | int, convert: Callable[[Any], T], value: Any) -> T:
    """Encode or decode the part of a container at `key`. If it does not fit, the error's path gains the key."""
    try:
        return convert(value)
    except OutOfSpace as error:
        error.path.insert(0, str(key))
        raise


class AnyText(spaces.Text):
    """A Text space that holds any character. Its samples are short, and ASCII."""

    def __deepcopy__(self, memo: dict[int, Any]) -> "AnyText":
        """The tables of characters never change, and copying them is slow."""
        other = copy.copy(self)
        other._np_random = copy.deepcopy(self._np_random, memo)
        return other

    def contains(self, x: Any) -> bool:
        return isinstance(x, str) and self.min_length <= len(x) <= self.max_length

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        if mask is None and probability is None:
            longest = min(self.max_length, self.min_length + _LONGEST_SAMPLE)
            mask = int(self.np_random.integers(self.min_length, longest + 1)), None
        return super().sample(mask, probability)


create_shared_memory.register(AnyText, shared_text.create)
read_from_shared_memory.register(AnyText, shared_text.read)
write_to_shared_memory.register(AnyText, shared_text.write)


class EndlessText(spaces.Space[str]):
    """A space of text of any length. It is no Text, as Gymnasium sets aside room for the longest one of those."""

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        return json.dumps(self.np_random.random())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, EndlessText)

    def __repr__(self) -> str:
        return "EndlessText()"


class Codec:
    """A space, and how a world's value is encoded as a sample of it and decoded again."""

    space: spaces.Space[Any]
    values: Sequence[Any] | None = None  # all of them, if they are few

    def encode(self, value: Any) -> Any:
        raise NotImplementedError

    def decode(self, sample: Any) -> Any:
        raise NotImplementedError

    def blank(self) -> Any:
        """What stands in the space where there is no value."""
        raise NotImplementedError


class Choice(Codec):
    """One of a few values, encoded as its position among them, counted from `start`."""

    values: Sequence[Any]

    def __init__(self, values: Sequence[Any], start: int = 0) -> None:
        self.values, self._start = values, start
        self.space = spaces.Discrete(len(values), start=start)
        self._numbers = {(type(value), value): number for number, value in enumerate(values, start)}

    def encode(self, value: Any) -> np.int64:
        if isinstance(value, list | dict) or (type(value), value) not in self._numbers:
            raise OutOfSpace(value, f"one of {gist(list(self.values))}")
        return np.int64(self._numbers[type(value), value])  # of the space's own dtype, as PettingZoo checks

    def decode(self, sample: Any) -> Any:
        return self.values[index_of(sample, self._start, len(self.values))]

    def blank(self) -> np.int64:
        return np.int64(self._start)


def index_of(sample: Any, start: int, count: int) -> int:
    """A sample of a Discrete space of `count` numbers from `start`, as an index from 0."""
    number = sample.tolist() if isinstance(sample, np.ndarray | np.generic) else sample
    if not isinstance(number, int) or not start <= number < start + count:
        raise OutOfSpace(number, f"a whole number from {start} to {start + count - 1}")
    return number - start


class Number(Codec):
    """A number between two bounds, encoded as an array of one."""

    def __init__(self, is_whole: bool, low: float, high: float) -> None:
        self._is_whole, self._low, self._high = is_whole, low, high
        # Gymnasium cannot sample a batch of integer Boxes that lack a bound.
        self._type: Any = np.int64 if is_whole and math.isfinite(high - low) else np.float64
        self.space = spaces.Box(low, high, (1,), self._type)

    def encode(self, value: Any) -> Any:
        if type(value) in ((int,) if self._is_whole else (int, float)) and self._low <= value <= self._high:
            with suppress(OverflowError):
                return np.array([value], self._type)
        kind = "whole number" if self._is_whole else "number"
        raise OutOfSpace(value, f"a 64-bit {kind} from {self._low} to {self._high}")

    def decode(self, sample: Any) -> Any:
        """Bounds are left to the world, whose refusal is an outcome."""
        with suppress(TypeError, ValueError):
            number = np.asarray(sample).item()
            if type(number) is int or (type(number) is float and math.isfinite(number)):
                return round(number) if self._is_whole else number
        raise OutOfSpace(sample, "one finite number")

    def blank(self) -> Any:
        return self.encode(min(max(0, self._low), self._high))


class Text(Codec):
    """Text whose length has bounds."""

    def __init__(self, shortest: int, longest: int) -> None:
        self._shortest, self._longest = shortest, longest
        self.space = AnyText(longest, min_length=shortest, charset=string.printable)

    def encode(self, value: Any) -> Any:
        if value not in self.space:
            raise OutOfSpace(value, f"text of {self._shortest:,} to {self._longest:,} characters")
        return value

    def decode(self, sample: Any) -> Any:
        if not isinstance(sample, str):
            raise OutOfSpace(sample, "text")
        return str(sample)

    def blank(self) -> str:
        return " " * self._shortest


class Json(Text):
    """Any short value, encoded as JSON. A sample that is not JSON is decoded as the text that it is."""

    def __init__(self) -> None:
        super().__init__(0, LONGEST_TEXT)

    def encode(self, value: Any) -> Any:
        return super().encode(json.dumps(value))

    def decode(self, sample: Any) -> Any:
        text = super().decode(sample)
        with suppress(ValueError, RecursionError):
            return json.loads(json.dumps(json.loads(text), allow_nan=False))
        return text


class WholeJson(Codec):
    """A whole view of any size, encoded as JSON."""

    def __init__(self) -> None:
        self.space = EndlessText()

    def encode(self, value: Any) -> str:
        return json.dumps(value)
