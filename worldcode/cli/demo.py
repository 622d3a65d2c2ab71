"""The demo: a law with a bug, the gate, a review, a fork, a comparison and a replay."""

import shlex
import sys
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import typer

import worldcode
from worldcode_library.errors import StoreError

from ..scenario.scenario_file import examples_folder
from . import review_output, run_output
from .app import output, session

_WHY = "Some of us go hungry. Let a tithe on savings fill the poor box, and the box buy bread."


def _paused_at(place: str, model: str | None) -> dict[str, Any] | None:
    """How far the demo in `place` had got, if it was waiting for this model."""
    if model is not None:
        with suppress(worldcode.WorldcodeError, StoreError), worldcode.open(place) as repo:
            stage = repo._store.latest("main", "demo")
            return stage if isinstance(stage, dict) and stage.get("model") == model else None
    return None


def _free_place(model: str | None) -> str:
    names = (".worldcode" if number == 1 else f"demo-{number}.worldcode" for number in count(1))
    return next(name for name in names if not Path(name).exists() or _paused_at(name, model))


class Demo:
    def __init__(self, model: str | None, base_url: str | None) -> None:
        self.model = model
        self.minds: dict[str, Any] = {"model": model, "base_url": base_url}
        self.before, self.after = (2, 2) if model else (10, 30)  # a model takes seconds for each agent's turn
        self.place = session.place or _free_place(model)
        self._steps = count(1)

    def _step(self, title: str) -> None:
        run_output.heading(f"{next(self._steps)}. {title}")

    def _mark(self, **stage: Any) -> None:
        """Record where to go on from if the model's server fails. With no `stage`, there is nowhere."""
        if self.model:
            session.repo._store.append("main", "demo", "", stage and {"model": self.model, **stage})

    def _petition(self, main: "worldcode.Branch", law: str, why: str) -> "worldcode.Proposal":
        source = (examples_folder() / "town" / "laws" / f"{law}.py").read_text(encoding="utf-8")
        line = {"tick": main.tick + 1, "agent": "ada", "action": "petition", "args": {"law": source, "why": why}}
        main.run(1, actions=[line], others="minds")
        return main.proposals()[-1]

    def _law(self, main: "worldcode.Branch") -> "worldcode.Proposal":
        for proposal in main.proposals():
            self._step("The model proposed a law")
            review_output.review(proposal.to_json())
            if proposal.status == "pending":
                return proposal
        if self.model:
            output.say(
                "\nNo law of the model's passed the gate, so the next two ticks and ada's two drafts are scripted."
            )
        self._step("ada petitions for a law. It has a bug, and the gate finds it")
        draft = self._petition(main, "first_draft", _WHY).to_json()
        review_output.headline(draft)
        output.diff(draft["diff"], indent=2)
        review_output.stages(draft["stages"])
        self._step("ada mends it: the box is now checked before each loaf, not once for all")
        mended = self._petition(main, "mended", _WHY)
        review_output.headline(mended.to_json())
        output.diff(mended.diff, indent=2)
        review_output.stages(mended.stages)
        return mended

    def _approve(self, law: "worldcode.Proposal") -> None:
        self._step("A person decides")
        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            output.say("There is no terminal to ask on, so the demo approves it for you.")
            law.approve("approved by the demo", by="demo")
        elif typer.confirm("Approve this law?", default=True):
            law.approve("approved in the demo")
        else:
            law.reject("rejected in the demo")
        output.say(f"proposal {law.id} is ", review_output.status(law.status))

    def _legislate(self, main: "worldcode.Branch") -> "worldcode.Proposal":
        self._mark(law=None)
        self._step("Six residents work, buy bread and eat. The lowest wages do not cover the bread")
        run_output.summary(main.run(max(self.before - main.tick, 0), **self.minds))
        self._mark()
        output.say(f"days that someone went hungry so far: {main.metrics()[-1]['hungry_days']}")
        law = self._law(main)
        self._approve(law)
        return law

    def _compare(self, main: "worldcode.Branch", law: "worldcode.Proposal", tick: int) -> dict[str, Any]:
        self._step(f"History forks at tick {tick}, before the law, and both futures run")
        forks = [
            session.repo.branch(row["name"]) for row in session.repo.branches() if row["name"] in ("law", "no-law")
        ]
        if law.status == "committed":
            lawful, lawless = main, forks[0] if forks else main.fork("no-law", at=tick)
        else:
            output.say("You rejected the law, so it is the fork that gets it.")
            lawful, lawless = forks[0] if forks else main.fork("law", patch=law.to_json()["text"], why=law.why), main
        self._mark(law=law.id, tick=tick)
        for branch in (lawful, lawless):
            run_output.summary(branch.run(max(tick + self.after - branch.tick, 0), **self.minds))
        self._mark()
        output.say(f"{lawless.name} -> {lawful.name}:")
        run_output.changes(session.repo.diff(lawless.name, lawful.name)["metrics"])
        self._step("One run is an anecdote: the same 30 ticks on 10 seeds, with scripted agents")
        result = main.compare(
            {"no law": {}, "law": {"proposal": law}}, at=law.to_json()["gated_at"], seeds=10, ticks=30
        )
        run_output.comparison(result, result["arms"]["law"], "no law", "law")
        return result

    def play(self) -> dict[str, Any]:
        if self.model:
            output.say(f"The model {self.model} plays the residents.")
        else:
            output.say(
                ("The agents here are scripted, and so are ada's two drafts: no model is called.", "bold"),
                " Add --model to let one play.",
            )
        stage = _paused_at(self.place, self.model)
        repo = session.opened = worldcode.open(self.place) if stage else worldcode.init("town", self.place)
        main = repo.branch("main")
        if stage:
            output.say(f"The demo in {repo.location} had paused, and goes on.")
        if stage and stage["law"]:
            law, tick = main.proposal(stage["law"]), stage["tick"]
        else:
            law, tick = self._legislate(main), main.tick
        comparison = self._compare(main, law, tick)

        self._step("Both histories replay from tick 0 to the same commit ids")
        replays = {row["name"]: repo.replay(row["name"]) for row in repo.branches()}
        run_output.replays(replays)
        if not all(result.ok for result in replays.values()):
            raise worldcode.HistoryError("a history did not replay")

        run_output.heading(f"The repository is {repo.location}. Try next:")
        option = f" --repo {shlex.quote(repo.location)}" * (self.place != ".worldcode")
        for command in (
            "log --graph",
            f"review {law.id}",
            "why residents.ada.bread",
            "view ada main@2",
            f"diff {' '.join(reversed(replays))}",
        ):
            output.say(f"worldcode {command}{option}", indent=2)
        output.say("worldcode new my-world", indent=2)
        return {
            "ok": True,
            "repo": repo.location,
            "scripted": not self.model,
            "law": law.id,
            "replays": [{"branch": name, **result} for name, result in replays.items()],
            "comparison": comparison,
        }
