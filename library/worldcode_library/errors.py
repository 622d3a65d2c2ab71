class StoreError(Exception):
    """The store cannot do what was asked. Nothing was changed."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.hint = hint


class Unreadable(StoreError):
    """There is no store there that this release can open."""


class Unrecognised(Unreadable):
    """A file is there, but it is either no store or one too damaged to open."""


class Damaged(StoreError):
    """Something stored is missing, or does not match its name."""

    def __init__(self, message: str) -> None:
        super().__init__(message, "run worldcode verify, and restore the repository from a copy")


class Busy(StoreError):
    """Another writer holds the branch, or has moved it."""
