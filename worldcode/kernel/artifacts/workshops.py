"""Drives a world's Workshop: it runs the artifacts, and applies what people and patches do to them."""

from collections.abc import Sequence
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from worldcode_vm.errors import Failed, Misuse
from worldcode_vm.state.records import RecordType, reachable

from ...protocol.descriptions import Description
from ...protocol.errors import Problem
from ...protocol.inputs import WORLD_FILE, Input, NewSkill
from ..definitions import Definition
from ..failures import Stopped, problems_of
from ..features import Feature, Task
from ..program import Natives, Program
from ..session import Session
from ..writing_context import WritingContext
from .bindings import NATIVES
from .kinds import Kind, Machine
from .state import artifacts_of


class Workshops(Feature):
    """Runs the artifacts before each tick's rules, takes skills and knockouts, and rechecks programs after a patch."""

    def natives(self) -> Natives:
        return {"worldcode.lang.machining": NATIVES}

    def on_load(self) -> None:
        self._state = artifacts_of(self.program)
        self._tasks = [partial(_run_artifacts, kind) for kind in self._state.kinds.values()]
        self._changed_kinds: WeakKeyDictionary[Session, list[str]] = WeakKeyDictionary()  # by the patch that led there

    def describe(self, description: Description) -> None:
        description["kinds"] = {name: kind.describe() for name, kind in self._state.kinds.items()}

    def before_rules(self) -> Sequence[Task]:
        return self._tasks

    def apply_input(self, session: Session, step_input: Input) -> bool:
        if step_input["kind"] == "skill":
            adopt_skill(session, step_input)
        elif step_input["kind"] == "knockout":
            _call_workshop(session, "knockout", "_knock_out", step_input["artifacts"])
        else:
            return False
        return True

    def on_carry_over(self, old: Session, new: Session) -> None:
        _check_same_workshop(old.program, new.program)
        names = artifacts_of(old.program).kinds | self._state.kinds
        self._changed_kinds[new] = [
            name for name in names if _fingerprint(old.program, name) != _fingerprint(new.program, name)
        ]

    def after_patch(self, session: Session) -> None:
        if self._state.workshop_field:
            for name in self._changed_kinds.get(session, ()):
                _call_workshop(session, "recheck", "_recheck", name)


def _workshop(session: Session) -> Any:
    """The Workshop in the state. Raises Stopped if the world has none."""
    field = artifacts_of(session.program).workshop_field
    if field is None:
        hint = "declare a kind with @artifact, and give World a field of the type Workshop"
        raise Stopped(Problem("parameter", "this world has no artifacts", hint=hint))
    return session.part(field)


def _run_artifact(session: Session, kind: Kind, ctx: WritingContext, artifact: Any) -> None:
    """Call the kind's function for one artifact. Then keep its memory, or refute a skill that broke a property."""
    workshop = _workshop(session)
    skill = workshop.skills[artifact.skill]
    cells = artifact.memory
    program = kind.compile(skill._vm_raw_source)
    machine = Machine(kind, program, cells)
    runs: list[tuple[dict[str, float], str | None]] = []
    machine.id, machine.site, machine.builder = artifact.id, artifact.site, artifact.builder

    def permit(before: dict[str, float]) -> bool:
        """Whether this run keeps the properties. The search before it was built is no proof that it will."""
        if runs:
            raise Misuse("an artifact runs once a tick", "keep what run() returned")
        runs.append((before, kind.breach(program, before) if kind.properties else None))
        return runs[0][1] is None

    machine._on_run = permit
    kind.definition.function(session.world, ctx, machine)
    for readings, flaw in runs:
        after = dict(zip(kind.cells, machine._cells, strict=True))
        if flaw is not None:
            workshop._refute(ctx, skill, readings, flaw)
        elif after != cells and artifact.memory is cells:  # else the kind's own function has installed a program
            workshop._remember(artifact, after)


def _run_artifacts(kind: Kind, session: Session) -> None:
    """Run each artifact of a kind, oldest first. Each has its own random stream, so a knockout disturbs no other."""
    definition = kind.definition
    artifacts = _workshop(session).artifacts
    for name, artifact in list(artifacts.items()):
        if artifact.kind == kind.name and artifact.halted is None and name in artifacts:
            ctx = WritingContext(session, definition, session.tick, None, int(name[1:]))
            session.must_write(definition, _run_artifact, ctx, session, kind, ctx, artifact)


def _call_workshop(session: Session, title: str, method: str, *args: Any) -> None:
    """Call one of the Workshop's private methods as a transaction of its own. Raises Stopped."""
    function = getattr(_workshop(session), method)
    definition = Definition("workshop", title, function, {}, {})
    ctx = WritingContext(session, definition, session.tick)
    try:
        session.write(definition, function, ctx, ctx, *args)
    except Failed as failure:
        first = failure.problems[0]
        if first.kind == "refused":
            raise Stopped(Problem("refused", first.message)) from None
        raise Stopped(*problems_of(failure)) from None


def _fingerprint(program: Program, name: str) -> dict[str, object]:
    """What decides how a kind behaves: its own function, properties and trials, and all that these use."""
    kind = artifacts_of(program).kinds.get(name)
    if kind is None:
        return {}
    pieces = program.outline.pieces
    used = program.outline.reach(kind.roots).names & pieces.keys()
    fingerprint: dict[str, object] = {key: pieces[key][1:3] for key in used if pieces[key].kind != "field"}
    # A trial has no world. The Records that it makes are its own, and their defaults and bounds are its constants.
    for key in program.outline.reach(kind.roots[1:]).names:
        if isinstance(record := program.names.get(key), RecordType):
            fields = [field for inner in (record, *reachable(record)) for field in inner._vm_resolve_fields().values()]
            fingerprint[f"{key}.*"] = [(field.name, field.shape.describe(), field.default) for field in fields]
    return fingerprint


def _check_same_workshop(old: Program, new: Program) -> None:
    """Raise Stopped if a patch would put another Workshop in place.

    A retyped field keeps what fits, so a look-alike's data would become real skills.
    """
    before, name = artifacts_of(old).workshop_field, artifacts_of(new).workshop_field
    if name not in (None, before) and (before is not None or name in old.world._vm_resolve_fields()):
        hint = "leave the field that holds it as it is" if before else "give it a field with a new name"
        raise Stopped(Problem("schema", f"World.{name} cannot become the world's Workshop", WORLD_FILE, hint=hint))


def adopt_skill(session: Session, skill: NewSkill) -> None:
    """Add a person's program to the Workshop. Raises Stopped."""
    _workshop(session)
    for agent in skill.get("to", ()):
        session.require_agent(agent)
    session.current_input = skill
    try:
        details = skill.get("claim", ""), skill.get("origin"), skill.get("to", [])
        _call_workshop(session, "adopt", "_adopt", skill["of"], skill["source"], *details)
    finally:
        session.current_input = None


def first_failing_case(session: Session, kind: str, source: str, cases: list[dict[str, float]]) -> int | None:
    """The index of the first case on which a program breaks a property, or None.

    A property that faults counts as broken: the tick itself will then show the fault.
    """
    declared = artifacts_of(session.program).kinds[kind]
    for index, case in enumerate(cases):
        try:
            if session.program.machine.call(declared.breach, (declared.compile(source), case), "action_fuel"):
                return index
        except Failed:
            return index
    return None
