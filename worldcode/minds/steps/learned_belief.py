"""A learned program as an agent's belief. It foresees plans, and is patched when it predicts wrongly."""

import json
from itertools import accumulate
from typing import Any

from ...protocol import paths
from ...protocol.errors import Problem, WorldError
from ...protocol.observations import Observation
from ...protocol.requests.programs import SimulatedTick
from ..agent import Agent
from ..memory.storage import Transition
from ..prompt_builder import Part, template
from ..questions import Question, ask
from ..replies import schemas
from ..replies.forms import Draft, Unusable
from ..replies.repair import Verdict, repair

_MOST_TRANSITIONS, _MOST_CHARS = 16, 100_000
_TRIES, _MOST_SHOWN = 3, 4

Prediction = list[Any] | dict[str, Any]  # observation, reward and done; or a problem


def cause(problem: Problem) -> str:
    """The trace is committed, and the words of Python's own errors differ between its versions."""
    message = "an error" if problem.kind in ("error", "syntax") else problem.message
    return str(problem._replace(message=message, hint="", code=""))


def _program(agent: Agent) -> str:
    return agent.state.program or agent.settings.belief_source or template("first_belief") + "\n"


def _episodes(transitions: tuple[Transition, ...]) -> list[list[list[Any]]]:
    """Runs of [observation, action] in which each tick follows on from the last."""
    episodes: list[list[list[Any]]] = []
    for last, found in zip((None, *transitions), transitions, strict=False):
        if last is None or not last.leads_to(found.tick, found.observation):
            episodes.append([])
        episodes[-1].append([found.observation, found.action])
    return episodes


def foresee(agent: Agent, plan: list[list[Any]]) -> list[SimulatedTick]:
    """Each step's refusal, or its effects on the view. Raises WorldError if the program fails."""
    known, before = agent.state.transitions, agent.seen["view"]
    past = _episodes(known)[-1] if known and known[-1].leads_to(agent.tick, before) else []
    steps: list[SimulatedTick] = []
    for predicted in agent.surroundings.beliefs.foresee(_program(agent), past, before, plan):
        if isinstance(predicted, dict):
            if predicted["kind"] != "refused":
                raise WorldError("the belief failed", problems=(Problem(**predicted),))
            return [*steps, {"refused": predicted["message"].removeprefix("a requirement failed: "), "effects": {}}]
        changes = [(path, paths.direction(old, new)) for path, old, new in paths.changed(before, predicted[0])]
        steps.append({"refused": None, "effects": dict(changes[:6])})
        before = predicted[0]
    return steps


def _is_right(truth: Transition, predicted: Prediction) -> bool:
    if isinstance(predicted, dict):
        return truth.refused and predicted["kind"] == "refused"
    return bool(predicted[0] == truth.next_observation)


def _misses(agent: Agent, program: str) -> dict[int, dict[str, Any]]:
    """Each recent transition that `program` gets wrong, by its tick."""
    known = agent.state.transitions
    predictions = agent.surroundings.beliefs.predict(program, _episodes(known))
    return {
        truth.tick: {"wrong": _differences(truth, predicted), **truth.model_dump(exclude_defaults=True)}
        for truth, predicted in zip(known, predictions, strict=True)
        if not _is_right(truth, predicted)
    }


def _differences(truth: Transition, predicted: Prediction) -> list[str]:
    if isinstance(predicted, dict):
        return [str(Problem(**predicted))]
    return [
        f"{path or 'all'} was predicted as {paths.gist(guess)}, and was {paths.gist(real)}"
        for path, guess, real in paths.changed(predicted[0], truth.next_observation)
    ][:8]


def _patch(agent: Agent, misses: dict[int, dict[str, Any]]) -> list[str]:
    """Keeps the first patch that is better. Gives what became of each."""
    program, known, told = _program(agent), agent.state.transitions, []
    right = [found.model_dump(exclude_defaults=True) for found in known if found.tick not in misses]
    parts = [
        Part("model", "Your model of the world is this Python program:", text=program),
        Part("misses", "It predicts these ticks wrongly:", list(misses.values())[::-1][:_MOST_SHOWN]),
        Part("hits", "It predicts these rightly:", right[::-1][:_MOST_SHOWN]),
    ]
    question = Question("belief", template("belief"), parts, Draft, schemas.PATCH)

    def write(*more: Part) -> Draft | None:
        try:
            draft = ask(agent, "patch", question.with_parts(*more))[0]
        except Unusable as unusable:
            told.append(f"the reply was invalid: {unusable}")
            return None
        told.extend([] if draft.patch.strip() else ["it gave up"])
        return draft if draft.patch.strip() else None

    def judge(draft: Draft) -> Verdict:
        try:
            patched = agent.surroundings.beliefs.patched(program, draft.patch)
            left = _misses(agent, patched)
        except WorldError as error:
            told.append(f"a patch was refused: {cause(error.problems[0])}")
            return Verdict(False, str(error.problems[0]))
        broken = [miss for tick, miss in left.items() if tick not in misses]
        if broken or len(left) == len(misses):
            ticks = ", ".join(str(miss["tick"]) for miss in broken)
            flaw = f"it breaks the prediction of tick {ticks}" if broken else "it predicts no more than before"
            told.append(f"a patch was refused: {flaw}")
            return Verdict(False, f"{flaw}: {json.dumps((broken or list(left.values()))[-1], ensure_ascii=False)}")
        agent.update(program=patched)
        told.append(f"a patch was kept, which predicts {len(known) - len(left)}")
        return Verdict(True, "")

    def mend(draft: Draft, refusal: str) -> Draft | None:
        tried = {"draft": len(told), "patch": draft.patch, "what is wrong": refusal}
        return write(Part("refusal", "Your last patch was not kept. Mend it, and send all of it again:", tried))

    if first := write():
        repair(first, judge, mend, _TRIES)
    return told


def _take_note(agent: Agent, before: Observation, after: Observation) -> None:
    latest = Transition(
        tick=agent.tick,
        observation=before["view"],
        action=[{"action": found["action"], "args": found["args"]} for found in after["outcomes"]],
        next_observation=after["view"],
        refused=any(found["status"] != "ok" for found in after["outcomes"]),
    )
    recent = (*agent.state.transitions, latest)[-_MOST_TRANSITIONS:]
    sizes = accumulate(len(json.dumps(found.model_dump())) for found in reversed(recent))
    agent.update(program=_program(agent), transitions=recent[-max(1, sum(size <= _MOST_CHARS for size in sizes)) :])


def learn(agent: Agent, before: Observation, after: Observation | None) -> None:
    """A wrong prediction prompts a patch at most once a macroturn, so that a world of chance costs a bounded sum."""
    if agent.settings.simulate != "learned" or agent.settings.person or after is None:
        return
    _take_note(agent, before, after)
    try:
        misses = _misses(agent, _program(agent))
    except WorldError as error:
        return agent.note_in_trace("belief", f"it failed: {cause(error.problems[0])}")
    if agent.tick not in misses:
        return
    known, last = len(agent.state.transitions), agent.state.repaired
    told = [f"it mispredicted this tick, and predicts {known - len(misses)} of the last {known}"]
    if agent.step is not None and (last is None or agent.tick - last >= agent.settings.macroturn):
        agent.update(repaired=agent.tick)
        told += _patch(agent, misses)
    for line in told:
        agent.note_in_trace("belief", line)
