"""The kernel's own dealings with a world's Facts: it sets them for rulings, and tends them after each tick."""

import ast
import json
import keyword
from hashlib import sha256
from typing import Any

from worldcode_vm import meter
from worldcode_vm.characters import literal

from ...protocol.inputs import GAME_MASTER
from ...protocol.rulings import EVERYONE
from ..context import WritingContext
from ..definitions import Definition
from ..program import Program
from ..session import Session

_DEFAULTS = {bool: "False", int: "0", float: "0.0", str: '""'}


def write(session: Session, ctx: WritingContext, ruling: dict[str, Any]) -> None:
    facts = session.part(session.program.facts)
    if not facts and ruling.get("facts"):
        meter.halt("refused", "this world keeps no facts")
    for name in ruling.get("reads", ()) if facts else ():
        facts.get(name)
    for fact in ruling.get("facts", ()):
        if fact["name"] in session.world._vm_fields:
            meter.halt("refused", f"{fact['name']} is a field, so only the world's actions can change it")
        for agent in fact.get("audience") or ():
            if agent != EVERYONE and not session.has_agent(agent):
                meter.halt(
                    "refused", f"the audience of {fact['name'][:80]} names {literal(agent[:80])}, who is no agent"
                )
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
    kind, default = type(fact.value).__name__, _DEFAULTS[type(fact.value)]
    # The description is a model's text and may tell of a secret, so it stays out of the source.
    field = f"{margin}{name}: {kind if fact.audience is None else f'Secret[{kind}]'} = {default}"
    first = min([world.lineno, *(mark.lineno for mark in world.decorator_list)])
    return "\n".join(
        [
            *[*lines[first - 1 : last], field, *lines[last : world.end_lineno]],
            "\n\n@migration\ndef promote(world, old):",
            f"    world.{name} = world.{program.facts}.get({json.dumps(name)}, {default})\n",
        ]
    )


def _propose(session: Session, tick: int, name: str, fact: Any) -> None:
    """Not by ctx.propose, whose limits the agents could use up, and so stop the run."""
    source = _promotion(session.program, name, fact)
    if source is not None:
        why = f"the fact {name} was read on {fact.reads} ticks; as a field, only actions and rules could change it"
        proposal = sha256(json.dumps([tick, source]).encode()).hexdigest()[:12]
        session.enter(proposal, GAME_MASTER, tick, source, why, "submitted")
        if fact.audience is not None:  # a view may list ctx.proposals, and even the name could tell too much
            *others, entry = session.proposals
            session.amend(proposals=[*others, entry | {"hidden": True}])


def _fields(session: Session) -> dict[str, Any]:
    """For each fact that a field has taken over, the value that it mirrors; or None if it cannot."""
    facts, found = session.part(session.program.facts), {}
    for name, field in session.world._vm_fields.items():
        fact, value = facts.live.get(name) or facts.pruned.get(name), getattr(session.world, field.slot)
        # A new run of a promoted world has no migration, so what setup gave the fact stands until the field is used.
        if fact is not None and (fact.is_field or value == fact.value or value != field.default):
            would_leak = "secret" in field.shape.marks and fact.audience is None
            found[name] = value if type(value) in _DEFAULTS and not would_leak else None
    return found


def _tend(session: Session, ctx: WritingContext, after_a_tick: bool) -> None:
    facts = session.part(session.program.facts)
    named = sorted(name for name in session.program.texts if name in facts.live or name in facts.pruned)
    facts._follow(ctx, named, _fields(session))
    if after_a_tick:
        facts._prune(ctx, named)
        if name := facts._due():
            _propose(session, ctx.tick, name, facts.live[name])


TENDING = Definition("facts", "tending", _tend, {}, {})


def tend(session: Session, definition: Definition = TENDING, after_a_tick: bool = True) -> None:
    if session.program.facts:
        ctx = WritingContext(session, definition, session.tick)
        session.must_write(definition, _tend, ctx, session, ctx, after_a_tick)
