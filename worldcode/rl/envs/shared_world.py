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


class SharedWorld:
    """A world with a @reward, loaded in a worker. Each environment that uses it has a session of its own there."""

    def __init__(self, source: LoadedScenario, params: Mapping[str, Any]) -> None:
        self.source = source
        self.minds = source.scenario.policies()
        program = init.program_of(source)
        self._relabel = in_world(program, str(source.file))
        self.worker = Worker(source.scenario.rules().allowance)
        self.open_envs = 0
        self.abandoned: list[Engine] = []  # sessions to close later, as a finaliser must not use the worker
        with self.user_errors("the world cannot start"):
            self.loaded = Loaded(self.worker, program, printing=True)
        init.check_policies(self.loaded, source.scenario)
        self._params = init.parameters(self.loaded, source.scenario.params | dict(params))
        if not self.loaded.definitions("reward"):
            hint = "add a @reward of (world, ctx) that gives what ctx.actor earned in the last tick"
            raise UsageError(f"{source.file} has no @reward", hint)

    @contextmanager
    def user_errors(self, message: str) -> Iterator[None]:
        """Turn a failure of the worker or the store into the error that a user should see."""
        try:
            yield
        except Stopped as stopped:
            if stopped.problems[0].kind == "parameter":
                raise UsageError(stopped.problems[0].message, stopped.problems[0].hint) from None
            raise WorldError(message, problems=tuple(map(self._relabel, stopped.problems))) from None
        except StoreError as error:
            raise (Paused if isinstance(error, ServerUnavailable) else HistoryError)(str(error), error.hint) from None

    def _close_abandoned(self) -> None:
        while self.abandoned and self.worker.alive:
            self.abandoned.pop().close_session()

    def start(self, seed: int) -> tuple[Engine, Step]:
        """Open a new session, and run setup in it."""
        self._close_abandoned()
        setup: Setup = {"kind": "setup", "seed": init.check_seed(seed), "params": self._params}
        engine = Engine(self.loaded, printing=True)
        try:
            return engine, engine.step([setup])
        except Stopped:
            self.abandoned.append(engine)
            raise

    def first_agent(self) -> list[str]:
        """The first agent after setup, in a list that is empty if there is none."""
        with self.user_errors("the world cannot start"):
            engine = self.start(self.source.scenario.seed)[0]
        self.abandoned.append(engine)
        return engine.agents()[:1]

    def clone(self, engine: Engine) -> Engine:
        self._close_abandoned()
        return engine.clone()


class EpisodeBranches:
    """Commits each episode to a branch of its own."""

    def __init__(self, location: str | Path, source: LoadedScenario) -> None:
        self._store = Store(location, create=True)
        self._source = source
        self._names = (f"episode-{number}" for number in count(1))
        self.close = self._store.close

    def begin(self, engine: Engine, setup: Step) -> Writer:
        """Commit tick 0 to the first branch name that is free."""
        with self._store.transaction(durable=True):
            branch = next(name for name in self._names if self._store.head(name) is None)
            return init.commit_setup(self._store, branch, engine, setup, init.settings_of(self._source))
