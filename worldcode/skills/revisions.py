"""What a person does with skills: compare two revisions, or add one."""

from collections.abc import Callable, Sequence

import worldcode_artifacts as artifacts
from worldcode_library.skills import Skill

from ..engine.engine import Engine, Step
from ..protocol.descriptions import KindDescription
from ..protocol.errors import Problem, UsageError, WorldError
from ..protocol.inputs import Input, NewSkill
from ..protocol.skills import PROGRAM
from .property_tests import interface_of, with_counterexamples


def difference(kinds: dict[str, KindDescription], old: Skill, new: Skill) -> str:
    """How two skills' programs differ: by content if both fit their kind as it is now, and else line by line."""
    try:
        programs = [
            artifacts.compile_program(skill["source"], interface_of(kinds[skill["kind"]])) for skill in (old, new)
        ]
        return artifacts.diff(*programs)
    except (artifacts.Invalid, KeyError):
        return artifacts.diff_lines(old["source"], new["source"])


def _chosen_kind(kinds: list[str], kind: str | None, origin: str | None) -> str:
    """The kind that is named, or with none, the world's only one."""
    if kind is None and len(kinds) == 1:
        return kinds[0]
    if kind is not None and kind in kinds:
        return kind
    remedy = "name one with --kind" if origin is None else "save its code in a file, and add that with --kind"
    hint = f"the kinds are {', '.join(kinds)}: {remedy}" if kinds else "declare one with @artifact"
    message = f"this world has no kind of artifact {kind}" if kind or not kinds else "which kind is it for?"
    raise UsageError(message, hint)


def add(
    engine: Engine,
    commit: Callable[[Input], Step],
    source: str,
    kind: str | None,
    claim: str,
    to: Sequence[str],
    origin: str | None,
) -> str:
    """Check a program, `commit` it as a step of `engine` between ticks, and give the new skill's id."""
    kinds = engine.loaded.description["kinds"]
    kind = _chosen_kind(list(kinds), kind, origin)
    for agent in to:
        engine.require_agent(agent)
    skill = NewSkill(kind="skill", of=kind, source=source)
    if claim:
        skill["claim"] = claim
    if origin:
        skill["origin"] = origin
    if to:
        skill["to"] = list(to)
    try:
        artifacts.compile_program(source, interface_of(kinds[kind]))
        step = commit(with_counterexamples(engine, [skill])[0])
    except artifacts.Invalid as invalid:
        problems = tuple(
            Problem("program", flaw.message, PROGRAM, flaw.line, flaw.hint, code=flaw.code) for flaw in invalid.problems
        )
        raise WorldError(f"this is no program for a {kind}, so it was not added", problems=problems) from None
    except WorldError as error:
        problems = tuple(
            problem._replace(file=PROGRAM) if problem.kind == "refused" else problem for problem in error.problems
        )
        raise WorldError(f"the {kind} skill was not added", problems=problems) from None
    return str(step.events()[-1]["data"]["skill"])
