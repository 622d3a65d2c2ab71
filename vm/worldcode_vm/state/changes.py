"""The net change to the state since a savepoint, read off the journal. `deltas` gives the format."""

from typing import Any

from .containers import DROP, RESHAPE, SPLICE, Container, DictNode, ListNode
from .journal import LINK, MISSING, ROOT, Node, entries, rooted
from .shapes import SetOf, Shape

_SCALARS = frozenset({int, float, str, bool, type(None)})


def since(mark: int, root: Node) -> dict[str, Any]:
    writes: dict[int, tuple[Any, Any]] = {}
    for node, key, old in entries[mark:] if mark else entries:
        if key is LINK or key is RESHAPE:
            continue
        found = writes.get(id(node))
        if isinstance(node, Container):
            if found is None:
                writes[id(node)] = (node, [(key, old)])
            else:
                found[1].append((key, old))
        elif found is None:
            writes[id(node)] = (node, {key: old})
        elif key not in found[1]:
            found[1][key] = old

    changes: dict[int, dict[str, Any]] = {}
    changed: list[Node] = []
    inserted: set[tuple[int, int]] = set()  # list items that an edit writes whole
    for identity, (node, olds) in writes.items():
        if type(olds) is dict:
            change = _record_change(node, olds)
        elif not rooted(node):
            continue
        else:
            change = _list_change(node, olds, inserted) if type(node) is ListNode else _dict_change(node, olds)
        if change:
            changes[identity] = change
            changed.append(node)

    for node in changed:  # grows as parents are added
        parent = node._vm_up
        if parent is None or parent is ROOT:
            continue
        above = changes.get(id(parent))
        if above is None:
            if not rooted(parent):
                continue
            above = changes[id(parent)] = {}
            changed.append(parent)
        step = parent._vm_step(node)
        if not inserted or (id(parent), step) not in inserted:
            # If the parent's change already has this key, the whole value was written there.
            above.setdefault(str(step), changes[id(node)])
    return changes.get(id(root), {})


def _same(old: Any, new: Any) -> bool:
    if type(old) is not type(new):
        return False
    if type(new) is tuple:
        return len(old) == len(new) and all(map(_same, old, new))
    if type(new) is float:
        return repr(old) == repr(new)  # tells -0.0 from 0.0
    return bool(old == new) if type(new) in _SCALARS else old is new


def _written(shape: Shape, value: Any) -> Any:
    return value if type(value) in _SCALARS else [shape.dump(value)]


def _record_change(record: Any, olds: dict[str, Any]) -> dict[str, Any]:
    change = {}
    for slot, old in olds.items():
        new = getattr(record, slot)
        if new is old:
            continue
        name = slot if slot[0] != "_" else slot.removeprefix("_vm_raw_")
        if type(new) is int:
            if new != old or type(old) is not int:
                change[name] = new
        elif not _same(old, new) and (type(new) in _SCALARS or rooted(record)):
            change[name] = _written(record._vm_fields[name].shape, new)
    return change


def _dict_change(node: DictNode, writes: list[tuple[Any, Any]]) -> dict[str, Any]:
    olds: dict[Any, Any] = {}
    appended: dict[Any, None] = {}
    for key, old in writes:
        if key is DROP:
            key, old, _ = old
            appended.pop(key, None)
        elif old is MISSING:
            appended[key] = None
        olds.setdefault(key, old)
    shape, data = node.shape, node.data
    if isinstance(shape, SetOf):
        removed = [key for key, old in olds.items() if old is not MISSING and (key not in data or key in appended)]
        both = [[shape.member.dump(key) for key in keys] for keys in (removed, appended)]
        return {"+-": both} if removed or appended else {}
    change: dict[str, Any] = {}
    for key, old in olds.items():
        if key not in data:
            if old is not MISSING:
                change[str(key)] = []
        elif key not in appended and not _same(old, data[key]):
            change[str(key)] = _written(shape.item, data[key])
    for key in appended:
        is_new = olds[key] is MISSING
        change[str(key)] = _written(shape.item, data[key]) if is_new else [shape.item.dump(data[key]), 1]
    return change


def _list_change(node: ListNode, writes: list[tuple[Any, Any]], inserted: set[tuple[int, int]]) -> dict[str, Any]:
    data, item = node.data, node.shape.item
    splices = [old for key, old in writes if key is SPLICE]
    if not splices:
        olds: dict[int, Any] = {}
        for index, old in writes:
            olds.setdefault(index, old)
        return {str(i): _written(item, data[i]) for i, old in olds.items() if not _same(old, data[i])}

    # Follow where each old item went, from the lowest index that moved, so that an append costs O(1).
    low = min(start for start, _, _ in splices)
    old_length = len(data) - sum(added - len(removed) for _, removed, added in splices)
    origins: list[int | None] = list(range(low, old_length))
    below: dict[int, Any] = {}
    for key, old in writes:
        if key is SPLICE:
            start, removed, added = old
            origins[start - low : start - low + len(removed)] = [None] * added
        elif key < low:
            below.setdefault(key, old)
        else:
            origins[key - low] = None
    edits = []
    expected, fresh = low, []
    for index, origin in enumerate([*origins, old_length], low):
        if origin is None:
            fresh.append(item.dump(data[index]))
            inserted.add((id(node), index))
            continue
        if fresh or origin > expected:
            edits.append([expected, origin - expected, fresh])
        expected, fresh = origin + 1, []
    change: dict[str, Any] = {"": edits} if edits else {}
    return change | {str(i): _written(item, data[i]) for i, old in below.items() if not _same(old, data[i])}
