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
_FAR_TURN = 400  # ticks ahead
_SHORT_WAIT = 5
_WAITING_SHARE = 0.18  # of all ticks' cost, past which only short waits are played
_CROWD_OF_POLICIES = 60


class Sequences:
    """Makes sequences for one lane. `by_policies` gives the acts that some agents' policies choose."""

    def __init__(
        self,
        session: Session,
        dice: Dice,
        composer: Composer,
        focus: list[tuple[int, int]],
        affected: Collection[str],
        by_policies: Callable[[list[str]], list[Act]],
    ) -> None:
        self.session = session
        self.dice = dice
        self.composer = composer
        self.waiting_share = 0.0  # the lane keeps this up to date
        self._by_policies = by_policies
        self._focus = focus
        program = session.program
        self._names = list(composer.actions)
        self._changed = [name for name, action in composer.actions.items() if action.function.__name__ in affected]
        rules = program.roles["rule"]
        self._periods: list[int] = [rule.options["every"] for rule in rules if rule.options.get("every", 1) > 1]
        self._changed_periods: list[int] = [rule.options.get("every", 1) for rule in rules if rule.name in affected]
        self._counts = self._counts_in(rule.name for rule in (*rules, *program.roles["action"]))
        self._changed_counts = self._counts_in(affected)
        changed_rules = [rule.name for rule in rules if rule.name in affected]
        self.draws_lots = "random" in program.outline.reach(changed_rules).reads  # a changed rule does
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
        if dice.roll() < 0.6:
            repertoire += dice.some(self.composer.enablers.for_lines(self._focus), 2)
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
        if dice.roll() < 0.15:
            yield from self._wait()
        for _ in range(dice.pick((1, 2, 2, 3, 4, 6, 8, 14)) if self._names else 0):
            roll = dice.roll()
            if follows_policies and roll < 0.8:
                yield self._with_policies()
            elif roll < 0.08:
                yield from self._wait()
            elif roll < 0.18 and last:
                yield from self._repeated(last)
            else:
                last = self._crowd() if roll < 0.5 else self._random_acts(dice.pick((1, 1, 2, 2, 3, 4, 6)))
                yield last
        if not self._names or dice.roll() < 0.35:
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
        is_doubled = len(busy) > 1 and dice.roll() < 0.4
        for index, acts in enumerate(ticks):
            if is_doubled and acts:
                yield self._doubled(acts)
            elif index in changed and not is_doubled:
                yield from self._mutated(acts)
            else:
                yield acts
        roll = dice.roll()
        if roll < 0.3 and self._names:
            yield self._random_acts(2)
        if roll < 0.6:
            yield from self._wait()

    def toward(self, path: Path, movers: list[str]) -> Ticks:
        """Go on from a state near a boundary, mostly with its participants and with the actions that can move it."""
        dice = self.dice
        self._choose_players(path)
        if dice.roll() < 0.8:
            self._cast = dice.some(path.participants[:6], dice.pick((1, 1, 2, 6))) or self._cast
        latest = [act["action"] for act in path.acts[:8] if act["action"] in self.composer.actions]
        self._repertoire = dice.some([*movers, *latest, *latest], 2) or self._repertoire
        for _ in range(dice.pick((1, 2, 3, 4, 6)) if self._names else 0):
            yield self._crowd() if dice.roll() < 0.2 else self._random_acts(dice.pick((1, 2, 3)))
        if dice.roll() < 0.2:
            yield from self._wait()

    def once_more(self, path: Path, movers: list[str]) -> Ticks:
        """Go on from `path` by repeating an act of its last tick, after what its participants did to open the way."""
        dice, composer = self.dice, self.composer
        self._choose_players(path)
        self._cast = None
        _, ticks = path.rewound(8)
        acts = [act for acts in ticks for act in acts[:_CROWD_OF_POLICIES] if act["action"] in composer.actions]
        last = [act for act in path.acts if act in acts[-8:]] or acts[-3:]
        if not last:
            return
        moving = [act for act in acts if act["action"] in movers][-2:]
        goal = dice.pick(moving if moving and dice.roll() < 0.8 else last)
        openers = composer.enablers.for_action(goal["action"])
        earlier = [act for act in acts if act["action"] in openers and act["agent"] in path.participants]
        story = [*dice.some(earlier[-4:], dice.pick((1, 1, 2))), goal]
        for _ in range(dice.pick((1, 1, 2, 4, 12))):
            for act in story:
                is_resized = composer.arguments.gap and composer.numbers_in(act) and dice.roll() < 0.6
                again = self._again([composer.resized(act) if is_resized else act], tries=4)
                if not again:
                    return
                yield again

    def shifted(self, ticks: list[list[Act]], participants: list[str]) -> list[list[Act]]:
        """The same ticks with one number moved by the present gap, most often in a participant's act. Or none."""
        dice, composer = self.dice, self.composer
        acts = [act for acts in ticks for act in acts[:_CROWD_OF_POLICIES] if composer.numbers_in(act)]
        theirs = [act for act in acts if act["agent"] in participants]
        if not acts:
            return []
        chosen = dice.pick(theirs if theirs and dice.roll() < 0.8 else acts)
        return [[composer.shifted(act) if act is chosen else act for act in acts] for acts in ticks]

    def after_a_build_up(self, path: Path, ticks: list[list[Act]], participants: list[str]) -> Ticks:
        """The ticks that came after `path`, once a participant has repeated one act for as long as it is accepted.

        So they meet a number at its cap, or a store that has been drained.
        """
        self._choose_players(path)
        self._cast = participants[:6] or self._cast
        self._repertoire = self.composer.enablers.for_lines(self._focus) or self._names
        acts = self._random_acts(1) if self._names else []
        for _ in range(self.dice.pick((4, 8, 16))):
            if not acts:
                break
            yield acts
            acts = self._again(acts)
        for acts in ticks:
            yield self._again(acts, tries=3) if acts else acts

    def interfering(self, path: Path) -> Ticks:
        """The last tick of `path`, after one of its participants has done something else, such as leave."""
        dice, composer = self.dice, self.composer
        self._choose_players(path)
        self._cast = path.participants[:6] or self._cast
        other: list[Act] = []
        if composer.begin(self._cast):
            for name in dice.some(self._names, 4):
                if act := composer.add_drawn(name):
                    if dice.roll() < 0.3:
                        composer.add_copies(act, dice.pick((1, len(self.session.roster))))
                    break
            other = composer.finish()
        if other:
            yield other
            if path.acts:
                yield path.acts if dice.roll() < 0.7 else self._again(path.acts)
            if dice.roll() < 0.3:
                yield from self._wait()

    def _mutated(self, acts: list[Act]) -> Ticks:
        """One tick of a sequence, changed: with other acts before or beside it, a crowd, or other arguments."""
        dice, composer = self.dice, self.composer
        roll = dice.roll()
        if roll < 0.25 or not acts:
            for _ in range(dice.pick((1, 1, 2, 3))):
                yield self._crowd() if dice.roll() < 0.25 else self._random_acts(dice.pick((1, 1, 2)))
            if acts:
                yield self._again(acts)
        elif roll < 0.33:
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

    def _doubled(self, acts: list[Act]) -> list[Act]:
        """The same acts, most of them taken by a second agent too. So two of a thing come about where there was one."""
        composer = self.composer
        if composer.begin(self._cast):
            for act in acts[:_CROWD_OF_POLICIES]:
                composer.add_as_it_is(act)
            for act in self.dice.some(composer.acts, 4):
                if self.dice.roll() < 0.8:
                    composer.add_twin(act)
        return composer.finish()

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

    def _again(self, acts: list[Act], tries: int = 2) -> list[Act]:
        """The same acts on another state, each mended if it is refused there."""
        composer = self.composer
        if composer.begin(self._cast):
            for act in acts[:_CROWD_OF_POLICIES]:
                if act["action"] in composer.actions and act["agent"] in self.session.roster:
                    composer.add(act, tries, 0)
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

    def wait_length(self) -> int:
        """A number of ticks: until a deadline or a rule is due, or as many as a constant in the source suggests."""
        dice, tick = self.dice, self.session.tick
        sides = (pair for pair in self.composer.arguments.operands.values() if type(pair[0]) is type(pair[1]) is int)
        deadlines: list[int] = [
            max(pair) - tick for pair in sides if min(pair) == tick and 0 < max(pair) - tick <= _FARTHEST
        ]
        changed = [period for period in self._changed_periods if period > 1]
        periods = changed if changed and dice.roll() < 0.85 else self._periods
        counts = self._changed_counts if dice.roll() < 0.6 else self._counts
        if periods and dice.roll() < (0.7 if changed else 0.2):
            period = dice.pick(periods)
            return period - tick % period
        if deadlines and dice.roll() < 0.7:
            return dice.pick(deadlines) + dice.pick((0, 0, 0, 1))
        if counts and dice.roll() < 0.7:
            count = dice.pick(counts)
            return dice.pick((count, count + 1, count - tick % count))
        return dice.pick((1, 1, 2, 3, 4, 6, 10))

    def look_ahead_length(self) -> int:
        """As `wait_length`. A rule's draws follow from the tick, so one that draws lots is also tried at far turns."""
        length = self.wait_length()
        if self.draws_lots and self.dice.roll() < 0.5:
            period = self.dice.pick(self._changed_periods)
            length = period - self.session.tick % period + period * self.dice.below(max(1, _FAR_TURN // period))
        return length

    def _wait(self) -> Ticks:
        """Nobody acts, until something is due or until just before."""
        length = self.wait_length() - self.dice.pick((0, 0, 0, 1, 1, 2))
        if length > _SHORT_WAIT and self.waiting_share > _WAITING_SHARE:
            length = 1 + self.dice.below(3)
        for _ in range(length):
            yield []
