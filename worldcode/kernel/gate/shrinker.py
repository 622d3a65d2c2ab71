"""Cuts a failing script down to what it needs in order to fail.

Its budget is counted in fuel, so the result depends on neither the clock nor the effort of the search.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import combinations, islice
from typing import Any, TypeVar

from ...protocol.errors import Problem
from ...protocol.requests.gate import Script, ScriptedAct
from .trials import Trial

_BUDGET = 2_000_000  # of fuel
_TICK_COST, _ACT_COST, _ATTEMPT_COST = 200, 60, 100  # what the kernel spends around the world's own code
_MOST_WRITTEN_OUT = 60  # acts of policies; more are easier to read as "every agent follows its policy"
_MOST_TURNS = 5_000  # agents times ticks; to write more out would take the whole budget, and leave none to cut them
_MOST_ACTS_TO_MEND = 40  # in a longer script, plain cuts gain more for the same fuel
_MOST_ACTS_TO_COMBINE = 12  # as each pair is tried
_MOST_MENDS = 4  # of one candidate
_FURTHEST_ID = 8  # how far below its old value an id is looked for

Ticks = list[list[ScriptedAct]]
Place = tuple[int, int]  # of an act: the index of its tick, and its index there
Item = TypeVar("Item")


class _OutOfBudget(Exception):
    """Ends the shrinking, wherever it has got to."""


def _is_same_failure(problem: Problem, wanted: Problem) -> bool:
    """Whether two failures are one fault. Amounts in a message may differ, as may the line where a limit is met."""
    if (problem.kind, problem.call) != (wanted.kind, wanted.call):
        return False
    if problem.kind == "error":
        error, other = (failure.message.split(":")[0] for failure in (problem, wanted))
        return problem.line == wanted.line and (error == other or not (error.isidentifier() or other.isidentifier()))
    return problem.kind != "protected" or problem.message == wanted.message


def _simpler(value: Any) -> Iterator[Any]:
    """Values that are one step simpler than `value`: a smaller number, or less of a text, list or dict."""
    if type(value) in (int, float):
        smaller = (0, 1, 2, int(value / 2), int(value * 0.9), int(value), int(value) - (1 if value > 0 else -1))
        yield from (small for small in dict.fromkeys(smaller) if abs(small) < abs(value))
    elif isinstance(value, list | str) and value:
        half = len(value) // 2
        yield from (value[:0], value[:1], value[:half], value[half:], value[1:], value[:-1])
        if isinstance(value, list):
            for index, item in enumerate(value):
                yield value[:index] + value[index + 1 :]
                yield from ([*value[:index], simpler, *value[index + 1 :]] for simpler in _simpler(item))
    elif isinstance(value, dict):
        for key, part in value.items():
            yield {other: kept for other, kept in value.items() if other != key}
            yield from ({**value, key: simpler} for simpler in _simpler(part))


def _weight(value: Any) -> float:
    """How much there is to an argument. Each of `_simpler(value)` that differs from it has less."""
    if isinstance(value, dict | list):
        return sum(1 + _weight(part) for part in (value.values() if isinstance(value, dict) else value))
    if isinstance(value, str):
        return len(value)
    return float(min(abs(value), 1e300)) ** 0.1 if type(value) in (int, float) else 0


def _size(script: Script, start_seed: int) -> tuple[float, ...]:
    """What shrinking makes less. Of two scripts of one length, that with the earlier acts may reach an earlier rule."""
    acts = [(tick, act) for tick, acts in enumerate(script["ticks"]) for act in acts]
    return (
        len(script["ticks"]) + len(acts),
        script["seed"] != start_seed,
        len(script["cast"]),
        sum(tick for tick, _ in acts),
        sum(_weight(act.get("args", {})) for _, act in acts),
    )


def _places(ticks: Ticks) -> list[Place]:
    return [(tick, index) for tick, acts in enumerate(ticks) for index in range(len(acts))]


def _without(ticks: Ticks, places: Sequence[Place]) -> Ticks:
    dropped = set(places)
    return [[act for index, act in enumerate(acts) if (tick, index) not in dropped] for tick, acts in enumerate(ticks)]


def _moved(ticks: Ticks, place: Place, to: int) -> Ticks:
    """The ticks with one act moved to the tick `to`."""
    moved = _without(ticks, [place])
    moved[to] = [*moved[to], ticks[place[0]][place[1]]]
    return moved


def _with_two_combined(ticks: Ticks) -> Iterator[Ticks]:
    """The ticks with one act dropped, and one of its numbers added to an earlier act of its action."""
    for (tick, index), later in combinations(_places(ticks), 2):
        kept, dropped = ticks[tick][index], ticks[later[0]][later[1]]
        if kept["action"] != dropped["action"]:
            continue
        args, more = kept.get("args", {}), dropped.get("args", {})
        sums = {
            name: args[name] + more[name] for name in args if type(args[name]) is type(more.get(name)) in (int, float)
        }
        for summed in ({name: total} for name, total in sums.items()):
            combined = _without(ticks, [later])
            combined[tick][index] = {**kept, "args": args | summed}
            yield combined


def _renumbered(ticks: Ticks, first: int, name: str, old: int, new: int) -> Ticks:
    """The ticks with the id `old` called `new`, from the tick `first` on. Later ids in the argument `name` move too."""

    def renumber(act: ScriptedAct) -> ScriptedAct:
        shifted = {
            key: value + new - old
            for key, value in act.get("args", {}).items()
            if type(value) is int and (value >= old if key == name else value == old and name not in act["args"])
        }
        return {**act, "args": act["args"] | shifted} if shifted else act

    return ticks[:first] + [[renumber(act) for act in acts] for acts in ticks[first:]]


class Shrinker:
    """Holds the smallest script so far that fails as the first one did."""

    def __init__(self, trial: Trial, script: Script, failure: Problem, start_seed: int) -> None:
        """`script` must end in `failure`. `start_seed` is the seed that the session has of itself."""
        self.script = script
        self.spent = 0
        self._trial = trial
        self._failure = failure
        self._start_seed = start_seed
        self._tried: set[int] = set()
        rules = trial.session.program.roles["rule"]
        self._periods = sorted({rule.options.get("every", 1) for rule in rules} - {1}, reverse=True)

    def shrink(self) -> Script:
        """The smallest script that the budget is enough to find."""
        with_crowd = self.script
        with suppress(_OutOfBudget):
            if not self.script["crowd"] or self._dismiss_crowd():
                self._simplify()
        if with_crowd["crowd"] and len(_places(self.script["ticks"])) > _MOST_WRITTEN_OUT:
            return with_crowd
        return self.script

    def _simplify(self) -> None:
        if self._failure.kind == "fuel":
            self._keep_only_the_failing_act()
        self._accept({**self.script, "cast": []})
        self._accept_ticks([[] for _ in self.script["ticks"]])
        before = None
        while self.script != before:
            before = self.script
            self._accept({**self.script, "seed": self._start_seed})
            if not any(self.script["ticks"]):
                return
            self._drop_refused_acts()
            self._cut_ticks(shortest=max(2, len(self.script["ticks"]) // 8))
            self._drop_acts_by(lambda act: act["action"])
            self._drop_acts_by(lambda act: act["agent"])
            self._drop_runs(lambda: _places(self.script["ticks"]), lambda places: places)
            self._cut_periods()
            self._cut_ticks(shortest=1)
            self._combine_acts()
            self._move_acts_earlier()
            self._simplify_arguments()

    def _play(self, script: Script) -> Script | None:
        """The script up to the failure, or None if it does not fail so. The trial is left where it ended."""
        if self.spent > _BUDGET:
            raise _OutOfBudget
        trial = self._trial
        self.spent += _ATTEMPT_COST + len(script["ticks"])
        before = trial.fuel()
        rest = trial.rewind_for(script)
        for acts in [*rest, None]:
            ends = [failure.ticks for failure in trial.failures if _is_same_failure(failure.problem, self._failure)]
            if ends or acts is None or trial.ended:
                break
            self.spent += _TICK_COST + _ACT_COST * len(trial.play_tick(acts).acts)
        self.spent += trial.fuel() - before
        return {**script, "ticks": script["ticks"][: ends[0]]} if ends else None

    def _take(self, failing: Script | None) -> bool:
        if failing is None or _size(failing, self._start_seed) >= _size(self.script, self._start_seed):
            return False
        self.script = failing
        return True

    def _accept(self, candidate: Script, ticks_cut: int = 0) -> bool:
        """Take `candidate` if it still fails and is smaller, if need be once it is mended. Says whether it did."""
        text = repr(candidate)
        self.spent += len(text) // 10
        if candidate == self.script or hash(text) in self._tried:
            return False
        self._tried.add(hash(text))
        failing = self._play(candidate)
        is_changed_only_in_values = list(map(len, candidate["ticks"])) == list(map(len, self.script["ticks"]))
        if len(_places(candidate["ticks"])) <= _MOST_ACTS_TO_MEND and not is_changed_only_in_values:
            for _ in range(_MOST_MENDS):
                if failing is not None or (mended := self._mended(candidate, ticks_cut)) is None:
                    break
                candidate = mended
                failing = self._play(candidate)
        return self._take(failing)

    def _accept_ticks(self, ticks: Ticks) -> bool:
        """As `_accept`. Idle ticks make up for those that were cut, as the failure may wait for a rule's turn."""
        ticks_cut = len(self.script["ticks"]) - len(ticks)
        return self._accept({**self.script, "ticks": ticks + [[]] * ticks_cut}, ticks_cut)

    def _refused(self) -> list[Place]:
        """The acts that were refused in the script that was played last."""
        return [
            (tick, index)
            for tick, played in enumerate(self._trial.played)
            for index, outcome in enumerate(played.outcomes or ())
            if outcome[0] == "refused"
        ]

    def _mended(self, script: Script, ticks_cut: int) -> Script | None:
        """The script that was just played, changed so that its first refused act is accepted, if that can be done.

        A cut shifts the ids of what is made after it, and changes who goes first in each later tick.
        """
        refused = self._refused()
        if not refused:
            return None
        ticks, (tick, index) = script["ticks"], refused[0]
        for name, old in ticks[tick][index].get("args", {}).items():
            if type(old) is int:
                self._play({**script, "ticks": ticks[:tick]})
                keys = [key for key in self._int_keys() if key < old][-_FURTHEST_ID:]
                nearest = (old - 1, *keys, old - ticks_cut, *range(old - 2, old - _FURTHEST_ID, -1), 1, 0)
                for new in dict.fromkeys(new for new in nearest if 0 <= new < old):
                    renumbered = _renumbered(ticks, tick, name, old, new)
                    if self._play({**script, "ticks": renumbered[: tick + 1]}) or refused[0] not in self._refused():
                        return {**script, "ticks": renumbered}
        if ticks_cut and len(ticks[tick]) > 1:
            return {**script, "ticks": _moved([*ticks[: tick + 1], [], *ticks[tick + 1 :]], refused[0], tick + 1)}
        return None

    def _int_keys(self) -> list[int]:
        """The last few keys of each dict in World that is keyed by numbers, as the trial has left them."""
        world = self._trial.session.world
        tables = (getattr(world, field.slot) for field in world._vm_fields.values())
        keys = (key for table in tables if type(table) is dict for key in islice(reversed(table), _FURTHEST_ID))
        return sorted({key for key in keys if type(key) is int})

    def _dismiss_crowd(self) -> bool:
        """Do without the policies, if need be by writing their acts out. Says whether that could be done."""
        role, actor = self._failure.call.partition(" ")[0], self._failure.actor
        alone: Script = {**self.script, "crowd": False}
        if actor and role != "action":  # its view or its policy fails, so those must still run
            alone["cast"] = [actor]
        if role == "policy" and self._play(self.script) and actor in self._trial.session.memory:
            return False  # outside the gate, a policy remembers only the ticks that it played
        failing = self._play(alone)
        turns = len(self._trial.session.roster) * len(self.script["ticks"])
        if failing is None and turns <= _MOST_TURNS and self._play(self.script):
            failing = self._play({**alone, "ticks": [played.acts for played in self._trial.played]})
        self.script = failing or self.script
        return failing is not None

    def _keep_only_the_failing_act(self) -> None:
        """Try the last act by itself. To run out of fuel even once can take the whole budget, so this comes first."""
        call, actor = self._failure.call, self._failure.actor
        for last_tick in self.script["ticks"][-1:]:
            if acts := [act for act in last_tick if (f"action {act['action']}", act["agent"]) == (call, actor)]:
                self._accept({**self.script, "cast": [], "ticks": [acts]})

    def _drop_refused_acts(self) -> None:
        self._play(self.script)
        self._accept_ticks(_without(self.script["ticks"], self._refused()))

    def _drop_runs(self, items: Callable[[], list[Item]], places_of: Callable[[list[Item]], list[Place]]) -> None:
        """Drop the acts of runs of `items`, from halves down to single ones.

        It works from the end, where a drop shifts no id and little has to be played again.
        """
        size = len(items())
        while size > 1:
            size = (size + 1) // 2
            end = len(items())
            while (end := min(end, len(items()))) > 0:
                run = items()[max(0, end - size) : end]
                self._accept_ticks(_without(self.script["ticks"], places_of(run)))
                end -= size

    def _drop_acts_by(self, key: Callable[[ScriptedAct], str]) -> None:
        """Drop at once all the acts that have the same `key`."""

        def keys() -> list[str]:
            return list(dict.fromkeys(key(act) for acts in self.script["ticks"] for act in acts))

        def places_of(run: list[str]) -> list[Place]:
            ticks, dropped = self.script["ticks"], set(run)
            return [(tick, index) for tick, index in _places(ticks) if key(ticks[tick][index]) in dropped]

        self._drop_runs(keys, places_of)

    def _cut_ticks(self, shortest: int) -> None:
        """Cut runs of ticks, from half of the script down to `shortest`. Short runs are also merged into one tick."""
        size = len(self.script["ticks"])
        while size > shortest:
            size = (size + 1) // 2
            end = len(self.script["ticks"])
            while (end := min(end, len(ticks := self.script["ticks"]))) > 0:
                start = max(0, end - size)
                is_cut = any(ticks[end:]) and self._accept_ticks(ticks[:start] + ticks[end:])
                if not is_cut and size == 1 and end < len(ticks) and ticks[start] and ticks[end]:
                    self._accept_ticks([*ticks[:start], ticks[start] + ticks[end], *ticks[end + 1 :]])
                end = start

    def _cut_periods(self) -> None:
        """Shorten each wait by whole periods of a rule, so that the acts after it keep their place in the period."""
        for period in self._periods:
            for tick in reversed([tick for tick, acts in enumerate(self.script["ticks"]) if acts]):
                ticks = self.script["ticks"]
                while period <= tick < len(ticks) and self._accept_ticks(ticks[: tick - period] + ticks[tick:]):
                    ticks, tick = self.script["ticks"], tick - period
            # A wait that is shorter than the period can go if the acts before it are put off instead.
            ticks = self.script["ticks"]
            for tick in range(1, min(len(ticks), 4 * period)):
                if ticks[tick] and not ticks[tick - 1] and len(ticks) > period:
                    busy = [acts for acts in ticks[:tick] if acts]
                    if (room := tick - period - len(busy)) >= 0 and self._accept_ticks(
                        [[]] * room + busy + ticks[tick:]
                    ):
                        break

    def _combine_acts(self) -> None:
        """Have one act do the work of two of the same action, with the sum of their amounts."""
        while len(_places(self.script["ticks"])) <= _MOST_ACTS_TO_COMBINE:
            if not any(map(self._accept_ticks, _with_two_combined(self.script["ticks"]))):
                return

    def _move_acts_earlier(self) -> None:
        """Move each act to the first tick, or else to the one before it, so that its own tick may become idle."""
        for tick, index in reversed(_places(self.script["ticks"])):
            ticks = self.script["ticks"]
            if 0 < tick < len(ticks) and index < len(ticks[tick]):
                any(self._accept_ticks(_moved(ticks, (tick, index), to)) for to in (0, tick - 1))

    def _simplify_arguments(self) -> None:
        for tick, index in reversed(_places(self.script["ticks"])):
            while tick < len(ticks := self.script["ticks"]) and index < len(acts := ticks[tick]):
                options: Iterator[list[ScriptedAct]] = (
                    [*acts[:index], {**acts[index], "args": args}, *acts[index + 1 :]]
                    for args in _simpler(acts[index].get("args", {}))
                )
                if not any(self._accept_ticks([*ticks[:tick], option, *ticks[tick + 1 :]]) for option in options):
                    break
