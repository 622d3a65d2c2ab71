"""Named places joined by ways, with no map. What happens in one is heard only there, or a few ways off."""

from worldcode.lang import Context, Record, require


class Places(Record):
    ways: dict[str, list[str]] = {}  # each place, with those next to it
    where: dict[str, str] = {}
    present: dict[str, list[str]] = {}  # the same, by place

    def add(self, place: str, *beside: str) -> None:
        """Add a place, and a way between it and each of `beside`, which are added too."""
        for name in (place, *beside):
            if name not in self.ways:
                self.ways[name], self.present[name] = [], []
        for other in beside:
            if other != place and other not in self.ways[place]:
                self.ways[place].append(other)
                self.ways[other].append(place)

    def put(self, name: str, place: str) -> None:
        require(place in self.ways, f"there is no place called {place[:80]}")
        self.remove(name)
        self.where[name] = place
        self.present[place].append(name)

    def remove(self, name: str) -> None:
        if name in self.where:
            self.present[self.where.pop(name)].remove(name)

    def move(self, name: str, place: str) -> None:
        """Like `put`, but only along a way."""
        here = self.where[name]
        require(place in self.ways[here], f"the ways from {here} lead to: {', '.join(self.ways[here]) or 'nowhere'}")
        self.put(name, place)

    def around(self, place: str, radius: int = 1) -> list[str]:
        """The places at most `radius` ways off, nearest first. `place` is among them."""
        require(place in self.ways, f"there is no place called {place[:80]}")
        queue, steps = [place], {place: 0}
        for here in queue:
            for other in self.ways[here] if steps[here] < radius else ():
                if other not in steps:
                    steps[other] = steps[here] + 1
                    queue.append(other)
        return queue

    def near(self, name: str, radius: int = 0) -> list[str]:
        """The others in the same place, or at most `radius` ways off."""
        return [other for other in self._within(self.where[name], radius) if other != name]

    def announce(self, ctx: Context, place: str, text: str, /, radius: int = 0, **data) -> list[str]:
        """Emit an event to those in a place, or at most `radius` ways off, and give their names."""
        hearers = self._within(place, radius)
        ctx.emit(text, to=hearers, **data)
        return hearers

    def _within(self, place: str, radius: int) -> list[str]:
        return [name for found in self.around(place, radius) for name in self.present[found]]
