"""Why a value is what it is."""

from typing import Any

from worldcode_library.store import Store

from ..engine.worker import Worker
from ..wire.errors import UsageError
from . import reading
from .replay import rerun


def why(store: Store, worker: Worker, name: str, path: str, since: int = 0) -> list[dict[str, Any]]:
    """Each kept write to `path`, oldest first, found by traced re-execution."""
    steps = [step for step in path.replace("[", ".").replace("]", "").removeprefix("world.").split(".") if step]
    steps = [step.strip("\"'") for step in steps]
    rows = []
    for commit, step, _ in rerun(store, worker, name, since, trace=steps):
        lines = step.program["modules"]["world"].split("\n") if step.writes else []
        for write in step.writes:
            code = lines[write["line"] - 1].strip() if write["file"] == "world.py" else ""
            rows.append({"tick": commit.tick, "commit": commit.id, "program": commit.program, **write, "code": code})
    if not rows:
        _require_path(reading.state_at(store, name), steps)
    return rows


def _require_path(state: Any, steps: list[str]) -> None:
    for depth, step in enumerate(steps):
        keys = (
            list(state)
            if isinstance(state, dict)
            else list(map(str, range(len(state))))
            if isinstance(state, list)
            else []
        )
        if step not in keys:
            hint = f"{'.'.join(steps[:depth]) or 'the state'} has: {', '.join(keys[:12]) or 'no parts'}"
            raise UsageError(f"there is no {'.'.join(steps[: depth + 1])} in the state", hint)
        state = state[step] if isinstance(state, dict) else state[int(step)]
