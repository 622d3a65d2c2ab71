"""Puts the changes in an agent's view into words, for its memory. Whatever comes into view is written out in full."""

import json
from collections import Counter
from hashlib import sha256
from typing import Any

from ...protocol import paths

_SHORT = 120  # characters; a longer value is written when it comes into view, and not again when it leaves


def _as_text(value: Any) -> str:
    return "nothing" if value is paths.ABSENT else json.dumps(value, ensure_ascii=False)


def _missing_from(items: list[Any], others: list[Any]) -> list[Any]:
    """The items that `others` lacks, counting repeats."""
    unmatched, missing = Counter(map(_as_text, others)), []
    for element in items:
        text = _as_text(element)
        unmatched[text] -= 1
        if unmatched[text] < 0:
            missing.append(element)
    return missing


def _turnover(old: list[Any], new: list[Any]) -> str | None:
    """What a list of texts or records gained and lost. None if it is better told whole, as a ranking is."""
    gained, lost = _missing_from(new, old), _missing_from(old, new)
    if not (gained or lost) or not all(isinstance(element, str | dict) for element in new):
        return None
    changes = []
    if gained:
        changes.append(f"gained {_as_text(gained)}")
    if lost:
        changes.append(f"lost {_as_text(lost)}" if len(_as_text(lost)) <= _SHORT else f"lost {len(lost)} of its items")
    return " and ".join(changes)


def _change(old: Any, new: Any) -> str:
    """A phrase for how one value changed."""
    are_lists = isinstance(old, list) and isinstance(new, list)
    if are_lists and new[: len(old)] == old:
        return f"gained {_as_text(new[len(old) :])}"
    if len(_as_text(old)) <= _SHORT:
        return f"{_as_text(old)} -> {_as_text(new)}"
    if isinstance(old, str) and isinstance(new, str) and new.startswith(old):
        return f"gained {_as_text(new[len(old) :])}"
    if are_lists and (turnover := _turnover(old, new)):
        return turnover
    return f"is now {_as_text(new)}"


def changes(before: Any, after: Any) -> list[str]:
    """One phrase for each place at which two views differ."""
    return [f"{path or 'all'} {_change(old, new)}" for path, old, new in paths.changed(before, after)]


def fingerprint(view: Any) -> str:
    """A hash that tells whether a view is the one seen last. It is empty for a short view, which no change abridges."""
    text = _as_text(view)
    return sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:16] if len(text) > _SHORT else ""


def whole(view: Any) -> list[str]:
    """One phrase for each part of a view."""
    parts = view.items() if isinstance(view, dict) else [("all", view)]
    return [f"{name} was {_as_text(value)}" for name, value in parts]
