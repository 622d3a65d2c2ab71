"""The kernel's own dealings with a world's Workshop: it runs the artifacts, and applies what people and patches do."""

from typing import Any

from worldcode_vm.errors import Failed, Misuse
from worldcode_vm.state.records import RecordType, reachable

from ...protocol.errors import Problem
from ...protocol.inputs import WORLD_FILE
from ..context import WritingContext
from ..definitions import Definition
from ..failures import Stopped, problems_of
from ..program import Program
from ..session import Session
from .kinds import Kind, Machine


def _workshop(session: Session) -> Any:
    if session.program.workshop is None:
        hint = "declare a kind with @artifact, and give World a field of the type Workshop"
        raise Stopped(Problem("parameter", "this world has no artifacts", hint=hint))
    return session.part(session.program.workshop)


def _operate(session: Session, kind: Kind, ctx: WritingContext, artifact: Any) -> None:
    workshop = _workshop(session)
    skill, cells = workshop.skills[artifact.skill], artifact.memory
    program = kind.compile(skill._vm_raw_source)
    machine = Machine(kind, program, cells)
    runs: list[tuple[dict[str, float], str | None]] = []
    machine.id, machine.site, machine.builder = artifact.id, artifact.site, artifact.builder

    def permit(before: dict[str, float]) -> bool:
        """A search is no proof, so the properties are held to at each real run too."""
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


def run(session: Session, definition: Definition) -> None:
    """Each artifact of one kind, oldest first. Each has its own random stream, so taking one out disturbs no other."""
    kind, artifacts = session.program.kinds[definition.name], _workshop(session).artifacts
    for name, artifact in list(artifacts.items()):
        if artifact.kind == kind.name and artifact.halted is None and name in artifacts:
            ctx = WritingContext(session, definition, session.tick, None, int(name[1:]))
            session.must_write(definition, _operate, ctx, session, kind, ctx, artifact)


def _call(session: Session, title: str, method: str, *args: Any) -> None:
    function = getattr(_workshop(session), method)
    definition = Definition("workshop", title, function, {}, {})
    ctx = WritingContext(session, definition, session.tick)
    try:
        session.write(definition, function, ctx, ctx, *args)
    except Failed as failure:
        first = failure.problems[0]
        raise Stopped(
            *([Problem("refused", first.message)] if first.kind == "refused" else problems_of(failure))
        ) from None


def _meaning(program: Program, name: str) -> dict[str, Any]:
    """A kind's own function, properties and trials, and all that these use."""
    if name not in program.kinds:
        return {}
    kind, pieces = program.kinds[name], program.outline.pieces
    used = program.outline.reach(kind.roots).names & pieces.keys()
    found: dict[str, Any] = {key: pieces[key][1:3] for key in used if pieces[key].kind != "field"}
    # A trial has no world. The Records that it makes are its own, and their defaults and bounds are its constants.
    for key in program.outline.reach(kind.roots[1:]).names:
        if isinstance(record := program.names.get(key), RecordType):
            fields = [field for held in (record, *reachable(record)) for field in held._vm_resolve_fields().values()]
            found[f"{key}.*"] = [(field.name, field.shape.describe(), field.default) for field in fields]
    return found


def _keep_workshop(old: Program, new: Program) -> None:
    """A retyped field keeps what fits, so a look-alike's data would become real skills."""
    name = new.workshop
    if name not in (None, old.workshop) and (old.workshop is not None or name in old.world._vm_resolve_fields()):
        hint = "leave the field that holds it as it is" if old.workshop else "give it a field with a new name"
        raise Stopped(Problem("schema", f"World.{name} cannot become the world's Workshop", WORLD_FILE, hint=hint))


def changed_kinds(old: Program, new: Program) -> list[str]:
    """Raises Stopped if the patch would put another Workshop in place."""
    _keep_workshop(old, new)
    return [name for name in old.kinds | new.kinds if _meaning(old, name) != _meaning(new, name)]


def recheck(session: Session) -> None:
    for kind in session.changed_kinds if session.program.workshop else ():
        _call(session, "recheck", "_recheck", kind)


def adopt(session: Session, given: Any) -> None:
    _workshop(session)
    for agent in given.get("to", ()):
        session.require_agent(agent)
    session.cases = given.get("cases", ())
    try:
        details = given.get("claim", ""), given.get("origin"), given.get("to", [])
        _call(session, "adopt", "_adopt", given["of"], given["source"], *details)
    finally:
        session.cases = ()


def knock_out(session: Session, given: Any) -> None:
    _call(session, "knockout", "_knock_out", given["artifacts"])


def first_failing(session: Session, kind: str, source: str, cases: list[dict[str, float]]) -> int | None:
    """For a search on the host. A property that faults counts as broken: the tick itself will then show the fault."""
    found = session.program.kinds[kind]
    for at, case in enumerate(cases):
        try:
            if session.program.machine.call(found.breach, (found.compile(source), case), "action_fuel"):
                return at
        except Failed:
            return at
    return None
