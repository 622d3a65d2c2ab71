import pytest

from model_server import ModelServer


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
