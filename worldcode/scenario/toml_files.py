"""Reads a TOML file into a pydantic model, and reports a mistake by its line and key."""

import json
import re
import tomllib
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import ValidationError

from ..minds.settings import Section
from ..protocol.errors import UsageError
from ..text.files import read_text

Form = TypeVar("Form", bound=Section)


def suggest(word: str, known: Iterable[str]) -> str:
    """The end of a message that offers the closest `known` word, or "" if none is close."""
    guesses = get_close_matches(word.lower(), list(known), 1, 0.5)
    return f"; did you mean {guesses[0]}?" if guesses else ""


def _keys_at(section: Any, location: tuple[Any, ...]) -> list[str]:
    """The keys that the table at `location` may have."""
    for step in location:
        if step in section.model_fields:
            annotation = section.model_fields[step].annotation
            section = next(
                (kind for kind in (annotation, *get_args(annotation)) if hasattr(kind, "model_fields")), section
            )
    return [field.alias or name for name, field in section.model_fields.items()]


def _line_of(text: str, location: tuple[Any, ...]) -> str:
    """The line of the key at `location`, as ":12", or "" if it is not in `text`.

    It follows `location` down the file, so that a key is found in its own table and not in an earlier one.
    """
    keys = [re.findall(r"[\w-]+", re.split("[=#]", line)[0]) for line in text.split("\n")]
    index = 0
    suffix = ""
    for step, following in zip(location, (*location[1:], 0), strict=False):
        lines = [number for number in range(index, len(keys)) if step in keys[number]]
        if lines:
            index = lines[following] if isinstance(following, int) and following < len(lines) else lines[0]
            suffix = f":{index + 1}"
    return suffix


def validated(form: type[Form], data: Any, file: str, text: str = "") -> Form:
    """`data` as a `form`, or a UsageError about `file`. With the file's `text`, the message has a line."""
    try:
        return form.model_validate(data)
    except ValidationError as failure:
        # A misspelt key also shows as a missing one, and is the better thing to be told of.
        error = min(failure.errors(), key=lambda candidate: candidate["type"] != "extra_forbidden")
    location = error["loc"]
    words = error["msg"].removeprefix("Value error, ")
    hint = ""
    if error["type"] == "extra_forbidden":
        known = _keys_at(form, location[:-1])
        words = f"there is no such key{suggest(str(location[-1]), known)}"
        hint = f"the keys here are {', '.join(known)}"
    elif error["type"] == "model_type":
        words = "this must be a table"
    elif location == ("minds",):
        hint = "write [[minds]], with two brackets, above each mind"
    parts = (file + _line_of(text, location), ".".join(map(str, location)), words)
    raise UsageError(": ".join(filter(None, parts)), hint)


def _quote(text: str, message: str) -> str:
    """The character that the parser stopped at, spelt out, since it may be one that an editor does not show."""
    place = re.search(r"line (\d+), column (\d+)", message)
    character = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1] if place else ""
    return f"the character there is {character!a}" if character else ""


def read(form: type[Form], path: Path) -> Form:
    """The TOML file at `path`, as a `form`. It may hold only what JSON can, as it will be stored."""
    text = read_text(path, 1_000_000)
    try:
        data = tomllib.loads(text)
        json.dumps(data, allow_nan=False)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{path} is not valid TOML: {error}", _quote(text, str(error))) from None
    except (TypeError, ValueError):
        raise UsageError(f"{path} holds a date, a time, inf or nan", "put it in quotes") from None
    return validated(form, data, str(path), text)
