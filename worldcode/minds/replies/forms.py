"""The forms that a model's replies take. Each is checked here, whether or not the server enforced a schema."""

import json
from itertools import takewhile
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Field, ValidationError, model_validator

from ...protocol import inputs
from ...protocol.paths import Change
from . import scanner


class Unusable(Exception):
    """Says what is wrong with a reply, in words for the model."""


class ReplyForm(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, reply: Any) -> Any:
        return {key: value for key, value in reply.items() if value is not None} if isinstance(reply, dict) else reply


class Intent(ReplyForm):
    action: str
    args: dict[str, Any] = {}
    times: Annotated[int, Field(ge=1)] = 1


class Forecast(ReplyForm):
    path: str
    change: Change


class Claim(ReplyForm):
    text: str
    evidence: list[str] = []


class Plan(ReplyForm):
    note: str = ""
    plan: Annotated[list[Intent], Field(min_length=1)]
    expect: list[Forecast] = []
    conclusion: Claim | None = None

    @model_validator(mode="before")
    @classmethod
    def _unwrapped(cls, reply: Any) -> Any:
        """A server that ignores the schema often gives one step alone."""
        if isinstance(reply, dict) and isinstance(reply.get("plan"), dict):
            return reply | {"plan": [reply["plan"]]}
        return {"plan": [reply]} if isinstance(reply, dict) and "action" in reply and "plan" not in reply else reply


class Foreseen(ReplyForm):
    refused: str | None = None
    expect: list[Forecast] = []


class Simulation(ReplyForm):
    steps: list[Foreseen]


class Reflection(Claim):
    importance: Annotated[int, Field(ge=1, le=10)] = 6


class Draft(ReplyForm):
    why: str
    patch: str


class Source(ReplyForm):
    """A whole program, or a patch for one."""

    source: str
    whole: bool = False
    why: str = ""


class Instruction(ReplyForm):
    instruction: str


class Pick(ReplyForm):
    why: str = ""
    choice: int


class Answer(ReplyForm):
    answer: str | int | float


Form = TypeVar("Form", bound=ReplyForm)


def _answer_in(text: str, form: type[ReplyForm]) -> Any:
    """The one object, outside the model's thinking, that is meant as a reply of this form.

    Of two that differ, either may be a draft that the model rejected, so neither is taken.
    """
    candidates, has_thinking = scanner.scan(text)
    if not candidates:
        raise Unusable("it has thinking, and no answer after it" if has_thinking else "it is not valid JSON")
    fields = {*form.model_fields, *(["action"] if form is Plan else [])}
    meant = [value for value, keys in candidates if keys & fields or (value is None and not keys)]
    meant = meant or [candidates[-1].value]
    if None in meant:
        raise Unusable("it is not valid JSON")
    if any(value != meant[0] for value in meant[1:]):
        raise Unusable("it holds more than one answer; give only the one that you mean")
    return meant[0]


def _place(location: tuple[int | str, ...]) -> str:
    """Only our own fields and positions: pydantic adds a label for each member of a union."""
    return ".".join(map(str, takewhile(lambda step: step not in ("bool", "int", "float", "str"), location)))


def parse(text: str, form: type[Form]) -> Form:
    try:
        value = _answer_in(text, form)
        if inputs.is_too_deep(value):
            raise Unusable("it is nested too deeply")
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()  # no NaN, and no half of a surrogate pair
        return form.model_validate(value)
    except ValidationError as error:
        # Only our own words are recorded, as pydantic's may change between its releases.
        first = error.errors()[0]
        raise Unusable(
            f"{_place(first['loc']) or 'it'} {'is missing' if first['type'] == 'missing' else 'is not of that form'}"
        ) from None
    except (ValueError, RecursionError):
        raise Unusable("it is not valid JSON") from None


def source_in(text: str, flaw: str | None) -> Source:
    """`flaw` is what the server said against the reply."""
    if flaw:
        raise Unusable(flaw)
    written = parse(text, Source)
    if not written.source.strip():
        raise Unusable("its source is empty")
    return written
