"""Attempts for a game master to rule on in the tavern, and the parts of a scripted ruling."""

import json
import re

TIP = '''
@action
def tip(world, ctx):
    """Give ben a coin."""
    pay(world, ctx, "ben", 1)
'''


def attempt(tick, text, agent="ada"):
    return {"tick": tick, "agent": agent, "action": "attempt", "args": {"text": text}}


def one_a_tick(*texts, first=1):
    """Ada's attempts, on consecutive ticks."""
    return [attempt(tick, text) for tick, text in enumerate(texts, first)]


def verdict(kind, text="so it goes", **fields):
    """A scripted model's ruling."""
    return {"topic": text, "verdict": kind, "text": text, **fields}


def pay(coins, to="ben"):
    return {"action": "pay", "args": {"to": to, "coins": coins}}


def fact(name, value=True, **fields):
    return {"name": name, "value": value, "description": f"about {name}", **fields}


def attempted(request):
    """The text of the attempt that a game master's prompt asks about."""
    return json.loads(re.search(r"^The attempt:\n(.*)", request.last, re.MULTILINE)[1])["text"]


def coins(branch):
    """Each guest's coins."""
    return [guest["coins"] for guest in branch.state()["guests"].values()]


def by_name(branch):
    """The branch's facts, by name."""
    return {row["name"]: row for row in branch.facts()}
