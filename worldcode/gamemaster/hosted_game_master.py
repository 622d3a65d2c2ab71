"""Gets a ruling for each of a tick's attempts, from a model or a person, before anything applies."""

from collections.abc import Callable
from itertools import filterfalse
from typing import NamedTuple

from worldcode_library.store import Store

from ..engine.engine import Engine
from ..minds.mind import Surroundings, TurnResult
from ..minds.models.client import Client
from ..minds.settings import GameMaster
from ..minds.user_modules import UserModules
from ..protocol.errors import Paused
from ..protocol.inputs import Input
from ..protocol.requests.gamemaster import Attempt, ListAttempts
from ..protocol.steps import Event
from ..scenario import mind_factory
from ..scenario.scenario_file import Scenario
from ..text.folding import folded
from ..text.hints import branch_option
from ..text.plurals import counted
from . import pending_attempts
from .attempts import denial, is_shadowed
from .trials import Docket


class GameMasterTurn(NamedTuple):
    """The game master's part in one tick."""

    inputs: list[Input]  # its rulings, and what it was told about its own replies and patches
    finish: Callable[[list[Event]], TurnResult] | None = None  # given the tick's events, if it heard an attempt


def may_attempt(agent: str, settings: GameMaster | None, engine: Engine) -> bool:
    """Whether `agent` is offered the action `attempt`, in the engine's program and state."""
    description = engine.loaded.description
    if is_shadowed(description):
        return False
    is_scripted = any(definition["role"] == "game_master" for definition in description["definitions"])
    if settings is None:
        return is_scripted
    return (is_scripted or settings.is_hosted) and engine.selects(settings.agents, agent)


class HostedGameMaster:
    """The game master that a scenario's [game_master] table describes, which may be a model, a person or both.

    An attempt that it leaves alone goes to the world's own @game_master, in the worker.
    """

    def __init__(self, scenario: Scenario, modules: UserModules, store: Store, branch: str, client: Client) -> None:
        self._settings = settings = scenario.game_master
        self._store = store
        self._branch = branch
        self._resources = None
        if settings and (settings.model or settings.person or settings.ask_person):
            self._resources = mind_factory.resources_for(scenario, settings, modules, client)
            mind_factory.connect(client, self._resources.all_models())

    def is_open_to(self, agent: str, engine: Engine) -> bool:
        return may_attempt(agent, self._settings, engine)

    def _is_for_a_person(self, attempt: Attempt) -> bool:
        assert self._settings is not None
        text = folded(attempt["text"])
        return self._settings.person or any(folded(words) in text for words in self._settings.ask_person)

    def _require_ruled_attempts(self, tick: int, attempts: list[Attempt]) -> None:
        """Raise Paused if a person's ruling would be lost, because its agent now puts no attempt to them."""
        attempting = {attempt["agent"] for attempt in attempts}
        lost = [row for row in pending_attempts.given(self._store, self._branch) if row["agent"] not in attempting]
        if lost:
            option = branch_option(self._branch)
            raise Paused(
                f"tick {tick} has a ruling for {lost[0]['agent']}, who makes no such attempt in this run",
                "run with the options that led to the attempt, or withdraw the ruling: on its page, or with "
                f"worldcode rule {lost[0]['id']} --withdraw{option}",
            )

    def _docket(self, engine: Engine, tick: int, attempts: list[Attempt]) -> Docket:
        """The tick's docket, with a person's rulings in it. Raises Paused until all are given, and would apply."""
        assert self._settings is not None
        store, branch = self._store, self._branch
        for_a_person = list(filter(self._is_for_a_person, attempts))
        scripted = [] if self._settings.model else list(filterfalse(self._is_for_a_person, attempts))
        self._require_ruled_attempts(tick, for_a_person)
        if not for_a_person:
            return Docket(engine, attempts, scripted, {})
        pending_attempts.ask(store, branch, tick, for_a_person, scripted)
        docket = Docket(engine, attempts, scripted, pending_attempts.rulings_by_agent(store, branch))
        flaws = docket.flaws()  # the world may have changed since they were tried, as by a patch
        for agent, flaw in flaws.items():
            pending_attempts.withdraw(store, pending_attempts.find(store, branch, agent), flaw)
        if missing := len(for_a_person) - len(docket.given) + len(flaws):
            message = f"tick {tick} waits for a person to rule on {counted(missing, 'attempt')}"
            message += "".join(f"; the ruling for {agent} no longer applies: {flaw}" for agent, flaw in flaws.items())
            command = "worldcode rulings" if branch == "main" else f"worldcode rulings {branch}"
            paused = Paused(message, f"see {command}, answer with worldcode rule, then run again")
            paused.details["waiting"] = pending_attempts.on_branch(store, branch)
            raise paused
        return docket

    @property
    def takes_turns(self) -> bool:
        """Whether the host must see each tick's attempts. A script that hears everyone rules in the worker."""
        return self._settings is not None and (self._resources is not None or self._settings.agents != "*")

    def take_turn(self, engine: Engine, surroundings: Surroundings, tick: int, request: ListAttempts) -> GameMasterTurn:
        """Rule on the attempts that `request` lists."""
        settings = self._settings
        if settings is None or not self.takes_turns:
            return GameMasterTurn([])
        allowed = []
        denials: list[Input] = []
        for attempt in engine.send(request):
            if engine.selects(settings.agents, attempt["agent"]):
                allowed.append(attempt)
            else:
                denials.append(denial(attempt, "you may take only the listed actions"))
        docket = self._docket(engine, tick, allowed)
        to_hear = [attempt for attempt in allowed if settings.model or attempt["agent"] in docket.given]
        if not to_hear:
            return GameMasterTurn(denials)
        from .hearings import hear  # NumPy is slow to import

        assert self._resources is not None
        inputs, finish = hear(engine, settings, self._resources, surroundings, tick, to_hear, docket)
        return GameMasterTurn(denials + inputs, finish)
