"""Finds the JSON objects that a reply gives as its answer, and leaves out those in the model's thinking.

Models mark their thinking in many ways, so every tag is taken to hold thinking unless it is known to hold an answer.
A mistake in that direction costs a repair. In the other, an agent would carry out a plan that it had rejected.
"""

import json
import re
from typing import Any, NamedTuple

_MARK = re.compile(
    r"""
      (?P<brace>[{}])
    | (?P<final><\|channel\|>\s*final|assistantfinal)
    | (?P<channel><\|channel\|?>|\A\s*analysis(?=[A-Z]))
    | (?P<fence>```[^\W\d][\w-]*|```)
    | [<◁]\|?(?P<tag>/?[^\W\d][\w:.▁-]{0,60})(?:\s[^<>{}\n]{0,200})?\|?[>▷]
    | \[(?P<bracket>/?[A-Za-z][A-Za-z_ ]{1,40})\](?!\(http)
    """,
    re.VERBOSE,
)
_OBJECT_START = re.compile(r"""\{\s*(?:\}|["']?(?P<key>\w+)["']?\s*:|")""")
_BEGINS, _ENDS = re.compile(r"(?:begin|start)_(?:of_)?(.+)"), re.compile(r"(?:/|end_(?:of_)?)(.+)|(.+)_end")
_THINKING = re.compile(r"think|thought|reason|analy|scratch|reflect|monologue|draft")
_ANSWER = re.compile(
    r"(?:final_?)?(?:answer|response|reply|output|result|solution|json)|final|actions?|patch|ruling|tool_calls?|box"
)
# Formatting, and the tokens of a chat template that a server let through.
_NEUTRAL = re.compile(r"s|p|b|i|br|pre|code|im|im_start|start|end|message|constrain|return|assistant|eo[st]\w*|text")
_TYPE = re.compile(r"\w|int|integer|float|double|number|bool|boolean|str|string|object|any")
_TURN = re.compile(r"turn|sentence|endoftext")
# A plan or a decision in prose is thinking. One that is a single object, and all of the reply, is the answer.
_WRAPPED = re.compile(r"<(plan|decision)>\s*(\{.*\})\s*</\1>", re.DOTALL | re.IGNORECASE)
_MOST_MALFORMED = 1_000  # each takes a pass over the text


class Candidate(NamedTuple):
    """An object outside the model's thinking."""

    value: dict[str, Any] | None  # None if it is not valid JSON
    keys: frozenset[str]  # of one that is not valid, only the first


class Scan(NamedTuple):
    """What a reply holds."""

    candidates: list[Candidate]
    has_thinking: bool


class _Scanner:
    """Reads from left to right and steps over each whole object, so a tag within a JSON string is only text."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.candidates: list[Candidate] = []
        self.has_thinking = False
        self.open_tag: str | None = None  # of the thinking that the scanner is in
        self.inner_tags: set[str] = set()  # opened within that thinking
        self.depth = 0  # of the braces of a malformed object, whose inner objects are no answers
        self.malformed = 0

    def scan(self) -> Scan:
        position = 0
        while mark := _MARK.search(self.text, position):
            position = mark.end()
            if mark["brace"] == "{":
                position = self._object(mark.start())
            elif mark["brace"]:
                self.depth = max(self.depth - 1, 0)
            elif mark["final"]:
                self._end_unopened_thinking()
            elif mark["channel"]:
                self._begin_thinking("channel")
            elif mark["fence"]:
                self._fence(mark["fence"].lstrip("`").lower())
            else:
                self._tag(mark)
        if self.depth:  # what broke off may have been the answer, whatever its first key
            self.candidates.append(Candidate(None, frozenset()))
        return Scan(self.candidates, self.has_thinking)

    def _object(self, start: int) -> int:
        """Reads what begins with the brace at `start`, and gives the position at which to go on."""
        opening = _OBJECT_START.match(self.text, start)
        if not opening:
            if self.depth:
                self.depth += 1
            return start + 1
        is_candidate = self.open_tag is None and not self.depth
        try:
            value, end = json.JSONDecoder().raw_decode(self.text, start)
        except json.JSONDecodeError as error:
            self.malformed += 1
            if self.malformed > _MOST_MALFORMED:
                raise
            if self.open_tag is not None:
                return start + 1
            if is_candidate:
                self.candidates.append(Candidate(None, frozenset([opening["key"] or ""])))
            outside_strings = re.sub(r'"(?:[^"\\]|\\.)*"', "", self.text[start : error.pos])
            self.depth += outside_strings.count("{") - outside_strings.count("}")
            return error.pos
        if is_candidate:
            self.candidates.append(Candidate(value, frozenset(value)))
        return end

    def _begin_thinking(self, tag: str) -> None:
        if self.open_tag is None and not self.depth:
            self.open_tag = tag
            self.inner_tags = set()
            self.has_thinking = True
        else:
            self.inner_tags.add(tag)

    def _end_unopened_thinking(self) -> None:
        """Count all so far as thinking. A chat template often puts the opening tag in the prompt."""
        self.candidates = []
        self.open_tag = None
        self.depth = 0
        self.has_thinking = True

    def _fence(self, language: str) -> None:
        if _THINKING.search(language):
            self._begin_thinking("```")
        elif not language and self.open_tag == "```":
            self.open_tag = None

    def _tag(self, mark: re.Match[str]) -> None:
        """Begin or end a stretch of thinking, if this tag does so."""
        name = re.sub(r"[ ▁-]", "_", (mark["tag"] or mark["bracket"]).lower())
        if mark[0].endswith("/>"):  # it holds nothing
            return
        ending, beginning = _ENDS.fullmatch(name), _BEGINS.fullmatch(name)
        if ending or mark[0] == "<channel|>":
            name = (ending[1] or ending[2]) if ending else name
            if name == self.open_tag:
                self.open_tag = None
            elif self.open_tag is None:
                if _holds_thinking(name):
                    self._end_unopened_thinking()
            elif _THINKING.search(name) and name not in self.inner_tags:
                self._end_unopened_thinking()  # what seemed to open it was a stray word in brackets
            return
        name = beginning[1] if beginning else name
        before = self.text[mark.start() - 1] if mark.start() else "\n"
        if mark["bracket"]:  # prose has brackets too, as in "see [note]"
            is_a_tag = _THINKING.search(name) or mark["bracket"].isupper() or before in "\n}"
        else:  # and "List<int>"
            is_a_tag = not (before.isalnum() and _TYPE.fullmatch(name))
        if is_a_tag and _holds_thinking(name):
            self._begin_thinking(name)


def _holds_thinking(tag: str) -> bool:
    return not (_ANSWER.fullmatch(tag) or _NEUTRAL.fullmatch(tag) or _TURN.search(tag))


def scan(text: str) -> Scan:
    """Find the candidate answers in a reply. Raises ValueError or RecursionError if it is beyond reading."""
    wrapped = _WRAPPED.fullmatch(text.strip())
    return _Scanner(wrapped[2] if wrapped else text.strip()).scan()
