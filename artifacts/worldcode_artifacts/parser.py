"""Reads a program's assignments, and reports what is wrong with each."""

from difflib import get_close_matches
from typing import NamedTuple

from . import limits
from .expressions import Mistake, Reader, unexpected
from .graphs import Graph, Node
from .interfaces import Interface
from .problems import Invalid, Problem, problem_at
from .tokens import Statement, Token, statements
from .words import RESERVED, STATEMENTS

_UPDATES = ("+=", "-=", "*=", "/=", "//=", "%=")


class Assignment(NamedTuple):
    """One statement, with the names that it assigns and their value."""

    targets: tuple[str, ...]
    value: Node
    statement: Statement


def parse(lines: list[str], interface: Interface) -> tuple[list[Assignment], dict[str, Node]]:
    """The assignments, and the last value of each actuator and memory cell that they write."""
    parsed = statements("\n".join(lines))
    if len(parsed) > limits.STATEMENTS:
        message = f"there are more than {limits.STATEMENTS} statements"
        raise Invalid((problem_at(lines, parsed[limits.STATEMENTS].tokens[0].line, message, "write fewer"),))
    parser = _Parser(lines, interface)
    for statement in parsed:
        parser.read(statement)
    return parser.assignments, parser.finish()


class _Parser:
    """Reads statements in turn, and keeps the value that each name has so far."""

    def __init__(self, lines: list[str], interface: Interface) -> None:
        self.lines = lines
        self.graph = Graph()
        self.sensors, self.actuators, self.memory = ([name for name, _ in group] for group in interface[:3])
        self.values = {name: self.graph.start(name) for name in self.sensors + self.actuators + self.memory}
        self.assignments: list[Assignment] = []
        self.problems: list[Problem] = []

    def _report(self, line: int, message: str, hint: str) -> None:
        if (problem := problem_at(self.lines, line, message, hint)) not in self.problems:
            self.problems.append(problem)
        if len(self.problems) == limits.PROBLEMS:
            raise Invalid(tuple(self.problems))

    def read(self, statement: Statement) -> None:
        """Read one statement. A mistake is noted, so that reading can go on."""
        tokens = statement.tokens
        try:
            self._assign(statement)
        except Mistake as mistake:
            if not (tokens[0].text in ("elif", "else") and any(p.message == mistake.message for p in self.problems)):
                self._report(mistake.line, mistake.message, mistake.hint)
            # What the statement meant to define counts as defined, or each use would be one more problem.
            last = max((position for position, token in enumerate(tokens) if token.text in ("=", *_UPDATES)), default=0)
            for token in tokens if tokens[0].text in ("def", "for", "import", "from") else tokens[:last]:
                if token.kind == "name" and token.text not in RESERVED:
                    self.values.setdefault(token.text, self.graph.number(0.0))

    def _assign(self, statement: Statement) -> None:
        tokens = statement.tokens
        reader = Reader(tokens, self.graph, self._look_up)
        if tokens[0].text in STATEMENTS and tokens[1].text != "=":
            raise Mistake(tokens[0], *STATEMENTS[tokens[0].text])
        if tokens[0].kind != "name":
            raise unexpected(tokens[0], "a name", "every line is `name = value`; put brackets around a longer value")
        targets = [reader.take()]
        if reader.next.text == ":" and tokens[2].text in ("float", "int", "bool"):
            reader.position += 2
        if reader.next.text in _UPDATES:
            self._check_target(targets[0])
            value = self.graph.apply(reader.take().text[:-1], self._look_up(targets[0]), reader.expression())
        elif reader.skip("="):
            while reader.next.kind == "name" and tokens[reader.position + 1].text == "=":
                targets.append(reader.take())
                reader.take()
            for target in targets:
                self._check_target(target)
            value = reader.expression()
        else:
            raise unexpected(reader.next, "`=`", f"every line is `name = value`, such as `{self.actuators[0]} = 1`")
        if reader.next.text == ")":
            raise Mistake(reader.next, "a `)` closes nothing", "remove it, or add the `(`")
        if reader.next.kind != "end":
            raise unexpected(reader.next, "an operator", "put an operator between two values; comments start with #")
        self.values |= {target.text: value for target in targets}
        self.assignments.append(Assignment(tuple(target.text for target in targets), value, statement))

    def _check_target(self, token: Token) -> None:
        if len(token.text) > limits.WORD:
            raise Mistake(token, f"a name is longer than {limits.WORD} characters", "shorten it")
        if token.text in RESERVED:
            raise Mistake(token, f"`{token.text}` is a word of the language", "choose another name")
        if token.text in self.sensors:
            hint = f"choose another name; the actuators are {', '.join(self.actuators)}"
            raise Mistake(token, f"`{token.text}` is a sensor, which can only be read", hint)

    def _look_up(self, token: Token) -> Node:
        """The value of a name. One that is not defined is reported, and is 0 from then on."""
        if token.text not in self.values:
            name = token.text[: limits.WORD]
            close = _closest(name, [*self.values, "True", "False"])
            hint = f"did you mean `{close}`? The " if close else "assign it on an earlier line; the "
            hint += f"sensors are {', '.join(self.sensors)}" if self.sensors else "artifact has no sensors"
            hint += f"; the memory cells are {', '.join(self.memory)}" if self.memory else ""
            self._report(token.line, f"`{name}` is not defined", hint)
            self.values[token.text] = self.graph.number(0.0)
        return self.values[token.text]

    def finish(self) -> dict[str, Node]:
        """The last value of each actuator and memory cell that is written. Raises Invalid if there were problems."""
        assigned = {
            name: assignment.statement.tokens[0].line for assignment in self.assignments for name in assignment.targets
        }
        if not self.problems and not any(name in assigned for name in self.actuators):
            line, hint = max(assigned.values(), default=1), f"assign to one of: {', '.join(self.actuators)}"
            for name in assigned:
                if name not in self.memory and (close := _closest(name, self.actuators)):
                    line, hint = assigned[name], f"did you mean `{close}` for `{name}`?"
            self._report(line, "the program writes no actuator", hint)
        if self.problems:
            raise Invalid(tuple(self.problems))
        changed = [name for name in self.memory if self.values[name].name != name]
        return {name: self.values[name] for name in self.actuators + changed if name in assigned}


def _closest(name: str, names: list[str]) -> str | None:
    lowered = {known.lower(): known for known in names}
    return next((lowered[close] for close in get_close_matches(name.lower(), lowered, 1, 0.7)), None)
