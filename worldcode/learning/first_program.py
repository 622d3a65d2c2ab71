"""Finds the program that learning starts from, and makes a branch of it."""

import os
from typing import Any, NamedTuple

from worldcode_library.store import Store

from ..engine.engine import Engine, Step
from ..engine.programs import Loaded, in_world
from ..engine.worker import Stopped, Worker
from ..history import reader, refs
from ..protocol.errors import HistoryError, UsageError, WorldError
from ..protocol.inputs import WORLD, WORLD_FILE, Program
from ..protocol.requests.learning import PredictSteps
from ..runs import init
from ..scenario import scenario_file, settings


class Start(NamedTuple):
    program: Program
    file: str = WORLD_FILE
    params: dict[str, Any] = {}
    branch: str | None = None  # that it came from
    worker: scenario_file.WorkerSection = scenario_file.WorkerSection()


def find(store: Store | None, world: str) -> Start:
    """`world` is a file, a ref, or an example's name."""
    unknown = None
    if store is not None and not os.path.isfile(world):
        try:
            program, branch = reader.program_at(store, refs.resolve(store, world)), refs.branch_of(store, world)
            return Start(program, branch=branch, worker=settings.load(store, branch).scenario.worker)
        except UsageError as error:
            unknown = error
    try:
        found = scenario_file.find(world)
    except UsageError:
        if unknown is None or os.path.exists(world):
            raise
        raise UsageError(f"{world} is no file, example, branch or commit", unknown.hint) from None
    return Start(init.program_of(found), str(found.file), found.scenario.params, worker=found.scenario.worker)


def set_up(worker: Worker, start: Start) -> tuple[Engine, Step]:
    try:
        engine = Engine(Loaded(worker, start.program))
        engine.loaded.send(PredictSteps([]))
        return engine, engine.step([{"kind": "setup", "seed": 0, "params": start.params}])
    except Stopped as stopped:
        problems = tuple(map(in_world(start.program, start.file), stopped.problems))
        raise WorldError("learning cannot start from this program", problems=problems) from None


def found_branch(store: Store, branch: str, start: Start, engine: Engine, step: Step) -> None:
    own = scenario_file.Scenario(worker=start.worker)
    init.commit_setup(store, branch, engine, step, settings.Settings(own, WORLD_FILE, "", settings.new_pool()))


def require_resumable(store: Store, branch: str, worker: Worker, start: Start | None) -> None:
    """The same command again resumes, so `start` may be the program that the branch began with."""
    head, hint = refs.head(store, branch), "learn on a new branch, with --branch NAME"
    program = reader.program_at(store, head)
    own = (program["modules"][WORLD], reader.program_at(store, refs.at_tick(store, head, 0))["modules"][WORLD])
    if start is not None and start.program["modules"][WORLD] not in own:
        raise HistoryError(f"the branch {branch} exists, and began with another program", hint)
    try:
        Loaded(worker, program).send(PredictSteps([]))
    except Stopped as stopped:
        message = f"the branch {branch} is not a model of an environment: {stopped.problems[0].message}"
        raise HistoryError(message, hint) from None
