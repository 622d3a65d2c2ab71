"""The gate: six stages, cheapest first, that a patch must pass. Its effort is counted in fuel, never in seconds."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ..engine.engine import Engine
from ..engine.programs import Loaded, Relabel, assemble, in_world
from ..engine.worker import Stopped, Worker
from ..patches.forms import Unappliable, refuse
from ..patches.revisions import ProblemLocator, Revision, changed_lines, is_same, revise, statements_over, transplant
from ..protocol.errors import Problem, WorkerDied
from ..protocol.inputs import ATTEMPT, DATA, WORLD, WORLD_FILE, Program
from ..protocol.requests.gate import ListUnrunLines, RunExamples, Script
from ..protocol.requests.programs import CheckSyntax
from ..protocol.steps import Position
from ..text.plurals import counted
from . import setup_only
from .analysis import WRITERS, Anatomy
from .cautions import cautions, invisible_text
from .changes import Comparison
from .overview import Migration, outlined, overview
from .plans import Aim
from .protection import outside, violations
from .reports import Failure, patch_input, report, run_stages
from .search import Search, Start, derived_seed, from_setup

_FARTHEST = 1_000  # ticks to wait for a count in the source, such as `if world.day == 365`


@dataclass
class Case:
    """What the gate is asked to judge. With no `text`, it is the `base` program itself."""

    base: Program
    seed: int
    params: dict[str, Any]
    text: str | None = None
    origin: str | None = None  # the source that `text` was written against, if that is not the base's
    file: str = "patch"
    whole: bool = False
    amend: bool = False
    may_change: list[str] | None = None
    position: Position | None = None  # the live state
    minds: list[Any] = field(default_factory=list)
    counterexamples: list[dict[str, Any]] = field(default_factory=list)
    stopped: Script | None = None  # a script for the tick that stopped the run
    effort: float = 1


class Gate:
    def __init__(self, worker: Worker, case: Case) -> None:
        self.worker, self.case = worker, case
        self.place: Relabel = (
            in_world(case.base, case.file) if case.text is None else ProblemLocator(case.text, case.file)
        )
        self.revision = self.proposed = Revision(case.base["modules"][WORLD])  # they differ after a rebase
        self.base: Loaded | None = None
        self.comparison: Comparison | None = None
        self.migration: Migration | None = None
        self.waits: dict[str, str] = {}
        self.starts: list[Start] = []
        self.search = Search({"minds": case.minds, "fixed": [], "audited": []}, case.effort)

    def _is_private(self, start: str) -> bool:
        """An agent may hear only of runs that follow from the source alone, which it can read."""
        return start != "defaults" or any(name.startswith(DATA) for name in self.case.base["modules"])

    def _attempt(self, name: str) -> dict[str, Any]:
        try:
            return STAGES[name](self)
        except (Unappliable, Stopped) as failed:
            # Once a private start is in play, a failure that no stage has sorted could tell of it.
            private = any(self._is_private(start.name) for start in self.starts)
            raise Failure(failed.problems[0].message, *failed.problems, private=private) from None
        except WorkerDied as died:
            problem = Problem("worker", died.message, hint=died.hint)
            raise Failure(died.message, problem, private=name != "loads") from None

    def run(self) -> dict[str, Any]:
        work = {name: partial(self._attempt, name) for name in STAGES}
        stages, failure = run_stages(work, lambda problem: self.place(problem))  # the first stage sets `place`
        before = self.case.base["modules"][WORLD]
        self.waits |= invisible_text(before, self.revision)
        return (
            report(stages, failure, before, *self.revision)
            | {"waits": self.waits, "proposed_source": self.proposed.source}
            | (overview(self.comparison, self.migration) if self.comparison else {})
        )

    def loads(self) -> dict[str, Any]:
        case, before = self.case, self.case.base["modules"][WORLD]
        self.lines = list(range(1, before.count("\n") + 1))
        if case.text is not None:
            origin = case.origin or before
            self.revision = self.proposed = revise(
                self.worker, {**case.base, "modules": {WORLD: origin}}, case.text, case.whole
            )
            if origin != before:
                self.revision = revise(self.worker, case.base, transplant(origin, self.proposed, before), False)
            self.place = ProblemLocator(case.text, case.file, self.revision, origin)
            if is_same(before, self.revision.source) and self.revision.migration is None:
                refuse("the patch changes nothing", hint="the world already says this, comments and layout aside")
            self.lines = changed_lines(before, self.revision.source)
            self.base = Loaded(self.worker, case.base)
        else:
            self.worker.send(CheckSyntax(before, WORLD_FILE, case.base["limits"]))
        watched = statements_over(self.revision.source, self.lines)
        self.patched = Loaded(self.worker, assemble(self.revision.source, base=case.base), watched)
        self.anatomy = Anatomy(self.patched)
        return {"summary": "it applies, passes the language policy and loads" if self.base else "it loads"}

    def protected(self) -> dict[str, Any]:
        if self.base is None:
            return {"summary": "there is no earlier program to protect"}
        self.comparison = comparison = Comparison(Anatomy(self.base), self.anatomy)
        self.waits = cautions(comparison)
        self.search.setting["audited"] = comparison.affected(*WRITERS)
        allowed, has_migration = self.case.may_change, self.revision.migration is not None
        problems = [] if allowed is None else outside(comparison, allowed, has_migration)
        amended = violations(comparison)
        if not self.case.amend:
            problems += amended
            self.search.setting["fixed"] = [found.title for found in comparison.old.fixed()]
        if problems:
            raise Failure(problems[0].message, *problems)
        if allowed == []:
            raise Failure("its author may not propose", Problem("protected", "its author may not propose"))
        if not has_migration and (idle := ", ".join(setup_only.without_effect(comparison))):
            if setup_only.is_all_without_effect(comparison):
                message = f"it would have no effect: only setup uses {idle}, and setup has already run"
                raise Failure(message, Problem("patch", message, hint=setup_only.REMEDY))
            self.waits["setup"] = f"its change to {idle} has no effect, as setup has already run"
        if amended:
            return {"summary": "amended by a person: " + "; ".join(found.message for found in amended)}
        return {"summary": "it leaves what is protected alone"}

    def migrates(self) -> dict[str, Any]:
        case = self.case
        parameters = self.patched.parameters
        defaults = {name: found["default"] for name, found in parameters.items()}
        params = defaults | {name: value for name, value in case.params.items() if name in defaults or not self.base}
        # Another seed than the run's, so that what these runs show says nothing of the live state.
        seed = derived_seed(case.seed, "setup") if self.base else case.seed
        self.starts = [from_setup("defaults", self.patched, self.base, seed, defaults)]
        agents = self.starts[0].patched.agents()  # a setup that fails, fails here
        if params != defaults:
            self.starts.append(from_setup("setup", self.patched, self.base, seed, params))
            agents = self.starts[1].patched.agents()
        if self.base is None or case.position is None:
            return {"summary": f"setup builds {counted(len(agents), 'agent')}"}
        live = Engine(self.base, case.position)
        given = patch_input("", None, "", "", self.revision.migration, case.amend)
        try:
            carried, step = live.patched(self.patched, [given], fixed=self.search.setting["fixed"])
        except Stopped as stopped:
            private = stopped.problems[0].kind not in ("schema", "policy", "definition", "protected")
            raise Failure(stopped.problems[0].message, *stopped.problems, private=private) from None
        if self.comparison and self.revision.migration is not None:
            self.migration = outlined(self.patched, self.revision.migration)
            self.waits = cautions(self.comparison, self.migration.words)
        self.starts.append(Start("live", case.seed, case.position["tick"], None, lambda new: carried if new else live))
        halted = sum(event["by"] == "recheck" for event in step.events())
        halting = f", and {counted(halted, 'installed program')} would halt" * bool(halted)
        return {"summary": "the live state " + ("migrates" if self.revision.migration else "fits") + halting}

    def _refuse_for(self, counterexample: dict[str, Any] | None, lead: str = "") -> None:
        if counterexample is not None:
            problem, private = counterexample["problem"], self._is_private(counterexample["start"])
            raise Failure(lead + problem.message, problem, private=private, counterexample=self._shown(counterexample))

    def _shown(self, counterexample: dict[str, Any]) -> dict[str, Any]:
        return counterexample | {"problem": self.place(counterexample["problem"]).to_json()}

    def examples(self) -> dict[str, Any]:
        results = self.patched.send(RunExamples())
        for name, problems in results.items():
            if problems:
                raise Failure(f"the example {name} fails", *problems, private=self._is_private("defaults"))
        starts, retried = {start.name: start for start in self.starts}, 0
        for earlier in self.case.counterexamples:
            start = starts.get(earlier["start"], self.starts[0])
            taken = {act["action"] for acts in earlier["script"]["ticks"] for act in acts if act["kind"] == "act"}
            if taken <= {ATTEMPT, *self.anatomy.named("action")}:
                retried += 1
                self._refuse_for(
                    self.search.retry(start, earlier["script"]), "on the steps of an earlier counterexample, "
                )
        passed = [counted(len(results), "example")]
        if retried:
            passed.append(counted(retried, "earlier counterexample"))
        if self.case.stopped is not None:
            self._refuse_for(
                self.search.retry(starts["live"], self.case.stopped, False), "the stopped tick still fails: "
            )
            passed.append("the stopped tick")
        return {"summary": f"{', '.join(passed)} passed"}

    def _aim(self, start: Start) -> Aim:
        anatomy = self.anatomy
        periods = [found.get("every", 1) for found in self.patched.definitions("rule")]
        horizon = max([period - start.tick % period for period in periods], default=1)
        roles = ("action", "rule", "view", "brief", "belief", "policy", "artifact")
        affected = self.comparison.affected(*roles) if self.comparison else anatomy.named(*roles)
        reached = anatomy.reach(affected).names & anatomy.pieces.keys()
        counts = [n for name in reached for n in anatomy.pieces[name].numbers if type(n) is int and n <= _FARTHEST]
        actions = anatomy.named("action")
        far = max(100, 3 * horizon, *(count + 2 for count in counts))
        return Aim(actions, [name for name in actions if name in affected], horizon, far)

    def searches(self) -> dict[str, Any]:
        search = self.search
        for start in self.starts:
            self._refuse_for(search.explore(start, self._aim(start)))
        if peeks := search.new_peeks():
            self.waits["secrets"] = f"it newly reads another agent's secret: {', '.join(peeks)}"
        summary = f"nothing broke in {counted(search.sequences, 'sequence')} of {counted(search.ticks, 'tick')} in all"
        inherited = [self._shown(found) for found in search.inherited.values()]
        if inherited:
            summary += f", apart from {counted(len(inherited), 'failure')} that the world had before"
        return {"summary": summary, "fuel": search.fuel, "inherited": inherited}

    def coverage(self) -> dict[str, Any]:
        numbers = self.patched.send(ListUnrunLines(self.lines))
        which = "changed line" if self.base else "line"
        if numbers:
            self.waits["unexercised"] = f"{counted(len(numbers), which)} never ran"
        placed = [self.place(Problem("", "", WORLD_FILE, number)) for number in numbers]
        lines = [{"file": found.file, "line": found.line, "code": found.code} for found in placed]
        return {"summary": self.waits.get("unexercised", f"every {which} ran"), "lines": lines}


STAGES: dict[str, Callable[[Gate], dict[str, Any]]] = {
    "loads": Gate.loads,
    "protected": Gate.protected,
    "migrates": Gate.migrates,
    "examples": Gate.examples,
    "search": Gate.searches,
    "coverage": Gate.coverage,
}
