"""What a request to the worker is: a frozen dataclass whose base class names its addressee and the type of its reply.

The requests themselves are declared in `requests/`, by topic. On the wire one is its class's name and its fields, which
are JSON or bytes. The host reads a reply by the request that it sent, so a worker can never choose what is built.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Self, TypedDict, TypeVar, dataclass_transform

from .frames import Frame

Reply = TypeVar("Reply")
State = TypeVar("State")


class Startup(TypedDict):
    """The host's first message to a new worker: the limits that the worker puts on itself."""

    memory_bytes: int
    lifeline: int | None  # a pipe that closes when the host dies
    seconds: int  # of CPU, for one request


class Greeting(TypedDict):
    """The worker's first message, sent once it is contained."""

    layers: dict[str, str | None]  # each layer of the sandbox: None if it is on, else the reason that it is off
    environment: dict[str, str]
    modules: list[str]


class Handler(NamedTuple):
    """A kind of request, with the function that answers it in the worker."""

    kind: "type[Request[Any]]"
    answer: Callable[[Any, Any], object]


@dataclass_transform(frozen_default=True)
class Request(Generic[Reply]):
    """The base of all requests. Declare one as a subclass of WorkerRequest, ProgramRequest or SessionRequest."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        dataclass(frozen=True, eq=False, repr=False)(cls)  # each generated method slows the worker's start

    @classmethod
    def handler(cls, answer: Callable[[State, Self], Reply]) -> Handler:
        """Mark the function that answers this request, so that mypy checks its argument and its reply."""
        return Handler(cls, answer)

    def to_frame(self, addressee: int | None = None) -> Frame:
        """The request as it is sent. `addressee` is the number of its program or session."""
        return {"request": type(self).__name__, "addressee": addressee, **vars(self)}

    def write_reply(self, reply: Reply) -> Mapping[str, object]:
        """The reply as the worker sends it."""
        return {"reply": reply}

    def read_reply(self, frame: Frame) -> Reply:
        """The reply as the host gives it to its caller. Override this to rebuild tuples, which arrive as lists."""
        reply: Reply = frame["reply"]
        return reply


class WorkerRequest(Request[Reply]):
    """A request to the worker as a whole, for `Worker.send`."""


class ProgramRequest(Request[Reply]):
    """A request to one loaded program, for `Loaded.send`."""


class SessionRequest(Request[Reply]):
    """A request to one session, which is a program with a state, for `Engine.send`."""
