"""Actions given in advance: JSON Lines, one action a line."""

import json
import logging
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..protocol import inputs
from ..protocol.errors import UsageError
from ..text import jsonlines
from ..text.files import read_text

_FORM = 'each line is like {"tick": 1, "agent": "r0", "action": "pay", "args": {"to": "r1", "amount": 5}}'


class Line(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    tick: Annotated[int, Field(ge=1)]
    agent: str
    action: str
    args: dict[str, Any] | None = None
    # An exported table of actions has these too, and can be played as it is.
    status: str | None = None
    reason: str | None = None


def _rows(path: Path) -> Iterator[tuple[str, Any]]:
    """Each action with its place. They may stand in lists, as `export --json` gives them."""
    text = read_text(path)
    if text.startswith("tick,"):
        raise UsageError(f"{path} is CSV, and actions must be JSON Lines", "export them with --format jsonl")
    for line, item, value in jsonlines.values(text, str(path), _FORM):
        yield f"{path}:{line}" + f": item {item}" * bool(item), value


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


def notice_unused(script: dict[int, list[Any]], tick: int, ticks: int) -> None:
    """It is no error, as a run that is resumed may have played every line already."""
    if script and ticks and not any(tick < at <= tick + ticks for at in script):
        message = "none of the actions is played: they are for ticks %d to %d, and this run is of ticks %d to %d"
        logging.getLogger("worldcode").warning(message, min(script), max(script), tick + 1, tick + ticks)
