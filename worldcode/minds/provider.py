"""One OpenAI-compatible server: what is retried, what stops the run at once, and what the server cannot take."""

import json
import os
import random
import threading
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import urlsplit

import openai

from worldcode_library import encoding

from ..wire.errors import Paused, UsageError
from .settings import Model
from .together import Halted

T = TypeVar("T")

_RESUME = "nothing of this tick was applied, and replies already received are kept; run again to resume"
_LONGEST_WAIT = 60  # seconds between tries
_NO_CREDIT = (
    "insufficient_quota",
    "billing_hard_limit",
    "credit balance",
    "insufficient credit",
    "insufficient balance",
)
_TOO_LONG = ("context_length", "context length", "context size", "context window", "too long")


class Filtered(Exception):
    """The server will not answer this one prompt. That is a refusal, and no outage."""


class _Passing(Exception):
    def __init__(self, what: str, detail: object, advice: str = "", wait: float = 0) -> None:
        self.what, self.detail, self.advice, self.wait = what, detail, advice, wait


def _is_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and url.isprintable()
    except ValueError:
        return False


def _asked_wait(error: openai.APIStatusError) -> float:
    for header, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        value = error.response.headers.get(header, "")
        if value.isascii() and value.replace(".", "", 1).isdecimal():
            return float(value) * unit
    return 0


def _objection(request: dict[str, Any], error: openai.APIStatusError) -> str | None:
    """The option that the server says it cannot take, if the request can do without it."""
    words = str(error).lower()
    signs = {
        "max_tokens": ("max_completion_tokens",),
        "temperature": ("temperature",),  # reasoning models have only one
        "response_format": (
            "response_format",
            "schema",
            "grammar",
        ),  # the prompt gives the form, and replies are checked
    }
    if error.status_code not in (400, 422, 500, 501):
        return None
    return next((key for key, said in signs.items() if key in request and any(word in words for word in said)), None)


class Provider:
    def __init__(self, model: Model) -> None:
        self.model = model
        url = model.base_url or os.environ.get("OPENAI_BASE_URL")
        self._key = os.environ.get(model.api_key_env, "").strip()
        if not url and not self._key:
            hint = f"give --base-url for a local server, or set {model.api_key_env}"
            raise UsageError(f"the model {model.name} has neither a server nor a key", hint)
        if url and not _is_url(url):
            hint = "for example http://127.0.0.1:8080/v1"
            raise UsageError("a base URL must be http:// or https://, then a host and perhaps a port", hint)
        if not (self._key.isascii() and self._key.isprintable()):
            raise UsageError(f"{model.api_key_env} holds a character that no key has", "copy the key again")
        # The client's own retries would also repeat a request that failed for lack of quota.
        self._client = openai.OpenAI(base_url=url, api_key=self._key or "unused", timeout=model.timeout, max_retries=0)
        # With its value, so that one schema which the server rejects does not change how others are sent.
        self._rejected: set[bytes] = set()

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text  # a shorter one is a placeholder

    def _adapted(self, request: dict[str, Any]) -> dict[str, Any]:
        sent = dict(request)
        for key in ("max_tokens", "temperature", "response_format") if self._rejected else ():
            if key in sent and encoding.encode([key, sent[key]]) in self._rejected:
                value = sent.pop(key)
                sent |= {"max_completion_tokens": value} if key == "max_tokens" else {}
        return sent

    def send(
        self, path: str, request: dict[str, Any], read: Callable[[Any], T], halt: threading.Event
    ) -> tuple[dict[str, Any], T, int]:
        """The request as it was sent, what `read` made of the answer, and how many tries had failed."""
        failed = 0
        while not halt.is_set():
            try:
                return *self._try(path, request, read), failed
            except _Passing as fault:
                if failed == self.model.retries:
                    tries = f" in {failed + 1} tries" * bool(failed)
                    raise self._paused(fault.what + tries, fault.detail, fault.advice) from None
                backoff = self.model.backoff * 2**failed * random.uniform(0.5, 1)
                halt.wait(min(max(backoff, fault.wait), _LONGEST_WAIT))
                failed += 1
        raise Halted

    def _try(self, path: str, request: dict[str, Any], read: Callable[[Any], T]) -> tuple[dict[str, Any], T]:
        sent = self._adapted(request)
        try:
            # `create` would walk every message and the schema again, which costs more than all the rest of a call.
            text = self._without_key(self._client.post(path, body=sent, cast_to=str))
        except openai.APIStatusError as error:
            if key := _objection(sent, error):
                self._rejected.add(encoding.encode([key, sent[key]]))
                return self._try(path, request, read)
            raise self._meaning(error) from None
        except openai.APITimeoutError as error:
            raise _Passing("did not answer", error, f"raise timeout, which is {self.model.timeout:g} s") from None
        except openai.APIConnectionError as error:
            raise _Passing("did not answer", error, "check that it is running") from None
        except (openai.OpenAIError, ValueError) as error:
            raise self._paused("failed", error) from None
        try:
            return sent, read(json.loads(text))
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):  # a 200 can carry anything
            raise _Passing("sent something other than an answer", text, "check the URL") from None

    def _meaning(self, error: openai.APIStatusError) -> Exception:
        status, words = error.status_code, str(error).lower()
        if status == 402 or (status < 500 and any(sign in words for sign in _NO_CREDIT)):
            return self._paused("says that the quota is used up", error, "add credit, or use another key")
        if status in (401, 403):
            return self._paused("refused the key", error, f"check {self.model.api_key_env}")
        if status == 404:
            return self._paused("has no such model or path", error, "check --model, and that the URL ends in /v1")
        if status == 429:
            advice = "lower concurrency in scenario.toml, or raise retries"
            return _Passing("is over a rate limit", error, advice, _asked_wait(error))
        if status in (408, 409) or status >= 500:
            return _Passing("failed", error, wait=_asked_wait(error))
        if "content_filter" in words or "content_policy" in words:
            return Filtered()
        if status == 413 or any(sign in words for sign in _TOO_LONG):
            return self._paused("finds the prompt too long", error, "lower prompt_chars under [[minds]]")
        return self._paused("refused the request", error, "check the model's name and settings")

    def _paused(self, what: str, detail: object, advice: str = "") -> Paused:
        shown = str(detail).replace(self._key, "[key]") if self._key else str(detail)
        message = f"the model server at {self._client.base_url.netloc.decode()} {what}: {' '.join(shown.split())[:300]}"
        return Paused(message, "; ".join(filter(None, [advice, _RESUME])))

    def close(self) -> None:
        self._client.close()
