"""Turns an abstract plan into each tick's acts, choosing them from the state as it then is."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ...protocol import inputs
from ...protocol.inputs import Act
from ...protocol.requests.gate import Plan, Scene
from ..actions import Turns
from ..failures import Stopped
from ..session import Session
from .arguments import ArgumentPicker, Dice, sample_state

_REDRAWS = 4
_ATTEMPTS = 0.3  # the share of acts that are attempts, in a world with a @game_master
_CANDIDATES = 3  # acts that each agent weighs when it pushes a gauge


class Gauge(NamedTuple):
    """A number that the cast drives one way. Faults gather at bounds, which random play seldom meets."""

    record: Any
    slot: str
    sign: int
    bound: float | None

    def read(self) -> float:
        value: float = self.sign * (getattr(self.record, self.slot) or 0)
        return value

    def is_pinned(self) -> bool:
        return self.bound is not None and self.read() >= self.sign * self.bound


class ActPicker:
    """Picks the acts of the cast, which is the few agents that a plan directs."""

    def __init__(self, session: Session, plan: Plan, cast: list[str]) -> None:
        self.session = session
        self.plan = plan
        self.cast = cast
        self.dice = Dice(plan["dice"])
        self._pushed_by: dict[str, Act] = {}  # each agent's last act that moved the gauge
        self._master = None if inputs.ATTEMPT in session.program.actions else session.program.first("game_master")
        self._fill_cast(1)

    def _fill_cast(self, size: int) -> None:
        """Fill the cast as it is needed, so that an agent who is born on the way can join it."""
        roster = self.session.roster
        dice = self.dice
        if len(self.cast) < min(size, len(roster)):
            named = [sample.value for sample in sample_state(self.session, [], "", dice) if sample.value in roster]
            everyone = list(roster)
            self.session.calls += len(roster) // 1000
            for _ in range(size - len(self.cast)):
                chosen = dice.pick(dice.pick((named or everyone, everyone, everyone, everyone[-1:], everyone[:2])))
                if chosen not in self.cast:
                    self.cast.append(chosen)

    def ticks(self) -> Iterator[list[Act]]:
        """Each tick's acts. The caller plays one tick before it asks for the next."""
        for scene in self.plan["scenes"]:
            acts: list[Act] = []
            gauge = None if scene["push"] is None else self._gauge(scene["push"])
            for turn in range(scene["repeat"]):
                if (scene["actions"] or self._master) and (not turn or scene["vary"] or gauge):
                    self._fill_cast(self.plan["cast"])
                    acts = self._acts(scene, gauge)
                yield acts
            for _ in range(scene["wait"]):
                yield []

    def _gauge(self, rank: int) -> Gauge | None:
        """The gauge of this rank: upper bounds first, then lower ones, then none; the lead's own before the world's."""
        gauges = []
        for sample in sample_state(self.session, self.cast[:1], "".join(self.cast[:1]), self.dice):
            if (
                sample.field is not None
                and type(sample.value) is not str
                and (sample.mine or sample.record is self.session.world)
            ):
                bounds = sample.field.shape.required().bounds
                for sign, bound in ((1, bounds.get("le", bounds.get("lt"))), (-1, bounds.get("ge", bounds.get("gt")))):
                    order = bound is None, -sign, not sample.mine
                    gauges.append((order, Gauge(sample.record, sample.field.slot, sign, bound)))
        return sorted(gauges, key=lambda pair: pair[0])[rank % len(gauges)][1] if gauges else None

    def _acts(self, scene: Scene, gauge: Gauge | None) -> list[Act]:
        dice = self.dice
        acts = []
        present = [agent for agent in self.cast if agent in self.session.roster]
        first = 0 if gauge else dice.below(len(present))
        for agent in (present[first:] + present[:first])[: scene["actors"]]:
            if self._master and (not scene["actions"] or dice.roll() < _ATTEMPTS):
                acts.append(self._attempt(agent, self._master.name))
                continue
            picker = ArgumentPicker(self.session, present, agent, dice)
            push = None
            if gauge:
                push = self._faulting_act(picker, scene["actions"]) if gauge.is_pinned() else self._push(picker, gauge)
            acts.append(push or self._act(picker, dice.pick(scene["actions"])))
            if self.session.program.actions[acts[-1]["action"]].options.get("free") and dice.roll() < 0.6:
                acts.append(self._act(picker, dice.pick(scene["actions"])))
        return acts

    def _attempt(self, agent: str, master: str) -> Act:
        """An attempt made of words in the game master's source and names in the cast. A denied one is drawn again."""
        dice = self.dice
        words = [text for text in self.session.program.constants(master) if type(text) is str and text.strip()]
        for _ in range(dice.pick((1, _REDRAWS, _REDRAWS))):
            picked = [dice.pick(words or self.cast) for _ in range(1 + dice.below(3))]
            name_or_number = dice.pick((*self.cast, "0", "1", "1000"))
            if dice.roll() < 0.6:
                picked.append(name_or_number)
            act = inputs.act(agent, inputs.ATTEMPT, {"text": " ".join(picked)})
            if self._try(act)[0] != "refused":
                break
        return act

    def _draw(self, picker: ArgumentPicker, action: str) -> Act:
        return inputs.act(picker.actor, action, picker.arguments(self.session.program.actions[action]))

    def _try(self, act: Act, gauge: Gauge | None = None) -> tuple[str, float]:
        """How an act would end, and where it would leave the gauge. It is undone."""
        session = self.session
        session.calls += 4
        with session.undone():
            try:
                outcome = Turns(session, session.tick + 1).take(act)
            except Stopped:
                outcome = ["fault"]
            return "ok" if outcome == "ok" else str(outcome[0]), gauge.read() if gauge else 0

    def _act(self, picker: ArgumentPicker, action: str) -> Act:
        """An act, drawn again a few times if it would be refused, since most of what matters lies past the checks."""
        has_arguments = bool(self.session.program.actions[action].parameters)
        for _ in range(_REDRAWS if has_arguments and self.dice.roll() < 0.8 else 0):
            act = self._draw(picker, action)
            if self._try(act)[0] != "refused":
                return act
        return self._draw(picker, action)

    def _faulting_act(self, picker: ArgumentPicker, actions: list[str]) -> Act | None:
        """With the gauge at its bound: an act that faults, if one of a few does."""
        candidates = (self._draw(picker, self.dice.pick(actions)) for _ in range(_CANDIDATES))
        return next((act for act in candidates if self._try(act)[0] == "fault"), None)

    def _push(self, picker: ArgumentPicker, gauge: Gauge) -> Act | None:
        """The act that moves the gauge furthest, of a few; or None if none moves it."""
        actions = list(self.session.program.actions)
        last = self._pushed_by.get(picker.actor)
        fresh_count = _CANDIDATES - 1 if last else _CANDIDATES
        candidates = [self._draw(picker, self.dice.pick(actions)) for _ in range(fresh_count)]
        if last:
            candidates += [last, self._draw(picker, last["action"])]
        best = None
        furthest = gauge.read()
        for act in candidates:
            status, reading = self._try(act, gauge)
            if status == "fault":
                return act
            if reading > furthest:
                best = self._pushed_by[picker.actor] = act
                furthest = reading
        return best
