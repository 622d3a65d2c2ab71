"""Asks models, or a person: from the record if it has the answer, and else within the budget."""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple

from ..settings import PERSON, Model
from . import answers
from .budgets import BudgetTracker
from .calls import Caller
from .exchanges import ExchangeLog, Occasion, digest

Messages = list[dict[str, str]]

_SENDINGS = 3  # of one request, while its reply is cut short or a refusal: either may be the server's passing fault


class Reply(NamedTuple):
    text: str
    flaw: str | None  # why the text is of no use, if the server says so
    request: str  # a digest, by which the trace finds the exchange


class Client:
    """With no `exchanges`, nothing is looked up or saved."""

    def __init__(self, models: dict[str, Model], exchanges: ExchangeLog | None, tracker: BudgetTracker) -> None:
        self.models, self.exchanges, self.tracker = models, exchanges, tracker
        self.halt = threading.Event()
        self._callers: dict[str, Caller] = {}

    def connect(self, model: str) -> None:
        from .provider import Provider  # the openai package is slow to import

        if model not in self._callers:
            self._callers[model] = Caller(model, Provider(self.models[model]), self.tracker, self.halt, self.exchanges)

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
        name = digest(request)
        for attempt in range(_SENDINGS):
            exchange = self._once(occasion, name, attempt, lambda: self._callers[model].call(request, occasion))
            at_our_cap = exchange["tokens"]["completion"] >= (settings.max_tokens or float("inf"))
            if at_our_cap or answers.kind_of(exchange["flaw"]) in (None, answers.PROMPT_REFUSED, answers.NOT_IN_FORM):
                break
        return Reply(exchange["reply"], exchange["flaw"], name)

    def embed(self, model: str, texts: list[str], occasion: Occasion) -> Reply:
        """The reply is each text's vector, as base64 of signed bytes, with spaces between.

        It has a flaw, and no vectors, if the server refuses these texts and embeds others.
        """
        request = {"model": self.models[model].name, "input": texts, **self.models[model].extra}
        exchange = self._once(occasion, digest(request), 0, lambda: self._callers[model].call(request, occasion))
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
            self.tracker.count_reuse()
        return exchange

    def close(self) -> None:
        self.halt.set()
        for caller in self._callers.values():
            caller.provider.close()
