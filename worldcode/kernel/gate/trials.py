"""Plays a script on a session, and undoes it.

A script is a seed, a cast, whether the other agents' policies play, and each tick's acts. It can be shrunk,
stored and run again.
"""

from collections import ChainMap
from collections.abc import Sequence
from typing import Any, NamedTuple, cast

from worldcode_vm import meter
from worldcode_vm.state import journal

from ...protocol.errors import Problem
from ...protocol.inputs import ATTEMPT, Act, Input
from ...protocol.requests.gate import Script, ScriptedAct, TrialFailure, TrialReport, TrialSetting
from ...protocol.steps import Outcome
from ..blame import trace_to_cause
from ..failures import Stopped
from ..session import Savepoint, Session
from .referee import Referee

_CALL_COST, _WRITE_COST = 40, 6  # in units of fuel, so that effort tracks time


def _with_rulings_inside(inputs: Sequence[Input]) -> list[ScriptedAct]:
    """A tick's acts, with each ruling put inside its attempt. The inputs of a tick that stopped have them apart."""
    rulings = {ruling["agent"]: ruling for ruling in inputs if ruling["kind"] == "ruling"}
    acts = cast(list[ScriptedAct], [act for act in inputs if act["kind"] == "act"])
    return [
        act | {"ruling": rulings[act["agent"]]} if act["action"] == ATTEMPT and act["agent"] in rulings else act
        for act in acts
    ]


class PlayedTick(NamedTuple):
    """A tick of a trial."""

    acts: list[ScriptedAct]  # the script's, and then the crowd's
    inputs: list[Input]  # the same, with the rulings
    outcomes: list[Outcome] | None  # of `acts`; None if the tick stopped


class _Pause(NamedTuple):
    """All that a trial needs to go back to a moment between two ticks."""

    saved: Savepoint
    memory: dict[str, str]
    chosen: list[Act]
    failures: int  # how many there had been
    ended: bool


class Trial:
    """One sequence of ticks on a session. As a context manager, it undoes them when it ends.

    The gate's verdicts, the shrinker, the page and the terminal all play scripts with this.
    """

    def __init__(
        self,
        session: Session,
        setting: TrialSetting,
        script: Script,
        allowance: int | None = None,
        *,
        measure: bool = True,
        changed_lines: list[int] | None = None,
    ) -> None:
        """The script's own ticks are not played yet. The trial ends once it has taken more fuel than `allowance`.

        Without `measure`, no metric runs. With a patch's `changed_lines`, a broken invariant is traced to its line.
        """
        self.session = session
        self.script: Script = {**script, "ticks": []}
        self.failures: list[TrialFailure] = []
        self.played: list[PlayedTick] = []
        self.ended = False
        self._allowance, self._measure, self._changed_lines = allowance, measure, changed_lines
        self._referee = Referee(session, setting)
        self._chosen: list[Act] = []  # by the policies, for the next tick
        self._remembered: dict[str, str] = {}  # by the policies, in this trial
        self._pauses: list[_Pause] = []  # before each tick that was played
        self._saved = session.save()
        self._memory = session.memory
        self._spent = meter.spent + _CALL_COST * session.calls

    def __enter__(self) -> "Trial":
        audit = self._referee.audit
        self.session.observer = audit if audit.is_needed else None  # unobserved, a crowd's acts run in series
        self._begin(self.script)
        return self

    def __exit__(self, *_: object) -> None:
        self.total = self._cost()
        self.session.restore(self._saved)
        self.session.memory = self._memory
        self.session.observer = None
        journal.commit()

    def _begin(self, script: Script) -> None:
        """Go to the start of a script."""
        self.session.restore(self._saved)
        self.session.standing = self.session.standing | {"seed": script["seed"]}
        self.script = {**script, "ticks": []}
        self.failures, self.played, self._pauses, self.ended = [], [], [], False
        self._remember({})
        self._run_readers()

    def _remember(self, remembered: dict[str, str]) -> None:
        """Lay these memories over the session's own. They are replaced and never changed, as pauses share them."""
        self._remembered = remembered
        overlay: Any = ChainMap(remembered, self._memory)
        self.session.memory = overlay

    def rewind_for(self, script: Script) -> list[list[ScriptedAct]]:
        """Undo the ticks that `script` does not share with what has been played, and give those that it has left."""
        if {**script, "ticks": []} != {**self.script, "ticks": []}:
            self._begin(script)
        shared = 0
        for played, wanted in zip(self.script["ticks"], script["ticks"], strict=False):
            if played is not wanted and repr(played) != repr(wanted):  # 1 equals True and 1.0, but is another argument
                break
            shared += 1
        if shared < len(self._pauses):
            saved, remembered, self._chosen, failures, self.ended = self._pauses[shared]
            self.session.restore(saved)
            self._remember(remembered)
            del self.failures[failures:], self.played[shared:], self._pauses[shared:], self.script["ticks"][shared:]
        return script["ticks"][shared:]

    def fuel(self) -> int:
        """What the world's code has taken so far, also in ticks that were undone."""
        return meter.spent + _CALL_COST * self.session.calls - self._spent

    def _cost(self) -> int:
        return self.fuel() + _WRITE_COST * len(journal.entries)

    def report(self) -> TrialReport:
        return TrialReport(self.script, self.total, self.failures, list(self._referee.audit.peeks))

    def _fail(self, problem: Problem) -> None:
        """Note a problem, unless the same call has failed in the same way before."""
        if all((seen.problem.call, seen.problem.kind) != (problem.call, problem.kind) for seen in self.failures):
            self.failures.append(TrialFailure(problem, len(self.script["ticks"])))

    def _run_readers(self) -> None:
        """Run the views, briefs, rewards, beliefs and policies that would come before the next tick."""
        session = self.session
        present = [agent for agent in dict.fromkeys(self.script["cast"]) if agent in session.roster]
        watched = list(session.roster) if self.script["crowd"] else present
        try:
            self._chosen, remembered = self._referee.run_readers(present, watched)
            if remembered:
                self._remember(self._remembered | remembered)
        except Stopped as stopped:
            self._fail(stopped.problems[0])
            self._chosen = []
            self.ended = stopped.problems[0].kind == "fuel"  # going on would burn it all again at each tick

    def play_tick(self, steps: list[ScriptedAct]) -> PlayedTick:
        """Play one tick of the cast's acts, with the crowd's if it plays, and note what fails."""
        self._pauses.append(_Pause(self.session.save(), self._remembered, self._chosen, len(self.failures), self.ended))
        acts = _with_rulings_inside(steps)
        self.script["ticks"].append(steps if acts == steps else acts)
        if self.script["crowd"]:
            busy = {act["agent"] for act in acts}
            acts = acts + cast(list[ScriptedAct], [act for act in self._chosen if act["agent"] not in busy])
        inputs: list[Input] = list(acts)
        inputs += [act["ruling"] | {"agent": act["agent"]} for act in acts if "ruling" in act]
        result = self._referee.play_tick(inputs, measure=self._measure)
        problems = result.problems
        if result.outcomes is None and self._changed_lines is not None:
            problems = [*trace_to_cause(self.session, inputs, Stopped(*problems), self._changed_lines).problems]
        for problem in problems:
            self._fail(problem)
        self.played.append(PlayedTick(acts, inputs, result.outcomes))
        if result.outcomes is not None:
            self._run_readers()
        self.ended = self.ended or result.is_last or (self._allowance is not None and self._cost() > self._allowance)
        return self.played[-1]

    def play_script(self, ticks: list[list[ScriptedAct]]) -> None:
        """Play these ticks, up to any that ends the trial."""
        for acts in ticks:
            if self.ended:
                break
            self.play_tick(acts)
