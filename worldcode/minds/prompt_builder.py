"""Renders a prompt from the capsule, within a budget that never cuts the objective, the constraints or the task."""

import sys
from collections.abc import Sequence
from functools import cache, partial
from importlib.resources import files
from itertools import groupby, islice
from string import Template
from typing import Any, NamedTuple

from ..protocol.errors import Paused
from ..protocol.inputs import ActionCall
from ..protocol.side_records import Message
from ..text.invisible import printable
from ..text.quotes import bare, fence_for, quoted
from .memory.capsule import Capsule, Step
from .memory.memories import Memory, index_of
from .models.requests import characters_in

_CUT = "[cut to fit]"
_LEAST_ROOM = 300  # characters, for all that is not fixed
_NOT_FOR_PEOPLE = ("memories", "recurring", "expected", "source", "task")


@cache
def _read_template(package: str, name: str) -> Template:
    return Template(files(package).joinpath("prompts", f"{name}.txt").read_text(encoding="utf-8").rstrip())


def fill_template(package: str, name: str, /, **values: Any) -> str:
    """The text of a file in the package's folder `prompts`, with its $placeholders filled in."""
    return _read_template(package, name).substitute(values)


template = partial(fill_template, __package__)  # for the files in minds/prompts


def _pruned(value: Any, most: int) -> Any:
    """JSON data with at most `most` items in each list and dict, and its text shortened in proportion."""
    if isinstance(value, str) and len(value) > 20 * most + 40:
        return f"{value[: 20 * most + 20]}... {_CUT}"
    if isinstance(value, list):
        elements = [_pruned(element, most) for element in value[:most]]
        if len(value) > most:
            elements.append(f"{len(value) - most} more")
        return elements
    if isinstance(value, dict):
        first_entries = islice(value.items(), most + 12)  # a record keeps its keys
        entries = {_pruned(key, most): _pruned(inner, most) for key, inner in first_entries}
        if len(entries) < len(value):
            entries["..."] = f"{len(value) - len(entries)} more"
        return entries
    return value


def _data_within(data: Any, room: int) -> str:
    """`data` as JSON of at most `room` characters. What is cut is still whole JSON, so no quotation is left open."""
    most = max(room // 20, 0)
    while most:
        if len(body := quoted(_pruned(data, most))) <= room:
            return body
        most = min(most - 1, most * 3 // 4)
    text = quoted(data)[: max(room, 0)]
    while text and len(body := quoted(f"{text}... {_CUT}")) > room:
        text = text[: -((len(body) - room + 1) // 2)]
    return body if text else ""


def _lines_within(text: str, room: int) -> str:
    kept = text[: max(room - len(_CUT) - 1, 0)]
    return f"{kept} {_CUT}" if kept else ""


class _Rendered(NamedTuple):
    """A Part as it stands in a prompt."""

    text: str
    memories: list[Memory]  # those that fitted
    is_whole: bool


class Part(NamedTuple):
    """A section of a prompt, which may be cut to fit. It has `data`, `memories` or, for source code, `text`."""

    name: str
    title: str
    data: Any = None
    memories: Sequence[Memory] = ()  # the most needed first
    text: str = ""

    @property
    def is_empty(self) -> bool:
        return not (self.memories or self.text) and self.data in (None, [], {}, "")

    def render(self, room: int) -> _Rendered:
        """Render it in at most `room` characters."""
        head, foot = f"\n\n{self.title}\n", ""
        if self.memories:
            return _render_memories(head, self.memories, room - len(head))
        if self.text:
            fence = fence_for(self.text)
            head, foot = f"{head}{fence}\n", f"\n{fence}"
        room -= len(head) + len(foot)
        body = printable(self.text.rstrip()) if self.text else quoted(self.data)
        if len(body) <= room:
            return _Rendered(head + body + foot, [], True)
        body = _lines_within(body, room) if self.text else _data_within(self.data, room)
        return _Rendered(head + body + foot if body else "", [], False)


def _memory_line(memory: Memory) -> str:
    where = f" at {quoted(memory.place)}" if memory.place else ""
    cites = f" citing {', '.join(memory.evidence)}" if memory.evidence else ""
    return f"{memory.id} (tick {memory.tick}, {memory.kind}{where}{cites}): {quoted(memory.text)}"


def _render_memories(head: str, memories: Sequence[Memory], room: int) -> _Rendered:
    """As many memories as fit, chosen in the order given and shown oldest first."""
    lines = {}
    for memory in memories:
        if len(line := _memory_line(memory)) < room:
            lines[memory] = line
            room -= len(line) + 1
    shown = sorted(lines, key=lambda memory: index_of(memory.id))
    text = head + "\n".join(lines[memory] for memory in shown) if shown else ""
    return _Rendered(text, shown, len(shown) == len(memories))


class Prompt(NamedTuple):
    """The messages for a model, and what the trace keeps of how they were made."""

    messages: list[Message]
    memories: list[str]  # the ids of those that are in it
    cut: list[str]  # the names of the parts that are not whole

    @property
    def size(self) -> int:
        return characters_in(self.messages)


def _indented(text: str) -> str:
    """Indent each further line. A brief may hold a name that another agent chose, which must not pass for a title."""
    return text.replace("\n", "\n  ")


def _system_text(agent: str, capsule: Capsule, to_person: bool, introduction: str) -> str:
    """Who the agent is, with its objective, success criteria and constraints."""
    if to_person:
        text = template("system_person", agent=bare(agent))
    else:
        text = introduction or template("system", agent=bare(agent))
    if capsule.objective:
        text += f"\n\nYour objective: {_indented(capsule.objective)}"
    for title, lines in (("You succeed when:", capsule.success), ("You must keep to these:", capsule.constraints)):
        if lines:
            text += f"\n\n{title}" + "".join(f"\n- {_indented(line)}" for line in lines)
    return text


class _RepeatedCall(ActionCall):
    times: int


def _with_repeats_counted(plan: Sequence[Step]) -> list[_RepeatedCall]:
    """A plan in the form that a model is asked to give it."""
    calls = groupby(call for step in plan for call in step.calls)
    return [{"action": call.action, "args": call.args, "times": len(list(repeats))} for call, repeats in calls]


def _progress_parts(capsule: Capsule) -> list[Part]:
    """The sections that tell how far the agent has come."""
    return [
        Part("evidence", "Evidence that you have already used:", [*capsule.evidence, *capsule.cited]),
        Part("plan", "What is left of your last plan:", _with_repeats_counted(capsule.plan)),
        Part("expected", "What you expected of your last plan:", list(map(str, capsule.expected))),
    ]


def _each_memory_once(parts: list[Part]) -> list[Part]:
    """Leave each memory only in the last part that has it, which is the most particular."""
    last_part = {memory.id: index for index, part in enumerate(parts) for memory in part.memories}
    return [
        part._replace(memories=[memory for memory in part.memories if last_part[memory.id] == index])
        for index, part in enumerate(parts)
    ]


def _share_room(parts: list[Part], room: int) -> list[_Rendered]:
    """Render the parts within `room` in all. The smallest goes first, and each may take an equal share of the rest."""
    sections = [part.render(sys.maxsize) for part in parts]
    smallest_first = sorted(range(len(parts)), key=lambda index: len(sections[index].text))
    for placed, index in enumerate(smallest_first):
        share = room // (len(parts) - placed)
        if len(sections[index].text) > share:
            sections[index] = parts[index].render(share)
        room -= len(sections[index].text)
    return sections


def render(
    agent: str,
    tick: int,
    capsule: Capsule,
    standing: str,
    parts: list[Part],
    task: str,
    budget: int,
    to_person: bool = False,
    introduction: str = "",
) -> Prompt:
    """Build a prompt of at most `budget` characters, or raise Paused if what is never cut does not fit.

    `standing` goes in the system message, where a server can cache it from call to call, and `task` goes last.
    An `introduction` tells a model who it is, in place of the usual one for an agent.
    """
    system = printable(f"{_system_text(agent, capsule, to_person, introduction)}\n\n{standing}".rstrip())
    opening, closing = f"It is tick {tick}.", printable(f"\n\n{task}")
    room = budget - len(system) - len(opening) - len(closing)
    if room < _LEAST_ROOM:
        message = f"the objective, constraints and task of {agent} take {budget - room:,} of {budget:,} characters"
        raise Paused(message, "they are never cut: raise prompt_chars under [[minds]], or shorten them")
    names = {part.name for part in parts}
    parts = [*(part for part in _progress_parts(capsule) if part.name not in names), *parts]
    parts = [part for part in parts if not (to_person and part.name in _NOT_FOR_PEOPLE)]
    parts = [part for part in _each_memory_once(parts) if not part.is_empty]
    sections = _share_room(parts, room)
    user = opening + "".join(section.text for section in sections) + closing
    return Prompt(
        [{"role": "system", "content": system}, {"role": "user", "content": user}],
        [memory.id for section in sections for memory in section.memories],
        [part.name for part, section in zip(parts, sections, strict=True) if not section.is_whole],
    )
