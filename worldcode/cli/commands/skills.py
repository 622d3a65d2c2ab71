"""Commands for the skills that agents wrote."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from ...protocol.errors import WorldError
from ...protocol.skills import PROGRAM
from .. import run_output
from ..app import BranchName, Ref, command, group, output, session
from ..output import Part, one_line, shown

skills = group("skills", "List, search, show, diff and add skills, and draw their lineage.")

_STYLES = {"claimed": "dim", "measured": "yellow", "verified": "green"}
Id = Annotated[str, typer.Argument(help="A skill's id, or the start of it.")]
Kind = Annotated[str | None, typer.Option(help="The kind of artifact.")]
Status = Annotated[str | None, typer.Option(help="Only claimed, measured or verified skills.")]
Limit = Annotated[int, typer.Option("--limit", "-n", min=1, help="Show at most this many; --json has them all.")]
To = Annotated[list[str] | None, typer.Option(metavar="AGENT", help="Teach it to this agent; else it is published.")]


def _status(skill: dict[str, Any]) -> Part:
    return skill["status"], _STYLES[skill["status"]]


def _author(skill: dict[str, Any]) -> str:
    return one_line(skill["author"] or "the world or a person", 40)


def _known(skill: dict[str, Any]) -> str:
    return "all" if skill["published"] else str(len(skill["known_by"]))


def _score(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def _table(rows: list[dict[str, Any]], limit: int, ref: str, kind: str | None) -> None:
    if not rows:
        kinds = sorted({row["kind"] for row in session.repo.skills(ref)}) if kind else []
        others = f"; the kinds that have skills are {', '.join(kinds)}" if kinds and kind not in kinds else ""
        return output.say(f"there are no such skills{others}")
    cells: list[list[Part]] = [
        [
            *((row["id"], "yellow"), row["kind"], _status(row), _score(row["score"]), _score(row["held_out_score"])),
            *(_author(row), _known(row), str(len(row["running_in"])), shown(row["author_claims"], 60)),
        ]
        for row in rows[:limit]
    ]
    output.table(
        ["skill", "kind", "status", "score", "held out", "author", "known", "running", "the author claims"], cells
    )
    output.more(len(rows) - limit, "raise --limit to see them")


@command("list", skills)
def list_skills(ref: Ref = "main", kind: Kind = None, status: Status = None, limit: Limit = 30) -> None:
    """List skills, the best proven first."""
    rows = session.repo.skills(ref, kind=kind, status=status)
    output.answer(rows, lambda: _table(rows, limit, ref, kind))


@command("search", skills)
def search(words: str, ref: Ref = "main", kind: Kind = None, status: Status = None, limit: Limit = 30) -> None:
    """List the skills with these words in their code, claim or author."""
    rows = session.repo.skills(ref, search=words, kind=kind, status=status)
    output.answer(rows, lambda: _table(rows, limit, ref, kind))


def _tell(skill: dict[str, Any]) -> None:
    output.say((f"skill {skill['id']}", "bold"), f" for a {skill['kind']} is ", _status(skill))
    facts = {
        "written": f"at tick {skill['tick']} by {_author(skill)}",
        "taken from": skill["origin"],
        "parent": skill["parent"],
        "program": skill["program"][:12],
        "the author claims": skill["author_claims"] and shown(skill["author_claims"], 600),
        "flaw": skill["flaw"],
        "known by": "everyone" if skill["published"] else ", ".join(skill["known_by"]) or "nobody",
        "running in": ", ".join(skill["running_in"]),
        "halted in": ", ".join(name for name in skill["installed_in"] if name not in skill["running_in"]),
    }
    for label, text in facts.items():
        if text:
            output.say((f"{label}: ", "dim"), one_line(text, 700))
    for found in skill["publications"]:
        output.say(
            (f"published as {found['id']}: ", "dim"),
            one_line(f"at tick {found['tick']}, citing {', '.join(found['cites'])}", 700),
        )
        if found["claim"] not in ("", skill["author_claims"]):
            output.say(("the publisher claims: ", "dim"), shown(found["claim"], 600))
    run_output.heading("Program")
    output.say("| " + skill["source"].replace("\n", "\n| "), indent=2)
    if skill["diff"]:
        run_output.heading("From its parent")
        output.diff(skill["diff"], 2, is_unified=False)
    if skill["measurements"]:
        run_output.heading("Measurements")
        rows: list[list[Part]] = [
            [
                m["id"],
                m["trial"],
                "held out" if m["held_out"] else "practice",
                _score(m["score"]),
                str(m["tick"]),
                m["world"],
                ("stale" * m["stale"], "yellow"),
            ]
            for m in skill["measurements"]
        ]
        output.table(["record", "trial", "seeds", "sustained score", "tick", "world", ""], rows, indent=2)


@command("show", skills)
def show(id: Id, ref: Ref = "main") -> None:
    """Show a skill's code, status and measurements."""
    skill = session.repo.skill(id, ref)
    output.answer(skill, lambda: _tell(skill))


@command("diff", skills)
def diff(old: Id, new: Id, ref: Ref = "main") -> None:
    """Compare two skills' programs."""
    text = session.repo.diff_skills(old, new, ref)
    output.answer({"diff": text}, lambda: output.diff(text, 2, is_unified=False))


def _draw(rows: list[dict[str, Any]]) -> None:
    """A line of only children stays in one column, so that a long lineage does not walk off the screen."""
    present = {row["id"] for row in rows}
    margins: dict[str, tuple[str, str]] = {}
    for row in rows:
        lead, below = margins.get(row["id"], ("", ""))
        notes = f" {_score(row['score'])} {row['kind']} by {_author(row)} at tick {row['tick']}"
        running = f", running in {len(row['running_in'])}" * bool(row["running_in"])
        output.say(
            (lead + ("* " if row["parent"] else "o "), "dim"), (row["id"], "yellow"), " ", _status(row), notes + running
        )
        children = [name for name in row["children"] if name in present]
        margins |= dict.fromkeys(children[:-1], (below + "|-", below + "| "))
        margins |= dict.fromkeys(children[-1:], (below, below))


@command("lineage", skills)
def lineage(
    id: Annotated[str | None, typer.Argument(help="A skill, for its own family; else every family.")] = None,
    ref: Annotated[
        str, typer.Option("--at", metavar="REF", help="A branch, a commit id's prefix, or branch@N.")
    ] = "main",
    limit: Limit = 200,
) -> None:
    """Draw which skills came from which."""
    rows = session.repo.lineage(id, ref)

    def tell() -> None:
        _draw(rows[:limit]) if rows else output.say("there are no skills")
        output.more(len(rows) - limit, "raise --limit to see them")

    output.answer(rows, tell)


@contextmanager
def _placed_in(file: str) -> Iterator[None]:
    try:
        yield
    except WorldError as error:
        error.problems = tuple(
            found._replace(file=file) if found.file == PROGRAM else found for found in error.problems
        )
        raise


@command("add", skills)
def add(
    file: Annotated[Path, typer.Argument(help="The program.")],
    kind: Kind = None,
    claim: Annotated[str, typer.Option(help="What you say that it does.")] = "",
    to: To = None,
    branch: BranchName = "main",
) -> None:
    """Add a program of your own. It is checked and measured like any other."""
    with _placed_in(str(file)):
        skill = session.repo.branch(branch).add_skill(file, kind, claim=claim, to=to or ())
    output.answer(skill, lambda: _tell(skill))


@command("take", skills)
def take(
    id: Id,
    ref: Annotated[str, typer.Option("--from", metavar="REF", help="Where it is.")] = "main",
    repo: Annotated[str | None, typer.Option("--from-repo", help="Another repository; else this one.")] = None,
    to: To = None,
    branch: BranchName = "main",
) -> None:
    """Take a skill from another run. Its status stays behind: it is verified afresh."""
    with _placed_in(f"skill {id}"):
        skill = session.repo.branch(branch).take_skill(id, ref, repo=repo, to=to or ())
    output.answer(skill, lambda: _tell(skill))
