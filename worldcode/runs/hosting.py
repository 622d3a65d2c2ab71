"""Asks the minds that run on the host. If one cannot answer, it raises Paused before anything has applied."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from worldcode_library import trees

from ..history.writing import Writer
from ..minds.mind import Choice, ClassMind, Mind, Situation
from ..minds.repair import Verdict
from ..patches import proposals
from ..patches.desk import Desk
from ..wire.files import tidy
from ..wire.inputs import WORLD
from .scenario import Casting, Scenario

_MEMORY = "mind/"  # the prefix, in the minds tree, of what a hosted mind remembers


class Host:
    def __init__(self, scenario: Scenario, folder: str, desk: Desk) -> None:
        self.scenario, self.folder, self.desk = scenario, folder, desk
        self._clients: dict[str, Any] = {}
        self._minds = {at: self._make(casting) for at, casting in enumerate(scenario.minds) if casting.is_hosted}
        self._writer: Writer

    def _make(self, casting: Casting) -> Mind:
        if casting.model is None:
            return ClassMind(casting.mind_class or "", self.folder)
        from ..minds.client import Client  # the openai package is slow to import
        from ..minds.model import ModelMind, Proposing

        if casting.model not in self._clients:
            self._clients[casting.model] = Client(
                self.scenario.models[casting.model].model_dump(), self.desk.store, self.desk.branch
            )
        proposing = Proposing(self._source, self._submit, self.scenario.patches.tries, casting.may_change)
        may_propose = casting.may_propose and self.scenario.patches.approval != "never"
        return ModelMind(self._clients[casting.model], proposing if may_propose else None)

    def _source(self) -> str:
        return self._writer.engine.loaded.program["modules"][WORLD]

    def _submit(self, agent: str, patch: str, why: str) -> tuple[Verdict, str]:
        from ..patches.gate import feedback

        assert self._writer.head is not None
        draft = proposals.draft(self._writer.head.id, tidy(patch), why, agent)
        proposal = self.desk.submit_once(draft | {"may_change": self.scenario.may_change(agent)})
        return Verdict(proposal["ok"], feedback(proposal)), proposal["id"]

    def choose(self, writer: Writer, chosen: list[str]) -> tuple[list[Any], list[str], dict[str, Any]]:
        """The hosted minds' inputs, the agents that they play, and each memory that changed."""
        if not self._minds:
            return [], [], {}
        assert writer.head is not None
        self._writer, head, engine = writer, writer.head, writer.engine
        observed = engine.ask("observe", minds=self.scenario.policies(), chosen=chosen)["observations"]
        agents = [seen["agent"] for _, seen in observed]

        def remembered(agent: str) -> Any:
            return trees.get(writer.store, head.minds, _MEMORY + agent)

        def ask(mind: int, seen: dict[str, Any]) -> Choice:
            return self._minds[mind].choose(
                Situation(seen, remembered(seen["agent"]), head.id, engine.loaded.description)
            )

        pool = ThreadPoolExecutor(self.scenario.concurrency)
        try:
            # A user's class need not be safe for threads, so only models are asked at once.
            asked = {
                seen["agent"]: pool.submit(ask, at, seen) for at, seen in observed if self.scenario.minds[at].model
            }
            choices = [
                asked[seen["agent"]].result() if seen["agent"] in asked else ask(at, seen) for at, seen in observed
            ]
        except Exception:
            pool.shutdown(cancel_futures=True)  # replies on their way are paid for, so wait and keep them
            raise
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        choices = [choice.then() if choice.then else choice for choice in choices]
        pairs = zip(agents, choices, strict=True)
        memories = {
            _MEMORY + agent: choice.memory
            for agent, choice in pairs
            if (choice.memory or None) != (remembered(agent) or None)
        }
        return [given for choice in choices for given in choice.inputs], agents, memories

    def close(self) -> None:
        for client in self._clients.values():
            client.close()
