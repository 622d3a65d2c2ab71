import itertools
import os
import signal
import textwrap

import pytest

import worldcode
from support.harness import EXAMPLES, PRELUDE, Cli, InProcess
from support.model_server import ModelServer
from support.postgres_server import PostgresServer
from worldcode.cli.app import output
from worldcode.engine.programs import Loaded, assemble
from worldcode.engine.worker import Worker
from worldcode.protocol.requests.gate import RunExamples

# Each of these has a small world, and a fixture of the same name that starts it.
pytest_plugins = ["support.garden", "support.shop", "support.tavern"]


def pytest_collection_modifyitems(items):
    if not os.environ.get("WORLDCODE_TEST_SLOW"):
        for item in items:
            if item.get_closest_marker("slow"):
                item.add_marker(pytest.mark.skip(reason="it is slow; set WORLDCODE_TEST_SLOW=1"))


@pytest.fixture(autouse=True, scope="session")
def interruptible():
    """A job in the background ignores Ctrl-C, and would hand that on to the commands that tests interrupt."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test has its own folder and its own user state, and no model server but one that it starts."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "WORLDCODE_REPO", "PG")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "user-state"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli():
    return Cli()


@pytest.fixture
def serve():
    """Starts a scripted model server."""
    servers = []

    def serve(script, **more):
        servers.append(ModelServer(script, **more))
        return servers[-1]

    yield serve
    for server in servers:
        server.stop()


@pytest.fixture
def wc(capsys, monkeypatch):
    """The command, where a process of its own would only add the time to import the model client."""
    for name in ("FORCE_COLOR", "TTY_COMPATIBLE", "WORLDCODE_DEBUG"):
        monkeypatch.delenv(name, raising=False)
    yield InProcess(capsys, monkeypatch)
    vars(output).pop("_consoles", None)


@pytest.fixture(scope="session")
def postgres():
    """One server for all the tests of this process. A test that stops it starts it again."""
    with PostgresServer() as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    """A place with no repository yet. It has the password in it."""
    return postgres.place()


@pytest.fixture(params=["sqlite", "postgres"])
def new_place(request, tmp_path):
    """Each call gives another place with no repository yet. The test runs once for each kind of store."""
    if request.param == "postgres":
        return request.getfixturevalue("postgres").place
    numbers = itertools.count()
    return lambda: str(tmp_path / f"store-{next(numbers)}")


@pytest.fixture
def start(tmp_path):
    """Gives the main branch of a new repository. `world` is an example's name, or source that follows PRELUDE."""
    repositories, numbers = [], itertools.count()

    def start(world, scenario="", **options):
        folder = tmp_path / f"world-{next(numbers)}"
        folder.mkdir()
        if "\n" in world or scenario:
            example = EXAMPLES / world / "world.py" if "\n" not in world else None
            source = example.read_text() if example else PRELUDE + textwrap.dedent(world)
            (folder / "world.py").write_text(source, encoding="utf-8")
            (folder / "scenario.toml").write_text(textwrap.dedent(scenario), encoding="utf-8")
            world = folder / "scenario.toml"
        repositories.append(worldcode.init(world, folder / "repo.worldcode", **options))
        return repositories[-1].branch("main")

    yield start
    for repository in repositories:
        repository.close()


@pytest.fixture
def run_examples():
    """Gives each example's problems. The gate shows only the first example that fails."""

    def run(source, **limits):
        with Worker() as worker:
            return Loaded(worker, assemble(PRELUDE + source, limits)).send(RunExamples())

    return run
