import pytest

import worldcode
from support.harness import EXAMPLES

CASH = "@metric\ndef cash(world):\n    return {name: r.cash for name, r in world.residents.items()}\n"


@pytest.fixture
def main(start):
    main = start("market", "[patches]\neffort = 0.05")
    main.run(8)
    return main


def test_measure_and_find_agree_with_the_stored_states_and_commit_nothing(main):
    repo, before = main.repository, main.repository.verify()
    states = [main.state(tick) for tick in range(9)]
    rows = repo.measure(CASH)
    assert [(row["tick"], row["cash.r1"]) for row in rows] == [
        (tick, state["residents"]["r1"]["cash"]) for tick, state in enumerate(states)
    ]
    assert repo.measure(CASH, "main@6", since=5) == rows[5:7]
    first = next(tick for tick, state in enumerate(states) if state["treasury"] < 950)
    assert repo.find("world.treasury < 950") == {"tick": first, "commit": repo.resolve(f"main@{first}")}
    assert repo.find("money_in_town(world) != world.minted") is None
    assert repo.verify() == before


def test_a_field_that_a_patch_added_is_measured_from_there_on(main):
    main.propose(EXAMPLES / "market/patches/pass_count_shifts.py").approve()
    main.run(2)
    condition = "any(r.shifts for r in world.residents.values())"
    with pytest.raises(worldcode.WorldError, match="--since"):
        main.repository.find(condition)
    assert main.repository.find(condition, since=9)["tick"] == 9


@pytest.mark.slow
def test_questions_run_under_the_rules_of_the_vm(main):
    conditions = {
        "world.residents.clear()": "may only read",
        "open(world.treasury)": "open",
        "any(n < -world.treasury for n in range(10**12))": "fuel",
        "world.treasury = 1": "one expression",
        "world.treasury <": "the condition:1",
    }
    for condition, words in conditions.items():
        with pytest.raises(worldcode.WorldError, match=words):
            main.repository.find(condition)
    with pytest.raises(worldcode.WorldError, match=r"metrics:3: .*\n +return 1 // 0"):
        main.repository.measure("@metric\ndef broken(world):\n    return 1 // 0\n")
    with pytest.raises(worldcode.UsageError, match="defines no metric"):
        main.repository.measure("def forgotten(world):\n    return 1\n")
