"""Takes the turns of the minds that run on the host. If one cannot answer, it raises Paused and nothing is kept."""

import threading
from collections.abc import Callable
from functools import partial
from itertools import takewhile
from typing import Any, NamedTuple, TypeVar

from worldcode_library.commits import Commit
from worldcode_library.store import Store

from ..engine.engine import Engine, Step
from ..gamemaster.hosted_game_master import AS_AN_ACTION, HostedGameMaster
from ..gate.reports import feedback
from ..history import tick_records
from ..history.writer import Writer
from ..minds.belief_worker import Beliefs
from ..minds.concurrency import run_concurrently
from ..minds.memory.storage import MindStore
from ..minds.mind import Choice, Turn, TurnResult
from ..minds.models.client import Client
from ..minds.replies.repair import Verdict
from ..minds.user_modules import UserModules
from ..proposals import proposal_log
from ..proposals.workflow import ProposalWorkflow
from ..protocol.descriptions import Description
from ..protocol.inputs import ATTEMPT, WORLD
from ..protocol.observations import Observation
from ..protocol.requests.gamemaster import ListAttempts
from ..protocol.requests.programs import SimulatedTick, SimulatePlan
from ..protocol.requests.sessions import ObserveHosted
from ..scenario import mind_factory
from ..scenario.scenario_file import Scenario
from ..text.files import tidy
from .degeneracy import Watch
from .desertion import DesertionWatch

T = TypeVar("T")


class Stage:
    """The minds' surroundings at one commit."""

    def __init__(
        self, mind_store: MindStore, engine: Engine, head: Commit, scenario: Scenario, workflow: ProposalWorkflow | None
    ) -> None:
        self.mind_store, self.commit, described = mind_store.open(head.minds), head.id, engine.loaded.description
        self._attempts_are_ours = all(found["name"] != ATTEMPT for found in engine.loaded.definitions("action"))
        self.description: Description = {
            **described,
            "definitions": described["definitions"] + [AS_AN_ACTION] * self._attempts_are_ours,
        }
        self._loaded, self._scenario, self._workflow = engine.loaded, scenario, workflow
        self._tick, self._worker_is_free = head.tick + 1, threading.Lock()
        self.beliefs = Beliefs(scenario.limits, scenario.rules().allowance)

    def source(self) -> str:
        return self._loaded.program["modules"][WORLD]

    def simulate(self, seen: Observation, plan: list[list[Any]]) -> list[SimulatedTick]:
        if self._attempts_are_ours:  # nobody can foresee a ruling, or what follows from it
            plan = list(takewhile(lambda acts: all(act["action"] != ATTEMPT for act in acts), plan))
        with self._worker_is_free:
            return self._loaded.send(SimulatePlan(seen["agent"], seen["tick"] - 1, seen["view"], plan))

    def submit(self, agent: str, patch: str, why: str, evidence: list[str]) -> tuple[Verdict, str]:
        assert self._workflow is not None
        draft = proposal_log.draft(self.commit, tidy(patch), why, agent) | {
            "may_change": self._scenario.may_change(agent)
        }
        proposal = self._workflow.submit_once(
            draft | {"in_tick": self._tick} | ({"evidence": evidence} if evidence else {})
        )
        return Verdict(proposal["ok"], feedback(proposal)), proposal["id"]


class Round(NamedTuple):
    """The hosted minds' part in one tick, between their choices and what they make of the outcome."""

    turns: dict[str, tuple[int, Turn]]  # by agent, with the index of its mind
    inputs: list[Any]
    kept: list[TurnResult]  # by the game master, whose turn is over before the step


def _finish(turn: Turn, after: Observation | None) -> TurnResult:
    try:
        turn.send(after)
    except StopIteration as end:
        kept: TurnResult = end.value
        return kept
    raise AssertionError("a turn makes one choice")


class Host:
    def __init__(self, scenario: Scenario, folder: str, workflow: ProposalWorkflow, client: Client) -> None:
        self.scenario, self.workflow, self.client, self.mind_store = (
            scenario,
            workflow,
            client,
            MindStore(workflow.store),
        )
        modules = UserModules(folder, scenario.classes)
        self._minds = {
            at: mind_factory.mind(scenario, table, modules, client)
            for at, table in enumerate(scenario.minds)
            if table.is_hosted
        }
        self._game_master = HostedGameMaster(scenario, modules, workflow.store, workflow.branch, client)
        self.desertion = DesertionWatch(workflow.store, workflow.branch, scenario)
        self._observed: tuple[str, list[tuple[int, Observation]]] = (
            "",
            [],
        )  # what one tick ends with, the next begins with

    def _observe(self, engine: Engine) -> list[tuple[int, Observation]]:
        return engine.send(ObserveHosted(self.scenario.policies())) if self._minds else []

    def _each(self, jobs: list[tuple[int, Callable[[], T]]]) -> list[T]:
        """Those that may run at once go first. A person is asked last, with the terminal to themselves."""
        at_once = [job for mind, job in jobs if self._minds[mind].is_concurrent]
        self.client.halt.clear()
        results = iter(run_concurrently(at_once, self.scenario.concurrency, self.client.halt))
        return [next(results) if self._minds[mind].is_concurrent else job() for mind, job in jobs]

    def choose(self, writer: Writer, given: list[Any], policies: list[Any] | None) -> Round:
        """Agents choose, and then the game master rules. An agent whose action is already `given` only watches."""
        assert writer.head is not None
        stage = Stage(self.mind_store, writer.engine, writer.head, self.scenario, self.workflow)
        (at, observed), self._observed = self._observed, ("", [])
        turns, busy = {}, {act["agent"] for act in given}
        for mind, seen in observed if at == stage.commit else self._observe(writer.engine):
            may_attempt = not seen["silenced"] and self._game_master.is_open_to(
                seen["agent"], writer.engine.loaded.description
            )
            offer: Observation = {
                **seen,
                "actions": [] if seen["agent"] in busy else seen["actions"] + [ATTEMPT] * may_attempt,
            }
            turns[seen["agent"]] = mind, self._minds[mind].turn(offer, stage)
        choices: list[Choice] = self._each([(mind, turn.__next__) for mind, turn in turns.values()])
        inputs = [made for choice in choices for made in [*choice.inputs, *(choice.then() if choice.then else ())]]
        attempts = ListAttempts(given + inputs, policies, chosen=[*busy, *turns])
        sitting = self._game_master.sit(writer.engine, stage, writer.head.tick + 1, attempts)
        return Round(turns, inputs + sitting.inputs, sitting.kept)

    def commit(self, writer: Writer, played: Round, step: Step, watch: Watch) -> list[dict[str, Any]]:
        """Let each mind see the outcome, then commit the tick with what they remember. Gives the flags raised."""
        observed = self._observe(writer.engine)
        after = {seen["agent"]: seen for _, seen in observed}
        kept = played.kept + self._each(
            [(at, partial(_finish, turn, after.get(agent))) for agent, (at, turn) in played.turns.items()]
        )
        store: Store = writer.store
        with store.transaction():
            changes = {key: value for found in kept for key, value in found.save().items()}
            commit = writer.commit(step, changes)
            flags = [
                tick_records.raise_flag(store, writer.branch, commit, flag) for found in kept for flag in found.flags
            ]
            flags += watch.see(commit) + self.desertion.see(commit, (mind for mind, _ in observed))
        self.mind_store.advance(commit.minds, changes)
        self._observed = commit.id, observed
        return flags
