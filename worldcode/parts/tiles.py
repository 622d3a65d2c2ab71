"""A map with walls, named areas and objects, and those who walk on it. Load one with `ctx.data("map", TileMap)`.

A site is a tile's name, such as "3,4". A place is a site, an area ("Inn:cellar"), all the areas of one building
("Inn"), an object ("barrel"), or an object in an area ("Inn:cellar:barrel").
"""

from typing import Annotated

from worldcode.lang import Field, Record, require

WALL = "#"


class TileMap(Record):
    rows: list[str] = ["."]  # a character for each tile: a wall, open ground, or a key of `areas`
    areas: dict[str, str] = {}
    objects: dict[str, str] = {}  # by site
    sight: Annotated[int, Field(ge=0)] = 8
    sites: dict[str, str] = {}  # where each walker stands
    routes: dict[str, list[str]] = {}  # the sites that each has yet to walk

    def point(self, site: str) -> tuple[int, int]:
        """The site may be an agent's own text, so a wrong one is a refusal."""
        x, _, y = site.partition(",")
        is_plain = len(site) < 12 and site.isascii() and x.isdigit() and y.isdigit()
        require(is_plain and f"{int(x)},{int(y)}" == site, 'a site is written like "3,4"')
        require(int(y) < len(self.rows) and int(x) < len(self.rows[0]), f"{site} is off the map")
        return int(x), int(y)

    def is_wall(self, site: str) -> bool:
        x, y = self.point(site)
        return self.rows[y][x] == WALL

    def area(self, site: str) -> str | None:
        x, y = self.point(site)
        return self.areas.get(self.rows[y][x])

    def places(self) -> list[str]:
        """The buildings, and the areas that are part of none."""
        return sorted({name.partition(":")[0] for name in self.areas.values()})

    def tiles(self, place: str) -> list[str]:
        """The sites of a place that can be stood on. Letter case does not matter."""
        wanted = _address(place)
        keys = [key for key, name in self.areas.items() if _address(name).startswith(wanted)]
        rows = [(y, row) for y, row in enumerate(self.rows) if any(key in row for key in keys)]
        found = [f"{x},{y}" for y, row in rows for x, key in enumerate(row) if key in keys]
        if not found and place.replace(",", "").isdigit():
            found = [place]
        elif not found:
            within, _, thing = wanted[:-1].rpartition(":")
            found = [site for site, name in self.objects.items() if name.casefold() == thing]
            found = [site for site in found if not within or _address(self.area(site) or "").startswith(within + ":")]
            require(found, f"there is no place called {place[:80]}")
        return found if keys else [site for site in found if not self.is_wall(site)]

    def distance(self, one: str, other: str) -> int:
        """The larger of the two offsets, so that what is within a radius is a square."""
        (x, y), (to_x, to_y) = self.point(one), self.point(other)
        return max(abs(to_x - x), abs(to_y - y))

    def sees(self, one: str, other: str, radius: int | None = None) -> bool:
        """Whether two sites are within `radius`, or else within sight, with no wall between. It is mutual."""
        return other in self._in_sight(one, [other], radius)

    def near(self, name: str, radius: int | None = None) -> list[str]:
        """The other walkers that this one sees."""
        seen = self._in_sight(self.sites[name], self.sites.values(), radius)
        return [other for other, site in self.sites.items() if site in seen and other != name]

    def objects_near(self, name: str, radius: int | None = None) -> dict[str, str]:
        """The objects that this walker sees, by site."""
        return {site: self.objects[site] for site in self._in_sight(self.sites[name], self.objects, radius)}

    def path(self, site: str, goals: list[str]) -> list[str] | None:
        """A shortest walk to the nearest goal, without `site` itself and with no diagonal step; or None."""
        span = len(self.rows[0]) + 1  # a wall after each row, and a row of them at the end, stand for all four edges
        tiles = list(WALL.join(self.rows) + WALL * (span + 1))
        start, *ends = [y * span + x for x, y in map(self.point, [site, *goals])]
        queue, before, wanted = [start], {}, set(ends)
        tiles[start] = WALL
        for at in queue:
            if at in wanted:
                walk = []
                while at != start:
                    walk.append(f"{at % span},{at // span}")
                    at = before[at]
                return walk[::-1]
            for beside in (at - span, at - 1, at + 1, at + span):
                if tiles[beside] != WALL:
                    tiles[beside], before[beside] = WALL, at
                    queue.append(beside)
        return None

    def put(self, name: str, place: str) -> None:
        """Stand a walker in the middle of a place, on a tile of its own if there is one."""
        sites = self.tiles(place)
        require(sites, f"nobody can stand at {place}")
        sites = self._vacant(name, sites) or sites
        self.routes.pop(name, None)
        self.sites[name] = sites[len(sites) // 2]

    def remove(self, name: str) -> None:
        self.routes.pop(name, None)
        self.sites.pop(name, None)

    def head_for(self, name: str, place: str) -> bool:
        """Find a route for `walk` to the nearest tile of a place, a vacant one if possible. Says if there is one."""
        site, sites = self.sites[name], self.tiles(place)
        route = self.path(site, self._vacant(name, sites) or sites)
        route = self.path(site, sites) if route is None else route
        self.routes.pop(name, None)
        if route:
            self.routes[name] = route
        return route is not None

    def walk(self, name: str, steps: int = 1) -> bool:
        """Take up to `steps` along the route, and say whether the walker has just arrived."""
        if name not in self.routes or steps < 1:
            return False
        route = self.routes[name]
        self.sites[name] = route[:steps][-1]
        if len(route) > steps:
            self.routes[name] = route[steps:]
            return False
        del self.routes[name]
        return True

    def _vacant(self, name: str, sites: list[str]) -> list[str]:
        taken = {self.routes.get(other, [site])[-1] for other, site in self.sites.items() if other != name}
        return [site for site in sites if site not in taken]

    def _in_sight(self, origin: str, sites, radius: int | None) -> list[str]:
        (x, y), reach, rows = self.point(origin), self.sight if radius is None else radius, self.rows
        columns = {str(column) for column in range(max(x - reach, 0), min(x + reach + 1, len(rows[0])))}
        found = []
        for site in sites:
            if site.partition(",")[0] in columns:  # most are not, and this is far cheaper than `point`
                to_x, to_y = self.point(site)
                n = max(abs(to_x - x), abs(to_y - y))
                if n <= reach and all(rows[_along(y, to_y, i, n)][_along(x, to_x, i, n)] != WALL for i in range(1, n)):
                    found.append(site)
        return found


def _along(start: int, end: int, step: int, steps: int) -> int:
    """Halves round up whichever way the line runs, so that both ends agree on it."""
    return start + (2 * (end - start) * step + steps) // (2 * steps)


def _address(place: str) -> str:
    return "".join(f"{part.strip()}:" for part in place.casefold().split(":"))
