"""Decides whether a candidate is kept. Its report has the shape of the gate's, so the same pages show it."""

from collections.abc import Callable, Collection
from functools import partial
from math import fsum
from operator import itemgetter
from typing import Any, NamedTuple

from ..engine.engine import Engine
from ..engine.programs import Loaded, assemble, in_world
from ..engine.worker import Stopped
from ..gate.reports import StageFailure, make_report, patch_input, run_stages
from ..patches.forms import Unappliable, refuse
from ..patches.revisions import is_same, revise
from ..protocol.errors import Problem, WorkerDied
from ..protocol.gate_reports import BrokenTransition, Report, StageResult
from ..protocol.inputs import WORLD
from ..text.predictions import described
from . import literals, scores
from .evidence import Lessons
from .scores import Mark

FEW_LITERALS, MANY_LITERALS, PAIRS_PER_LITERAL = 12, 100, 2
_MANY_CASES, _LITERALS_PER_PAIR = 12, 2
_PATIENCE = 10  # predictions that run out of fuel; each is slow, and a loop that never ends would make thousands
_LISTED = 12
# A belief always starts as World(), so a change of its fields has nothing to carry over.
_MIGRATION = "from worldcode.lang import migration\n@migration\ndef start_afresh(world, old):\n    pass\n"


class Candidate(NamedTuple):
    text: str
    whole: bool = False
    why: str = ""
    flaw: str = ""  # why the reply is of no use, if it is not


class Standing(NamedTuple):
    """How a program does."""

    train: list[Mark]
    validation: list[Mark]


def _merit(marks: list[Mark]) -> tuple[int, float]:
    return sum(found.right for found in marks), round(fsum(found.f1 for found in marks), 6)


def _is_empty(observation: Any) -> bool:
    return (observation.strip() if isinstance(observation, str) else observation) in (None, "", [], {})


class Judge:
    """Of validation episodes, a failed stage tells only counts: it is read to the model."""

    def __init__(self, head: Engine, before: Standing, lessons: Lessons, shown: Collection[str]) -> None:
        self.head, self.before, self.lessons, self.shown = head, before, lessons, shown
        self.program = head.loaded.program
        self.source = self.old_source = self.program["modules"][WORLD]
        self.migration: str | None = None
        self.loaded: Loaded | None = None
        self.after = Standing([], [])

    def _attempt(self, stage: Callable[[], StageResult]) -> StageResult:
        try:
            return stage()
        except (Unappliable, Stopped) as failed:
            raise StageFailure(failed.problems[0].message, *failed.problems) from None
        except WorkerDied as died:
            if died.from_outside:
                raise
            raise StageFailure(died.message) from None

    def run(self, candidate: Candidate) -> Report:
        work = {"loads": lambda: self._loads(candidate), "predicts": self._predicts, "helps": self._helps}
        work |= {"general": self._is_general, "breaks": self._breaks}
        guarded = {name: partial(self._attempt, stage) for name, stage in work.items()}
        stages, failure = run_stages(guarded, lambda problem: in_world(self.program)(problem))
        if self.loaded is not None and self.loaded.worker.alive:
            self.loaded.close()
        return make_report(stages, failure, self.old_source, self.source, self.migration)

    def _loads(self, candidate: Candidate) -> StageResult:
        if candidate.flaw:
            raise StageFailure(f"the reply could not be used: {candidate.flaw}")
        self.source = revise(self.head.worker, self.program, candidate.text, candidate.whole).source
        if is_same(self.old_source, self.source):
            refuse("the patch changes nothing")
        self.program = assemble(self.source, base=self.program)
        self.loaded = Loaded(self.head.worker, self.program)
        if self.loaded.description["records"] != self.head.loaded.description["records"]:
            self.migration = _MIGRATION
        try:
            self.head.patched(self.loaded, [patch_input("", None, "", "", self.migration, False)])[0].close_session()
        except Stopped as stopped:
            hint = "the branch keeps a field's old value, so give the changed field a new name"
            raise Unappliable(*(p._replace(hint=hint) if p.kind == "state" else p for p in stopped.problems)) from None
        return {"summary": "it applies, passes the language policy and loads"}

    def _predicts(self) -> StageResult:
        assert self.loaded is not None
        train = scores.one_step(self.loaded, self.lessons.train, _PATIENCE)
        problems = [Problem(**found.problem) for found in train if found.problem]
        if 2 * len(problems) > len(train):
            raise StageFailure(f"it fails on {len(problems):,} of {len(train):,} training transitions", problems[0])
        try:
            validation = scores.one_step(self.loaded, self.lessons.validation, _PATIENCE)
        except Stopped:
            raise StageFailure(f"it runs out of fuel on more than {_PATIENCE} validation transitions") from None
        failed = sum(found.problem is not None for found in validation)
        if 2 * failed > len(validation):
            raise StageFailure(f"it fails on {failed:,} of {len(validation):,} validation transitions")
        made = [found for found in train + validation if not found.problem]
        if all(_is_empty(found.prediction[0]) for found in made) and not all(found.observation for found in made):
            raise StageFailure("it predicts an empty observation whatever happens")
        if all(found.prediction[0] == made[0].prediction[0] for found in made) and not all(f.observation for f in made):
            raise StageFailure("it predicts the same observation whatever happens")
        self.after = Standing(train, validation)
        return {"summary": f"it fails on {len(problems) + failed:,} of {len(train) + len(validation):,} transitions"}

    def _helps(self) -> StageResult:
        sides = self.before.validation, self.after.validation
        (was, will), (exact, now) = map(_merit, sides), (sum(found.observation for found in side) for side in sides)
        count = len(sides[0])
        told = (
            f"on {count:,} validation transitions, right observations, rewards and dones go from {was[0]:,} to "
            f"{will[0]:,}, exact observations from {exact:,} to {now:,}, and token F1 from {was[1] / count:.3f} to "
            f"{will[1] / count:.3f}"
        )
        if now < exact or will <= was:
            raise StageFailure(f"it does not help: {told}")
        return {"summary": told}

    def _is_general(self) -> StageResult:
        added = literals.added(self.old_source, self.source, literals.vocabulary(self.lessons.train))
        both = list(zip(self.before.validation, self.after.validation, strict=True))
        unshown = [(old, new) for old, new in both if old.truth.pair not in self.shown]
        gains = _merit([new for _, new in unshown]) > _merit([old for old, _ in unshown])
        fixed = len({new.truth.pair for old, new in both if new.right > old.right})
        lead = f"it looks like a table: it adds {added:,} literals, and"
        if added > FEW_LITERALS and unshown and not gains:
            raise StageFailure(
                f"{lead} gains nothing on the {len(unshown):,} validation transitions that no prompt showed"
            )
        if added > MANY_LITERALS and fixed < PAIRS_PER_LITERAL * added:
            raise StageFailure(f"{lead} fixes {fixed:,} distinct validation cases, not {PAIRS_PER_LITERAL} for each")
        if fixed > _MANY_CASES and added >= _LITERALS_PER_PAIR * fixed and self._only_recalls(both):
            raise StageFailure(f"{lead} fixes {fixed:,} distinct validation cases, but none that training lacks")
        untestable = "" if unshown else "; prompts have shown every validation case, so a small table would pass"
        return {"summary": f"literals added: {added:,}; distinct validation cases fixed: {fixed:,}{untestable}"}

    def _only_recalls(self, both: list[tuple[Mark, Mark]]) -> bool:
        """Whether there were cases beyond training to fix, and it fixes none."""
        trained = {found.truth.pair for found in self.before.train}
        beyond = [(old, new) for old, new in both if old.wrong and old.truth.pair not in trained]
        return bool(beyond) and all(new.right <= old.right for old, new in beyond)

    def _breaks(self) -> StageResult:
        places = [(e.file, line, at) for e in self.lessons.validation for at, line in enumerate(e.lines, 1)]
        broke = [
            BrokenTransition(
                file=file,
                line=line,
                step=step,
                parts=parts,
                observation=new.truth.observation,
                action=new.truth.action,
                next_observation=new.truth.next_observation,
                reward=new.truth.reward,
                done=new.truth.done,
                predicted=new.problem["message"] if new.problem else new.prediction,
            )
            for (file, line, step), old, new in zip(places, self.before.validation, self.after.validation, strict=True)
            if (parts := [part for part in new.wrong if part not in old.wrong])
        ]
        broke.sort(key=itemgetter("file", "line", "step"))
        listed = [
            Problem("broken", described({**case}), case["file"], case["line"]).to_json() for case in broke[:_LISTED]
        ]
        return {"summary": f"validation transitions that it breaks: {len(broke):,}", "problems": listed, "broke": broke}
