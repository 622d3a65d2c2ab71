"""Why a value is what it is."""

import re
from functools import reduce
from typing import Any

from worldcode_library.commits import Commit
from worldcode_library.store import Store

from ..engine.engine import Step
from ..engine.worker import Worker
from ..wire.errors import UsageError
from . import reading
from .differences import parts
from .replay import rerun

_MOST_VALUES = 2_000  # in a container; each write's row has all of it, before and after
_STEP = re.compile(r"""\[\s*"([^"]*)"\s*\]|\[\s*'([^']*)'\s*\]|([^.\[\]]+)""")


def has_at_most(value: Any, most: int) -> bool:
    """Values, at any depth. It reads no more than that many."""
    waiting, count = [value], 0
    while waiting and count <= most:
        if isinstance(found := waiting.pop(), dict | list):
            count += len(found)
            waiting += (found.values() if isinstance(found, dict) else found) if count <= most else ()
    return count <= most


def why(
    store: Store, worker: Worker, name: str, path: str | list[str], since: int = 0, most: int = _MOST_VALUES
) -> list[dict[str, Any]]:
    """Each kept write to `path`, oldest first, found by traced re-execution. A list gives the path's keys exactly."""
    state = reading.state_at(store, name)
    steps = _steps(path, state) if isinstance(path, str) else path
    if not has_at_most(reduce(lambda value, step: parts(value).get(step), steps, state), most):
        message = f"{'.'.join(steps) or 'the state'} holds more than {most:,} values, which is too large to trace"
        raise UsageError(message, "ask about one of its parts; or compare two ticks, with worldcode diff")
    rows = []
    for commit, step, _ in rerun(store, worker, name, since, trace=steps):
        for write in step.writes:
            where = {"tick": commit.tick, "commit": commit.id, "program": commit.program}
            rows.append({**where, **write, **_quote(store, commit, step, write)})
    if not rows:
        _require_path(state, steps)
    return rows


def _steps(path: str, state: Any) -> list[str]:
    """`a.b`, `a[0]` and `a["b.c"]` all work, also after `world.`, or the `state.` of a divergence."""
    steps = ["".join(groups) for groups in _STEP.findall(path.strip())]
    return steps[1:] if steps[:1] in (["world"], ["state"]) and steps[0] not in state else steps


def _quote(store: Store, commit: Commit, step: Step, write: dict[str, Any]) -> dict[str, Any]:
    file, line = write["file"], write["line"]
    source = step.program["modules"].get(file.removesuffix(".py").replace("/", "."))
    if source is None:  # it came with the commit's input
        given: dict[str, Any] = next(iter(reading.section(store, commit, "inputs", [])), {})
        if given.get("kind") == "intervention":
            return {"line": max(1, line - 1), "code": given["source"].strip()}  # less the line that wraps it
        source = given.get("migration", "")
    lines = source.split("\n", line)
    return {"code": lines[line - 1].strip() if 0 < line <= len(lines) else ""}


def _require_path(state: Any, steps: list[str]) -> None:
    for depth, step in enumerate(steps):
        known = parts(state)
        if step not in known:
            hint = f"{'.'.join(steps[:depth]) or 'the state'} has: {', '.join(list(known)[:12]) or 'no parts'}"
            raise UsageError(f"there is no {'.'.join(steps[: depth + 1])} in the state", hint)
        state = known[step]
