"""A failure that stops a step, with the call to blame."""

from worldcode_vm.errors import Failed

from ..wire.errors import Problem
from .definitions import Definition


class Stopped(Exception):
    def __init__(self, *problems: Problem) -> None:
        super().__init__(problems[0].message)
        self.problems = problems
        self.inputs: list[object] | None = None  # of the step that stopped


def problems_of(failure: Failed) -> list[Problem]:
    return [Problem(*problem) for problem in failure.problems]


def blamed(failure: Failed, definition: Definition, actor: str | None) -> Problem:
    problem = Problem(*failure.problems[0], call=definition.title, actor=actor or "")
    if not problem.line:  # the function returned, and what it returned was wrong
        problem = problem._replace(file=definition.function.__code__.co_filename, line=definition.line)
    if problem.kind == "refused" and definition.role != "action":
        hint = "only an action can be refused; test the condition with if first"
        problem = problem._replace(message=f"a requirement failed: {problem.message}", hint=hint)
    return problem
