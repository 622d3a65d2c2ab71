"""Histories whose hashes and seals are all in order, and which are false or malformed all the same."""

import json
from contextlib import suppress

import pytest

import worldcode
from worldcode_library import commits, encoding
from worldcode_library.store import raw


@pytest.fixture
def main(start):
    main = start("market", params={"residents": 2})
    main.run(8)
    return main


def forge(main, name, tick, **sections):
    """A branch like `main`, but for these sections of one commit."""
    store, parent = main._store, None
    for link in reversed(list(commits.ancestry(store, main.commit))):
        commit = commits.read(store, link.id)._replace(parent=parent)
        if commit.tick == tick:
            stored = {kind: value if value is None else store.put_json(kind, value) for kind, value in sections.items()}
            commit = commit._replace(**stored)
        parent = commits.add(store, commit, commit.state, link.backlog)
    store.move(name, None, parent)
    return main.repository.branch(name)


def test_replay_names_the_first_tick_and_path_that_differ(main):
    change = main._store.get_json(commits.read(main._store, main.repository.resolve("main@3")).change)
    forgeries = [
        (3, {"change": change | {"treasury": 1}}, "state.treasury"),
        (4, {"outcomes": ["ok", ["refused", "no"]]}, "outcomes.1"),
        (5, {"metrics": {"hungry": 99}}, "metrics.hungry"),
        (7, {"events": None}, "events"),
        (6, {"standing": {"seed": 1, "params": {"residents": 2}}}, "standing.seed"),
    ]
    for number, (tick, sections, path) in enumerate(forgeries):
        result = forge(main, f"forged{number}", tick, **sections).replay()
        assert (result.ok, result.divergence["tick"], result.divergence["path"]) == (False, tick, path)
    assert main.repository.verify().ok
    assert main.replay().ok


def test_replay_finds_a_forged_snapshot(main):
    store, name, true = main._store, main.repository.resolve("main@5"), main.state(5)
    link = commits.link(store, name)._replace(snapshot=store.put_json("state", true | {"minted": 1}))
    store.db.query(
        "UPDATE lineage SET snapshot = ?, seal = ? WHERE id = ?", raw(link.snapshot), encoding.seal(*link), raw(name)
    )
    assert list(main.replay().divergence.values()) == [5, name, "state.minted", 1, true["minted"]]


def test_a_forged_index_cannot_send_a_walk_round_in_circles(main):
    store, name = main._store, main.repository.resolve("main@5")
    link = commits.link(store, name)._replace(parent=main.commit)
    store.db.query(
        "UPDATE lineage SET parent = ?, seal = ? WHERE id = ?", raw(main.commit), encoding.seal(*link), raw(name)
    )
    for ask in (main.log, main.state, main.replay, lambda: main.repository.push("copy")):
        with pytest.raises(worldcode.HistoryError, match="index of commits is damaged"):
            ask()
    assert not main.repository.verify().ok


ACT = {"kind": "act", "agent": "r0", "action": "work"}
MALFORMED = [
    (8, "inputs", 5),
    (8, "inputs", [ACT | {"agent": ["r0"]}]),
    (8, "inputs", [ACT, {"kind": "patch"}]),
    (0, "inputs", None),
    (0, "inputs", [{"kind": "seed", "seed": 1}]),
    (8, "outcomes", [[], {}]),
    (8, "outcomes", None),
    (8, "events", [{"by": "x", "text": "y", "to": 3}]),
    (8, "metrics", [1]),
    (8, "change", {"residents": {"nobody": {"cash": 1}}}),
    (8, "change", json.loads('{"treasury":[' + "[" * 600 + "]" * 600 + "]}")),
    (0, "state", [1]),
    (8, "standing", {"seed": "x"}),
    (8, "standing", None),
    (8, "minds", {"children": {"0": 5}}),
    (8, "minds", {"items": {"policy/r0": 5}}),
    (8, "program", {"semantics": 1, "limits": {"nonsense": 1}, "modules": {}}),
]


def test_malformed_sections_give_errors_of_ours(main):
    repo = main.repository
    for number, (tick, section, value) in enumerate(MALFORMED):
        forged = forge(main, f"forged{number}", tick, **{section: value})
        asks = [forged.state, forged.log, forged.events, forged.actions, forged.metrics]
        for ask in [*asks, lambda name=forged.name: repo.show(name)]:
            with suppress(worldcode.HistoryError):
                ask()
        # A crashed worker would show as Paused, which is not caught here.
        with suppress(worldcode.HistoryError, worldcode.WorldError):
            if section in ("minds", "standing") or value is None:  # what only a run reads, or goes without
                forged.run(1)
            elif section in ("inputs", "program", "change", "state"):
                assert not forged.replay().ok, (section, value)
