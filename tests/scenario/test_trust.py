"""A stranger's scenario imports nothing and sends nothing until the user says so."""

import io
from pathlib import Path

import pytest

import worldcode
from support.model_runs import WORK, varied

PAIR = 'pairs.two = { author = "theirs", critic = "theirs", guide = "theirs" }'
MINDS = {
    "a retriever": 'minds = [{ model = "theirs", memory.retriever = "planted:Planted" }]',
    "a person's retriever": 'minds = [{ person = true, memory.retriever = "planted:Planted" }]',
    "a script's retriever": 'minds = [{ memory.retriever = "planted:Planted" }]',
    "a script's embeddings": 'minds = [{ memory.embeddings = "theirs" }]',
    "roles and a pair": f'{PAIR}\nminds = [{{ model = "theirs", roles = {{ plan = "two", interview = "theirs" }} }}]',
}


@pytest.mark.parametrize("minds", MINDS.values(), ids=MINDS)
def test_no_key_of_a_scenario_and_no_command_reaches_out(start, serve, monkeypatch, tmp_path, minds):
    theirs, ours = serve(varied), serve(lambda request: WORK if request.form == "plan" else varied(request))
    models = f'models.theirs = {{ name = "theirs", base_url = "{theirs.url}" }}'
    main = start("market", f"params.residents = 1\n{models}\n{minds}")
    Path(main.repository.location).with_name("planted.py").write_text("open('imported', 'w').close()")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "another-user"))
    monkeypatch.setattr("sys.stdin", io.StringIO("work\n" * 9))

    main.estimate(5)
    main.run(3, model="theirs", base_url=ours.url)
    main.run(1, model="theirs", base_url=ours.url, play="r0")
    assert main.interview("r0", "Well?", model="theirs", base_url=ours.url)[0]["answer"] == "yes"
    for attempt in (
        lambda: main.run(1),
        lambda: main.run(1, play="r0"),
        lambda: main.run(1, base_url=ours.url),
        lambda: main.interview("r0", "Well?"),
        lambda: main.whatif("whatif", 0, actions="minds"),
        lambda: main.fork("fork", replicate=True).run(1),
    ):
        with pytest.raises(worldcode.UsageError, match="--trust"):
            attempt()
    assert not theirs.requests and not Path("imported").exists()
