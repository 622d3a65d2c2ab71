"""A real, small model plays the market. Only the protocol is checked, never the model's sense."""

import http.client
import json
import os
import signal
import socket
import subprocess
import time
from contextlib import closing, contextmanager, suppress

import pytest

from harness import ROOT

pytestmark = pytest.mark.skipif(
    os.environ.get("WORLDCODE_TEST_LOCAL_MODEL") != "1",
    reason="set WORLDCODE_TEST_LOCAL_MODEL=1 to run a real model; the first time, that needs micromamba and a download",
)

PATIENCE = 900  # seconds; the first start installs the server and converts the model
SCENARIO = """
seed = 7
concurrency = 1  # the server answers one request at a time
params.residents = 2
models.local = { name = "local", temperature = 0, max_tokens = 200, timeout = 600 }
"""


def is_ready(port):
    with suppress(OSError), closing(http.client.HTTPConnection("127.0.0.1", port, timeout=5)) as connection:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    return False


@contextmanager
def local_model(log):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with log.open("w") as output:
        command = [ROOT / ".ci" / "local-model" / "serve", "360M", str(port)]
        env = {"LLAMA_ARG_THREADS": "1", **os.environ}  # its threads spin on each other when the cores are busy
        server = subprocess.Popen(command, stdout=output, stderr=output, env=env, start_new_session=True)
    try:
        deadline = time.monotonic() + PATIENCE
        while not is_ready(port):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()[-3000:]
            time.sleep(0.25)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)  # its own group, with any installer that it is waiting for
        server.wait()


def test_a_real_model_acts_and_the_run_replays_with_the_server_stopped(start, tmp_path):
    main = start("market", SCENARIO)
    with local_model(tmp_path / "server.log") as url:
        summary = main.run(2, model="local", base_url=url)

    exchanges = main.repository.exchanges()
    assert {(row["tick"], row["agent"]) for row in exchanges} == {(1, "r0"), (1, "r1"), (2, "r0"), (2, "r1")}
    assert all(row["tokens"]["completion"] > 0 for row in exchanges)
    replies = {(row["tick"], row["agent"], row["reply"]) for row in exchanges if not row["flaw"]}
    chosen = {(tick, agent): json.loads(reply)["choice"] for tick, agent, reply in replies}
    actions = main.actions()
    assert actions and summary.faults == 0
    for row in actions:
        assert chosen[row["tick"], row["agent"]] == {"action": row["action"], "args": row["args"]}

    replay = main.replay()
    assert replay.ok and replay.commit == summary.commit
