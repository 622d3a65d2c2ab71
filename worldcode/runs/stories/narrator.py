"""Reads a history tick by tick for one agent's story.

What the agent saw, heard and was told comes from the observation that its mind is given, so no secret can get in.
"""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from worldcode_library import commits
from worldcode_library.commits import Commit
from worldcode_library.store import Store

from ...history import reader, refs, tables
from ...minds.memory import traces
from ...minds.memory.memories import Memory
from ...minds.memory.players import Players, scripted_memories
from ...minds.memory.storage import MindState, MindStore
from ...protocol.errors import UsageError, WorldError
from ...protocol.stories import Story, StoryEntry, StoryLine, StoryRequest
from ..agent_views import AgentViews
from . import lines
from .lines import Outlook

_BATCH = 100  # ticks whose commits are listed at once, so that a page costs the same in any length of history


class _Tick(NamedTuple):
    """A tick's own commit, and the last one before the next tick, which differs after a patch or an intervention."""

    own: Commit
    last: Commit


def _ticks(store: Store, head: str, since: int, until: int) -> Iterator[_Tick]:
    head_tick = commits.link(store, head).tick
    for first in range(since, until + 1, _BATCH):
        after = min(first + _BATCH, until + 1)
        end = head if after > head_tick else commits.link(store, refs.at_tick(store, head, after)).parent
        assert end is not None
        for _, grouped in groupby(reader.walk(store, end, first), lambda commit: commit.tick):
            in_tick = list(grouped)
            yield _Tick(in_tick[0], in_tick[-1])


class Narrator:
    """Tells one agent's story, up to the commit `head` of a branch."""

    def __init__(self, store: Store, views: AgentViews, branch: str, head: str, agent: str) -> None:
        self._store = store
        self._views = views
        self._branch = branch
        self._head = head
        self._agent = agent
        self._players = Players(store, branch, head, agent)
        self._is_game_master = views.is_game_master(branch, head, agent)

    @cached_property
    def _memories(self) -> dict[int, list[Memory]]:
        """All that it ever remembered, by tick."""
        by_tick = defaultdict(list)
        minds = MindStore(self._store).open(commits.read(self._store, self._head).minds)
        for memory in minds.memories(self._agent).ever:
            by_tick[memory.tick].append(memory)
        return by_tick

    def _outlook(self, commit: Commit) -> Outlook | None:
        """None while the agent is not in the world."""
        seen = None if self._is_game_master else self._views.observed(self._branch, commit.id, self._agent)
        return None if seen is None else Outlook(seen, scripted_memories(self._store, commit, self._agent))

    def _thoughts(self, state: MindState, commit: Commit) -> tuple[list[StoryLine], int]:
        """What it thought in its latest turn, and how many prompts it was given."""
        if "calls" not in state.trace:
            return lines.thoughts(state, None), 0
        calls = traces.calls_of(self._store, self._branch, commit.id, self._agent, state.trace)
        thinking = traces.thinking_in(call for call in calls if call["request"] is not None)
        return lines.thoughts(state, thinking), sum(call["purpose"] != "embed" for call in calls)

    def _entry(self, tick: _Tick, before: Outlook | None, after: Outlook | None, is_blind: bool) -> StoryEntry | None:
        """None if the agent had no part in the tick. It `is_blind` if its view failed."""
        if not (before or after or is_blind or self._is_game_master):
            return None
        number = tick.own.tick
        inputs = reader.inputs(self._store, tick.own)
        acts = [one for one in inputs if one["kind"] == "act" and one["agent"] == self._agent]
        state = MindStore(self._store).open(tick.own.minds).state(self._agent)
        told, prompts = self._thoughts(state, tick.last) if state.trace.get("tick") == number else ([], 0)
        told += lines.feedback(one for one in inputs if one["kind"] == "feedback" and one["agent"] == self._agent)
        afterthoughts = lines.afterthoughts(self._memories.get(number, ()))
        is_idle = False
        if is_blind:
            told += lines.unanswered(acts, StoryLine(kind="saw", text="nothing, as its view failed"))
        elif before and after:
            events = [*lines.deeds(after.seen), *lines.hearings(after.seen), *lines.news(before.seen, after.seen)]
            is_idle = not (told or events or afterthoughts or prompts) and lines.only_numbers_changed(before, after)
            told = [*lines.notes(before, after), *told, *events, *lines.sights(before.seen, after.seen)]
        elif after:
            told += lines.arrival(after.seen, is_start=not number) + lines.hearings(after.seen)
        elif before:
            told += lines.unanswered(acts, StoryLine(kind="left", text="the world"))
        else:
            told += lines.rulings(tables.rulings_of(self._store, tick.own))
            is_idle = not (told or afterthoughts or prompts)
        return StoryEntry(
            tick=number,
            last=number,
            commit=tick.last.id,
            idle=is_idle,
            player=None if self._is_game_master else self._players.in_tick(number, state.trace, acts),
            prompts=prompts,
            lines=told + afterthoughts,
        )

    def tell(self, request: StoryRequest, until: int) -> tuple[list[StoryEntry], int | None]:
        """The entries, and the tick to go on from if a limit was reached."""
        began, words = time.monotonic(), request.find.casefold()
        ticks = _ticks(self._store, self._head, max(request.since - 1, 0), until)
        before = idle_from = None
        if request.since:
            with suppress(WorldError):
                before = self._outlook(next(ticks).last)
        entries: list[StoryEntry] = []
        for tick in ticks:
            try:
                after, is_blind = self._outlook(tick.last), False
            except WorldError:  # such a tick is often the one that a reader has come for
                after, is_blind = before, True
            entry = self._entry(tick, before, after, is_blind)
            latest = entries[-1] if entries else None
            if entry and latest and not words and _go_together(latest, entry):
                latest.update({"last": entry["last"], "commit": entry["commit"]})
                if idle_from and after:
                    latest["lines"] = lines.notes(idle_from, after) + lines.sights(idle_from.seen, after.seen)
            elif entry and (not words or any(words in _as_read(line) for line in entry["lines"])):
                if len(entries) == request.limit:
                    return entries, tick.own.tick
                entries.append(entry)
                idle_from = before
            before = after
            if request.seconds is not None and time.monotonic() - began > request.seconds and tick.own.tick < until:
                return entries, tick.own.tick + 1
        return entries, None


def _as_read(line: StoryLine) -> str:
    return f"{line['kind']}: {line['text']}".casefold()


def _go_together(earlier: StoryEntry, later: StoryEntry) -> bool:
    return earlier["idle"] and later["idle"] and earlier["player"] == later["player"]


def story(store: Store, views: AgentViews, branch: str, head: str, request: StoryRequest) -> Story:
    """The story of an agent or of the game master, in the history of `branch` up to the commit `head`."""
    agent, since, last = request.agent, request.since, commits.link(store, head).tick
    until = last if request.until is None else request.until
    if not all(type(tick) is int and tick >= 0 for tick in (since, until)):
        raise UsageError("since and until must be ticks: whole numbers, 0 or more")
    if request.limit is not None and (type(request.limit) is not int or request.limit < 1):
        raise UsageError("limit must be a whole number, 1 or more")
    if since > last:
        raise UsageError(f"there is no tick {since}", f"this history has ticks 0 to {last}")
    if since > until:
        raise UsageError(f"the story cannot start at tick {since} and end at tick {until}")
    until = min(until, last)
    absence = None if views.is_game_master(branch, head, agent) else views.absence(branch, head, agent)
    if absence and not absence.is_known:
        raise absence.error
    entries, next_tick = Narrator(store, views, branch, head, agent).tell(request, until)
    return Story(
        agent=agent, branch=branch, since=since, until=until, find=request.find, entries=entries, next=next_tick
    )
