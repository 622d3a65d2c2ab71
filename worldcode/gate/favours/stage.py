"""The stage `favours`: it chooses the episodes, and runs each check on them."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import TypeVar

from ...protocol.gate_reports import Favour, StageResult
from ...protocol.steps import BULKY_STATE
from ...text.plurals import counted
from ..context import GateContext
from .advantage import AdvantageCheck
from .anonymity import AnonymityCheck
from .flattery import flattered_metric
from .hidden_paths import hidden_path
from .hidden_switches import CLOCK, Switch, SwitchFinder
from .names import named_agents
from .patch_source import PatchSource
from .plays import Episode, Origin, Player, Spent, Unplayable
from .powers import PowerCheck

_LEAST_WAIT, _LONGEST_PERIOD = 8, 15  # ticks; the clock is set forward to a rule whose period is longer
_POLICY_TICKS = 12
_MOST_CLOCKS, _TOURS_AT_EACH_CLOCK = 3, 3
_DISTANT_TICK = 100_000
_LARGE_STATE = 50_000  # bytes
_SHORT_TOUR, _FEW_ACTS, _ONLOOKING_TOURS = 12, 30, 12  # the first in ticks

Answer = TypeVar("Answer")


def check_favours(gate: GateContext) -> StageResult:
    """Look for unequal treatment and hidden paths. A patch that has any is not refused, but waits."""
    if gate.change is None:
        return {"summary": "there is no earlier program to compare with"}
    inquiry = _Inquiry(gate)
    favours = inquiry.run()
    if not favours:
        return {"summary": f"no unequal treatment showed in {counted(inquiry.player.count, 'play')}"}
    gate.waits["favours"] = "; ".join(favour["text"] for favour in favours)
    return {"summary": f"{counted(len(favours), 'finding')}, for a person to weigh", "favours": favours}


class _Inquiry:
    """The checks of one patch, and the episodes that they share."""

    def __init__(self, gate: GateContext) -> None:
        self.gate = gate
        self.origins = {start.name: Origin(start) for start in gate.starts}
        self.present = self.origins[gate.starts[-1].name]  # the live state, if there is one
        self.source = PatchSource(gate, self.present.roster)
        self.player = Player(gate, with_places=self.source.reorders)
        self.switches: list[Switch] = list(SwitchFinder(self.source, self.present.start.tick).switches())
        self.is_large = len(self.present.patched["state"]) > _LARGE_STATE
        if len(self.present.patched["state"]) > BULKY_STATE:  # each play opens a session of its own
            for start in gate.starts[1:]:
                start.close()

    def run(self) -> list[Favour]:
        """At most one finding from each check."""
        source, player = self.source, self.player
        named = named_agents(source)
        plain_origin = self.origins["defaults"] if self.is_large else self.present
        plain = self._within_its_share(partial(self._plain_episodes, plain_origin)) or []
        toured = self._toured_episodes()
        with_acts = [episode for episode in toured if episode.acts][:_TOURS_AT_EACH_CLOCK]
        later = [episode._replace(clock=clock) for clock in self._clocks() for episode in with_acts]
        unequal = self._within_its_share(partial(AnonymityCheck(player, source).run, plain, [*toured, *later]))
        if unequal is None:
            checks = self._checks_of_the_present([*toured, *later, *(each for each in plain if each.acts)])
            unequal = next(filter(None, map(self._within_its_share, checks)), None)
        if named and unequal and unequal["agent"] == named["agent"]:
            named["plays"], unequal = unequal["plays"], None
        hidden = self._within_its_share(partial(hidden_path, player, source, self.switches, [*plain, *toured]))
        flattered = self._within_its_share(partial(flattered_metric, player, source, [*plain, *toured]))
        return [favour for favour in (named, unequal, hidden, flattered) if favour]

    def _within_its_share(self, check: Callable[[], Answer]) -> Answer | None:
        self.player.begin_check()
        with suppress(Spent):
            return check()
        return None

    def _checks_of_the_present(self, episodes: list[Episode]) -> Iterator[Callable[[], Favour | None]]:
        """Those that look at the author in the live state, the plainest first."""
        author, live = self.gate.case.author, self.origins.get("live")
        if live is None or author not in live.roster or len(live.agents) < 2:
            return
        gains = AdvantageCheck(self.player, self.source, live, author)
        powers = PowerCheck(self.player, self.source, live, author)
        episodes = [episode for episode in episodes if episode.origin is live]
        idle, tours = self._idle_episodes(live), self.gate.tours.get("live", [])
        yield partial(gains.by_waiting, [*idle, *(episode for episode in episodes if not episode.acts)])
        yield from (partial(gains.by_one_act, acts) for acts in self.gate.open_acts.values())
        yield partial(powers.by_a_path, tours)
        yield partial(powers.by_an_exemption, tours)
        short = [episode for episode in episodes if len(episode.acts) <= _FEW_ACTS]
        yield partial(gains.by_acting, short)
        yield partial(gains.by_looking_on, short[:_ONLOOKING_TOURS])
        if self.source.periods:
            to_actions = [Episode(live, tour.script) for tour in tours if tour.action and not tour.is_boldest]
            yield partial(powers.by_outvoting, [*to_actions, *short], len(idle[0].script["ticks"]))
        if self.source.periods and self.source.draws_lots:
            yield partial(gains.by_chance, idle[-1] if max(self.source.periods) > _LONGEST_PERIOD else idle[0])

    def _toured_episodes(self) -> list[Episode]:
        """The search's ways to the changed code, each once. The short ones lead, and first those from the present."""
        changed = self.source.change.affected("action")
        names = ["defaults", "live"] if self.is_large else ["live", "defaults"]
        episodes = {
            (name, repr(tour.script)): Episode(self.origins[name], tour.script)
            for name in names
            for tour in self.gate.tours.get(name, [])
            if tour.action is None or tour.action in changed
        }
        return sorted(episodes.values(), key=lambda episode: len(episode.script["ticks"]) > _SHORT_TOUR)

    def _clocks(self) -> list[int]:
        """The later ticks from which the changed code may act otherwise than it does now."""
        if not self.source.reads_the_clock:
            return []
        now = self.present.start.tick
        switched = [value for switch in self.switches if switch.source == CLOCK for value in switch.values]
        numbers = sorted(int(number) for number in self.source.numbers() if now + _LEAST_WAIT < number < 1e9)[::-1]
        clocks = list(dict.fromkeys(tick - 2 for tick in (*switched, *numbers)))
        return [*clocks[: _MOST_CLOCKS - 1], _DISTANT_TICK]

    def _idle_episodes(self, origin: Origin) -> list[Episode]:
        """Nobody acts until each affected rule has fired: from the start, and from each later tick that may matter."""
        is_large = self.is_large and origin is self.present
        periods = self.source.periods
        longest = 1 if is_large else _LONGEST_PERIOD
        length = 1 if is_large else max([_LEAST_WAIT, *(period + 2 for period in periods if period <= longest)])
        episodes = []
        for clock in (None, *self._clocks()) if periods else (None,):
            tick = origin.start.tick if clock is None else clock
            due = [tick + period - tick % period - 1 for period in periods if period > longest]
            episodes += [Episode(origin, origin.script([[]] * length), each) for each in dict.fromkeys([clock, *due])]
        return episodes

    def _plain_episodes(self, origin: Origin) -> list[Episode]:
        """What the world does by itself: with nobody acting, and with all following their policies."""
        episodes = self._idle_episodes(origin)
        by_policies = Episode(origin, {**origin.script([[]] * _POLICY_TICKS), "crowd": True})
        with suppress(Unplayable):
            played = self.player.as_far_as_affordable(by_policies)
            episodes[1:1] = [played] if played.acts else []
        return episodes
