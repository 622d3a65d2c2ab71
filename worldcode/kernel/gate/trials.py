"""Plays the gate's sequences of ticks on a session, and undoes them.

A plan is abstract: Hypothesis draws it on the host. Playing it gives a script, which is concrete: a seed, a
cast, whether the other agents' policies play, and each tick's acts. A script can be shrunk, stored and run again.
"""

import ast
from collections import ChainMap
from collections.abc import Sequence
from functools import cache
from itertools import islice
from typing import Any, cast

from worldcode_vm import meter
from worldcode_vm.exposure import program_frame
from worldcode_vm.state import journal
from worldcode_vm.state.journal import mode

from ...protocol.errors import Problem
from ...protocol.inputs import ATTEMPT, Act, Input
from ...protocol.requests.gate import Plan, Script, ScriptedAct, TrialFailure, TrialReport, TrialSetting
from ...protocol.steps import Outcome
from ..belief_simulation import believed_state, plain_view
from ..blame import trace_to_cause
from ..definitions import Definition
from ..failures import Stopped
from ..policies import MindAssignment, choose_acts
from ..rl.observations import reward
from ..session import Session
from ..tracers import written_fields
from ..transition import step
from .act_picker import ActPicker

_NEXT_STATUS = {"submitted": "pending", "endorsed": "committed"}
_CALL_COST, _WRITE_COST = 40, 6  # in units of fuel, so that effort tracks time


@cache
def _only_adjusted(source: str) -> set[tuple[int, str]]:
    """The lines on which a field is read only by `+=` and its kin, which tell the program nothing."""
    nodes = list(ast.walk(ast.parse(source)))
    adjusted = {
        (node.lineno, node.target.attr)
        for node in nodes
        if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Attribute)
    }
    return adjusted - {
        (node.lineno, node.attr) for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load)
    }


class _SecretAudit:
    """Notes which of the `audited` actions and rules read a secret that is not their actor's."""

    def __init__(self, session: Session, audited: list[str]) -> None:
        self.session = session
        self.audited = audited
        self.peeks: dict[tuple[str, str], None] = {}
        self._call = self._actor = ""

    def begin(self, definition: Definition, actor: str | None) -> None:
        if definition.name in self.audited:
            self._call = definition.title
            self._actor = actor or ""
            mode.on_secret = self._on_secret

    def end(self, kept: bool) -> None:
        mode.on_secret = None

    def _on_secret(self, record: Any, field: str) -> None:
        peek = self._call, f"{type(record).__name__}.{field}"
        frame = program_frame()
        if peek not in self.peeks and frame is not None:
            module = frame.f_globals["_vm_module"]
            adjusts = (frame.f_lineno, field) in _only_adjusted(module.machine.sources[module.name].text)
            # A rule has no actor, so for it a field is public if the first and the last agent can both see it.
            roster = self.session.roster
            readers = [self._actor] if self._actor else [*islice(roster, 1), *islice(reversed(roster), 1)]
            if not adjusts and self.session.secrets.is_peek(record, field, readers):
                self.peeks[peek] = None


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
        self._assignment = MindAssignment(session, setting["minds"])
        self._fixed = {tuple(name.split(".")) for name in setting["fixed"]}
        self._audit = _SecretAudit(session, setting["audited"])
        self._explain = False
        self._chosen: list[Act] = []  # by the policies, for the next tick
        self._saved = session.save()
        self._memory = session.memory
        self._spent = meter.spent + _CALL_COST * session.calls

    def __enter__(self) -> "Trial":
        overlay: Any = ChainMap({}, self._memory)
        self.session.memory = overlay
        self.session.observer = self._audit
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
        return TrialReport(self.script, self.total, self.failures, self.outcomes, list(self._audit.peeks))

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
            for agent in present:
                session.brief(agent)
                reward(session, agent)
                if session.program.roles["belief"]:
                    believed_state(session, agent, plain_view(session, agent))
            self._chosen, remembered = choose_acts(session, self._assignment, watched, view_all=True)
            session.memory.update(remembered)
        except Stopped as stopped:
            self._fail(stopped.problems[0])
            self._chosen = []
            self.ended = stopped.problems[0].kind == "fuel"  # going on would burn it all again at each tick

    def _tick(self, acts: list[ScriptedAct]) -> None:
        """Play one tick of the cast's acts, with the crowd's if it plays, and note what fails."""
        session = self.session
        mark = journal.savepoint()
        inputs: list[Input] = list(acts)
        if self.script["crowd"]:
            busy = {act["agent"] for act in acts}
            inputs += [act for act in self._chosen if act["agent"] not in busy]
        inputs += [act["ruling"] | {"agent": act["agent"]} for act in acts if "ruling" in act]
        self.script["ticks"].append(acts)
        try:
            result = step(session, inputs)
        except Stopped as stopped:
            self._fail((trace_to_cause(session, inputs, stopped) if self._explain else stopped).problems[0])
            self.ended = True
            return
        self.outcomes.append(result.outcomes[: len(acts)])
        for fault in result.faults:
            self._fail(fault)
        for name in written_fields(self._fixed, mark):
            self._fail(Problem("protected", f"{name} is protected, and was written", call="a write"))
        self._pass_proposals()
        self._run_readers()
        self.ended = self.ended or result.done or self.cost() > self.allowance

    def _pass_proposals(self) -> None:
        """Take the world's own proposals to pass, unapplied, so that the code which votes on them runs too."""
        entries = self.session.proposals
        self.session.calls += len(entries) // 20
        for entry in entries:
            if entry["status"] in _NEXT_STATUS:
                self.session.decide_proposal(entry["id"], _NEXT_STATUS[entry["status"]], "")

    def play_script(self, ticks: list[list[ScriptedAct]], explain: bool) -> None:
        """Play these ticks. With `explain`, a broken invariant is traced to the line that broke it."""
        self._explain = explain
        self._run_readers()
        for acts in ticks:
            if not self.ended:
                self._tick(_with_rulings_inside(acts))

    def play_plan(self, plan: Plan) -> None:
        """Play a plan, whose acts are picked tick by tick."""
        picker = ActPicker(self.session, plan, self.cast)
        self._run_readers()
        for acts in picker.ticks():
            self._tick(cast(list[ScriptedAct], acts))  # they hold no rulings
            if self.ended:
                break
