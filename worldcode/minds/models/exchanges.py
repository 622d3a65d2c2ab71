"""Keeps each reply from the moment that it arrives, so that nothing is paid for twice."""

import threading
from typing import Any, NamedTuple

from worldcode_library import encoding
from worldcode_library.store import Store

from ...history import records
from ...history.tick_records import EXCHANGE, turn_prefix
from . import truncation


class Occasion(NamedTuple):
    commit: str  # the one that the agent's tick starts from
    tick: int
    agent: str
    purpose: str


def digest(request: Any) -> str:
    return encoding.name("request", encoding.encode(request))[:20]


def _is_reusable(exchange: dict[str, Any]) -> bool:
    """An exchange without `prompt_whole` was never checked for a cut prompt, so its count has to decide."""
    if "prompt_whole" in exchange:
        return bool(exchange["prompt_whole"])
    return not truncation.looks_cut(exchange["request"].get("messages", []), exchange["tokens"]["prompt"])


class ExchangeLog:
    """Branches share replies if they share a `pool`. A fork has its parent's, and a replicate one of its own."""

    def __init__(self, store: Store, branch: str, pool: str) -> None:
        self.store, self.branch, self.pool = store, branch, digest(pool)
        self._unsaved: list[tuple[str, dict[str, Any]]] = []
        self._saving = threading.Lock()

    def subject(self, occasion: Occasion, request: str, attempt: int) -> str:
        return f"{turn_prefix(occasion.tick, occasion.agent)}{request}/{attempt}/{self.pool}"

    def find(self, subject: str, occasion: Occasion, shared: bool) -> tuple[dict[str, Any], bool] | None:
        """An earlier exchange, and whether it is new to this branch. Only a `shared` one may be another branch's."""
        kept = records.checked(self.store.records_on_all_branches(EXCHANGE, subject))
        found = [record for record in kept if (shared or record.branch == self.branch) and _is_reusable(record.body)]
        for record in found:
            if record.branch == self.branch and record.body["commit"] == occasion.commit:
                return record.body, False
        if not found:
            return None
        body = {key: value for key, value in found[0].body.items() if key != "inherited"}
        return body | occasion._asdict() | {"reused": True}, True

    def latest(self, count: int) -> list[dict[str, Any]]:
        return [record.body for record in records.checked(self.store.newest(self.branch, EXCHANGE, count))]

    def save(self, subject: str, exchange: dict[str, Any]) -> None:
        """Replies that arrive while one is being written share the next wait for the disk."""
        self._unsaved.append((subject, exchange))
        with self._saving:
            if batch := self._unsaved[:]:
                with self.store.transaction(durable=True):
                    for about, body in batch:
                        self.store.append(self.branch, EXCHANGE, about, body)
                del self._unsaved[: len(batch)]
