"""The gate: the list of stages that a patch must pass, cheapest first. Its effort is counted in work, never in seconds.

A stage is a function of a GateContext. It returns a StageResult, or raises StageFailure to refuse the patch. To add
one, write the function and put it in STAGES, at the end of this file. The CLI and the page show all that is reported.
"""

from collections.abc import Callable, Container
from functools import partial
from typing import NamedTuple

from ..engine.engine import Engine
from ..engine.programs import Loaded, assemble
from ..engine.worker import Stopped, Worker
from ..patches.forms import Unappliable, refuse
from ..patches.rebasing import with_comments
from ..patches.revisions import ProblemLocator, changed_lines, is_same, revise, transplant
from ..protocol.errors import Problem, WorkerDied
from ..protocol.gate_reports import Report, StageResult
from ..protocol.inputs import WORLD, WORLD_FILE
from ..protocol.long_work import doing
from ..protocol.requests.gate import ListUnreached, RunExamples
from ..protocol.requests.programs import CheckSyntax
from ..text.plurals import counted
from . import amendments, setup_only
from .analysis import ProgramAnalysis
from .causes import CauseFinder
from .cautions import cautions, invisible_text, new_disclosures, ruling_powers
from .changes import ProgramChange
from .context import Case, GateContext
from .favours.stage import check_favours
from .findings import Finding
from .overview import new_powers, outline_migration, touched_definitions
from .protection import moved_limits, outside, violations
from .reports import StageFailure, make_report, patch_input, run_stages
from .retrials import Retrials
from .search import Search
from .starts import derived_seed, from_position, from_setup


class Stage(NamedTuple):
    """One check of a patch, with the name that reports give it."""

    name: str
    check: Callable[[GateContext], StageResult]


@doing("in the gate")
def run_gate(worker: Worker, case: Case, without: Container[str] = ()) -> Report:
    """Put a case through the stages, but for those named in `without`, up to the first that fails."""
    gate = GateContext(worker, case)
    checks = {stage.name: partial(_run_stage, stage, gate) for stage in STAGES if stage.name not in without}
    stages, failure = run_stages(checks, lambda problem: gate.locate(problem))  # "loads" replaces `locate`
    report = make_report(stages, failure, gate.diffed_with, gate.revision.source, gate.revision.migration)
    report["waits"] = gate.waits | invisible_text(gate.diffed_with, gate.revision)
    report["proposed_source"] = gate.proposed.source
    if gate.change is not None:
        report["definitions"] = touched_definitions(gate.change, gate.migration)
        report["powers"] = new_powers(gate.change)
        if (case.amend or "amend" in gate.waits) and (
            amended := amendments.side_by_side(gate.change, gate.old_source, gate.revision.source)
        ):
            report["amendments"] = amended
    return report


def _run_stage(stage: Stage, gate: GateContext) -> StageResult:
    """Run one stage. If the world's code fails in it, or the worker dies, the stage fails."""
    try:
        with doing(f"stage {STAGES.index(stage) + 1} of {len(STAGES)}, {stage.name}"):
            return stage.check(gate)
    except (Unappliable, Stopped) as failed:
        # Once a private start is in play, a failure that no stage has sorted could tell of it.
        private = any(gate.is_private(start.name) for start in gate.starts)
        raise StageFailure(failed.problems[0].message, *failed.problems, private=private) from None
    except WorkerDied as died:
        problem = Problem("worker", died.message, hint=died.hint)
        raise StageFailure(died.message, problem, private=stage.name != "loads") from None


def check_loads(gate: GateContext) -> StageResult:
    """The patch applies, and the patched program passes the language policy and loads."""
    case, worker, before = gate.case, gate.worker, gate.old_source
    if case.text is None:
        worker.send(CheckSyntax(before, WORLD_FILE, case.base["limits"]))
        gate.changed_lines = list(range(1, before.count("\n") + 1))
    else:
        origin = case.origin or before
        gate.revision = gate.proposed = revise(worker, {**case.base, "modules": {WORLD: origin}}, case.text, case.whole)
        if origin != before:
            gate.diffed_with = origin
            rebased = revise(worker, case.base, transplant(origin, gate.proposed, before), False)
            source = with_comments(rebased.source, origin, gate.proposed.source, before)
            gate.revision, gate.diffed_with = rebased._replace(source=source), before
        gate.locate = ProblemLocator(case.text, case.file, gate.revision, origin)
        if is_same(before, gate.revision.source) and gate.revision.migration is None:
            refuse("the patch changes nothing", hint="the world already says this, comments and layout aside")
        gate.changed_lines = changed_lines(before, gate.revision.source)
        gate.base = Loaded(worker, case.base)
    gate.patched = Loaded(worker, assemble(gate.revision.source, base=case.base), gate.changed_lines)
    gate.analysis = ProgramAnalysis(gate.patched)
    gate.examiner.changed_lines = gate.changed_lines if gate.base else []
    return {"summary": "it applies, passes the language policy and loads" if gate.base else "it loads"}


def check_protected(gate: GateContext) -> StageResult:
    """The patch changes only what its author may, leaves alone the code that judges it, and has some effect."""
    if gate.base is None:
        return {"summary": "there is no earlier program to protect"}
    gate.change = change = ProgramChange(ProgramAnalysis(gate.base), gate.analysis)
    gate.waits |= cautions(change) | ruling_powers(change, gate.base, gate.patched)
    gate.examiner.setting["audited"] = new_disclosures(change)
    allowed = gate.case.may_change
    has_migration = gate.revision.migration is not None
    problems = [] if allowed is None else outside(change, allowed, has_migration)
    amended = violations(change)
    if not gate.case.amend:
        if requested := amendments.requested(change):
            gate.waits["amend"] = f"it asks to amend {', '.join(requested)}, to count a field that it adds"
        problems += violations(change, besides=requested)
        gate.examiner.setting["fixed"] = [field.title for field in change.old.fixed()]
        gate.examiner.setting["limits"] = moved_limits(change)
    if problems:
        raise StageFailure(problems[0].message, *problems)
    if allowed == []:
        raise StageFailure("its author may not propose", Problem("protected", "its author may not propose"))
    if not has_migration and (idle := ", ".join(setup_only.without_effect(change))):
        if setup_only.is_all_without_effect(change):
            message = f"it would have no effect: only setup uses {idle}, and setup has already run"
            raise StageFailure(message, Problem("patch", message, hint=setup_only.REMEDY))
        gate.waits["setup"] = f"its change to {idle} has no effect, as setup has already run"
    if amended:
        lead = "amended by a person: " if gate.case.amend else "it asks a person for an amendment: "
        return {"summary": lead + "; ".join(problem.message for problem in amended)}
    summary = "it leaves what is protected alone"
    if limits := gate.examiner.setting.get("limits"):
        summary += f", and may move a limit that an invariant enforces: {', '.join(limits)}"
    return {"summary": summary}


def check_migrates(gate: GateContext) -> StageResult:
    """Setup still builds a world, and the live state carries over to the patched program."""
    case, migration = gate.case, gate.revision.migration
    defaults = {name: parameter["default"] for name, parameter in gate.patched.parameters.items()}
    params = defaults | {name: value for name, value in case.params.items() if name in defaults or not gate.base}
    # Another seed than the run's, so that what these runs show says nothing of the live state.
    seed = derived_seed(case.seed, "setup") if gate.base else case.seed
    gate.starts = [from_setup("defaults", gate.patched, gate.base, seed, defaults)]
    agents = gate.starts[0].patched.agents()  # a setup that fails, fails here
    if params != defaults:
        gate.starts.append(from_setup("setup", gate.patched, gate.base, seed, params))
        agents = gate.starts[1].patched.agents()
    if gate.base is None or case.position is None:
        return {"summary": f"setup builds {counted(len(agents), 'agent')}"}

    live = Engine(gate.base, case.position)
    patch = patch_input("", None, "", "", migration, case.amend)
    try:
        carried, step = live.patched(gate.patched, [patch], fixed=gate.examiner.setting["fixed"])
    except Stopped as stopped:
        private = stopped.problems[0].kind not in ("schema", "policy", "definition", "protected")
        raise StageFailure(stopped.problems[0].message, *stopped.problems, private=private) from None
    if gate.change and migration is not None:
        gate.migration = outline_migration(gate.patched, migration)
        # The migration may use what looked unused, or read secrets. Reasons from other stages stay.
        earlier = cautions(gate.change)
        others = {name: reason for name, reason in gate.waits.items() if name not in earlier}
        gate.waits = cautions(gate.change, gate.migration.words, gate.migration.may_write) | others
    live.close_session()  # it is opened again if a failure needs it, and a large state fills much of the worker
    gate.starts.append(from_position(gate.patched, gate.base, case.position, patch))
    gate.starts[-1].patched = carried
    summary = "the live state migrates" if migration else "the live state fits"
    if halted := sum(event["by"] == "recheck" for event in step.events()):
        summary += f", and {counted(halted, 'installed program')} would halt"
    return {"summary": summary}


def _fail_on(gate: GateContext, finding: Finding | None, lead: str = "") -> None:
    """If the search found a failure, refuse the patch with it as the counterexample."""
    if finding is None:
        return
    if gate.change and finding.problem.kind == "invariant" and (hint := amendments.how_to_ask(gate.change)):
        finding = finding._replace(problem=finding.problem._replace(hint=hint))
    counterexample, causes = finding.to_json(gate.locate), []
    if gate.base is not None:
        finder = CauseFinder(gate.analysis, gate.old_source, gate.revision.source, gate.changed_lines)
        if causes := finder.causes(finding.problem, finding.writes):
            counterexample["causes"] = [gate.locate(cause).to_json() for cause in causes]
    raise StageFailure(
        lead + finding.problem.message,
        finding.problem,
        *causes,
        private=gate.is_private(finding.start.name),
        counterexample=counterexample,
        inherited=[inherited.to_json(gate.locate) for inherited in gate.examiner.inherited.values()],
    )


def check_examples(gate: GateContext) -> StageResult:
    """Each @example passes, and so do earlier counterexamples and the tick that stopped the run."""
    examples = gate.patched.send(RunExamples())
    for name, problems in examples.items():
        if problems:
            raise StageFailure(f"the example {name} fails", *problems, private=gate.is_private("defaults"))
    passed = [counted(len(examples), "example")]
    retrials = Retrials(gate)
    _fail_on(gate, retrials.run(), "on the steps of an earlier counterexample, ")
    if retrials.count:
        passed.append(counted(retrials.count, "earlier counterexample"))
    if gate.case.stopped is not None:
        live = next(start for start in gate.starts if start.name == "live")
        finding = gate.examiner.examine(live, gate.case.stopped, excusable=False)
        _fail_on(gate, finding, "the stopped tick still fails: ")
        passed.append("the stopped tick")
    return {"summary": f"{', '.join(passed)} passed"}


def check_search(gate: GateContext) -> StageResult:
    """No sequence of ticks that the search tries breaks an invariant or faults, unless it did so before the patch."""
    examiner = gate.examiner
    search = Search(gate)
    _fail_on(gate, search.run())
    if peeks := examiner.new_peeks("reads"):
        gate.waits["secrets"] = f"it may disclose another agent's secret: {'; '.join(peeks)}"
    if moves := examiner.new_peeks("moves"):
        gate.waits["limit"] = f"it loosens a limit as it breaks it: {'; '.join(moves)}"
    summary = f"nothing broke in {counted(search.sequences, 'sequence')} of {counted(search.ticks, 'tick')} in all"
    inherited = [finding.to_json(gate.locate) for finding in examiner.inherited.values()]
    if inherited:
        summary += f", apart from {counted(len(inherited), 'failure')} that the world had before"
    return {"summary": summary, "fuel": search.fuel, "inherited": inherited}


def check_coverage(gate: GateContext) -> StageResult:
    """List the changed lines with a statement or a branch that never ran. Such a patch is not refused, but waits."""
    unreached = gate.patched.send(ListUnreached())
    numbers = sorted({line for site, line in unreached.items() if all(site in sites for sites in gate.unreached)})
    noun = "changed line" if gate.base else "line"
    summary = f"every {noun} ran"
    if numbers:
        summary = gate.waits["unexercised"] = f"{counted(len(numbers), noun)} never ran, in whole or in part"
    return {"summary": summary, "lines": [gate.source_line(number) for number in numbers]}


STAGES = [
    Stage("loads", check_loads),
    Stage("protected", check_protected),
    Stage("migrates", check_migrates),
    Stage("examples", check_examples),
    Stage("search", check_search),
    Stage("coverage", check_coverage),
    Stage("favours", check_favours),
]
