"""A list that only grows, stored so that adding to it writes only what is added."""

from typing import Any

from .errors import Damaged
from .store import Store


def extend(store: Store, chain: str | None, entries: list[Any]) -> str:
    """Store `chain` with `entries` added, and return the new chain's id. None is the empty chain."""
    return store.put_json("chain", {"previous": chain, "entries": entries})


def read(store: Store, chain: str | None) -> list[Any]:
    """All the entries of a chain, oldest first."""
    parts = []
    while chain is not None:
        link = store.get_json(chain)
        if not isinstance(link, dict) or link.keys() != {"previous", "entries"} or type(link["entries"]) is not list:
            raise Damaged(f"the object {chain[:12]} is not a chain")
        parts.append(link["entries"])
        chain = link["previous"]
    return [entry for part in reversed(parts) for entry in part]
