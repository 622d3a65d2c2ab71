"""Asks models, or a person: from the record if it has the answer, and else within the budget."""

import threading
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from ..wire.errors import Paused
from . import answers
from .exchanges import Exchanges, Occasion, digest
from .failures import Filtered
from .settings import PERSON, Model
from .spending import CHARS_PER_TOKEN, USUAL_REPLY, Purse, Spend, cost_of

if TYPE_CHECKING:
    from .provider import Provider

Messages = list[dict[str, str]]

_SENDINGS = 3  # of one request, while its reply is cut short or a refusal: either may be the server's passing fault


class Reply(NamedTuple):
    text: str
    flaw: str | None  # why the text is of no use, if the server says so
    request: str  # a digest, by which the trace finds the exchange


def _size(texts: Iterable[str]) -> int:
    """In bytes, which follow tokens more closely than characters do in scripts other than Latin."""
    return sum(len(text.encode("utf-8", "replace")) for text in texts)


class Client:
    """With no `exchanges`, nothing is looked up or saved."""

    def __init__(self, models: dict[str, Model], exchanges: Exchanges | None, purse: Purse) -> None:
        self.models, self.exchanges, self.purse = models, exchanges, purse
        self.halt = threading.Event()
        self._providers: dict[str, Provider] = {}

    def connect(self, model: str) -> None:
        from .provider import Provider  # the openai package is slow to import

        if model not in self._providers:
            self._providers[model] = Provider(self.models[model])

    def complete(self, model: str, messages: Messages, schema: Any, occasion: Occasion, **sampling: Any) -> Reply:
        settings = self.models[model]
        sampling = {
            **settings.extra,
            "temperature": settings.temperature,
            "max_tokens": settings.max_tokens,
            **sampling,
        }
        request: dict[str, Any] = {"model": settings.name, "messages": messages}
        request |= {key: value for key, value in sampling.items() if value is not None}
        request |= {"response_format": {"type": "json_schema", "json_schema": schema}}
        name, size = digest(request), _size(message["content"] for message in messages)
        most = settings.max_tokens or USUAL_REPLY

        def send() -> dict[str, Any]:
            return self._send(model, "/chat/completions", request, answers.completion, size, most)

        for attempt in range(_SENDINGS):
            exchange = self._once(occasion, name, attempt, send)
            at_our_cap = exchange["tokens"]["completion"] >= (settings.max_tokens or float("inf"))
            if not exchange["flaw"] or at_our_cap:
                break
        return Reply(exchange["reply"], exchange["flaw"], name)

    def embed(self, model: str, texts: list[str], occasion: Occasion) -> Reply:
        """The reply is each text's vector, as base64 of signed bytes, with spaces between."""
        request = {"model": self.models[model].name, "input": texts, **self.models[model].extra}

        def send() -> dict[str, Any]:
            read = partial(answers.vectors, count=len(texts))
            sent = self._send(model, "/embeddings", request, read, _size(texts), 0)
            if sent["flaw"]:  # if it were kept, the run could never go on
                message = f"the model {request['model']} would not embed the memories of {occasion.agent}"
                raise Paused(message, "run again; or fork with a scenario that has other embeddings, or none")
            return sent

        exchange = self._once(occasion, digest(request), 0, send)
        return Reply(exchange["reply"], exchange["flaw"], digest(request))

    def consult(self, messages: Messages, answer: Callable[[], str], occasion: Occasion) -> Reply:
        """A person's answer is kept like a model's, so that a resumed tick does not ask again. A fork does ask."""
        request = {"model": PERSON, "messages": messages}
        free = {"flaw": None, "tokens": {"prompt": 0, "completion": 0}, "cost": None, "seconds": None, "retries": 0}
        exchange = self._once(
            occasion, digest(request), 0, lambda: {"request": request, "reply": answer(), **free}, shared=False
        )
        return Reply(exchange["reply"], None, digest(request))

    def _once(
        self, occasion: Occasion, request: str, attempt: int, send: Callable[[], Any], shared: bool = True
    ) -> dict[str, Any]:
        if self.exchanges is None:
            return dict(send())
        subject = self.exchanges.subject(occasion, request, attempt)
        found = self.exchanges.find(subject, occasion, shared)
        exchange, is_new = found or ({**occasion._asdict(), "reused": False, **send()}, True)
        if is_new:
            self.exchanges.save(subject, exchange)
        if is_new and found:
            self.purse.count_reuse()
        return exchange

    def _send(self, model: str, path: str, request: Any, read: Any, size: int, most: int) -> dict[str, Any]:
        settings, prompt = self.models[model], -(-size // CHARS_PER_TOKEN)
        with self.purse.promising(model, Spend(1, prompt + most, cost_of(settings, prompt, most) or 0)) as pay:
            began = time.monotonic()
            try:
                sent, answer, retries = self._providers[model].send(path, request, read, self.halt, self.purse.delay)
            except Filtered:
                sent, answer, retries = request, {"reply": "", "flaw": answers.REFUSED, "tokens": None}, 0
            guess = {"prompt": prompt, "completion": min(most, len(answer["reply"]) // CHARS_PER_TOKEN)}
            tokens = answer["tokens"] or {**guess, "estimated": True}
            exchange = {
                **{"reused": False, "request": sent, **answer, "tokens": tokens},
                "cost": cost_of(settings, tokens["prompt"], tokens["completion"]),
                **{"seconds": round(time.monotonic() - began, 3), "retries": retries},
            }
            pay(exchange)
        return exchange

    def close(self) -> None:
        self.halt.set()
        for provider in self._providers.values():
            provider.close()
