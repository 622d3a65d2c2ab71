"""Talks to any OpenAI-compatible server, and keeps each reply from the moment that it arrives."""

import os
import time
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import openai

from worldcode_library import encoding
from worldcode_library.store import Store

from ..wire.errors import Paused, UsageError

_RESUME = "nothing of this tick was applied, and replies already received are kept; run again to resume"


class Reply(NamedTuple):
    text: str
    flaw: str | None  # why the text is of no use, if the server says so


def _is_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and url.isprintable()
    except ValueError:
        return False


def _sendable(message: dict[str, str]) -> dict[str, str]:
    """Half a surrogate pair, which a model can write, cannot be sent back to it."""
    return {**message, "content": message["content"].encode("utf-8", "backslashreplace").decode()}


def _flaw(choice: Any) -> str | None:
    if choice.finish_reason == "length":
        return "it was cut short"
    return "it was a refusal" if choice.message.refusal or choice.finish_reason == "content_filter" else None


class Client:
    def __init__(self, settings: dict[str, Any], store: Store, branch: str) -> None:
        self.settings, self.store, self.branch = settings, store, branch
        url = settings.get("base_url") or os.environ.get("OPENAI_BASE_URL")
        self._key = os.environ.get(settings["api_key_env"], "").strip()
        if not url and not self._key:
            hint = f"give --base-url for a local server, or set {settings['api_key_env']}"
            raise UsageError(f"the model {settings['name']} has neither a server nor a key", hint)
        if url and not _is_url(url):
            hint = "for example http://127.0.0.1:8080/v1"
            raise UsageError("a base URL must be http:// or https://, then a host and perhaps a port", hint)
        if not (self._key.isascii() and self._key.isprintable()):
            raise UsageError(f"{settings['api_key_env']} holds a character that no key has", "copy the key again")
        patience = {"timeout": settings["timeout"], "max_retries": settings["retries"]}
        self._client = openai.OpenAI(base_url=url, api_key=self._key or "unused", **patience)
        self._takes_schemas = self._takes_max_tokens = True

    def ask(self, messages: list[dict[str, str]], schema: dict[str, Any], occasion: dict[str, Any]) -> Reply:
        """`occasion` names the commit and agent. The same request on the same occasion is never paid for twice."""
        sampling = {
            key: self.settings[key] for key in ("temperature", "max_tokens") if self.settings.get(key) is not None
        }
        request = {"model": self.settings["name"], "messages": list(map(_sendable, messages)), **sampling}
        request["response_format"] = {"type": "json_schema", "json_schema": schema}
        subject = encoding.name("request", encoding.encode([occasion, request]))
        exchange = self.store.latest(self.branch, "exchange", subject)
        if exchange is None:
            began = time.monotonic()
            sent, completion = self._send(request)
            exchange = {
                **occasion,
                "request": sent,
                **self._read(completion),
                "seconds": round(time.monotonic() - began, 3),
            }
            self.store.append(self.branch, "exchange", subject, exchange)
        return Reply(exchange["reply"], exchange["flaw"])

    def _send(self, request: dict[str, Any]) -> tuple[dict[str, Any], Any]:
        if not self._takes_schemas:
            request = {key: value for key, value in request.items() if key != "response_format"}
        if not self._takes_max_tokens:
            request = {"max_completion_tokens" if key == "max_tokens" else key: value for key, value in request.items()}
        try:
            return request, self._client.chat.completions.create(**request)
        except openai.APIStatusError as error:
            if self._adapted(request, error):
                return self._send(request)
            raise self._paused(error, *self._meaning(error.status_code)) from None
        except openai.APIConnectionError as error:
            raise self._paused(error, "did not answer", "check that it is running") from None
        except (openai.OpenAIError, ValueError) as error:
            raise self._paused(error, "failed", "") from None

    def _adapted(self, request: dict[str, Any], error: openai.APIStatusError) -> bool:
        """Whether the server objects to an option that later requests can now do without."""
        words = str(error).lower()
        if error.status_code not in (400, 422, 500, 501):
            return False
        if "response_format" in request and ("response_format" in words or "schema" in words):
            self._takes_schemas = False  # the prompt describes the form too, and every reply is checked
            return True
        if "max_tokens" in request and "max_completion_tokens" in words:
            self._takes_max_tokens = False
            return True
        return False

    def _meaning(self, status: int) -> tuple[str, str]:
        if status in (400, 422):
            return "refused the request", "check the model's name and settings"
        if status in (401, 403):
            return "refused the key", f"check {self.settings['api_key_env']}"
        if status == 404:
            return "has no such model or path", "check --model, and that the URL ends in /v1"
        if status == 429:
            return "is over a limit", "check your quota, or lower concurrency in scenario.toml"
        return "failed", ""

    def _paused(self, error: object, what: str, advice: str) -> Paused:
        detail = str(error).replace(self._key, "[key]") if self._key else str(error)
        server = self._client.base_url.netloc.decode()
        return Paused(
            f"the model server at {server} {what}: {detail[:300]}", "; ".join(filter(None, [advice, _RESUME]))
        )

    def _read(self, completion: Any) -> dict[str, Any]:
        try:
            choice = completion.choices[0]
            text, usage = choice.message.content or "", completion.usage
            tokens = {"prompt": usage.prompt_tokens, "completion": usage.completion_tokens} if usage else None
            return {"reply": text + "", "flaw": _flaw(choice), "tokens": tokens}
        except (AttributeError, TypeError, LookupError):  # the client does not raise on a 200 with another body
            raise self._paused(completion, "sent something other than a completion", "check the URL") from None

    def close(self) -> None:
        self._client.close()
