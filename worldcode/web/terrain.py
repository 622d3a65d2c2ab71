"""Finds each Grid and TileMap in a state by its shape, and reads both as a Terrain."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

Point = tuple[int, int]

WALL = "#"
_GRID: dict[str, type] = {"width": int, "height": int, "sight": int, "sites": dict, "layers": dict}
_TILES: dict[str, type] = {"rows": list, "areas": dict, "objects": dict, "sight": int, "sites": dict}
_SITE = re.compile(r"([0-9]{1,6}),([0-9]{1,6})")
_MOST_MAPS = 4
_MOST_KEYS = 50  # of a value that is searched for maps
_LONGEST_SIDE = 250_000  # cells


class Terrain(NamedTuple):
    """A Grid or a TileMap. The fields that only the other has are empty."""

    name: str  # its path in the state
    width: int
    height: int
    sight: int
    sites: dict[str, Any]  # where each thing stands
    layers: dict[str, list[float]]
    rows: list[str]
    areas: dict[str, str]
    objects: dict[str, str]
    routes: dict[str, list[str]]

    def point(self, site: object) -> Point | None:
        """The point of a site such as "3,4", or None if it is not on the map. A world may write anything as a site."""
        match = _SITE.fullmatch(site) if isinstance(site, str) else None
        if match is None:
            return None
        x, y = int(match[1]), int(match[2])
        return (x, y) if x < self.width and y < self.height else None

    def sees(self, eye: Point, other: Point) -> bool:
        """Whether `other` is in sight of `eye`. It repeats the parts' own `sees`, which only a worker may run."""
        x, y = eye
        dx, dy = other[0] - x, other[1] - y
        steps = max(abs(dx), abs(dy))
        if steps > self.sight:
            return False
        return not self.rows or not any(
            self.rows[y + (dy * step * 2 + steps) // (2 * steps)][x + (dx * step * 2 + steps) // (2 * steps)] == WALL
            for step in range(1, steps)
        )


def _has_shape(value: dict[str, Any], shape: dict[str, type]) -> bool:
    return all(type(value.get(key)) is kind for key, kind in shape.items())


def _only_texts(table: dict[str, Any]) -> dict[str, str]:
    return {key: text for key, text in table.items() if isinstance(text, str)}


def _grid(name: str, grid: dict[str, Any]) -> Terrain:
    cells = grid["width"] * grid["height"]
    layers = {key: layer for key, layer in grid["layers"].items() if type(layer) is list and len(layer) == cells}
    layers = {key: layer for key, layer in layers.items() if set(map(type, layer)) <= {int, float}}
    return Terrain(name, grid["width"], grid["height"], grid["sight"], grid["sites"], layers, [], {}, {}, {})


def _tiles(name: str, tiles: dict[str, Any]) -> Terrain:
    rows = tiles["rows"] if all(isinstance(row, str) for row in tiles["rows"]) else []
    width = min(map(len, rows), default=0)
    labels = _only_texts(tiles["areas"]), _only_texts(tiles["objects"])
    routes = tiles["routes"] if type(tiles.get("routes")) is dict else {}
    return Terrain(name, width, len(rows), tiles["sight"], tiles["sites"], {}, rows, *labels, routes)


def _search(value: dict[str, Any], prefix: str, depth: int) -> Iterator[Terrain]:
    for key, part in value.items():
        if type(part) is not dict or len(part) > _MOST_KEYS:
            continue
        if _has_shape(part, _GRID):
            yield _grid(prefix + key, part)
        elif _has_shape(part, _TILES):
            yield _tiles(prefix + key, part)
        elif depth:
            yield from _search(part, f"{prefix}{key}.", depth - 1)


def terrains(state: dict[str, Any]) -> list[Terrain]:
    """The first few maps among the fields of the world, and of its Records and small dicts."""
    drawable = [
        terrain
        for terrain in _search(state, "", depth=2)
        if 0 < terrain.width <= _LONGEST_SIDE and 0 < terrain.height <= _LONGEST_SIDE
    ]
    return drawable[:_MOST_MAPS]
