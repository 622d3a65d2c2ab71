"""The point in history that an address names."""

from typing import Annotated

from fastapi import Depends

from ..api.moment import Moment
from .site import Here


def locate(site: Here, branch: str | None = None, at: str = "") -> Moment:
    """`at` is a tick, a commit of the branch, or nothing for its head."""
    is_tick = at.isascii() and at.isdecimal() and len(at) < 12
    return site.explorer.moment(site.branch(branch), int(at) if is_tick else at)


At = Annotated[Moment, Depends(locate)]
