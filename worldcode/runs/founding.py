"""Starts histories: a new one from a scenario, or a fork of one that exists."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from worldcode_library.store import Store

from ..engine.engine import Engine
from ..engine.programs import Loaded, assemble, in_world
from ..engine.worker import Stopped, Worker
from ..history import refs
from ..history.writing import Writer, check_out
from ..patches import proposals
from ..patches.desk import Desk
from ..wire.errors import HistoryError, Problem, UsageError, WorldError
from . import settings as branch_settings
from .running import relabel
from .scenario import Found, read
from .settings import Settings


class Typed(str):
    """A parameter as it was typed on the command line. What it means depends on the parameter's type."""


def parameters(loaded: Loaded, given: dict[str, Any]) -> dict[str, Any]:
    values = dict(given)
    for name, value in given.items():
        shape = loaded.parameters.get(name, {}).get("shape", {})
        if isinstance(value, Typed) and shape.get("kind") != "str" and value not in shape.get("values", ()):
            with suppress(ValueError):
                values[name] = json.loads({"True": "true", "False": "false", "None": "null"}.get(value, value))
    try:
        return dict(json.loads(json.dumps(values, allow_nan=False)))
    except (TypeError, ValueError):
        raise UsageError("parameters must be plain data: finite numbers, text, lists and dicts") from None


def _failure(stopped: Stopped, message: str, place: Any) -> UsageError | WorldError:
    first = stopped.problems[0]
    if first.kind == "parameter":
        return UsageError(first.message, first.hint)
    return WorldError(message, problems=tuple(map(place, stopped.problems)))


def check_seed(seed: int) -> int:
    if type(seed) is not int or abs(seed) >= 1 << 64:
        raise UsageError("a seed must be a whole number of at most 64 bits")
    return seed


def found_history(path: Path, branch: str, found: Found, seed: int | None, params: dict[str, Any]) -> Store:
    """The repository is made only once setup has succeeded."""
    refs.check_branch_name(branch)
    scenario, program = found.scenario, assemble(found.source, found.scenario.limits)
    with Worker(scenario.rules().allowance) as worker:
        try:
            loaded = Loaded(worker, program, printing=True)
            policies = [definition["name"] for definition in loaded.definitions("policy")]
            for mind in scenario.minds:
                if mind.policy and mind.policy not in policies:
                    raise UsageError(
                        f"the world has no policy {mind.policy}", f"it has: {', '.join(policies) or 'none'}"
                    )
            engine, seed = Engine(loaded, printing=True), check_seed(scenario.seed if seed is None else seed)
            step = engine.step(
                [{"kind": "setup", "seed": seed, "params": parameters(loaded, scenario.params | params)}]
            )
        except Stopped as stopped:
            raise _failure(stopped, "the world cannot start", in_world(program, str(found.file))) from None
        store = Store(path, create=True)
        try:
            with store.transaction(durable=True):
                if store.head(branch) is not None:
                    hint = "start another history in it with --branch NAME, or name another with --repo"
                    raise HistoryError(f"{path} already has a branch {branch}", hint)
                Writer(store, branch, engine, None).commit(step)
                branch_settings.save(
                    store, branch, Settings(scenario, str(found.file.resolve()), str(found.folder.resolve()))
                )
        except BaseException:
            store.close()
            raise
    return store


class Changes(NamedTuple):
    """How a fork differs from its parent. With none, it is only a new name for a commit."""

    patch: proposals.Proposal | None = None
    seed: int | None = None
    intervention: str | None = None
    silence: tuple[str, ...] = ()
    scenario: Path | None = None

    def inputs(self) -> list[Any]:
        given: list[Any] = [] if self.seed is None else [{"kind": "seed", "seed": check_seed(self.seed)}]
        given += [] if self.intervention is None else [{"kind": "intervention", "source": self.intervention}]
        return given + [{"kind": "silence", "agent": agent} for agent in self.silence]


def fork(store: Store, name: str, at: str, parent: str, changes: Changes) -> None:
    """All or nothing: if the patch is refused or the intervention fails, there is no new branch."""
    refs.check_branch_name(name)
    if store.head(name) is not None:
        raise HistoryError(f"the branch {name} already exists", "choose another name")
    settings = branch_settings.load(store, parent)
    if changes.scenario is not None:
        settings = Settings(read(changes.scenario), settings.world_file, str(changes.scenario.parent.resolve()))
    rules, report = settings.scenario.rules(), None
    if changes.patch is not None:
        report = Desk(store, parent, rules).judge(changes.patch, at, for_fork=True)
        for stage in (stage for stage in report["stages"] if stage["ok"] is False):
            steps = "".join(f"\n  {step}" for step in stage.get("counterexample", {}).get("steps", ()))
            problems = tuple(Problem(**problem) for problem in stage["problems"])
            raise WorldError(
                f"the gate refused the patch at the stage '{stage['name']}', so there is no fork{steps}",
                problems=problems,
            )
    worker = Worker(rules.allowance) if report or changes.inputs() else None
    try:
        writer = Writer(store, name, check_out(store, worker, at, printing=True), at) if worker else None
        with store.transaction(durable=True):
            store.move(name, None, at)
            branch_settings.save(store, name, settings)
            store.append(
                name, "fork", "", {"from": parent, "at": at, "by": proposals.this_person(), "time": proposals.now()}
            )
            proposals.inherit(store, parent, name, at)
            if writer and changes.patch and report:
                proposals.file(store, name, changes.patch, report)
                proposals.decide(
                    store, name, changes.patch["id"], "approved", proposals.this_person(), "given to fork", person=True
                )
                desk = Desk(store, name, rules)
                desk.land(writer, desk.get(changes.patch["id"]))
            for given in changes.inputs():
                assert writer is not None
                writer.commit(writer.engine.step([given]))
    except Stopped as stopped:
        raise _failure(stopped, "the change failed, so there is no fork", relabel(store, at, settings)) from None
    finally:
        if worker is not None:
            worker.close()
