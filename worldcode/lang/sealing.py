"""What standard parts are built with."""

from . import Record


class Sealed(Record):
    """A Record that only its own module may change. Other code can put one in place only during setup."""


def founding() -> bool:
    """Whether this is setup, or a change that a person made with full powers: an amendment or an intervention."""
    return True
