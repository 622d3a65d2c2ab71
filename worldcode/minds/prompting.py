"""Renders a prompt from the capsule, within a budget that never cuts the objective, the constraints or the task."""

import json
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from string import Template
from typing import Any, NamedTuple

from ..wire.errors import Paused
from ..wire.files import printable
from .capsule import Capsule
from .memory import Memory

_CUT = "[cut to fit]"
_LEAST_ROOM = 300  # characters, for all that is not fixed


@cache
def _template(name: str) -> Template:
    return Template(files(__package__).joinpath("prompts", f"{name}.txt").read_text(encoding="utf-8").rstrip())


def words(name: str, /, **values: Any) -> str:
    return _template(name).substitute(values)


def quoted(value: Any) -> str:
    """As JSON on one line, so that others' words cannot pass for a part of the prompt."""
    text = json.dumps(value, ensure_ascii=False)
    return text if text.isprintable() else "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in text)


def _pruned(value: Any, most: int) -> Any:
    """With at most `most` items in each list and dict, and text in proportion."""
    if isinstance(value, str) and len(value) > 20 * most + 20:
        return f"{value[: 20 * most]}... {_CUT}"
    if isinstance(value, list):
        return [_pruned(item, most) for item in value[:most]] + [f"{len(value) - most} more"] * (len(value) > most)
    if isinstance(value, dict):
        items = {key: _pruned(item, most) for key, item in list(value.items())[: most + 12]}  # a record keeps its keys
        return items | ({"...": f"{len(value) - len(items)} more"} if len(items) < len(value) else {})
    return value


class Part(NamedTuple):
    """A section that may be cut. It has `data`, `memories` or, for source code, `text`."""

    name: str
    title: str
    data: Any = None
    memories: Sequence[Memory] = ()  # the most needed first
    text: str = ""

    @property
    def is_empty(self) -> bool:
        return not (self.memories or self.text) and self.data in (None, [], {}, "")

    def render(self, room: int) -> tuple[str, list[Memory], bool]:
        """Its text, the memories in that, and whether it is whole."""
        head = f"\n\n{self.title}\n"
        room -= len(head)
        if self.memories:
            return _remembered(head, self.memories, room)
        body = self.text or quoted(self.data)
        if len(body) <= room:
            return head + body, [], True
        most = 0 if self.text else room // 20
        while most and len(body := quoted(_pruned(self.data, most))) > room:
            most = most * 2 // 3
        if not most:
            body = f"{body[: room - len(_CUT) - 1]} {_CUT}" if room > 2 * len(_CUT) else ""
        return head + body if body else "", [], False


def _line(memory: Memory) -> str:
    where = f" at {quoted(memory.place)}" if memory.place else ""
    cites = f" citing {', '.join(memory.evidence)}" if memory.evidence else ""
    return f"{memory.id} (tick {memory.tick}, {memory.kind}{where}{cites}): {quoted(memory.text)}"


def _remembered(head: str, memories: Sequence[Memory], room: int) -> tuple[str, list[Memory], bool]:
    lines = {}
    for memory in memories:
        if len(line := _line(memory)) < room:
            lines[memory] = line
            room -= len(line) + 1
    shown = sorted(lines, key=lambda memory: (len(memory.id), memory.id))
    return head + "\n".join(lines[memory] for memory in shown) if shown else "", shown, len(shown) == len(memories)


class Prompt(NamedTuple):
    messages: list[dict[str, str]]
    memories: list[str]  # the ids of those that are in it
    cut: list[str]  # the names of the parts that are not whole

    @property
    def size(self) -> int:
        return sum(len(message["content"]) for message in self.messages)


def _fixed(agent: str, capsule: Capsule) -> str:
    text = words("system", agent=agent)
    text += f"\n\nYour objective: {capsule.objective}" * bool(capsule.objective)
    for title, lines in (("You succeed when:", capsule.success), ("You must keep to these:", capsule.constraints)):
        text += "".join([f"\n\n{title}", *(f"\n- {line}" for line in lines)]) * bool(lines)
    return text


def _progress(capsule: Capsule) -> list[Part]:
    return [
        Part("evidence", "Evidence that you have already used:", [*capsule.evidence, *capsule.cited]),
        Part("plan", "What is left of your last plan:", list(map(str, capsule.plan))),
        Part("expected", "What you expected of it:", list(map(str, capsule.expected))),
    ]


def render(agent: str, tick: int, capsule: Capsule, standing: str, parts: list[Part], task: str, budget: int) -> Prompt:
    """`standing` goes with the capsule, where a server can cache it from call to call, and `task` goes last."""
    system = printable(f"{_fixed(agent, capsule)}\n\n{standing}".rstrip())
    opening, closing = f"It is tick {tick}.", printable(f"\n\n{task}")
    room = budget - len(system) - len(opening) - len(closing)
    if room < _LEAST_ROOM:
        message = f"the objective, constraints and task of {agent} take {budget - room:,} of {budget:,} characters"
        raise Paused(message, "they are never cut: raise prompt_chars under [[minds]], or shorten them")
    parts = [part for part in (*_progress(capsule), *parts) if not part.is_empty]
    rendered = [part.render(1 << 60) for part in parts]
    # The smallest goes first, and each may take an equal share of what is left.
    for left, at in enumerate(sorted(range(len(parts)), key=lambda at: len(rendered[at][0])), -len(parts)):
        if len(rendered[at][0]) > room // -left:
            rendered[at] = parts[at].render(room // -left)
        room -= len(rendered[at][0])
    user = opening + "".join(text for text, _, _ in rendered) + closing
    return Prompt(
        [{"role": "system", "content": system}, {"role": "user", "content": user}],
        [memory.id for _, shown, _ in rendered for memory in shown],
        [part.name for part, (_, _, whole) in zip(parts, rendered, strict=True) if not whole],
    )
