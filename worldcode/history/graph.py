"""The shape of all branches together."""

from typing import Any

from worldcode_library import commits
from worldcode_library.store import Store

from . import tables


def graph(store: Store) -> list[dict[str, Any]]:
    """Children before parents. A row stands for the commits from `first_tick` to its own, and `parent` names a row."""
    links: dict[str, commits.Link] = {}
    names: dict[str, list[str]] = {}
    children: dict[str | None, list[str]] = {}
    for branch, head in store.branches().items():
        names.setdefault(head, []).append(branch)
        for link in commits.ancestry(store, head):
            if link.id in links:
                break
            links[link.id] = link
            children.setdefault(link.parent, []).append(link.id)

    def is_tick(name: str | None) -> bool:
        return name is not None and (parent := links[name].parent) is not None and links[parent].tick < links[name].tick

    def is_folded(name: str | None) -> bool:
        """A plain tick with one plain tick after it has no row of its own."""
        return is_tick(name) and name not in names and len(children[name]) == 1 and is_tick(children[name][0])

    rows, queue = [], list(children.get(None, ()))
    while queue:  # parents first, and a branch's own line last, so that it is drawn leftmost
        name = queue.pop()
        queue += children.get(name, ())
        if not is_folded(name):
            first = links[name]
            while first.parent is not None and is_folded(first.parent):
                first = links[first.parent]
            row = tables.entry(store, commits.read(store, name))
            summary = f"{links[name].tick - first.tick + 1} ticks" if first.id != name else row["summary"]
            rows.append(
                row
                | {
                    "parent": first.parent,
                    "first_tick": first.tick,
                    "summary": summary,
                    "branches": names.get(name, []),
                }
            )
    return rows[::-1]
