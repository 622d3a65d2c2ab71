"""Minds and retrievers that are a user's own Python class."""

import pytest

import worldcode
from support.household import HOUSE, cast, plans
from support.model_server import choice

SCENARIO = '[params]\nresidents = 2\n[[minds]]\nagents = "r0"\nclass = "own_minds:Giver"\n'
GIVER = """
from worldcode.lang import act

class Giver:
    def choose(self, observation, memory):
        memory.setdefault("cash", []).append(observation["view"]["me"]["cash"])
        return {}
"""
GIVES = 'act("pay", to="r1", amount=len(memory["cash"]))'


def write(tmp_path, number, returned):
    (tmp_path / f"world-{number}" / "own_minds.py").write_text(GIVER.format(returned))


def amounts(branch):
    return [row["args"].get("amount") for row in branch.actions() if row["agent"] == "r0"]


def test_its_memory_is_committed_and_replay_does_not_need_it(start, tmp_path):
    whole, split = start("market", SCENARIO), start("market", SCENARIO)
    write(tmp_path, 0, GIVES)
    write(tmp_path, 1, f"({GIVES},)")
    whole.run(3)
    split.run(1)
    split.run(2)
    assert amounts(whole) == [1, 2, 3] and split.commit == whole.commit
    (tmp_path / "world-0" / "own_minds.py").unlink()
    assert whole.replay().ok
    with pytest.raises(worldcode.UsageError, match="cannot make the mind own_minds:Giver"):
        whole.run(1)


@pytest.mark.parametrize("returned", ["1 // 0", "'work'", "act('pay', amount=float('nan'))", "memory.update(x={1})"])
def test_a_failure_pauses_the_run_until_the_class_is_mended(start, tmp_path, returned):
    main = start("market", SCENARIO)
    write(tmp_path, 0, returned)
    with pytest.raises(worldcode.Paused, match="own_minds:Giver failed for r0"):
        main.run(1)
    write(tmp_path, 0, GIVES)
    assert main.run(1).tick == 1 and amounts(main) == [1]


def test_a_model_and_a_class_can_take_over_from_each_other(start, serve, tmp_path):
    main, server = start("market", SCENARIO), serve(lambda request: choice("work"))
    write(tmp_path, 0, GIVES)
    main.run(2)
    main.run(1, model="scripted", base_url=server.url)
    main.run(1)
    assert amounts(main) == [1, 2, None, 3]


def test_it_is_not_asked_when_nothing_is_on_offer(start, tmp_path):
    world = """
        class World(Record): pass
        @setup
        def begin(world, ctx, residents: int = 0): pass
        @agents
        def who(world): return ["r0"]
        @action(when=lambda world, ctx: False)
        def never(world, ctx): pass
    """
    main = start(world, SCENARIO)
    write(tmp_path, 0, "1 // 0")
    assert main.run(1).tick == 1


def test_a_retriever_of_ones_own_picks_the_older_memories(start, serve, tmp_path):
    def retriever(returned):
        source = f"class Mine:\n    def retrieve(self, memories, query):\n        return {returned}\n"
        (tmp_path / "world-0" / "own_retriever.py").write_text(source)

    server = serve(plans(otherwise=choice("work")))
    main = start(HOUSE, cast(server, mind='memory.retriever = "own_retriever:Mine"'))
    retriever("[m for m in memories if m.tick == query.tick - 4]")
    main.run(6)
    assert server.requests[-1].memories == ["m2", "m6"]
    assert [[memory["id"] for memory in row] for row in main.trace("a")[-1]["retrievals"]] == [["m2"]]
    for returned in ("None", "[memories[0]._replace(text='forged')]", "1 // 0"):
        retriever(returned)
        with pytest.raises(worldcode.Paused, match="own_retriever:Mine failed for a"):
            main.run(1)
    assert main.tick == 6


def test_it_may_print_and_import_its_neighbours_as_it_runs(start, tmp_path, wc):
    main = start("market", SCENARIO)
    (tmp_path / "world-0" / "own_sums.py").write_text("GIFT = 4")
    write(tmp_path, 0, 'print("thinking") or act("pay", to="r1", amount=__import__("own_sums").GIFT)')
    for command in ("run", "-n", 1), ("whatif", "again", "--at", 0, "--actions", "minds", "--seed", 1):
        assert wc.json(*command, "--repo", main.repository.location)["tick"] == 1 and "thinking" in wc.err
    assert amounts(main) == [4]
