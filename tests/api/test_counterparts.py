"""What a command does beyond its main answer, a notebook can do too."""

import json
from contextlib import closing
from pathlib import Path

import pytest

import worldcode
from worldcode.api.explorer import Explorer
from worldcode.history.metrics import flat


def test_a_new_scenario_runs_and_its_later_edits_are_noticed(tmp_path):
    world, scenario = map(Path, worldcode.new(tmp_path / "mine").files)
    with pytest.raises(worldcode.UsageError, match="already exists"):
        worldcode.new(tmp_path / "mine")
    with worldcode.init(scenario, tmp_path / "mine.worldcode") as repository:
        main = repository.branch()
        assert main.unused_edits() == [] and not main.asks_a_person
        world.write_text(world.read_text() + "EXTRA = 1\n")
        (notice,) = main.unused_edits()
        assert notice.startswith(f"{world} has edits")


def test_an_export_is_written_anywhere_but_over_the_repository(start, tmp_path):
    repository = start("market").repository
    text = repository.export("metrics", format="jsonl", out=tmp_path / "metrics.jsonl")
    assert (tmp_path / "metrics.jsonl").read_text() == text and json.loads(text.splitlines()[0])["tick"] == 0
    with pytest.raises(worldcode.UsageError, match="the repository itself"):
        repository.export("metrics", out=repository.file)


def test_a_base_goes_only_with_a_whole_text(start):
    with pytest.raises(worldcode.UsageError, match="whole file"):
        start("market").propose("RENT = 12", base=0)


def test_the_pages_explorer_agrees_with_the_branch_at_every_tick(start):
    main = start("market")
    main.run(3)
    with closing(Explorer(main.repository)) as explorer:
        series = explorer.moment().series([3, 0, 2, 1, 99], flat)
        assert [{"tick": tick, **series[tick]} for tick in sorted(series)] == main.metrics()
        for tick in (3, 1, 2):
            moment = explorer.moment("main", tick)
            agent = moment.agents()[0]
            assert (moment.state(), moment.previous().state()) == (main.state(tick), main.state(tick - 1))
            assert (moment.agents(), moment.mind(agent)) == (main.agents(tick), main.mind(agent, tick))
            assert moment.observation(agent) == main.observation(agent, tick)
            assert moment.observation(agent)["view"] == main.view(agent, tick)
            actions = [row for row in main.actions() if row["tick"] == tick]
            assert actions and [{"tick": tick, **row} for row in moment.actions()] == actions
        with pytest.raises(worldcode.UsageError, match="not on the branch"):
            explorer.moment(main.fork("early", at=1).name, main.commit)
