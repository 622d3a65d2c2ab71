"""The gate on a whole world, with no repository."""

from typing import Any

from ..engine.programs import Loaded
from ..engine.worker import Stopped, Worker
from ..gate.stages import Case, Gate
from ..protocol.errors import Problem
from ..scenario.data.files import located
from ..scenario.scenario_file import LoadedScenario
from .init import bad_parameter, check_policies, check_seed, parameters, program_of


def check(found: LoadedScenario, seed: int | None, params: dict[str, Any], effort: float | None) -> dict[str, Any]:
    scenario, program = found.scenario, program_of(found)
    with Worker(scenario.rules().allowance) as worker:
        try:
            loaded = Loaded(worker, program)
            check_policies(loaded, scenario)
            params = parameters(loaded, scenario.params | params)
        except Stopped:
            params = {}  # the first stage says why it does not load
        case = Case(program, check_seed(scenario.seed if seed is None else seed), params, file=str(found.file))
        case.minds, case.effort = scenario.policies(), effort or scenario.patches.effort
        report = Gate(worker, case).run()
    for problem in (problem for stage in report["stages"] for problem in stage.get("problems", ())):
        if problem["kind"] == "parameter":
            raise bad_parameter(Problem(**problem))
        problem["message"] = located(problem["message"], found.data)
    return {"ok": report["ok"], "stages": report["stages"]}
