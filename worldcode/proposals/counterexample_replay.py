"""Plays a counterexample again, to give the state after each of its ticks."""

import json
import re
from typing import Any, NamedTuple

from worldcode_library.store import Store
from worldcode_vm import deltas

from ..engine.engine import Engine, Step
from ..engine.programs import Loaded, assemble
from ..engine.worker import Stopped, Worker
from ..gate.reports import patch_input
from ..history import reader
from ..history.writer import check_out
from ..protocol.inputs import Verdict
from .proposal_log import Proposal

_INVARIANT = re.compile(r"^@invariant\b.*$", re.MULTILINE)
_VERDICTS = {"submitted": "pending", "endorsed": "committed"}  # as the gate's trials take them


class Scene(NamedTuple):
    """One tick of a counterexample."""

    tick: int
    acts: list[dict[str, Any]]  # those of the script, each with its `outcome` if the tick finished
    events: list[dict[str, Any]]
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
    store: Store, worker: Worker, proposal: Proposal, counterexample: dict[str, Any], minds: list[Any]
) -> Reenactment:
    def play(source: str) -> Reenactment:
        return _play(_start(store, worker, proposal, counterexample, source), counterexample, minds)

    played = play(proposal["source"])
    if played.scenes[-1].changes is None and counterexample["problem"]["kind"] == "invariant":
        # The broken state is what a reviewer wants to see, and only a world that does not check for it keeps it.
        unchecked = play(_INVARIANT.sub("", proposal["source"]))
        if len(unchecked.scenes) == len(played.scenes) and unchecked.scenes[-1].changes is not None:
            return unchecked._replace(is_unchecked=True)
    return played


def _start(store: Store, worker: Worker, proposal: Proposal, counterexample: dict[str, Any], source: str) -> Engine:
    program = assemble(source, base=reader.program_at(store, proposal["gated_at"]))
    if counterexample["start"] == "live":
        engine = check_out(store, worker, proposal["gated_at"])
        engine.step([patch_input("", None, "", "", proposal["migration"], proposal["amend"])], program)
    else:
        engine = Engine(Loaded(worker, program))
        engine.step([{"kind": "setup", "seed": counterexample["setup_seed"], "params": counterexample["params"]}])
    if counterexample["script"]["seed"] != counterexample["setup_seed"]:
        engine.step([{"kind": "seed", "seed": counterexample["script"]["seed"]}])
    return engine


def _with_verdicts(engine: Engine, step: Step) -> list[Step]:
    entries = [entry for entry in step.read("standing", {}).get("proposals", []) if entry["status"] in _VERDICTS]
    verdicts: list[Verdict] = [
        {"kind": "verdict", "proposal": entry["id"], "status": _VERDICTS[entry["status"]], "text": ""}
        for entry in entries
    ]
    return [step, *(engine.step([verdict]) for verdict in verdicts)]


def _play(engine: Engine, counterexample: dict[str, Any], minds: list[Any]) -> Reenactment:
    script, start, scenes = counterexample["script"], engine.dump(), [Scene(counterexample["tick"], [], [], [])]
    for tick, acts in enumerate(script["ticks"], counterexample["tick"] + 1):
        try:
            step = engine.step(acts, minds=minds if script["crowd"] else None, chosen=[act["agent"] for act in acts])
            changes = [part.sections["change"] for part in _with_verdicts(engine, step) if "change" in part.sections]
        except Stopped:
            scenes.append(Scene(tick, acts, [], None))
            break
        done = [act | {"outcome": outcome} for act, outcome in zip(acts, step.read("outcomes", []), strict=False)]
        scenes.append(Scene(tick, done, step.read("events", []), changes))
    return Reenactment(start, scenes)
