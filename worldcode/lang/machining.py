"""The native functions behind the Workshop part. The VM binds these names, and only that part may call them."""

from typing import Any

from .handles import Context


def vouch(ctx: Context, workshop: object, *texts: str) -> None:
    """Fail unless `ctx` belongs to a call that may write, `workshop` is the world's own, and `texts` are strings."""
    raise NotImplementedError


def examine(ctx: Context, kind: str, source: str, breaches: list[dict[str, float]]) -> dict[str, Any]:
    """Validate a program and test the kind's properties. Gives its `flaw`, or its `program` id and tidy `source`."""
    raise NotImplementedError


def difference(ctx: Context, kind: str, old: str, new: str) -> str:
    """A diff from one program's source to another's, with lines aligned by their content."""
    raise NotImplementedError


def measure(ctx: Context, kind: str, source: str, held_out: bool) -> dict[str, float]:
    """The sustained score in each of the kind's trials. Refuses if a run breaks a property."""
    raise NotImplementedError


def terms(ctx: Context, kind: str) -> dict[str, Any]:
    """The kind's `threshold` and `needs_test`, the revision of the `world`, and the run's `seed`."""
    raise NotImplementedError


def manual(ctx: Context) -> str:
    """A description of the artifact language and of this world's kinds, written for a model."""
    raise NotImplementedError


def address(*content: str | None) -> str:
    """An id computed from `content`, so that equal content has the same id."""
    raise NotImplementedError
