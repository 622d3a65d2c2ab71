"""A person's dealings with skills: comparing two, and adding one."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import worldcode_artifacts as artifacts
from worldcode_library.skills import Skill

from ..history import reader
from ..protocol.errors import Problem, UsageError, WorldError
from ..protocol.skills import PROGRAM
from ..runs.property_tests import interface_of, with_counterexamples
from ..runs.run import Run


def difference(kinds: dict[str, Any], old: Skill, new: Skill) -> str:
    """By content, if both fit their kind as it is now; and else line by line."""
    with suppress(artifacts.Invalid, KeyError):
        programs = [
            artifacts.compile_program(skill["source"], interface_of(kinds[skill["kind"]])) for skill in (old, new)
        ]
        return artifacts.diff(*programs)
    return artifacts.diff_lines(old["source"], new["source"])


def add(run: Run, source: str, kind: str | None, claim: str, to: Sequence[str], origin: str | None = None) -> str:
    """Gives the skill's id. The branch is held."""
    engine = run.writer.engine
    kinds = list(engine.loaded.description["kinds"])
    if kind not in kinds and not (kind is None and len(kinds) == 1):
        remedy = "name one with --kind" if origin is None else "save its code in a file, and add that with --kind"
        hint = f"the kinds are {', '.join(kinds)}: {remedy}" if kinds else "declare one with @artifact"
        raise UsageError(
            f"this world has no kind of artifact {kind}" if kind or not kinds else "which kind is it for?", hint
        )
    for agent in to:
        engine.require_agent(agent)
    kind = kind or kinds[0]
    details = {"claim": claim, "origin": origin, "to": list(to)}
    given = {"kind": "skill", "of": kind, "source": source, **{k: v for k, v in details.items() if v}}
    try:
        artifacts.compile_program(source, interface_of(engine.loaded.description["kinds"][kind]))
        run.between_ticks(with_counterexamples(engine, [given])[0])
    except artifacts.Invalid as invalid:
        problems = [Problem("program", p.message, PROGRAM, p.line, p.hint, code=p.code) for p in invalid.problems]
        raise WorldError(f"this is no program for a {kind}, so it was not added", problems=tuple(problems)) from None
    except WorldError as error:
        problems = [found._replace(file=PROGRAM) if found.kind == "refused" else found for found in error.problems]
        raise WorldError(f"the {kind} skill was not added", problems=tuple(problems)) from None
    return str(reader.section(run.store, run.head, "events", [])[-1]["data"]["skill"])
