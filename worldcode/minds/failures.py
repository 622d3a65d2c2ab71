"""What a model server's error means. Servers agree on little but the status, so their words are read too."""

import json
import re
from email.utils import parsedate_to_datetime
from time import time
from typing import Any, NamedTuple

RESUME = "nothing of this tick was applied, and replies already received are kept; run again to resume"

_NO_CREDIT = (
    "insufficient_quota",
    "billing_hard_limit",
    "credit balance",
    "insufficient credit",
    "insufficient balance",
)
_BAD_KEY = ("invalid_api_key", "api_key_invalid", "api key not valid", "incorrect api key")
_FILTERED = ("content_filter", "content_policy", "flagged")
_TOO_LONG = (
    *("context_length", "context length", "context size", "context window"),
    *("too long", "input token count", "maximum model length"),
)
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")  # as a choice's finish_reason
_UNSUPPORTED = ("unsupported", "not support", "deprecated")


class Filtered(Exception):
    """The server will not answer this one prompt. That is a refusal, and no outage."""


class Failure(Exception):
    """One that `passes` is worth another try, after at least `wait` seconds."""

    def __init__(self, what: str, detail: object, advice: str = "", passes: bool = False, wait: float = 0) -> None:
        self.what, self.detail, self.advice, self.passes, self.wait = what, detail, advice, passes, wait


class Complaint(NamedTuple):
    status: int
    text: str
    wait: float = 0

    @property
    def is_a_page(self) -> bool:
        return self.text.lstrip().startswith("<")

    @property
    def gist(self) -> str:
        title = re.search(r"(?i)<title>([^<]+)", self.text) if self.is_a_page else None
        return f"(a web page: {title[1].strip()})" if title else self.text

    def says(self, *signs: str) -> bool:
        words = self.text.lower()
        return any(sign in words for sign in signs)


def asked_wait(headers: Any) -> float:
    for header, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        value = headers.get(header, "")
        if value.isascii() and value.replace(".", "", 1).isdecimal():
            return float(value) * unit
    try:
        return max(parsedate_to_datetime(str(headers.get("retry-after"))).timestamp() - time(), 0)
    except (ValueError, OverflowError):
        return 0


def hidden_in(answer: Any) -> Complaint | None:
    """A server that has already said 200 tells of a failure in the body."""
    match answer:
        case {"error": {"code": int(code)} as error} if 400 <= code < 600:
            return Complaint(code, json.dumps(error))
        case {"choices": [{"finish_reason": ending}, *_]} if ending in _BROKEN_OFF:
            return Complaint(500, f"the reply broke off: {ending}")
    return None


def objection(complaint: Complaint, request: dict[str, Any]) -> str | None:
    """The option that the server says it cannot take, if the request can do without it."""
    if complaint.status not in (400, 422, 500, 501) or complaint.is_a_page or complaint.says(*_TOO_LONG, *_FILTERED):
        return None
    objects_to = {
        "max_tokens": complaint.says("max_completion_tokens"),
        # Reasoning models have only one. A value that is out of range is the user's to mend.
        "temperature": complaint.says("temperature") and complaint.says(*_UNSUPPORTED),
        "response_format": complaint.says("response_format", "schema", "grammar"),
    }
    return next((key for key, does in objects_to.items() if does and key in request), None)


def meaning(complaint: Complaint, key_variable: str) -> Failure | Filtered:
    status, detail = complaint.status, f"{complaint.status} {complaint.gist}"
    if status in (400, 403) and complaint.says(*_FILTERED):
        return Filtered()
    if (status == 402 and not complaint.wait) or (status < 500 and complaint.says(*_NO_CREDIT)):
        return Failure("says that the quota is used up", detail, "add credit, or use another key")
    if status in (401, 403) or (status == 400 and complaint.says(*_BAD_KEY)):
        return Failure("refused the key", detail, f"check {key_variable}")
    if status == 404:
        return Failure("has no such model or path", detail, "check --model, and that the URL ends in /v1")
    if status == 413 or (status == 400 and complaint.says(*_TOO_LONG)) or complaint.says("request too large"):
        return Failure("finds the prompt too long", detail, "lower prompt_chars under [[minds]], or max_tokens")
    if complaint.says("physical batch size"):  # llama.cpp says 500, though it will never pass
        return Failure(
            "finds a text too long to embed", detail, "start it with a larger --batch-size and --ubatch-size"
        )
    if status == 501:
        return Failure("does not offer this", detail, "for embeddings, start it with them switched on")
    if status in (402, 429):
        advice = "lower concurrency in scenario.toml, or raise retries"
        return Failure("is over a rate limit", detail, advice, True, complaint.wait)
    if status in (408, 409) or status >= 500:
        return Failure("failed", detail, "", True, complaint.wait)
    return Failure("refused the request", detail, "check the model's name and settings")
