"""What the API answers with."""

from typing import Any


def plain(value: Any) -> Any:
    """JSON data, with named tuples as objects."""
    if hasattr(value, "to_json"):
        return value.to_json()
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value


class Result(dict[str, Any]):
    """What a command gives with --json. Its keys can also be read as attributes: `result.ok` is `result["ok"]`."""

    def __getattr__(self, key: str) -> Any:
        if key not in self:
            raise AttributeError(f"this result has no {key!r}; it has {', '.join(self)}")
        return self[key]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]


def result(value: Any) -> Result:
    return Result(plain(value))
