"""The calendar, against `datetime`."""

from datetime import datetime, timedelta

import pytest

import worldcode

TICKS = 70
CLOCKS = [(120, 8, 480, "Monday"), (90, None, 1380, "Sunday"), (180, 5, 1200, "Friday"), (1440, 1, 0, "Wednesday")]


def moments(minutes, per_day, first_minute, weekday):
    """When each tick from 1 on begins, in a month whose first day is that weekday."""
    first = next(day for month in range(1, 13) if f"{(day := datetime(2023, month, 1)):%A}" == weekday)
    now = opening = first + timedelta(minutes=first_minute)
    for tick in range(1, TICKS + 2):
        yield (now - first).days + 1, now
        now += timedelta(minutes=minutes)
        if per_day and tick % per_day == 0:
            now = opening = opening + timedelta(days=1)


def test_days_and_times_are_those_of_a_real_calendar(start):
    main = start(f"""
from worldcode.parts import Calendar
class World(Record):
    clocks: list[Calendar] = [Calendar(*clock) for clock in {CLOCKS}]
@agents
def who(world): return ["a"]
@view
def look(world, ctx):
    return [[[c.day(t), c.weekday(t), c.minute(t), c.time(t), c.label(t), c.starts_day(t), c.ends_day(t)]
             for t in range({TICKS + 1})] for c in world.clocks]
""")
    for clock, (at_setup, *seen) in zip(CLOCKS, main.view("a"), strict=True):
        real = list(moments(*clock))
        days = [0, *(day for day, _ in real)]
        assert at_setup == [*seen[0][:5], False, False]
        for tick, (day, now) in enumerate(real[:TICKS], 1):
            told = [day, f"{now:%A}", now.hour * 60 + now.minute, f"{now:%H:%M}", f"day {day}, {now:%A %H:%M}"]
            assert seen[tick - 1] == [*told, days[tick - 1] != day, days[tick + 1] != day]


def test_more_ticks_than_fit_in_a_day_are_an_error(start):
    with pytest.raises(worldcode.WorldError, match="13 ticks of 120 minutes do not fit in a day"):
        start("\nfrom worldcode.parts import Calendar\nclass World(Record):\n    day: int = Calendar(120, 13).day(1)")
