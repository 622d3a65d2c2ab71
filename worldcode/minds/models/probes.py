"""Finds out whose fault an error is, by whether the server answers a harmless request of the same size and settings."""

from collections.abc import Callable

from .failures import Doubtful
from .requests import Request, characters_in

_SYSTEM = "You are nobody, in an empty world. This is a test of the connection."
_TASK = "It is tick 0. Ignore the list below, and reply with the shortest JSON that you can.\n"
_FILLER = "stone 1, tree 2, cloud 3, "


def harmless(request: Request) -> Request:
    """The request with text that no filter objects to.

    A chat prompt keeps its size, so that a context that is too small is not taken for one prompt's fault.
    """
    if "messages" not in request:
        return request | {"input": ["stone"]}
    size = characters_in(request["messages"]) - len(_SYSTEM) - len(_TASK)
    filler = (_FILLER * (size // len(_FILLER) + 1))[:size]
    return request | {"messages": [{"role": "system", "content": _SYSTEM}, {"role": "user", "content": _TASK + filler}]}


def gets_through(request: Request, send: Callable[[Request], object]) -> bool:
    """Whether the server answers a harmless copy of the request. An outage, a bad key or a spent budget is raised."""
    try:
        send(harmless(request))
    except Doubtful:
        return False
    return True
