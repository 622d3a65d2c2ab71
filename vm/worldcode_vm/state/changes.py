"""The net change to the state since a savepoint, read off the journal. `deltas` gives the format."""

from typing import Any

from .collection_shapes import SetOf
from .containers import DROP, RESHAPE, SPLICE, DictNode, ListNode
from .journal import LINK, MISSING, ROOT, Node, rooted, writes_since
from .records import SECRET_SLOTS, RecordType
from .shapes import Shape

_SCALARS = frozenset({int, float, str, bool, type(None)})


_TABLES = frozenset({ListNode, DictNode})
_UNCHANGED = object()
_Column = tuple[int, list[Any], list[Any]]  # its bit, and the keys and new values of its changed cells


def since(mark: int, root: Node) -> dict[str, Any]:
    """The net change to the state under `root` since the savepoint `mark`.

    This runs over every write of a tick, so each node's change is built on the node itself.
    """
    inserted: set[tuple[int, int]] = set()  # list items that an edit writes whole
    tables, other_writes = _sort_into_columns(writes_since(mark))
    changed = _own_changes(other_writes, inserted)
    columns = {id(table): net for table in tables if (net := _changed_columns(table))}
    for table in tables:
        if id(table) in columns and table._vm_change is None:
            table._vm_change = {}
            changed.append(table)
    for node in changed:  # grows as parents are added
        parent = node._vm_up
        if parent is None or parent is ROOT:
            continue
        above = parent._vm_change
        if above is None:
            if not rooted(parent):
                continue
            above = parent._vm_change = {}
            changed.append(parent)
        step = parent._vm_step(node)
        if inserted and (id(parent), step) in inserted:
            continue
        step = f"{step}"
        if step not in above:  # else the whole value was written there
            above[step] = [node._vm_change, columns[id(node)]] if id(node) in columns else node._vm_change
    change = root._vm_change
    for node in changed:
        node._vm_change = None
    return change or {}


def _sort_into_columns(writes: list[tuple[Any, Any, Any]]) -> tuple[list[Any], list[tuple[Any, Any, Any]]]:
    """Split the writes into tables, which are lists or dicts of Records with a scalar field set, and all others.

    Most writes are of the first sort. Each table gets its `columns`: by field, the keys and new values of the cells
    that really changed. That costs a quarter of a dict for each Record, in time and in bytes.

    Only a cell's first write counts. Each column has a bit, and meanwhile a Record's `_vm_change` holds the bits of
    those in which it has been met. In a large table that is twice as fast as a set of keys.
    """
    tables, others, met = [], [], []
    # The table of the last write is kept at hand, since the next write is most often to the same one.
    table: Any = MISSING
    columns: dict[str, _Column] = {}
    rows: Any = None  # its items, if it is a list
    total = total_slot = None  # the last scalar field outside a table; a total may be written by every act
    for node, slot, old in writes:
        column = columns.get(slot) if node._vm_up is table else None
        if column is None:
            if node is total and slot is total_slot:
                continue
            if slot not in node._vm_scalars:
                if slot is not LINK and slot is not RESHAPE:
                    others.append((node, slot, old))
                continue
            if type(node._vm_up) not in _TABLES:
                others.append((node, slot, old))
                total, total_slot = node, slot
                continue
            table = node._vm_up
            if table.columns is None:
                table.columns = {}
                tables.append(table)
            columns, rows = table.columns, table.data if type(table) is ListNode else None
            column = columns.get(slot) or columns.setdefault(slot, (1 << len(columns), [], []))
        bit, keys, values = column
        if node._vm_change is None:
            node._vm_change = bit
            met.append(node)
        elif node._vm_change & bit:
            continue
        else:
            node._vm_change += bit
        new = getattr(node, slot)
        if new == old and (new is old or _same(old, new)):
            continue
        key = node._vm_key
        try:
            if rows is not None and rows[key] is not node:  # a list item's index is only a hint
                key = table._vm_step(node)
        except (IndexError, TypeError):  # it is past the end, or None
            key = table._vm_step(node)
        keys.append(key)
        values.append(new)
    for node in met:
        node._vm_change = None
    return tables, others


def _changed_columns(table: Any) -> dict[str, list[list[Any]]]:
    """By field, the keys and new values of the cells that changed. It clears the table's `columns`."""
    columns, table.columns = table.columns, None
    if not rooted(table):
        return {}
    has_plain_keys = type(table) is ListNode or table.shape.has_plain_keys
    return {
        SECRET_SLOTS.get(slot, slot): [keys if has_plain_keys else list(map(table.shape.step, keys)), values]
        for slot, (_, keys, values) in columns.items()
        if keys
    }


def _own_changes(writes: list[tuple[Any, Any, Any]], inserted: set[tuple[int, int]]) -> list[Any]:
    """The nodes whose own fields or items changed, in the order of their first write, each with `_vm_change` set."""
    written, unsure = [], []
    for node, key, old in writes:
        change = node._vm_change
        if change is None:
            written.append(node)
            if type(type(node)) is not RecordType:
                change = node._vm_change = []
                unsure.append(node)
            else:
                change = node._vm_change = {}
        if type(change) is list:
            change.append((key, old))
        elif (name := SECRET_SLOTS.get(key, key)) not in change:
            new = getattr(node, key)
            if type(new) is int and new != old:
                change[name] = new
            elif new is old or _same(old, new) or not (type(new) in _SCALARS or rooted(node)):
                change[name] = _UNCHANGED
                unsure.append(node)
            else:
                change[name] = _written(node._vm_fields[name].shape, new)
    for node in unsure:
        change = node._vm_change
        if type(change) is list:
            if not rooted(node):
                change = None
            elif type(node) is ListNode:
                change = _list_change(node, change, inserted)
            else:
                change = _dict_change(node, change)
        elif change is not None and type(type(node)) is RecordType:
            change = {name: new for name, new in change.items() if new is not _UNCHANGED}
        node._vm_change = change or None
    return [node for node in written if node._vm_change is not None]


def _same(old: Any, new: Any) -> bool:
    """Whether writing `new` over `old` leaves the stored state as it was."""
    if type(old) is not type(new):
        return False
    if isinstance(new, tuple):
        return len(old) == len(new) and all(map(_same, old, new))
    if type(type(new)) is RecordType and new._vm_is_value:
        return all(_same(getattr(old, name), getattr(new, name)) for name in new._vm_declared)
    if type(new) is float:
        return bool(old == new) and (new != 0 or repr(old) == repr(new))  # tells -0.0 from 0.0
    return bool(old == new) if type(new) in _SCALARS else old is new


def _written(shape: Shape, value: Any) -> Any:
    """A new value as a change spells it: a scalar as it is, and a container within a list."""
    return value if type(value) in _SCALARS else [shape.dump(value)]


def _dict_change(node: DictNode, writes: list[tuple[Any, Any]]) -> dict[str, Any]:
    """The net change to a dict or set, given its writes as keys and old values."""
    shape, data = node.shape, node.data
    if not isinstance(shape, SetOf) and not shape.has_plain_keys:
        writes, data = _by_key_text(node, writes)
    olds: dict[Any, Any] = {}
    appended: dict[Any, None] = {}
    for key, old in writes:
        if key is DROP:
            key, old, _ = old
            appended.pop(key, None)
        elif old is MISSING:
            appended[key] = None
        olds.setdefault(key, old)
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


def _by_key_text(node: DictNode, writes: list[tuple[Any, Any]]) -> tuple[list[tuple[Any, Any]], dict[str, Any]]:
    """A dict's writes, and the items that they leave, with each key as its text.

    The keys themselves would not do, as one may have given way to an equal key with another text.
    """
    renamed: list[tuple[Any, Any]] = []
    left: dict[str, Any] = {}
    for key, old in writes:
        text = node.shape.step(old[0] if key is DROP else key)
        if key is DROP:
            renamed.append((DROP, (text, *old[1:])))
            left.pop(text, None)
        else:
            renamed.append((text, old))
            left[text] = node.data.get(key)
    return renamed, left


def _list_change(node: ListNode, writes: list[tuple[Any, Any]], inserted: set[tuple[int, int]]) -> dict[str, Any]:
    """The net change to a list, given its writes. Items that it writes whole are added to `inserted`."""
    data, item = node.data, node.shape.item
    splices = [old for key, old in writes if key is SPLICE]
    if not splices:
        olds: dict[int, Any] = {}
        for index, old in writes:
            olds.setdefault(index, old)
        return _replaced_items(node, olds)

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
    replaced = _replaced_items(node, below)
    return {"": edits, **replaced} if edits else replaced


def _replaced_items(node: ListNode, olds: dict[int, Any]) -> dict[str, Any]:
    """The change for the indexes in `olds` whose items differ from those old values."""
    data, item = node.data, node.shape.item
    return {str(index): _written(item, data[index]) for index, old in olds.items() if not _same(old, data[index])}
