"""The kernel's own dealings with a world's Workshop: it runs the artifacts, and applies what people and patches do."""

from typing import Any

from worldcode_vm.errors import Failed, Misuse

from ..wire.errors import Problem
from .context import WritingContext
from .definitions import Definition
from .failures import Stopped, problems_of
from .kinds import Kind, Machine
from .program import Program
from .session import Session


def _workshop(session: Session) -> Any:
    if session.program.workshop is None:
        hint = "declare a kind with @artifact, and give World a field of the type Workshop"
        raise Stopped(Problem("parameter", "this world has no artifacts", hint=hint))
    return getattr(session.world, session.program.workshop)


def _operate(session: Session, kind: Kind, ctx: WritingContext, artifact: Any) -> None:
    workshop = _workshop(session)
    program = kind.compile(workshop.skills[artifact.skill]._vm_raw_source)
    machine, runs = Machine(kind, program, artifact.memory), []
    machine.id, machine.site, machine.builder = artifact.id, artifact.site, artifact.builder

    def permit(before: dict[str, float]) -> bool:
        """A search is no proof, so the properties are held to at each real run too."""
        if runs:
            raise Misuse("an artifact runs once a tick", "keep what run() returned")
        runs.append(kind.breach(program, before) if kind.properties else None)
        return runs[0] is None

    machine._on_run = permit
    kind.definition.function(session.world, ctx, machine)
    if runs and runs[0] is not None:
        workshop._refute(ctx, artifact.id, runs[0])
    elif runs and kind.cells:
        workshop._remember(artifact.id, dict(zip(kind.cells, machine._cells, strict=True)))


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


def changed_kinds(old: Program, new: Program) -> list[str]:
    """Those whose own function, properties or trials differ, or anything that these use."""

    def meaning(program: Program, name: str) -> dict[str, Any]:
        roots = program.kinds[name].roots if name in program.kinds else []
        pieces, used = program.outline.pieces, program.outline.reach(roots)
        return {key: pieces[key][1:3] for key in used.names & pieces.keys() if pieces[key].kind != "field"}

    return [name for name in old.kinds | new.kinds if meaning(old, name) != meaning(new, name)]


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
