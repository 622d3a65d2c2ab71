"""Why a value is what it is."""

from typing import Any

from worldcode_library import commits
from worldcode_library.commits import Commit
from worldcode_library.store import Store

from ..engine.engine import Step
from ..engine.programs import Loaded
from ..engine.worker import Worker
from ..protocol.errors import UsageError
from ..protocol.paths import ABSENT
from ..protocol.steps import Write
from ..text.differences import has_at_most
from . import reader
from .places import Place, no_such_place, places, spellings, value_at
from .replay import rerun

MOST_VALUES = 2_000  # in a container; each write's row has all of it, before and after


def why(
    store: Store, worker: Worker, name: str, path: str | list[str], since: int = 0, most: int = MOST_VALUES
) -> list[dict[str, Any]]:
    """Each kept write to `path`, oldest first, found by traced re-execution.

    A list gives the path's keys exactly, with a set's member by its position, as the page's tree has it.
    """
    state, parent = reader.state_at(store, name), commits.link(store, name).parent
    loaded = Loaded(worker, reader.program_at(store, name))
    loaded.close()
    spelt = spellings(path, state) if isinstance(path, str) else [path]
    candidates = [place for keys in spelt for place in places(keys, state, loaded.description, isinstance(path, str))]
    if not candidates and parent is not None:  # a position that this commit has just emptied
        candidates = places(spelt[0], reader.state_at(store, parent), loaded.description, by_name=False)
    for place in candidates:
        value = value_at(state, place)
        if not has_at_most(value, most):
            message = (
                f"{'.'.join(spelt[0]) or 'the state'} holds more than {most:,} values, which is too large to trace"
            )
            raise UsageError(message, "ask about one of its parts; or compare two ticks, with worldcode diff")
        if (rows := _writes(store, worker, name, place, since)) or value is not ABSENT:
            return rows
    raise no_such_place(spelt[0], state)


def _writes(store: Store, worker: Worker, name: str, place: Place, since: int) -> list[dict[str, Any]]:
    rows = []
    for commit, step, _ in rerun(store, worker, name, since, trace=place):
        where = {"tick": commit.tick, "commit": commit.id, "program": commit.program}
        for write in [*_carried_over(store, commit, step, place), *step.writes]:
            rows.append({**where, **write, **_quote(store, commit, step, write)})
    return rows


def _carried_over(store: Store, commit: Commit, step: Step, place: Place) -> list[Write]:
    """A patch that adds, drops or retypes a field changes the state before any line runs."""
    if commit.parent is None or "state" not in step.sections:
        return []
    carried = step.writes[0].get("old", ABSENT) if step.writes else value_at(step.read("state", None), place)
    before = value_at(reader.state_at(store, commit.parent), place)
    if before == carried:
        return []
    (patch,) = reader.section(store, commit, "inputs", [])
    write: Write = {
        "call": f"patch {patch['proposal']}",
        "actor": patch["author"],
        "file": "",
        "line": 0,
        "adjudicator": "rule" if patch["author"] else "person",
    }
    if before is not ABSENT:
        write["old"] = before
    if carried is not ABSENT:
        write["new"] = carried
    return [write]


def _quote(store: Store, commit: Commit, step: Step, write: Write) -> dict[str, Any]:
    file, line = write["file"], write["line"]
    source = step.program["modules"].get(file.removesuffix(".py").replace("/", "."))
    if source is None:  # it came with the commit's input
        given: dict[str, Any] = next(iter(reader.section(store, commit, "inputs", [])), {})
        if given.get("kind") == "intervention":
            return {"line": max(1, line - 1), "code": given["source"].strip()}  # less the line that wraps it
        source = given.get("migration", "")
    lines = source.split("\n", line)
    return {"code": lines[line - 1].strip() if 0 < line <= len(lines) else ""}
