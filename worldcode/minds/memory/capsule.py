"""The capsule: all that an agent must not lose sight of. Every prompt is rendered from it."""

from typing import Any

from pydantic import BaseModel, ConfigDict

from worldcode_library import encoding

from ...protocol import inputs, paths
from ...protocol.paths import Change
from ...text.quotes import bare


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Call(Frozen):
    action: str
    args: dict[str, Any] = {}

    @classmethod
    def of(cls, action: str, args: dict[str, Any]) -> "Call":
        return cls(action=action, args=inputs.by_name(args))

    def as_data(self) -> dict[str, Any]:
        return {"action": self.action, "args": self.args}

    def __str__(self) -> str:
        arguments = ", ".join(f"{name}={bare(value)}" for name, value in self.args.items())
        return f"{self.action}({arguments})" if arguments else self.action


class Expectation(Frozen):
    """How one value in the view should change from what it `was`."""

    path: str
    change: Change
    was: str
    size: int | float | None = None

    @classmethod
    def of(cls, view: Any, path: str, change: Change) -> "Expectation":
        value = paths.at(view, path)
        return cls(path=path, change=change, was=paths.gist(value), size=paths.size(value))

    def missed_in(self, view: Any) -> str | None:
        """What happened instead, or None if it came true."""
        value = paths.at(view, self.path)
        now, size = paths.gist(value), paths.size(value)
        if self.change in ("stays", "changes"):
            came_true = (now == self.was) == (self.change == "stays")
        else:
            came_true = self.size is not None and size is not None and paths.direction(self.size, size) == self.change
        return None if came_true else f"I expected that {self}, but {self._what_happened(now, size)}"

    def _what_happened(self, now: str, size: int | float | None) -> str:
        """A long value is not quoted here. The memory of what was seen has it."""
        is_long = paths.is_abridged(now) or paths.is_abridged(self.was)
        if now == self.was:
            return "it did not change" if is_long else f"it is still {now}"
        if not is_long:
            return f"it went from {self.was} to {now}"
        return (
            "it changed" if None in (size, self.size) else f"it changed, and its size went from {self.size} to {size}"
        )

    def __str__(self) -> str:
        return f"{self.path} {self.change}"


class Step(Frozen):
    """One tick of a plan: any free actions, then at most one main action."""

    calls: tuple[Call, ...]
    effects: tuple[tuple[str, Change], ...] = ()  # what simulating it showed

    def __str__(self) -> str:
        return ", then ".join(map(str, self.calls))


class Conclusion(Frozen):
    text: str
    evidence: tuple[str, ...]


class Capsule(Frozen):
    objective: str = ""
    success: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()  # already used, by the world's account
    cited: tuple[str, ...] = ()  # the memories that its latest conclusions and reflections rest on
    plan: tuple[Step, ...] = ()  # the queue: what is still to do
    expected: tuple[Expectation, ...] = ()  # by the end of the plan
    conclusion: Conclusion | None = None  # stored only if the plan ends as expected and the check passes
    check: tuple[Expectation, ...] = ()

    @property
    def id(self) -> str:
        return encoding.name("capsule", encoding.encode(self.model_dump(mode="json", exclude_defaults=True)))
