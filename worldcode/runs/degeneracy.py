"""Notices when a run degenerates: it loops, its replies are mostly invalid, or nothing changes."""

import json
from collections import Counter, deque
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from worldcode_library import commits
from worldcode_library.commits import Commit
from worldcode_library.store import Store

from ..history import reader, tick_records
from ..history.records import EXCHANGE
from ..protocol.inputs import Act
from ..protocol.side_records import Flag, NewFlag

KINDS = ("still", "loop", "invalid")  # of the flags that it raises
_WINDOW = 20  # ticks
_LONGEST_CYCLE = 4
_REPEATS = 8  # of one refused attempt or one sentence by one agent, within the window
_FEWEST_INVALID = 5

Symptoms = dict[tuple[str, str | None], str]  # each in words, by its kind and the agent that shows it, if one does


class _Tick(NamedTuple):
    """What is kept of one tick. The last three fields count only agents whose minds are on the host."""

    change: str | None  # a change holds values, not differences, so a cycle of changes is a cycle of states
    commit: str
    number: int
    invalid: frozenset[str] = frozenset()  # the agents whose replies were
    succeeded: int = 0  # acts
    repeatable: tuple[tuple[str, str], ...] = ()  # the agent and the call, of each act that failed or was speech


def _is_speech(act: Act) -> bool:
    return any(isinstance(value, str) and value.count(" ") >= 2 for value in act.get("args", {}).values())


class DegeneracyWatch:
    """Keeps a window of the latest ticks, starting with those up to `head`, and looks for symptoms in it.

    `is_hosted` says whether an agent's mind is on the host. With None, none is, and only the state is watched.
    """

    def __init__(self, store: Store, branch: str, head: str, is_hosted: Callable[[str], bool] | None) -> None:
        self._store = store
        self._branch = branch
        self._is_hosted = is_hosted
        self._ticks: deque[_Tick] = deque(maxlen=_WINDOW)
        self._deciders = lru_cache(_WINDOW)(self._read_deciders)
        last = since = max(commits.link(store, head).tick - _WINDOW, 0)
        for commit in reader.walk(store, head, since):
            if commit.tick > last:
                last = commit.tick
                self.add_tick(commit)
        self._flagged = self.symptoms()

    def _digest(self, commit: Commit) -> _Tick:
        if self._is_hosted is None:
            return _Tick(commit.change, commit.id, commit.tick)
        inputs = reader.inputs(self._store, commit)
        outcomes = reader.outcomes(self._store, commit)
        all_acts = zip((act for act in inputs if act["kind"] == "act"), outcomes, strict=False)
        acts = [(act, outcome == "ok") for act, outcome in all_acts if self._is_hosted(act["agent"])]
        invalid = frozenset(
            note["agent"] for note in inputs if note["kind"] == "feedback" and note.get("status") == "invalid"
        )
        repeatable = dict.fromkeys(
            (act["agent"], f"{act['action']} {json.dumps(act.get('args', {}), ensure_ascii=False)}")
            for act, is_ok in acts
            if not is_ok or _is_speech(act)
        )
        return _Tick(commit.change, commit.id, commit.tick, invalid, sum(is_ok for _, is_ok in acts), tuple(repeatable))

    def _read_deciders(self, commit: str, tick: int) -> set[str]:
        """The agents that had to decide in a tick. Counting those whose plans ran on would make bad replies rare."""
        records = tick_records.leading_to(self._store, self._branch, commit, EXCHANGE, f"{tick}/")
        return {record.body["agent"] for record in records if record.body["purpose"] in ("plan", "rule")}

    def _symptoms_of_the_state(self) -> Symptoms:
        changes = [tick.change for tick in self._ticks]
        if len(changes) < _WINDOW:
            return {}
        if not any(changes):
            return {("still", None): f"the state has not changed for {_WINDOW} ticks"}
        for cycle in range(2, _LONGEST_CYCLE + 1):
            if changes[cycle:] == changes[:-cycle]:
                return {("loop", None): f"for {_WINDOW} ticks, the state has come back to itself every {cycle} ticks"}
        return {}

    def symptoms(self) -> Symptoms:
        """What is amiss in the window as it is now."""
        symptoms = self._symptoms_of_the_state()
        if self._is_hosted is None:
            return symptoms
        ticks = self._ticks
        invalid = sum(len(tick.invalid) for tick in ticks)
        by_tick = (
            len(tick.invalid | self._deciders(tick.commit, tick.number)) for tick in ticks
        )  # read only if needed
        if invalid >= _FEWEST_INVALID and 2 * invalid > (decisions := sum(by_tick)):
            text = f"{invalid} of the agents' last {decisions} decisions were lost to invalid replies"
            symptoms["invalid", None] = text
        elif len(ticks) == _WINDOW and not any(tick.succeeded for tick in ticks):
            text = f"no action by a model, class or person has succeeded for {_WINDOW} ticks"
            symptoms.setdefault(("still", None), text)
        for (agent, call), times in Counter(pair for tick in ticks for pair in tick.repeatable).items():
            if times >= _REPEATS:
                symptoms["loop", agent] = f"{agent} has repeated {call[:200]} {times} times in {len(ticks)} ticks"
        return symptoms

    def ticks_showing(self, kind: str, agent: str | None, text: str) -> list[int]:
        """The ticks of the window that show one of the symptoms."""
        if agent is None:
            return [tick.number for tick in self._ticks if tick.invalid or kind != "invalid"]
        return [
            tick.number
            for tick in self._ticks
            if any(actor == agent and call[:200] in text for actor, call in tick.repeatable)
        ]

    def add_tick(self, commit: Commit) -> None:
        """Move the window on by a tick, and record nothing."""
        self._ticks.append(self._digest(commit))

    def raise_flags(self, commit: Commit) -> list[Flag]:
        """Move the window on by a tick, and flag each symptom that begins with it."""
        self.add_tick(commit)
        before = self._flagged
        self._flagged = self.symptoms()
        return [
            tick_records.raise_flag(self._store, self._branch, commit, NewFlag(kind=kind, agent=agent, text=text))
            for (kind, agent), text in self._flagged.items()
            if (kind, agent) not in before
        ]
