"""What the tests of model servers share: a scenario, and scripted replies that depend only on the prompt."""

import threading
import zlib
from collections import Counter

from support.model_server import choice, error, plan, step, word_counts

KEY = "sk-scripted-0123456789"
WORK = choice("work")
DOWN = error(503, "overloaded")


def scenario(server, agents=3, top="", model="", mind="", rest="", retries=0):
    """A scenario for the market in which `server` plays everyone. The texts add lines to its tables."""
    return f"""
        {top}
        params.residents = {agents}
        [models.town]
        name = "scripted"
        base_url = "{server.url}"
        retries = {retries}
        backoff = 0
        {model}
        [[minds]]
        model = "town"
        {mind}
        {rest}
    """


def varied(request):
    """A script whose replies depend on the prompt's hash, so any change to a prompt is likely to change the history.

    Some of its plans are refused, which prompts a reflection.
    """
    number = zlib.crc32(request.prompt.encode())
    if request.form == "plan":
        return plan(step("pay", to="r0", amount=1 + number % 50), step("work", number % 2 + 1), note=f"note {number}")
    return {
        "reflection": {"text": f"lesson {number}", "evidence": request.memories[:1], "importance": 5},
        "simulation": {"steps": []},
        "pick": {"why": "the first", "choice": 1},
        "patch": {"why": "rents are high", "patch": "RENT = 12"},
        "answer": {"answer": "yes"},
    }[request.form]


class Outage:
    """Takes over a server. It fails the requests that `when` picks, and counts how often each other was answered."""

    def __init__(self, server, script=varied):
        self.when = lambda request: False
        self.failure = DOWN
        self.answered = Counter()
        self._counting = threading.Lock()
        server.script = self._around(script)
        server.embed = self._around(word_counts)

    def _around(self, script):
        def answer(request):
            if self.when(request):
                return self.failure
            with self._counting:
                self.answered[request.prompt] += 1
            return script(request)

        return answer

    def end(self):
        self.when = lambda request: False
