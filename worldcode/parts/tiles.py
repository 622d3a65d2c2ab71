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
        wanted = ":".join(part.strip() for part in place.casefold().split(":"))
        if keys := [key for key, name in self.areas.items() if _is_in(name, wanted)]:
            tiles, width, found = "".join(self.rows), len(self.rows[0]), []
            for key in keys:
                at = -1
                while (at := tiles.find(key, at + 1)) >= 0:
                    found.append(f"{at % width},{at // width}")
            return found
        within, _, thing = wanted.rpartition(":")
        found = [site for site, name in self.objects.items() if name.casefold() == thing]
        found = [site for site in found if not within or _is_in(self.area(site) or "", within)]
        require(found or place.replace(",", "").isdigit(), f"there is no place called {place[:80]}")
        return [site for site in found or [place] if not self.is_wall(site)]

    def distance(self, site: str, other: str) -> int:
        """The larger of the two offsets, so that what is within a radius is a square."""
        (x, y), (to_x, to_y) = self.point(site), self.point(other)
        return max(abs(to_x - x), abs(to_y - y))

    def sees(self, site: str, other: str, radius: int | None = None) -> bool:
        """Whether two sites are within `radius`, or else within sight, with no wall between. It is mutual."""
        self.point(other)
        return other in self._in_sight(site, [other], radius)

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
        before: dict[int, int] = {}
        queue, wanted = [start], dict.fromkeys(ends)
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
        """Stand a walker in the middle of a place, in a room if it has rooms, on a tile of its own if there is one."""
        sites = self.tiles(place)
        require(sites, f"nobody can stand at {place}")
        # In maps from Generative Agents, what lies in a building but in none of its rooms can be outside its walls.
        sites = [site for site in sites if ":" in (self.area(site) or "")] or sites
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
        (x, y), reach, found = self.point(origin), self.sight if radius is None else radius, []
        for site in sites:
            column, row = site.split(",")  # these are the map's own, so they need none of the checks in `point`
            if abs(dx := int(column) - x) <= reach and abs(dy := int(row) - y) <= reach:
                # Halves round up whichever way the line runs, so that both ends agree on its tiles.
                n = max(abs(dx), abs(dy))
                for i in range(2, 2 * n, 2):
                    if self.rows[y + (dy * i + n) // (2 * n)][x + (dx * i + n) // (2 * n)] == WALL:
                        break
                else:
                    found.append(site)
        return found


def _is_in(area: str, place: str) -> bool:
    return f"{area.casefold()}:".startswith(f"{place}:")
