"""Drafts made from the difference between two revisions: to undo a patch, take another branch's, or follow a file."""

from pathlib import Path

from worldcode_library import commits
from worldcode_library.commits import Commit
from worldcode_library.store import Store

from ..history import reader, records, refs
from ..patches.forms import Unappliable
from ..patches.fragments import without_migration
from ..patches.revisions import Revision, transplant
from ..protocol.errors import UsageError, WorldError
from ..protocol.inputs import WORLD
from ..text.differences import source_diff
from ..text.files import read_text
from . import proposal_log

_UNDO_FIELDS = '''@migration
def undo_fields(world, old):
    """Fields that the patch added are dropped, and those that it dropped start again from their defaults."""
'''


def patch_commit(store: Store, ref: str, branch: str) -> Commit:
    """`ref` is a committed proposal's id, or a patch's commit, or a branch, for its latest patch."""
    if ref not in store.branches():
        for name in dict.fromkeys([branch, *store.branches()]):
            for found in records.read(store, name, "decision"):
                if len(ref) >= 4 and found.subject.startswith(ref) and found.body["status"] == "committed":
                    return commits.read(store, found.body["head"])
    name = refs.resolve(store, ref)
    for link in commits.ancestry(store, name):
        commit = commits.read(store, link.id)
        if link.parent is not None and commits.read(store, link.parent).program != commit.program:
            if reader.section(store, commit, "inputs", [])[0]["kind"] == "limits":
                continue
            if link.id == name or ref in store.branches():
                return commit
            break
    raise UsageError(f"{ref} is not a patch", "give a committed proposal's id, or a patch's commit from worldcode log")


def _source(store: Store, commit: str) -> str:
    return reader.program_at(store, commit)["modules"][WORLD]


def _draft(
    store: Store, head: str, before: str, after: str, migration: str | None, why: str, amend: bool
) -> proposal_log.Proposal:
    old, new, now = (_source(store, name) for name in (before, after, head))
    if old == now:
        return proposal_log.draft(
            head, f"{new}\n\n{migration}" if migration else new, why, None, whole=True, amend=amend
        )
    try:
        return proposal_log.draft(head, transplant(old, Revision(new, migration), now), why, None, amend=amend)
    except Unappliable as conflict:
        raise WorldError(conflict.problems[0].message, conflict.problems[0].hint) from None


def taken(store: Store, head: str, patch: Commit, why: str, amend: bool | None = None) -> proposal_log.Proposal:
    assert patch.parent is not None
    given = reader.section(store, patch, "inputs", [])[0]
    migration = given.get("migration", "").partition("\n")[2] or None  # less the import that was put above it
    amend = given.get("amend", False) if amend is None else amend
    return _draft(store, head, patch.parent, patch.id, migration, why or given["why"], amend)


def reverted(store: Store, head: str, patch: Commit, why: str, amend: bool) -> proposal_log.Proposal:
    assert patch.parent is not None
    given = reader.section(store, patch, "inputs", [])[0]
    # The patch may have added fields, and dropping one takes a migration.
    migration = _UNDO_FIELDS if patch.state else None
    return _draft(
        store, head, patch.id, patch.parent, migration, why or f"revert {given['proposal']}: {given['why']}", amend
    )


def rebased(opened: str, text: str, now: str) -> str:
    """A person's edits to the source `opened`, as a patch for the source `now`."""
    try:
        return transplant(opened, Revision(*without_migration(text)), now)
    except (Unappliable, SyntaxError):
        return source_diff(opened, text)  # the gate says what is wrong, and the edits stay on record


def edited(store: Store, file: Path, branch: str, why: str, author: str | None, amend: bool) -> proposal_log.Proposal:
    """The file's edits since it last matched the branch, so that they do not undo patches that landed meanwhile."""
    head, text = refs.head(store, branch), read_text(file)
    landed = [found for found in proposal_log.on_branch(store, branch) if found["status"] == "committed"]
    known = [_source(store, refs.at_tick(store, head, 0))]
    for found in landed:
        if found["file"] == str(file):
            known = []  # the file has moved on from those, so going back to one of them is an edit
            migration = (found["migration"] or "").partition("\n")[2]
            if migration and migration in text:
                raise UsageError(f"the @migration in {file} has run already", "remove it from the file")
        known += [found["source"], found["proposed_source"]]
    # The user may have refreshed the file with `worldcode source`, so the revision nearest to it is its origin.
    origin = min(reversed(known), key=lambda source: len(set(source.split("\n")) ^ set(text.split("\n"))))
    return proposal_log.draft(head, text, why, author, whole=True, amend=amend) | {"file": str(file), "origin": origin}
