"""Finds out whether a server cut a prompt to fit its context, as Ollama does without a word.

No ratio of characters to tokens holds for every tokenizer, so a low count only raises the question. The server
answers it: the halves of a prompt that it read whole count up to the same number as the prompt.
"""

import re
import secrets
import threading
from collections.abc import Callable

from ...protocol.side_records import Message

Count = Callable[[list[Message]], int]  # sends a prompt, and gives the server's count of its tokens, or 0

# Tokenizers split a text about here before they look anything up, so each piece takes a token or more.
_PIECE = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]{1,2}|[^\w\s]?[^\W\d_]{1,12}|\d{1,3}|[^\w\s]+")
_SMALLEST_CONTEXT = 400  # tokens; a lower count is a placeholder, or leaves out what the server had cached
_LOW = 0.8  # tokens to a piece
_HIGH = 1.5
_SPARSE = 4.4  # characters to a token, which a long prompt with JSON in it seldom reaches
_LONG = 1_000  # tokens
_SLACK = 24  # tokens, for the seams between the halves


def _pieces(messages: list[Message]) -> int:
    """About the fewest tokens that any tokenizer would make of the prompt."""
    return sum(len(_PIECE.findall(message["content"])) for message in messages)


def _is_a_context_size(tokens: int) -> bool:
    """Whether a count is a usual size of context, give or take the few tokens that a server keeps for itself."""
    if tokens <= _LONG:
        return abs(tokens - 512) <= 5
    return (tokens + 5) % 1024 <= 10 or tokens % 1000 == 0


def looks_cut(messages: list[Message], tokens: int) -> bool:
    """Guess from the count alone whether the prompt was cut, for when the server cannot be asked."""
    return _is_a_context_size(tokens) and tokens < _LOW * _pieces(messages)


def _slice(messages: list[Message], start: float, end: float) -> list[Message]:
    """That share of each message. A number goes first, so that no cache can take part of the count away."""
    parts = [message["content"] for message in messages]
    parts = [text[int(start * len(text)) : int(end * len(text))] for text in parts]
    parts[0] = f"{10**11 + secrets.randbelow(10**11)} {parts[0]}"
    parts[-1] += "\nReply in JSON."  # JSON mode refuses a prompt without the word
    return [{**message, "content": text} for message, text in zip(messages, parts, strict=True)]


class CutDetector:
    """Tells whether one model's server cut a prompt. It learns in the course of a run how that server counts."""

    def __init__(self) -> None:
        self._lock = threading.Lock()  # one prompt is measured at a time, and its result spares the others
        self._efficiency = 1.0  # falls once the tokenizer is known to need fewer tokens than is usual
        self._longest_whole = 0  # in pieces, of the prompts that were measured
        self._pieces_by_count: dict[int, int] = {}
        self._verdicts: dict[int, bool] = {}  # for counts that say the same of any prompt

    def _is_doubtful(self, tokens: int, pieces: int, fewest: float) -> bool:
        """Whether the count is suspect enough to pay for measuring the prompt."""
        shorter = self._pieces_by_count[tokens] = min(pieces, self._pieces_by_count.get(tokens, pieces))
        if pieces <= self._longest_whole:
            return False
        has_stopped_growing = pieces > shorter + _SLACK and tokens < _HIGH * pieces
        return tokens < self._efficiency * fewest or _is_a_context_size(tokens) or has_stopped_growing

    def was_cut(self, messages: list[Message], tokens: int, count: Count) -> bool:
        """Whether the server, which counted `tokens`, read only a part of the prompt. It may call `count`."""
        text = "".join(message["content"] for message in messages)
        if not _SMALLEST_CONTEXT <= tokens < len(text.encode("utf-8", "replace")):  # a token holds a byte or more
            return False
        pieces = _pieces(messages)
        fewest = max(_LOW * pieces, len(text) / _SPARSE if tokens > _LONG else 1)
        with self._lock:
            if not self._is_doubtful(tokens, pieces, fewest):
                return False
            if tokens in self._verdicts:
                return self._verdicts[tokens] or looks_cut(messages, tokens)
            empty = count(_slice(messages, 0, 0))
            if not empty or empty == tokens:  # the server's counts do not follow the prompt
                self._verdicts[tokens] = False
                return looks_cut(messages, tokens)
            uncut = count(_slice(messages, 0, 0.5)) + count(_slice(messages, 0.5, 1)) - empty
            least = 0.99 * uncut - _SLACK
            # The first count may have been low only because it left out what the server had cached.
            if tokens < least and count(_slice(messages, 0, 1)) < least:
                self._verdicts[tokens] = True
                return True
            self._longest_whole = pieces
            self._efficiency = min(self._efficiency, 0.9 * max(uncut, tokens) / fewest)
            return False
