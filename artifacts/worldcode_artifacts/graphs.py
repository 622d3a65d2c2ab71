"""A program as a graph of values, and its canonical text. Local names, order and dead lines are gone from both."""

from hashlib import sha256

from .operations import COMMUTATIVE, OPERATIONS


class Node:
    """An operation on other nodes, a "number", or a "start": what a name of the interface holds when the run begins."""

    __slots__ = ("digest", "name", "operands", "operation", "value")

    def __init__(self, operation: str, operands: tuple["Node", ...] = (), name: str = "", value: float = 0.0) -> None:
        self.operation, self.operands, self.name, self.value = operation, operands, name, value
        head = f"{operation} {name} {value!r}\n".encode()
        self.digest: bytes = sha256(head + b"".join(operand.digest for operand in operands)).digest()


class Graph:
    """Holds one node for each distinct value."""

    def __init__(self) -> None:
        self._nodes: dict[bytes, Node] = {}

    def _shared(self, node: Node) -> Node:
        return self._nodes.setdefault(node.digest, node)

    def number(self, value: float) -> Node:
        return self._shared(Node("number", value=value + 0.0))

    def start(self, name: str) -> Node:
        return self._shared(Node("start", name=name))

    def apply(self, operation: str, *operands: Node) -> Node:
        """The node for an operation, in normal form: constants are folded, and operands sorted where order is free."""
        if operation in (">", ">="):
            return self.apply(operation.replace(">", "<"), *reversed(operands))
        if operation in COMMUTATIVE:
            operands = tuple(sorted(operands, key=lambda node: node.digest))
        if operation in ("min", "max") and len(operands) > 2:
            folded = operands[0]
            for operand in operands[1:]:
                folded = self.apply(operation, folded, operand)
            return folded
        if all(operand.operation == "number" for operand in operands):
            return self.number(OPERATIONS[operation](*(operand.value for operand in operands)))
        return self._shared(Node(operation, operands))


def in_order(writes: dict[str, Node]) -> list[Node]:
    """The nodes that the writes need, each after its operands. The order depends on the graph alone."""
    done: dict[Node, None] = {}
    stack = [(writes[name], False) for name in sorted(writes, reverse=True)]
    while stack:
        node, ready = stack.pop()
        if ready:
            done[node] = None
        elif node not in done:
            stack += [(node, True), *((operand, False) for operand in reversed(node.operands))]
    return list(done)


_FORMS = {
    "not": "not {}",
    "negate": "-{}",
    "abs": "abs({})",
    "min": "min({}, {})",
    "max": "max({}, {})",
    "clamp": "clamp({}, {}, {})",
    "if": "{} if {} else {}",
}


def canonical(nodes: list[Node], writes: dict[str, Node]) -> str:
    """The program's canonical text, with one instruction on each line. Its id is the hash of this."""
    lines: list[str] = []
    words: dict[Node, str] = {}
    for node in nodes:
        if node.operands:
            word = _FORMS.get(node.operation, f"{{}} {node.operation} {{}}").format(*map(words.get, node.operands))
        else:
            word = node.name or repr(node.value).removesuffix(".0")
        # A name that is copied as well as written must be read before any write.
        if node.operands or (node.name in writes and node in writes.values()):
            lines.append(f"_{len(lines) + 1} = {word}")
            word = f"_{len(lines)}"
        words[node] = word
    return "\n".join([*lines, *(f"{name} = {words[writes[name]]}" for name in sorted(writes))])
