"""Turns a graph into one Python function. Its text is made of templates, positions and floats, never of the source."""

from collections import Counter
from collections.abc import Callable
from math import inf
from typing import NamedTuple

from .graphs import Node
from .interfaces import Interface, fit_to_range, rest_value
from .operations import LARGEST, saturate

Run = Callable[..., tuple[float, ...]]

_INLINE = 8  # how deep expressions nest before one is stored; Python's own compiler has limits
_TEMPLATES = {
    "/": "{0} / {1} if {1} else 0.0",
    "//": "{0} // {1} if {1} else 0.0",
    "%": "{0} % {1} if {1} else 0.0",
    "negate": "-{0}",
    "abs": "abs({0})",
    "min": "{0} if {0} < {1} else {1}",
    "max": "{0} if {0} > {1} else {1}",
    "clamp": "{2} if {0} > {2} or {1} > {2} else {1} if {0} < {1} else {0}",
}


class _Code(NamedTuple):
    """A Python expression for one node."""

    value: str
    test: str  # true when the value is not zero; a comparison that is only tested never becomes a float
    size: float  # no magnitude is greater
    depth: int = 0


def _number(value: float) -> _Code:
    return _Code(f"({value!r})", repr(bool(value)), abs(value))


def _size(node: Node, sizes: list[float]) -> float:
    """A bound on the magnitude of a node, given those of its operands. Rounding is monotonic, so it holds."""
    if node.operation in ("+", "-"):
        return sizes[0] + sizes[1]
    if node.operation == "*":
        return sizes[0] * sizes[1]
    if node.operation in ("/", "//"):
        divisor = abs(node.operands[1].value)
        return sizes[0] / divisor * 2 + 2 if divisor else inf
    return max(sizes)


class _Function:
    """The body of the function that is being written."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def stored(self, code: _Code) -> _Code:
        """`code` as a plain name, after a line that assigns it if it is not one already."""
        if not code.depth:
            return code
        name = f"t{len(self.lines)}"
        self.lines.append(f"{name} = {code.value}")
        return _Code(name, name, code.size)

    def operation(self, node: Node, operands: list[_Code]) -> _Code:
        """The code for `node`, given that of its operands. It saturates only where it could overflow."""
        sign = node.operation
        depth = 1 + max(code.depth for code in operands)
        if sign in ("<", "<=", "==", "!=", "not"):
            test = f"(not {operands[0].test})" if sign == "not" else f"({operands[0].value} {sign} {operands[1].value})"
            return _Code(f"(1.0 if {test} else 0.0)", test, 1.0, depth)
        if sign == "if":
            value = f"({operands[0].value} if {operands[1].test} else {operands[2].value})"
        else:
            template = _TEMPLATES.get(sign, f"{{0}} {sign} {{1}}")
            operands = [self.stored(c) if template.count(f"{{{index}}}") > 1 else c for index, c in enumerate(operands)]
            value = f"({template.format(*(code.value for code in operands))})"
        test = f"({operands[0].test} {sign} {operands[1].test})" if sign in ("and", "or") else value
        code = _Code(value, test, _size(node, [code.size for code in operands]), depth)
        if code.size > LARGEST:
            code = self.stored(code._replace(size=LARGEST))
            x = code.value
            self.lines.append(f"if {x} > {LARGEST!r} or {x} < {-LARGEST!r}: {x} = saturate({x})")
        return code


def generate(nodes: list[Node], writes: dict[str, Node], interface: Interface) -> Run:
    """The function that runs a program: sensors and memory cells in, actuators and memory cells out."""
    function = _Function()
    inputs = interface.sensors + interface.memory
    needed = {node.name for node in nodes} | {name for name, _ in interface.memory if name not in writes}
    starts = {name: _number(rest_value(*ends)) for name, ends in interface.actuators}
    for index, (name, (low, high)) in enumerate(inputs):
        x = f"x{index}"
        starts[name] = _Code(x, x, max(abs(low), abs(high)))
        if name in needed:
            fits = f"type({x}) is float and {x} >= {low!r} and {x} <= {high!r}"
            function.lines.append(f"if not ({fits}): {x} = fit_to_range({x}, {low!r}, {high!r})")
    uses = Counter([operand for node in nodes for operand in node.operands] + list(writes.values()))
    codes: dict[Node, _Code] = {}
    for node in nodes:
        if node.operands:
            code = function.operation(node, [codes[operand] for operand in node.operands])
            codes[node] = function.stored(code) if uses[node] > 1 or code.depth >= _INLINE else code
        else:
            codes[node] = starts[node.name] if node.name else _number(node.value)
    results = []
    for name, (low, high) in interface.actuators + interface.memory:
        x = function.stored(codes[writes[name]] if name in writes else starts[name]).value
        # `or` turns -0.0 into 0.0.
        results.append(f"{high!r} if {x} > {high!r} else {low!r} if {x} < {low!r} else {x} or 0.0, ")
    head = f"def run({', '.join(starts[name].value for name, _ in inputs)}):"
    names = {"abs": abs, "type": type, "float": float, "fit_to_range": fit_to_range, "saturate": saturate}
    defined: dict[str, Run] = {}
    text = "\n ".join([head, *function.lines, f"return ({''.join(results)})"])
    exec(compile(text, "<artifact>", "exec"), {"__builtins__": {}, **names}, defined)
    return defined["run"]
