"""Retrieve: the news since the agent last planned, and the older memories that bear on a topic."""

from itertools import chain

from ...protocol.errors import Paused
from ..agent import Agent
from ..memory.memories import Memory
from ..memory.retrieval import Query, Recalled, rank
from ..prompt_builder import Part

_MOST_NEWS = 30
_BATCH = 64  # texts in one request for embeddings
_SHORTEST_PART = 200  # characters; a text that the server refuses is halved while it is longer


def news(agent: Agent, since: int) -> list[Memory]:
    """The memories after the first `since`. The most important and the newest take turns, so a cut spares both."""
    newest_first = agent.memories.since(since)[::-1]
    by_importance = sorted(newest_first, key=lambda memory: -memory.importance)
    in_turns = chain.from_iterable(zip(by_importance, newest_first, strict=True))
    return list(dict.fromkeys(in_turns))[:_MOST_NEWS]


def _vectors(agent: Agent, model: str, texts: list[str]) -> list[str]:
    """Embed each text. One that the server refuses gets the vector of its beginning, or else an empty one."""
    reply = agent.resources.client.embed(model, texts, agent.occasion("embed"))
    agent.trace.setdefault("calls", []).append({"purpose": "embed", "request": reply.request})
    if not reply.flaw:
        return reply.text.split()
    if len(texts) > 1:
        middle = len(texts) // 2
        return _vectors(agent, model, texts[:middle]) + _vectors(agent, model, texts[middle:])
    return _vectors(agent, model, [texts[0][: len(texts[0]) // 2]]) if len(texts[0]) > _SHORTEST_PART else [""]


def _embed_for_search(agent: Agent, model: str, topic: str) -> tuple[str, str] | None:
    """Give each memory its vector, which is kept with it. Returns the model's name and the topic's vector, if any."""
    memories = agent.memories
    name = agent.resources.client.models[model].name
    lacking = [memory for memory in memories if (name, memory.id) not in memories.vectors]
    texts = [*(memory.text for memory in lacking), topic[:2_000] or "now"]
    vectors: list[str] = []
    for start in range(0, len(texts), _BATCH):
        sendable = [text.encode("utf-8", "replace").decode() for text in texts[start : start + _BATCH]]
        vectors += _vectors(agent, model, sendable)
    for memory, vector in zip(lacking, vectors, strict=False):
        memories.change("embed", name, memory.id, vector)
    return (name, vectors[-1]) if vectors[-1] else None


def _search(agent: Agent, topic: str, besides: list[Memory]) -> list[Recalled]:
    """The best memories on a topic `besides` some, by the user's retriever or the built-in ranking."""
    recall = agent.settings.memory
    retriever = agent.resources.retriever
    query = Query(topic, agent.name, agent.tick, agent.place, recall.top)
    if retriever is not None:
        return [Recalled(memory, {}) for memory in retriever.retrieve(agent.memories, query) if memory not in besides]
    if not recall.top or agent.memories.kept.count(1) == len(besides):
        return []
    embedded = _embed_for_search(agent, recall.embeddings, topic) if recall.embeddings else None
    try:
        return rank(agent.memories, query, recall, besides, embedded)
    except ValueError as error:
        raise Paused(str(error), "give the new model another name, so that the memories are embedded again") from None


def _traced(agent: Agent, recalled: list[Recalled]) -> list[Memory]:
    """The memories that a search found, which are noted in the trace with their scores."""
    if recalled:
        agent.trace.setdefault("retrievals", []).append([{"id": one.memory.id, **one.scores} for one in recalled])
    return [one.memory for one in recalled]


def may_wait(agent: Agent) -> bool:
    """Whether a search of its memories calls a model, or a user's code."""
    return bool(agent.settings.memory.embeddings or agent.resources.retriever)


def search(agent: Agent, topic: str) -> list[Memory]:
    """The agent's best memories on a topic, old or new."""
    return _traced(agent, _search(agent, topic, []))


def retrieve(agent: Agent, topic: str, since: int | None = None) -> list[Part]:
    """The two sections of memories for a prompt: older ones on the topic, and the news.

    The memories after the first `since` are news, and are shown whatever their rank. By default the latest are.
    """
    if since is None:
        since = min(agent.state.known, max(len(agent.memories.ever) - _MOST_NEWS, 0))
    latest = news(agent, since)
    older = [] if agent.settings.person else _search(agent, topic, latest)  # a person has a memory already
    return as_parts(_traced(agent, older), latest)


def as_parts(older: list[Memory], latest: list[Memory]) -> list[Part]:
    return [
        Part("memories", "Older memories that may matter:", memories=older),
        Part("news", "What happened lately:", memories=latest),
    ]
