"""Reads the body of a model server's answer. One of another shape raises an error, and is then asked for again."""

import base64
from typing import Any

_CUT, REFUSED = "it was cut short", "it was a refusal"
_CUT_BY = ("length", "repetition")  # the second is vLLM's
_LONGEST_REPLY = 1_000_000


def _tokens(usage: Any) -> dict[str, int] | None:
    if not isinstance(usage, dict):
        return None
    counts = {"prompt": usage.get("prompt_tokens"), "completion": usage.get("completion_tokens", 0)}
    known = {key: count for key, count in counts.items() if type(count) is int and 0 <= count < 1 << 40}
    return known if len(known) == 2 else None


def completion(answer: Any) -> dict[str, Any]:
    choice = answer["choices"][0]
    content, ending = choice["message"].get("content") or "", choice.get("finish_reason")
    if isinstance(content, list):  # some servers give it in parts
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    refused = choice["message"].get("refusal") or ending == "content_filter"
    flaw = _CUT if ending in _CUT_BY or len(content) > _LONGEST_REPLY else REFUSED if refused else None
    if not isinstance(content, str):
        raise TypeError(content)
    return {"reply": content[:_LONGEST_REPLY], "flaw": flaw, "tokens": _tokens(answer.get("usage"))}


def _packed(vector: list[float]) -> str:
    """As whole numbers, whose products add up to the same on any machine."""
    scale = 127 / (max(map(abs, vector)) or 1)
    return base64.b64encode(bytes(round(part * scale) & 255 for part in vector)).decode()


def vectors(answer: Any, count: int) -> dict[str, Any]:
    rows = sorted(answer["data"], key=lambda row: row.get("index", 0))
    if len(rows) != count or len({len(row["embedding"]) for row in rows}) != 1:
        raise ValueError("not one vector for each text")
    reply = " ".join(_packed(row["embedding"]) for row in rows)
    return {"reply": reply, "flaw": None, "tokens": _tokens(answer.get("usage"))}
