"""Attempts that wait for a person's ruling, and the rulings given. Both are side records until their tick commits."""

from typing import Any

from worldcode_library import commits, encoding
from worldcode_library.errors import Damaged
from worldcode_library.store import Store

from ..history import records, refs
from ..protocol.errors import UsageError
from ..protocol.requests.gamemaster import Attempt
from ..protocol.rulings import flaw_in

_ASKED, _ANSWERED = "attempt", "ruling"


def _name(tick: int, attempt: Attempt) -> str:
    """Not the commit, so that an answer still stands if a patch lands before the run goes on."""
    return encoding.name("attempt", encoding.encode([tick, attempt["agent"], attempt["text"]]))[:12]


def _ruling_in(answer: Any, agent: str) -> dict[str, Any]:
    ruling: dict[str, Any] = answer["ruling"]
    if flaw_in(ruling) or (ruling.get("kind"), ruling.get("agent")) != ("ruling", agent):
        raise Damaged(f"the stored ruling on the attempt of {agent[:80]!r} is malformed")
    return ruling


def ask(store: Store, branch: str, tick: int, attempts: list[Attempt]) -> dict[str, Any]:
    """Each ruling that has been given, by agent. If any is missing, these become the attempts that wait."""
    answers = {found["agent"]: records.latest(store, branch, _ANSWERED, _name(tick, found)) for found in attempts}
    asked = [{"id": _name(tick, found), "tick": tick, **found} for found in attempts]
    if not all(answers.values()) and records.latest(store, branch, _ASKED) != asked:
        store.append(branch, _ASKED, "", asked)
    return {agent: _ruling_in(answer, agent) for agent, answer in answers.items() if answer}


def on_branch(store: Store, branch: str) -> list[dict[str, Any]]:
    tick = commits.link(store, refs.head(store, branch)).tick + 1
    asked = [found for found in records.latest(store, branch, _ASKED) or () if found["tick"] == tick]
    return [found | {"branch": branch} for found in asked if not records.latest(store, branch, _ANSWERED, found["id"])]


def find(store: Store, branch: str, name: str) -> dict[str, Any]:
    """By the start of its id, or by its agent."""
    waiting = on_branch(store, branch)
    found = [a for a in waiting if a["agent"] == name] or [a for a in waiting if name and a["id"].startswith(name)]
    if len(found) != 1:
        hint = f"see worldcode rulings; {len(waiting) or 'no'} attempts wait on the branch {branch}"
        raise UsageError(f"{len(found) or 'no'} waiting attempts go by {name!r}", hint)
    return found[0]


def answer(store: Store, branch: str, attempt: str, ruling: dict[str, Any], by: str, time: str) -> None:
    store.append(branch, _ANSWERED, attempt, {"ruling": ruling, "by": by, "time": time})
