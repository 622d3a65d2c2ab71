"""Which minds played, and what the models cost."""

from bisect import bisect_right
from collections.abc import Callable
from functools import cache
from typing import Any

from ..minds.settings import PERSON
from ..protocol.inputs import GAME_MASTER
from ..protocol.side_records import Exchange
from ..scenario.scenario_file import Scenario


def _row(rows: dict[tuple[str, str], dict[str, Any]], kind: str, name: str, agent: str, tick: int) -> None:
    row = rows.setdefault((kind, name), {"kind": kind, "name": name, "agents": {}, "first": tick})
    row["agents"][agent], row["last"] = None, tick


class Cast:
    """A commit does not say which mind chose an act, and `--model` is not in the scenario, so exchanges tell."""

    def __init__(self, scenario: Scenario, exchanges: list[Exchange]) -> None:
        self._mind_of = cache(scenario.mind_of)
        self._has_hosted = any(mind.is_hosted for mind in scenario.minds)
        self._rows: dict[tuple[str, str], dict[str, Any]] = {}
        self._asked: dict[str, list[int]] = {}
        for exchange in exchanges:
            if "messages" in exchange["request"]:  # embeddings choose nothing
                name, agent = exchange["request"]["model"], exchange["agent"]
                kind, name = (PERSON, "") if name == PERSON else ("model", name)
                _row(self._rows, kind, name, agent, exchange["tick"])
                self._asked.setdefault(agent, []).append(exchange["tick"])

    def hosted(self) -> Callable[[str], bool] | None:
        """Whether a model, class or person plays an agent; None if there is no such agent."""
        if not self._has_hosted and self._asked.keys() <= {GAME_MASTER}:
            return None
        return lambda agent: agent in self._asked or self._mind_of(agent).is_hosted

    def acted(self, agent: str, tick: int) -> None:
        table, asked = self._mind_of(agent), self._asked.get(agent, [])
        earlier = bisect_right(asked, tick)
        if earlier and tick - asked[earlier - 1] < table.macroturn:
            return  # within the reach of a plan
        if table.mind_class:
            _row(self._rows, "class", table.mind_class, agent, tick)
        else:
            _row(self._rows, "scripted", table.policy or "", agent, tick)

    def ruled(self, by: str, tick: int) -> None:
        """A model's rulings show in its exchanges."""
        if by != "model":
            _row(self._rows, PERSON if by == PERSON else "scripted", "as game master", GAME_MASTER, tick)

    def minds(self) -> list[dict[str, Any]]:
        return [row | {"agents": sorted(row["agents"])} for row in self._rows.values()]


def models(exchanges: list[Exchange]) -> list[dict[str, Any]]:
    """A reply that was reused from another branch counts too: it is part of what this history cost."""
    by_name: dict[str, list[Exchange]] = {}
    for exchange in exchanges:
        by_name.setdefault(exchange["request"]["model"], []).append(exchange)
    by_name.pop(PERSON, None)
    rows = []
    for name, calls in by_name.items():
        priced = [call["cost"] for call in calls if call["cost"] is not None]
        rows.append(
            {
                "name": name,
                "calls": len(calls),
                "reused": sum(call["reused"] for call in calls),
                "prompt_tokens": sum(call["tokens"]["prompt"] for call in calls),
                "completion_tokens": sum(call["tokens"]["completion"] for call in calls),
                "estimated": any(call["tokens"].get("estimated") for call in calls),
                "cost": round(sum(priced), 12) if priced else None,
                "unpriced": len(calls) - len(priced),
            }
        )
    return rows
