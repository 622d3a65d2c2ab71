import csv
import io
import json

import pytest

import worldcode
from worldcode.history import validation, writer
from worldcode_library import commits

QUICK = "[patches]\neffort = 0.05"
CRIER = """
class World(Record):
    said: int = 0

@agents
def criers(world):
    return ["a"]

@action(free=20)
def say(world, ctx, text: str):
    require(text != "no", "=not that")
    world.said += 1 // len(text)
    ctx.emit(text, echo=text)

@metric
def counts(world):
    return {"up": world.said, "down.low": -world.said}
"""


def test_refs_name_branches_ticks_and_prefixes(start):
    main = start("market", QUICK)
    repo, third = main.repository, main.run(3).commit
    main.propose("RENT = 12").approve()
    assert repo.resolve("main@3") == third != main.commit
    assert repo.resolve(third[:8]) == repo.resolve(third.upper()) == third
    assert repo.resolve(f"{third[:8]}@1") == repo.resolve("main@1")
    assert ("RENT = 20" in repo.source("main@3"), "RENT = 12" in repo.source("main")) == (True, True)
    mistakes = {"mian": "did you mean main", "main@4": "ticks 0 to 3", "main@-1": "branch@N", "": "no branch"}
    for ref, words in (mistakes | {"main@1@2": "branch@N", "0000000": "no branch or commit"}).items():
        with pytest.raises(worldcode.UsageError, match=words):
            repo.resolve(ref)
    for name in ("", "a b", "a@1", "-x", "a\n", "x" * 101):
        with pytest.raises(worldcode.UsageError, match="cannot name a branch"):
            main.fork(name)


def test_the_state_at_any_tick_is_the_replayed_one_whatever_the_snapshots(start, monkeypatch):
    plain = start("market")
    plain.run(40)
    monkeypatch.setattr(writer, "_LEAST_BACKLOG", 7_000)
    main = start("market")
    main.run(40)
    assert sum(link.snapshot is not None for link in commits.ancestry(main._store, main.commit)) > 3
    assert main.commit == plain.commit
    assert [main.state(tick) for tick in range(41)] == [plain.state(tick) for tick in range(41)]
    assert main.replay().state_hash == main.state_hash()


def test_a_plain_fork_stores_the_same_at_any_size(start):
    def growth(residents, ticks):
        main = start("market", params={"residents": residents})
        main.run(ticks)
        before = main.repository.verify().objects
        assert main.fork("side").commit == main.commit
        return main.repository.verify().objects - before

    assert growth(2, 1) == growth(200, 10) <= 2


def test_the_graph_covers_each_commit_once_with_children_first(start):
    main = start("market")
    main.run(8)
    main.fork("same", at=5)
    other = main.fork("other", at=2, seed=1)
    other.run(3)
    other.fork("third", at=3, silence="r0")
    rows = main.repository.graph()
    assert {(row["first_tick"], row["tick"], row["kind"], *row["branches"]) for row in rows} == {
        (3, 3, "silence", "third"),
        (4, 5, "tick", "other"),
        (3, 3, "tick"),
        (2, 2, "seed"),
        (6, 8, "tick", "main"),
        (3, 5, "tick", "same"),
        (1, 2, "tick"),
        (0, 0, "setup"),
    }
    order = [row["commit"] for row in rows]
    assert all(order.index(row["parent"]) > at for at, row in enumerate(rows[:-1]))
    origins = {row["name"]: row["forked_from"] for row in main.repository.branches()}
    assert origins == {"main": None, "same": "main@5", "other": "main@2", "third": "other@3"}


def test_show_and_diff_give_what_changed(start):
    main = start(CRIER)
    main.run(1, actions=[{"tick": 1, "agent": "a", "action": "say", "args": {"text": t}} for t in ("x", "no", "")])
    shown = main.repository.show()
    assert [(row["status"], row["reason"]) for row in shown["actions"]] == [
        ("ok", None),
        ("refused", "=not that"),
        ("fault", "error at line 12"),
    ]
    assert shown["summary"] == "1 ok, 1 refused, 1 fault"
    assert shown["changes"] == [{"path": "said", "old": 0, "new": 1}]
    back = main.repository.diff("main", "main@0")
    assert (back["diff"], back["changes"]) == ("", [{"path": "said", "old": 1, "new": 0}])
    assert back["metrics"][0] == {"path": "counts.up", "old": 1, "new": 0}


def test_exports_are_tidy_and_text_stays_text(start):
    formulas = ["=1+1", "+1", "-1", "@A1", " =1", "\t=1"]
    others = ['a,"b"\nc', "x;=1", "é", "\x1b[2J\x85"]
    main = start(CRIER)
    main.run(1, actions=[{"tick": 1, "agent": "a", "action": "say", "args": {"text": t}} for t in formulas + others])
    export = main.repository.export
    rows = list(csv.DictReader(io.StringIO(export("events"))))
    assert [row["text"] for row in rows] == [*(f"'{text}" for text in formulas), *others[:-1], "\\x1b[2J\\x85"]
    assert [json.loads(row["data"])["echo"] for row in rows] == formulas + others
    assert [json.loads(line)["text"] for line in export("events", format="jsonl").splitlines()] == formulas + others
    assert export("metrics").splitlines() == [
        "tick,metric,key,value",
        '0,"counts","up",0',
        '0,"counts","down.low",0',
        '1,"counts","up",1',
        '1,"counts","down.low",-1',
    ]


def test_exported_actions_play_to_the_same_commit(start, tmp_path):
    main, again = start("market"), start("market")
    main.run(9)
    (tmp_path / "actions").write_text(main.repository.export("actions", format="jsonl"))
    assert again.run(9, actions="actions").commit == main.commit
    (tmp_path / "actions").write_text(main.repository.export("actions"))
    with pytest.raises(worldcode.UsageError, match="--format jsonl"):
        again.run(1, actions="actions")


@pytest.mark.parametrize(
    ("section", "usual", "malformed"),
    [
        ("inputs", {"kind": "act", "agent": "a", "action": "say", "args": {}}, [{"args": None}, {"agent": 1}]),
        ("events", {"by": "say", "text": "hi", "to": ["a"]}, [{"to": None}, {"to": [1]}, {"text": None}]),
    ],
)
def test_the_quick_check_of_a_section_passes_only_what_the_full_one_does(section, usual, malformed):
    for flaw in ({}, *malformed):
        items = [usual, usual | flaw]
        is_usual = validation.has_usual_form(section, json.dumps(items).encode())
        assert is_usual == validation.fits(section, items) == (not flaw)
