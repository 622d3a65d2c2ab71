"""Talks to any OpenAI-compatible server, and keeps each reply from the moment that it arrives."""

import os
import time
from typing import Any, NamedTuple

import openai

from worldcode_library import encoding
from worldcode_library.store import Store

from ..wire.errors import Paused, UsageError

_RESUME = "nothing of this tick was applied, and replies already received are kept; run again to resume"


class Reply(NamedTuple):
    text: str
    flaw: str | None  # why the text is of no use, if the server says so


class Client:
    def __init__(self, settings: dict[str, Any], store: Store, branch: str) -> None:
        self.settings, self.store, self.branch = settings, store, branch
        url = settings.get("base_url") or os.environ.get("OPENAI_BASE_URL")
        self._key = os.environ.get(settings["api_key_env"], "").strip()
        if not url and not self._key:
            hint = f"give --base-url for a local server, or set {settings['api_key_env']}"
            raise UsageError(f"the model {settings['name']} has neither a server nor a key", hint)
        if url and not url.startswith(("http://", "https://")):
            raise UsageError("a base URL must start with http:// or https://", "for example http://127.0.0.1:8080/v1")
        self._client = openai.OpenAI(
            base_url=url, api_key=self._key or "unused", timeout=settings["timeout"], max_retries=settings["retries"]
        )
        self._takes_schemas = True

    def ask(self, messages: list[dict[str, str]], schema: dict[str, Any], occasion: dict[str, Any]) -> Reply:
        """`occasion` names the commit and agent. The same request on the same occasion is never paid for twice."""
        sampling = {
            key: self.settings[key] for key in ("temperature", "max_tokens") if self.settings.get(key) is not None
        }
        request = {"model": self.settings["name"], "messages": messages, **sampling}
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
        try:
            return request, self._client.chat.completions.create(**request)
        except openai.BadRequestError as error:
            if "response_format" in request and any(
                word in str(error).lower() for word in ("response_format", "schema")
            ):
                self._takes_schemas = False  # the prompt describes the form too, and every reply is checked
                return self._send(request)
            raise self._paused("refused the request", error, "check the model's name and settings") from None
        except (openai.AuthenticationError, openai.PermissionDeniedError) as error:
            raise self._paused("refused the key", error, f"check {self.settings['api_key_env']}") from None
        except openai.NotFoundError as error:
            raise self._paused(
                "has no such model or path", error, "check --model, and that the URL ends in /v1"
            ) from None
        except openai.APIConnectionError as error:
            raise self._paused("did not answer", error, "check that it is running") from None
        except (openai.OpenAIError, ValueError) as error:
            raise self._paused("failed", error, "") from None

    def _paused(self, what: str, error: object, advice: str) -> Paused:
        detail = str(error).replace(self._key, "[key]") if self._key else str(error)
        server = self._client.base_url.netloc.decode()
        return Paused(
            f"the model server at {server} {what}: {detail[:300]}", "; ".join(filter(None, [advice, _RESUME]))
        )

    def _read(self, completion: Any) -> dict[str, Any]:
        try:
            choice = completion.choices[0]
            text, usage = choice.message.content or "", completion.usage
            flaw = (
                "it was cut short"
                if choice.finish_reason == "length"
                else "it was a refusal"
                if choice.message.refusal
                else None
            )
            tokens = {"prompt": usage.prompt_tokens, "completion": usage.completion_tokens} if usage else None
            return {"reply": text + "", "flaw": flaw, "tokens": tokens}
        except (AttributeError, TypeError, IndexError):  # the client does not raise on a 200 with another body
            raise self._paused("sent something other than a completion", completion, "check the URL") from None

    def close(self) -> None:
        self._client.close()
