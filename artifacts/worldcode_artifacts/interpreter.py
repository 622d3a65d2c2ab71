"""Runs a program one instruction register a time: the reference for the generated code."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from .interfaces import fit_to_range, rest_value
from .operations import OPERATIONS
from .programs import Program


class _Listing(NamedTuple):
    """A program as steps over numbered registers."""

    registers: list[float]  # as they are before a run
    reads: list[tuple[int, float, float]]  # a register and its range
    steps: list[tuple[Callable[..., float], int, int, int, int]]  # the result's register, then the operands' or -1
    writes: list[tuple[int, float, float]]


@lru_cache(maxsize=64)
def _listing(program: Program) -> _Listing:
    nodes, writes, interface = program.nodes, program.writes, program.interface
    declared = interface.sensors + interface.memory + interface.actuators
    starts = {name: register for register, (name, _) in enumerate(declared)}
    places = {node: starts.get(node.name, len(declared) + register) for register, node in enumerate(nodes)}
    steps = []
    for node in nodes:
        if node.operands:
            a, b, c = [*(places[operand] for operand in node.operands), -1, -1][:3]
            steps.append((OPERATIONS[node.operation], places[node], a, b, c))
    ends = starts | {name: places[node] for name, node in writes.items()}
    return _Listing(
        [rest_value(*span) for _, span in declared] + [node.value for node in nodes],
        [(starts[name], *span) for name, span in interface.sensors + interface.memory],
        steps,
        [(ends[name], *span) for name, span in interface.actuators + interface.memory],
    )


def interpret(program: Program, *values: float) -> tuple[float, ...]:
    """Run `program` on its sensors and memory cells. The result is the same as that of `program.run`."""
    start, reads, steps, writes = _listing(program)
    if len(values) != len(reads):
        raise TypeError(f"the program takes {len(reads)} values, not {len(values)}")
    registers = start.copy()
    for register, low, high in reads:
        registers[register] = fit_to_range(values[register], low, high)
    for operation, result, a, b, c in steps:
        if b < 0:
            registers[result] = operation(registers[a])
        elif c < 0:
            registers[result] = operation(registers[a], registers[b])
        else:
            registers[result] = operation(registers[a], registers[b], registers[c])
    return tuple([fit_to_range(registers[register], low, high) for register, low, high in writes])
