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
    """The base of each form. A key whose value is null counts as absent."""

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, reply: Any) -> Any:
        return {key: value for key, value in reply.items() if value is not None} if isinstance(reply, dict) else reply


class Intent(ReplyForm):
    """One line of a plan: an action, and how many times in a row to take it."""

    action: str
    args: dict[str, Any] = {}
    times: Annotated[int, Field(ge=1)] = 1


class Forecast(ReplyForm):
    """How the model expects one value in the view to change."""

    path: str
    change: Change


class Claim(ReplyForm):
    """A statement, with the ids of the memories that it rests on."""

    text: str
    evidence: list[str] = []


class Plan(ReplyForm):
    """What an agent will do in the next ticks, and what should come of it."""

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


class PredictedStep(ReplyForm):
    """What the model predicts of one step of a plan."""

    refused: str | None = None
    expect: list[Forecast] = []


class Simulation(ReplyForm):
    """The model's prediction for a plan, step by step."""

    steps: list[PredictedStep]


class Reflection(Claim):
    """A lesson drawn from memories."""

    importance: Annotated[int, Field(ge=1, le=10)] = 6


class Draft(ReplyForm):
    """A patch, with the reason for it. An empty patch gives up."""

    why: str
    patch: str


class Source(ReplyForm):
    """A whole program, or a patch for one."""

    source: str
    whole: bool = False
    why: str = ""


class Instruction(ReplyForm):
    """What a pair's guide tells its author."""

    instruction: str


class Pick(ReplyForm):
    """A critic's choice: a candidate's number, or 0 for none."""

    why: str = ""
    choice: int


class Answer(ReplyForm):
    """The answer to a question in an interview."""

    answer: str | int | float


Form = TypeVar("Form", bound=ReplyForm)


def _answer_in(text: str, form: type[ReplyForm]) -> Any:
    """The one object, outside the model's thinking, that is meant as a reply of this form.

    Of two that differ, either may be a draft that the model rejected, so neither is taken.
    """
    candidates, has_thinking = scanner.scan(text)
    if not candidates:
        raise Unusable("it has thinking, and no answer after it" if has_thinking else "it is not valid JSON")
    fields = set(form.model_fields)
    if form is Plan:
        fields.add("action")  # of one step alone
    meant = [value for value, keys in candidates if keys & fields or (value is None and not keys)]
    meant = meant or [candidates[-1].value]
    if None in meant:
        raise Unusable("it is not valid JSON")
    if any(value != meant[0] for value in meant[1:]):
        raise Unusable("it holds more than one answer; give only the one that you mean")
    return meant[0]


def _place(location: tuple[int | str, ...]) -> str:
    """The path of a field that failed validation, without the label that pydantic adds for a member of a union."""
    return ".".join(map(str, takewhile(lambda step: step not in ("bool", "int", "float", "str"), location)))


def parse(text: str, form: type[Form]) -> Form:
    """Read a reply's text as this form, or raise Unusable."""
    try:
        value = _answer_in(text, form)
        if inputs.is_too_deep(value):
            raise Unusable("it is nested too deeply")
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()  # no NaN, and no half of a surrogate pair
        return form.model_validate(value)
    except ValidationError as error:
        # Only our own words are recorded, as pydantic's may change between its releases.
        first = error.errors()[0]
        fault = "is missing" if first["type"] == "missing" else "is not of that form"
        raise Unusable(f"{_place(first['loc']) or 'it'} {fault}") from None
    except (ValueError, RecursionError):
        raise Unusable("it is not valid JSON") from None


def source_in(text: str, flaw: str | None) -> Source:
    """Read a reply that gives source, or raise Unusable. `flaw` is what the server said against the reply."""
    if flaw:
        raise Unusable(flaw)
    written = parse(text, Source)
    if not written.source.strip():
        raise Unusable("its source is empty")
    return written
