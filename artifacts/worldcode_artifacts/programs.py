"""From text to a program that has an id and runs."""

from functools import lru_cache
from hashlib import sha256

from . import limits
from .code_generator import generate
from .extraction import tidy
from .graphs import Node, canonical, in_order
from .interfaces import Interface, validated
from .parser import Assignment, parse
from .problems import Invalid, Problem, problem_at


class Program:
    """A checked and compiled program.

    `run(*sensors, *memory)` gives the actuators, then the new memory cells, in the interface's order.

    Programs are shared through a cache, so nothing may change one.
    """

    __slots__ = (
        "assignments", "canonical", "constants", "id", "instructions", "interface", "nodes", "run", "source", "writes",
    )  # fmt: skip

    def __init__(self, source: str, interface: Interface) -> None:
        lines = tidy(source)
        self.interface = interface
        self.source = "\n".join(lines).strip("\n")
        self.assignments, writes = parse(lines, interface)
        self.nodes = in_order(writes)
        self.instructions = len(writes) + sum(1 for node in self.nodes if node.operands)
        if self.instructions > interface.instructions:
            message = f"the program has {self.instructions} instructions, and the limit is {interface.instructions}"
            hint = "simplify it; each operator and function counts one, as does each actuator or memory cell written"
            line = _line_past(interface.instructions, self.assignments, self.nodes, writes)
            raise Invalid((problem_at(lines, line, message, hint),))
        self.canonical = canonical(self.nodes, writes)
        if len(self.canonical) > limits.CHARACTERS:
            message = f"with one instruction on each line, the program is over {limits.CHARACTERS:,} characters"
            raise Invalid((Problem(1, message, "simplify it", ""),))
        self.id = sha256(f"artifact 1\n{self.canonical}".encode()).hexdigest()
        self.constants = tuple(sorted(node.value for node in self.nodes if node.operation == "number"))
        self.writes = writes  # the last value of each actuator and memory cell that it assigns
        self.run = generate(self.nodes, writes, interface)

    @property
    def seed(self) -> int:
        """The seed for a search of its inputs, which is then the same everywhere."""
        return int(self.id[:15], 16)

    def __repr__(self) -> str:
        return f"<Program {self.id[:12]}>"


def _line_past(limit: int, assignments: list[Assignment], nodes: list[Node], writes: dict[str, Node]) -> int:
    """The line on which the instructions run out."""
    uncounted = {node for node in nodes if node.operands}
    unwritten = set(writes)
    for assignment in assignments:
        stack = [assignment.value]
        while stack:
            if (node := stack.pop()) in uncounted:
                uncounted.remove(node)
                stack += node.operands
                limit -= 1
        limit -= len(unwritten.intersection(assignment.targets))
        unwritten.difference_update(assignment.targets)
        if limit < 0:
            break
    return assignment.statement.tokens[0].line


def compile_program(source: str, interface: Interface) -> Program:
    """Compile `source` for an interface, or raise Invalid with what is wrong."""
    if not isinstance(source, str):
        raise Invalid((Problem(1, "a program must be text", "give its lines as one string", ""),))
    if len(source) > limits.CHARACTERS:
        message = f"the program has {len(source):,} characters, and the limit is {limits.CHARACTERS:,}"
        raise Invalid((Problem(source.count("\n", 0, limits.CHARACTERS) + 1, message, "shorten it", ""),))
    return _compiled(source, interface)


@lru_cache(maxsize=1024)
def _compiled(source: str, interface: Interface) -> Program:
    return Program(source, _validated(interface))


_validated = lru_cache(maxsize=64)(validated)
