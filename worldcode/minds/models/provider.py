"""One OpenAI-compatible server: what is retried, what stops the run at once, and what the server cannot take."""

import json
import logging
import os
import random
import re
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import openai

from worldcode_library import encoding

from ...protocol.errors import Paused, UsageError
from ..concurrency import Halted
from ..settings import Model
from . import encoded, failures
from .answers import Answer
from .connections import Connections
from .failures import RESUME, Complaint, Doubtful, Failure
from .requests import Option, Request

_LONGEST_BACKOFF, _LONGEST_WAIT = 60, 300  # seconds between tries: of our choosing, and at the server's asking
_QUIET = 30  # seconds before the same notice is given again
_BOUNDS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minItems", "maxItems", "maxLength"}
_OPTIONS: tuple[Option, ...] = ("max_tokens", "temperature", "response_format")
_USUAL_KEY = "OPENAI_API_KEY"
_log = logging.getLogger("worldcode")


def _is_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and url.isprintable()
    except ValueError:
        return False


def _headers_for(key: str) -> dict[str, Any]:
    """Headers that leave out what the client would add from the environment, which belongs with the usual key."""
    lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
    names = ["OpenAI-Organization", "OpenAI-Project", *(line.partition(":")[0].strip() for line in lines)]
    left_out = {name: openai.Omit() for name in names if name.lower() not in ("", "authorization", "content-type")}
    return {**left_out, "Authorization": f"Bearer {key}"}


def _unbounded(schema: Any) -> Any:
    """A JSON Schema without its bounds on numbers and lengths."""
    if isinstance(schema, dict):  # a property may have a bound's name, but its value is then a schema
        return {key: _unbounded(part) for key, part in schema.items() if key not in _BOUNDS or isinstance(part, dict)}
    return list(map(_unbounded, schema)) if isinstance(schema, list) else schema


def _plainer_form(form: dict[str, Any]) -> dict[str, Any] | None:
    """The next simpler `response_format`: the schema without its bounds, then any JSON, then none."""
    if form["type"] != "json_schema":
        return None
    unbounded: dict[str, Any] = _unbounded(form)
    return unbounded if unbounded != form else {"type": "json_object"}


def _without_option(request: Request, option: Option) -> Request:
    """The request with the next best thing for an option that the server rejects, if there is one.

    The prompt gives the form of the reply too, and every reply is checked.
    """
    simpler = request.copy()
    del simpler[option]
    if option == "max_tokens":
        simpler["max_completion_tokens"] = request["max_tokens"]
    elif option == "response_format" and (form := _plainer_form(request["response_format"])):
        simpler["response_format"] = form
    return simpler


class Provider:
    """The connection to one model's server."""

    def __init__(self, model: Model) -> None:
        self.model = model
        url = model.base_url or os.environ.get("OPENAI_BASE_URL") or None
        self._key = os.environ.get(model.api_key_env, "").strip()
        if not url and not self._key:
            hint = f"give --base-url for a local server, or set {model.api_key_env}"
            raise UsageError(f"the model {model.name} has neither a server nor a key", hint)
        if url and not _is_url(url):
            hint = "for example http://127.0.0.1:8080/v1"
            raise UsageError("a base URL must be http:// or https://, then a host and perhaps a port", hint)
        if not (self._key.isascii() and self._key.isprintable()):
            raise UsageError(f"{model.api_key_env} holds a character that no key has", "copy the key again")
        new_client = partial(
            openai.OpenAI,
            base_url=url,
            api_key=self._key or "unused",
            default_headers=None if model.api_key_env == _USUAL_KEY else _headers_for(self._key or "unused"),
        )
        is_plain_http = bool(url and url.startswith("http:"))
        self._connections = Connections(new_client, is_plain_http, model.timeout)
        self._name = f"the model server at {self._connections.base_url.netloc.decode()}"
        # Each rejected option with its value, so that one rejected schema does not change how others are sent.
        self._rejected: set[bytes] = set()
        self._noticed: dict[str, float] = {}  # by notice: when it may be given again

    def _without_key(self, text: str, however_short: bool = False) -> str:
        """Blank out the API key in text from the server.

        A short key is mostly a placeholder, such as "x", and must not spoil the words that happen to hold it.
        """
        for spelling in (self._key, json.dumps(self._key)[1:-1], self._key.replace("/", "\\/")):
            if len(self._key) >= 8:
                text = text.replace(spelling, "[key]")
            elif self._key and however_short:
                text = re.sub(rf"(?<!\w){re.escape(spelling)}(?!\w)", "[key]", text)
        return text

    def notice(self, what: str) -> None:
        """Warn the user of what the server does, unless the same was said just now."""
        if self._noticed.get(what, 0) < (now := time.monotonic()):
            self._noticed[what] = now + _QUIET
            _log.warning("%s %s", self._name, what)

    def _adapted(self, request: Request) -> Request:
        """The request without whatever this server has rejected before."""
        if self._rejected:
            for option in _OPTIONS:
                while option in request and encoding.encode([option, request[option]]) in self._rejected:
                    request = _without_option(request, option)
        return request

    def plainer(self, request: Request) -> list[Request]:
        """The request with each simpler form of reply that is left to try, down to none at all."""
        requests = [self._adapted(request)]
        while "response_format" in requests[-1]:
            requests.append(self._adapted(_without_option(requests[-1], "response_format")))
        return requests[1:]

    def settle_for(self, accepted: Request, request: Request) -> None:
        """From now on, send the form of reply in `request` as it is in `accepted`, which is one of the `plainer`."""
        form = request.get("response_format")
        while form is not None and form != accepted.get("response_format"):
            self._rejected.add(encoding.encode(["response_format", form]))
            form = _plainer_form(form)

    def send(
        self,
        path: str,
        request: Request,
        read: Callable[[Any], Answer],
        halt: threading.Event,
        delay: Callable[[], float],
        retry_doubtful: bool = True,
    ) -> tuple[Request, Answer, int]:
        """The request as it was sent, what `read` made of the answer, and how many tries had failed.

        Each try first waits for as long as `delay` says, as the server counts failed ones too.
        Raises Doubtful for an error that may belong to the prompt, and Paused for any other.
        """
        failed = 0
        while not halt.wait(delay()):
            try:
                return *self._try(path, request, read), failed
            except Failure as failure:
                is_final = not failure.is_transient or failed == self.model.retries or failure.wait > _LONGEST_WAIT
                if failure.complaint and (is_final or not retry_doubtful):
                    cause = self._without_key(failure.complaint.cause, however_short=True)
                    raise Doubtful(failure.complaint.status, cause, self._paused(failure, failed + 1)) from None
                if is_final:
                    raise self._paused(failure, failed + 1) from None
                self.notice(f"{failure.what}; trying again")
                backoff = min(self.model.backoff * 2**failed, _LONGEST_BACKOFF) * random.uniform(0.5, 1)
                halt.wait(max(backoff, failure.wait))
                failed += 1
        raise Halted

    def _post(self, path: str, request: Request) -> str | Complaint:
        """Send the request once. Gives the body of the answer, or the server's error."""
        try:
            # Given data, the client walks every message and the schema, which costs more than all the rest of a call.
            return self._without_key(self._connections.post(path, encoded.encode(request)))
        except openai.APIStatusError as error:
            text = self._without_key(error.response.text)
            return Complaint(error.status_code, text, failures.asked_wait(error.response.headers))
        except openai.APITimeoutError as error:
            raise Failure(
                "did not answer", error, f"raise timeout, which is {self.model.timeout:g} s", is_transient=True
            ) from None
        except openai.APIConnectionError as error:
            raise Failure("did not answer", error, "check that it is running", is_transient=True) from None
        except (openai.OpenAIError, ValueError) as error:
            raise Failure("failed", error) from None

    def _try(self, path: str, request: Request, read: Callable[[Any], Answer]) -> tuple[Request, Answer]:
        """Send the request, and again at once without any option that the server rejects. Raises Failure."""
        sent = self._adapted(request)
        response = self._post(path, sent)
        if isinstance(response, str):
            body = None
            try:
                body = json.loads(response)
                if (complaint := failures.complaint_in(body)) is None:
                    return sent, read(body)
            except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError):
                # JSON without a reply, such as an empty list of choices, is how some servers block a prompt.
                blocked = Complaint(200, response) if isinstance(body, dict) else None
                raise Failure(
                    "sent something other than an answer",
                    response,
                    "check the URL",
                    is_transient=True,
                    complaint=blocked,
                ) from None
            response = complaint
        if unusable := failures.unusable_reply(response, sent):
            return sent, unusable
        if (option := failures.rejected_option(response, sent)) is None:
            raise failures.failure_for(response, self.model.api_key_env, is_embedding="messages" not in sent)
        self._rejected.add(encoding.encode([option, sent[option]]))
        if option != "max_tokens" and option not in _without_option(sent, option):  # max_tokens only changes its name
            self.notice(f"takes no {option}, so it is left out")
        return self._try(path, request, read)

    def _paused(self, failure: Failure, tries: int) -> Paused:
        what = f"{failure.what} in {tries} tries" if tries > 1 else failure.what
        detail = " ".join(self._without_key(str(failure.detail), however_short=True).split())[:300]
        advice = f"it asks for a wait of {failure.wait:,.0f} s" if failure.wait > _LONGEST_WAIT else failure.advice
        return Paused(f"{self._name} {what}: {detail}", f"{advice}; {RESUME}" if advice else RESUME)

    def cut_prompt(self, characters: int, tokens: int) -> Paused:
        """The error for a prompt that the server cut."""
        message = (
            f"{self._name} cut a prompt to fit its context: of {characters:,} characters, it read {tokens:,} tokens"
        )
        advice = (
            "give it a larger context (for Ollama, set OLLAMA_CONTEXT_LENGTH), or lower prompt_chars under [[minds]]"
        )
        return Paused(message, f"{advice}; {RESUME}")

    def close(self) -> None:
        self._connections.close()
