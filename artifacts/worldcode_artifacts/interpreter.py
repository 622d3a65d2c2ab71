"""Runs a program one instruction at a time: the reference for the generated code."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from .graphs import Node
from .interfaces import Interface, fit_to_range, rest_value
from .operations import OPERATIONS

if TYPE_CHECKING:
    from .programs import Program


class Listing(NamedTuple):
    registers: list[float]  # as they are before a run
    reads: list[tuple[int, float, float]]  # a register and its range
    steps: list[tuple[Callable[..., float], int, int, int, int]]  # the result's register, then the operands' or -1
    writes: list[tuple[int, float, float]]


def listing(nodes: list[Node], writes: dict[str, Node], interface: Interface) -> Listing:
    declared = interface.sensors + interface.memory + interface.actuators
    starts = {name: at for at, (name, _) in enumerate(declared)}
    places = {node: starts.get(node.name, len(declared) + at) for at, node in enumerate(nodes)}
    steps = []
    for node in nodes:
        if node.operands:
            a, b, c = [*(places[operand] for operand in node.operands), -1, -1][:3]
            steps.append((OPERATIONS[node.operation], places[node], a, b, c))
    ends = starts | {name: places[node] for name, node in writes.items()}
    return Listing(
        [rest_value(*span) for _, span in declared] + [node.value for node in nodes],
        [(starts[name], *span) for name, span in interface.sensors + interface.memory],
        steps,
        [(ends[name], *span) for name, span in interface.actuators + interface.memory],
    )


def interpret(program: "Program", *values: float) -> tuple[float, ...]:
    """Gives what `program.run` gives."""
    start, reads, steps, writes = program.listing
    if len(values) != len(reads):
        raise TypeError(f"the program takes {len(reads)} values, not {len(values)}")
    registers = start.copy()
    for at, low, high in reads:
        registers[at] = fit_to_range(values[at], low, high)
    for operation, result, a, b, c in steps:
        if b < 0:
            registers[result] = operation(registers[a])
        elif c < 0:
            registers[result] = operation(registers[a], registers[b])
        else:
            registers[result] = operation(registers[a], registers[b], registers[c])
    return tuple([fit_to_range(registers[at], low, high) for at, low, high in writes])
