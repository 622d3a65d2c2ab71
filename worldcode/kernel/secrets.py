"""Who may see a secret field."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from worldcode_vm import meter
from worldcode_vm.errors import Failed
from worldcode_vm.state import journal
from worldcode_vm.state.containers import DictNode
from worldcode_vm.state.journal import FROZEN, ROOT, mode

if TYPE_CHECKING:
    from .session import Session


class Secrets:
    def __init__(self, session: "Session") -> None:
        self.session = session
        self.viewer = ""

    def visible(self, record: Any, field: str, agent: str) -> bool:
        node, owner, judge = record, None, None
        for _ in range(5_000):
            up = node._vm_up
            if judge is None and callable(getattr(type(node), "visible_to", None)):
                judge = node
            if up is ROOT:
                return owner == agent if judge is None else self._ask(judge, agent, field)
            if up is None or up is FROZEN:
                break
            if type(up) is DictNode and str(node._vm_key) in self.session.roster:
                owner = str(node._vm_key)
            node = up
        return True  # it is not in the state, so the caller made it

    def _ask(self, judge: Any, agent: str, field: str) -> bool:
        watcher, mode.on_secret, spent = mode.on_secret, None, meter.spent
        try:
            arguments = (self.session.world, agent, field)
            return bool(self.session.program.machine.call(judge.visible_to, arguments, "action_fuel"))
        except Failed as failure:  # if the view could catch this, its text could carry the secret
            problem = failure.problems[0]
            meter.halt("error", f"{type(judge).__name__}.visible_to failed at line {problem.line}: {problem.message}")
        finally:
            mode.on_secret = watcher
            meter.charge(4 + meter.spent - spent)

    def shown(self, record: Any, field: str) -> bool:
        return self.visible(record, field, self.viewer)

    def guard(self, record: Any, field: str) -> None:
        if not self.visible(record, field, self.viewer):
            meter.halt(
                "secret",
                f"it reads the secret {journal.name_of(record, field)}, which {self.viewer} may not see",
                "show only the actor's own secrets, or have a rule publish the figure in a plain field",
            )

    def shown_to_all(self, agents: list[str] | None) -> Callable[[Any, str], bool]:
        """For a Record in an event's data. To disclose a secret on purpose, pass the field itself."""
        return lambda record, field: all(
            self.visible(record, field, agent) for agent in meter.metered(agents or self.session.roster)
        )
