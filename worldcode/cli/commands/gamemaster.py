"""Commands for a game master's rulings, and for the facts that they set."""

from collections.abc import Container
from pathlib import Path
from typing import Annotated

import typer

from ...api.result import typed
from ...protocol.errors import UsageError
from ...protocol.facts import FactRow
from ...protocol.history_rows import RulingRow
from ...protocol.inbox import InboxAttempt
from ...protocol.inputs import Fact
from ...text.arguments import literal
from ..app import command, session
from ..options import BranchName, By, Ref
from ..output import Part, one_line, output, shown
from ..run_output import branch_option

Repeated = list[str] | None  # an option that may be given more than once


def _ruling_cells(ruling: RulingRow) -> list[Part]:
    verdict = ("failed", "red") if ruling["flaw"] else ruling["verdict"]
    text = one_line(ruling["flaw"] or ruling["text"], 80)
    return [str(ruling["tick"]), ruling["agent"] or "", shown(ruling["attempt"], 60), ruling["by"], verdict, text]


def _print_rulings(past: list[RulingRow], waiting: list[InboxAttempt], branch: str) -> None:
    if past:
        output.table(["tick", "agent", "attempt", "by", "verdict", ""], list(map(_ruling_cells, past)))
    else:
        output.say("no rulings so far")
    if waiting:
        output.heading(f"Waiting for you, in tick {waiting[0]['tick']}")
        for attempt in waiting:
            words = f" {one_line(attempt['agent'])}: {shown(attempt['text'], 2_100)}"
            output.say((attempt["id"], "yellow"), words, indent=2)
        form = f'worldcode rule ID{branch_option(branch)} -m "what happens"'
        output.say((f"next: {form}, with --act, --fact or --patch; or with none, to deny", "dim"))


@command()
def rulings(
    ref: Ref = "main",
    limit: Annotated[
        int, typer.Option("--limit", "-n", min=1, help="Show only this many of the newest; --json has them all.")
    ] = 20,
) -> None:
    """List the rulings so far, and the attempts that wait for yours."""
    branch = session.repo.branch_of(ref)
    past = session.repo.rulings(ref)
    waiting = branch.waiting() if branch.name == ref else []
    output.answer({"rulings": past, "waiting": waiting}, lambda _: _print_rulings(past[-limit:], waiting, ref))


def _parse_fact(option: str, audience: Repeated, known: Container[str], message: str) -> Fact:
    """Read `name=value # meaning`. A new fact with no meaning is described by the ruling's message."""
    name, equals, rest = option.partition("=")
    if not equals:
        raise UsageError(f"--fact {option} has no value", "write --fact 'name=value # what it means'")
    name = name.strip()
    value, _, meaning = rest.partition(" # ")
    description = meaning.strip() or ("" if name in known else message[:300])
    return Fact(name=name, value=literal(value.strip()), description=description, audience=audience)


@command()
def rule(
    attempt: Annotated[str, typer.Argument(help="A waiting attempt's id, or its agent.")],
    message: Annotated[str, typer.Option("--message", "-m", help="What happens, in the words that agents are told.")],
    act: Annotated[
        Repeated, typer.Option(metavar="'ACTION ARGS'", help="Have the agent take this action, as in 'pay r1 5'.")
    ] = None,
    fact: Annotated[Repeated, typer.Option(metavar="'NAME=VALUE # MEANING'", help="Set a fact.")] = None,
    audience: Annotated[
        Repeated, typer.Option(metavar="AGENT", help="An agent who may see the facts that you set. Default: everyone.")
    ] = None,
    read: Annotated[Repeated, typer.Option(metavar="FACT", help="A fact that the ruling depends on.")] = None,
    patch: Annotated[Path | None, typer.Option(help="Propose this patch, to make the ruling a rule.")] = None,
    to: Annotated[Repeated, typer.Option(metavar="AGENT", help="Also tell this agent what happens.")] = None,
    public: Annotated[bool, typer.Option("--public", help="Tell every agent what happens.")] = False,
    topic: Annotated[str, typer.Option(help="A label that groups this ruling with similar ones.")] = "",
    by: By = None,
    branch_name: BranchName = "main",
) -> None:
    """Decide, as game master, what comes of an agent's attempt.

    With no --act, --fact or --patch, you deny the attempt. `worldcode rulings` lists those that wait.
    """
    if audience and not fact:
        raise UsageError("--audience is for facts, and there is no --fact", "say who perceives the ruling with --to")
    branch = session.repo.branch(branch_name)
    known = {row["name"] for row in branch.facts()} if fact else set()
    facts = [_parse_fact(option, audience, known, message) for option in fact or ()]
    witnesses = None if public else to or ()
    ruling = typed(
        branch.rule(
            attempt,
            message,
            acts=act or (),
            facts=facts,
            patch=patch,
            to=witnesses,
            reads=read or (),
            topic=topic,
            by=by,
        )
    )
    left = len(branch.waiting())
    proposed = f", with the proposal {ruling['proposed']}" if "proposed" in ruling else ""
    next_step = f"{left} more wait" if left else "run again to apply it"
    output.answer_line(ruling, f"your verdict is {ruling['verdict']}{proposed}; {next_step}")


def _fact_cells(fact: FactRow) -> list[Part]:
    status = fact["status"], "dim" if fact["status"] == "pruned" else ""
    lifetimes = ", ".join(f"{first}-{'' if last is None else last}" for first, last in fact["lifetimes"])
    audience = "everyone" if fact["audience"] is None else ", ".join(fact["audience"]) or "nobody"
    value = shown(fact["value"], 40)
    return [fact["name"], value, status, fact["by"], lifetimes, str(fact["reads"]), audience, fact["description"]]


@command()
def facts(ref: Ref = "main") -> None:
    """List the facts that rulings have set, and when each was live."""
    headings = ["fact", "value", "status", "by", "live in ticks", "reads", "audience", ""]
    output.answer_table(session.repo.facts(ref), headings, _fact_cells, if_empty="there are no facts")
