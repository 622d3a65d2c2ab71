"""Codecs that are made of other codecs."""

from typing import Any

import numpy as np
from gymnasium import spaces

from ...protocol.paths import ABSENT
from .codecs import Codec, Misfit, place, under


class Maybe(Codec):
    """`missing` is None for an optional value, and ABSENT for a secret."""

    def __init__(self, inner: Codec, missing: Any) -> None:
        self.inner, self.missing = inner, missing
        self.space = spaces.Dict({"present": spaces.Discrete(2), "value": inner.space})

    def encode(self, value: Any) -> Any:
        return self.blank() if value is self.missing else {"present": np.int64(1), "value": self.inner.encode(value)}

    def decode(self, sample: Any) -> Any:
        if not isinstance(sample, dict) or sample.keys() != {"present", "value"}:
            raise Misfit(sample, "a dict of present and value")
        return self.inner.decode(sample["value"]) if place(sample["present"], 0, 2) else None

    def blank(self) -> Any:
        return {"present": np.int64(0), "value": self.inner.blank()}


class Fields(Codec):
    def __init__(self, fields: dict[str, Codec]) -> None:
        self.fields, self.space = fields, spaces.Dict({name: codec.space for name, codec in fields.items()})
        self._needed = {name for name, codec in fields.items() if getattr(codec, "missing", None) is not ABSENT}

    def encode(self, value: Any) -> Any:
        if not isinstance(value, dict) or not self._needed <= value.keys() <= self.fields.keys():
            raise Misfit(value, f"a dict with the keys {', '.join(self.fields)[:200]}")
        return {name: under(name, codec.encode, value.get(name, ABSENT)) for name, codec in self.fields.items()}

    def decode(self, sample: Any) -> Any:
        """What is left out is left to the world, which has a default or refuses."""
        if not isinstance(sample, dict) or not sample.keys() <= self.fields.keys():
            raise Misfit(sample, f"a dict with the keys {', '.join(self.fields)[:200]}")
        return {name: under(name, codec.decode, sample[name]) for name, codec in self.fields.items() if name in sample}

    def blank(self) -> Any:
        return {name: codec.blank() for name, codec in self.fields.items()}


class Row(Codec):
    """Of a fixed length."""

    def __init__(self, items: list[Codec]) -> None:
        self.items, self.space = items, spaces.Tuple([codec.space for codec in items])

    def _paired(self, value: Any) -> Any:
        if not isinstance(value, list | tuple) or len(value) != len(self.items):
            raise Misfit(value, f"a list of {len(self.items)} items")
        return enumerate(zip(self.items, value, strict=True))

    def encode(self, value: Any) -> Any:
        return tuple(under(at, codec.encode, item) for at, (codec, item) in self._paired(value))

    def decode(self, sample: Any) -> Any:
        return [under(at, codec.decode, item) for at, (codec, item) in self._paired(sample)]

    def blank(self) -> Any:
        return tuple(codec.blank() for codec in self.items)


class Many(Codec):
    def __init__(self, item: Codec) -> None:
        self.item, self.space = item, spaces.Sequence(item.space)

    def _each(self, convert: Any, value: Any) -> list[Any]:
        if not isinstance(value, list | tuple):
            raise Misfit(value, "a list")
        return [under(at, convert, item) for at, item in enumerate(value)]

    def encode(self, value: Any) -> Any:
        return tuple(self._each(self.item.encode, value))

    def decode(self, sample: Any) -> Any:
        return self._each(self.item.decode, sample)

    def blank(self) -> Any:
        return ()


class Table(Many):
    """A dict whose keys come and go, as pairs. In JSON its keys are text, even those that are numbers."""

    def __init__(self, key: Codec, item: Codec, has_int_keys: bool) -> None:
        super().__init__(Row([key, item]))
        self._has_int_keys = has_int_keys

    def encode(self, value: Any) -> Any:
        if not isinstance(value, dict):
            raise Misfit(value, "a dict")
        return tuple(under(key, self.item.encode, [self._typed(key), item]) for key, item in value.items())

    def _typed(self, key: str) -> Any:
        return int(key) if self._has_int_keys and key.removeprefix("-").isdecimal() else key

    def decode(self, sample: Any) -> Any:
        return {str(key): item for key, item in super().decode(sample)}
