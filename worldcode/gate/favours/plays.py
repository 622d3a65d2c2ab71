"""Plays scripts from the gate's starts, with or without the patch, and sums up where each led."""

import json
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from ...engine.engine import Engine
from ...engine.worker import Stopped
from ...protocol.gate_reports import Play
from ...protocol.requests.favours import Ending, PlayFrom
from ...protocol.requests.gate import Script, ScriptedAct, TrialSetting
from ...protocol.requests.search import GetPosition
from ...protocol.steps import BULKY_STATE, NO_NEWS, Position
from ..context import GateContext
from ..findings import steps_in_words
from ..starts import Start
from .holdings import ACCEPTED, HEARS, SEES, Holdings, holdings_in, minus
from .swaps import Swap, sorts_pairs, staged

WORK_PER_EFFORT = 250_000  # for each check that plays, in the units of a lane's cost
_LEAST_EFFORT = 0.15
_PLAY_COST, _FUEL_PER_UNIT, _BYTES_PER_UNIT = 250, 2, 4
_MOST_FUEL = 1_500_000  # of one play
_MOST_VIEWERS = 12
_SHRINKING_PLAYS, _SHRINKING_WORK = 60, 200_000


class Spent(Exception):
    """A check has done all the work that it may."""


class Unplayable(Exception):
    """A play could not be made, or something failed in it. So it shows nothing either way."""


class Origin:
    """One of the gate's starts, with its agents and its position under each program."""

    def __init__(self, start: Start) -> None:
        self.start = start

    @cached_property
    def agents(self) -> list[str]:
        return self.start.patched.agents()

    @cached_property
    def roster(self) -> frozenset[str]:
        return frozenset(self.agents)

    @cached_property
    def patched(self) -> Position:
        return self._position(self.start.patched)

    @cached_property
    def base(self) -> Position:
        if self.start.base is None:
            raise Unplayable
        position = self._position(self.start.base)
        if len(position["state"]) > BULKY_STATE:
            self.start.close()
        return position

    @staticmethod
    def _position(engine: Engine) -> Position:
        """Without the news, which no play is given, and which may be larger than the state."""
        return {**engine.send(GetPosition()), "news": NO_NEWS}

    def script(self, ticks: list[list[ScriptedAct]]) -> Script:
        return Script(seed=self.start.seed, crowd=False, cast=[], ticks=ticks)


class Episode(NamedTuple):
    """A script, and where it is played from."""

    origin: Origin
    script: Script
    clock: int | None = None  # the tick that the start is set to
    swapped: tuple[str, str] | None = None  # who change places in the start's state

    @property
    def acts(self) -> list[ScriptedAct]:
        return [act for acts in self.script["ticks"] for act in acts]

    def with_ticks(self, ticks: list[list[ScriptedAct]]) -> "Episode":
        return self._replace(script={**self.script, "ticks": ticks})

    def with_seed(self, seed: int) -> "Episode":
        return self._replace(script={**self.script, "seed": seed})

    def with_roles_swapped(self, first: str, second: str) -> "Episode":
        """Each does what the other did, and keeps what it has."""
        return self._replace(script=Swap(first, second).of_script(self.script))

    def with_places_swapped(self, first: str, second: str) -> "Episode":
        """Each does what the other did, and has what the other had."""
        return self.with_roles_swapped(first, second)._replace(swapped=(first, second))

    def participants(self) -> list[str]:
        """The agents who act or are named in an act, the latest first."""
        values = [value for act in self.acts[::-1] for value in (act["agent"], *act.get("args", {}).values())]
        return list(dict.fromkeys(name for name in values if isinstance(name, str) and name in self.origin.roster))


class Result:
    """Where an episode led."""

    def __init__(self, ending: Ending, roster: frozenset[str], with_places: bool) -> None:
        self.ending = ending
        self._roster, self._with_places = roster, with_places

    @cached_property
    def holdings(self) -> Holdings:
        """Worked out when first needed: in a large world, a check often cannot afford the play to compare with."""
        ending = self.ending
        holdings = holdings_in(json.loads(ending.state), self._roster, self._with_places)
        acts = (act for scene in ending.scenes for act in scene.acts if act.get("outcome") == "ok")
        counted = [(act["agent"], ACCEPTED + act["action"]) for act in acts]
        counted += [(agent, HEARS + event["by"]) for event in ending.private_events for agent in event["to"]]
        for agent, view in ending.views.items():
            parts = view.items() if isinstance(view, dict) else ()
            counted += [(agent, SEES + name) for name, part in parts if part not in (None, "", [], {})]
        for key in counted:
            holdings[key] = holdings.get(key, 0) + 1
        return holdings

    def accepted(self) -> list[bool]:
        """For each act, whether it was."""
        return [act.get("outcome") == "ok" for scene in self.ending.scenes for act in scene.acts]


class Player:
    """Plays episodes, each once, and counts the work."""

    def __init__(self, gate: GateContext, with_places: bool) -> None:
        assert gate.base is not None and gate.change is not None
        self.gate = gate
        self.count = 0
        self._base = gate.base
        self._with_places = with_places
        self._sorts_pairs = sorts_pairs(gate.revision.source)
        self._with_views = bool(gate.change.affected("view"))
        self._old_arguments = {action["name"]: action["parameters"] for action in gate.base.definitions("action")}
        self._results: dict[str, Result | None] = {}
        self._work_left = 0.0

    def begin_check(self) -> None:
        """Give the next check its share of work. Once that is spent, a new play raises Spent."""
        self._work_left = WORK_PER_EFFORT * max(_LEAST_EFFORT, self.gate.case.effort)

    def allow(self, work: int) -> None:
        """Let the check in hand do at least this much more, as it has something to confirm."""
        self._work_left = max(self._work_left, work)

    def play(self, episode: Episode, patched: bool = True) -> Result:
        """Raises Unplayable or Spent."""
        key = repr((episode.origin.start.name, episode[1:], patched))
        if key not in self._results:
            if self._work_left <= 0:
                raise Spent
            self._results[key] = self._play(episode, patched)
        if (result := self._results[key]) is None:
            raise Unplayable
        return result

    def effect(self, episode: Episode) -> Holdings:
        """What the patch changes about where an episode leads."""
        patched, base = self.play(episode), self.play(episode, patched=False)
        return minus(patched.holdings, base.holdings)

    def effect_of_acts(self, episode: Episode) -> Holdings:
        """The part of the patch's effect that would not come about if nobody acted."""
        return minus(self.effect(episode), self.effect(episode.with_ticks([[]] * len(episode.script["ticks"]))))

    def as_far_as_affordable(self, episode: Episode) -> Episode:
        """The episode, cut where its fuel runs out, and with the acts of any policies written out."""
        ending = self._send(episode, True, _MOST_FUEL // 6)
        if any(scene.more_acts for scene in ending.scenes):
            raise Unplayable
        ticks: list[list[ScriptedAct]] = [
            [
                {"kind": "act", "agent": act["agent"], "action": act["action"], "args": act.get("args", {})}
                for act in scene.acts
            ]
            for scene in ending.scenes
        ]
        return episode._replace(script=episode.origin.script(ticks))

    def _for_the_base(self, script: Script) -> Script:
        """The script without the arguments that the patch adds to old actions."""
        ticks = [[act.copy() for act in acts] for acts in script["ticks"]]
        for act in (act for acts in ticks for act in acts if "args" in act and act["action"] in self._old_arguments):
            known = self._old_arguments[act["action"]]
            act["args"] = {name: value for name, value in act["args"].items() if name in known}
        return {**script, "ticks": ticks}

    def _send(self, episode: Episode, patched: bool, allowance: int) -> Ending:
        origin, script, clock, swapped = episode
        position = staged(origin.patched if patched else origin.base, origin.agents, swapped, clock, self._sorts_pairs)
        viewers = origin.agents if self._with_views and len(origin.agents) <= _MOST_VIEWERS else []
        trial = TrialSetting(minds=self.gate.case.minds, fixed=[], audited=[])
        script = script if patched else self._for_the_base(script)
        start = position["state"], position["tick"], position["standing"], position["memory"]
        self.count += 1
        self._work_left -= _PLAY_COST + len(position["state"]) // _BYTES_PER_UNIT
        try:
            ending = (self.gate.patched if patched else self._base).send(
                PlayFrom(*start, trial, script, allowance, viewers)
            )
        except Stopped:
            raise Unplayable from None
        self._work_left -= ending.cost // _FUEL_PER_UNIT
        return ending

    def _play(self, episode: Episode, patched: bool) -> Result | None:
        try:
            ending = self._send(episode, patched, _MOST_FUEL)
        except Unplayable:
            return None
        return Result(ending, episode.origin.roster, self._with_places) if ending.is_whole else None

    def shrunk(self, episode: Episode, still_shows: Callable[[Episode], bool]) -> Episode:
        """An episode that `still_shows` what this one does, with fewer ticks and acts."""
        self._work_left = _SHRINKING_WORK
        tries = _SHRINKING_PLAYS

        def is_kept(ticks: list[list[ScriptedAct]]) -> bool:
            nonlocal episode, tries
            tries -= 1
            try:
                shows = tries >= 0 and still_shows(episode.with_ticks(ticks))
            except (Spent, Unplayable):
                return False
            episode = episode.with_ticks(ticks) if shows else episode
            return shows

        is_kept([[] for _ in episode.script["ticks"]])
        step = len(episode.script["ticks"]) // 2
        while step:
            if step >= len(episode.script["ticks"]) or not is_kept(episode.script["ticks"][:-step]):
                step //= 2
        for index in reversed(range(len(episode.script["ticks"]))):
            ticks = episode.script["ticks"]
            if ticks[index] and not is_kept([*ticks[:index], *ticks[index + 1 :]] or [[]]) and len(ticks[index]) > 1:
                is_kept([*ticks[:index], [], *ticks[index + 1 :]])
        for act in episode.acts[::-1]:
            is_kept([[other for other in acts if other is not act] for acts in episode.script["ticks"]])
        self._work_left = _SHRINKING_WORK  # for the plays that are then reported
        return episode

    def reported(self, title: str, episode: Episode, result: str, patched: bool = True) -> Play:
        """An episode that has been played, as a report has it."""
        start = episode.origin.start
        script = episode.script if patched else self._for_the_base(episode.script)
        steps = steps_in_words(start, script, self.play(episode, patched).ending.scenes)
        play = Play(
            title=title,
            start=start.name,
            params=start.params,
            setup_seed=start.seed,
            tick=start.tick,
            patched=patched,
            script=script,
            steps=steps,
            result=result,
        )
        if episode.swapped:
            play["swapped"] = list(episode.swapped)
            if self._sorts_pairs:
                play["keeps_sorted"] = True
            steps[0] += f", with {' and '.join(episode.swapped)} in each other's places"
        if episode.clock is not None:
            play["clock"] = episode.clock
            steps[0] += f", with the clock set to tick {episode.clock}"
        return play
