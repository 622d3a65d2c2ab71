"""Actions given in advance: JSON Lines, one action a line."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..wire import inputs
from ..wire.errors import UsageError
from ..wire.files import read_text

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


def _rows(path: Path) -> Iterable[tuple[str, Any]]:
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            try:
                yield f"{path}:{number}", json.loads(line)
            except (ValueError, RecursionError) as error:
                raise UsageError(
                    f"{path}:{number}: this is not JSON: {getattr(error, 'msg', 'too large')}", _FORM
                ) from None


def by_tick(actions: str | os.PathLike[str] | Iterable[dict[str, Any]]) -> dict[int, list[Any]]:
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
            error = failure.errors()[0]
            raise UsageError(
                f"{place}: {'.'.join(map(str, error['loc'])) or 'the line'}: {error['msg']}", _FORM
            ) from None
        except (TypeError, ValueError):
            raise UsageError(f"{place}: args must be plain data, with finite numbers", _FORM) from None
        ticks.setdefault(line.tick, []).append(inputs.act(line.agent, line.action, args))
    return ticks
