"""The kinds of sequence that the search plays. Each chooses a tick's acts once the last has been played."""

from collections.abc import Callable, Collection, Iterable, Iterator

from ....protocol.inputs import Act
from ...session import Session
from .composer import Composer
from .corpus import Path
from .dice import Dice

Ticks = Iterator[list[Act]]

_FARTHEST = 1_000  # ticks to wait for a count in the source, such as `if world.day == 365`
_TWO_YEARS = 750  # of days, past which a calendar seldom holds anything new
_SHORT_WAIT = 12
_WAITING_SHARE = 0.3  # of all ticks' cost, past which only short waits are played
_CROWD_OF_POLICIES = 60


class Sequences:
    """Makes sequences for one lane. `by_policies` gives the acts that some agents' policies choose."""

    def __init__(
        self,
        session: Session,
        dice: Dice,
        composer: Composer,
        affected: Collection[str],
        by_policies: Callable[[list[str]], list[Act]],
    ) -> None:
        self.session = session
        self.dice = dice
        self.composer = composer
        self.waiting_share = 0.0  # the lane keeps this up to date
        self._by_policies = by_policies
        program = session.program
        self._names = list(composer.actions)
        self._changed = [name for name, action in composer.actions.items() if action.function.__name__ in affected]
        rules = program.roles["rule"]
        self._periods = [rule.options["every"] for rule in rules if rule.options.get("every", 1) > 1]
        self._changed_periods = [rule.options.get("every", 1) for rule in rules if rule.name in affected]
        self._counts = self._counts_in(rule.name for rule in (*rules, *program.roles["action"]))
        self._changed_counts = self._counts_in(affected)
        self._cast: list[str] | None = None
        self._repertoire = self._names

    def _counts_in(self, definitions: Iterable[str]) -> list[int]:
        """The constants of these definitions that could be numbers of ticks."""
        constants = (value for name in definitions for value in self.session.program.constants(name))
        return sorted({value for value in constants if type(value) is int and 2 <= value <= _FARTHEST})

    def far_wait(self) -> Ticks:
        """Nobody acts, for as long as any count in the changed code might be waiting for."""
        for _ in range(max(_TWO_YEARS, *self._changed_counts, 0) + 2):
            yield []

    def far_play(self) -> Ticks:
        """Agents follow their policies and now and then do something else, until the changed code's counts are past."""
        self._cast, self._repertoire = None, self._names
        for _ in range(max(100, *self._changed_counts, *(3 * period for period in self._changed_periods), 0) + 2):
            yield self._with_policies() if self.session.program.policies else self._random_acts(2)

    def _choose_players(self, path: Path) -> None:
        """Pick the agents and the actions that the next sequence keeps to. Few of each get further than all at once."""
        dice, names = self.dice, self._names
        size = dice.pick((1, 2, 2, 3, 3, 4, 6, 0, 0))
        roster = self.session.roster
        involved = [subject for subject in path.history if subject in roster] if dice.roll() < 0.6 else []
        cast = [*dice.some(involved, size), *dice.some(list(roster), size)]
        self._cast = list(dict.fromkeys(cast))[:size] or None
        share = dice.pick((0.15, 0.3, 0.5, 0.5, 1))
        repertoire = [name for name in names if dice.roll() < share] or dice.some(names, 1)
        if self._changed and dice.roll() < 0.75:
            repertoire += dice.some(self._changed, 2) * (1 + len(repertoire) // 5)
        self._repertoire = repertoire
        self.composer.arguments.recent.clear()
        for act in (path.parent.acts if path.parent else [])[:2] + path.acts[:2]:
            self.composer.arguments.note_accepted(act["action"], act.get("args", {}))

    def onward(self, path: Path) -> Ticks:
        """Go on from a state with new acts, and often wait at the end to see what they lead to."""
        dice = self.dice
        self._choose_players(path)
        follows_policies = bool(self.session.program.policies) and dice.roll() < 0.08
        last = path.acts
        for _ in range(dice.pick((1, 2, 3, 4, 6, 8, 12, 20)) if self._names else 0):
            roll = dice.roll()
            if follows_policies and roll < 0.8:
                yield self._with_policies()
            elif roll < 0.12:
                yield from self._wait()
            elif roll < 0.22 and last:
                yield from self._repeated(last)
            else:
                last = self._crowd() if roll < 0.47 else self._random_acts(dice.pick((1, 1, 1, 2, 2, 3, 5)))
                yield last
        if not self._names or dice.roll() < 0.6:
            yield from self._wait()

    def replayed(self, path: Path, ticks: list[list[Act]]) -> Ticks:
        """Play again the ticks that came after `path` and got somewhere, with a change or two along the way."""
        dice = self.dice
        self._choose_players(path)
        actors = list(dict.fromkeys(act["agent"] for acts in ticks for act in acts[:8]))
        if actors and dice.roll() < 0.7:
            self._cast = actors
        busy = [index for index, acts in enumerate(ticks) if acts or index == len(ticks) - 1]
        changed = {dice.pick(busy) if dice.roll() < 0.7 else dice.below(len(ticks)) for _ in range(1 + dice.below(2))}
        for index, acts in enumerate(ticks):
            if index in changed:
                yield from self._mutated(acts)
            else:
                yield acts
        roll = dice.roll()
        if roll < 0.3 and self._names:
            yield self._random_acts(2)
        if roll < 0.6:
            yield from self._wait()

    def _mutated(self, acts: list[Act]) -> Ticks:
        """One tick of a sequence, changed: with other acts before or beside it, a crowd, or other arguments."""
        dice, composer = self.dice, self.composer
        roll = dice.roll()
        if roll < 0.35 or not acts:
            for _ in range(dice.pick((1, 1, 2, 3))):
                yield self._crowd() if dice.roll() < 0.25 else self._random_acts(dice.pick((1, 1, 2)))
            if acts:
                yield self._again(acts)
        elif roll < 0.42:
            yield from self._wait()
            yield self._again(acts)
        elif roll < 0.5:
            yield acts
            yield self._again(acts)
        elif composer.begin(self._cast):
            chosen = dice.pick(acts)
            for act in acts[:_CROWD_OF_POLICIES]:
                if act is not chosen or 0.7 <= roll < 0.95:
                    composer.add_as_it_is(act)
                elif roll < 0.7 and act["action"] in composer.actions and act["agent"] in self.session.roster:
                    composer.add(composer.varied(act) if roll < 0.6 else act, push=0.9)
            if 0.7 <= roll < 0.85 and chosen["action"] in composer.actions:
                composer.add_copies(chosen, self._crowd_size())
            elif 0.85 <= roll < 0.95:
                composer.add_one_of(self._repertoire)
            yield composer.finish()

    def _random_acts(self, count: int) -> list[Act]:
        composer = self.composer
        if composer.begin(self._cast):
            for _ in range(count):
                act = composer.add_one_of(self._repertoire)
                if act and composer.actions[act["action"]].options.get("free") and self.dice.roll() < 0.4:
                    # A free action lets one agent act twice in a tick.
                    if self.dice.roll() < 0.5:
                        composer.add(act, 2)
                    else:
                        composer.add_one_of(self._repertoire, act["agent"])
        return composer.finish()

    def _crowd_size(self) -> int:
        """How many agents join an act: one for a race, about half for a quorum, or all."""
        others = len(self.session.roster) - 1
        return self.dice.pick((1, 1, others, others, others // 2, (others + 1) // 2, 1 + self.dice.below(others)))

    def _crowd(self) -> list[Act]:
        """Many agents take the same action in one tick."""
        composer = self.composer
        if composer.begin(self._cast):
            for _ in range(self.dice.pick((1, 1, 1, 2))):
                if act := composer.add_one_of(self._repertoire):
                    composer.add_copies(act, self._crowd_size())
        return composer.finish()

    def _again(self, acts: list[Act]) -> list[Act]:
        """The same acts on another state, each mended if it is refused there."""
        composer = self.composer
        if composer.begin(self._cast):
            for act in acts[:_CROWD_OF_POLICIES]:
                if act["action"] in composer.actions and act["agent"] in self.session.roster:
                    composer.add(act, 2, 0)
        return composer.finish()

    def _repeated(self, acts: list[Act]) -> Ticks:
        """The same acts in tick after tick, for as long as any is accepted."""
        is_long = self.dice.roll() < 0.1
        for _ in range(self.dice.pick((12, 25, 60)) if is_long else self.dice.pick((1, 1, 2, 3, 5))):
            acts = self._again(acts)
            if not acts:
                break
            yield acts

    def _with_policies(self) -> list[Act]:
        """Agents follow their policies, but for one that may do something else."""
        composer = self.composer
        roster = list(self.session.roster)
        players = roster if len(roster) <= _CROWD_OF_POLICIES else self.dice.some(roster, _CROWD_OF_POLICIES)
        chosen = self._by_policies(players)
        own = self._random_acts(1) if self.dice.roll() < 0.5 else []
        for act in self.dice.some(chosen, 2):
            composer.arguments.note_accepted(act["action"], act.get("args", {}))
        return own + [act for act in chosen if not own or act["agent"] != own[0]["agent"]]

    def _wait(self) -> Ticks:
        """Nobody acts: for a moment, until a rule is next due, or for as long as a constant in the source suggests."""
        dice = self.dice
        roll = dice.roll()
        periods = [period for period in self._changed_periods if period > 1] if dice.roll() < 0.7 else self._periods
        counts = self._changed_counts if dice.roll() < 0.5 else self._counts
        if roll < 0.35 and periods:
            period = dice.pick(periods)
            length = period - self.session.tick % period - dice.pick((0, 0, 0, 1, 1, 2))
        elif roll < 0.7 and counts:
            length = min(dice.pick(counts), dice.pick(counts)) + dice.pick((0, 0, 1, -1, -2))
        else:
            length = dice.pick((1, 1, 2, 3, 4, 6, 10))
        if length > _SHORT_WAIT and self.waiting_share > _WAITING_SHARE:
            length = 1 + dice.below(4)
        for _ in range(length):
            yield []
