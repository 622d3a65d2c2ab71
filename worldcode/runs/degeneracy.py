"""Notices when a run degenerates: it loops, its replies are mostly invalid, or nothing changes."""

import json
from collections import Counter, deque
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from worldcode_library import commits
from worldcode_library.commits import Commit
from worldcode_library.store import Store

from ..history import reader, tick_records

KINDS = ("still", "loop", "invalid")  # of the flags that it raises
_WINDOW = 20  # ticks
_LONGEST_CYCLE = 4
_REPEATS = 8  # of one refused attempt or one sentence by one agent, within the window
_FEWEST_INVALID = 5


class _Tick(NamedTuple):
    change: str | None  # a change holds values, not differences, so a cycle of changes is a cycle of states
    commit: str
    number: int
    invalid: frozenset[str] = frozenset()  # the rest counts only agents whose minds are on the host
    succeeded: int = 0
    repeatable: tuple[tuple[str, str], ...] = ()


def _is_speech(args: dict[str, Any]) -> bool:
    return any(isinstance(value, str) and value.count(" ") >= 2 for value in args.values())


class Watch:
    def __init__(self, store: Store, branch: str, head: str, is_hosted: Callable[[str], bool] | None) -> None:
        self.store, self.branch, self.is_hosted = store, branch, is_hosted
        self._ticks: deque[_Tick] = deque(maxlen=_WINDOW)
        self._deciders = lru_cache(_WINDOW)(self._asked_in)
        last = since = max(commits.link(store, head).tick - _WINDOW, 0)
        for commit in reader.walk(store, head, since):
            if commit.tick > last:
                last = commit.tick
                self._ticks.append(self._digest(commit))
        self._known = self.symptoms()

    def _digest(self, commit: Commit) -> _Tick:
        if self.is_hosted is None:
            return _Tick(commit.change, commit.id, commit.tick)
        given = reader.section(self.store, commit, "inputs", [])
        outcomes = zip(
            (g for g in given if g["kind"] == "act"), reader.section(self.store, commit, "outcomes", []), strict=False
        )
        acts = [(act, outcome == "ok") for act, outcome in outcomes if self.is_hosted(act["agent"])]
        invalid = frozenset(told["agent"] for told in given if told.get("status") == "invalid")
        repeatable = {
            (act["agent"], f"{act['action']} {json.dumps(act.get('args', {}), ensure_ascii=False)}"): None
            for act, is_ok in acts
            if not is_ok or _is_speech(act.get("args", {}))
        }
        return _Tick(commit.change, commit.id, commit.tick, invalid, sum(is_ok for _, is_ok in acts), tuple(repeatable))

    def _asked_in(self, commit: str, tick: int) -> set[str]:
        """Those who had to decide. Ticks in which a plan only runs on would make bad replies look rare."""
        records = tick_records.leading_to(self.store, self.branch, commit, tick_records.EXCHANGE, f"{tick}/")
        return {record.body["agent"] for record in records if record.body["purpose"] in ("plan", "rule")}

    def symptoms(self) -> dict[tuple[str, str | None], str]:
        """By kind and agent."""
        ticks, found = self._ticks, dict[tuple[str, str | None], str]()
        changes, is_full = [tick.change for tick in ticks], len(ticks) == _WINDOW
        if is_full and not any(changes):
            found["still", None] = f"the state has not changed for {_WINDOW} ticks"
        elif is_full and (cycle := next((n for n in range(2, _LONGEST_CYCLE + 1) if changes[n:] == changes[:-n]), 0)):
            found["loop", None] = f"for {_WINDOW} ticks, the state has come back to itself every {cycle} ticks"
        if self.is_hosted is None:
            return found
        invalid = sum(len(tick.invalid) for tick in ticks)
        decisions = (len(tick.invalid | self._deciders(tick.commit, tick.number)) for tick in ticks)
        if invalid >= _FEWEST_INVALID and 2 * invalid > (made := sum(decisions)):
            found["invalid", None] = f"{invalid} of the agents' last {made} decisions were lost to invalid replies"
        elif is_full and not any(tick.succeeded for tick in ticks):
            found.setdefault(
                ("still", None), f"no action by a model, class or person has succeeded for {_WINDOW} ticks"
            )
        for (agent, deed), times in Counter(pair for tick in ticks for pair in tick.repeatable).items():
            if times >= _REPEATS:
                found["loop", agent] = f"{agent} has repeated {deed[:200]} {times} times in {len(ticks)} ticks"
        return found

    def showing(self, kind: str, agent: str | None, text: str) -> list[int]:
        """The ticks of the window that show one of the symptoms."""
        if agent is None:
            return [tick.number for tick in self._ticks if tick.invalid or kind != "invalid"]
        return [t.number for t in self._ticks if any(who == agent and deed[:200] in text for who, deed in t.repeatable)]

    def take(self, commit: Commit) -> None:
        """Take in a new tick, and record nothing."""
        self._ticks.append(self._digest(commit))

    def see(self, commit: Commit) -> list[dict[str, Any]]:
        """Take in a new tick, and flag each symptom that begins with it."""
        self.take(commit)
        known, self._known = self._known, self.symptoms()
        new = [{"kind": key[0], "agent": key[1], "text": text} for key, text in self._known.items() if key not in known]
        return [tick_records.raise_flag(self.store, self.branch, commit, flag) for flag in new]
