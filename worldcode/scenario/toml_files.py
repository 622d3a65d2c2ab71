"""Reads a TOML file into a typed form. A mistake is named by its line and key."""

import json
import re
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import ValidationError

from ..minds.settings import Section
from ..protocol.errors import UsageError
from ..text.files import read_text

Form = TypeVar("Form", bound=Section)


def suggest(word: str, known: Any) -> str:
    return next((f"; did you mean {guess}?" for guess in get_close_matches(word.lower(), list(known), 1, 0.5)), "")


def _keys_at(section: Any, location: tuple[Any, ...]) -> list[str]:
    for step in location:
        if step in section.model_fields:
            annotation = section.model_fields[step].annotation
            section = next(
                (kind for kind in (annotation, *get_args(annotation)) if hasattr(kind, "model_fields")), section
            )
    return [field.alias or name for name, field in section.model_fields.items()]


def _line_of(text: str, location: tuple[Any, ...]) -> str:
    """Follows `location` down the file, so that a key is found in its own table and not in an earlier one."""
    keys = [re.findall(r"[\w-]+", re.split("[=#]", line)[0]) for line in text.split("\n")]
    at, found = 0, ""
    for step, following in zip(location, (*location[1:], 0), strict=False):
        lines = [number for number in range(at, len(keys)) if step in keys[number]]
        if lines:
            at = lines[following] if isinstance(following, int) and following < len(lines) else lines[0]
            found = f":{at + 1}"
    return found


def validated(form: type[Form], data: Any, file: str, text: str = "") -> Form:
    try:
        return form.model_validate(data)
    except ValidationError as failure:
        # A misspelt key also shows as a missing one, and is the better thing to be told of.
        error = min(failure.errors(), key=lambda found: found["type"] != "extra_forbidden")
    location, words, hint = error["loc"], error["msg"].removeprefix("Value error, "), ""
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
    found = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1] if place else ""
    return f"the character there is {found!a}" if found else ""


def read(form: type[Form], path: Path) -> Form:
    text = read_text(path, 1_000_000)
    try:
        data = tomllib.loads(text)
        json.dumps(data, allow_nan=False)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{path} is not valid TOML: {error}", _quote(text, str(error))) from None
    except (TypeError, ValueError):
        raise UsageError(f"{path} holds a date, a time, inf or nan", "put it in quotes") from None
    return validated(form, data, str(path), text)
