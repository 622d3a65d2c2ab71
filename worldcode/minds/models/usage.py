"""Reads the `usage` of a server's answer into one count of tokens, whichever way the server splits it."""

from typing import Any

from ...protocol.side_records import Tokens

_DETAILS = "prompt_tokens_details"
_CACHED = (f"{_DETAILS}.cached_tokens", "cache_read_input_tokens", "prompt_cache_hit_tokens", "cached_tokens")
_CACHE_WRITE = (
    f"{_DETAILS}.cache_write_tokens",
    f"{_DETAILS}.cache_creation_tokens",
    f"{_DETAILS}.cache_creation_input_tokens",
    "cache_creation_input_tokens",
    "cache_write_tokens",
)
_REASONING = ("completion_tokens_details.reasoning_tokens", "reasoning_tokens")


def _count(usage: Any, *paths: str) -> int:
    """The first count above zero at one of these dotted paths, or else 0."""
    for path in paths:
        value = usage
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        if type(value) in (int, float) and 0 < value < 1 << 40:
            return int(value)
    return 0


def tokens_in(usage: Any) -> Tokens:
    """The tokens that a server's `usage` reports. A count that it does not give is 0."""
    prompt = _count(usage, "prompt_tokens", "input_tokens")
    completion = _count(usage, "completion_tokens", "output_tokens")
    total = _count(usage, "total_tokens")
    cached, written, reasoning = _count(usage, *_CACHED), _count(usage, *_CACHE_WRITE), _count(usage, *_REASONING)
    unexplained = total - prompt - completion
    # Most servers count the cache's tokens within the prompt's. Anthropic's way is to count them apart.
    is_anthropic = not total and _count(usage, "cache_read_input_tokens", "cache_creation_input_tokens") > 0
    if is_anthropic or cached + written > prompt or cached + written in (unexplained, unexplained - reasoning):
        prompt += cached + written
    if not prompt:
        prompt = max(total - completion, 0)
    if reasoning > completion:  # so it cannot be a part of that count
        completion += reasoning
    tokens = Tokens(prompt=prompt, completion=max(completion, total - prompt))
    if cached:
        tokens["cached"] = cached
    if written:
        tokens["cache_write"] = written
    return tokens
