"""The game master remembers its rulings. When similar ones recur, it is asked to turn them into code."""

from typing import Any

from ..minds.agent import Agent
from ..minds.memory.storage import Streak
from ..minds.prompt_builder import Part
from ..minds.steps.patch_drafts import propose
from ..protocol.requests.gamemaster import Attempt
from ..text.quotes import quoted
from .model_rulings import words_in

_MOST_TOPICS, _SHOWN = 30, 5
_IMPORTANCE = 2
_ALIKE = 0.75  # the share of an attempt's words that an earlier one must have


def _topic(master: Agent, attempt: str, ruling: dict[str, Any]) -> str:
    """The ruling's own label if it is a known one; else that of a ruling on nearly the same words; else a new one."""
    streaks, asked = master.state.streaks, words_in(attempt)
    if ruling.get("topic") not in streaks and len(asked) >= 3:
        for topic, streak in streaks.items():
            for memory in master.memories.named(streak.memories[-1:]):
                if len(asked & words_in(memory.text.partition('. The ruling was "')[0])) >= _ALIKE * len(asked):
                    return topic
    return str(ruling.get("topic") or " ".join(attempt.casefold().split())[:40])


def file(master: Agent, attempt: Attempt, ruling: dict[str, Any]) -> str:
    """Gives the topic that it is filed under."""
    topic = _topic(master, attempt["text"], ruling)
    effects = {key: ruling[key] for key in ("acts", "facts") if key in ruling}
    text = f'{attempt["agent"]} attempted {quoted(attempt["text"][:500])}. The ruling was "{ruling["verdict"]}": '
    memory = master.remember("note", f"{text}{quoted(ruling['text'][:300])} {quoted(effects)}", _IMPORTANCE)
    streaks = dict(master.state.streaks)
    old = streaks.pop(topic, Streak())
    streak = Streak(times=old.times + 1, memories=(*old.memories, memory.id)[-_SHOWN:])
    master.update(streaks=dict([*streaks.items(), (topic, streak)][-_MOST_TOPICS:]))
    return topic


def is_due(master: Agent, topic: str, recur: int) -> bool:
    """After `recur` rulings, and again each time that their number has doubled."""
    times, left = divmod(master.state.streaks[topic].times, recur) if recur else (0, 1)
    return not left and times.bit_count() == 1


def legislate(master: Agent, topic: str) -> list[Any]:
    """Gives what the gate said, as inputs. A person, or a model that may not propose, gets a flag in its place."""
    streak = master.state.streaks[topic]
    memories = master.memories.named(streak.memories)
    if master.resources.patch_tries and master.settings.model:
        title = "Write an action or a rule that does what these rulings did, so that they need no game master:"
        return propose(master, Part("rulings", title, memories=memories[::-1]))
    text = f"{streak.times} rulings have been about {quoted(topic)}; a patch could make that a rule"
    evidence = [f"tick {memory.tick}: {memory.text}" for memory in memories]
    master.flags.append({"kind": "rulings", "agent": None, "text": text, "evidence": evidence})
    return []
