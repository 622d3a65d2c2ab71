"""Commands for a game master's rulings, and for the facts that they set."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ...protocol.errors import UsageError
from ...text.arguments import literal
from .. import run_output
from ..app import BranchName, By, Ref, command, output, session
from ..output import Part, one_line, shown

Names = list[str] | None


@command()
def rulings(
    ref: Ref = "main",
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, help="Show only the newest; --json has them all.")] = 20,
) -> None:
    """List the rulings so far, and the attempts that wait for yours."""
    line = session.repo.branch_of(ref)
    past = session.repo.rulings(ref)
    waiting = line.waiting() if line.name == ref else []

    def tell() -> None:
        rows: list[list[Part]] = [
            [
                str(row["tick"]),
                row["agent"] or "",
                shown(row["attempt"], 60),
                row["by"],
                ("failed", "red") if row["flaw"] else row["verdict"],
                one_line(row["flaw"] or row["text"], 80),
            ]
            for row in past[-limit:]
        ]
        if rows:
            output.table(["tick", "agent", "attempt", "by", "verdict", ""], rows)
        else:
            output.say("no rulings so far")
        if waiting:
            run_output.heading(f"Waiting for you, in tick {waiting[0]['tick']}")
            for attempt in waiting:
                said = f" {one_line(attempt['agent'])}: {shown(attempt['text'], 2_100)}"
                output.say((attempt["id"], "yellow"), said, indent=2)
            form = "worldcode rule ID" + f" --branch {ref}" * (ref != "main") + ' -m "what happens"'
            output.say((f"next: {form}, with --act, --fact or --patch; or with none, to deny", "dim"))

    output.answer({"rulings": past, "waiting": waiting}, tell)


def _fact(given: str, audience: Names, fallback: str) -> dict[str, Any]:
    name, equals, rest = given.partition("=")
    if not equals:
        raise UsageError(f"--fact {given} has no value", "write --fact 'name=value # what it means'")
    text, _, description = rest.partition(" # ")
    value = literal(text.strip())
    return {"name": name.strip(), "value": value, "description": description.strip() or fallback, "audience": audience}


@command()
def rule(
    attempt: Annotated[str, typer.Argument(help="A waiting attempt's id, or its agent.")],
    message: Annotated[str, typer.Option("--message", "-m", help="What happens, as those who perceive it are told.")],
    act: Annotated[Names, typer.Option(metavar="'ACTION ARGS'", help="Map it to an action, as in 'pay r1 5'.")] = None,
    fact: Annotated[Names, typer.Option(metavar="'NAME=VALUE # MEANING'", help="Set a fact.")] = None,
    audience: Annotated[Names, typer.Option(metavar="AGENT", help="Who may see those facts, or everyone.")] = None,
    read: Annotated[Names, typer.Option(metavar="FACT", help="A fact that the ruling rests on.")] = None,
    patch: Annotated[Path | None, typer.Option(help="Propose this patch, to make it a rule.")] = None,
    to: Annotated[Names, typer.Option(metavar="AGENT", help="Who else perceives it.")] = None,
    public: Annotated[bool, typer.Option("--public", help="Everyone perceives it.")] = False,
    topic: Annotated[str, typer.Option(help="The same for similar rulings.")] = "",
    by: By = None,
    branch: BranchName = "main",
) -> None:
    """Rule on an attempt that waits. With no action, fact or patch, you deny it."""
    if audience and not fact:
        raise UsageError("--audience is for facts, and there is no --fact", "say who perceives the ruling with --to")
    line = session.repo.branch(branch)
    known = {row["name"] for row in line.facts()} if fact else set()
    facts = [
        _fact(given, audience, "" if given.partition("=")[0].strip() in known else message[:300])
        for given in fact or ()
    ]
    details: dict[str, Any] = {"to": None if public else to or (), "topic": topic, "reads": read or ()}
    made = line.rule(attempt, message, acts=act or (), facts=facts, patch=patch, by=by, **details)
    left = len(line.waiting())
    proposed = f", with the proposal {made['proposed']}" if "proposed" in made else ""
    then = f"{left} more wait" if left else "run again to apply it"
    output.answer(made, lambda: output.say(f"your verdict is {made['verdict']}{proposed}; {then}"))


@command()
def facts(ref: Ref = "main") -> None:
    """List the facts that rulings have set, with their lifetimes."""
    rows = session.repo.facts(ref)
    cells: list[list[Part]] = [
        [
            *(row["name"], shown(row["value"], 40), (row["status"], "dim" * (row["status"] == "pruned")), row["by"]),
            ", ".join(f"{first}-{'' if last is None else last}" for first, last in row["lifetimes"]),
            str(row["reads"]),
            "everyone" if row["audience"] is None else ", ".join(row["audience"]) or "nobody",
            row["description"],
        ]
        for row in rows
    ]
    headings = ["fact", "value", "status", "by", "live in ticks", "reads", "audience", ""]
    output.answer(rows, lambda: output.table(headings, cells) if rows else output.say("there are no facts"))
