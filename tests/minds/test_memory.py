"""Retrieval, and memories as a part of history. The replies and embeddings are scripted."""

import math
import os
import random
import subprocess
import zlib

import pytest

import worldcode
from support.household import BELIEF, HOUSE, asked, cast, lesson, line, plans, texts
from support.model_server import choice, plan, step
from worldcode.minds.memory.memories import Memories
from worldcode.minds.memory.retrieval import Query, rank
from worldcode.minds.settings import Recall, Weights

WORDS = [first + second for first in "bcdfgh" for second in ("an", "en", "in", "on", "un")]
OTHERS = [python for python in os.environ.get("WORLDCODE_TEST_PYTHONS", "").split(os.pathsep) if python]


def plain_bm25(documents, query):
    mean = sum(map(len, documents)) / len(documents)

    def term(word, document):
        holders, count = sum(word in other for other in documents), document.count(word)
        rarity = math.log(1 + (len(documents) - holders + 0.5) / (holders + 0.5))
        return rarity * count * 2.2 / (count + 1.2 * (0.25 + 0.75 * len(document) / mean))

    return [sum(term(word, document) for word in set(query)) for document in documents]


@pytest.mark.parametrize("weighed", [*Weights.model_fields, "all"])
def test_ranking_agrees_with_a_plain_computation(weighed):
    for seed in range(5):
        rng, memories = random.Random(seed), Memories()
        weights = Weights(**{name: rng.uniform(0.5, 2) * (weighed in (name, "all")) for name in Weights.model_fields})
        for tick in range(0, 600, 10):
            text, place = " ".join(rng.choices(WORDS, k=rng.randint(4, 12))), rng.choice(["hall", "attic", None])
            name = memories.add(tick, "note", text, rng.randint(1, 10), place).id
            for verb in ["retrieved", "helped"] * rng.randrange(4) + ["retrieved"] * rng.randrange(4):
                memories.change(verb, name)
        memories.change("forget", "m7", "m30")
        kept, query = list(memories), rng.choices(WORDS, k=6)
        relevance = plain_bm25([memory.text.split() for memory in kept], query)
        scores = {
            memory.id: weights.recency * 0.995 ** (700 - memory.tick)
            + weights.importance * memory.importance / 10
            + weights.relevance * match / max(relevance)
            + weights.place * (memory.place == "attic")
            + weights.usefulness * (memories.helped[at] + 1) / (memories.retrieved[at] + 2)
            for memory, match in zip(kept, relevance, strict=True)
            for at in [memory.tick // 10]
        }
        best = rank(memories, Query(" ".join(query).upper(), "a", 700, "attic", 10), Recall(weights=weights))
        expected = sorted(scores, key=lambda name: (-round(scores[name], 9), -int(name[1:])))[:10]
        assert [recalled.memory.id for recalled in best] == expected
        assert [recalled.scores["score"] for recalled in best] == pytest.approx([scores[n] for n in expected], abs=6e-4)


def test_memories_that_differ_only_in_their_numbers_do_not_crowd_out_the_rest():
    memories = Memories()
    for text in ["r1 owes me", "r2 owes me", "r3 owes me", *(f"I did work: cash {n} -> {n + 1}" for n in range(40))]:
        memories.add(1, "observation", text, 1)
    best = rank(memories, Query("work cash", "a", 2, None, 10), Recall())
    assert [recalled.memory.id for recalled in best] == ["m43", "m42", "m3", "m2", "m1"]


def whim(request):
    """A reply that depends on every byte of the prompt."""
    rng = random.Random(zlib.crc32(request.prompt.encode()))
    if request.form == "reflection":
        return lesson(request, " ".join(rng.choices(WORDS, k=4)))
    say = step("say", to=rng.choice("ab"), text=f"{rng.choice(WORDS)} \U0001fa77 \U00011f04")
    steps = [step("work", 2), step("spend", amount=rng.randint(1, 20)), step("move", room=rng.choice(WORDS)), say]
    conclusion = {"text": "so it goes", "evidence": request.memories[:1]}
    return plan(*rng.choices(steps, k=3), note=rng.choice(WORDS), conclusion=conclusion)


def bodies(server):
    bodies = sorted(repr(request.body) for request in server.requests)
    server.requests = []
    return bodies


@pytest.mark.slow
def test_a_resume_a_fork_and_another_process_render_the_same_prompts(start, serve, cli):
    server, recall = serve(whim), "memory.top = 3\nmemory.reflect_after = 12"
    scenario = cast(server, "a", recall, f'[[minds]]\nmodel = "m"\n{recall}\nmemory.embeddings = "m"')
    whole, split = (start(HOUSE + BELIEF, scenario) for _ in range(2))
    whole.run(8)
    later = sorted(
        repr(request.body) for request in server.requests if request.form != "embeddings" and request.tick > 4
    )
    prompts = bodies(server)
    for agent in "ab":  # by BM25, and by embeddings
        assert texts(whole, "reflection", agent) and any(row["retrieved"] for row in whole.memories(agent))
    assert any("'input'" in body for body in prompts)

    for _ in range(5):
        split.run(1)
    cli("--repo", split.repository.location, "run", "--ticks", 3, env=os.environ | {"PYTHONHASHSEED": "5"})
    assert bodies(server) == prompts and split.commit == whole.commit

    assert whole.fork("afresh", at=4, replicate=True).run(4).commit == whole.commit
    assert [body for body in bodies(server) if "'messages'" in body] == later
    assert whole.fork("again", at=4).run(4).commit == whole.commit and server.requests == []

    for number, python in enumerate(OTHERS):
        other = whole.fork(f"python-{number}", at=0, replicate=True)
        code = "import sys, worldcode; worldcode.open(sys.argv[1]).branch(sys.argv[2]).run(8)"
        subprocess.run([python, "-c", code, whole.repository.location, other.name], check=True)
        assert bodies(server) == prompts and other.commit == whole.commit


def gossip(request):
    """Passes the password on, in every way that a mind can, for as long as it is shown it."""
    knows = "swordfish" in request.prompt.lower()
    if request.form == "reflection":
        return lesson(request, "SWORDFISH matters" if knows else "nothing matters")
    if request.form == "answer":
        return {"answer": "yes" if knows else "no"}
    conclusion = {"text": "swordfish it is", "evidence": request.memories[:1]}
    telling = plan(step("work", 2), step("say", to="b", text="swordfish"), note="swordfish!", conclusion=conclusion)
    return telling if knows else choice("work")


def test_what_is_forgotten_comes_back_by_no_route(start, serve):
    server = serve(gossip)
    main = start(HOUSE, cast(server, mind='memory.reflect_after = 6\nmemory.embeddings = "m"'))
    told = [line(tick, "b", "say", to="a", text="the word is swordfish") for tick in (1, 2)]
    main.run(2, actions=told, others="minds")
    fork = main.fork("unaware", forget={"a": "Swordfish"})
    gone = {row["id"] for row in main.memories("a")} - {row["id"] for row in fork.memories("a")}
    server.requests = []
    fork.run(4)
    assert len(gone) >= 4 and fork.interview("a", "Do you know the word?")[0]["answer"] == "no"
    for request in server.requests:
        assert "swordfish" not in request.prompt.lower()
        assert gone.isdisjoint(request.prompt.translate(str.maketrans('",()[]', "      ")).split())
    assert fork.replay().ok and any("made to forget" in row["summary"] for row in fork.log())
    assert main.interview("a", "Do you know the word?")[0]["answer"] == "yes"


def test_a_memory_forgotten_by_its_id_is_cited_no_more(start, serve):
    server = serve(plans(otherwise=choice("work")))
    main = start(HOUSE, cast(server, mind="memory.reflect_after = 1"))
    main.run(1)
    assert main.memories("a")[1]["evidence"] == ["m1"]
    main.fork("unaware", forget={"a": "m1"}).run(1)
    assert "a lesson" in asked(server)[-1].last and "m1" not in asked(server)[-1].last
    with pytest.raises(worldcode.UsageError, match="no memory of 'm50'"):
        main.fork("wrong", forget={"a": "m50"})
    assert "wrong" not in str(main.repository.branches())


def test_whatif_shows_whether_a_planted_memory_mattered(start, serve, wc):
    main = start(HOUSE, cast(serve(gossip)))
    main.run(4)
    options = ["--at", 1, "--remember", "a=The word is swordfish.", "--actions", "minds"]
    result = wc.json("--repo", main.repository.location, "whatif", "told", *options)
    fork = main.repository.branch("told")
    assert result["divergence"]["tick"] == 4 and fork.replay().ok
    assert "The word is swordfish." in texts(fork, "observation") and "swordfish" not in str(main.memories("a"))


def test_memories_have_the_place_of_the_view_and_the_importance_of_the_event(start, serve):
    alarm = '@rule(every=2)\ndef alarm(world, ctx): ctx.emit("fire", importance=99, floor=2)'
    main = start(HOUSE + alarm, cast(serve(plans(otherwise=plan(step("move", room="attic"), step("work"))))))
    main.run(2)
    last = main.memories("a")[-1]
    assert (last["text"], last["place"], last["importance"]) == ('I heard: fire {"floor": 2}', "attic", 10)
    assert "fire" not in str(main.state())
