import pytest

from harness import InProcess
from model_server import ModelServer
from worldcode.cli.app import output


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
    for name in ("FORCE_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(name, raising=False)
    yield InProcess(capsys, monkeypatch)
    vars(output).pop("_consoles", None)
