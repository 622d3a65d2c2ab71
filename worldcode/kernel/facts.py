"""The kernel's own dealings with a world's Facts: it sets them for rulings, and tends them after each tick."""

import ast
import json
import keyword
from typing import Any

from worldcode_vm import meter

from ..wire.inputs import GAME_MASTER
from .context import WritingContext
from .definitions import Definition
from .program import Program
from .session import Session

_TYPES = {"bool": ("bool", "False"), "number": ("float", "0.0"), "text": ("str", '""')}
_SCALARS = (bool, int, float, str)


def held_by(session: Session) -> Any:
    return session.program.facts and getattr(session.world, session.program.facts)


def field_name(program: Program) -> str:
    return (program.facts or "").removeprefix("_vm_raw_")


def write(session: Session, ctx: WritingContext, ruling: dict[str, Any]) -> None:
    facts = held_by(session)
    if not facts and ruling.get("facts"):
        meter.halt("refused", "this world keeps no facts")
    for name in ruling.get("reads", ()) if facts else ():
        facts.get(name)
    for fact in ruling.get("facts", ()):
        if fact["name"] in session.world._vm_fields:
            meter.halt("refused", f"{fact['name']} is a field, so only the world's actions can change it")
        for agent in fact.get("audience") or ():
            if agent not in session.roster:
                meter.halt("refused", f"the audience of {fact['name'][:80]} names {agent[:80]!r}, who is no agent")
        facts._set(ctx, fact["name"], fact["value"], fact.get("description", ""), fact.get("audience"), ruling["by"])


def _promotion(program: Program, name: str, fact: Any) -> str | None:
    """A patch that gives World a field for the fact; or None if no field could have its name."""
    world = next((n for n in program.outline.tree.body if isinstance(n, ast.ClassDef) and n.name == "World"), None)
    fields = [node for node in world.body if isinstance(node, ast.AnnAssign)] if world else []
    if world is None or not fields or fields[-1].lineno == world.lineno:
        return None
    if keyword.iskeyword(name) or hasattr(program.world, name):
        return None
    lines, last = program.source.split("\n"), fields[-1].end_lineno or 0
    margin = lines[fields[-1].lineno - 1][: fields[-1].col_offset]
    kind, default = _TYPES[fact.type]
    # The description is a model's text and may tell of a secret, so it stays out of the source.
    field = f"{margin}{name}: {kind if fact.audience is None else f'Secret[{kind}]'} = {default}"
    first = min([world.lineno, *(mark.lineno for mark in world.decorator_list)])
    return "\n".join(
        [
            *["from worldcode.lang import Secret\n\n"] * (fact.audience is not None and "Secret" not in program.names),
            *[*lines[first - 1 : last], field, *lines[last : world.end_lineno]],
            "\n\n@migration\ndef promote(world, old):",
            f"    world.{name} = world.{field_name(program)}.get({json.dumps(name)}, {default})\n",
        ]
    )


def _tend(session: Session, ctx: WritingContext) -> None:
    facts, program, world = held_by(session), session.program, session.world
    values = {name: getattr(world, field.slot) for name, field in world._vm_fields.items() if name in facts.live}
    fields = {name: value if type(value) in _SCALARS else None for name, value in values.items()}
    for name in facts._tend(ctx, [name for name in facts.live if name in program.texts], fields):
        if source := _promotion(program, name, facts.live[name]):
            why = f"the fact {name} has been read on {facts.live[name].reads} ticks, so it should be a real field"
            WritingContext(session, TENDING, ctx.tick, GAME_MASTER).propose(source, why)


TENDING = Definition("facts", "tending", _tend, {}, {})


def tend(session: Session, definition: Definition) -> None:
    ctx = WritingContext(session, definition, session.tick)
    session.must_write(definition, _tend, ctx, session, ctx)
