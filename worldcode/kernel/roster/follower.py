"""Tells which items of a list or dict in the state have changed, by following the journal."""

from bisect import bisect_left
from collections.abc import Iterable
from typing import Any

from worldcode_vm import key_order
from worldcode_vm.state import journal
from worldcode_vm.state.containers import DROP, RESHAPE, SPLICE, Container
from worldcode_vm.state.journal import LINK, MISSING, Node


class Lost(Exception):
    """The collection can be followed no further, so what was worked out from it must be made anew."""


class NotTallied(Exception):
    """The items are such that only the program's own code can total or rank them."""


class Follower:
    """Gives each item of a collection a key that lasts, and an `order` that rises along the collection.

    A dict's items have their own keys. A list's get numbers, which stay as they are when other items come and go.
    `how` says what an item is to a loop: "keys", "values" or "items" of a dict, or else a member.
    """

    def __init__(self, source: Any, how: str = "members") -> None:
        self.source, self.how = source, how
        self._node = journal.node_of(source)
        self._is_dict = type(source) is dict
        if self._is_dict:
            key_order.restore(source)
        self._next_order = len(source)
        self._orders = dict(zip(source, range(len(source)), strict=True)) if self._is_dict else {}
        self._list_keys: list[Any] = [] if self._is_dict else list(range(len(source)))
        shape = getattr(self._node, "shape", None)
        self._lists_nodes = not self._is_dict and shape is not None and shape.holds_nodes
        self._keys_by_id = dict(zip(map(id, source), self._list_keys, strict=True)) if self._lists_nodes else {}
        # The journal's entries that have been taken in, after the last that came before them. A rollback shows as a
        # difference between the two lists.
        self._start, self._seen = journal.savepoint() - 1, journal.entries[-1:]
        self._replaced: list[Any] = []  # for each of them that gave out orders or keys, those that it took away

    def keys(self) -> Iterable[Any]:
        return self.source if self._is_dict else self._list_keys

    def order(self, key: Any) -> Any:
        return self._orders[key] if self._is_dict else key

    def place(self, key: Any) -> Any:
        """The index or key under which the collection holds this item now. MISSING if it has gone."""
        if self._is_dict:
            return key if key in self.source else MISSING
        index = bisect_left(self._list_keys, key)
        return index if self._list_keys[index : index + 1] == [key] else MISSING

    def item(self, place: Any) -> Any:
        if self.how == "items":
            return place, self.source[place]
        return place if self._is_dict and self.how != "values" else self.source[place]

    def key_at(self, place: Any) -> Any:
        return place if self._is_dict else self._list_keys[place]

    def key_above(self, node: Any) -> Any:
        """The key of the item that is or holds `node`. MISSING if none does."""
        if node is None or not journal.rooted(node):  # what took it out of the state is a write of its own
            return MISSING
        while isinstance(up := node._vm_up, Node):
            if up is self._node:
                item = node.value if isinstance(node, Container) else node
                return node._vm_key if self._is_dict else self._keys_by_id.get(id(item), MISSING)
            node = up
        return MISSING

    def changes(self) -> dict[Any, Any]:
        """By key, the `place` of each item that has come, gone or been written to since the last call. Raises Lost."""
        entries, seen = journal.entries, self._seen
        if not seen or len(entries) <= self._start or entries[self._start] is not seen[0]:
            raise Lost
        changed: list[Any] = []
        while len(entries) < self._start + len(seen) or entries[self._start + len(seen) - 1] is not seen[-1]:
            node, key, old = seen.pop()
            changed += self._take_back(key, old) if node is self._node else [self.key_above(node)]
        fresh = entries[self._start + len(seen) :]
        seen += fresh
        for node, key, old in fresh:
            changed += self._take_in(key, old) if node is self._node else [self.key_above(node)]
        places = {key: self.place(key) for key in changed if key is not MISSING}
        if self._lists_nodes:
            self._keys_by_id |= {id(self.source[place]): key for key, place in places.items() if place is not MISSING}
        return places

    def _take_in(self, key: Any, old: Any) -> list[Any]:
        """Follow a write to the collection itself, and give the keys that it concerns."""
        if key is RESHAPE or key is LINK:
            raise Lost
        if key is SPLICE:
            start, removed, added = old
            stop = start + len(removed)
            gone, new = self._list_keys[start:stop], self._keys_between(start, stop, added)
            self._list_keys[start:stop] = new
            self._replaced.append(gone)
            return gone + new
        if old is MISSING:
            self._replaced.append(self._orders.get(key, 0))
            self._orders[key] = self._next_order
            self._next_order += 1
        return [old[0] if key is DROP else self.key_at(key)]

    def _take_back(self, key: Any, old: Any) -> list[Any]:
        """The reverse of `_take_in`, for a write that has been undone."""
        if key is SPLICE:
            start, _, added = old
            gone, back = self._list_keys[start : start + added], self._replaced.pop()
            self._list_keys[start : start + added] = back
            return [*gone, *back]
        if old is MISSING:
            self._orders[key] = self._replaced.pop()
        return [old[0] if key is DROP else self.key_at(key)]

    def _keys_between(self, start: int, stop: int, count: int) -> list[Any]:
        """Rising keys for `count` items that take the place of a list's from `start` to `stop`."""
        keys = self._list_keys
        if stop == len(keys):
            self._next_order += count
            return list(range(self._next_order - count, self._next_order))
        high = keys[stop]
        low = keys[start - 1] if start else high - count - 1
        new = [low + (high - low) * step / (count + 1) for step in range(1, count + 1)]
        if len({low, *new, high}) < count + 2:  # floats have no room left here
            raise Lost
        return new
