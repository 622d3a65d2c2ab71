"""Puts the changes in an agent's view into words, for its memory. Whatever comes into view is written out in full."""

import json
from collections import Counter
from hashlib import sha256
from typing import Any

from ...protocol import paths

_SHORT = 120  # characters; a longer value is written when it comes into view, and not again when it leaves


def _written(value: Any) -> str:
    return "nothing" if value is paths.ABSENT else json.dumps(value, ensure_ascii=False)


def _missing_from(items: list[Any], others: list[Any]) -> list[Any]:
    """The items that `others` lacks, counting repeats."""
    unmatched, missing = Counter(map(_written, others)), []
    for item in items:
        text = _written(item)
        unmatched[text] -= 1
        if unmatched[text] < 0:
            missing.append(item)
    return missing


def _turnover(old: list[Any], new: list[Any]) -> str | None:
    """What a list of texts or records gained and lost. None if it is better told whole, as a ranking is."""
    gained, lost = _missing_from(new, old), _missing_from(old, new)
    if not (gained or lost) or not all(isinstance(item, str | dict) for item in new):
        return None
    changes = []
    if gained:
        changes.append(f"gained {_written(gained)}")
    if lost:
        changes.append(f"lost {_written(lost)}" if len(_written(lost)) <= _SHORT else f"lost {len(lost)} of its items")
    return " and ".join(changes)


def _change(old: Any, new: Any) -> str:
    are_lists = isinstance(old, list) and isinstance(new, list)
    if are_lists and new[: len(old)] == old:
        return f"gained {_written(new[len(old) :])}"
    if len(_written(old)) <= _SHORT:
        return f"{_written(old)} -> {_written(new)}"
    if isinstance(old, str) and isinstance(new, str) and new.startswith(old):
        return f"gained {_written(new[len(old) :])}"
    if are_lists and (turnover := _turnover(old, new)):
        return turnover
    return f"is now {_written(new)}"


def changes(before: Any, after: Any) -> list[str]:
    """One phrase for each place at which two views differ."""
    return [f"{path or 'all'} {_change(old, new)}" for path, old, new in paths.changed(before, after)]


def fingerprint(view: Any) -> str:
    """Tells whether a view is the one that was seen last. It is empty for a short one, which no change abridges."""
    text = _written(view)
    return sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:16] if len(text) > _SHORT else ""


def whole(view: Any) -> list[str]:
    """One phrase for each part of a view."""
    parts = view.items() if isinstance(view, dict) else [("all", view)]
    return [f"{name} was {_written(value)}" for name, value in parts]
