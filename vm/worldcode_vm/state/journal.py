"""The undo journal, and the links that keep state a tree.

Every mutable value in state has a node: a Record is its own, and a list, dict or set is found in `nodes`
by id, which keeps reads native. A node knows its parent and key. A value may briefly sit in two places
during a call, as in a swap; `settle` decides where it ended up.
"""

import sys
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from .. import depth, meter
from ..errors import Misuse
from ..exposure import program_frame


class Node:
    """A mutable value's place in the state: its parent, `_vm_up`, and its key there, `_vm_key`.

    The parent is ROOT for the state itself, FROZEN for a module-level value, and None for a value that nothing holds.
    """

    __slots__ = ("_vm_change", "_vm_key", "_vm_up")
    _vm_up: Any
    _vm_key: Any
    _vm_scalars: frozenset[str] = frozenset()  # the slots of a Record that hold no container
    _vm_change: Any  # None, except while `changes` is at work

    def _vm_undo(self, key: Any, old: Any) -> None:
        """Take back the write that was logged as `(self, key, old)`."""
        raise NotImplementedError

    def _vm_children(self) -> Iterator["Node"]:
        raise NotImplementedError

    def _vm_step(self, child: "Node") -> Any:
        """The field, key or index under which this node holds `child`."""
        return child._vm_key

    def _vm_moved(self) -> None:
        """Called when a value that sat in two places is left in the newer one."""

    def _vm_release(self) -> None:
        """Let go of this node's children, as it has left the state for good."""
        for child in self._vm_children():
            if child._vm_up is self:
                child._vm_up = None
                loose.append(child)


class Mode:
    """What the running call may do."""

    __slots__ = ("calling", "fast", "has_setup_rights", "on_secret", "on_write", "writable")

    def __init__(self) -> None:
        self.calling = False
        self.writable = True
        self.fast = True  # writable and unobserved: compiled setters need only this test
        self.has_setup_rights = False  # as in setup: Sealed Records may be put in place
        self.on_write: Callable[[Node, Any], None] | None = None
        self.on_secret: Callable[[Any, str], None] | None = None


ROOT, FROZEN = object(), object()  # stand in for a node's parent
LINK = object()  # the key of an entry that gave a node another parent
MISSING = object()  # no value at all, where None would be one
_LONGEST_PATH = 512  # deeper than any state; it ends a walk round a cycle of Records that is not in state

mode = Mode()
entries: list[tuple[Any, Any, Any]] = []  # each write since the last commit: node, key and old value
log = entries.append
nodes: dict[int, Any] = {}  # the node of each tracked container, by the container's id
loose: list[Node] = []  # may have left the state since the last sweep
extra_places: dict[int, tuple[Node, list[tuple[Node, Any]]]] = {}  # by id, each node that has further holders
nested: list[Node] = []  # Records that can hold their own kind, placed in this call
after_undo: dict[int, Callable[[], None]] = {}  # what to run when a rollback ends, once for each node
_feeds: list[tuple[Node, int, int]] = []  # each container that an iterator fed, with that stretch of `entries`


def node_of(value: Any) -> Node | None:
    """The node that tracks writes to `value`: a Record itself, or a container's entry in `nodes`. Else None."""
    return value if isinstance(value, Node) else nodes.get(id(value))


def rooted(node: Node) -> bool:
    """Whether `node` is in the state: its parents lead to the root."""
    up = node._vm_up
    for _ in range(_LONGEST_PATH):
        if up is ROOT:
            return True
        if up is None or up is FROZEN:
            return False
        up = up._vm_up
    return False


def path_of(node: Node) -> list[Any]:
    """The keys from the root to a rooted node."""
    steps = []
    while node._vm_up is not ROOT:
        steps.append(node._vm_up._vm_step(node))
        node = node._vm_up
    return steps[::-1]


def name_of(node: Node, *further_keys: Any) -> str:
    """The dotted path of a rooted node, for a message."""
    return ".".join(map(str, [*path_of(node), *further_keys]))


def permit(node: Node, key: Any, seal: str | None) -> None:
    """Raise unless the running call may change `node`."""
    if node._vm_up is FROZEN:
        raise Misuse("module-level values are frozen", "keep what changes in World, or change a copy")
    if not mode.writable and rooted(node):
        meter.halt("read_only", "this call may only read the state", "write in setup, an action or a rule")
    if seal is not None and not inside(seal):
        raise Misuse(f"only {seal} itself may change this", "use the part's methods")
    if mode.on_write is not None:
        mode.on_write(node, key)


def inside(module: str) -> bool:
    """Whether the innermost program code that is running belongs to `module`, and is not just running a callback.

    A caller can hand a module an iterator such as `map(ledger.entries.append, ...)`, which has no code of its own.
    """
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and "_vm_module" not in frame.f_globals:
        if frame.f_globals is vars(depth):
            return False
        frame = frame.f_back
    return frame is not None and frame.f_globals["_vm_module"].name == module


def require_top_level(what: str) -> None:
    """Refuse to make a class anywhere but at a module's top level, where it is made once and frozen."""
    frame = program_frame()
    if frame is None or frame.f_code.co_name != "<module>":
        raise Misuse(f"{what} must be defined at the top level", "move it out")


def _relink(node: Node, parent: Node | None, key: Any) -> None:
    log((node, LINK, (node._vm_up, node._vm_key)))
    node._vm_up, node._vm_key = parent, key


def link(node: Node, parent: Node, key: Any) -> None:
    """`parent` now holds `node` under `key`. If it has a holder already, `settle` decides between them."""
    if node._vm_up is None:
        log((node, LINK, (None, node._vm_key)))  # `_relink`, less the call
        node._vm_up, node._vm_key = parent, key
    else:
        extra_places.setdefault(id(node), (node, []))[1].append((parent, key))


def unlink(node: Node, parent: Node, key: Any) -> None:
    """`parent` no longer holds `node` under `key`. Lists pass None, as an item's index is found on demand."""
    places = extra_places[id(node)][1] if extra_places and id(node) in extra_places else None
    if places:
        if len(places) > 8:
            meter.charge(len(places) // 8)
        for index, (holder, held_as) in enumerate(places):
            if holder is parent and held_as == key:
                del places[index]
                return
    if node._vm_up is parent and (key is None or node._vm_key == key):
        log((node, LINK, (parent, node._vm_key)))
        if places:
            node._vm_up, node._vm_key = places.pop()
            node._vm_moved()
        else:
            node._vm_up = node._vm_key = None
        loose.append(node)


def settle() -> None:
    """At the end of a call that wrote: give each moved value its one place, or halt if it has two."""
    # A list that was rebuilt moves all its items between the same two parents, so the last answers are kept.
    in_state: Any = ROOT  # no move takes a node out of the state
    moved = True
    while moved:
        moved = False
        meter.charge(len(extra_places) // meter.COPIED)
        for node, places in extra_places.values():
            if places and node._vm_up is not in_state and not rooted(node):
                for index, (parent, key) in enumerate(places):
                    if parent is in_state or rooted(parent):
                        in_state = parent
                        places[index] = (node._vm_up, node._vm_key)
                        _relink(node, parent, key)
                        node._vm_moved()
                        moved = True
                        break
    outside: Any = MISSING
    for node, places in extra_places.values():
        for parent, key in places:
            if parent is not outside and rooted(parent):
                other = name_of(parent, *([] if key is None else [key]))
                meter.halt(
                    "shared",
                    f"one value is stored in two places, {name_of(node)} and {other}",
                    "copy it, with list(x), dict(x) or copy.deepcopy(x), or store its key instead",
                )
            outside = parent
    for node in {id(node): node for node in nested}.values():  # only these can nest without end
        if rooted(node):
            level, steps = [node], len(path_of(node))
            while level:
                if steps > meter.limits.state_depth:
                    meter.exceed("state_depth", "the nesting of the state")
                meter.charge(len(level))
                level, steps = [child for above in level for child in above._vm_children()], steps + 1
    forget_places()


def forget_places() -> None:
    extra_places.clear()
    nested.clear()


def set_places_aside() -> tuple[dict[int, Any], list[Node]]:
    """Take out the running call's unsettled moves, for `restore_places` to put back after an inner call."""
    kept = dict(extra_places), list(nested)
    forget_places()
    return kept


def restore_places(places: dict[int, Any], placed: list[Node]) -> None:
    extra_places.update(places)
    nested.extend(placed)


def savepoint() -> int:
    """A mark for the present moment, to give to `rollback` or `writes_since`."""
    return len(entries)


def count_as_written_last(container: Any, mark: int) -> None:
    """Note that an iterator has fed `container` since `mark`. It may have written elsewhere between two items.

    The order of writes is part of a commit's id, and in that order a feed is one write, made when it ends.
    """
    node = nodes.get(id(container))
    if node is not None and len(entries) > mark + 1:
        _feeds.append((node, mark, len(entries)))


def writes_since(mark: int) -> list[tuple[Any, Any, Any]]:
    """The entries from `mark` on, in the order that a commit takes them. Do not change the result."""
    writes = entries[mark:] if mark or _feeds else entries
    for node, start, stop in _feeds:
        if start >= mark:
            stretch = slice(start - mark, stop - mark)
            writes[stretch] = sorted(writes[stretch], key=lambda write: write[0] is node)
    return writes


def forget_since(mark: int) -> None:
    """Drop the entries from `mark` on, without undoing them."""
    del entries[mark:]
    while _feeds and _feeds[-1][2] > mark:
        _feeds.pop()


def rollback(mark: int) -> None:
    """Undo every write since `mark`."""
    for node, key, old in reversed(entries[mark:]):
        if key is LINK:
            node._vm_up, node._vm_key = old
            if old[0] is None:
                loose.append(node)
        else:
            node._vm_undo(key, old)
    forget_since(mark)
    forget_places()
    while after_undo:
        after_undo.popitem()[1]()


def commit() -> None:
    """Keep what the journal holds, and let go of whatever left the state. No call may be running."""
    forget_since(0)
    forget_places()
    while loose:
        node = loose.pop()
        if node._vm_up is not FROZEN and not rooted(node):
            node._vm_release()
