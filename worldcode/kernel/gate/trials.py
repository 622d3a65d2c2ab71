"""Plays a script on a session, and undoes it.

A script is a seed, a cast, whether the other agents' policies play, and each tick's acts. It can be shrunk,
stored and run again.
"""

from collections import ChainMap
from collections.abc import Sequence
from typing import Any, cast

from worldcode_vm import meter
from worldcode_vm.state import journal

from ...protocol.errors import Problem
from ...protocol.inputs import ATTEMPT, Act, Input
from ...protocol.requests.gate import Script, ScriptedAct, TrialFailure, TrialReport, TrialSetting
from ...protocol.steps import Outcome
from ..failures import Stopped
from ..session import Session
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


class Trial:
    """One sequence of ticks on a session. As a context manager, it undoes them when it ends."""

    def __init__(self, session: Session, setting: TrialSetting, script: Script, allowance: int) -> None:
        self.session = session
        self.allowance = allowance
        self.script: Script = {**script, "ticks": []}
        self.cast: list[str] = self.script["cast"]
        self.failures: list[TrialFailure] = []
        self.outcomes: list[list[Outcome]] = []
        self.ended = False
        self._referee = Referee(session, setting)
        self._explain = False
        self._chosen: list[Act] = []  # by the policies, for the next tick
        self._saved = session.save()
        self._memory = session.memory
        self._spent = meter.spent + _CALL_COST * session.calls

    def __enter__(self) -> "Trial":
        overlay: Any = ChainMap({}, self._memory)
        self.session.memory = overlay
        self.session.observer = self._referee.audit
        self.session.standing = self.session.standing | {"seed": self.script["seed"]}
        return self

    def __exit__(self, *_: object) -> None:
        self.total = self.cost()
        self.session.restore(self._saved)
        self.session.memory = self._memory
        self.session.observer = None
        journal.commit()

    def cost(self) -> int:
        """The effort so far, in units of fuel."""
        return meter.spent + _CALL_COST * self.session.calls - self._spent + _WRITE_COST * len(journal.entries)

    def report(self) -> TrialReport:
        return TrialReport(self.script, self.total, self.failures, self.outcomes, list(self._referee.audit.peeks))

    def _fail(self, problem: Problem) -> None:
        """Note a problem, unless the same call has failed before."""
        if all(seen.problem.call != problem.call for seen in self.failures):
            self.failures.append(TrialFailure(problem, len(self.script["ticks"])))

    def _run_readers(self) -> None:
        """Run the views, briefs, rewards, beliefs and policies that would come before the next tick."""
        session = self.session
        present = [agent for agent in dict.fromkeys(self.cast) if agent in session.roster]
        watched = list(session.roster) if self.script["crowd"] else present
        try:
            self._chosen, remembered = self._referee.run_readers(present, watched)
            session.memory.update(remembered)
        except Stopped as stopped:
            self._fail(stopped.problems[0])
            self._chosen = []
            self.ended = stopped.problems[0].kind == "fuel"  # going on would burn it all again at each tick

    def _tick(self, acts: list[ScriptedAct]) -> None:
        """Play one tick of the cast's acts, with the crowd's if it plays, and note what fails."""
        inputs: list[Input] = list(acts)
        if self.script["crowd"]:
            busy = {act["agent"] for act in acts}
            inputs += [act for act in self._chosen if act["agent"] not in busy]
        inputs += [act["ruling"] | {"agent": act["agent"]} for act in acts if "ruling" in act]
        self.script["ticks"].append(acts)
        result = self._referee.play_tick(inputs, self._explain)
        for problem in result.problems:
            self._fail(problem)
        if result.outcomes is not None:
            self.outcomes.append(result.outcomes[: len(acts)])
            self._run_readers()
        self.ended = self.ended or result.is_last or self.cost() > self.allowance

    def play_script(self, ticks: list[list[ScriptedAct]], explain: bool) -> None:
        """Play these ticks. With `explain`, a broken invariant is traced to the line that broke it."""
        self._explain = explain
        self._run_readers()
        for acts in ticks:
            if not self.ended:
                self._tick(_with_rulings_inside(acts))
