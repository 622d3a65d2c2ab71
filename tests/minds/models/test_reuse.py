"""Which branches share replies, and what goes along when one is handed over."""

import io
import itertools
from pathlib import Path

import pytest

import worldcode
from support.model_runs import WORK, scenario, varied
from support.model_server import choice


def fickle():
    """Never gives the same reply twice."""
    numbers = itertools.count()
    return lambda request: WORK | {"note": f"note {next(numbers)}"}


def test_forks_and_siblings_reuse_replies_and_replicates_never_do(start, serve):
    server = serve(fickle())
    main = start("market", scenario(server, 2))
    main.run(2)
    same = main.fork("same", at=0).run(3)
    assert (same.calls, same.reused, main.repository.resolve("same@2")) == (2, 4, main.commit)
    sibling = main.fork("sibling", at=1).run(2)
    assert (sibling.calls, sibling.tokens, sibling.reused, sibling.commit) == (0, 0, 4, same.commit)
    changed = main.fork("changed", at=1, intervene="world.residents['r0'].bread = 9").run(1)
    assert (changed.calls, changed.reused) == (1, 1) and server.requests[-1].agent == "r0"

    path = Path(main.repository.location)
    worldcode.init(path.with_name("scenario.toml"), path, branch="second").close()
    replicates = [main.fork(name, at=0, replicate=True) for name in ("a", "b")]
    replicates += [main.fork(name, at=0, seed=1) for name in ("c", "d")] + [main.repository.branch("second")]
    summaries = [branch.run(1) for branch in replicates]
    assert [(summary.calls, summary.reused) for summary in summaries] == [(2, 0)] * 5
    assert replicates[0].fork("of-a", at=0).run(1).commit == summaries[0].commit


def test_a_fork_with_other_sampling_asks_again(start, serve):
    server = serve(fickle())
    main = start("market", scenario(server, 1))
    main.run(1)
    Path("warm.toml").write_text(scenario(server, 1, model="temperature = 1"))
    assert main.fork("warm", at=0, scenario="warm.toml").run(1).reused == 0


def test_a_person_who_plays_a_fork_is_asked_again_and_costs_nothing(start, serve, monkeypatch):
    main = start("market", scenario(serve(lambda request: WORK), 2, "budget.calls = 2"))
    monkeypatch.setattr("sys.stdin", io.StringIO("work\nwork\nbuy 1\n"))
    assert [main.run(1, play="r0").calls for _ in range(2)] == [1, 1]
    fork = main.fork("other", at=0)
    fork.run(1, play="r0")
    assert [row["action"] for row in fork.actions() if row["agent"] == "r0"] == ["buy"]


def test_a_fork_handed_over_alone_brings_its_past(start, serve):
    server = serve(lambda request: choice("pay", to="r0", amount=999) if request.form == "plan" else varied(request))
    main = start("market", scenario(server, 1, "budget.calls = 6"))
    main.run(4)
    middle = main.fork("middle", at=3)
    middle.run(1)
    end, repo = middle.fork("end"), main.repository
    end.run(1)
    assert end.flags() and len(repo.exchanges("end")) == 6

    repo.push("alone.worldcode", "end", name="renamed")
    assert repo.push("alone.worldcode", "end", name="renamed")[0]["records"] == 0
    with worldcode.open("alone.worldcode") as other:
        theirs = other.branch("renamed")
        for table in ("exchanges", "flags"):
            brought = [{k: v for k, v in row.items() if k != "inherited"} for row in getattr(other, table)("renamed")]
            assert brought == getattr(repo, table)("end")
        assert theirs.memories("r0") == end.memories("r0") and other.verify().ok
        assert theirs.fork("again", at=0).run(5).calls == 0
        assert theirs.run(2).commit == end.run(2).commit  # its parents' calls do not count against its budget

    repo.push("all.worldcode")
    with worldcode.open("all.worldcode") as other:
        assert other.exchanges("end") == repo.exchanges("end")


@pytest.mark.parametrize("kind", ["mind", "chain"])
def test_verify_and_pull_notice_a_missing_part_of_a_mind(start, serve, kind):
    main = start("market", scenario(serve(varied), 1))
    main.run(3)
    repo = main.repository
    repo._store.db.query("DELETE FROM objects WHERE rowid = (SELECT min(rowid) FROM objects WHERE kind = ?)", kind)
    assert "is missing" in repo.verify().damage[0]
    with pytest.raises(worldcode.HistoryError, match="is missing"):
        repo.push("other.worldcode")
