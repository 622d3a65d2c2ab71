"""Takes the turns of the minds that run on the host. If one cannot answer, it raises Paused and nothing is kept."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from ..engine.engine import Engine, Step
from ..gamemaster.hosted_game_master import HostedGameMaster
from ..history import tick_records
from ..history.writer import Writer
from ..minds.concurrency import Job, Threads, run_here
from ..minds.memory.storage import MindStore
from ..minds.mind import Choice, Turn, TurnResult
from ..minds.models.client import Client
from ..minds.user_modules import UserModules
from ..proposals.workflow import ProposalWorkflow
from ..protocol.inputs import ATTEMPT, Act, Input, Ruling
from ..protocol.observations import Observation
from ..protocol.requests.gamemaster import ListAttempts
from ..protocol.requests.sessions import Minds, ObserveHosted
from ..protocol.side_records import Flag
from ..protocol.steps import Event
from ..protocol.uncounted import Uncounted
from ..scenario import mind_factory
from ..scenario.scenario_file import Scenario
from .degeneracy import DegeneracyWatch
from .desertion import DesertionWatch
from .outside_players import OutsideMind, OutsideSettings
from .surroundings import CommitSurroundings
from .uncounted import count_in_tick

T = TypeVar("T")


class HostedChoices(NamedTuple):
    """The hosted minds' part in one tick, after they have chosen and before they see the outcome."""

    turns: dict[str, tuple[int, Turn]]  # by agent, with the index of its mind
    inputs: list[Input]
    finish_hearing: Callable[[list[Event]], TurnResult] | None = None  # tells the game master how its dice fell


def _choose(turn: Turn) -> Job[Choice]:
    """Take a turn as far as its choice."""
    while (choice := next(turn)) is None:
        yield
    return choice


def _finish(turn: Turn, after: Observation | None) -> Job[TurnResult]:
    """End a turn by showing the mind what its agent observes after the tick."""
    try:
        choice = turn.send(after)
        while choice is None:
            yield
            choice = next(turn)
    except StopIteration as end:
        result: TurnResult = end.value
        return result
    raise AssertionError("a turn makes one choice")


class HostedMinds:
    """A scenario's models, classes and people, and its game master. Each tick calls `choose`, and then `commit`."""

    def __init__(
        self,
        scenario: Scenario,
        folder: str,
        workflow: ProposalWorkflow,
        client: Client,
        uncounted: dict[str, Uncounted],
    ) -> None:
        """`uncounted` is given, by commit, the counts of each tick whose every call these minds made."""
        self.client = client
        self._scenario = scenario
        self._workflow = workflow
        self._threads = Threads(scenario.concurrency)
        self._mind_store = MindStore(workflow.store)
        modules = UserModules(folder, scenario.classes)
        self._minds = {
            index: OutsideMind(workflow.store, workflow.branch)
            if isinstance(settings, OutsideSettings)
            else mind_factory.mind(scenario, settings, modules, client)
            for index, settings in enumerate(scenario.minds)
            if settings.is_hosted
        }
        self._game_master = HostedGameMaster(scenario, modules, workflow.store, workflow.branch, client)
        self.desertion = DesertionWatch(workflow.store, workflow.branch, scenario)
        self._uncounted = uncounted
        # By commit, for the latest alone: the observations that one tick ends with, the next begins with.
        self._observed: dict[str, list[tuple[int, Observation]]] = {}

    @property
    def turns_expected(self) -> int:
        """How many agents these minds had after their last tick. It is 0 before their first."""
        return sum(map(len, self._observed.values()))

    @property
    def take_turns(self) -> bool:
        """Whether any of them has a part in each tick."""
        return bool(self._minds) or self._game_master.takes_turns

    def _observe(self, engine: Engine) -> list[tuple[int, Observation]]:
        """For each agent whose mind is on the host, the index of that mind and the agent's observation."""
        return engine.send(ObserveHosted(self._scenario.policies())) if self._minds else []

    def _run_jobs(self, jobs: list[tuple[int, Job[T]]]) -> list[T]:
        """Run each job, which comes with the index of its mind, and give the results in the same order.

        Those that may run at once go first. A person is asked last, with the terminal to themselves.
        """
        concurrent = [job for mind, job in jobs if self._minds[mind].is_concurrent]
        self.client.halt.clear()
        results = iter(self._threads.run(concurrent, self.client.halt))
        return [next(results) if self._minds[mind].is_concurrent else run_here(job) for mind, job in jobs]

    def choose(self, writer: Writer, scripted: Sequence[Act | Ruling], policies: Minds | None) -> HostedChoices:
        """Agents choose, and then the game master rules. An agent whose action is `scripted` only watches.

        With no `policies`, so do all the others.
        """
        engine, head = writer.engine, writer.head
        assert head is not None
        if self.client.exchanges and self._scenario.models:
            self.client.exchanges.begin_tick(head.tick + 1)
        entries = writer.standing.get("proposals", [])
        surroundings = CommitSurroundings(self._mind_store, engine, head, self._scenario, self._workflow, entries)
        observed = self._observed.pop(head.id) if head.id in self._observed else self._observe(engine)
        watching = {act["agent"] for act in scripted}
        turns = {}
        for mind, seen in observed:
            agent = seen["agent"]
            actions = list(seen["actions"])
            if agent in watching or policies is None:
                actions = []
            elif not seen["silenced"] and self._game_master.is_open_to(agent, engine):
                actions.append(ATTEMPT)
            turns[agent] = mind, self._minds[mind].turn(seen | {"actions": actions}, surroundings)
        inputs: list[Input] = []
        for choice in self._run_jobs([(mind, _choose(turn)) for mind, turn in turns.values()]):
            inputs += choice.inputs
            if choice.then:
                inputs += choice.then()
        attempts = ListAttempts([*scripted, *inputs], policies, chosen=[*watching, *turns])
        rulings, finish_hearing = self._game_master.take_turn(engine, surroundings, head.tick + 1, attempts)
        return HostedChoices(turns, inputs + rulings, finish_hearing)

    def commit(self, writer: Writer, choices: HostedChoices, step: Step, degeneracy: DegeneracyWatch) -> list[Flag]:
        """Let each mind see the outcome, then commit the tick with what they remember. Gives the flags raised."""
        observed = self._observe(writer.engine)
        after = {seen["agent"]: seen for _, seen in observed}
        finished = [choices.finish_hearing(step.events())] if choices.finish_hearing else []
        finished += self._run_jobs(
            [(mind, _finish(turn, after.get(agent))) for agent, (mind, turn) in choices.turns.items()]
        )
        with writer.store.transaction():
            changes = {key: value for turn in finished for key, value in turn.save().items()}
            commit = writer.commit(step, changes)
            by_minds = [flag for turn in finished for flag in turn.flags]
            flags = [tick_records.raise_flag(writer.store, writer.branch, commit, flag) for flag in by_minds]
            flags += degeneracy.raise_flags(commit)
            flags += self.desertion.raise_flags(commit, (mind for mind, _ in observed))
        self._mind_store.advance(commit.minds, changes)
        self._observed = {commit.id: observed}
        if self.client.exchanges and (calls := self.client.exchanges.outcomes) is not None:
            traces = {agent: trace for turn in finished for agent, trace in turn.traces.items()}
            self._uncounted[commit.id] = count_in_tick(commit.tick, calls.values(), lambda agent: traces.get(agent, {}))
        return flags

    def close(self) -> None:
        self.client.close()
        self._threads.close()
