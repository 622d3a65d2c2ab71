"""Gets a ruling for each of a tick's attempts, from a model or a person, before anything applies."""

import unicodedata
from fnmatch import fnmatchcase
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from worldcode_library.store import Store
from worldcode_vm.characters import converted

from ..engine.engine import Engine
from ..minds.mind import Surroundings, TurnResult
from ..minds.models.client import Client
from ..minds.user_modules import UserModules
from ..protocol import inputs
from ..protocol.descriptions import DefinitionDescription, Description, ShapeDescription
from ..protocol.errors import Paused, UsageError
from ..protocol.inputs import ATTEMPT, GAME_MASTER, LONGEST_ATTEMPT
from ..protocol.observations import Observation
from ..protocol.requests.gamemaster import Attempt, Briefing, GetBriefing, ListAttempts, TryRuling
from ..scenario import mind_factory
from ..scenario.scenario_file import Scenario
from ..text.invisible import is_invisible
from ..text.plurals import counted
from . import pending_attempts

if TYPE_CHECKING:
    from ..minds.agent import Agent, Resources

_TEXT: ShapeDescription = {"kind": "str", "name": "str", "bounds": {"max_length": LONGEST_ATTEMPT // 4}}
# As a model or a person is shown it, beside the world's own actions.
AS_AN_ACTION: DefinitionDescription = {
    "name": ATTEMPT,
    "role": "action",
    "doc": "Try something that no other action does. Say what you do, and a game master rules on what comes of it.",
    "parameters": {"text": {"shape": _TEXT}},
}


class Sitting(NamedTuple):
    inputs: list[Any]
    kept: list[TurnResult]


def _as_act(attempt: Attempt) -> Any:
    return inputs.act(attempt["agent"], ATTEMPT, {"text": attempt["text"]})


def rehearse(engine: Engine, earlier: list[Any], attempt: Attempt, ruling: dict[str, Any]) -> str | None:
    """What is wrong with a ruling. `earlier` are inputs of the same tick."""
    tick_inputs: list[Any] = [*earlier, _as_act(attempt), ruling]
    return engine.send(TryRuling(tick_inputs))


def _denial(agent: str, text: str) -> dict[str, Any]:
    return {"kind": "ruling", "agent": agent, "by": "rule", "verdict": "deny", "text": text, "to": []}


def _plain(text: str) -> str:
    """As it reads: without case, invisible characters, variant forms or extra space."""
    seen = "".join(char for char in text if char.isspace() or not is_invisible(char))
    seen = converted(partial(unicodedata.normalize, "NFKC"), seen)
    return " ".join(seen.casefold().split())


def seat(resources: "Resources", surroundings: Surroundings, tick: int, briefing: Briefing) -> "Agent":
    """The game master as a mind, with its capsule and its memories."""
    from ..minds.agent import Agent
    from ..minds.memory.capsule import Step
    from ..minds.steps import observation

    if GAME_MASTER in briefing["agents"]:
        raise UsageError(f"an agent is called {GAME_MASTER}, which is the game master's own name", "rename the agent")
    seen: Observation = {
        "agent": GAME_MASTER,
        "tick": tick,
        "brief": "",
        "goal": {"objective": ""},
        "view": {},
        "events": [],
        "outcomes": [],
        "actions": [],
        "silenced": False,
        "proposals": briefing["proposals"],
    }
    master = Agent(resources, seen, surroundings)
    master.step = Step(calls=())  # only a mind that took a step reflects
    observation.observe(master, seen)
    return master


class HostedGameMaster:
    """An attempt that it leaves alone goes to the world's own @game_master, in the worker."""

    def __init__(self, scenario: Scenario, modules: UserModules, store: Store, branch: str, client: Client) -> None:
        self.table, self.store, self.branch = scenario.game_master, store, branch
        self._resources = None
        if self.table and (self.table.model or self.table.person or self.table.ask_person):
            self._resources = mind_factory.resources_for(scenario, self.table, modules, client)
            mind_factory.connect(client, self._resources.all_models())

    def is_open_to(self, agent: str, description: Description) -> bool:
        roles = {(found["role"], found["name"] == ATTEMPT) for found in description["definitions"]}
        has_a_judge = ("game_master", False) in roles or bool(self.table and self.table.is_hosted)
        return (
            has_a_judge
            and ("action", True) not in roles
            and fnmatchcase(agent, self.table.agents if self.table else "*")
        )

    def _is_for_a_person(self, attempt: Attempt) -> bool:
        assert self.table is not None
        text = _plain(attempt["text"])
        return self.table.person or any(_plain(words) in text for words in self.table.ask_person)

    def _by_a_person(self, tick: int, attempts: list[Attempt]) -> dict[str, Any]:
        given = pending_attempts.ask(self.store, self.branch, tick, attempts)
        if missing := len(attempts) - len(given):
            message = f"tick {tick} waits for a person to rule on {counted(missing, 'attempt')}"
            option = f" {self.branch}" * (self.branch != "main")
            paused = Paused(message, f"see worldcode rulings{option}, answer with worldcode rule, then run again")
            paused.details["waiting"] = pending_attempts.on_branch(self.store, self.branch)
            raise paused
        return given

    def sit(self, engine: Engine, surroundings: Surroundings, tick: int, request: ListAttempts) -> Sitting:
        """Rule on the attempts that `request` lists."""
        table = self.table
        if table is None or (self._resources is None and table.agents == "*"):
            return Sitting([], [])
        attempts = engine.send(request)
        allowed = [found for found in attempts if fnmatchcase(found["agent"], table.agents)]
        denials = [_denial(a["agent"], "you may take only the listed actions") for a in attempts if a not in allowed]
        given = self._by_a_person(tick, list(filter(self._is_for_a_person, allowed)))
        heard = [found for found in allowed if table.model or found["agent"] in given]
        if not heard:
            return Sitting(denials, [])
        made, kept = self._hear(engine, surroundings, tick, heard, given)
        return Sitting(denials + made, [kept])

    def _hear(
        self, engine: Engine, surroundings: Surroundings, tick: int, attempts: list[Attempt], given: dict[str, Any]
    ) -> tuple[list[Any], TurnResult]:
        """One at a time, since each ruling is a precedent for the next."""
        from ..minds.steps import reflection
        from . import model_rulings, precedents

        assert self.table is not None and self._resources is not None
        briefing = engine.send(GetBriefing([attempt["agent"] for attempt in attempts]))
        master = seat(self._resources, surroundings, tick, briefing)
        made: list[Any] = []
        earlier: list[Any] = []
        for attempt in attempts:
            tried = partial(rehearse, engine, earlier, attempt)
            ruling = given.get(attempt["agent"]) or model_rulings.judge(master, attempt, briefing, tried)
            made, master.feedback = made + master.feedback, []
            if ruling is None:
                made.append(_denial(attempt["agent"], "the game master gave no usable ruling"))
                continue
            topic = precedents.file(master, attempt, ruling)
            is_due = ruling["verdict"] == "patch" or precedents.is_due(master, topic, self.table.recur)
            if is_due and "proposed" not in ruling:
                told, master.feedback = precedents.legislate(master, topic), []
                made += told
                ruling |= {"proposed": told[-1]["proposal"]} if told and "proposal" in told[-1] else {}
            made.append(ruling)
            if "facts" in ruling:
                earlier += [_as_act(attempt), ruling]
        if self.table.model:
            reflection.reflect(master, {})
        return made, master.store()
