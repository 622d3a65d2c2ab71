"""Starts histories: a new one from a scenario, or a fork of one that exists."""

import json
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NamedTuple

from worldcode_library import encoding
from worldcode_library.store import Store

from ..engine.engine import Engine
from ..engine.programs import Loaded, assemble, in_world
from ..engine.worker import Stopped, Worker
from ..history import refs
from ..history.writing import Writer, check_out
from ..minds.memory import LONGEST
from ..patches import proposals
from ..patches.desk import Desk
from ..wire.errors import HistoryError, Problem, UsageError, WorldError
from . import settings as branch_settings
from .data.files import contents, located
from .running import commit_between_ticks, relabel
from .scenario import Found, Scenario, read
from .settings import Settings


class Typed(str):
    """A parameter as it was typed on the command line. What it means depends on the parameter's type."""


def parameters(loaded: Loaded, given: dict[str, Any]) -> dict[str, Any]:
    values = dict(given)
    for name, value in given.items():
        shape = loaded.parameters.get(name, {}).get("shape", {})
        if isinstance(value, Typed) and shape.get("kind") != "str" and value not in shape.get("values", ()):
            with suppress(ValueError, RecursionError):
                values[name] = json.loads({"True": "true", "False": "false", "None": "null"}.get(value, value))
    try:
        return dict(json.loads(json.dumps(values, allow_nan=False)))
    except (TypeError, ValueError, RecursionError):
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


def check_policies(loaded: Loaded, scenario: Scenario) -> None:
    policies = [definition["name"] for definition in loaded.definitions("policy")]
    for mind in scenario.minds:
        if mind.policy and mind.policy not in policies:
            raise UsageError(f"the world has no policy {mind.policy}", f"it has: {', '.join(policies) or 'none'}")


def found_history(path: Path, branch: str, found: Found, seed: int | None, params: dict[str, Any]) -> Store:
    """The repository is made only once setup has succeeded."""
    refs.check_branch_name(branch)
    scenario, program = found.scenario, assemble(found.source, found.scenario.limits, data=contents(found.data))
    with Worker(scenario.rules().allowance) as worker:
        try:
            loaded = Loaded(worker, program, printing=True)
            check_policies(loaded, scenario)
            engine, seed = Engine(loaded, printing=True), check_seed(scenario.seed if seed is None else seed)
            step = engine.step(
                [{"kind": "setup", "seed": seed, "params": parameters(loaded, scenario.params | params)}]
            )
        except Stopped as stopped:
            stopped.problems = tuple(one._replace(message=located(one.message, found.data)) for one in stopped.problems)
            raise _failure(stopped, "the world cannot start", in_world(program, str(found.file))) from None
        store = Store(path, create=True)
        try:
            with store.transaction(durable=True):
                if store.head(branch) is not None:
                    hint = "start another history in it with --branch NAME, or name another with --repo"
                    raise HistoryError(f"{path} already has a branch {branch}", hint)
                Writer(store, branch, engine, None).commit(step)
                places = str(found.file.resolve()), str(found.folder.resolve())
                branch_settings.save(store, branch, Settings(scenario, *places, branch_settings.new_pool()))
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
    forget: tuple[tuple[str, str], ...] = ()  # each is an agent and a text, as in `remember`
    remember: tuple[tuple[str, str], ...] = ()
    replicate: bool = False

    def recipe(self, parent: str, at: str) -> str:
        given = [parent, at, self.patch and self.patch["id"], self.inputs(), str(self.scenario), self.replicate]
        return encoding.name("recipe", encoding.encode(given))[:20]

    def inputs(self) -> list[Any]:
        given: list[Any] = [] if self.seed is None else [{"kind": "seed", "seed": check_seed(self.seed)}]
        given += [] if self.intervention is None else [{"kind": "intervention", "source": self.intervention}]
        for verb, pairs in (("forget", self.forget), ("remember", self.remember)):
            for agent, text in pairs:
                if not (isinstance(text, str) and 0 < len(text.strip()) <= LONGEST):
                    raise UsageError(f"what {agent} is to {verb} must be text of 1 to {LONGEST:,} characters")
                given.append({"kind": "memory", "agent": agent, verb: text.strip()})
        return given + [{"kind": "silence", "agent": agent} for agent in self.silence]


def _require_passed(report: dict[str, Any]) -> None:
    for stage in report["stages"]:
        if stage["ok"] is False:
            steps = "".join(f"\n  {step}" for step in stage.get("counterexample", {}).get("steps", ()))
            message = f"the gate refused the patch at the stage '{stage['name']}', so there is no fork{steps}"
            error = WorldError(message, problems=tuple(Problem(**problem) for problem in stage["problems"]))
            error.details = {"stages": report["stages"]}
            raise error


def _land(desk: Desk, writer: Writer, patch: proposals.Proposal, report: dict[str, Any]) -> None:
    store, branch = desk.store, desk.branch
    proposals.file(store, branch, patch, report)
    proposals.decide(store, branch, patch["id"], "approved", proposals.this_person(), "given to fork", person=True)
    desk.land(writer, desk.get(patch["id"]), report)


def is_unfinished(store: Store, branch: str) -> bool:
    """Whether the branch is a what-if that has ticks left to live."""
    return "reached" in (store.latest(branch, "whatif") or {})


def fork(store: Store, name: str, at: str, parent: str, changes: Changes) -> None:
    """All or nothing: if the patch is refused or the intervention fails, there is no new branch."""
    refs.check_branch_name(name)
    recipe = changes.recipe(parent, at)
    if store.head(name) is not None:
        if is_unfinished(store, name) and store.latest(name, "fork").get("recipe") == recipe:
            return  # the same what-if again, which goes on from where it paused
        raise HistoryError(f"the branch {name} already exists", "choose another name")
    settings, inputs = branch_settings.load(store, parent), changes.inputs()
    if changes.scenario is not None:
        settings = Settings(
            read(changes.scenario), settings.world_file, str(changes.scenario.parent.resolve()), settings.pool
        )
    if changes.replicate or changes.seed is not None:
        settings = settings._replace(pool=branch_settings.new_pool())
    rules, report = settings.scenario.rules(), {}
    if changes.patch is not None:
        report = Desk(store, parent, rules).judge(changes.patch, at, for_fork=True)
        _require_passed(report)
    origin = {"from": parent, "at": at, "recipe": recipe, "by": proposals.this_person(), "time": proposals.now()}
    try:
        with ExitStack() as stack:
            writer = None
            if report or inputs:  # a plain fork starts no worker, so it costs the same at any size
                worker = stack.enter_context(Worker(rules.allowance))
                writer = Writer(store, name, check_out(store, worker, at, printing=True), at)
            stack.enter_context(store.transaction(durable=True))
            store.move(name, None, at)
            branch_settings.save(store, name, settings)
            store.append(name, "fork", "", origin)
            proposals.inherit(store, parent, name, at)
            if writer is not None:
                if changes.patch is not None:
                    _land(Desk(store, name, rules), writer, changes.patch, report)
                for given in inputs:
                    commit_between_ticks(writer, given)
    except Stopped as stopped:
        in_program = relabel(store, at, settings)

        def place(problem: Problem) -> Problem:
            if problem.file == "<intervention>":
                return problem._replace(file="the intervention", line=0, code=(changes.intervention or "").strip())
            return in_program(problem)

        raise _failure(stopped, "the change failed, so there is no fork", place) from None
