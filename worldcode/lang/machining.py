"""What the Workshop part is built with. The VM binds these names, and only that part may call them."""

from typing import Any

from .handles import Context


def vouch(ctx: Context, workshop: object, *texts: str) -> None:
    """Fail unless these are the ctx of a call that may write, the world's own Workshop, and text."""
    raise NotImplementedError


def examine(ctx: Context, kind: str, source: str, breaches: list[dict[str, float]]) -> dict[str, Any]:
    """Validate a program and test the kind's properties. Gives its `flaw`, or its `program` id and tidy `source`."""
    raise NotImplementedError


def difference(ctx: Context, kind: str, old: str, new: str) -> str:
    """A diff that aligns by content."""
    raise NotImplementedError


def measure(ctx: Context, kind: str, source: str, held_out: bool) -> dict[str, float]:
    """The sustained score in each of the kind's trials. Refuses if a run breaks a property."""
    raise NotImplementedError


def terms(ctx: Context, kind: str) -> dict[str, Any]:
    """The kind's `threshold` and `needs_test`, the revision of the `world`, and the run's `seed`."""
    raise NotImplementedError


def manual(ctx: Context) -> str:
    """The language and the kinds, in words for a model."""
    raise NotImplementedError


def address(*content: str | None) -> str:
    """A name that follows from the content."""
    raise NotImplementedError
