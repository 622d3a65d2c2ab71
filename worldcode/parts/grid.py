"""A rectangle of cells, with things that stand on them and numbers that lie on them.

A site is a cell's name, such as "3,4". A step may be diagonal, so a distance is the larger of the two offsets.
"""

from typing import Annotated

from worldcode.lang import Field, Record, require

LONGEST = 1_000
Length = Annotated[int, Field(ge=1, le=LONGEST)]
_NUMBERS = {str(number): number for number in range(LONGEST)}  # quicker than int(), and a cell has just one name


class Grid(Record):
    width: Length = 1
    height: Length = 1
    sight: Annotated[int, Field(ge=0)] = 1  # how far an agent sees; a view should show no site beyond it
    sites: dict[str, str] = {}  # where each thing stands
    standing: dict[str, list[str]] = {}  # the same, by site
    layers: dict[str, list[float]] = {}  # a number for each cell, row by row

    def site(self, x: int, y: int) -> str:
        site = f"{x},{y}"
        self.point(site)
        return site

    def point(self, site: str) -> tuple[int, int]:
        """The site may be an agent's own text, so a wrong one is a refusal."""
        column, _, row = site.partition(",")
        x, y = _NUMBERS.get(column, LONGEST), _NUMBERS.get(row, LONGEST)
        if x >= self.width or y >= self.height:
            last = f"{self.width - 1},{self.height - 1}"
            require(False, f'there is no site {site[:20]!r}: they go from "0,0" to "{last}"')
        return x, y

    def index(self, site: str) -> int:
        """Its place in a layer."""
        x, y = self.point(site)
        return y * self.width + x

    def all_sites(self) -> list[str]:
        return [f"{x},{y}" for y in range(self.height) for x in range(self.width)]

    def distance(self, site: str, other: str) -> int:
        (x, y), (to_x, to_y) = self.point(site), self.point(other)
        return max(abs(to_x - x), abs(to_y - y))

    def around(self, site: str, radius: int | None = None) -> list[str]:
        """The sites within `radius`, or else within sight, row by row. `site` is among them."""
        (x, y), reach = self.point(site), self.sight if radius is None else radius
        columns = [f"{column}," for column in range(max(x - reach, 0), min(x + reach + 1, self.width))]
        rows = [f"{row}" for row in range(max(y - reach, 0), min(y + reach + 1, self.height))]
        return [column + row for row in rows for column in columns]

    def sees(self, site: str, other: str, radius: int | None = None) -> bool:
        """Whether two sites are within `radius`, or else within sight."""
        return self.distance(site, other) <= (self.sight if radius is None else radius)

    def put(self, name: str, site: str) -> None:
        self.point(site)
        if self.sites.get(name) != site:
            self._lift(name)
            self.sites[name] = site
            self.standing.setdefault(site, []).append(name)

    def remove(self, name: str) -> None:
        self._lift(name)
        self.sites.pop(name, None)

    def _lift(self, name: str) -> None:
        if name in self.sites:
            site = self.sites[name]
            self.standing[site].remove(name)
            if not self.standing[site]:
                del self.standing[site]

    def step(self, name: str, toward: str) -> str:
        """Move one cell, and give the new site."""
        (x, y), (to_x, to_y) = self.point(self.sites[name]), self.point(toward)
        self.put(name, f"{x + (to_x > x) - (to_x < x)},{y + (to_y > y) - (to_y < y)}")
        return self.sites[name]

    def near(self, name: str, radius: int | None = None) -> list[str]:
        """The other things within `radius` of this one, or else within its sight."""
        standing, sites = self.standing, self.around(self.sites[name], radius)
        return [other for site in sites if site in standing for other in standing[site] if other != name]

    def cover(self, layer: str, value: float = 0.0) -> None:
        """Add a layer, with the same number on every cell."""
        self.layers[layer] = [value] * (self.width * self.height)

    def get(self, layer: str, site: str) -> float:
        return self.layers[layer][self.index(site)]

    def set(self, layer: str, site: str, value: float) -> None:
        self.layers[layer][self.index(site)] = value
