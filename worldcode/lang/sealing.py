"""What a standard part uses to keep other code from changing its Records."""

from . import Record


class Sealed(Record):
    """A Record that only its own module may change. Other code can put one in place only during setup."""


def founding() -> bool:
    """Whether this is setup, or a change that a person made with full powers: an amendment or an intervention."""
    return True


def reading(name: str) -> int | None:
    """The tick, if the running call may write. A scripted game master's ruling is told that it read `name`."""
    return None
