"""What the model is told, and how its reply is read."""

from collections.abc import Sequence
from functools import partial

from ..gate.reports import failed_stage
from ..minds.models.client import Reply
from ..minds.prompt_builder import fill_template
from ..minds.replies import forms, schemas
from ..protocol.errors import Problem
from ..protocol.gate_reports import Report
from ..protocol.side_records import Message
from ..text.files import tidy
from ..text.quotes import fence_for, quoted
from . import judge
from .judge import Candidate
from .trajectories import Episode

_KEYS = {"why": {"type": "string"}, "whole": {"type": "boolean"}, "source": {"type": "string"}}
SCHEMA = schemas.named("candidate", _KEYS)
_BLANKS = {str: '""', int: "0"}

template = partial(fill_template, __package__)


def baselines() -> dict[type | None, str]:
    """Programs that copy the last observation: of text, of whole numbers, and of any JSON."""
    typed: dict[type | None, str] = {k: template("copy", type=k.__name__, blank=v) + "\n" for k, v in _BLANKS.items()}
    return typed | {None: template("copy_json") + "\n"}


def baseline(episodes: list[Episode]) -> str:
    kinds, programs = {type(step.observation) for episode in episodes for step in episode.steps}, baselines()
    return programs.get(kinds.pop() if len(kinds) == 1 else None, programs[None])


def _refusal(report: Report) -> str:
    stage = failed_stage(report)
    assert stage is not None
    problems = [quoted(str(Problem(**problem))[:1000]) for problem in stage["problems"][:3]]
    return "\n".join([quoted(stage["summary"][:1000]), *problems])


def messages(source: str | None, cases: str, about: str, refused: Sequence[tuple[str, Report]]) -> list[Message]:
    """With no `source`, it asks for a first draft. `refused` has the text and the report of each candidate since the
    program last changed.
    """
    parts = [template("about", about=quoted(about))] if about else []
    if source is None:
        parts.append(template("draft", cases=cases))
    else:
        parts.append(template("repair", source=source.rstrip(), fence=fence_for(source), cases=cases))
    if refused:
        last = refused[-1][0][:3_000].rstrip()
        told = _refusal(refused[-1][1])
        parts.append(template("refused", count=len(refused), text=last, fence=fence_for(last), told=told))
    guide = template("guide", few=judge.FEW_LITERALS, many=judge.MANY_LITERALS)
    return [{"role": "system", "content": guide}, {"role": "user", "content": "\n\n".join(parts)}]


def candidate(reply: Reply, is_draft: bool) -> Candidate:
    """A draft that has a World is whole, whatever it says: its author has seen no program to patch."""
    try:
        written = forms.source_in(reply.text, reply.flaw)
    except forms.Unusable as unusable:
        return Candidate(tidy(reply.text[:20_000]), flaw=str(unusable))
    whole = written.whole or (is_draft and "class World(" in written.source)
    return Candidate(tidy(written.source), whole, written.why[:2_000])
