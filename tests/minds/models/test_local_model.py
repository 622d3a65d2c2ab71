"""A real, small model plays the market. Only the protocol is checked, never the model's sense."""

import json
import os

import pytest

from support.harness import ROOT

pytestmark = pytest.mark.skipif(
    os.environ.get("WORLDCODE_TEST_LOCAL_MODEL") != "1",
    reason="set WORLDCODE_TEST_LOCAL_MODEL=1 to run a real model; the first time, that needs micromamba and a download",
)

SCENARIO = """
params.residents = 1
models.local = { name = "local", temperature = 0, max_tokens = 400, timeout = 600 }
minds = [{ macroturn = 2 }]
"""


@pytest.mark.first
def test_a_real_model_plans_and_the_run_replays_with_the_server_stopped(start, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from benchmarks.local_model import local_model

    main = start("market", SCENARIO)
    with local_model("360M") as url:
        summary = main.run(1, model="local", base_url=url)

    plans = [row for row in main.repository.exchanges() if row["purpose"] == "plan"]
    assert all(row["tokens"]["completion"] > 0 and "estimated" not in row["tokens"] for row in plans)
    assert plans[-1]["request"]["response_format"]["json_schema"]["strict"]
    assert main.trace("r0")[0]["step"].startswith(json.loads(plans[-1]["reply"])["plan"][0]["action"])
    assert summary.faults == summary.invalid == 0 and main.replay().commit == summary.commit
