"""A person at the terminal, as an agent or a critic."""

import json
import shlex
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from ..protocol.descriptions import DefinitionDescription, ShapeDescription
from ..protocol.errors import Paused
from ..protocol.inputs import ActionCall
from ..text.invisible import printable
from .prompt_builder import Prompt
from .replies.forms import Unusable
from .replies.schemas import IDLE

_SCALARS: dict[str, tuple[tuple[type, ...], str]] = {
    "int": ((int,), "a whole number"),
    "float": ((int, float), "a number"),
    "bool": ((bool,), "true or false"),
}


class Person:
    """Shows prompts and reads answers. It writes to stderr, so that --json keeps stdout for itself."""

    def __init__(self) -> None:
        self._shown: dict[str, str] = {}  # by agent: the system message that was shown last

    def ask(self, agent: str, prompt: Prompt, read: Callable[[str], str]) -> str:
        """Asks until `read` takes the line. The goal and the actions are shown again only when they change."""
        system, user = (message["content"] for message in prompt.messages)
        _say(user if self._shown.get(agent) == system else f"{system}\n\n{user}")
        self._shown[agent] = system
        while True:
            print(f"{printable(agent)}> ", end="", file=sys.stderr, flush=True)
            try:
                return read(input())
            except (EOFError, OSError, UnicodeDecodeError):
                print(file=sys.stderr)
                hint = "nothing of this tick was applied; run again in a terminal to answer"
                raise Paused(f"the run waits for a person to answer for {agent}", hint) from None
            except Unusable as unusable:
                _say(f"That cannot be used: {unusable}.")


def _say(text: str) -> None:
    print(f"\n{printable(text)}", file=sys.stderr)


def _typed_value(name: str, word: str, shape: ShapeDescription) -> Any:
    """Read one argument. A slip of the finger is caught here, as the world's refusal would cost a tick."""
    value: Any = word
    if shape["kind"] != "str" and word not in shape.get("values", ()):
        with suppress(ValueError, RecursionError):
            value = json.loads({"True": "true", "False": "false", "None": "null"}.get(word, word))
    types, description = _SCALARS.get(shape["kind"], ((type(value),), ""))
    if type(value) not in types:
        raise Unusable(f"{name} must be {description}")
    return value


def _typed_call(words: list[str], actions: Mapping[str, DefinitionDescription]) -> ActionCall:
    """Read an action's name, followed by its arguments, each by position or as name=value."""
    name, *arguments = words
    if name not in actions:
        raise Unusable(f"the action must be one of {', '.join(actions)}")
    parameters = actions[name]["parameters"]
    texts = dict(word.split("=", 1) for word in arguments if word.partition("=")[0] in parameters and "=" in word)
    positional = [word for word in arguments if not (word.partition("=")[0] in parameters and "=" in word)]
    unnamed = [key for key in parameters if key not in texts]
    if len(positional) > len(unnamed):
        if not unnamed or parameters[unnamed[-1]]["shape"]["kind"] != "str":
            raise Unusable(f"{name} takes {', '.join(parameters) or 'no arguments'}")
        positional[len(unnamed) - 1 :] = [" ".join(positional[len(unnamed) - 1 :])]  # the last text needs no quotes
    texts |= zip(unnamed, positional, strict=False)
    args = {key: _typed_value(key, word, parameters[key]["shape"]) for key, word in texts.items()}
    return {"action": name, "args": args}


def typed_plan(line: str, actions: Mapping[str, DefinitionDescription]) -> Any:
    """Read a line as a plan, in the JSON form that a model would give.

    The line is `pay r1 5`, `pay to=r1 amount=5`, several with " ; " between, or JSON. An empty line lets the tick pass.
    """
    if line.lstrip().startswith("{"):
        try:
            return json.loads(line)
        except (ValueError, RecursionError):
            raise Unusable("it is not valid JSON") from None
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = lexer.escape = ""
    lexer.quotes = '"'  # an apostrophe is part of a word
    calls: list[list[str]] = [[]]
    try:
        for word in lexer:
            if word == ";":
                calls.append([])
            else:
                calls[-1].append(word)
    except ValueError:
        raise Unusable("a quotation mark is not closed") from None
    return {"plan": [_typed_call(words, actions) for words in calls if words] or [{"action": IDLE}]}
