"""Nodes for lists, dicts, sets and tuples in state. Every change to one goes through a few checked steps here."""

from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import Any

from .. import key_order, meter
from ..errors import Mismatch, NearMismatch
from .journal import FROZEN, MISSING, Node, after_undo, log, loose, mode, name_of, node_of, nodes, permit, rooted
from .shapes import Shape

# The keys of journal entries for a list's change of length, a dict's loss of a key, and a change of declared type.
SPLICE, DROP, RESHAPE = object(), object(), object()
_ranks = count()


class Container(Node):
    """The node of a container in the state. `value` is what the program holds, and `data` has its content."""

    __slots__ = ("columns", "data", "shape", "value")

    def __init__(self, value: Any, data: Any, shape: Any) -> None:
        self._vm_up = self._vm_key = self._vm_change = None
        self.value = value  # keeps the id in `nodes` taken
        self.data = data
        self.columns: Any = None  # except while `changes` is at work
        self.shape = shape
        nodes[id(value)] = self
        meter.SCOPE["_vm_last_adoption"] = object()  # what a loop has found to have no node may now have one
        loose.append(self)

    def items(self) -> Any:
        return self.data

    def shape_at(self, key: Any) -> Shape:
        item: Shape = self.shape.item
        return item

    def _vm_children(self) -> Iterator[Node]:
        if self.shape.holds_nodes:
            yield from (node for node in map(node_of, self.items()) if node is not None)

    def _vm_release(self) -> None:
        if nodes.get(id(self.value)) is self:
            del nodes[id(self.value)]
            super()._vm_release()

    def _vm_moved(self) -> None:
        self.reshape(self._vm_up._vm_shape_of(self))

    def _vm_shape_of(self, child: Node) -> Shape:
        return self.shape_at(child._vm_key)

    def reshape(self, shape: Shape) -> None:
        """Take the type of a new place. The value must fit it still, as it may have changed since it was put there."""
        shape = shape.required()
        if shape is not self.shape:
            try:
                shape.check(self.value)
            except Mismatch as error:  # half-way through a move, so the program must not go on
                meter.halt("error", str(error), error.hint)
            log((self, RESHAPE, self.shape))
            self.shape = shape
            for child in self._vm_children():
                if child._vm_up is self:
                    child._vm_moved()

    def located(self, error: Mismatch, step: str = "") -> Mismatch:
        """`error`, with this container's path in front."""
        return error.under((name_of(self) if rooted(self) else self.shape.name) + step)


class Frozen(Container):
    """Marks a module-level container. It refuses whatever change is asked of it."""

    __slots__ = ()

    def __init__(self, value: Any) -> None:
        super().__init__(value, value, None)
        self._vm_up = FROZEN

    def refuse(self, *_: Any) -> None:
        permit(self, None, None)

    __setitem__ = __delitem__ = add = insert = pop = popitem = remove = splice = refuse


class TupleNode(Container):
    """The node of a tuple. Only a tuple that holds a mutable value has one."""

    __slots__ = ()

    def shape_at(self, key: Any) -> Shape:
        item: Shape = self.shape.at(key)
        return item

    def _vm_undo(self, key: Any, old: Any) -> None:
        self.shape = old

    def __setitem__(self, key: Any, value: Any = None) -> None:
        raise TypeError("a tuple cannot be changed")

    __delitem__ = __setitem__


class ListNode(Container):
    """The node of a list. A child's `_vm_key` is only a hint of its index, so that a splice need not renumber."""

    __slots__ = ("_searched",)  # items looked at since the last renumbering; unset until a hint first fails

    def _vm_step(self, child: Node) -> int:
        hint, data = child._vm_key, self.data
        child_value = child.value if isinstance(child, Container) else child
        if hint is None or hint >= len(data) or data[hint] is not child_value:
            if data[-1] is child_value:
                return len(data) - 1
            if hint is not None and (index := self._index_near(hint, child_value)) is not None:
                return index
            self._searched = 0
            for index, item in enumerate(data):
                node = node_of(item)
                if node is not None and node._vm_up is self:
                    node._vm_key = index
        position: int = child._vm_key
        return position

    def _index_near(self, hint: int, value: Any) -> int | None:
        """Look outwards from `hint`, as a splice moves an item only a little. None once it pays to renumber."""
        reach, searched = 8, getattr(self, "_searched", 0)
        while searched < len(self.data):
            start = max(0, hint - reach)
            ids = list(map(id, self.data[start : hint + reach]))
            self._searched = searched = searched + reach
            if id(value) in ids:
                return start + ids.index(id(value))
            reach *= 2
        return None

    def _vm_undo(self, key: Any, old: Any) -> None:
        if key is SPLICE:
            start, removed, added = old
            self.data[start : start + added] = removed
        elif key is RESHAPE:
            self.shape = old
        else:
            self.data[key] = old

    def splice(self, start: int, stop: int, new: list[Any]) -> None:
        """Replace `data[start:stop]`, where 0 <= start <= stop <= len(data)."""
        shape, data = self.shape, self.data
        permit(self, start if len(new) == stop - start == 1 else None, shape.seal)
        item = shape.item
        try:
            if shape.bounds:
                shape.check_length(len(data) - (stop - start) + len(new))
        except Mismatch as error:
            raise self.located(error) from None
        try:
            try:
                for value in new:
                    item.check(value)
            except NearMismatch:
                new = [item.fitted(value) for value in new]
        except Mismatch as error:
            raise self.located(error, "[]") from None
        removed = data[start:stop]
        if shape.holds_nodes:
            detach, attach = item.detach, item.attach
            for value in removed:
                detach(value, self, None)
            new = [attach(value, self, None) for value in new]
            for index, value in enumerate(new, start):
                node = node_of(value)
                if node is not None and node._vm_up is self:
                    node._vm_key = index
        if len(new) == len(removed):
            for index, value in enumerate(removed, start):
                log((self, index, value))
        else:
            log((self, SPLICE, (start, removed, len(new))))
        data[start:stop] = new

    # Most changes are of one item. The methods below do what `splice` would, without its loops and slices.

    def __setitem__(self, index: Any, value: Any) -> None:
        shape, data = self.shape, self.data
        if type(index) is not int or not 0 <= index < len(data):
            index = range(len(data))[index]
        if not mode.fast or shape.seal:
            permit(self, index, shape.seal)
        value = self._admitted(value, index, data[index])
        log((self, index, data[index]))
        data[index] = value

    def insert(self, index: int, value: Any) -> None:
        """Put `value` before `data[index]`, where 0 <= index <= len(data)."""
        shape = self.shape
        if not mode.fast or shape.seal or shape.bounds:
            return self.splice(index, index, [value])
        value = self._admitted(value, index, MISSING)
        log((self, SPLICE, (index, [], 1)))
        self.data.insert(index, value)

    def pop(self, index: int) -> None:
        """Remove `data[index]`, where 0 <= index < len(data)."""
        shape = self.shape
        if not mode.fast or shape.seal or shape.bounds:
            return self.splice(index, index + 1, [])
        old = self.data[index]
        if shape.holds_nodes:
            shape.item.detach(old, self, None)
        log((self, SPLICE, (index, [old], 0)))
        del self.data[index]

    def __delitem__(self, index: Any) -> None:
        self.pop(range(len(self.data))[index])

    def _admitted(self, value: Any, index: int, old: Any) -> Any:
        """Check and adopt `value` in place of `old`, which may be MISSING. Returns what to store at `index`."""
        item = self.shape.item
        try:
            try:
                item.check(value)
            except NearMismatch:
                value = item.fitted(value)
        except Mismatch as error:
            raise self.located(error, "[]") from None
        if self.shape.holds_nodes:
            if old is not MISSING:
                item.detach(old, self, None)
            value = item.attach(value, self, None)
            node = value if isinstance(value, Node) else nodes.get(id(value))
            if node is not None and node._vm_up is self:
                node._vm_key = index
        return value


class DictNode(Container):
    """The node of a dict."""

    __slots__ = ("ranks",)

    def __init__(self, value: Any, data: Any, shape: Any) -> None:
        super().__init__(value, data, shape)
        # Order is state. From the first deletion on, ranks let an undo restore it with no copy taken beforehand.
        # Each is kept with its key, since 1.0 and True find the key 1 but must not take its place.
        self.ranks: key_order.Ranks | None = None

    def items(self) -> Any:
        return self.data.values()

    def _vm_step(self, child: Node) -> Any:
        return self.shape.step(child._vm_key)

    def _ranked(self) -> key_order.Ranks:
        if self.ranks is None:
            self.ranks = {present: (next(_ranks), present) for present in self.data}
        return self.ranks

    def _vm_undo(self, key: Any, old: Any) -> None:
        if key is DROP:
            assert self.ranks is not None
            key, self.data[key], (self.ranks[key], was_last) = old
            if not was_last:
                key_order.displace(self.data, self.ranks, key)
                after_undo[id(self)] = partial(key_order.after_rollback, self.data)
        elif key is RESHAPE:
            self.shape = old
        elif old is MISSING:
            del self.data[key]
            if self.ranks is not None:
                del self.ranks[key]
                after_undo[id(self)] = partial(key_order.after_rollback, self.data)
        else:
            self.data[key] = old

    def __setitem__(self, key: Any, value: Any) -> None:
        shape, data = self.shape, self.data
        if not mode.fast or shape.seal:
            permit(self, key, shape.seal)
        old = data.get(key, MISSING)
        try:
            try:
                shape.check_key(key)
            except NearMismatch:
                key = shape.inner()[0].fitted(key)
            if old is MISSING and shape.bounds:
                shape.check_length(len(data) + 1)
        except Mismatch as error:
            raise self.located(error) from None
        if old is not MISSING and shape.has_lookalike_keys:
            key = self._ranked()[key][1]
        try:
            try:
                shape.item.check(value)
            except NearMismatch:
                value = shape.item.fitted(value)
        except Mismatch as error:
            raise self.located(error, f".{shape.step(key)}") from None
        if shape.holds_nodes:
            if old is not MISSING:
                shape.item.detach(old, self, key)
            value = shape.item.attach(value, self, key)
        if old is MISSING and self.ranks is not None:
            self.ranks[key] = (next(_ranks), key)
        log((self, key, old))
        data[key] = value

    def __delitem__(self, key: Any) -> None:
        self._drop(key, False)
        del self.data[key]
        if key_order.disordered:
            key_order.note_shrinking(self.data)

    def popitem(self) -> Any:
        if key_order.disordered:
            key_order.restore(self.data)
        self._drop(next(reversed(self.data)), True)
        return self.data.popitem()  # unlike `del`, it leaves no gap for the next search from the end to cross

    def _drop(self, key: Any, is_last: bool) -> None:
        """Check and log the removal of `key`. The caller then removes it. One that `is_last` goes back in its place."""
        shape, data = self.shape, self.data
        if not mode.fast or shape.seal:
            permit(self, key, shape.seal)
        old = data[key]
        if shape.bounds:
            try:
                shape.check_length(len(data) - 1)
            except Mismatch as error:
                raise self.located(error) from None
        ranks = self.ranks or self._ranked()
        rank = ranks[key]
        key = rank[1]
        if shape.holds_nodes:
            shape.item.detach(old, self, key)
        log((self, DROP, (key, old, (rank, is_last))))
        del ranks[key]


class SetNode(DictNode):
    """The node of a set, over the dict behind it. Its methods have other names, so `members[x] = y` still fails."""

    __slots__ = ()

    def __setitem__(self, key: Any, value: Any = None) -> None:
        raise TypeError("a set has no items to assign or delete")

    __delitem__ = __setitem__
    add, remove = DictNode.__setitem__, DictNode.__delitem__


def writer(container: Any) -> Any:
    """The object to assign items on: the container's node if it has one, else the container."""
    return nodes.get(id(container), container)


def changing(container: Any) -> Any:
    """`container`, unless it is frozen. For the types that are never in state, such as a deque."""
    node = writer(container)
    if node is not container:
        node.refuse()
    return container


def splice(items: list[Any], start: int, stop: int, new: list[Any]) -> None:
    """Replace `items[start:stop]`, whether or not the list is in state."""
    moved = len(items) - stop if len(new) != stop - start else 0
    meter.charge((len(new) + stop - start) // meter.COPIED + moved // meter.SHIFTED)
    node = nodes.get(id(items))
    if node is None:
        items[start:stop] = new
    else:
        node.splice(start, stop, new)
