"""Work that must not grow faster than the world. It is counted in calls and queries, never in time."""

import sys
from contextlib import closing

import pytest

from support.harness import PRELUDE
from support.household import HOUSE, cast, plans
from support.model_server import plan
from support.model_server import step as planned_step
from worldcode.engine.programs import assemble
from worldcode.kernel.features import load_program
from worldcode.kernel.session import Session
from worldcode.kernel.transition import step
from worldcode.kernel.worker import FEATURES
from worldcode.protocol import inputs
from worldcode_library import commits, encoding, tick_records
from worldcode_library.store import Store
from worldcode_vm import deltas, key_order, meter
from worldcode_vm.runtime.text import interpolate, percent_format, to_repr, to_str
from worldcode_vm.state.journal import node_of

TOWN = """
class Hen(Record):
    name: str = ""
    eggs: int = 0
class World(Record):
    hens: list[Hen] = []
    people: dict[str, int] = {}
    newborn: list[str] = []
    offers: dict[str, int] = {}
    club: set[str] = set()
@setup
def begin(world, ctx, size: int = 0):
    world.people = {f"p{n}": n for n in range(size)}
    world.offers, world.club = dict(world.people), set(world.people)
    world.hens = [Hen(f"h{n // 2}", n) for n in range(size)]
@action
def miscount(world, ctx):
    if world.people[ctx.actor] % 2: del world.hens[0]
    else: world.hens[100].eggs = None
@action
def cull(world, ctx):
    last = len(world.hens) - 1
    herd, twin, stranger = world.hens, Hen(f"h{last // 2}", last), Hen("h0", -1)
    assert twin in herd and stranger not in herd and herd.index(twin, 3) == last and herd.index(herd[5]) == 5
    herd.remove(twin)
    try: herd.remove(twin)
    except ValueError: assert len(herd) == last
    else: assert False
@agents
def everyone(world): return list(world.people) + world.newborn
@action
def refused(world, ctx):
    world.offers[ctx.actor] = world.offers.pop(ctx.actor)
    del world.offers[next(iter(world.offers))]
    world.club.remove(ctx.actor)
    require(False, "no")
@action
def leave(world, ctx):
    if world.people[ctx.actor] % 2: del world.people[ctx.actor]
@action
def bear(world, ctx): world.people[ctx.actor + "'s child"] = 0
@action
def bear_into_list(world, ctx): world.newborn.append(ctx.actor + "'s child")
"""


@pytest.fixture(scope="module")
def session():
    made = Session(load_program(assemble(PRELUDE + TOWN), FEATURES, print))
    yield made
    made.close()
    made.program.close()


def everyone_takes(session, action, size):
    session.load_state({})
    session.tick = 0  # the order of the acts depends on it, and must not depend on which tests came before
    step(session, [{"kind": "setup", "seed": 0, "params": {"size": size}}])
    return [inputs.act(name, action, {}) for name in session.roster]


def calls_made(work, counts=lambda code: True):
    """How many Python functions `work` calls, of those that `counts` picks."""
    calls = []
    sys.setprofile(lambda frame, event, _: event == "call" and counts(frame.f_code) and calls.append(None))
    try:
        work()
    finally:
        sys.setprofile(None)
    return len(calls)


def test_refused_deletions_refill_each_container_once_a_tick(session):
    acts = everyone_takes(session, "refused", 200)
    before = session.dump()
    assert calls_made(lambda: step(session, acts), lambda code: code is key_order.restore.__code__) == 2
    assert session.dump() == before


@pytest.mark.parametrize("action", ["leave", "bear", "bear_into_list"])
def test_deaths_and_births_do_not_list_the_agents_each_time(session, action):
    def listings(size):
        acts = everyone_takes(session, action, size)
        return calls_made(lambda: step(session, acts), lambda code: code is Session.list_agents.__code__)

    assert listings(200) <= 2
    assert listings(20) <= 2
    assert len(session.roster) == (10 if action == "leave" else 40)


def test_looking_for_a_record_in_a_list_takes_no_call_for_each_item(session):
    def calls(size):
        acts, outcomes = everyone_takes(session, "cull", size)[:1], []
        count = calls_made(lambda: outcomes.extend(step(session, acts).outcomes))
        assert outcomes == ["ok"]
        return count

    assert calls(20) + 10 >= calls(200)


def test_naming_an_item_after_a_deletion_seldom_renumbers_its_list(session):
    acts, faults = everyone_takes(session, "miscount", 400)[:40], []
    assert calls_made(lambda: faults.extend(step(session, acts).faults), lambda code: code is node_of.__code__) < 900
    assert len(faults) == 20 and all("hens.100.eggs" in fault.message for fault in faults)


def test_a_set_is_passed_over_once_however_many_ticks_change_it():
    state = {"spots": [[n, n] for n in range(200)]}
    changes = [{"spots": {"+-": [[[n, n]], [[n, n]] * (n % 2)]}} for n in (*range(50), 1)]
    assert calls_made(lambda: deltas.apply_all(state, changes)) < 2_000
    assert [n for n, _ in state["spots"]] == [*range(50, 200), *range(3, 50, 2), 1]


def test_each_exchange_costs_as_many_queries_in_a_long_run_as_in_a_short_one(tmp_path):
    with closing(Store(tmp_path / "store", create=True)) as store:
        line = [None]
        with store.transaction():
            for tick in range(200):
                line.append(commits.add(store, commits.Commit(line[-1], tick, encoding.name("program", b"")), None, 0))
                body = {"tick": tick, "commit": line[-1], "agent": "a"}
                store.append("long", tick_records.EXCHANGE, str(tick), body)
                if tick < 20:
                    store.append("short", tick_records.EXCHANGE, str(tick), body)

        def queries(branch, ticks):
            found = []
            count = calls_made(
                lambda: found.extend(tick_records.leading_to(store, branch, line[ticks], tick_records.EXCHANGE)),
                lambda code: code.co_name == "query",
            )
            assert len(found) == ticks
            return count

        assert queries("long", 200) <= 10.5 * queries("short", 20)


def test_a_trace_and_a_story_never_search_far_back_for_a_turns_calls(start, serve, monkeypatch):
    main = start(HOUSE, cast(serve(plans(otherwise=plan(planned_step("work"))))))
    main.run(4)
    distances, in_past_of = [], commits.in_past_of

    def measured(store, name, candidates):
        candidates = list(candidates)
        distances.extend(commits.link(store, name).tick - commits.link(store, other).tick for other in candidates)
        return in_past_of(store, name, candidates)

    monkeypatch.setattr(commits, "in_past_of", measured)
    assert [row["calls"][0]["request"] is not None for row in main.trace("a")] == [True] * 4
    assert sum(entry["prompts"] for entry in main.story("a")["entries"]) >= 4
    assert max(distances) == 1


@pytest.mark.parametrize("show", [to_str, to_repr, interpolate, lambda value: percent_format("%r", [value])])
def test_the_text_of_a_nested_value_takes_few_calls_for_its_fuel(show):
    shared = (1,)
    for _ in range(12):
        shared = (shared, shared)
    for value in (shared, list(range(5_000)), [(n, "x") for n in range(2_000)], dict.fromkeys(range(5_000))):
        before = meter.left()
        calls = calls_made(lambda value=value: show(value))
        assert calls < (before - meter.left()) / 10
        assert repr(value) in show(value)
