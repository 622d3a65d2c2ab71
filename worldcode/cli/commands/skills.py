"""Commands for the skills that agents wrote."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...api.result import typed
from ...protocol.errors import WorldError
from ...protocol.skills import PROGRAM
from ..app import command, group, session
from ..options import BranchName, Ref
from ..output import Part, one_line, output, shown

if TYPE_CHECKING:
    from ...api.result_types import Skill

skills = group("skills", "List, search, compare and add the programs that agents write.")

_STYLES = {"claimed": "dim", "measured": "yellow", "verified": "green"}
Id = Annotated[str, typer.Argument(help="A skill's id, or the start of it.")]
Kind = Annotated[str | None, typer.Option(help="The kind of artifact.")]
Status = Annotated[str | None, typer.Option(help="Only claimed, measured or verified skills.")]
Limit = Annotated[int, typer.Option("--limit", "-n", min=1, help="Show at most this many; --json has them all.")]
To = Annotated[
    list[str] | None, typer.Option(metavar="AGENT", help="Teach it to this agent. Default: publish it to all.")
]


def _status(skill: "Skill") -> Part:
    return skill["status"], _STYLES[skill["status"]]


def _author(skill: "Skill") -> str:
    return one_line(skill["author"] or "the world or a person", 40)


def _score(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def _skill_cells(skill: "Skill") -> list[Part]:
    scores = _score(skill["score"]), _score(skill["held_out_score"])
    known_by = "all" if skill["published"] else str(len(skill["known_by"]))
    use = known_by, str(len(skill["running_in"]))
    claim = shown(skill["author_claims"], 60)
    return [(skill["id"], "yellow"), skill["kind"], _status(skill), *scores, _author(skill), *use, claim]


def _answer_matches(ref: str, words: str, kind: str | None, status: str | None, limit: int) -> None:
    def describe(matches: list["Skill"]) -> None:
        if not matches:
            kinds = sorted({skill["kind"] for skill in session.repo.skills(ref)}) if kind else []
            others = f"; the kinds that have skills are {', '.join(kinds)}" if kinds and kind not in kinds else ""
            return output.say(f"there are no such skills{others}")
        headings = ["skill", "kind", "status", "score", "held out", "author", "known", "running", "the author claims"]
        output.table(headings, list(map(_skill_cells, matches[:limit])))
        output.more(len(matches) - limit, "raise --limit to see them")

    output.answer(session.repo.skills(ref, search=words, kind=kind, status=status), describe)


@command("list", skills)
def list_skills(ref: Ref = "main", kind: Kind = None, status: Status = None, limit: Limit = 30) -> None:
    """List skills, the best proven first."""
    _answer_matches(ref, "", kind, status, limit)


@command("search", skills)
def search(words: str, ref: Ref = "main", kind: Kind = None, status: Status = None, limit: Limit = 30) -> None:
    """List the skills with these words in their code, claim or author."""
    _answer_matches(ref, words, kind, status, limit)


def _print_skill(skill: "Skill") -> None:
    output.say((f"skill {skill['id']}", "bold"), f" for a {skill['kind']} is ", _status(skill))
    details = {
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
    for label, text in details.items():
        if text:
            output.say((f"{label}: ", "dim"), one_line(text, 700))
    for publication in skill["publications"]:
        output.say(
            (f"published as {publication['id']}: ", "dim"),
            one_line(f"at tick {publication['tick']}, citing {', '.join(publication['cites'])}", 700),
        )
        if publication["claim"] not in ("", skill["author_claims"]):
            output.say(("the publisher claims: ", "dim"), shown(publication["claim"], 600))
    output.heading("Program")
    output.foreign_text(skill["source"], indent=2)
    if skill["diff"]:
        output.heading("From its parent")
        output.diff(skill["diff"], 2, is_unified=False)
    rows: list[list[Part]] = []
    for row in skill["measurements"]:
        seeds = "held out" if row["held_out"] else "practice"
        stale = "stale" if row["stale"] else "", "yellow"
        rows.append([row["id"], row["trial"], seeds, _score(row["score"]), str(row["tick"]), row["world"], stale])
    output.section("Measurements", ["record", "trial", "seeds", "sustained score", "tick", "world", ""], rows)


@command("show", skills)
def show(id: Id, ref: Ref = "main") -> None:
    """Show a skill's code, status and measurements."""
    output.answer(typed(session.repo.skill(id, ref)), _print_skill)


@command("diff", skills)
def diff(old: Id, new: Id, ref: Ref = "main") -> None:
    """Compare two skills' programs."""
    text = session.repo.diff_skills(old, new, ref)
    output.answer({"diff": text}, lambda _: output.diff(text, 2, is_unified=False))


def _print_tree(family: list["Skill"]) -> None:
    """Draw skills under their parents. A last child stays in its parent's column, so that a long line fits."""
    present = {skill["id"] for skill in family}
    margins: dict[str, tuple[str, str]] = {}  # what stands before a skill, and before those below it
    for skill in family:
        lead, below = margins.get(skill["id"], ("", ""))
        notes = f" {_score(skill['score'])} {skill['kind']} by {_author(skill)} at tick {skill['tick']}"
        if skill["running_in"]:
            notes += f", running in {len(skill['running_in'])}"
        node = "* " if skill["parent"] else "o "
        output.say((lead + node, "dim"), (skill["id"], "yellow"), " ", _status(skill), notes)
        children = [child for child in skill["children"] if child in present]
        margins |= dict.fromkeys(children[:-1], (below + "|-", below + "| "))
        margins |= dict.fromkeys(children[-1:], (below, below))


@command("lineage", skills)
def lineage(
    id: Annotated[
        str | None, typer.Argument(help="Draw only this skill's ancestors and descendants. Default: all.")
    ] = None,
    ref: Annotated[
        str, typer.Option("--at", metavar="REF", help="A branch, a commit id's prefix, or branch@N.")
    ] = "main",
    limit: Limit = 200,
) -> None:
    """Draw the family tree of skills."""

    def describe(family: list["Skill"]) -> None:
        if not family:
            output.say("there are no skills")
        _print_tree(family[:limit])
        output.more(len(family) - limit, "raise --limit to see them")

    output.answer(session.repo.lineage(id, ref), describe)


@contextmanager
def _placed_in(file: str) -> Iterator[None]:
    """Make an error in a skill's program name `file` as its place."""
    try:
        yield
    except WorldError as error:
        error.problems = tuple(
            problem._replace(file=file) if problem.file == PROGRAM else problem for problem in error.problems
        )
        raise


@command("add", skills)
def add(
    file: Annotated[Path, typer.Argument(help="The file that holds the program.")],
    kind: Kind = None,
    claim: Annotated[str, typer.Option(help="A description of what the program does.")] = "",
    to: To = None,
    branch_name: BranchName = "main",
) -> None:
    """Add a program of your own. It is checked and measured like any other."""
    with _placed_in(str(file)):
        skill = session.repo.branch(branch_name).add_skill(file, kind, claim=claim, to=to or ())
    output.answer(typed(skill), _print_skill)


@command("take", skills)
def take(
    id: Id,
    ref: Annotated[
        str, typer.Option("--from", metavar="REF", help="The branch or commit that has the skill.")
    ] = "main",
    repo: Annotated[
        str | None, typer.Option("--from-repo", help="The repository that has the skill. Default: this one.")
    ] = None,
    to: To = None,
    branch_name: BranchName = "main",
) -> None:
    """Copy a skill from another run. It loses its status, and is verified again here."""
    with _placed_in(f"skill {id}"):
        skill = session.repo.branch(branch_name).take_skill(id, ref, repo=repo, to=to or ())
    output.answer(typed(skill), _print_skill)
