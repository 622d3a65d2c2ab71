"""A model writes a world and repairs it, for a person to review. The scenario's file is ours, never the model's."""

from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from worldcode_vm.limits import Limits

from ..engine.programs import Loaded, assemble, in_world
from ..engine.worker import Stopped, Worker
from ..gate.reports import refusal_in_words
from ..minds.models.budgets import BudgetTracker
from ..minds.models.client import Client
from ..minds.models.exchanges import Occasion
from ..minds.prompt_builder import fill_template
from ..minds.replies import forms, schemas
from ..minds.replies.repair import Verdict, repair
from ..minds.settings import Model
from ..patches.forms import Unappliable, unfenced
from ..patches.revisions import revise
from ..protocol.errors import Paused, UsageError, WorkerDied
from ..protocol.gate_reports import StageReport
from ..protocol.inputs import WORLD_FILE
from ..protocol.side_records import Message
from ..runs import world_check
from ..scenario import scenario_file
from ..text.files import tidy
from ..text.invisible import printable
from ..text.quotes import fence_for, quoted
from . import promises
from .folder import Folder
from .requirements import shortfalls

_NOTICE = "# A model wrote this world. Review it before you rely on it.\n"
_LONGEST_DESCRIPTION, _MOST_TRIES = 20_000, 20
_SECONDS = 900  # a whole file takes a local model far longer than a turn does

template = partial(fill_template, __package__)


class _Attempt(NamedTuple):
    source: str  # the world after it; as before, if the reply was of no use
    flaw: str = ""


def _schema(may_patch: bool) -> schemas.NamedSchema:
    keys = {"source": {"type": "string"}} | ({"whole": {"type": "boolean"}} if may_patch else {})
    return schemas.named("repair" if may_patch else "world", keys)


class _Drafting:
    def __init__(self, description: str, model: str, client: Client, folder: Folder, effort: float | None) -> None:
        self.description, self.model, self.client, self.folder, self.effort = description, model, client, folder, effort
        self.drafts: list[str] = []
        self.verdicts: list[Verdict] = []
        self._of_draft = Verdict(False, "")
        self._worker: Worker | None = None
        self._stages: list[StageReport] = []

    @property
    def worker(self) -> Worker:
        """A draft can be the end of one."""
        if self._worker is None or not self._worker.alive:
            self._worker = Worker()
        return self._worker

    def close(self) -> None:
        if self._worker is not None:
            self._worker.close()
        self.folder.leave()

    def _patched(self, source: str, patch: str) -> str:
        return revise(self.worker, assemble(source), tidy(patch), False).source

    def write(self, last: _Attempt, told: str = "") -> _Attempt:
        may_patch = bool(last.source and promises.parsed(last.source))
        if last.source:
            form = template("as_patch" if may_patch else "as_whole")
            shown = {"source": last.source, "fence": fence_for(last.source), "feedback": told, "form": form}
            task = template("repair", description=self.description, **shown)
        else:
            task = f"{told}\n\n{template('write', description=self.description)}".lstrip()
        guide = template("guide", example=template("example"))
        messages: list[Message] = [{"role": "system", "content": guide}, {"role": "user", "content": task}]
        reply = self.client.complete(self.model, messages, _schema(may_patch), Occasion("", 0, "", "draft"))
        try:
            written = forms.source_in(reply.text, reply.flaw)
            if len(written.source) > Limits().source_bytes:
                raise forms.Unusable(f"it is over the limit source_bytes = {Limits().source_bytes:,}")
            is_patch = may_patch and not written.whole
            source = self._patched(last.source, written.source) if is_patch else unfenced(tidy(written.source))
        except forms.Unusable as unusable:
            return _Attempt(last.source, f"The last reply could not be used: {unusable}.")
        except Unappliable as failed:
            return _Attempt(last.source, "\n".join(["The last patch did not apply.", *map(str, failed.problems[:5])]))
        return _Attempt(_NOTICE + tidy(source).replace(_NOTICE, "").lstrip("\n"))

    def _keep(self, source: str) -> None:
        comments = "\n".join(f"#   {printable(line)}".rstrip() for line in self.description.splitlines())
        self.folder.keep(self.folder.world, source)
        self.folder.keep(
            self.folder.scenario, template("scenario", model=quoted(self.model), description=comments) + "\n"
        )
        self.drafts.append(source)

    def _tested(self) -> Verdict:
        found = scenario_file.find(self.folder.scenario)._replace(file=Path(WORLD_FILE))  # the model is told no path
        self._stages = []
        try:
            Loaded(self.worker, assemble(found.source)).close()  # most first drafts fail here, and cheaply
            report = world_check.check(found, None, {}, self.effort)
            self._stages = report["stages"]
            if not report["ok"]:
                failed = next(stage for stage in self._stages if stage["ok"] is False)
                return Verdict(False, refusal_in_words(failed).replace("the patch", "the draft", 1))
            lacks = shortfalls(self.worker, found)
        except Stopped as stopped:
            placed = map(in_world(assemble(found.source)), stopped.problems[:5])
            return Verdict(False, "\n".join(map(str, placed)))
        except (UsageError, WorkerDied) as error:
            if isinstance(error, WorkerDied) and error.from_outside:
                raise
            return Verdict(False, error.message)
        return Verdict(not lacks, "\n".join(lacks))

    def judge(self, attempt: _Attempt) -> Verdict:
        if not attempt.flaw and [attempt.source] != self.drafts[-1:]:
            self._keep(attempt.source)
            self._of_draft = self._tested()
        told = "\n".join(filter(None, (self._of_draft.text, attempt.flaw)))
        self.verdicts.append(Verdict(self._of_draft.ok, told))
        return self.verdicts[-1]

    def result(self) -> dict[str, Any]:
        last = self.verdicts[-1] if self.verdicts else Verdict(False, "")
        made = promises.promises(self.drafts[-1]) if self.drafts else []

        def listed(role: str) -> list[dict[str, Any]]:
            return [{"name": p.name, "line": p.line, "source": p.source} for p in made if p.role == role]

        return {
            "ok": last.ok,
            "model": self.model,
            "folder": str(self.folder.path),
            "files": self.folder.files,
            "tries": len(self.verdicts),
            "wrong": last.text,
            "invariants": listed("invariant"),
            "examples": listed("example"),
            "changed": promises.changes(self.drafts) if self.drafts else [],
            "never_ran": [line for stage in self._stages for line in stage.get("lines", ())],
            "stages": self._stages,
            "calls": self.client.tracker.spent.calls,
            "tokens": self.client.tracker.spent.tokens,
        }


def _client(model: str, base_url: str | None) -> Client:
    try:
        client = Client({model: Model(name=model, base_url=base_url, timeout=_SECONDS)}, None, BudgetTracker())
    except ValidationError as error:
        first = error.errors()[0]
        raise UsageError(f"the model's {first['loc'][0]} {first['msg'].removeprefix('Value error, ')}") from None
    client.connect(model)
    return client


def _paused(cause: Paused, result: dict[str, Any]) -> Paused:
    """A run's hint speaks of ticks, and of resuming."""
    kept = f"the last draft is kept in {result['folder']}" if result["files"] else "no draft had come yet"
    paused = Paused(
        cause.message, "; ".join(filter(None, [cause.hint.partition("nothing of this")[0].strip("; "), kept]))
    )
    paused.details = result
    return paused


def draft(
    description: str, folder: Path, model: str, base_url: str | None, tries: int, effort: float | None
) -> dict[str, Any]:
    description = tidy(description).strip()
    if not 0 < len(description) <= _LONGEST_DESCRIPTION:
        raise UsageError(f"the description must have 1 to {_LONGEST_DESCRIPTION:,} characters")
    if type(tries) is not int or not 1 <= tries <= _MOST_TRIES:
        raise UsageError(f"tries must be from 1 to {_MOST_TRIES}")
    client = _client(model, base_url)
    try:
        work = _Drafting(description, model, client, Folder(folder), effort)
        try:
            repair(work.write(_Attempt("")), work.judge, work.write, tries)
        except Paused as paused:
            raise _paused(paused, work.result()) from None
        except KeyboardInterrupt:
            raise _paused(Paused("interrupted"), work.result()) from None
        finally:
            work.close()
    finally:
        client.close()
    return work.result()
