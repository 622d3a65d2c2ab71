"""Renders a prompt from the capsule, within a budget that never cuts the objective, the constraints or the task."""

from collections.abc import Sequence
from functools import cache, partial
from importlib.resources import files
from itertools import groupby, islice
from string import Template
from typing import Any, NamedTuple

from ..protocol.errors import Paused
from ..protocol.inputs import GAME_MASTER
from ..text.invisible import printable
from ..text.quotes import bare, fence_for, quoted
from .memory.capsule import Capsule, Step
from .memory.memories import Memory, index_of

_CUT = "[cut to fit]"
_LEAST_ROOM = 300  # characters, for all that is not fixed
_NOT_FOR_PEOPLE = ("memories", "recurring", "expected", "source", "task")


@cache
def _template(package: str, name: str) -> Template:
    return Template(files(package).joinpath("prompts", f"{name}.txt").read_text(encoding="utf-8").rstrip())


def fill_template(package: str, name: str, /, **values: Any) -> str:
    """A file in the package's folder `prompts`, filled in."""
    return _template(package, name).substitute(values)


template = partial(fill_template, __package__)


def _pruned(value: Any, most: int) -> Any:
    """With at most `most` items in each list and dict, and text in proportion."""
    if isinstance(value, str) and len(value) > 20 * most + 40:
        return f"{value[: 20 * most + 20]}... {_CUT}"
    if isinstance(value, list):
        return [_pruned(item, most) for item in value[:most]] + [f"{len(value) - most} more"] * (len(value) > most)
    if isinstance(value, dict):
        kept = islice(value.items(), most + 12)  # a record keeps its keys
        items = {_pruned(key, most): _pruned(item, most) for key, item in kept}
        return items | ({"...": f"{len(value) - len(items)} more"} if len(items) < len(value) else {})
    return value


def _data_within(data: Any, room: int) -> str:
    """Still whole JSON, so that no quotation is left open."""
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
        head, foot = f"\n\n{self.title}\n", ""
        if self.memories:
            return _remembered(head, self.memories, room - len(head))
        if self.text:
            fence = fence_for(self.text)
            head, foot = f"{head}{fence}\n", f"\n{fence}"
        room -= len(head) + len(foot)
        body = printable(self.text.rstrip()) if self.text else quoted(self.data)
        if len(body) <= room:
            return head + body + foot, [], True
        body = _lines_within(body, room) if self.text else _data_within(self.data, room)
        return head + body + foot if body else "", [], False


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
    shown = sorted(lines, key=lambda memory: index_of(memory.id))
    return head + "\n".join(lines[memory] for memory in shown) if shown else "", shown, len(shown) == len(memories)


class Prompt(NamedTuple):
    messages: list[dict[str, str]]
    memories: list[str]  # the ids of those that are in it
    cut: list[str]  # the names of the parts that are not whole

    @property
    def size(self) -> int:
        return sum(len(message["content"]) for message in self.messages)


def _indented(text: str) -> str:
    """A brief may hold a name that another agent chose, and no line of that may look like a title."""
    return text.replace("\n", "\n  ")


def _fixed(agent: str, capsule: Capsule, to_person: bool) -> str:
    form = "system_person" if to_person else "system_game_master" if agent == GAME_MASTER else "system"
    text = template(form, agent=bare(agent))
    text += f"\n\nYour objective: {_indented(capsule.objective)}" * bool(capsule.objective)
    for title, lines in (("You succeed when:", capsule.success), ("You must keep to these:", capsule.constraints)):
        text += "".join([f"\n\n{title}", *(f"\n- {_indented(line)}" for line in lines)]) * bool(lines)
    return text


def _folded(plan: Sequence[Step]) -> list[dict[str, Any]]:
    """In the form that a plan is asked for."""
    calls = groupby(call for step in plan for call in step.calls)
    return [call.as_data() | {"times": len(list(repeats))} for call, repeats in calls]


def _progress(capsule: Capsule) -> list[Part]:
    return [
        Part("evidence", "Evidence that you have already used:", [*capsule.evidence, *capsule.cited]),
        Part("plan", "What is left of your last plan:", _folded(capsule.plan)),
        Part("expected", "What you expected of your last plan:", list(map(str, capsule.expected))),
    ]


def _each_memory_once(parts: list[Part]) -> list[Part]:
    """In the last part that has it, which is the most particular."""
    homes = {memory.id: at for at, part in enumerate(parts) for memory in part.memories}
    return [
        part._replace(memories=[memory for memory in part.memories if homes[memory.id] == at])
        for at, part in enumerate(parts)
    ]


def render(
    agent: str,
    tick: int,
    capsule: Capsule,
    standing: str,
    parts: list[Part],
    task: str,
    budget: int,
    to_person: bool = False,
) -> Prompt:
    """`standing` goes with the capsule, where a server can cache it from call to call, and `task` goes last."""
    system = printable(f"{_fixed(agent, capsule, to_person)}\n\n{standing}".rstrip())
    opening, closing = f"It is tick {tick}.", printable(f"\n\n{task}")
    room = budget - len(system) - len(opening) - len(closing)
    if room < _LEAST_ROOM:
        message = f"the objective, constraints and task of {agent} take {budget - room:,} of {budget:,} characters"
        raise Paused(message, "they are never cut: raise prompt_chars under [[minds]], or shorten them")
    given = {part.name for part in parts}
    parts = [*(part for part in _progress(capsule) if part.name not in given), *parts]
    parts = [part for part in parts if not (to_person and part.name in _NOT_FOR_PEOPLE)]
    parts = [part for part in _each_memory_once(parts) if not part.is_empty]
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
