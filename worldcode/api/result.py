"""The dict in which the API answers."""

from collections.abc import Mapping
from typing import Any, Generic, cast

from typing_extensions import TypeVar

Fields = TypeVar("Fields", bound=Mapping[str, object], default=Any)


class Result(dict[str, Any], Generic[Fields]):
    """What a command gives with --json. Its keys can also be read as attributes: `result.ok` is `result["ok"]`.

    In an annotation, `Result[Summary]` names the TypedDict that declares its keys.
    """

    def __getattr__(self, key: str) -> Any:
        if key not in self:
            raise AttributeError(f"this result has no {key!r}; it has {', '.join(self)}")
        return self[key]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]


def as_result(fields: Fields) -> Result[Fields]:
    return Result(fields)


def typed(result: Result[Fields]) -> Fields:
    """The same object, seen as its TypedDict, so that mypy checks the keys that are read from it."""
    return cast(Fields, result)
