"""Days and times of day, worked out from the tick, so there is nothing to advance. Tick 1 begins day 1.

A view is of the last tick committed, so the tick that its agent is choosing for is `ctx.tick + 1`.
"""

from typing import Annotated, Literal

from worldcode.lang import Field, Record

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
DAY = 24 * 60

Weekday = Literal["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]


class Calendar(Record):
    minutes_per_tick: Annotated[int, Field(ge=1, le=DAY)] = 60
    ticks_per_day: Annotated[int, Field(ge=1, le=DAY)] | None = None  # the rest is skipped; None skips nothing
    first_minute: Annotated[int, Field(ge=0, lt=DAY)] = 0  # after midnight: when tick 1, and each day's ticks, begin
    first_weekday: Weekday = "Monday"

    def day(self, tick: int) -> int:
        return self._since_first_midnight(tick) // DAY + 1

    def weekday(self, tick: int) -> str:
        return _weekday(self.first_weekday, self.day(tick))

    def minute(self, tick: int) -> int:
        """When the tick begins, in minutes after midnight."""
        return self._since_first_midnight(tick) % DAY

    def time(self, tick: int) -> str:
        """Such as "08:30"."""
        return _time(self.minute(tick))

    def label(self, tick: int) -> str:
        """Such as "day 5, Friday 08:30"."""
        days, minute = divmod(self._since_first_midnight(tick), DAY)
        return f"day {days + 1}, {_weekday(self.first_weekday, days + 1)} {_time(minute)}"

    def starts_day(self, tick: int) -> bool:
        return tick == 1 or (tick > 1 and self.ends_day(tick - 1))

    def ends_day(self, tick: int) -> bool:
        return self.day(tick + 1) != self.day(tick)

    def _since_first_midnight(self, tick: int) -> int:
        played = max(tick - 1, 0)  # setup is at the moment when tick 1 begins
        if self.ticks_per_day is None:
            return self.first_minute + played * self.minutes_per_tick
        if self.ticks_per_day * self.minutes_per_tick > DAY:
            raise ValueError(f"{self.ticks_per_day} ticks of {self.minutes_per_tick} minutes do not fit in a day")
        days, ticks = divmod(played, self.ticks_per_day)
        return days * DAY + self.first_minute + ticks * self.minutes_per_tick


def _weekday(first: str, day: int) -> str:
    return WEEKDAYS[(WEEKDAYS.index(first) + day - 1) % 7]


def _time(minute: int) -> str:
    return f"{minute // 60:02}:{minute % 60:02}"
