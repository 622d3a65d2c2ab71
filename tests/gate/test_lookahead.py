import threading
from itertools import islice

import pytest

from worldcode.gate import drawn_plans
from worldcode.gate.lookahead import drawn
from worldcode.gate.plans import SearchTarget

TARGET = SearchTarget(["work", "pay"], ["pay"], horizon=7, far=100)


def test_the_plans_are_those_drawn_one_by_one():
    plans = []
    drawn_plans.draw(TARGET, 3, 40, lambda plan: plans.append(plan) or True)
    with drawn(TARGET, 3, 40) as ahead:
        assert list(ahead) == plans and len(plans) == 40


@pytest.mark.parametrize("played", [0, 30])
def test_a_search_that_ends_early_leaves_nothing_drawing(played):
    before = set(threading.enumerate())
    with pytest.raises(KeyboardInterrupt), drawn(TARGET, 3, 10**6) as ahead:
        assert len(list(islice(ahead, played))) == played
        raise KeyboardInterrupt
    assert set(threading.enumerate()) <= before


def test_an_error_in_drawing_does_not_pass_for_a_finished_search(monkeypatch):
    monkeypatch.setattr(drawn_plans, "draw", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError), drawn(TARGET, 3, 5) as ahead:
        list(ahead)
