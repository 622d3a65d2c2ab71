"""Drafting a scenario. Every model reply here is scripted."""

import re
import tomllib
from pathlib import Path

import pytest

import worldcode
from support.harness import InProcess
from support.model_server import ModelServer, completion, error
from worldcode.drafting.loop import template
from worldcode.drafting.promises import changes
from worldcode.drafting.requirements import shortfalls
from worldcode.engine.worker import Worker
from worldcode.scenario import scenario_file

WELL = template("example") + "\n"
LEAKY = WELL.replace("            world.well += 1\n", "")
SEEP = re.search(r"@rule\n.*?\n\n\n", WELL, re.DOTALL)[0]


@pytest.fixture
def cli(capsys, monkeypatch):
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    return InProcess(capsys, monkeypatch)


@pytest.fixture
def serve():
    servers = []

    def serve(*replies):
        left = iter(replies)
        servers.append(ModelServer(lambda request: next(left)))
        return servers[-1]

    yield serve
    for server in servers:
        server.stop()


def draft(server, description="a well", **options):
    return worldcode.draft(description, model="scripted", base_url=server.url, effort=0.02, **options)


def lacks(source):
    Path("world.py").write_text(source)
    with Worker() as worker:
        return "\n".join(shortfalls(worker, scenario_file.find("world.py")))


def test_the_example_in_the_prompt_is_accepted_and_shown_for_review(serve, cli):
    server = serve({"source": f"```python\n{WELL}```\n", "scenario": '[[minds]]\nclass = "os:system"'})
    description = 'a well\n[[minds]]\rclass = "x:Y"\x1b\u2028seed = 1'
    told = cli("draft", description, "well", "--model", "scripted", "--base-url", server.url, "--effort", 0.02)
    assert WELL in server.requests[0].prompt
    assert all(
        text in told for text in ("def water_is_conserved", "def drawn_water", "never ran", "model scripted wrote")
    )
    assert Path("well/world.py").read_text().partition("\n")[2] == WELL
    kept = tomllib.loads(Path("well/scenario.toml").read_text())
    assert kept == {"world": "world.py", "seed": 0, "patches": {"approval": "human"}}
    assert not list(Path().rglob("*.worldcode"))


def test_each_kind_of_failure_is_told_to_the_model_until_a_patch_mends_it(serve, tmp_path):
    unused = '\n\ndef unused():\n    return "never"\n'
    replies = (
        "no",
        {"source": WELL + "def broken(:\n"},
        {"source": LEAKY},
        {"source": "del x"},
        {"source": SEEP + unused},
    )
    server = serve(*replies)
    report = draft(server, folder=tmp_path / "well")
    assert (report["ok"], report["tries"], report["changed"]) == (True, 5, [])
    assert [request.form for request in server.requests] == ["world"] * 3 + ["repair"] * 2
    causes = "not valid JSON", "def broken(:", "water_is_conserved is broken", "did not apply"
    for request, cause in zip(server.requests[1:], causes, strict=True):
        assert cause in request.last.rpartition("```")[2] and str(tmp_path) not in request.prompt
    (line,) = [line for line in report["never_ran"] if "never" in line["code"]]
    assert Path("well/world.py").read_text().split("\n")[line["line"] - 1] == '    return "never"'


def test_a_repair_that_weakens_an_invariant_and_an_example_is_shown(serve, cli):
    weaker = LEAKY.replace("values()) == WATER", "values()) <= WATER").replace(
        "    assert sim.world.well == WATER\n", ""
    )
    server = serve({"source": LEAKY}, {"source": weaker, "whole": True})
    told = cli("draft", "a well", "--model", "scripted", "--base-url", server.url, "--effort", 0.02)
    assert "the invariant water_is_conserved was changed" in told
    assert "the example drawn_water_seeps_back was changed" in told
    assert re.search(r"- .*== WATER\n(.*\n)*.*\+ .*<= WATER", told)


def test_every_way_of_changing_a_promise_is_noticed():
    first = "MOST = 5\nclass World(Record):\n    def total(self):\n        return self.a\n"
    first += (
        "def fits(world):\n    return world.total() < MOST\n@invariant\ndef small(world):\n    return fits(world)\n"
    )

    def seen(*drafts):
        return [(row["change"], row["through"]) for row in changes(list(drafts))]

    assert seen(first, first.replace("fits(world)\n", "fits( world )  # the same\n")) == []
    assert seen(first, first.replace("= 5", "= 500")) == [("changed", "MOST")]
    assert seen(first, first + "MOST += 1\n") == [("changed", "MOST")]
    assert seen(first, first.replace("self.a", "0")) == [("changed", "World.total")]
    assert seen(first, first.replace("< MOST", "< MOST or True")) == [("changed", "fits")]
    assert seen(first, first.replace("@invariant\n", "")) == [("dropped", None)]
    assert seen(first + "def broken(:\n", first.replace("small", "other")) == [("dropped", None)]
    assert seen("x = 1\n", first, "x = 1\n") == [("dropped", None)]


def test_a_world_that_only_passes_check_is_not_accepted_and_is_kept(serve, cli):
    empty = "from worldcode.lang import Record\nclass World(Record):\n    count: int = 0\n"
    server = serve({"source": empty}, completion("{", "length"), *[completion("{", "length")] * 2)
    report = cli.json("draft", "x", "--model", "scripted", "--base-url", server.url, "--tries", 2, code=1)
    for lack in ("agent", "@action", "@view", "@policy", "@metric", "@invariant", "@example"):
        assert f"has no {lack}" in report["wrong"]
    assert "cut short" in report["wrong"] and Path("draft/world.py").read_text().endswith(empty)


def test_invariants_and_examples_that_cannot_fail_are_told_from_those_that_can():
    fields = "    debts: list[tuple[str, int]] = []\n    keeper: str | None = None\n    dry: bool = False\n"
    source = WELL.replace("class World(Record):\n", "class World(Record):\n" + fields)
    invariants = {
        "hollow_true": "True",
        "hollow_bound": "world.well >= 0",
        "hollow_same": "world.well == world.well",
        "sound_cap": "world.well <= 100000",
        "sound_items": "all(amount > 0 for _, amount in world.debts)",
        "sound_length": "len(world.debts) <= 50",
        "sound_unique": "len(set(world.debts)) == len(world.debts)",
        "sound_name": "world.keeper is None or world.keeper in world.neighbours",
        "sound_both": "not (world.dry and world.keeper == 'n0')",
    }
    examples = {
        "hollow_silent": "sim.act('n0', 'draw', buckets=1)",
        "hollow_constant": "sim.tick(1); assert 1 + 1 == 2",
        "hollow_either": "assert sim.act('n0', 'give', to='n1').ok in (True, False)",
        "hollow_crash": "assert sim.view('n0')['well'] or True",
        "sound_ok": "assert sim.act('n0', 'draw', buckets=1).ok",
        "sound_refused": "assert not sim.act('n0', 'give', to='n1').ok",
        "sound_setup": "assert sim.world.neighbours['n0'].water == 0",
        "sound_view": "assert 'well' in sim.view('n0')",
    }
    source += "".join(f"@invariant\ndef {name}(world):\n    return {body}\n" for name, body in invariants.items())
    source += "".join(f"@example\ndef {name}(sim):\n    {body}\n" for name, body in examples.items())
    hollow = [name for name in invariants | examples if name.startswith("hollow")]
    assert re.findall(r"(\w+) cannot fail", lacks(source)) == hollow


def test_an_outage_keeps_the_last_draft_and_says_what_is_wrong_with_it(serve):
    with pytest.raises(worldcode.Paused, match="no draft had come"):
        draft(serve(error(402, "insufficient credit")))
    assert not Path("draft").exists()
    with pytest.raises(worldcode.Paused, match="kept in draft") as paused:
        draft(serve({"source": LEAKY}, error(402, "insufficient credit")))
    assert "water_is_conserved" in paused.value.details["wrong"] and "tick" not in paused.value.hint
    assert Path("draft/world.py").read_text().endswith(LEAKY)


def test_a_users_files_are_never_overwritten_and_bad_input_costs_no_call(serve):
    server = serve()
    for name in ("world.py", "scenario.toml"):
        Path(name).mkdir()
        Path(name, name).write_text("mine")
    for bad in ({"folder": "world.py"}, {"folder": "scenario.toml"}, {"folder": "world.py/world.py"}, {"tries": 0}):
        with pytest.raises(worldcode.UsageError):
            draft(server, **bad)
    for description in (" ", "x" * 20_001):
        with pytest.raises(worldcode.UsageError, match="description"):
            draft(server, description)
    assert not server.requests

    def edit_meanwhile(request):
        if request.form == "repair":
            Path("draft/world.py").write_text("mine")
        return {"source": "x = 1 +\n" if len(server.requests) > 2 else f"x = {len(server.requests)}", "whole": True}

    server.script = edit_meanwhile
    with pytest.raises(worldcode.UsageError, match="was edited"):
        draft(server)
    assert {Path(name).read_text() for name in ("draft/world.py", "world.py/world.py")} == {"mine"}
