"""Has the gate's player play a stored counterexample again, for the page and the terminal."""

import json
from typing import Any, NamedTuple, TypedDict

from worldcode_library.store import Store
from worldcode_vm import deltas

from ..engine.engine import Engine
from ..engine.programs import Loaded, assemble
from ..engine.worker import Worker
from ..gate.reports import patch_input
from ..history import reader
from ..history.writer import check_out
from ..protocol.errors import ProblemJson
from ..protocol.gate_reports import Counterexample
from ..protocol.history_rows import Difference
from ..protocol.requests.gate import PlayedAct, ReplayScript, Scene, TrialSetting
from ..protocol.requests.sessions import Minds
from ..protocol.steps import Event
from ..text.differences import differences
from .proposal_log import Proposal


class ReplayedTick(TypedDict):
    """One tick of a counterexample, as users are given it."""

    tick: int
    acts: list[PlayedAct]
    more_acts: int  # of a large crowd, left out of `acts`
    events: list[Event]
    changes: list[Difference] | None  # None if the tick stopped, and so left no state


class ReenactmentJson(TypedDict):
    """A Reenactment as users are given it."""

    start: str  # in words
    ticks: list[ReplayedTick]
    problem: ProblemJson
    causes: list[ProblemJson]
    reproduced: bool


class Reenactment(NamedTuple):
    """A counterexample as it went when played again."""

    counterexample: Counterexample
    start: bytes
    scenes: list[Scene]  # the first is the start
    is_reproduced: bool  # it ended in the failure that the gate reported

    @property
    def is_unchecked(self) -> bool:
        """Whether the last state broke an invariant, so that no run would have kept it."""
        return self.is_reproduced and self.counterexample["problem"]["kind"] == "invariant"

    def state(self, step: int) -> Any:
        """The state after the scene with this index."""
        state = json.loads(self.start)
        for scene in self.scenes[: step + 1]:
            deltas.apply(state, json.loads(scene.changes or "{}"))
        return state

    def to_json(self) -> ReenactmentJson:
        """Each tick with what it changed, and the failure, as `review --replay --json` prints them."""
        before, after = json.loads(self.start), json.loads(self.start)
        ticks: list[ReplayedTick] = []
        for tick, acts, more_acts, events, change in self.scenes[1:]:
            deltas.apply(after, json.loads(change or "{}"))
            # The rows are copied, as they hold parts of states that go on changing.
            rows = None if change is None else json.loads(json.dumps(list(differences(before, after))))
            deltas.apply(before, json.loads(change or "{}"))
            ticks.append({"tick": tick, "acts": acts, "more_acts": more_acts, "events": events, "changes": rows})
        return {
            "start": self.counterexample["steps"][0],
            "ticks": ticks,
            "problem": self.counterexample["problem"],
            "causes": self.counterexample.get("causes", []),
            "reproduced": self.is_reproduced,
        }


def reenact(
    store: Store, worker: Worker, proposal: Proposal, counterexample: Counterexample, minds: Minds
) -> Reenactment:
    """Play a proposal's counterexample on the patched program."""
    engine = _start(store, worker, proposal, counterexample)
    script, problem = counterexample["script"], counterexample["problem"]
    fixed = problem["message"].split()[:1] if problem["kind"] == "protected" else []  # it begins with the field
    setting = TrialSetting(minds=minds, fixed=fixed, audited=[])
    replay = engine.send(ReplayScript(setting, script, [], with_changes=True))
    is_reproduced = any(
        (failure.problem.kind, failure.problem.message, failure.ticks)
        == (problem["kind"], problem["message"], len(script["ticks"]))
        for failure in replay.failures
    )
    scenes = [Scene(counterexample["tick"], [], 0, [], "{}"), *replay.scenes]
    return Reenactment(counterexample, engine.dump(), scenes, is_reproduced)


def _start(store: Store, worker: Worker, proposal: Proposal, counterexample: Counterexample) -> Engine:
    """An engine at the state that the counterexample starts from, running the patched program."""
    program = assemble(proposal["source"], base=reader.program_at(store, proposal["gated_at"]))
    if counterexample["start"] == "live":
        engine = check_out(store, worker, counterexample.get("commit", proposal["gated_at"]))
        engine.step([patch_input("", None, "", "", proposal["migration"], proposal["amend"])], program)
    else:
        engine = Engine(Loaded(worker, program))
        params = counterexample["params"] or {}
        engine.step([{"kind": "setup", "seed": counterexample["setup_seed"], "params": params}])
    return engine
