"""The point in history that an address names."""

from typing import Annotated, NamedTuple

from fastapi import Depends

from worldcode_library import commits
from worldcode_library.commits import Commit

from ..history import refs
from ..protocol.errors import UsageError
from .site import Here


class Place(NamedTuple):
    branch: str
    commit: Commit
    head: Commit


def locate(site: Here, branch: str | None = None, at: str = "") -> Place:
    """`at` is a tick, a commit of the branch, or nothing for its head."""
    store, branch = site.store, site.branch(branch)
    name = head = refs.head(store, branch)
    if at.isascii() and at.isdecimal() and len(at) < 12:
        name = refs.at_tick(store, head, int(at))
    elif at:
        name = refs.resolve(store, at)
        if not commits.descends(store, head, name):
            raise UsageError(f"the commit {name[:12]} is not on the branch {branch}")
    return Place(branch, commits.read(store, name), commits.read(store, head))


At = Annotated[Place, Depends(locate)]
