"""Prints the demo as it goes, and asks the user to decide on the law."""

import shlex
import sys
from itertools import count
from typing import TYPE_CHECKING

import typer

from ..api.branch import Branch
from ..api.demo import Demo, DemoOutcome, Narrator, Step
from ..api.locations import DEFAULT
from ..api.proposal import Proposal
from ..api.repository import Repository
from ..api.result import typed
from .app import session
from .comparison_output import print_changes, print_comparison
from .output import output
from .review_output import print_headline, print_review, print_stages, styled_status
from .run_output import print_replays, print_summary

if TYPE_CHECKING:
    from ..api.result_types import BranchComparison, Replay, Summary

_TITLES: dict[Step, str] = {
    "run": "Six residents work, buy bread and eat. The lowest wages do not cover the bread",
    "first_draft": "ada petitions for a law. It has a bug, and the gate finds it",
    "mended": "ada mends it: the box is now checked before each loaf, not once for all",
    "comparison": "One run is an anecdote: the same 30 ticks on 10 seeds, with scripted agents",
    "replay": "Both histories replay from tick 0 to the same commit ids",
}


class _TerminalNarrator(Narrator):
    """Prints each step under a numbered heading, and asks the user about the law."""

    def __init__(self, has_model: bool) -> None:
        self._has_model = has_model
        self._numbers = count(1)

    def _heading(self, title: str) -> None:
        output.heading(f"{next(self._numbers)}. {title}")

    def resumed(self, repository: Repository) -> None:
        output.say(f"The demo in {repository.location} had paused, and goes on.")

    def begins(self, step: Step) -> None:
        if step == "first_draft" and self._has_model:
            output.say(
                "\nNo law of the model's passed the gate, so the next two ticks and ada's two drafts are scripted."
            )
        self._heading(_TITLES[step])

    def ran(self, summary: "Summary") -> None:
        print_summary(summary)

    def went_hungry(self, days: float | None) -> None:
        output.say(f"days that someone went hungry so far: {days}")

    def model_proposed(self, law: Proposal) -> None:
        self._heading("The model proposed a law")
        print_review(law.to_json())

    def petitioned(self, law: Proposal) -> None:
        print_headline(law.to_json())
        output.diff(law.diff, indent=2)
        print_stages(law.stages)

    def decide(self, law: Proposal) -> None:
        self._heading("A person decides")
        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            output.say("There is no terminal to ask on, so the demo approves it for you.")
            super().decide(law)
        elif typer.confirm("Approve this law?", default=True):
            law.approve("approved in the demo")
        else:
            law.reject("rejected in the demo")
        output.say(f"proposal {law.id} is ", styled_status(law.status))

    def forks(self, law: Proposal, tick: int) -> None:
        self._heading(f"History forks at tick {tick}, before the law, and both futures run")
        if law.status != "committed":
            output.say("You rejected the law, so it is the fork that gets it.")

    def futures_ran(self, lawless: Branch[Repository], lawful: Branch[Repository]) -> None:
        output.say(f"{lawless.name} -> {lawful.name}:")
        print_changes(typed(lawful.repository.diff(lawless.name, lawful.name))["metrics"])

    def compared(self, comparison: "BranchComparison") -> None:
        print_comparison(comparison, comparison["arms"]["law"], "no law", "law")

    def replayed(self, replays: dict[str, "Replay"]) -> None:
        print_replays(replays)


def _suggest_commands(outcome: DemoOutcome, place: str) -> None:
    output.heading(f"The repository is {outcome['repo']}. Try next:")
    option = "" if place == DEFAULT else f" --repo {shlex.quote(outcome['repo'])}"
    branches = " ".join(replay["branch"] for replay in reversed(outcome["replays"]))
    for command in (
        "log --graph",
        f"review {outcome['law']}",
        "why residents.ada.bread",
        "view ada main@2",
        f"diff {branches}",
    ):
        output.say(f"worldcode {command}{option}", indent=2)
    output.say("worldcode new my-world", indent=2)


def play(model: str | None, base_url: str | None) -> DemoOutcome:
    demo = Demo(session.place, model, base_url, _TerminalNarrator(has_model=bool(model)))
    if model:
        output.say(f"The model {model} plays the residents.")
    else:
        output.say(
            ("The agents here are scripted, and so are ada's two drafts: no model is called.", "bold"),
            " Add --model to let one play.",
        )
    outcome = demo.play()
    _suggest_commands(outcome, demo.place)
    return outcome
