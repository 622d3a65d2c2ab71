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
from . import literals, scores
from .broken_transitions import describe_broken
from .evidence import TrainingData
from .scores import Score

FEW_LITERALS = 12  # a patch may add this many, even if it helps only on cases that a prompt showed
MANY_LITERALS, _PAIRS_PER_LITERAL = 100, 2  # one that adds more must fix this many cases for each
_MANY_CASES, _LITERALS_PER_PAIR = 12, 2  # one that fixes more, at this many literals each, must go beyond training
_PATIENCE = 10  # predictions that run out of fuel; each is slow, and a loop that never ends would make thousands
_LISTED = 12  # broken transitions that are given as problems
# A belief always starts as World(), so a change of its fields has nothing to carry over.
_MIGRATION = "from worldcode.lang import migration\n@migration\ndef start_afresh(world, old):\n    pass\n"


class Candidate(NamedTuple):
    """A patch, or a whole program, that the model wrote."""

    text: str
    whole: bool = False
    why: str = ""
    flaw: str = ""  # why the reply is of no use, if it is not


class ProgramScores(NamedTuple):
    """How a program does on each training and validation transition."""

    train: list[Score]
    validation: list[Score]


class _Merit(NamedTuple):
    """What programs are ranked by. Token F1 only breaks a tie."""

    right_parts: int
    f1: float


def _merit(scored: Collection[Score]) -> _Merit:
    return _Merit(sum(score.right_parts for score in scored), round(fsum(score.f1 for score in scored), 6))


def _is_empty(observation: Any) -> bool:
    return (observation.strip() if isinstance(observation, str) else observation) in (None, "", [], {})


class Judge:
    """Runs the stages on one candidate. A failure is read to the model, so of validation episodes it gives only counts.

    `shown` has the cases that prompts have shown. After `run`, `program` is the candidate's and `after` its scores.
    """

    def __init__(self, head: Engine, before: ProgramScores, data: TrainingData, shown: Collection[str]) -> None:
        self.head, self.before, self.data, self.shown = head, before, data, shown
        self.program = head.loaded.program
        self.source = self.old_source = self.program["modules"][WORLD]
        self.migration: str | None = None
        self.loaded: Loaded | None = None
        self.after = ProgramScores([], [])

    def _guarded(self, stage: Callable[[], StageResult]) -> StageResult:
        """Run a stage. A refusal, or a worker that the candidate brought down, is its failure."""
        try:
            return stage()
        except (Unappliable, Stopped) as failed:
            raise StageFailure(failed.problems[0].message, *failed.problems) from None
        except WorkerDied as died:
            if died.from_outside:
                raise
            raise StageFailure(died.message) from None

    def run(self, candidate: Candidate) -> Report:
        work: dict[str, Callable[[], StageResult]] = {
            "loads": partial(self._loads, candidate),
            "predicts": self._predicts,
            "helps": self._helps,
            "general": self._is_general,
            "breaks": self._breaks,
        }
        guarded = {name: partial(self._guarded, stage) for name, stage in work.items()}
        stages, failure = run_stages(guarded, lambda problem: in_world(self.program)(problem))
        if self.loaded is not None and self.loaded.worker.alive:
            self.loaded.close()
        return make_report(stages, failure, self.old_source, self.source, self.migration)

    def _loads(self, candidate: Candidate) -> StageResult:
        """The candidate must apply to the program, load, and take over the branch's state."""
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
            problems = [
                problem._replace(hint=hint) if problem.kind == "state" else problem for problem in stopped.problems
            ]
            raise Unappliable(*problems) from None
        return {"summary": "it applies, passes the language policy and loads"}

    def _predicts(self) -> StageResult:
        """It must fail on at most half of the transitions, and its predictions must vary."""
        assert self.loaded is not None
        train = scores.one_step(self.loaded, self.data.train, _PATIENCE)
        problems = [Problem(**score.problem) for score in train if score.problem]
        if 2 * len(problems) > len(train):
            raise StageFailure(f"it fails on {len(problems):,} of {len(train):,} training transitions", problems[0])
        try:
            validation = scores.one_step(self.loaded, self.data.validation, _PATIENCE)
        except Stopped:
            raise StageFailure(f"it runs out of fuel on more than {_PATIENCE} validation transitions") from None
        failed = sum(score.problem is not None for score in validation)
        if 2 * failed > len(validation):
            raise StageFailure(f"it fails on {failed:,} of {len(validation):,} validation transitions")
        answered = [score for score in train + validation if not score.problem]
        if not all(score.observation for score in answered):
            observations = [score.prediction[0] for score in answered]
            if all(map(_is_empty, observations)):
                raise StageFailure("it predicts an empty observation whatever happens")
            if all(observation == observations[0] for observation in observations):
                raise StageFailure("it predicts the same observation whatever happens")
        self.after = ProgramScores(train, validation)
        return {"summary": f"it fails on {len(problems) + failed:,} of {len(train) + len(validation):,} transitions"}

    def _helps(self) -> StageResult:
        """It must do better on the validation episodes, and get no fewer observations exactly right."""
        old, new = _merit(self.before.validation), _merit(self.after.validation)
        old_exact = sum(score.observation for score in self.before.validation)
        new_exact = sum(score.observation for score in self.after.validation)
        count = len(self.before.validation)
        change = (
            f"on {count:,} validation transitions, right observations, rewards and dones go from {old.right_parts:,} "
            f"to {new.right_parts:,}, exact observations from {old_exact:,} to {new_exact:,}, and token F1 from "
            f"{old.f1 / count:.3f} to {new.f1 / count:.3f}"
        )
        if new_exact < old_exact or new <= old:
            raise StageFailure(f"it does not help: {change}")
        return {"summary": change}

    def _is_general(self) -> StageResult:
        """It must gain by a rule, and not by a table of the cases that it has seen."""
        added = literals.added(self.old_source, self.source, literals.vocabulary(self.data.train))
        both = list(zip(self.before.validation, self.after.validation, strict=True))
        unshown = [(old, new) for old, new in both if old.truth.pair not in self.shown]
        gains = _merit([new for _, new in unshown]) > _merit([old for old, _ in unshown])
        fixed = len({new.truth.pair for old, new in both if new.right_parts > old.right_parts})
        lead = f"it looks like a table: it adds {added:,} literals, and"
        if added > FEW_LITERALS and unshown and not gains:
            raise StageFailure(
                f"{lead} gains nothing on the {len(unshown):,} validation transitions that no prompt showed"
            )
        if added > MANY_LITERALS and fixed < _PAIRS_PER_LITERAL * added:
            raise StageFailure(f"{lead} fixes {fixed:,} distinct validation cases, not {_PAIRS_PER_LITERAL} for each")
        if fixed > _MANY_CASES and added >= _LITERALS_PER_PAIR * fixed and self._only_recalls(both):
            raise StageFailure(f"{lead} fixes {fixed:,} distinct validation cases, but none that training lacks")
        untestable = "" if unshown else "; prompts have shown every validation case, so a small table would pass"
        return {"summary": f"literals added: {added:,}; distinct validation cases fixed: {fixed:,}{untestable}"}

    def _only_recalls(self, both: list[tuple[Score, Score]]) -> bool:
        """Whether there were cases beyond training to fix, and it fixes none."""
        trained = {score.truth.pair for score in self.before.train}
        beyond = [(old, new) for old, new in both if not old.is_right and old.truth.pair not in trained]
        return bool(beyond) and all(new.right_parts <= old.right_parts for old, new in beyond)

    def _breaks(self) -> StageResult:
        """List the validation transitions that it newly gets wrong, for a reviewer. This stage refuses nothing."""
        episodes = self.data.validation
        places = [(episode.file, line, step) for episode in episodes for step, line in enumerate(episode.lines, 1)]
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
            if (parts := [part for part in new.wrong_parts if part not in old.wrong_parts])
        ]
        broke.sort(key=itemgetter("file", "line", "step"))
        listed = [
            Problem("broken", describe_broken(case), case["file"], case["line"]).to_json() for case in broke[:_LISTED]
        ]
        return {"summary": f"validation transitions that it breaks: {len(broke):,}", "problems": listed, "broke": broke}
