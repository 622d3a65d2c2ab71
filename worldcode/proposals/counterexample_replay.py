"""Plays a counterexample again, to give the state after each of its ticks."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from worldcode_library.store import Store
from worldcode_vm import deltas

from ..engine.engine import Engine, Step
from ..engine.programs import Loaded, assemble
from ..engine.worker import Stopped, Worker
from ..gate.reports import patch_input
from ..history import reader
from ..history.writer import check_out
from ..protocol.gate_reports import Counterexample
from ..protocol.inputs import Verdict
from ..protocol.requests.gate import ScriptedAct
from ..protocol.requests.sessions import Minds
from ..protocol.steps import Event, Outcome
from .proposal_log import Proposal

_INVARIANT = re.compile(r"^@invariant\b.*$", re.MULTILINE)
_VERDICTS = {"submitted": "pending", "endorsed": "committed"}  # as the gate's trials take them


class PlayedAct(ScriptedAct):
    """An act of the script, with how it ended."""

    outcome: Outcome


class Scene(NamedTuple):
    """One tick of a counterexample."""

    tick: int
    acts: Sequence[ScriptedAct]  # each is a PlayedAct if the tick finished
    events: list[Event]
    changes: list[bytes] | None  # None if the tick stopped, and so left no state


class Reenactment(NamedTuple):
    """A counterexample as it went when played again."""

    start: bytes
    scenes: list[Scene]  # the first is the start
    is_unchecked: bool = False  # the last state broke an invariant, so no run would have kept it

    def state(self, step: int) -> Any:
        """The state after the scene with this index."""
        state = json.loads(self.start)
        for scene in self.scenes[: step + 1]:
            for change in scene.changes or ():
                deltas.apply(state, json.loads(change))
        return state


def reenact(
    store: Store, worker: Worker, proposal: Proposal, counterexample: Counterexample, minds: Minds
) -> Reenactment:
    """Play a proposal's counterexample on the patched program."""

    def play(source: str) -> Reenactment:
        return _play(_start(store, worker, proposal, counterexample, source), counterexample, minds)

    played = play(proposal["source"])
    if played.scenes[-1].changes is None and counterexample["problem"]["kind"] == "invariant":
        # The broken state is what a reviewer wants to see, and only a world that does not check for it keeps it.
        unchecked = play(_INVARIANT.sub("", proposal["source"]))
        if len(unchecked.scenes) == len(played.scenes) and unchecked.scenes[-1].changes is not None:
            return unchecked._replace(is_unchecked=True)
    return played


def _start(store: Store, worker: Worker, proposal: Proposal, counterexample: Counterexample, source: str) -> Engine:
    """An engine at the state that the counterexample starts from, running `source`."""
    program = assemble(source, base=reader.program_at(store, proposal["gated_at"]))
    if counterexample["start"] == "live":
        engine = check_out(store, worker, proposal["gated_at"])
        engine.step([patch_input("", None, "", "", proposal["migration"], proposal["amend"])], program)
    else:
        engine = Engine(Loaded(worker, program))
        params = counterexample["params"] or {}
        engine.step([{"kind": "setup", "seed": counterexample["setup_seed"], "params": params}])
    if counterexample["script"]["seed"] != counterexample["setup_seed"]:
        engine.step([{"kind": "seed", "seed": counterexample["script"]["seed"]}])
    return engine


def _with_verdicts(engine: Engine, step: Step) -> list[Step]:
    """`step`, and a step for the verdict on each patch that the world proposed or endorsed in it."""
    entries = [entry for entry in step.read("standing", {}).get("proposals", []) if entry["status"] in _VERDICTS]
    verdicts: list[Verdict] = [
        {"kind": "verdict", "proposal": entry["id"], "status": _VERDICTS[entry["status"]], "text": ""}
        for entry in entries
    ]
    return [step, *(engine.step([verdict]) for verdict in verdicts)]


def _play(engine: Engine, counterexample: Counterexample, minds: Minds) -> Reenactment:
    """Play the script up to its end, or to the tick that stops."""
    script = counterexample["script"]
    start = engine.dump()
    scenes = [Scene(counterexample["tick"], [], [], [])]
    for tick, acts in enumerate(script["ticks"], counterexample["tick"] + 1):
        try:
            step = engine.step(acts, minds=minds if script["crowd"] else None, chosen=[act["agent"] for act in acts])
            changes = [part.sections["change"] for part in _with_verdicts(engine, step) if "change" in part.sections]
        except Stopped:
            scenes.append(Scene(tick, acts, [], None))
            break
        outcomes = zip(acts, step.read("outcomes", []), strict=False)
        played: list[PlayedAct] = [{**act, "outcome": outcome} for act, outcome in outcomes]
        scenes.append(Scene(tick, played, step.events(), changes))
    return Reenactment(start, scenes)
