"""What the tests of rulings share."""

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
    return [attempt(tick, text) for tick, text in enumerate(texts, first)]


def verdict(kind, text="so it goes", **more):
    """A scripted model's ruling."""
    return {"topic": text, "verdict": kind, "text": text, **more}


def pay(coins, to="ben"):
    return {"action": "pay", "args": {"to": to, "coins": coins}}


def fact(name, value=True, **more):
    return {"name": name, "value": value, "description": f"about {name}", **more}


def attempted(request):
    return json.loads(re.search(r"^The attempt:\n(.*)", request.last, re.MULTILINE)[1])["text"]


def coins(branch):
    return [guest["coins"] for guest in branch.state()["guests"].values()]


def by_name(branch):
    return {row["name"]: row for row in branch.facts()}
