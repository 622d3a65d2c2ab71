"""What an environment and its clones share: one program in one worker, and where episodes are recorded."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from worldcode_library.errors import ServerUnavailable, StoreError
from worldcode_library.store import Store

from ...engine.engine import Engine, Step
from ...engine.programs import Loaded, in_world
from ...engine.worker import Stopped, Worker
from ...history.writer import Writer
from ...protocol.errors import HistoryError, Paused, UsageError, WorldError
from ...protocol.inputs import Setup
from ...runs import init
from ...scenario.scenario_file import LoadedScenario


class Arena:
    def __init__(self, found: LoadedScenario, params: Mapping[str, Any]) -> None:
        self.found, self.minds = found, found.scenario.policies()
        program = init.program_of(found)
        self._place, self.worker = in_world(program, str(found.file)), Worker(found.scenario.rules().allowance)
        self.users = 0
        self.dropped: list[Engine] = []  # by environments that were never closed; a finaliser must not use the worker
        with self.explaining("the world cannot start"):
            self.loaded = Loaded(self.worker, program, printing=True)
        init.check_policies(self.loaded, found.scenario)
        self._params = init.parameters(self.loaded, found.scenario.params | dict(params))
        if not self.loaded.definitions("reward"):
            hint = "add a @reward of (world, ctx) that gives what ctx.actor earned in the last tick"
            raise UsageError(f"{found.file} has no @reward", hint)

    @contextmanager
    def explaining(self, message: str) -> Iterator[None]:
        try:
            yield
        except Stopped as stopped:
            if stopped.problems[0].kind == "parameter":
                raise UsageError(stopped.problems[0].message, stopped.problems[0].hint) from None
            raise WorldError(message, problems=tuple(map(self._place, stopped.problems))) from None
        except StoreError as error:
            raise (Paused if isinstance(error, ServerUnavailable) else HistoryError)(str(error), error.hint) from None

    def tidy(self) -> None:
        while self.dropped and self.worker.alive:
            self.dropped.pop().close_session()

    def start(self, seed: int) -> tuple[Engine, Step]:
        self.tidy()
        setup: Setup = {"kind": "setup", "seed": init.check_seed(seed), "params": self._params}
        engine = Engine(self.loaded, printing=True)
        try:
            return engine, engine.step([setup])
        except Stopped:
            self.dropped.append(engine)
            raise

    def first_agent(self) -> list[str]:
        with self.explaining("the world cannot start"):
            engine = self.start(self.found.scenario.seed)[0]
        self.dropped.append(engine)
        return engine.agents()[:1]

    def clone(self, engine: Engine) -> Engine:
        self.tidy()
        return engine.clone()


class Recorder:
    """Commits each episode to a branch of its own."""

    def __init__(self, place: str | Path, found: LoadedScenario) -> None:
        self._store, self._found = Store(place, create=True), found
        self._names = (f"episode-{number}" for number in count(1))
        self.close = self._store.close

    def begin(self, engine: Engine, setup: Step) -> Writer:
        with self._store.transaction(durable=True):
            branch = next(name for name in self._names if self._store.head(name) is None)
            return init.begin(self._store, branch, engine, setup, init.settings_of(self._found))
