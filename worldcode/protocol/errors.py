"""Every failure that a user sees: a cause, and where there is one, a place and a hint."""

from typing import Any, NamedTuple


class Problem(NamedTuple):
    kind: str
    message: str
    file: str = ""
    line: int = 0
    hint: str = ""
    call: str = ""  # such as "rule collect_rent"
    actor: str = ""
    code: str = ""  # the line itself

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}: " if self.line else f"{self.file}: " if self.file else ""
        during = f" (in {self.call}{f' by {self.actor}' if self.actor else ''})" if self.call else ""
        lines = [f"{place}{self.message}{during}"]
        lines += [f"    {self.code}"] * bool(self.code) + [f"hint: {self.hint}"] * bool(self.hint)
        return "\n".join(lines)

    def to_json(self) -> dict[str, Any]:
        return {key: value for key, value in self._asdict().items() if value}


class WorldcodeError(Exception):
    exit_code = 1

    def __init__(self, message: str, hint: str = "", problems: tuple[Problem, ...] = ()) -> None:
        super().__init__(message)
        self.message, self.hint, self.problems = message, hint, problems
        self.details: dict[str, Any] = {}  # more for --json

    def __str__(self) -> str:
        return "\n".join([self.message, *map(str, self.problems), *[f"hint: {self.hint}"] * bool(self.hint)])


class WorldError(WorldcodeError):
    """The world's program was refused, faulted or broke an invariant."""


class HistoryError(WorldcodeError):
    """The store or the history said no."""


class UsageError(WorldcodeError):
    """Bad usage or unreadable input."""

    exit_code = 2


def missing_extra(package: str, extra: str) -> UsageError:
    return UsageError(
        f"this needs {package}, which comes with worldcode's extra {extra}",
        f"run pip install '.[{extra}]' in worldcode's folder, or pip install 'worldcode[{extra}] @ git+URL' with its"
        " git URL",
    )


class Paused(WorldcodeError):
    """The run stopped between ticks, for a reason outside the world. Running again resumes it."""

    exit_code = 3


class WorkerDied(Paused):
    """The system or the watchdog ended the worker. That is never an outcome in the world."""

    from_outside = False  # by a signal that the work did not bring on, so a new worker may well succeed
