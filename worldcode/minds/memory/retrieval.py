"""Ranks memories by recency, importance, relevance, place and past usefulness.

A prompt must come out the same on any machine, so NumPy is asked only for what IEEE 754 fixes to the last bit.
"""

import base64
import re
import struct
from array import array
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import filterfalse
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from worldcode_vm.floats import log

from ...protocol.traces import Scores
from ..settings import Recall
from .memories import Memories, Memory, index_of

Floats = NDArray[np.float64]

# Each of these is a word by itself: scripts with no spaces, and the planes on which versions of Python disagree.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\U00010000-\U0010ffff"
_WORD = re.compile(f"[{_UNSPACED}]|[^\\W_{_UNSPACED}]+")
_ASCII_WORDS = bytes(byte if bytes([byte]).isalnum() else ord(" ") for byte in range(256)).lower()
_K1, _B = 1.2, 0.75  # the usual constants of BM25
_MOST_TERMS = 32  # the rarest in a query; common ones cost the most and tell the least
_POSTING = struct.Struct("=qq")  # a memory that holds a word, and how many times it does
_MOST_ALIKE = 2  # in one retrieval, of memories that differ only in their numbers


class Query(NamedTuple):
    """What memory is searched for, and for whom. A user's retriever is given this."""

    text: str
    agent: str
    tick: int
    place: str | None
    top: int


class Recalled(NamedTuple):
    """A memory that a search found."""

    memory: Memory
    scores: Scores


def _words(text: str) -> list[str]:
    if text.isascii():  # the same words, several times as fast
        return text.encode().translate(_ASCII_WORDS).decode().split()
    return _WORD.findall(text.casefold())


def _numbers(column: "array[int] | bytearray") -> NDArray[Any]:
    return np.array(column)


def _unpacked(postings: list[bytearray]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Some words' postings, one after another, as two columns: the memories and the counts."""
    numbers = np.frombuffer(b"".join(postings), np.int64)
    return numbers[::2], numbers[1::2]


@lru_cache(maxsize=4_096)
def _weight(holders: int, total: int) -> float:
    """What BM25 multiplies by for a word that so many memories hold, of `total`."""
    return log(1 + (total - holders + 0.5) / (holders + 0.5)) * (_K1 + 1)


class Index:
    """One agent's memories as columns of numbers. It is built as they are first searched, and never stored."""

    def __init__(self) -> None:
        self.ticks, self.importance, self.places, self.lengths, self.likeness = (array("q") for _ in range(5))
        self.wordings: dict[str, int] = {}  # the first memory with each wording, numbers aside; see `likeness`
        self.place_numbers: dict[str | None, int] = {}
        # By word. They are bytes, as the garbage collector would walk an array for each word of each agent.
        self.postings: dict[str, bytearray] = {}
        self.vectors: dict[str, tuple[bytearray, array[int]]] = {}  # by model: all in a row, and their squared lengths

    def catch_up(self, memories: Memories) -> None:
        """Add the memories that are new since the last search."""
        postings = self.postings
        for position in range(len(self.ticks), len(memories.ever)):
            memory = memories.ever[position]
            words = _words(memory.text)
            self.ticks.append(memory.tick)
            self.importance.append(memory.importance)
            self.places.append(self.place_numbers.setdefault(memory.place, len(self.place_numbers)))
            self.lengths.append(len(words))
            self.likeness.append(self.wordings.setdefault(" ".join(filterfalse(str.isdecimal, words)), position))
            for word, count in Counter(words).items():
                if word in postings:
                    postings[word] += _POSTING.pack(position, count)
                else:
                    postings[word] = bytearray(_POSTING.pack(position, count))

    def bm25(self, text: str, kept: NDArray[np.bool_]) -> Floats:
        """Each memory's relevance to `text`, by the words that they share."""
        total = int(kept.sum())
        lengths = _numbers(self.lengths)
        damping = _K1 * (1 - _B + _B * lengths / ((int(lengths[kept].sum()) or 1) / total))
        postings = {word: self.postings[word] for word in _words(text) if word in self.postings}
        holding = {word: len(row) // _POSTING.size for word, row in postings.items()}
        if total < len(kept):  # what is forgotten must weigh on nothing
            holding = {word: int(kept[_unpacked([row])[0]].sum()) for word, row in postings.items()}
        words = sorted(filter(holding.get, holding), key=holding.__getitem__)[:_MOST_TERMS]
        if not words:
            return np.zeros(len(kept))
        # All the words' postings go in one row, as each call of NumPy costs more than a short column's arithmetic.
        rows = [postings[word] for word in words]
        holders, counts = _unpacked(rows)
        sizes = [len(row) // _POSTING.size for row in rows]
        weights = np.array([_weight(holding[word], total) for word in words]).repeat(sizes)
        scores = np.bincount(holders, weights * counts / (counts + damping[holders]), len(kept))  # adds in order
        return cast(Floats, scores)

    def cosines(self, memories: Memories, model: str, vector: str) -> Floats:
        """Each memory's relevance to a query's `vector`, by the embeddings of `model`."""
        query = np.frombuffer(base64.b64decode(vector), np.int8).astype(np.int32)
        rows, squares = self.vectors.setdefault(model, (bytearray(), array("q")))
        for memory in memories.ever[len(squares) :]:
            row = base64.b64decode(memories.vectors.get((model, memory.id), "")) or bytes(len(query))
            rows += row
            squares.append(int(np.square(np.frombuffer(row, np.int8).astype(np.int64)).sum()))
        if len(rows) != len(squares) * len(query):
            raise ValueError(f"the model {model} now gives vectors of another length")
        products = np.einsum("ij,j->i", np.frombuffer(rows, np.int8).reshape(len(squares), -1), query)
        cosines: Floats = products / np.sqrt(np.maximum(_numbers(squares), 1) * max(int(query @ query), 1))
        return cosines


@lru_cache(maxsize=32)
def _powers(decay: float, bits: int) -> Floats:
    """`decay ** age` for each age of so many bits, by squaring, as the platform's power differs between processors."""
    powers = np.ones(1)
    for _ in range(bits):
        powers = np.concatenate([powers, powers * decay])
        decay *= decay
    return powers


def _decayed(ages: NDArray[Any], decay: float) -> Floats:
    decayed: Floats = _powers(decay, int(ages.max()).bit_length())[ages]
    return decayed


def _best(total: Floats, likeness: NDArray[Any], top: int) -> list[int]:
    """The positions of the `top` highest scores; of equals, the newer. A score below 0 is out of the running."""
    remaining, likeness = total[::-1].copy(), likeness[::-1]  # reversed, as argmax gives the first of equals
    taken = Counter[int]()
    best: list[int] = []
    while len(best) < top and remaining[position := int(remaining.argmax())] >= 0:
        best.append(len(remaining) - 1 - position)
        remaining[position] = -1
        wording = int(likeness[position])
        taken[wording] += 1
        if taken[wording] == _MOST_ALIKE:
            remaining[likeness == wording] = -1
    return best


def rank(
    memories: Memories,
    query: Query,
    recall: Recall,
    besides: Iterable[Memory] = (),
    embedded: tuple[str, str] | None = None,
) -> list[Recalled]:
    """The best memories `besides` some, best first. `embedded` is a model's name and the query's vector."""
    kept = _numbers(memories.kept).astype(bool)
    eligible = kept.copy()
    eligible[[index_of(memory.id) for memory in besides]] = False
    candidates = np.flatnonzero(eligible)
    if not (len(candidates) and query.top):
        return []
    index = memories.index = memories.index or Index()
    index.catch_up(memories)
    relevance = index.cosines(memories, *embedded) if embedded else index.bm25(query.text, kept)
    floor = relevance[candidates].min() if embedded else 0.0  # unrelated texts have cosines well above 0
    here = -1 if query.place is None else index.place_numbers.get(query.place, -1)
    parts = {
        "recency": _decayed(np.maximum(query.tick - _numbers(index.ticks), 0), recall.decay),
        "importance": _numbers(index.importance) / 10,
        "relevance": (relevance - floor) / ((relevance[candidates].max() - floor) or 1),
        "place": (_numbers(index.places) == here).astype(float),
        "usefulness": (_numbers(memories.helped) + 1) / (_numbers(memories.retrieved) + 2),
    }
    total = np.zeros(len(kept))
    for name, part in parts.items():
        total += getattr(recall.weights, name) * part
    best = _best(np.where(eligible, total, -1), _numbers(index.likeness), query.top)
    names, columns = ["score", *parts], [total, *parts.values()]
    return [
        Recalled(
            memories.ever[position],
            cast(Scores, {name: round(column.item(position), 3) for name, column in zip(names, columns, strict=True)}),
        )
        for position in best
    ]
