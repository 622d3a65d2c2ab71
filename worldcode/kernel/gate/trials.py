"""Plays the gate's sequences of ticks on a session, and undoes them.

A plan is abstract: Hypothesis draws it on the host. Playing it gives a script, which is concrete: a seed, a
cast, whether the other agents' policies play, and each tick's acts. A script can be shrunk, stored and run again.
"""

import ast
import json
from collections import ChainMap
from functools import cache
from itertools import islice
from typing import Any

from worldcode_vm import meter
from worldcode_vm.exposure import program_frame
from worldcode_vm.state import journal
from worldcode_vm.state.journal import mode

from ...protocol.errors import Problem
from ...protocol.frames import encode
from ...protocol.inputs import ATTEMPT
from ...protocol.requests.gate import Plan, Script, ScriptedAct, TrialFailure, TrialReport, TrialSetting
from ...protocol.steps import Outcome
from ..belief_simulation import believe
from ..blame import explained
from ..definitions import Definition
from ..failures import Stopped
from ..policies import Casting, choose
from ..rl.observations import reward
from ..session import Session
from ..tracers import written
from ..transition import step
from .act_picker import Improviser

_NEXT_STATUS = {"submitted": "pending", "endorsed": "committed"}
_CALL_COST, _WRITE_COST = 40, 6  # in units of fuel, so that effort tracks time


@cache
def _only_adjusted(source: str) -> set[tuple[int, str]]:
    """The lines on which a field is read only by `+=` and its kin, which tell the program nothing."""
    nodes = list(ast.walk(ast.parse(source)))
    adjusted = {
        (n.lineno, n.target.attr) for n in nodes if isinstance(n, ast.AugAssign) and isinstance(n.target, ast.Attribute)
    }
    return adjusted - {
        (n.lineno, n.attr) for n in nodes if isinstance(n, ast.Attribute) and isinstance(n.ctx, ast.Load)
    }


class _Peeks:
    """Notes which of the `audited` actions and rules read a secret that is not their actor's."""

    def __init__(self, session: Session, audited: list[str]) -> None:
        self.session, self.audited = session, audited
        self.found: dict[tuple[str, str], None] = {}
        self._call = self._actor = ""

    def begin(self, definition: Definition, actor: str | None) -> None:
        if definition.name in self.audited:
            self._call, self._actor, mode.on_secret = definition.title, actor or "", self._on_secret

    def end(self, kept: bool) -> None:
        mode.on_secret = None

    def _on_secret(self, record: Any, field: str) -> None:
        peek = self._call, f"{type(record).__name__}.{field}"
        frame = program_frame()
        if peek not in self.found and frame is not None:
            module = frame.f_globals["_vm_module"]
            adjusts = (frame.f_lineno, field) in _only_adjusted(module.machine.sources[module.name].text)
            # A rule has no actor, so for it a field is public if the first and the last agent can both see it.
            roster = self.session.roster
            readers = [self._actor] if self._actor else [*islice(roster, 1), *islice(reversed(roster), 1)]
            if not adjusts and self.session.secrets.is_peek(record, field, readers):
                self.found[peek] = None


def _folded(inputs: list[Any]) -> list[Any]:
    """A stopped tick has rulings too. In a script each goes inside its attempt, so that all its steps are acts."""
    rulings = {given["agent"]: given for given in inputs if given["kind"] == "ruling"}
    return [
        act | {"ruling": rulings[act["agent"]]} if act["action"] == ATTEMPT and act["agent"] in rulings else act
        for act in inputs
        if act["kind"] == "act"
    ]


class Trial:
    def __init__(self, session: Session, setting: TrialSetting, script: Script, allowance: int) -> None:
        self.session, self.allowance = session, allowance
        self.script: Script = {**script, "ticks": []}
        self.cast: list[str] = self.script["cast"]
        self.failures: list[TrialFailure] = []
        self.outcomes: list[list[Outcome]] = []
        self.ended = False
        self._casting = Casting(session, setting["minds"])
        self._fixed = {tuple(name.split(".")) for name in setting["fixed"]}
        self._peeks = _Peeks(session, setting["audited"])
        self._explain = False
        self._chosen: list[Any] = []
        self._saved, self._memory = session.save(), session.memory
        self._spent = meter.spent + _CALL_COST * session.calls

    def __enter__(self) -> "Trial":
        overlay: Any = ChainMap({}, self._memory)
        self.session.memory, self.session.observer = overlay, self._peeks
        self.session.amend(seed=self.script["seed"])
        return self

    def __exit__(self, *_: object) -> None:
        self.total = self.cost()
        self.session.restore(self._saved)
        self.session.memory, self.session.observer = self._memory, None
        journal.commit()

    def cost(self) -> int:
        return meter.spent + _CALL_COST * self.session.calls - self._spent + _WRITE_COST * len(journal.entries)

    def report(self) -> TrialReport:
        return TrialReport(self.script, self.total, self.failures, self.outcomes, list(self._peeks.found))

    def _fail(self, problem: Problem) -> None:
        if all(seen.problem.call != problem.call for seen in self.failures):
            self.failures.append(TrialFailure(problem, len(self.script["ticks"])))

    def look(self) -> None:
        """Run the views, briefs, rewards, beliefs and policies that would come before the next tick."""
        session = self.session
        present = [agent for agent in dict.fromkeys(self.cast) if agent in session.roster]
        watched = list(session.roster) if self.script["crowd"] else present
        try:
            for agent in present:
                session.brief(agent)
                reward(session, agent)
                if session.program.roles["belief"]:
                    believe(session, agent, json.loads(encode(session.view(agent))))
            self._chosen, remembered = choose(session, self._casting, watched, view_all=True)
            session.memory.update(remembered)
        except Stopped as stopped:
            self._fail(stopped.problems[0])
            self._chosen = []
            self.ended = stopped.problems[0].kind == "fuel"  # going on would burn it all again at each tick

    def tick(self, acts: list[Any]) -> None:
        session, mark = self.session, journal.savepoint()
        busy = {act["agent"] for act in acts}
        given = acts + [act for act in self._chosen if act["agent"] not in busy] if self.script["crowd"] else acts
        given = given + [act["ruling"] | {"agent": act["agent"]} for act in acts if "ruling" in act]
        self.script["ticks"].append(acts)
        try:
            result = step(session, given)
        except Stopped as stopped:
            self._fail((explained(session, given, stopped) if self._explain else stopped).problems[0])
            self.ended = True
            return
        self.outcomes.append(result.outcomes[: len(acts)])
        for fault in result.faults:
            self._fail(fault)
        for name in written(self._fixed, mark):
            self._fail(Problem("protected", f"{name} is protected, and was written", call="a write"))
        self._hear_verdicts()
        self.look()
        self.ended = self.ended or result.done or self.cost() > self.allowance

    def _hear_verdicts(self) -> None:
        """The world's own proposals are taken to pass, unapplied, so that the code which votes on them runs too."""
        entries = self.session.proposals
        self.session.calls += len(entries) // 20
        for entry in entries:
            if entry["status"] in _NEXT_STATUS:
                self.session.decide(entry["id"], _NEXT_STATUS[entry["status"]], "")

    def rehearse(self, ticks: list[list[ScriptedAct]], explain: bool) -> None:
        self._explain = explain
        self.look()
        for acts in ticks:
            if not self.ended:
                self.tick(_folded(acts))

    def play(self, plan: Plan) -> None:
        improviser = Improviser(self.session, plan, self.cast)
        self.look()
        for acts in improviser.ticks():
            self.tick(acts)
            if self.ended:
                break
