"""Actions given in advance: JSON Lines, one action a line."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..wire import inputs
from ..wire.errors import UsageError
from ..wire.files import read_text

_FORM = 'each line is like {"tick": 1, "agent": "r0", "action": "pay", "args": {"to": "r1", "amount": 5}}'
_NOT_SPACE = re.compile(r"\S")


class Line(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    tick: Annotated[int, Field(ge=1)]
    agent: str
    action: str
    args: dict[str, Any] | None = None
    # An exported table of actions has these too, and can be played as it is.
    status: str | None = None
    reason: str | None = None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {key!r} is given twice")
        found[key] = value
    return found


def _rows(path: Path) -> Iterator[tuple[str, Any]]:
    """Each action with its place. One may be spread over lines, or stand in a list, as `export --json` gives it."""
    text, decoder = read_text(path), json.JSONDecoder(object_pairs_hook=_without_repeats)
    if text.startswith("tick,"):
        raise UsageError(f"{path} is CSV, and actions must be JSON Lines", "export them with --format jsonl")
    line, counted, end = 1, 0, 0
    while following := _NOT_SPACE.search(text, end):
        start = following.start()
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{path}:{line}: this is not valid JSON: {error}", _FORM) from None
        if isinstance(value, list):
            yield from ((f"{path}:{line}: item {number}", row) for number, row in enumerate(value, 1))
        else:
            yield f"{path}:{line}", value


def by_tick(actions: str | os.PathLike[str] | Iterable[dict[str, Any]]) -> dict[int, list[Any]]:
    rows: Iterable[tuple[str, Any]]
    if isinstance(actions, str | os.PathLike):
        rows = _rows(Path(actions))
    else:
        rows = ((f"actions[{at}]", row) for at, row in enumerate(actions))
    ticks: dict[int, list[Any]] = {}
    for place, row in rows:
        try:
            line = Line.model_validate(row)
            args = json.loads(json.dumps(line.args, allow_nan=False))
        except ValidationError as failure:
            error = min(failure.errors(), key=lambda found: found["type"] != "extra_forbidden")
            words = {"extra_forbidden": "there is no such key", "model_type": "this must be an object"}
            key = ".".join(map(str, error["loc"])) or "the line"
            raise UsageError(f"{place}: {key}: {words.get(error['type'], error['msg'])}", _FORM) from None
        except (TypeError, ValueError, RecursionError):
            raise UsageError(f"{place}: args must be plain data, with finite numbers", _FORM) from None
        if inputs.is_too_deep(args):
            raise UsageError(f"{place}: args nest more than {inputs.DEEPEST} levels deep", _FORM)
        ticks.setdefault(line.tick, []).append(inputs.act(line.agent, line.action, args))
    return ticks
