"""What a mind on the host can reach beyond its observation."""

import threading

from worldcode_library.commits import Commit

from ..engine.engine import Engine
from ..gamemaster import attempts
from ..gate.reports import feedback
from ..minds.belief_worker import Beliefs
from ..minds.memory.storage import MindStore
from ..minds.replies.repair import Verdict
from ..proposals import proposal_log
from ..proposals.workflow import ProposalWorkflow
from ..protocol.inputs import WORLD, Act
from ..protocol.observations import Observation
from ..protocol.requests.programs import SimulatedTick, SimulatePlan
from ..scenario.scenario_file import Scenario
from ..text.files import tidy


class CommitSurroundings:
    """The `minds.mind.Surroundings` of all minds at one commit. With no `workflow`, they cannot propose."""

    def __init__(
        self, mind_store: MindStore, engine: Engine, head: Commit, scenario: Scenario, workflow: ProposalWorkflow | None
    ) -> None:
        self.mind_store = mind_store.open(head.minds)
        self.commit = head.id
        self.description = attempts.with_attempt_action(engine.loaded.description)
        self.beliefs = Beliefs(scenario.limits, scenario.rules().allowance)
        self._loaded = engine.loaded
        self._scenario = scenario
        self._workflow = workflow
        self._tick = head.tick + 1
        self._worker_lock = threading.Lock()  # minds take their turns in several threads

    def source(self) -> str:
        return self._loaded.program["modules"][WORLD]

    def simulate(self, seen: Observation, plan: list[list[Act]]) -> list[SimulatedTick]:
        plan = attempts.foreseeable(plan, self._loaded.description)
        with self._worker_lock:
            return self._loaded.send(SimulatePlan(seen["agent"], seen["tick"] - 1, seen["view"], plan))

    def submit(self, agent: str, patch: str, why: str, evidence: list[str]) -> tuple[Verdict, str]:
        assert self._workflow is not None
        draft = proposal_log.draft(self.commit, tidy(patch), why, agent)
        draft["may_change"] = self._scenario.may_change(agent)
        draft["in_tick"] = self._tick
        if evidence:
            draft["evidence"] = evidence
        report = self._workflow.submit_once(draft)
        return Verdict(report["ok"], feedback(report)), draft["id"]
