"""What the last tick told the agents."""

import json
from typing import Any

from worldcode_vm import meter

from ..protocol.observations import ActOutcome, PerceivedEvent
from ..protocol.steps import Event
from .handles import Outcome


class News:
    def __init__(self, inputs: list[Any], outcomes: list[Any], events: list[Event]) -> None:
        self.inputs, self.outcomes, self.events = inputs, outcomes, events
        self._addressed: dict[str | None, list[int]] | None = None
        self._results: dict[str, list[tuple[Any, Any]]] | None = None

    def heard_by(self, agent: str) -> list[Event]:
        """The events as they are recorded, with more in them than the agent may know."""
        if self._addressed is None:
            self._addressed = {}
            for index, event in enumerate(self.events):
                for name in dict.fromkeys(event.get("to", [None])):
                    self._addressed.setdefault(name, []).append(index)
        return [self.events[at] for at in sorted(self._addressed.get(agent, []) + self._addressed.get(None, []))]

    def events_for(self, agent: str) -> list[PerceivedEvent]:
        heard = self.heard_by(agent)
        copied = json.dumps([{"text": event["text"], "data": event.get("data", {})} for event in heard])
        meter.charge(len(copied) // 16)
        return list(json.loads(copied))

    def results_for(self, agent: str) -> list[tuple[Any, Any]]:
        """Each of the agent's acts with its outcome."""
        if self._results is None:
            self._results = {}
            for act, outcome in zip((i for i in self.inputs if i["kind"] == "act"), self.outcomes, strict=True):
                self._results.setdefault(act["agent"], []).append((act, outcome))
        return self._results.get(agent, [])

    def outcomes_for(self, agent: str) -> list[ActOutcome]:
        """The same, as far as the agent may know them."""
        results = [(act, Outcome(act["action"], outcome)) for act, outcome in self.results_for(agent)]
        return [
            {"action": got.action, "args": act.get("args", {}), "status": got.status, "reason": got.reason}
            for act, got in results
        ]
