"""Proposals and the gate's reports, laid out for a person."""

from typing import Any

from ..protocol.errors import Problem
from ..protocol.gate_reports import Counterexample, StageReport
from ..protocol.inputs import GAME_MASTER
from . import run_output
from .app import output
from .output import Part, one_line

_STYLES = {"refused": "red", "rejected": "red", "pending": "yellow", "approved": "green", "committed": "green"}
_MOST = 12  # rows of a list that has no natural end


def status(name: str) -> Part:
    return name, f"bold {_STYLES.get(name, '')}"


def _counterexample(counterexample: Counterexample, title: str = "counterexample") -> None:
    output.say((f"{title}:", "bold"), indent=4)
    for number, step in enumerate(counterexample["steps"], 1):
        output.say(f"{number}. {one_line(step, 600)}", indent=6)
    output.problem(Problem(**counterexample["problem"]), indent=6)


def stages(report: list[StageReport]) -> None:
    for number, stage in enumerate(report, 1):
        mark = {True: ("ok  ", "green"), False: ("FAIL", "bold red"), None: ("-   ", "dim")}[stage["ok"]]
        mark = ("note", "yellow") if stage.get("lines") or stage.get("inherited") else mark
        is_said_below = any(problem["message"] == stage["summary"] for problem in stage.get("problems", [])[:1])
        words = "" if is_said_below and "counterexample" not in stage else one_line(stage["summary"], 300)
        summary = words, "dim" * (stage["ok"] is None)
        output.say(mark, f" {number} {stage['name']:<9} ", summary, indent=2)
        if "counterexample" in stage:
            _counterexample(stage["counterexample"])
        else:
            for problem in stage.get("problems", [])[:_MOST]:
                output.problem(Problem(**problem), indent=6)
        for failure in stage.get("inherited", ()):
            _counterexample(failure, "the world had this fault before the patch")
        lines = stage.get("lines", [])
        for line in lines[: 3 * _MOST]:
            output.say((f"{line['file']}:{line['line']}: ", "dim"), line["code"], indent=6)
        output.more(len(lines) - 3 * _MOST, indent=6)


def headline(proposal: dict[str, Any]) -> None:
    author = f"the agent {proposal['author']}" if proposal["author"] else proposal.get("by", "a person")
    author = "the game master" if proposal["author"] == GAME_MASTER else author
    notes = " (an amendment)" * proposal["amend"]
    output.say(
        (f"proposal {proposal['id']}", "bold"), " is ", status(proposal["status"]), f", by {one_line(author)}{notes}"
    )
    output.say(("why: ", "dim"), one_line(proposal["why"], 2000) or "(no reason given)")
    for line in proposal.get("evidence", ()):
        output.say(("evidence: ", "dim"), one_line(line, 400))


def waits(proposal: dict[str, Any]) -> None:
    if proposal["waits"] and proposal["status"] == "pending":
        run_output.heading("Worth a person's eye")
        for name, why in proposal["waits"].items():
            output.say((f"{name}: ", "yellow"), why, indent=2)


def _patch(proposal: dict[str, Any]) -> None:
    run_output.heading("Patch")
    if proposal["diff"]:
        output.diff(proposal["diff"], indent=2)
    elif not proposal["migration"]:
        output.say(proposal["text"].rstrip()[:20_000], indent=2)
    if proposal["migration"]:
        output.say(("and, run once:\n", "dim"), (proposal["migration"].partition("\n")[2].rstrip(), "green"), indent=2)


def _touches(proposal: dict[str, Any]) -> None:
    run_output.heading("What it touches")
    rows: list[list[Part]] = []
    for row in proposal["definitions"]:
        reads, writes, secrets = (", ".join(row[key]) or "-" for key in ("reads", "writes", "secrets"))
        marked = (secrets, "yellow" if row["secrets"] else "")
        rows.append([row["change"], f"{row['role']} {row['name']}", reads, writes, marked])
    output.table(["", "definition", "reads", "writes", "secrets"], rows, indent=2)
    for power in proposal["powers"]:
        output.say(("new power: ", "yellow"), one_line(power, 400), indent=2)


def _impact(found: dict[str, Any], adds_actions: bool) -> None:
    span = f"ticks {found['tick'] + 1} to {found['tick'] + found['ticks']}"
    run_output.heading(f"Impact on {span}, with the world's policies playing every agent")
    run_output.comparison(found, found, "without", "with")
    if adds_actions:
        output.say(("a new action shows here only if a policy takes it", "dim"), indent=2)
    past = found["past"]
    if past["to"] > past["from"]:
        lead = f"had it been there for the recorded actions of ticks {past['from'] + 1} to {past['to']},"
        run_output.divergence(
            past["divergence"], f"{lead} the first difference:", f"{lead} they would have gone the same"
        )


def review(proposal: dict[str, Any]) -> None:
    headline(proposal)
    if proposal.get("stale"):
        note = "the program has changed since this report; approving rebases the patch and gates it again"
        output.say(("stale: ", "yellow"), note)
    _patch(proposal)
    if proposal["definitions"]:
        _touches(proposal)
    run_output.heading("Gate")
    stages(proposal["stages"])
    waits(proposal)
    if "impact" in proposal:
        kinds = {(row["change"], row["role"]) for row in proposal["definitions"]}
        _impact(proposal["impact"], ("added", "action") in kinds)
    run_output.heading("Decisions")
    rows = [[row["time"], status(row["status"]), row["by"], row["why"]] for row in proposal["decisions"]]
    output.table([""] * 4, rows, indent=2)
