"""Starts a new history from a scenario."""

import json
from pathlib import Path
from typing import Any

from worldcode_library.store import Store

from ..engine.engine import Engine, Step
from ..engine.programs import Loaded, Relabel, assemble, in_world
from ..engine.worker import Stopped, Worker
from ..history import refs
from ..history.writer import Writer
from ..protocol.errors import HistoryError, Problem, UsageError, WorldError
from ..protocol.inputs import Program
from ..scenario import settings as branch_settings
from ..scenario.data.files import contents, located
from ..scenario.scenario_file import LoadedScenario, Scenario
from ..scenario.settings import Settings
from ..text.arguments import Typed, literal


def parameters(loaded: Loaded, given: dict[str, Any]) -> dict[str, Any]:
    values = dict(given)
    for name, value in given.items():
        shape = loaded.parameters[name]["shape"] if name in loaded.parameters else None
        is_text = shape is not None and (shape["kind"] == "str" or value in shape.get("values", ()))
        if isinstance(value, Typed) and not is_text:
            values[name] = literal(value)
    return plain(values)


def plain(values: dict[str, Any]) -> dict[str, Any]:
    try:
        return dict(json.loads(json.dumps(values, allow_nan=False)))
    except (TypeError, ValueError, RecursionError):
        raise UsageError("parameters must be plain data: finite numbers, text, lists and dicts") from None


def bad_parameter(problem: Problem) -> UsageError:
    sources = "parameters come from --set, and from [params] in scenario.toml"
    return UsageError(problem.message, "; ".join(filter(None, [problem.hint, sources])))


def failure(stopped: Stopped, message: str, place: Relabel) -> UsageError | WorldError:
    first = stopped.problems[0]
    if first.kind == "parameter":
        return bad_parameter(first)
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


def program_of(found: LoadedScenario) -> Program:
    return assemble(found.source, found.scenario.limits, data=contents(found.data))


def settings_of(found: LoadedScenario) -> Settings:
    places = str(found.file.resolve()), str(found.folder.resolve())
    written = "" if found.scenario_file is None else str(found.scenario_file.resolve())
    return Settings(found.scenario, *places, branch_settings.new_pool(), written)


def set_up(
    worker: Worker, program: Program, scenario: Scenario, seed: int, params: dict[str, Any], place: Relabel
) -> tuple[Engine, Step]:
    try:
        loaded = Loaded(worker, program, printing=True)
        check_policies(loaded, scenario)
        engine, values = Engine(loaded, printing=True), parameters(loaded, params)
        return engine, engine.step([{"kind": "setup", "seed": check_seed(seed), "params": values}])
    except Stopped as stopped:
        raise failure(stopped, "the world cannot start", place) from None


def begin(store: Store, branch: str, engine: Engine, setup: Step, settings: Settings) -> Writer:
    """Commit tick 0."""
    with store.transaction(durable=True):
        if store.head(branch) is not None:
            hint = "start another history in it with --branch NAME, or name another with --repo"
            raise HistoryError(f"{store.name} already has a branch {branch}", hint)
        writer = Writer(store, branch, engine, None)
        writer.commit(setup)
        branch_settings.save(store, branch, settings)
    return writer


def found_history(
    place: str | Path, branch: str, found: LoadedScenario, seed: int | None, params: dict[str, Any]
) -> Store:
    """The repository is made only once setup has succeeded."""
    refs.check_branch_name(branch)
    scenario, program = found.scenario, program_of(found)

    def in_files(problem: Problem) -> Problem:
        return in_world(program, str(found.file))(problem._replace(message=located(problem.message, found.data)))

    with Worker(scenario.rules().allowance) as worker:
        seed = scenario.seed if seed is None else seed
        engine, setup = set_up(worker, program, scenario, seed, scenario.params | params, in_files)
        store = Store(place, create=True)
        try:
            begin(store, branch, engine, setup, settings_of(found))
        except BaseException:
            store.close()
            raise
    return store
