"""How fast an agent's memory is searched."""

import json
import random
from collections.abc import Iterator
from functools import partial
from itertools import accumulate
from statistics import median

from worldcode.minds.memory.memories import Memories
from worldcode.minds.memory.retrieval import Query, rank
from worldcode.minds.settings import Recall
from worldcode_library import chains
from worldcode_library.store import Store

from .timing import Row, seconds, start

_MEMORIES, _QUERIES = 50_000, 50
_VOCABULARY = [a + b + c for a in "bcdfghjklmnprstvwz" for b in ("a", "e", "i", "o", "ou") for c in "dgklmnprstx"]
_VOCABULARY += [word + ending for word in _VOCABULARY for ending in ("ed", "ing", "er", "ly")]
_ZIPF = list(accumulate(1 / at for at in range(1, len(_VOCABULARY) + 1)))
_PLACES = ["home", "market", "bakery", "mill", "square"]


def _prose(rng: random.Random, words: int) -> str:
    return " ".join(rng.choices(_VOCABULARY, cum_weights=_ZIPF, k=words))


def _memory(rng: random.Random) -> tuple[str, str, int]:
    """Half are an agent's routine, and the rest talk, notes and reflections in words of natural frequencies."""
    cash, draw = rng.randrange(500), rng.random()
    if draw < 0.5:
        deed = rng.choice(["work", "buy(loaves=2)", f"pay(to=r{rng.randrange(50)}, amount=6)"])
        return "observation", f"I did {deed}. I saw: me.cash {cash} -> {cash + 6}; me.bread 2 -> 1.", 1
    if draw < 0.8:
        return "observation", f"I heard: r{rng.randrange(50)} says: {_prose(rng, rng.randint(5, 30))}", 6
    return ("note", _prose(rng, 20), 3) if draw < 0.95 else ("reflection", _prose(rng, 40), 7)


def _topic(rng: random.Random) -> Query:
    """As a plan's: five pieces of news, the objective and the view."""
    view = json.dumps({"me": {"cash": rng.randrange(500), "bread": 2, "hungry": False}, "place": "market"})
    text = "\n".join([*(_memory(rng)[1] for _ in range(5)), _prose(rng, 40), view])
    return Query(text, "r0", _MEMORIES // 2, "market", 10)


def retrieval() -> Iterator[Row]:
    rng, written, recall = random.Random(0), Memories(), Recall()
    store: Store = start("market").repository._store
    chain = None
    with store.transaction():
        for at in range(_MEMORIES):
            written.add(at // 2, *_memory(rng), rng.choice(_PLACES))
            if at % 2:  # a tick's worth
                chain, written.unsaved = chains.extend(store, chain, written.unsaved), []
    loaded: list[Memories] = []
    loading = seconds(lambda: loaded.append(Memories(chains.read(store, chain))))
    indexing = seconds(lambda: rank(loaded[0], _topic(rng), recall))
    times = [1000 * seconds(partial(rank, loaded[0], _topic(rng), recall)) for _ in range(_QUERIES)]
    figure = f"{median(times):.1f} ms; the slowest of {_QUERIES} took {max(times):.1f} ms"
    yield Row(f"Top 10 of {_MEMORIES:,} generated memories, by BM25", figure, "≤ 20 ms", median(times) <= 20)
    yield Row("Loading and indexing them, once a run", f"{loading:.2f} s + {indexing:.2f} s")
