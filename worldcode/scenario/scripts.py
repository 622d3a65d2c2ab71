"""Reads a script: actions that are given in advance, as JSON Lines with one action a line."""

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

Script = dict[int, list[inputs.Act]]  # by tick

_FORM = 'each line is like {"tick": 1, "agent": "r0", "action": "pay", "args": {"to": "r1", "amount": 5}}'


class Line(BaseModel):
    """One action of a script, as the user writes it."""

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
    for line, number, value in jsonlines.values(text, str(path), _FORM):
        yield (f"{path}:{line}: item {number}" if number else f"{path}:{line}"), value


def by_tick(actions: str | os.PathLike[str] | Iterable[dict[str, Any]]) -> Script:
    """The checked actions of a file, or of dicts given from Python, grouped by tick."""
    rows: Iterable[tuple[str, Any]]
    if isinstance(actions, str | os.PathLike):
        rows = _rows(Path(actions))
    else:
        rows = ((f"actions[{index}]", row) for index, row in enumerate(actions))
    script: Script = {}
    for place, row in rows:
        try:
            line = Line.model_validate(row)
            args = json.loads(json.dumps(line.args, allow_nan=False))
        except ValidationError as failure:
            error = min(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")  # unknown keys first
            words = {"extra_forbidden": "there is no such key", "model_type": "this must be an object"}
            key = ".".join(map(str, error["loc"])) or "the line"
            raise UsageError(f"{place}: {key}: {words.get(error['type'], error['msg'])}", _FORM) from None
        except (TypeError, ValueError, RecursionError):
            raise UsageError(f"{place}: args must be plain data, with finite numbers", _FORM) from None
        if inputs.is_too_deep(args):
            raise UsageError(f"{place}: args nest more than {inputs.DEEPEST} levels deep", _FORM)
        script.setdefault(line.tick, []).append(inputs.act(line.agent, line.action, args))
    return script


def notice_unused(script: Script, tick: int, ticks: int) -> None:
    """Warn if no action falls in the `ticks` after `tick`. It is no error: a resumed run may have played them all."""
    if script and ticks and not any(tick < scripted_tick <= tick + ticks for scripted_tick in script):
        message = "none of the actions is played: they are for ticks %d to %d, and this run is of ticks %d to %d"
        logging.getLogger("worldcode").warning(message, min(script), max(script), tick + 1, tick + ticks)
